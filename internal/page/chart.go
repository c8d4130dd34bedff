package page

import (
	"cmp"
	"slices"
)

// A Style is how a series is drawn.
type Style int

// The styles. For Steps, Filled and Band, X may hold bin edges, one more than there are values.
const (
	Line    Style = iota
	Dashed        // a line for reference, such as ideal scaling
	Marked        // a line with a dot at each point
	Points        // dots, with bars from Low to High if those are given
	Steps         // each Y holds from its X to the next
	Filled        // Steps, filled from Low or else from 0; give Low to stack histograms
	Band          // a pale area from Low to High
	Picture       // PNG, stretched between the two values of X and of Y
)

// A Series is one set of points. A NaN leaves a gap.
type Series struct {
	Name      string // for the legend; may be empty
	Style     Style
	Color     string // a CSS colour; empty means the next of the palette
	X, Y      []float64
	Low, High []float64
	PNG       []byte
}

// A Chart is series on shared axes.
type Chart struct {
	Title  string
	X, Y   Axis
	Series []Series
}

var palette = [...]string{"#3b7dd8", "#e8912d", "#3aa676", "#9467bd", "#2bb3c0", "#c9a227", "#d96fb0", "#8c6d5a"}

// Color is the palette's colour for the i-th series.
func Color(i int) string { return palette[i%len(palette)] }

// Red marks failures. It is not in the palette.
const Red = "#d63a46"

// HTML draws the chart.
func (c Chart) HTML() HTML { return c.draw().html() }

// SVG draws the chart as a file of its own.
func (c Chart) SVG() []byte { return c.draw().file() }

func (c Chart) draw() drawing {
	const width, height, left, right, top, bottom = 540, 300, 68, 524, 10, 258
	var xs, ys []float64
	for _, s := range c.Series {
		xs, ys = append(xs, s.X...), slices.Concat(ys, s.Y, s.Low, s.High)
		if s.Style == Filled || s.Style == Steps {
			ys = append(ys, 0)
		}
	}
	x, y := c.X.fit(xs, 0, left, right), c.Y.fit(ys, 0.05, bottom, top)
	var b builder
	b.xAxis(x, top, bottom)
	b.yAxis(y, left, right)
	var legend []Key
	for i, s := range c.Series {
		s.Color = cmp.Or(s.Color, Color(i))
		s.draw(&b, x, y)
		legend = append(legend, Key{s.Name, s.Color})
	}
	return drawing{"chart", c.Title, width, height, b.html(), legend}
}

// A Key is one entry of a legend.
type Key struct{ Name, Color string }

func (s Series) draw(b *builder, x, y scale) {
	switch s.Style {
	case Filled:
		s.drawArea(b, x, y, s.Y, 0.85)
	case Band:
		s.drawArea(b, x, y, s.High, 0.3)
	case Picture:
		left, top := x.at(s.X[0]), y.at(s.Y[1])
		b.printf(`<image x="%.1f" y="%.1f" width="%.1f" height="%.1f" preserveAspectRatio="none" href="%s"/>`,
			left, top, x.at(s.X[1])-left, y.at(s.Y[0])-top, dataURL(s.PNG))
	case Points:
		s.drawPoints(b, x, y)
	case Marked:
		s.drawLine(b, x, y)
		s.drawPoints(b, x, y)
	default:
		s.drawLine(b, x, y)
	}
}

// nextX is where the i-th step ends.
func (s Series) nextX(i int) float64 { return s.X[min(i+1, len(s.X)-1)] }

func (s Series) drawLine(b *builder, x, y scale) {
	dashes := "none"
	if s.Style == Dashed {
		dashes = "6 5"
	}
	b.printf(`<path fill="none" stroke="%s" stroke-width="2" stroke-linejoin="round" stroke-dasharray="%s" d="`, s.Color, dashes)
	move := 'M'
	for i, v := range s.Y {
		if !isFinite(v) || !isFinite(s.X[i]) {
			move = 'M'
			continue
		}
		b.printf("%c%.1f %.1f", move, x.at(s.X[i]), y.at(v))
		if move = 'L'; s.Style == Steps {
			b.printf("H%.1f", x.at(s.nextX(i)))
		}
	}
	b.printf(`"/>`)
}

func (s Series) drawArea(b *builder, x, y scale, tops []float64, opacity float64) {
	b.printf(`<path fill="%s" fill-opacity="%g" d="`, s.Color, opacity)
	for i := range min(len(tops), len(s.X)-1) {
		next := i + 1
		if s.Style == Filled || len(s.X) > len(tops) {
			next = i
		}
		low, nextLow := 0.0, 0.0
		if s.Low != nil {
			low, nextLow = s.Low[i], s.Low[next]
		}
		if isFinite(tops[i] + tops[next] + low + nextLow) {
			b.printf("M%.1f %.1fV%.1fL%.1f %.1fV%.1fZ", x.at(s.X[i]), y.at(low), y.at(tops[i]), x.at(s.X[i+1]), y.at(tops[next]), y.at(nextLow))
		}
	}
	b.printf(`"/>`)
}

func (s Series) drawPoints(b *builder, x, y scale) {
	for i, v := range s.Y {
		if !isFinite(v) || !isFinite(s.X[i]) || y.Log && v <= 0 {
			continue
		}
		if s.Low != nil && s.High != nil && isFinite(s.Low[i]+s.High[i]) {
			b.printf(`<path stroke="%s" d="M%.1f %.1fV%.1f"/>`, s.Color, x.at(s.X[i]), y.at(s.Low[i]), y.at(s.High[i]))
		}
		b.printf(`<circle cx="%.1f" cy="%.1f" r="2.5" fill="%s"><title>%s, %s</title></circle>`,
			x.at(s.X[i]), y.at(v), s.Color, tickLabel(s.X[i]), tickLabel(v))
	}
}
