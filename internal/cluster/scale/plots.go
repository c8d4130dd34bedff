package scale

import (
	"path/filepath"
	"slices"

	"github.com/terasweep/terasweep/internal/files"
	"github.com/terasweep/terasweep/internal/page"
)

const (
	speedUpName    = "speedup.svg"
	efficiencyName = "efficiency.svg"
	phaseBarsName  = "phases.svg"
	breakdownName  = "breakdown.svg"
)

const (
	crowdedNote = "more ranks or threads than cores"
	grey        = "#8b95a5"
)

// A plot stands in the report, and in a file of its own.
type plot struct {
	file  string
	chart interface {
		HTML() page.HTML
		SVG() []byte
	}
}

func (c curve) plots() []plot {
	title := "Speed-up"
	if c.weak {
		title = "Scaled speed-up"
	}
	percent := func(p point) float64 { return 100 * c.efficiency(p) }
	top := 105.0
	for _, p := range c.points {
		top = max(top, 1.05*percent(p))
	}
	speedUp := c.chart(title, c.rankAxis(), c.totalSpeedUp, c.ideal)
	speedUp.Y.Label, speedUp.Y.Ticks = "over "+ranksText(c.points[0].Ranks), c.values(c.ideal)
	plots := []plot{
		{speedUpName, speedUp},
		{efficiencyName, c.chart("Parallel efficiency", page.Axis{Label: "%", Max: top}, percent, func(point) float64 { return 100 })},
	}
	if len(c.phaseNames()) > 0 {
		plots = append(plots, plot{phaseBarsName, c.phaseBars()}, plot{breakdownName, c.breakdownBars()})
	}
	return plots
}

func (c curve) writePlots(dir string) error {
	for _, plot := range c.plots() {
		if err := files.WriteBytes(filepath.Join(dir, plot.file), plot.chart.SVG()); err != nil {
			return err
		}
	}
	return nil
}

func (c curve) values(of func(point) float64) (values []float64) {
	for _, p := range c.points {
		values = append(values, of(p))
	}
	return values
}

func (c curve) rankAxis() page.Axis {
	return page.Axis{Label: "ranks", Log: true, Ticks: c.values(func(p point) float64 { return float64(p.Ranks) })}
}

// chart draws crowded runs apart from the line, since they say nothing about scaling.
func (c curve) chart(title string, y page.Axis, measured, ideal func(point) float64) page.Chart {
	x := c.rankAxis()
	line := page.Series{Name: "measured", Style: page.Marked, Color: page.Color(0)}
	crowded := page.Series{Name: crowdedNote, Style: page.Points, Color: page.Red}
	for _, p := range c.points {
		series := &line
		if p.crowded {
			series = &crowded
		}
		series.X, series.Y = append(series.X, float64(p.Ranks)), append(series.Y, measured(p))
	}
	all := []page.Series{{Name: "ideal", Style: page.Dashed, Color: grey, X: x.Ticks, Y: c.values(ideal)}, line, crowded}
	return page.Chart{Title: title, X: x, Y: y, Series: slices.DeleteFunc(all, func(s page.Series) bool { return s.X == nil })}
}

func (c curve) bars(title string, parts []string, values func(point) []float64) page.Bars {
	bars := page.Bars{Title: title, X: page.Axis{Label: "seconds"}, Parts: parts}
	for _, p := range c.points {
		name := ranksText(p.Ranks)
		if p.crowded {
			name += "*"
			bars.X.Label = "seconds (* " + crowdedNote + ")"
		}
		bars.Bars = append(bars.Bars, page.Bar{Name: name, Values: values(p)})
	}
	return bars
}

func (c curve) phaseBars() page.Bars {
	names := c.phaseNames()
	return c.bars("Time by phase", append(slices.Clone(names), "start and end"), func(p point) (times []float64) {
		for _, name := range names {
			times = append(times, p.phase(name).Wall)
		}
		return append(times, max(0, p.Wall-p.allPhases().Wall))
	})
}

func (c curve) breakdownBars() page.Bars {
	return c.bars("Time by kind, for the mean rank", []string{"compute", "waiting for other ranks", "I/O", "the rest"}, func(p point) []float64 {
		sum := p.allPhases()
		return []float64{sum.Compute, sum.Wait, sum.IO, max(0, p.Wall-sum.Compute-sum.Wait-sum.IO)}
	})
}
