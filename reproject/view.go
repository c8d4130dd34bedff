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
	flat       Projection // if not nil, it places the pixels instead of cell
	corner     image.Point
	candidates []int
	lattices   []*lattice // by candidate, made on first use
}

// TOASTView is the pixels of a cell. Its size must be a power of two, and candidates index the
// mosaic's sources, in rising order.
func TOASTView(cell toast.Cell, size int, candidates []int) *View {
	return &View{size: size, cell: cell, candidates: candidates, lattices: make([]*lattice, len(candidates))}
}

// FlatView is a square of an image that has the given projection; see TOASTView.
func FlatView(p Projection, corner image.Point, size int, candidates []int) *View {
	v := TOASTView(toast.Cell{}, size, candidates)
	v.flat, v.corner = p, corner
	return v
}

// Canvas receives a view. Each slice is by rows, as wide as the view.
type Canvas struct {
	// Pixels holds one channel after another. No-data is NaN.
	Pixels []float32
	// Labels holds the index of each pixel's source plus 1, or 0 for no-data.
	Labels []uint32
}

// NewCanvas makes a canvas for views of the given size.
func (m *Mosaic) NewCanvas(size int) Canvas {
	return Canvas{make([]float32, size*size*m.channels), make([]uint32, size*size)}
}
