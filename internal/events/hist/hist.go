// Package hist fills and adds weighted histograms of one or two dimensions.
package hist

import (
	"math"
	"slices"
	"sort"

	"github.com/terasweep/terasweep/internal/format/root"
)

// A Spec names a histogram and gives its bins.
type Spec struct {
	Name, Title, Region string
	ContentsTitle       string // may be empty
	Axes                []root.Axis
}

// Cells is the number of bins, with those for underflow and overflow.
func (s Spec) Cells() int {
	cells := 1
	for _, axis := range s.Axes {
		cells *= axis.Bins + 2
	}
	return cells
}

// Edges returns the edges of an axis's bins.
func Edges(axis root.Axis) []float64 {
	if axis.Edges != nil {
		return axis.Edges
	}
	edges := make([]float64, axis.Bins+1)
	for i := range edges {
		edges[i] = axis.Low + (axis.High-axis.Low)*float64(i)/float64(axis.Bins)
	}
	return edges
}

// A Cell is a sum of weights and of their squares.
type Cell struct{ W, W2 float64 }

// A Hist is the contents of a histogram. Its cells are in ROOT's order.
type Hist struct {
	Cells            []Cell
	Entries, Missing int64   // the values filled, and those left out because they were missing
	X, X2, Y, Y2, XY float64 // weighted sums over the values in range
	Outside          float64 // the weighted sum of x over the others
}

// New returns an empty histogram.
func New(s Spec) *Hist { return &Hist{Cells: make([]Cell, s.Cells())} }

// bin numbers from 0 for underflow. The order of the arithmetic settles values on an edge as ROOT does.
func bin(a *root.Axis, x float64) int {
	switch {
	case x < a.Low:
		return 0
	case x >= a.High:
		return a.Bins + 1
	case a.Edges != nil:
		return sort.Search(len(a.Edges), func(i int) bool { return x < a.Edges[i] })
	}
	return 1 + min(int(float64(a.Bins)*(x-a.Low)/(a.High-a.Low)), a.Bins-1)
}

// Placed is values with their cells, which can be filled under any number of weights.
type Placed struct {
	Inside, Outside []Value
	missing         int
}

// A Value is a row of the columns that were placed.
type Value struct {
	Row, Cell int32
	X, Y      float64
}

// Find places values. y is nil for one dimension.
func (p *Placed) Find(axes []root.Axis, x, y []float64) {
	p.Inside, p.Outside, p.missing = p.Inside[:0], p.Outside[:0], 0
	for i, u := range x {
		v := 0.0
		if y != nil {
			v = y[i]
		}
		if math.IsNaN(u) || math.IsNaN(v) {
			p.missing++
			continue
		}
		cell := bin(&axes[0], u)
		inside := cell > 0 && cell <= axes[0].Bins
		if y != nil {
			row := bin(&axes[1], v)
			cell, inside = cell+row*(axes[0].Bins+2), inside && row > 0 && row <= axes[1].Bins
		}
		if value := (Value{int32(i), int32(cell), u, v}); inside {
			p.Inside = append(p.Inside, value)
		} else {
			p.Outside = append(p.Outside, value)
		}
	}
}

// Fill adds values. weights is nil if all are 1.
func (h *Hist) Fill(p *Placed, weights []float64) {
	add := func(value *Value) float64 {
		w, cell := 1.0, &h.Cells[value.Cell]
		if weights != nil {
			w = weights[value.Row]
		}
		cell.W, cell.W2 = cell.W+w, cell.W2+w*w
		return w
	}
	x, x2, y, y2, xy := h.X, h.X2, h.Y, h.Y2, h.XY
	for i := range p.Inside {
		u, v, w := p.Inside[i].X, p.Inside[i].Y, add(&p.Inside[i])
		x, x2, y, y2, xy = x+w*u, x2+w*u*u, y+w*v, y2+w*v*v, xy+w*u*v
	}
	h.X, h.X2, h.Y, h.Y2, h.XY = x, x2, y, y2, xy
	for i := range p.Outside {
		h.Outside += add(&p.Outside[i]) * p.Outside[i].X
	}
	h.Entries, h.Missing = h.Entries+int64(len(p.Inside)+len(p.Outside)), h.Missing+int64(p.missing)
}

