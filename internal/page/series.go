package page

import (
	"image/color"
	"math"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"

	"github.com/terasweep/terasweep/internal/user/table"
)

// A Style is how a series is drawn.
type Style int

// The styles. X may hold bin edges, one more than there are values; for Filled and Band it must.
const (
	Line   Style = iota // a point between two gaps gets a dot
	Dashed              // a line for reference, such as ideal scaling
	Marked              // a line with a dot at each point
	Points              // dots, with bars from Low to High if those are given
	Steps               // each Y holds from its X to the next
	Filled              // a histogram, stacked on the Filled series before it
	Band                // a pale area from Low to High
)

// A Series is one set of points. A NaN leaves a gap.
type Series struct {
	Name      string // for the legend; may be empty
	Style     Style
	Color     string // "#rrggbb"; empty means the next of the palette
	X, Y      []float64
	Low, High []float64
	Labels    []string // of the points, to show under the pointer in place of their values
}

func (s Series) isBinned() bool { return len(s.X) > len(s.Y) }

// nextX is where the i-th step ends.
func (s Series) nextX(i int) float64 { return s.X[min(i+1, len(s.X)-1)] }

// centre is where the i-th dot stands.
func (s Series) centre(i int) float64 {
	if s.isBinned() {
		return (s.X[i] + s.X[i+1]) / 2
	}
	return s.X[i]
}

func (s Series) has(i int) bool {
	return i >= 0 && i < len(s.Y) && !math.IsNaN(s.Y[i]) && isFinite(s.centre(i))
}

func (s Series) writeRows(w *table.Writer, name string, x Axis) {
	for i, v := range s.Y {
		end, low, high := "", "", ""
		if s.isBinned() {
			end = x.text(s.X[i+1])
		}
		if s.Low != nil && s.High != nil {
			low, high = cell(s.Low[i]), cell(s.High[i])
		}
		w.Row(name, x.text(s.X[i]), end, cell(v), low, high)
	}
}

// seriesPlotter is a plot.Plotter. Unlike the library's, it knows gaps and values off the scale.
type seriesPlotter struct {
	Series
	x, y Axis
	tips *tips
}

// placer says where a pair of values is drawn.
type placer func(x, y float64) vg.Point

func newPlacer(c draw.Canvas, p *plot.Plot, xAxis, yAxis Axis) placer {
	toX, toY := p.Transforms(&c)
	return func(x, y float64) vg.Point { return vg.Point{X: toX(xAxis.clamp(x)), Y: toY(yAxis.clamp(y))} }
}

func (s seriesPlotter) Plot(c draw.Canvas, p *plot.Plot) {
	at := newPlacer(c, p, s.x, s.y)
	switch s.Style {
	case Filled:
		fill(c, s.ink(), s.area(at, s.Y))
	case Band:
		fill(c, s.ink(), s.area(at, s.High))
	case Points:
		stroke(c, s.pen(), s.errorBars(at))
		s.drawDots(c, at)
	default:
		stroke(c, s.pen(), s.line(at))
		s.drawDots(c, at)
	}
}

func fill(c draw.Canvas, ink color.Color, path vg.Path) {
	if len(path) > 0 {
		c.SetColor(ink)
		c.Fill(path)
	}
}

func stroke(c draw.Canvas, pen draw.LineStyle, path vg.Path) {
	if len(path) > 0 {
		c.SetLineStyle(pen)
		c.Stroke(path)
	}
}

func (s seriesPlotter) ink() color.Color {
	ink := parseColor(s.Color)
	if s.Style == Band {
		ink.A = 80
	}
	return ink
}

func (s seriesPlotter) pen() draw.LineStyle {
	switch s.Style {
	case Dashed:
		return draw.LineStyle{Color: s.ink(), Width: 1, Dashes: []vg.Length{5, 4}}
	case Points:
		return draw.LineStyle{Color: s.ink(), Width: 1}
	default:
		return draw.LineStyle{Color: s.ink(), Width: 1.6}
	}
}

// area outlines each run of bins from Low to tops as one shape, so that no hairlines show between them.
func (s seriesPlotter) area(at placer, tops []float64) (path vg.Path) {
	bins := min(len(tops), len(s.X)-1)
	for first := 0; first < bins; first++ {
		end := first
		for end < bins && isFinite(tops[end]+s.Low[end]+s.centre(end)) {
			end++
		}
		if end == first {
			continue
		}
		path.Move(at(s.X[first], s.Low[first]))
		for i := first; i < end; i++ {
			extend(&path, at(s.X[i], tops[i]), at(s.X[i+1], tops[i]))
		}
		for i := end - 1; i >= first; i-- {
			extend(&path, at(s.X[i+1], s.Low[i]), at(s.X[i], s.Low[i]))
		}
		path.Close()
		first = end
	}
	return path
}

