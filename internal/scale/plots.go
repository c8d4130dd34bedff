package scale

import (
	"path/filepath"
	"slices"

	"github.com/terasweep/terasweep/internal/atomicfile"
	"github.com/terasweep/terasweep/internal/report"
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
		HTML() report.HTML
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
		{efficiencyName, c.chart("Parallel efficiency", report.Axis{Label: "%", Max: top}, percent, func(point) float64 { return 100 })},
	}
	if len(c.phaseNames()) > 0 {
		plots = append(plots, plot{phaseBarsName, c.phaseBars()}, plot{breakdownName, c.breakdownBars()})
	}
	return plots
}

func (c curve) writePlots(dir string) error {
	for _, plot := range c.plots() {
		if err := atomicfile.WriteBytes(filepath.Join(dir, plot.file), plot.chart.SVG()); err != nil {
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

func (c curve) rankAxis() report.Axis {
	return report.Axis{Label: "ranks", Log: true, Ticks: c.values(func(p point) float64 { return float64(p.Ranks) })}
}

// chart draws crowded runs apart from the line, since they say nothing about scaling.
func (c curve) chart(title string, y report.Axis, measured, ideal func(point) float64) report.Chart {
	x := c.rankAxis()
	line := report.Series{Name: "measured", Style: report.Marked, Color: report.Color(0)}
	crowded := report.Series{Name: crowdedNote, Style: report.Points, Color: report.Red}
	for _, p := range c.points {
		series := &line
		if p.crowded {
			series = &crowded
		}
		series.X, series.Y = append(series.X, float64(p.Ranks)), append(series.Y, measured(p))
	}
	all := []report.Series{{Name: "ideal", Style: report.Dashed, Color: grey, X: x.Ticks, Y: c.values(ideal)}, line, crowded}
	return report.Chart{Title: title, X: x, Y: y, Series: slices.DeleteFunc(all, func(s report.Series) bool { return s.X == nil })}
}

func (c curve) bars(title string, parts []string, values func(point) []float64) report.Bars {
	bars := report.Bars{Title: title, X: report.Axis{Label: "seconds"}, Parts: parts}
	for _, p := range c.points {
		name := ranksText(p.Ranks)
		if p.crowded {
			name += "*"
			bars.X.Label = "seconds (* " + crowdedNote + ")"
		}
		bars.Bars = append(bars.Bars, report.Bar{Name: name, Values: values(p)})
	}
	return bars
}

func (c curve) phaseBars() report.Bars {
	names := c.phaseNames()
	return c.bars("Time by phase", append(slices.Clone(names), "start and end"), func(p point) (times []float64) {
		for _, name := range names {
			times = append(times, p.phase(name).Wall)
		}
		return append(times, max(0, p.Wall-p.allPhases().Wall))
	})
}

func (c curve) breakdownBars() report.Bars {
	return c.bars("Time by kind, for the mean rank", []string{"compute", "waiting for other ranks", "I/O", "the rest"}, func(p point) []float64 {
		sum := p.allPhases()
		return []float64{sum.Compute, sum.Wait, sum.IO, max(0, p.Wall-sum.Compute-sum.Wait-sum.IO)}
	})
}