// Count is Fill for equal bins and no weights. It gives the same bits, and calls nothing, so that
// its sums stay in registers.
func (h *Hist) Count(a root.Axis, values []float64) {
	low, high, bins, width := a.Low, a.High, float64(a.Bins), a.High-a.Low
	inside, under, over := h.Cells[1:1+a.Bins], 0.0, 0.0
	sum, squares, outside, missing := h.X, h.X2, h.Outside, 0
	for _, x := range values {
		switch {
		case x >= low && x < high:
			cell := &inside[min(int(bins*(x-low)/width), len(inside)-1)]
			cell.W++
			cell.W2++
			sum, squares = sum+x, squares+x*x
		case x >= high:
			over, outside = over+1, outside+x
		case x < low:
			under, outside = under+1, outside+x
		default:
			missing++
		}
	}
	first, last := &h.Cells[0], &h.Cells[1+a.Bins]
	first.W, first.W2, last.W, last.W2 = first.W+under, first.W2+under, last.W+over, last.W2+over
	h.X, h.X2, h.Outside = sum, squares, outside
	h.Missing, h.Entries = h.Missing+int64(missing), h.Entries+int64(len(values)-missing)
}

// Add adds another histogram with the same bins, with its weights multiplied by scale.
func (h *Hist) Add(other *Hist, scale float64) {
	for i, cell := range other.Cells {
		h.Cells[i].W += scale * cell.W
		h.Cells[i].W2 += scale * scale * cell.W2
	}
	h.Entries, h.Missing = h.Entries+other.Entries, h.Missing+other.Missing
	h.X, h.X2, h.XY = h.X+scale*other.X, h.X2+scale*other.X2, h.XY+scale*other.XY
	h.Y, h.Y2, h.Outside = h.Y+scale*other.Y, h.Y2+scale*other.Y2, h.Outside+scale*other.Outside
}

// WithContents returns a copy in which each cell has another sum of weights. The moments follow, as if what
// a cell gains lay at its centre, or at the axis's end for a cell beyond it.
func (h *Hist) WithContents(s Spec, contents func(cell int) float64) *Hist {
	out := *h
	out.Cells = slices.Clone(h.Cells)
	xs, ys := centres(s.Axes[0]), []float64{0}
	if len(s.Axes) == 2 {
		ys = centres(s.Axes[1])
	}
	for i := range out.Cells {
		out.Cells[i].W = contents(i)
		w, x, y := out.Cells[i].W-h.Cells[i].W, xs[i%len(xs)], ys[i/len(xs)]
		if !s.IsInside(i) {
			out.Outside += w * x
			continue
		}
		out.X, out.X2, out.XY = out.X+w*x, out.X2+w*x*x, out.XY+w*x*y
		out.Y, out.Y2 = out.Y+w*y, out.Y2+w*y*y
	}
	return &out
}

// centres has those of the bins between the axis's two ends.
func centres(axis root.Axis) []float64 {
	edges, all := Edges(axis), []float64{axis.Low}
	for i := range axis.Bins {
		all = append(all, (edges[i]+edges[i+1])/2)
	}
	return append(all, axis.High)
}

// IsInside reports whether a cell is neither underflow nor overflow.
func (s Spec) IsInside(cell int) bool {
	columns := s.Axes[0].Bins + 2
	column, row := cell%columns, cell/columns
	return column > 0 && column < columns-1 && (len(s.Axes) == 1 || row > 0 && row <= s.Axes[1].Bins)
}

// ROOT returns the histogram in the form that a ROOT file holds.
func (h *Hist) ROOT(s Spec) root.Histogram {
	out := root.Histogram{Title: s.Title, ContentsTitle: s.ContentsTitle, Axes: s.Axes, Entries: float64(h.Entries)}
	var inside Cell
	for i, cell := range h.Cells {
		out.SumW, out.SumW2 = append(out.SumW, cell.W), append(out.SumW2, cell.W2)
		if s.IsInside(i) {
			inside.W, inside.W2 = inside.W+cell.W, inside.W2+cell.W2
		}
	}
	out.Moments = [7]float64{inside.W, inside.W2, h.X, h.X2, h.Y, h.Y2, h.XY}
	return out
}