// extend adds a level step to a path. One that goes on from the last is joined to it.
func extend(path *vg.Path, from, to vg.Point) {
	if n := len(*path); n > 1 && (*path)[n-1].Type == vg.LineComp && (*path)[n-1].Pos == from && (*path)[n-2].Pos.Y == from.Y {
		(*path)[n-1].Pos = to
		return
	}
	path.Line(from)
	path.Line(to)
}

func (s seriesPlotter) line(at placer) (path vg.Path) {
	for i, v := range s.Y {
		if !s.has(i) {
			continue
		}
		if !s.has(i - 1) {
			path.Move(at(s.X[i], v))
		}
		if s.Style == Steps {
			extend(&path, at(s.X[i], v), at(s.nextX(i), v))
		} else {
			path.Line(at(s.X[i], v))
		}
	}
	return path
}

func (s seriesPlotter) errorBars(at placer) (path vg.Path) {
	for i := range min(len(s.Low), len(s.High)) {
		if s.hasDot(i) && isFinite(s.Low[i]+s.High[i]) {
			path.Move(at(s.centre(i), s.Low[i]))
			path.Line(at(s.centre(i), s.High[i]))
		}
	}
	return path
}

func (s seriesPlotter) hasDot(i int) bool {
	isLone := s.Style == Line && !s.has(i-1) && !s.has(i+1)
	if s.y.Log && s.Y[i] == 0 {
		return false
	}
	return s.has(i) && (s.Style == Points || s.Style == Marked || isLone)
}

func (s seriesPlotter) leavesScale() bool {
	for i, v := range s.Y {
		if s.hasDot(i) && v != s.y.clamp(v) {
			return true
		}
	}
	return false
}

// drawDots puts an arrow at the edge for each value that is off the scale.
func (s seriesPlotter) drawDots(c draw.Canvas, at placer) {
	const many = 400 // with more, dots are small and have no tips
	var path vg.Path
	reach := vg.Point{X: 4, Y: 4}
	for i, v := range s.Y {
		if !s.hasDot(i) {
			continue
		}
		spot := at(s.centre(i), v)
		switch {
		case v > s.y.Max:
			addArrow(&path, spot, 1)
		case v < s.y.Min:
			addArrow(&path, spot, -1)
		default:
			addDot(&path, spot, len(s.Y) > many)
		}
		if len(s.Y) <= many {
			s.tips.add(vg.Rectangle{Min: spot.Sub(reach), Max: spot.Add(reach)}, s.tip(i))
		}
	}
	fill(c, s.ink(), path)
}

func (s seriesPlotter) tip(i int) string {
	if s.Labels != nil {
		return s.Labels[i]
	}
	return s.x.text(s.centre(i)) + ", " + Significant(s.Y[i])
}

func addDot(path *vg.Path, centre vg.Point, small bool) {
	radius, corners := 2.6, 10
	if small {
		radius, corners = 1.8, 4
	}
	path.Move(centre.Add(vg.Point{X: vg.Length(radius)}))
	for i := 1; i < corners; i++ {
		sin, cos := math.Sincos(2 * math.Pi * float64(i) / float64(corners))
		path.Line(centre.Add(vg.Point{X: vg.Length(radius * cos), Y: vg.Length(radius * sin)}))
	}
	path.Close()
}

// addArrow points up if direction is 1, and down if it is -1.
func addArrow(path *vg.Path, tip vg.Point, direction vg.Length) {
	path.Move(tip)
	path.Line(tip.Sub(vg.Point{X: 4.5, Y: 9 * direction}))
	path.Line(tip.Sub(vg.Point{X: -4.5, Y: 9 * direction}))
	path.Close()
}

var offScaleKey = Key{Name: "off the scale", mark: func(c draw.Canvas) {
	var path vg.Path
	addArrow(&path, c.Center().Add(vg.Point{Y: 4.5}), 1)
	fill(c, color.Black, path)
}}

func isOffScaleKey(k Key) bool { return k.Name == offScaleKey.Name && k.Color == "" }

func (s seriesPlotter) legendMark(c draw.Canvas) {
	centre := c.Center()
	switch {
	case s.Style == Filled || s.Style == Band:
		fill(c, s.ink(), c.Path())
	case s.Style != Points:
		c.StrokeLine2(s.pen(), c.Min.X, centre.Y, c.Max.X, centre.Y)
	case s.Low != nil:
		c.StrokeLine2(s.pen(), centre.X, c.Min.Y, centre.X, c.Max.Y)
	}
	if s.Style == Points || s.Style == Marked {
		var path vg.Path
		addDot(&path, centre, false)
		fill(c, s.ink(), path)
	}
}
