package skyreport

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"

	"github.com/terasweep/terasweep/internal/files"
	"github.com/terasweep/terasweep/internal/page"
	"github.com/terasweep/terasweep/internal/sky/coadd"
	"github.com/terasweep/terasweep/internal/sky/manifest"
	"github.com/terasweep/terasweep/internal/user/say"
	"github.com/terasweep/terasweep/internal/user/table"
	"github.com/terasweep/terasweep/reproject"
)

// Stack is what went into a co-add.
type Stack struct {
	Combine reproject.Combine
	Rows    []coadd.Row
	Tally   reproject.Tally
	Unit    string
}

// Sections shows the depth and the frames, and writes in dir the table of those that it links to.
func (s Stack) Sections(dir string) ([]page.Section, error) {
	return []page.Section{s.depth(), s.frames()}, s.writeTable(filepath.Join(dir, OffsetsName))
}

func (s Stack) depth() page.Section {
	var pixels, values, rejected float64
	histogram := page.Series{Style: page.Filled, X: []float64{0.5}}
	deepest := 0
	for depth := 1; depth < len(s.Tally.Depths); depth++ {
		count := float64(s.Tally.Depths[depth])
		pixels += count
		values += count * float64(depth)
		histogram.X, histogram.Y = append(histogram.X, float64(depth)+0.5), append(histogram.Y, count)
		if count > 0 {
			deepest = depth
		}
	}
	histogram.X, histogram.Y = histogram.X[:deepest+1], histogram.Y[:deepest]
	for _, count := range s.Tally.Rejected {
		rejected += float64(count)
	}
	return page.Section{Title: "Depth", Body: []page.HTML{
		page.Facts(page.Fact{Label: "Combined by", Value: string(s.Combine)},
			page.Fact{Label: "Mean depth", Value: fmt.Sprintf("%.1f", values/pixels)},
			page.Fact{Label: "Greatest depth", Value: say.Count(deepest)},
			page.Fact{Label: "Rejected pixels", Value: fmt.Sprintf("%s (%.2g%%)", say.Count(int(rejected)), 100*rejected/values)}),
		page.Grid(page.Chart{Title: "Depth", X: page.Axis{Label: "Frames that cover a pixel", Whole: true}, Y: page.Axis{Label: "Pixels"}, Series: []page.Series{histogram}}.HTML()),
	}}
}

func (s Stack) frames() page.Section {
	named := manifest.Sky{Unit: s.Unit}
	order := make([]int, len(s.Rows))
	for i, row := range s.Rows {
		order[i], named.Sources = i, append(named.Sources, manifest.Source{Name: row.Name})
	}
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(s.Tally.Rejected[b], s.Tally.Rejected[a]) })
	names := named.ShortNames()
	channels, headings := offsetColumns(s.inColour())
	var rows [][]string
	for _, i := range order[:min(len(order), listedSources)] {
		cells := []string{names[i]}
		for _, v := range numbersOf(s.Rows[i], len(channels)) {
			cells = append(cells, page.Significant(v))
		}
		rows = append(rows, append(cells, say.Count(int(s.Tally.Rejected[i]))))
	}
	return page.Section{Title: "Frames", Body: []page.HTML{
		page.Markup("<p>Each frame was multiplied by its scale, and given a smooth background whose mean is the offset%s. Its weight is the "+
			"inverse variance of a typical pixel. The table starts with the most rejected pixels, and %s has all frames.</p>",
			inUnits(&named), page.Link(OffsetsName, OffsetsName)),
		page.Table(slices.Concat([]string{"Input", "Scale"}, headings, []string{"Weight", "Rejected pixels"}), rows),
	}}
}

func (s Stack) inColour() bool {
	return slices.ContainsFunc(s.Rows, func(row coadd.Row) bool { return len(row.Offset) == 3 })
}

// numbersOf is a frame's scale, offsets and weight. A grey frame has one offset for all channels.
func numbersOf(row coadd.Row, channels int) []float64 {
	numbers := []float64{row.Scale}
	for channel := range channels {
		numbers = append(numbers, row.Offset[min(channel, len(row.Offset)-1)])
	}
	return append(numbers, row.Weight)
}

func (s Stack) writeTable(path string) error {
	channels, _ := offsetColumns(s.inColour())
	return files.Write(path, func(file *os.File) error {
		w := table.NewWriter(file, slices.Concat([]string{"input", "scale"}, channels, []string{"weight", "rejected"})...)
		for i, row := range s.Rows {
			cells := []string{row.Name}
			for _, v := range numbersOf(row, len(channels)) {
				cells = append(cells, strconv.FormatFloat(v, 'g', 8, 64))
			}
			w.Row(append(cells, fmt.Sprint(s.Tally.Rejected[i]))...)
		}
		return w.Flush()
	})
}
