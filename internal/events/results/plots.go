package results

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/mathext"

	"github.com/terasweep/terasweep/internal/events/hist"
	"github.com/terasweep/terasweep/internal/format/root"
	"github.com/terasweep/terasweep/internal/page"
)

// The page stays light enough to open. The files hold everything.
const (
	maxPlots        = 300
	maxPlottedBins  = 2000
	maxPlottedCells = 250_000
)

// Sections returns the plots and cutflows for a run's report.
func (r *Results) Sections() []page.Section {
	data, simulated := r.sum(true), r.sum(false)
	var sections []page.Section
	if len(r.Skipped) > 0 {
		rows := [][]string{}
		for _, s := range r.Skipped {
			rows = append(rows, []string{s.File, s.Cause})
		}
		sections = append(sections, page.Section{Title: "Files left out", Body: []page.HTML{
			page.Warning("No event of these files is in the results."), page.Table([]string{"File", "Cause"}, rows),
		}})
	}
	var regions []string
	plots := map[string][]page.HTML{}
	drawn := page.DrawAll(min(len(r.Hists), maxPlots), func(i int) page.HTML { return r.plots(i, data, simulated) })
	for i, spec := range r.Hists[:len(drawn)] {
		if plots[spec.Region] == nil {
			regions = append(regions, spec.Region)
		}
		plots[spec.Region] = append(plots[spec.Region], drawn[i])
	}
	for _, region := range regions {
		title := "Histograms"
		if region != "" {
			title += " in " + region
		}
		sections = append(sections, page.Section{Title: title, Body: []page.HTML{page.Grid(plots[region]...)}})
	}
	if left := len(r.Hists) - maxPlots; left > 0 {
		sections = append(sections, page.Section{Body: []page.HTML{page.Warning(fmt.Sprintf("%d more histograms are only in %s and %s.", left, rootName, jsonName))}})
	}
	return append(sections, r.cutflowSection(simulated))
}

func (r *Results) plots(i int, data, simulated *Sums) page.HTML {
	spec := r.Hists[i]
	switch {
	case spec.Axes[0].Bins > maxPlottedBins || spec.Cells() > maxPlottedCells:
		return page.Text(fmt.Sprintf("%s has too many bins to draw here.", spec.Name))
	case len(spec.Axes) == 1:
		chart := r.stack(i, data, simulated)
		var notes page.HTML
		if simulated != nil {
			notes += outside(spec, " of the simulation", simulated.Hists[0][i])
		}
		if data != nil {
			notes += outside(spec, " of the data", data.Hists[0][i])
		}
		return page.Markup("<div>%s%s</div>", withLogScale(&chart, &chart.Y), notes)
	case data != nil && simulated != nil:
		return heatMap(spec, ", simulation", simulated.Hists[0][i]) + heatMap(spec, ", data", data.Hists[0][i])
	}
	return heatMap(spec, "", r.total().Hists[0][i])
}

// outside says how much of a histogram is underflow or overflow, which its plot does not show.
func outside(spec hist.Spec, whose string, h *hist.Hist) page.HTML {
	var beyond, all float64
	for i, cell := range h.Cells {
		if all += cell.W; !spec.IsInside(i) {
			beyond += cell.W
		}
	}
	if beyond == 0 {
		return ""
	}
	return page.Markup(`<p class="note">Out of range: %s of %s entries%s</p>`, page.Significant(beyond), page.Significant(all), whose)
}

// withLogScale draws a chart twice, with a switch between a linear and a logarithmic scale for one of its axes.
func withLogScale(chart *page.Chart, axis *page.Axis) page.HTML {
	linear := chart.HTML()
	axis.Log = true
	return page.Switch("Log scale", linear, chart.HTML())
}

// inRange returns the contents and errors of a histogram of one dimension.
func inRange(h *hist.Hist) (contents, errors []float64) {
	for _, cell := range h.Cells[1 : len(h.Cells)-1] {
		contents, errors = append(contents, cell.W), append(errors, math.Sqrt(cell.W2))
	}
	return contents, errors
}

func axisFor(a root.Axis) page.Axis { return page.Axis{Label: a.Title, Min: a.Low, Max: a.High} }

func perBin(a root.Axis) string {
	if a.Edges != nil {
		return "entries per bin"
	}
	return "entries / " + page.Significant((a.High-a.Low)/float64(a.Bins))
}

