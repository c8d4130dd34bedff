package reproject

import (
	"image"

	"github.com/terasweep/terasweep/toast"
)

// View is a square of output pixels, with the sources that may show in it. It remembers where its
// pixels fall in each source, so keep it while drawing parts of it. It is for one goroutine.
type View struct {
	size       int
	cell       toast.Cell
	flat       Grid // if not nil, it places the pixels instead of cell
	corner     image.Point
	candidates []int
	lattices   []*lattice // by candidate, made on first use
}

// TOASTView is the pixels of a cell. Its size must be a power of two, and candidates index the
// mosaic's sources, in rising order.
func TOASTView(cell toast.Cell, size int, candidates []int) *View {
	return &View{size: size, cell: cell, candidates: candidates, lattices: make([]*lattice, len(candidates))}
}

// flatView is a square of a grid; see TOASTView.
func flatView(grid Grid, corner image.Point, candidates []int) *View {
	v := TOASTView(toast.Cell{}, flatSide, candidates)
	v.flat, v.corner = grid, corner
	return v
}

// Canvas receives a view. Each slice is by rows, as wide as the view.
type Canvas struct {
	// Top is the view's first row that it holds. Only Draw, and only outside a co-add, takes a canvas that holds fewer than all.
	Top int
	// Pixels holds one channel after another. No-data is NaN.
	Pixels []float32
	// Labels holds the index of each pixel's source plus 1, or 0 for no-data.
	Labels []uint32
	// A co-add fills these in place of Labels, unless they are nil: the sum of the weights that were used,
	// the number of sources that have data, and how many of those were clipped.
	Weights, Depth, Rejected []float32
}

// NewCanvas makes a canvas for views of the given size.
func (m *Mosaic) NewCanvas(size int) Canvas {
	return Canvas{Pixels: make([]float32, size*size*m.channels), Labels: make([]uint32, size*size)}
}
