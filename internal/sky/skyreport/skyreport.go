// Package skyreport makes the sky's own sections of report.html from its manifest and previews.
package skyreport

import (
	"context"
	"fmt"
	"math"
	"slices"
	"strconv"

	"github.com/terasweep/terasweep/internal/page"
	"github.com/terasweep/terasweep/internal/sky/manifest"
	"github.com/terasweep/terasweep/internal/sky/stitched"
	"github.com/terasweep/terasweep/internal/user/say"
	"github.com/terasweep/terasweep/toast"
)

// Sections describes a finished sky, and writes in its folder the table of offsets that it links to.
func Sections(ctx context.Context, solved *stitched.Sky, sky *manifest.Sky) ([]page.Section, error) {
	record := solved.Record
	dir := string(record.Folder)
	preview, err := openPreview(dir)
	if err != nil {
		return nil, err
	}
	sections := []page.Section{{Title: "The sky", Body: []page.HTML{facts(sky), preview.beforeAndAfter()}}}
	if len(sky.Skipped) > 0 {
		sections = append(sections, skipped(sky))
	}
	if len(sky.Seams) > 0 {
		sections = append(sections, seamSection(ctx, solved, sky, preview))
	}
	if record.Combine != "" {
		stack := Stack{Combine: record.Combine, Tally: record.Tally, Unit: sky.Unit}
		for _, source := range record.Sources {
			source.Row.Name = source.Name
			stack.Rows = append(stack.Rows, source.Row)
		}
		more, err := stack.Sections(dir)
		return append(sections, more...), err
	}
	if len(sky.Sources) > 1 {
		section, err := offsets(dir, sky, preview)
		if err != nil {
			return nil, err
		}
		sections = append(sections, section)
	}
	return sections, nil
}

func facts(sky *manifest.Sky) page.HTML {
	list := []page.Fact{{Label: "Inputs", Value: say.Count(len(sky.Sources))}}
	if sky.Tiles > 0 {
		grid := toast.Grid{Level: sky.Level}
		list = append(list, page.Fact{Label: "Level", Value: strconv.Itoa(sky.Level)},
			page.Fact{Label: "Pixel", Value: angle(grid.PixelAngle() * 180 / math.Pi)}, page.Fact{Label: "Finest tiles", Value: say.Count(sky.Tiles)})
	}
	if h := sky.HiPS; h != nil {
		list = append(list, page.Fact{Label: "HiPS order", Value: strconv.Itoa(h.Order)},
			page.Fact{Label: "Deepest HiPS tiles", Value: say.Count(h.Tiles) + " in " + h.Formats})
	}
	stretch := sky.Stretch
	for limits := range slices.Chunk(sky.Range, 2) {
		stretch += fmt.Sprintf(", %s to %s", page.Significant(limits[0]), page.Significant(limits[1]))
	}
	list = append(list, page.Fact{Label: "Seams", Value: sky.SeamMode}, page.Fact{Label: "Stretch", Value: stretch + " " + sky.Unit})
	if len(sky.Fields) > 1 {
		list = append(list, page.Fact{Label: "Separate fields", Value: say.Count(len(sky.Fields))})
	}
	if len(sky.Skipped) > 0 {
		list = append(list, page.Fact{Label: "Skipped", Value: say.Count(len(sky.Skipped))})
	}
	return page.Facts(list...)
}

func skipped(sky *manifest.Sky) page.Section {
	var rows [][]string
	for _, input := range sky.Skipped {
		rows = append(rows, []string{input.Name, input.Cause})
	}
	return page.Section{Title: "Skipped inputs", Body: []page.HTML{
		page.Warning("These inputs are not in the sky. Mend them and run the same command again."),
		page.Table([]string{"Input", "Cause"}, rows),
	}}
}

func inUnits(sky *manifest.Sky) string {
	if sky.Unit == "" {
		return ", in the inputs' units"
	}
	return ", in " + sky.Unit
}

func position(p manifest.Position) string { return fmt.Sprintf("%.4f, %+.4f", p[0], p[1]) }

func angle(degrees float64) string {
	if degrees >= 1.0/60 {
		return fmt.Sprintf("%.3g′", degrees*60)
	}
	return fmt.Sprintf("%.3g″", degrees*3600)
}
