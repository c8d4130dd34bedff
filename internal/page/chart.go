package page

import (
	"cmp"
	"slices"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"

	"github.com/terasweep/terasweep/internal/user/table"
)

// A Chart is series on shared axes.
type Chart struct {
	Title  string
	X, Y   Axis
	Series []Series
	// Raster lies under the series, and has a colour bar.
	Raster *Raster
	// Below is a low panel on the same X axis, such as a ratio.
	Below *Panel
	// Aspect is the height of the data over their width, for a map; 0 means the usual.
	Aspect float64
	// Numbers is the path, from the page's folder, of a CSV file to offer in place of one in the page.
	Numbers string
}

// A Panel is series with a Y axis of their own. They are left out of the legend.
type Panel struct {
	Y      Axis
	Series []Series
}

// HTML draws the chart, with links that save it as SVG or PDF, and its numbers as CSV.
func (c Chart) HTML() HTML {
	f := c.figure()
	return f.html("chart", f.svg(), c.numbers())
}

// SVG draws the chart as a file of its own.
func (c Chart) SVG() []byte { return []byte(c.figure().svg() + "\n") }

func (c Chart) figure() figure {
	const dataWidth, xAxisHeight, belowHeight = 400, 48, 140
	f := figure{title: c.Title, width: chartWidth, tips: new(tips)}
	var xs []float64
	pad := 0.0
	for _, s := range c.Series {
		xs = append(xs, s.X...)
		if s.Style == Points || s.Style == Marked {
			pad = 0.03
		}
	}
	x, height := c.X.fit(xs, pad), vg.Length(290)
	if c.Aspect > 0 {
		height = xAxisHeight + vg.Length(dataWidth*min(max(c.Aspect, 0.3), 1.2))
	}
	if c.Below != nil {
		height -= xAxisHeight
	}
	main, keys := f.addPanel(x, Panel{c.Y, c.Series}, c.Raster, height)
	f.legend = keys
	if c.Raster != nil {
		f.addColourBar(c.Raster)
	}
	if c.Below != nil {
		withoutLabels(&main.X)
		_, keys = f.addPanel(x, *c.Below, nil, belowHeight)
		if slices.ContainsFunc(keys, isOffScaleKey) && !slices.ContainsFunc(f.legend, isOffScaleKey) {
			f.legend = append(f.legend, offScaleKey)
		}
	}
	return f
}

func withoutLabels(axis *plot.Axis) {
	axis.Label.Text = ""
	axis.Tick.Marker = plot.ConstantTicks{}
}

func (f *figure) addPanel(x Axis, content Panel, raster *Raster, height vg.Length) (panel, []Key) {
	series := stacked(content.Series)
	var ys []float64
	for _, s := range series {
		ys = append(ys, s.Y...)
		// On a log scale, an error bar that nearly reaches zero would squeeze all else.
		if ys = append(ys, s.High...); !content.Y.Log {
			ys = append(ys, s.Low...)
		}
		if s.Style == Steps {
			ys = append(ys, 0)
		}
	}
	y := content.Y.fit(ys, 0.06)
	p := newPanel(x, y, f.width, height)
	if raster != nil {
		p.Add(raster.plotter(x, y))
	}
	var keys []Key
	offScale := false
	for i, s := range series {
		s.Color = cmp.Or(s.Color, Color(i))
		drawn := seriesPlotter{s, x, y, f.tips}
		p.Add(drawn)
		keys = append(keys, Key{Name: s.Name, Color: s.Color, mark: drawn.legendMark})
		offScale = offScale || drawn.leavesScale()
	}
	if offScale {
		keys = append(keys, offScaleKey)
	}
	p.Add(frame{})
	f.panels = append(f.panels, p)
	return p, keys
}

// stacked turns each Filled series into one from Low, the top of those before it, to Y.
func stacked(series []Series) []Series {
	series = slices.Clone(series)
	var top []float64
	for i, s := range series {
		if s.Style != Filled {
			continue
		}
		s.Low = make([]float64, len(s.Y))
		copy(s.Low, top)
		top = slices.Clone(s.Low)
		for bin, v := range s.Y {
			if isFinite(v) {
				top[bin] += v
			}
		}
		s.Y = top
		series[i] = s
	}
	return series
}

// frame is the box around the data.
type frame struct{}

func (frame) Plot(c draw.Canvas, p *plot.Plot) {
	c.SetLineStyle(p.X.LineStyle)
	c.Stroke(c.Path())
}

func (c Chart) numbers() string {
	switch {
	case c.Numbers != "":
		return relative(c.Numbers)
	case c.Raster != nil:
		return DataURL("text/csv", c.Raster.CSV())
	}
	return csvURL([]string{"series", "x", "x_end", "y", "y_low", "y_high"}, func(w *table.Writer) {
		for _, s := range c.Series {
			s.writeRows(w, cmp.Or(s.Name, c.Y.Label, c.Title), c.X)
		}
		if c.Below == nil {
			return
		}
		for _, s := range c.Below.Series {
			if s.Name != "" {
				s.writeRows(w, s.Name, c.X)
			}
		}
	})
}
