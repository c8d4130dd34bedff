// Package skyreport makes the sky's own sections of report.html from its manifest and previews.
package skyreport

import (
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

// listedSeams is how many of the worst seams are listed and ringed.
const listedSeams = 10

// Sections describes a finished sky, and writes in its folder the table of offsets that it links to.
func Sections(record *stitched.Record, sky *manifest.Sky) ([]page.Section, error) {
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
		sections = append(sections, worstSeams(sky, preview))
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
		stretch += fmt.Sprintf(", %s to %s", number(limits[0]), number(limits[1]))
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

func worstSeams(sky *manifest.Sky, preview preview) page.Section {
	seams, names := sky.Seams[:min(len(sky.Seams), listedSeams)], sky.ShortNames()
	var rows [][]string
	var rings []page.HTML
	for i, seam := range seams {
		one, other := names[seam.Sources[0]], names[seam.Sources[1]]
		rows = append(rows, []string{strconv.Itoa(i + 1), one, other, position(seam.At), say.Count(seam.Length), number(seam.Before), number(seam.After)})
		if seam.Spot != nil {
			rings = append(rings, preview.ring(*seam.Spot, i+1, one+"\n"+other))
		}
	}
	return page.Section{Title: "Seams", Body: []page.HTML{
		preview.annotated("Where the inputs meet; the worst seams are ringed", rings),
		page.Text("A step is the typical jump across a seam" + inUnits(sky) + ". Each input's offset removes most of it, " +
			"and the solve spreads the rest smoothly. To look at a seam, paste its position into the go-to box of terasweep view."),
		page.Table([]string{"", "Between", "and", "Position", "Length, pixels", "Step", "Step after offsets"}, rows),
	}}
}

func inUnits(sky *manifest.Sky) string {
	if sky.Unit == "" {
		return ", in the inputs' units"
	}
	return ", in " + sky.Unit
}

func position(p manifest.Position) string { return fmt.Sprintf("%.4f, %+.4f", p[0], p[1]) }

// number keeps four significant digits, and uses an exponent only for very small or large values.
func number(v float64) string {
	if size := math.Abs(v); size >= 1000 && size < 1e7 {
		return strconv.FormatFloat(v, 'f', 0, 64)
	}
	return strconv.FormatFloat(v, 'g', 4, 64)
}

func angle(degrees float64) string {
	if degrees >= 1.0/60 {
		return fmt.Sprintf("%.3g′", degrees*60)
	}
	return fmt.Sprintf("%.3g″", degrees*3600)
}
