package results

import (
	"bytes"
	"cmp"
	"fmt"
	"image"
	"image/color"
	"image/png"
	"math"
	"slices"
	"sort"

	"github.com/terasweep/terasweep/internal/events/hist"
	"github.com/terasweep/terasweep/internal/page"
	"github.com/terasweep/terasweep/internal/user/say"
)

// The page stays light enough to open. The files hold everything.
const (
	maxPlots       = 300
	maxPlottedBins = 2000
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
	for i, spec := range r.Hists[:min(len(r.Hists), maxPlots)] {
		if plots[spec.Region] == nil {
			regions = append(regions, spec.Region)
		}
		plots[spec.Region] = append(plots[spec.Region], r.plot(i, data, simulated))
	}
	for _, region := range regions {
		title := "Histograms"
		if region != "" {
			title += " in " + region
		}
		sections = append(sections, page.Section{Title: title, Body: []page.HTML{page.Grid(plots[region]...)}})
	}
	cutflows := []page.HTML{r.cutflow(0)}
	for v, name := range r.Variations[1:] {
		cutflows = append(cutflows, page.Details(name, r.cutflow(v+1)))
	}
	return append(sections, page.Section{Title: "Cutflow", Body: cutflows})
}

func (r *Results) cutflow(variation int) page.HTML {
	header := []string{"Region", "Cut"}
	for _, s := range r.Samples {
		header = append(header, cmp.Or(s.Name, "Weighted"))
	}
	var rows [][]string
	for i, step := range r.Steps {
		row, events := []string{step.Region, step.Label}, 0
		for _, s := range r.Samples {
			y := s.Yields[variation][i]
			row, events = append(row, yieldText(y.W)), events+int(y.Events)
		}
		rows = append(rows, append(row, say.Count(events)))
	}
	return page.Table(append(header, "Events, unweighted"), rows)
}

// inRange returns the contents and errors of a histogram of one dimension.
func inRange(h *hist.Hist) (contents, errors []float64) {
	for _, cell := range h.Cells[1 : len(h.Cells)-1] {
		contents, errors = append(contents, cell.W), append(errors, math.Sqrt(cell.W2))
	}
	return contents, errors
}

// plot stacks the simulated samples under the data, with their ratio below.
func (r *Results) plot(i int, data, simulated *Sums) page.HTML {
	spec := r.Hists[i]
	if len(spec.Axes) == 2 {
		return heatMap(spec, cmp.Or(simulated, data).Hists[0][i])
	}
	if spec.Axes[0].Bins > maxPlottedBins {
		return page.Text(fmt.Sprintf("%s has too many bins to draw here.", spec.Name))
	}
	edges := hist.Edges(spec.Axes[0])
	x := page.Axis{Label: spec.Axes[0].Title, Min: edges[0], Max: edges[len(edges)-1]}
	chart := page.Chart{Title: spec.Title, X: x, Y: page.Axis{Label: "entries per bin"}}
	stack := make([]float64, len(edges)-1)
	for _, s := range r.Samples {
		if !s.IsData {
			top, _ := inRange(s.Hists[0][i])
			for bin := range top {
				top[bin] += stack[bin]
			}
			chart.Series, stack = append(chart.Series, page.Series{Name: s.Name, Style: page.Filled, X: edges, Y: top, Low: stack}), top
		}
	}
	var compared []page.Series
	if simulated != nil && (len(r.Variations) > 1 || data != nil) {
		compared = append(compared, r.band(i, simulated, edges))
	}
	if data != nil {
		compared = append(compared, points(data.Hists[0][i], edges))
	}
	if chart.Series = append(chart.Series, compared...); len(compared) < 2 {
		return chart.HTML()
	}
	ratio := page.Chart{X: x, Y: page.Axis{Label: "data / simulation", Max: 2}}
	for _, s := range compared {
		s.Name, s.Y, s.Low, s.High = "", divide(s.Y, stack), divide(s.Low, stack), divide(s.High, stack)
		ratio.Series = append(ratio.Series, s)
	}
	return page.Markup("<div>%s%s</div>", chart.HTML(), page.Details("Ratio", ratio.HTML()))
}

