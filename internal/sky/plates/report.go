package plates

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/terasweep/terasweep/internal/files"
	"github.com/terasweep/terasweep/internal/format/fastpng"
	"github.com/terasweep/terasweep/internal/page"
	"github.com/terasweep/terasweep/internal/sky/manifest"
	"github.com/terasweep/terasweep/internal/user/exit"
	"github.com/terasweep/terasweep/internal/user/say"
	"github.com/terasweep/terasweep/internal/user/table"
)

// CorrectionsName is the table of what was done to each plate, in the run's folder.
const CorrectionsName = "corrections.csv"

// namesShown is how many plates or groups a message lists; the report has them all.
const namesShown = 5

func (s *Survey) reportFlats() error {
	var pictures []page.HTML
	var rows [][]string
	var leftAlone []*group
	for _, g := range s.groups {
		if g.flat.Note != "" {
			leftAlone = append(leftAlone, g)
			rows = append(rows, []string{g.name, say.Count(len(g.plates)), "", "", "left alone: " + g.flat.Note})
			continue
		}
		darkest := slices.Min(g.flat.Light.Cells)
		rows = append(rows, []string{g.name, say.Count(len(g.plates)), fmt.Sprintf("%.3f", darkest), fmt.Sprintf("%.2f%%", 100*g.flat.Error), ""})
		pictures = append(pictures, page.Image(fmt.Sprintf("%s: from %.2f (black) to 1 (white)", g.name, darkest), g.flat.Light.png(darkest)))
	}
	s.run.AddSection("Flat fields", page.Grid(pictures...), page.Table([]string{"Group", "Plates", "Darkest", "Typical error", "Note"}, rows))
	if s.list.options.NoFlat {
		return nil
	}
	for _, g := range leftAlone[:min(len(leftAlone), namesShown)] {
		s.run.Logf("Group %s (%s) is left alone: %s.", g.name, say.Plural(len(g.plates), "plate", "plates"), g.flat.Note)
	}
	if len(leftAlone) > namesShown {
		s.run.Logf("So are %d more groups, which the report lists.", len(leftAlone)-namesShown)
	}
	return nil
}

// png draws the map from darkest to 1, as the plate would be shown.
func (g grid) png(darkest float32) []byte {
	const side = 256
	rows := make([]byte, side*side)
	for i := range rows {
		v := g.at((float32(i%side)+0.5)/side, 1-(float32(i/side)+0.5)/side)
		rows[i] = uint8(255 * min(max((v-darkest)/max(1-darkest, 1e-3), 0), 1))
	}
	return new(fastpng.Compressor).Encode(nil, fastpng.Shape{Width: side, Height: side, Channels: 1}, rows)
}

func (s *Survey) reportCorrections() error {
	header := []string{"plate", "band", "group", "partners", "sky", "noise", "saturation", "gain", "offset", "damping"}
	rows := each(s.plates, func(p *plate) []string {
		partners := strings.Join(each(p.partners, func(other *plate) string { return other.Path }), " + ")
		figures := each([]float32{p.Sky, p.Noise, p.Saturation, p.Gain, p.Offset, p.Damping}, func(v float32) string { return fmt.Sprintf("%.6g", v) })
		return append([]string{p.Path, p.Band.String(), p.group.name, partners}, figures...)
	})
	s.run.AddSection("Plates", page.Facts(
		page.Fact{Label: "Plates", Value: say.Count(len(s.plates))},
		page.Fact{Label: "Colour images", Value: say.Count(len(s.fields))},
		page.Fact{Label: "Without a partner", Value: say.Count(len(s.unpaired()))},
	), page.Grid(
		s.chart("Gain", func(p *plate) float32 { return p.Gain }),
		s.chart("Offset", func(p *plate) float32 { return p.Offset }),
	), s.reportUnpaired(), page.Link("What was done to each plate", CorrectionsName))

	return files.Write(filepath.Join(s.run.Dir(), CorrectionsName), func(file *os.File) error {
		t := table.NewWriter(file, header...)
		for _, row := range rows {
			t.Row(row...)
		}
		return t.Flush()
	})
}

// chart plots a correction against declination, where a drift between telescopes would show.
func (s *Survey) chart(title string, value func(*plate) float32) page.HTML {
	chart := page.Chart{Title: title + " given to each plate", X: page.Axis{Label: "Declination (degrees)"}, Y: page.Axis{Label: title}}
	for b, colour := range [bands]string{"#d9662e", "#3a9e5f", "#3b7dd8"} {
		series := page.Series{Name: band(b).String(), Style: page.Points, Color: colour}
		for _, p := range ofBand(s.plates, band(b)) {
			_, dec := p.Centre.LonLat()
			series.X, series.Y = append(series.X, dec), append(series.Y, float64(value(p)))
		}
		if len(series.X) > 0 {
			chart.Series = append(chart.Series, series)
		}
	}
	return chart.HTML()
}

func (s *Survey) unpaired() (lone []*plate) {
	for _, f := range s.fields {
		if len(f.plates()) == 1 && s.lacksBand(f) {
			lone = append(lone, f.base())
		}
	}
	return lone
}

func (s *Survey) reportUnpaired() page.HTML {
	lone := s.unpaired()
	if len(lone) == 0 {
		return ""
	}
	names := strings.Join(each(lone[:min(len(lone), namesShown)], func(p *plate) string { return p.Path }), ", ")
	if len(lone) > namesShown {
		names += fmt.Sprintf(" and %d more, which the report lists", len(lone)-namesShown)
	}
	s.run.Logf("%s with no partner, used in grey: %s", say.Plural(len(lone), "plate", "plates"), names)
	return page.Details("Plates with no partner, which are used in grey", page.Table([]string{"Plate", "Band", "RA", "Dec"}, each(lone, func(p *plate) []string {
		ra, dec := p.Centre.LonLat()
		return []string{p.Path, p.Band.String(), fmt.Sprintf("%.3f", ra), fmt.Sprintf("%.3f", dec)}
	})))
}

// ReportSkipped adds the skipped plates to the report, and returns an error of status 3 that lists
// them, or nil if there are none.
func (s *Survey) ReportSkipped() error {
	if len(s.Skipped) == 0 {
		return nil
	}
	s.run.AddSection("Skipped inputs", page.Table([]string{"Input", "Cause"}, each(s.Skipped, func(bad manifest.Skipped) []string {
		return []string{bad.Name, bad.Cause}
	})))
	return exit.With(exit.Partial, fmt.Errorf("finished, but skipped %s:\n  %s", say.Plural(len(s.Skipped), "input", "inputs"), manifest.ListSkipped(s.Skipped)))
}

// FlatCount is how many groups have a flat field.
func (s *Survey) FlatCount() int {
	return len(slices.DeleteFunc(slices.Clone(s.groups), func(g *group) bool { return g.flat.Note != "" }))
}
