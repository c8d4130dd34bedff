package plates

import (
	"image"
	"math"
	"math/bits"
	"sync"

	"github.com/terasweep/terasweep/internal/planes"
	"github.com/terasweep/terasweep/reproject"
	"github.com/terasweep/terasweep/toast"
)

// aligned is one plate on the grid of another. Positions go through both plate solutions on a
// lattice, and are interpolated between its nodes; pixels are interpolated bilinearly.
type aligned struct {
	source, onto reproject.Image

	planned sync.Once
	lattice lattice
	same    bool // the two grids are one
}

// A lattice holds the source's position at every step pixels of the other grid.
type lattice struct {
	step, columns int
	nodes         []reproject.Point
}

const (
	// latticeError is what may be gained, in pixels, by halving the step. About a quarter of it remains.
	latticeError = 0.04
	maxStep      = 1024
	minStep      = 4
	maxNodes     = 1 << 20
	alignBlock   = 512 // the side of what is resampled at once
)

func (a *aligned) plan() {
	width, height := a.onto.Size()
	step := min(max(1<<bits.Len(uint(min(width, height)))/4, minStep), maxStep)
	coarse := a.project(step)
	for a.lattice = coarse; coarse.step > minStep && len(coarse.nodes) < maxNodes/4; coarse = a.lattice {
		if a.lattice = a.project(coarse.step / 2); a.lattice.fits(coarse, boundsOf(a.source)) {
			break
		}
	}
	a.same = boundsOf(a.source) == boundsOf(a.onto)
	for i, node := range a.lattice.nodes {
		a.same = a.same && !(distance(node, a.lattice.origin(i)) > 1e-3)
	}
}

func (a *aligned) project(step int) lattice {
	width, height := a.onto.Size()
	l := lattice{step: step, columns: (width-1)/step + 2}
	l.nodes = make([]reproject.Point, l.columns*((height-1)/step+2))
	for i := range l.nodes {
		l.nodes[i] = l.origin(i)
	}
	directions := make([]toast.Vec, len(l.nodes))
	a.onto.ToSky(l.nodes, directions)
	a.source.ToPixels(directions, l.nodes)
	return l
}

func (l *lattice) origin(node int) reproject.Point {
	return reproject.Point{X: float64(node % l.columns * l.step), Y: float64(node / l.columns * l.step)}
}

// at interpolates the position of a pixel.
func (l *lattice) at(x, y int) reproject.Point {
	column, row := min(x/l.step, l.columns-2), min(y/l.step, len(l.nodes)/l.columns-2)
	n := l.nodes[row*l.columns+column:]
	u, v := float64(x-column*l.step)/float64(l.step), float64(y-row*l.step)/float64(l.step)
	return between(between(n[0], n[l.columns], v), between(n[1], n[l.columns+1], v), u)
}

// fits reports whether a coarser lattice predicts those of the nodes that are on the source.
func (l *lattice) fits(coarse lattice, source image.Rectangle) bool {
	for i, node := range l.nodes {
		origin := l.origin(i)
		onSource := node.X >= 0 && node.Y >= 0 && node.X < float64(source.Max.X) && node.Y < float64(source.Max.Y)
		if onSource && !(distance(node, coarse.at(int(origin.X), int(origin.Y))) < latticeError) {
			return false
		}
	}
	return true
}

// reach is the window of the source that a block needs. It is not ok if part of the block has no
// position, or if the block is torn across the edge of a map.
func (l *lattice) reach(block image.Rectangle) (window image.Rectangle, ok bool) {
	left, bottom, right, top := math.Inf(1), math.Inf(1), math.Inf(-1), math.Inf(-1)
	for _, cell := range cut(block, image.Pt(l.step, l.step)) {
		for _, x := range [2]int{cell.Min.X, cell.Max.X - 1} {
			for _, y := range [2]int{cell.Min.Y, cell.Max.Y - 1} {
				p := l.at(x, y)
				left, bottom, right, top = min(left, p.X), min(bottom, p.Y), max(right, p.X), max(top, p.Y)
			}
		}
	}
	const farthest = 1 << 24
	if !(max(right-left, top-bottom) < 6*float64(max(block.Dx(), block.Dy())) && math.Abs(left)+math.Abs(bottom) < farthest) {
		return window, false
	}
	// The margin covers the rounding of fixed-point positions.
	return image.Rect(int(math.Floor(left))-1, int(math.Floor(bottom))-1, int(math.Floor(right))+3, int(math.Floor(top))+3), true
}