// band adds in quadrature the statistical error and the shifts of the variations, up and down apart.
func (r *Results) band(i int, simulated *Sums, edges []float64) page.Series {
	nominal, down := inRange(simulated.Hists[0][i])
	up := slices.Clone(down)
	for _, varied := range simulated.Hists[1:] {
		contents, _ := inRange(varied[i])
		for bin, v := range contents {
			up[bin], down[bin] = math.Hypot(up[bin], max(v-nominal[bin], 0)), math.Hypot(down[bin], min(v-nominal[bin], 0))
		}
	}
	for bin, v := range nominal {
		up[bin], down[bin] = v+up[bin], v-down[bin]
	}
	name := "statistics and variations"
	if len(r.Variations) == 1 {
		name = "statistics"
	}
	return page.Series{Name: name, Style: page.Band, Color: "#555555", X: edges, Y: nominal, Low: down, High: up}
}

func points(h *hist.Hist, edges []float64) page.Series {
	s := page.Series{Name: "data", Style: page.Points, Color: "currentColor"}
	contents, errors := inRange(h)
	for bin, v := range contents {
		if v == 0 {
			v = math.NaN()
		}
		s.X, s.Y = append(s.X, (edges[bin]+edges[bin+1])/2), append(s.Y, v)
		s.Low, s.High = append(s.Low, v-errors[bin]), append(s.High, v+errors[bin])
	}
	return s
}

func divide(values, by []float64) []float64 {
	ratios := make([]float64, len(values))
	for i, v := range values {
		if ratios[i] = math.NaN(); by[i] > 0 {
			ratios[i] = min(max(v/by[i], 0), 2)
		}
	}
	return ratios
}

func heatMap(spec hist.Spec, h *hist.Hist) page.HTML {
	const width, height, shades = 456, 248, 64
	const darkest = "#0e3680"
	x, y := spec.Axes[0], spec.Axes[1]
	binsAlong := func(edges []float64, pixels int) (bins []int) {
		for i := range pixels {
			at := edges[0] + (edges[len(edges)-1]-edges[0])*(float64(i)+0.5)/float64(pixels)
			bins = append(bins, sort.SearchFloat64s(edges, at))
		}
		return bins
	}
	var contents []float64
	columns := binsAlong(hist.Edges(x), width)
	for _, row := range slices.Backward(binsAlong(hist.Edges(y), height)) {
		for _, column := range columns {
			contents = append(contents, h.Cells[row*(x.Bins+2)+column].W)
		}
	}
	var palette color.Palette
	for i := range shades {
		palette = append(palette, color.RGBA{uint8(250 - 240*i/shades), uint8(250 - 200*i/shades), uint8(255 - 130*i/shades), 255})
	}
	picture, peak := image.NewPaletted(image.Rect(0, 0, width, height), palette), slices.Max(contents)
	for i, v := range contents {
		if share := v / peak; share > 0 && share <= 1 {
			picture.Pix[i] = uint8(math.Ceil(math.Sqrt(share) * (shades - 1)))
		}
	}
	var encoded bytes.Buffer
	_ = png.Encode(&encoded, picture) // cannot fail in memory
	return page.Chart{
		Title: spec.Title, X: page.Axis{Label: x.Title, Min: x.Low, Max: x.High}, Y: page.Axis{Label: y.Title, Min: y.Low, Max: y.High},
		Series: []page.Series{{
			Name: fmt.Sprintf("%.4g entries per bin; shades follow the square root", peak), Color: darkest,
			Style: page.Picture, X: []float64{x.Low, x.High}, Y: []float64{y.Low, y.High}, PNG: encoded.Bytes(),
		}},
	}.HTML()
}

// yieldText has one decimal, or as many as three digits take.
func yieldText(events float64) string {
	if -10 < events && events < 10 && events != 0 {
		return fmt.Sprintf("%#.3g", events)
	}
	return fmt.Sprintf("%.1f", events)
}
