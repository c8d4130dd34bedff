package skyreport

import (
	"cmp"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strconv"

	"github.com/terasweep/terasweep/internal/files"
	"github.com/terasweep/terasweep/internal/page"
	"github.com/terasweep/terasweep/internal/sky/manifest"
	"github.com/terasweep/terasweep/internal/user/table"
)

const (
	// OffsetsName is the table of the sources' constants.
	OffsetsName = "offsets.csv"
	// Beyond these the page would be slow, and the CSV file has them all.
	listedSources = 200
	mappedSources = 10_000
)

// offsetColumns names a source's offsets, in the CSV file and in the page.
func offsetColumns(inColour bool) (channels, headings []string) {
	if inColour {
		return []string{"red", "green", "blue"}, []string{"Red offset", "Green offset", "Blue offset"}
	}
	return []string{"offset"}, []string{"Offset"}
}

func offsets(dir string, sky *manifest.Sky, preview preview) (page.Section, error) {
	channels, headings := offsetColumns(sky.Channels == 3)
	if err := writeOffsets(filepath.Join(dir, OffsetsName), sky, channels); err != nil {
		return page.Section{}, err
	}
	sources := slices.Clone(sky.Sources)
	for i, name := range sky.ShortNames() {
		sources[i].Name = name
	}
	slices.SortStableFunc(sources, func(a, b manifest.Source) int { return cmp.Compare(math.Abs(mean(b)), math.Abs(mean(a))) })

	var rows [][]string
	for _, source := range sources[:min(len(sources), listedSources)] {
		row := []string{source.Name, position(source.Center)}
		for _, offset := range source.Constant {
			row = append(row, page.Significant(offset))
		}
		rows = append(rows, row)
	}
	return page.Section{Title: "Offsets", Body: []page.HTML{
		page.Markup("<p>What was added to each input to match its neighbours%s. The table starts with the largest, and %s has them all.</p>",
			inUnits(sky), page.Link(OffsetsName, OffsetsName)),
		offsetMap(sources[:min(len(sources), mappedSources)], preview),
		page.Table(append([]string{"Input", "Centre"}, headings...), rows),
	}}, nil
}

func writeOffsets(path string, sky *manifest.Sky, channels []string) error {
	return files.Write(path, func(file *os.File) error {
		w := table.NewWriter(file, append([]string{"input", "lon", "lat"}, channels...)...)
		for _, source := range sky.Sources {
			row := []string{source.Name}
			for _, v := range slices.Concat(source.Center[:], source.Constant) {
				row = append(row, strconv.FormatFloat(v, 'g', 8, 64))
			}
			w.Row(row...)
		}
		return w.Flush()
	})
}

// mean is a source's offset over its channels.
func mean(source manifest.Source) (offset float64) {
	for _, v := range source.Constant {
		offset += v / float64(len(source.Constant))
	}
	return offset
}

// offsetMap colours a dot for each source. They come with the largest offset first.
func offsetMap(sources []manifest.Source, preview preview) page.HTML {
	// A few outliers must not wash out the rest.
	limit := cmp.Or(math.Abs(mean(sources[len(sources)/50])), math.Abs(mean(sources[0])))
	if limit == 0 {
		return ""
	}
	radius := min(11, max(2, 220/math.Sqrt(float64(len(sources)))))
	var dots []page.HTML
	for _, source := range slices.Backward(sources) {
		if source.Spot != nil {
			dots = append(dots, preview.dot(*source.Spot, radius, diverging(mean(source)/limit), source.Name+": "+page.Significant(mean(source))))
		}
	}
	return preview.annotated("The offset of each input", preview.drawing(dots)) +
		page.Markup(`<p class="note">≤ −%s<span class="ramp" style="background:linear-gradient(90deg,%s,%s,%s)"></span>≥ +%[1]s</p>`,
			page.Significant(limit), diverging(-1), diverging(0), diverging(1))
}

// diverging runs from blue at -1 through white to orange at 1.
func diverging(t float64) string {
	end := [3]float64{240, 125, 20}
	if t < 0 {
		end = [3]float64{40, 120, 240}
	}
	channel := func(i int) int { return int(245 + (end[i]-245)*min(1, math.Abs(t))) }
	return fmt.Sprintf("#%02x%02x%02x", channel(0), channel(1), channel(2))
}
