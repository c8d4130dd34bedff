package multigrid

import (
	"fmt"
	"image"

	"github.com/terasweep/terasweep/toast"
)

// Topology says what lies beyond the sides of a grid.
type Topology int

const (
	// Plane has four Neumann sides.
	Plane Topology = iota
	// Cylinder wraps from right to left, and has Neumann top and bottom.
	Cylinder
	// Toast is a [toast.Strip], four times as wide as high.
	Toast
)

// maxSide keeps coordinates within int32.
const maxSide = 1 << 30

// Grid is a rectangle of cells and the way its sides join.
type Grid struct {
	Width, Height int
	Topology      Topology
}

func (g Grid) check() error {
	switch {
	case min(g.Width, g.Height) < 1 || max(g.Width, g.Height) > maxSide:
		return fmt.Errorf("multigrid: grid of %d x %d; sides must be from 1 to %d", g.Width, g.Height, maxSide)
	case g.Topology == Toast && g.Width != 4*g.Height:
		return fmt.Errorf("multigrid: TOAST strip of %d x %d is not four times as wide as high", g.Width, g.Height)
	}
	return nil
}

// Bounds is the rectangle of the grid's cells.
func (g Grid) Bounds() image.Rectangle { return image.Rect(0, 0, g.Width, g.Height) }

// Coarsen returns the grid at a coarsening of g. Each step halves
// the sides, rounding up, and covers the same area with equal cells.
func (g Grid) Coarsen(coarsening int) Grid {
	for range coarsening {
		g.Width, g.Height = (g.Width+1)/2, (g.Height+1)/2
		if g.Topology == Toast {
			g.Width = 4 * g.Height
		}
	}
	return g
}

// Coarsenings is the number of grids in g's hierarchy, g among them.
func (g Grid) Coarsenings() int {
	n := 1
	for ; g.Cells() > 4 || g.Topology != Toast && max(g.Width, g.Height) > 2; n++ {
		g = g.Coarsen(1)
	}
	return n
}

// Strip is g, whose topology must be Toast, in the terms of package toast.
func (g Grid) Strip() toast.Strip { return toast.Strip{Side: 2 * g.Height} }

// Cells is the number of cells.
func (g Grid) Cells() int { return g.Width * g.Height }

// Fold returns the cell that stands for a position anywhere in the plane. Beyond
// a Neumann side, that is the position's mirror image.
func (g Grid) Fold(p image.Point) image.Point {
	if p.In(g.Bounds()) {
		return p
	}
	cell, _ := g.fold(p)
	return cell
}

// fold also says which way the cell moves, on each axis, as the position moves right and down.
func (g Grid) fold(p image.Point) (cell, step image.Point) {
	step = image.Pt(1, 1)
	if g.Topology == Toast {
		cell, turned := g.Strip().Fold(p)
		if turned {
			step = image.Pt(-1, -1)
		}
		return cell, step
	}
	turns := floorDiv(p.Y, g.Height)
	p.Y -= turns * g.Height
	if turns&1 != 0 {
		p.Y, step.Y = g.Height-1-p.Y, -1
	}
	turns = floorDiv(p.X, g.Width)
	p.X -= turns * g.Width
	if g.Topology == Plane && turns&1 != 0 {
		p.X, step.X = g.Width-1-p.X, -1
	}
	return p, step
}

// piece is a part of a window that shows one rectangle of the grid, perhaps mirrored.
type piece struct {
	cells        image.Rectangle
	origin, step image.Point
}

// place is where a cell of the piece appears in the window.
func (p piece) place(x, y int) (int, int) { return p.origin.X + p.step.X*x, p.origin.Y + p.step.Y*y }

// pieces cuts a window, which may reach beyond the grid, at the grid's sides.
func (g Grid) pieces(window image.Rectangle) func(yield func(piece) bool) {
	return func(yield func(piece) bool) {
		for y := window.Min.Y; y < window.Max.Y; {
			var rows span
			for x := window.Min.X; x < window.Max.X; {
				cell, step := g.fold(image.Pt(x, y))
				columns := reach(cell.X, step.X, window.Max.X-x, g.Width)
				rows = reach(cell.Y, step.Y, window.Max.Y-y, g.Height)
				origin := image.Pt(x-step.X*cell.X, y-step.Y*cell.Y)
				if !yield(piece{image.Rect(columns.lo, rows.lo, columns.hi, rows.hi), origin, step}) {
					return
				}
				x += columns.len()
			}
			y += max(rows.len(), 1)
		}
	}
}

// Cover returns rectangles of the grid that together hold the cells that a window
// shows. The window may reach beyond the grid, and the rectangles may overlap.
func (g Grid) Cover(window image.Rectangle) []image.Rectangle {
	var cover []image.Rectangle
	for p := range g.pieces(window) {
		cover = append(cover, p.cells)
	}
	return cover
}

// span is a half-open range of rows or columns.
type span struct{ lo, hi int }

func (s span) len() int { return max(s.hi-s.lo, 0) }

func (s span) intersect(t span) span { return span{max(s.lo, t.lo), min(s.hi, t.hi)} }

func (s span) contains(t span) bool { return s.lo <= t.lo && t.hi <= s.hi }

func (s span) grow(by int) span {
	if s.len() == 0 {
		return span{}
	}
	return span{s.lo - by, s.hi + by}
}

func (s span) union(t span) span {
	switch {
	case s.len() == 0:
		return t
	case t.len() == 0:
		return s
	}
	return span{min(s.lo, t.lo), max(s.hi, t.hi)}
}

// reach is what up to n steps from start cover, without leaving [0, size).
func reach(start, step, n, size int) span {
	if step > 0 {
		return span{start, min(start+n, size)}
	}
	return span{max(start+1-n, 0), start + 1}
}

func floorDiv(a, b int) int {
	if a < 0 {
		a -= b - 1
	}
	return a / b
}
