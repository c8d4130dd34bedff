package multigrid

import (
	"image"
	"slices"
	"sync"
)

// BlockSize is the side of the squares in which cells are smoothed. Three of them,
// with their margins, fit in a core's second-level cache.
const BlockSize = 128

const (
	maxMargin  = 24 // the longest schedule; a multiple of the vector width
	windowSide = BlockSize + 2*maxMargin
)

// schedule lists the degrees of the Chebyshev polynomials that one smoothing applies in turn.
type schedule []int

// operator is the five-point operator of one grid, integrated over a cell.
type operator struct{ x, y, screen float64 }

func operatorAt(finest Grid, coarsening int, screen float64) operator {
	g := finest.Coarsen(coarsening)
	dx, dy := float64(finest.Width)/float64(g.Width), float64(finest.Height)/float64(g.Height)
	op := operator{dy / dx, dx / dy, screen * dx * dy}
	// A single row or column has no differences across it, and must not slow the smoother.
	if g.Height == 1 && g.Topology != Toast {
		op.y = 0
	}
	if g.Width == 1 && op.y != 0 {
		op.x = 0
	}
	return op
}

// stepWeights are one smoothing step's factors for a cell, its previous value, the
// right-hand side, and the sums of its horizontal and its vertical neighbours.
type stepWeights struct{ centre, previous, rhs, x, y float32 }

// steps returns fourth-kind Chebyshev iterations for the operator.
func (s schedule) steps(op operator) []stepWeights {
	diagonal := 2*(op.x+op.y) + op.screen
	bound := 4*(op.x+op.y) + op.screen
	var steps []stepWeights
	for _, degree := range s {
		for i := 1.0; i <= float64(degree); i++ {
			momentum, gain := max(2*i-3, 0)/(2*i+1), (8*i-4)/((2*i+1)*bound)
			steps = append(steps, stepWeights{
				centre: float32(1 + momentum - float64(gain*diagonal)), previous: float32(-momentum),
				rhs: float32(gain), x: float32(gain * op.x), y: float32(gain * op.y),
			})
		}
	}
	return steps
}

// workspace is one thread's memory for work on a block or a few rows.
type workspace struct {
	u, spare, rhs patch // windows around the current block, all laid out alike
	coarse, wide  []float32
	taps          [windowSide]tap
	points        []Point
	line          []float32
	precise       []float64
}

var workspaces = sync.Pool{New: func() any {
	// The odd gap keeps the same cell of two windows out of the same cache set.
	const size = (windowSide+3)*(windowSide+8) + 8*33
	all := make([]float32, 5*size)
	w := &workspace{coarse: all[3*size : 4*size], wide: all[4*size:]}
	for i, p := range []*patch{&w.u, &w.spare, &w.rhs} {
		*p = patch{stride: windowSide, values: all[i*size : (i+1)*size]}
	}
	return w
}}

func borrowWorkspace() *workspace { return workspaces.Get().(*workspace) }

// centre moves the windows to a block.
func (w *workspace) centre(block image.Rectangle) {
	r := block.Inset(-maxMargin)
	w.u.rect, w.spare.rect, w.rhs.rect = r, r, r
}

// smooth applies the steps to u and returns the patch that holds the result. Both u and
// rhs must be filled to len(steps) cells around the block; each step uses up one of them.
// A cell's result does not depend on the block that it is computed in.
func (w *workspace) smooth(block image.Rectangle, steps []stepWeights) patch {
	current, other := w.u, w.spare
	for i := range steps {
		margin := len(steps) - 1 - i
		// Whole aligned vectors: the extra cells hold rubbish that no valid cell reads.
		left, right := roundUp(margin), roundUp(block.Dx()+margin)
		previous := other
		if steps[i].previous == 0 {
			previous = current
		}
		at := current.offset(block.Min.X-left, block.Min.Y-margin)
		smoothStep(other.values, current.values, previous.values, w.rhs.values, at, left+right, block.Dy()+2*margin, &steps[i])
		current, other = other, current
	}
	return current.part(block)
}

// windowAround is a block and its margin, widened to whole vectors.
func windowAround(block image.Rectangle, margin int) image.Rectangle {
	return image.Rect(block.Min.X-roundUp(margin), block.Min.Y-margin, block.Min.X+roundUp(block.Dx()+margin), block.Max.Y+margin)
}

func roundUp(n int) int { return (n + lanes - 1) &^ (lanes - 1) }

func grown[T any](s []T, n int) []T { return slices.Grow(s[:0], n)[:n] }