// stack puts the simulated samples under the data, with their ratio below.
func (r *Results) stack(i int, data, simulated *Sums) page.Chart {
	axis := r.Hists[i].Axes[0]
	edges := hist.Edges(axis)
	chart := page.Chart{Title: r.Hists[i].Title, X: axisFor(axis), Y: page.Axis{Label: cmp.Or(r.Hists[i].ContentsTitle, perBin(axis))}}
	for _, s := range r.Processes {
		if !s.IsData {
			contents, _ := inRange(s.Hists[0][i])
			chart.Series = append(chart.Series, page.Series{Name: s.Name, Style: page.Filled, X: edges, Y: contents})
		}
	}
	var band, observed page.Series
	if simulated != nil {
		band = r.band(i, simulated, edges)
		chart.Series = append(chart.Series, band)
	}
	if data != nil {
		observed = points(data.Hists[0][i], edges)
		chart.Series = append(chart.Series, observed)
	}
	if data != nil && simulated != nil {
		one := page.Series{Style: page.Dashed, Color: bandColor, X: []float64{axis.Low, axis.High}, Y: []float64{1, 1}}
		chart.Below = &page.Panel{
			Y:      page.Axis{Label: "data / sim.", Max: 2},
			Series: []page.Series{ratio(band, band.Y), one, ratio(observed, band.Y)},
		}
	}
	return chart
}

// shifts add in quadrature how far variations move a number, up and down apart.
type shifts struct{ up, down float64 }

func (s *shifts) add(shift float64) {
	s.up, s.down = math.Hypot(s.up, max(shift, 0)), math.Hypot(s.down, min(shift, 0))
}

const bandColor = "#333333"

// band is the statistical error of all simulation, and the shifts of the variations.
func (r *Results) band(i int, simulated *Sums, edges []float64) page.Series {
	nominal, errors := inRange(simulated.Hists[0][i])
	s := page.Series{Name: "statistics and variations", Style: page.Band, Color: bandColor, X: edges, Y: nominal}
	if len(r.Variations) == 1 {
		s.Name = "statistics"
	}
	for bin, v := range nominal {
		total := shifts{errors[bin], errors[bin]}
		for variation, varied := range simulated.Hists {
			if variation > 0 && !r.isMember(variation) {
				total.add(varied[i].Cells[1+bin].W - v)
			}
		}
		s.Low, s.High = append(s.Low, v-total.down), append(s.High, v+total.up)
	}
	return s
}

// points have Poisson intervals if they are counts, and otherwise the root of the sum of squared weights.
func points(h *hist.Hist, edges []float64) page.Series {
	contents, errors := inRange(h)
	areCounts := !slices.ContainsFunc(h.Cells, func(c hist.Cell) bool { return c.W != c.W2 })
	s := page.Series{Name: "data", Style: page.Points, Color: page.Black, X: edges, Y: contents}
	for bin, v := range contents {
		low, high := v-errors[bin], v+errors[bin]
		if areCounts {
			low, high = poissonInterval(v)
		}
		s.Low, s.High = append(s.Low, low), append(s.High, high)
	}
	return s
}

// poissonInterval is the central 68.27% interval of Garwood (1936) for a count.
func poissonInterval(count float64) (low, high float64) {
	const tail = 0.15865525393145707
	if count > 1e4 { // the expansion in 1/√n is then good to 0.001, and much quicker
		return count - math.Sqrt(count), count + 1 + math.Sqrt(count+1)
	}
	if count > 0 {
		low = mathext.GammaIncRegInv(count, tail)
	}
	return low, mathext.GammaIncRegInv(count+1, 1-tail)
}

// ratio divides a series by the simulation. Data where that has nothing is infinite, and so off the scale.
func ratio(s page.Series, simulation []float64) page.Series {
	divide := func(values []float64) []float64 {
		ratios := make([]float64, len(values))
		for i, v := range values {
			ratios[i] = v / simulation[i]
		}
		return ratios
	}
	s.Name += " / simulation"
	s.Y, s.Low, s.High = divide(s.Y), divide(s.Low), divide(s.High)
	return s
}

func heatMap(spec hist.Spec, suffix string, h *hist.Hist) page.HTML {
	x, y := spec.Axes[0], spec.Axes[1]
	raster := &page.Raster{X: hist.Edges(x), Y: hist.Edges(y), Z: page.Axis{Label: cmp.Or(spec.ContentsTitle, "entries per bin")}, Blank: "empty"}
	for row := 1; row <= y.Bins; row++ {
		for _, cell := range h.Cells[row*(x.Bins+2)+1:][:x.Bins] {
			if cell.W2 == 0 {
				cell.W = math.NaN()
			}
			raster.Values = append(raster.Values, cell.W)
		}
	}
	chart := page.Chart{Title: spec.Title + suffix, X: axisFor(x), Y: axisFor(y), Raster: raster}
	return page.Markup("<div>%s%s</div>", withLogScale(&chart, &raster.Z), outside(spec, "", h))
}