// within shrinks a window of the other grid until all of it lies on the source, and may leave none.
func (a *aligned) within(window image.Rectangle) image.Rectangle {
	if a.planned.Do(a.plan); a.same {
		return window
	}
	const margin, samples = 2, 16
	width, height := a.source.Size()
	onSource := func(from, to image.Point) bool {
		for i := range samples + 1 {
			at := from.Add(to.Sub(from).Mul(i).Div(samples))
			if p := a.lattice.at(at.X, at.Y); !(p.X >= margin && p.Y >= margin && p.X < float64(width-1-margin) && p.Y < float64(height-1-margin)) {
				return false
			}
		}
		return true
	}
	for step := 1 + min(window.Dx(), window.Dy())/256; !window.Empty(); window = window.Inset(step) {
		first, last := window.Min, window.Max.Sub(image.Pt(1, 1))
		right, below := image.Pt(last.X, first.Y), image.Pt(first.X, last.Y)
		if onSource(first, right) && onSource(right, last) && onSource(last, below) && onSource(below, first) && onSource(first, last) {
			break
		}
	}
	return window
}

// read fills pixels with a window of the other grid.
func (a *aligned) read(window image.Rectangle, pixels []float32) error {
	if a.planned.Do(a.plan); a.same {
		return a.source.ReadRect(window, pixels)
	}
	for _, block := range cut(window, image.Pt(alignBlock, alignBlock)) {
		if err := a.readBlock(block, window, pixels); err != nil {
			return err
		}
	}
	return nil
}

func (a *aligned) readBlock(block, window image.Rectangle, pixels []float32) error {
	l := &a.lattice
	row := func(y int) []float32 {
		return pixels[(y-window.Min.Y)*window.Dx()+block.Min.X-window.Min.X:][:block.Dx()]
	}
	reach, ok := l.reach(block)
	if cells := cut(block, image.Pt(l.step, l.step)); !ok && len(cells) > 1 {
		for _, cell := range cells {
			if err := a.readBlock(cell, window, pixels); err != nil {
				return err
			}
		}
		return nil
	}
	if !reach.Overlaps(boundsOf(a.source)) {
		for y := block.Min.Y; y < block.Max.Y; y++ {
			planes.Fill(row(y), planes.NaN)
		}
		return nil
	}
	source, release := borrow(reach.Dx() * reach.Dy())
	defer release()
	if err := readPadded(a.source, reach, source); err != nil {
		return err
	}

	// Positions start from the cell's edge, not the block's, so a pixel is the same in any window.
	fixed := func(v float64) int64 { return int64(math.Floor(v*(1<<planes.FractionBits) + 0.5)) }
	var xs, ys [alignBlock]int32
	for y := block.Min.Y; y < block.Max.Y; y++ {
		nodes, v := l.nodes[y/l.step*l.columns:], float64(y%l.step)/float64(l.step)
		for x := block.Min.X; x < block.Max.X; {
			column := x / l.step
			end := min((column+1)*l.step, block.Max.X)
			from, to := between(nodes[column], nodes[l.columns+column], v), between(nodes[column+1], nodes[l.columns+column+1], v)
			ramp := func(positions *[alignBlock]int32, from, to float64, origin int) {
				step := fixed((to - from) / float64(l.step))
				start := fixed(from) + int64(x-column*l.step)*step - int64(origin)<<planes.FractionBits
				planes.Ramp(positions[x-block.Min.X:end-block.Min.X], int32(start), int32(step))
			}
			ramp(&xs, from.X, to.X, reach.Min.X)
			ramp(&ys, from.Y, to.Y, reach.Min.Y)
			x = end
		}
		planes.Blend(row(y), source, reach.Dx(), xs[:], ys[:])
	}
	return nil
}
