package multigrid

import (
	"cmp"
	"image"
	"maps"
	"slices"
)

// Point is a term of a right-hand side: a value to add at one cell.
type Point struct {
	X, Y  int32
	Value float32
}

// Sparse is a right-hand side that is zero in most cells, or a part of one, with its
// restrictions to coarser grids. Its size follows the number of points, not of cells.
type Sparse struct {
	grid  Grid
	grids []pointBlocks
}

// pointBlocks holds points by the block that they lie in.
type pointBlocks map[image.Point][]Point

// NewSparse restricts points of g to every coarsening up to and including top.
func NewSparse(g Grid, top int, points []Point) *Sparse {
	s := &Sparse{grid: g, grids: []pointBlocks{{}}}
	s.grids[0].add(points)
	for l := range top {
		s.grids = append(s.grids, s.grids[l].restrict(g.Coarsen(l)))
	}
	return s
}

// From returns s with no points on the grids that are finer than a coarsening, which hold most of them.
func (s *Sparse) From(coarsening int) *Sparse {
	coarse := &Sparse{grid: s.grid, grids: slices.Clone(s.grids)}
	clear(coarse.grids[:min(coarsening, len(s.grids))])
	return coarse
}

// Points returns the points at one coarsening, in a fixed order.
func (s *Sparse) Points(coarsening int) []Point {
	var points []Point
	for _, block := range s.grids[coarsening].blocks() {
		points = append(points, s.grids[coarsening][block]...)
	}
	return points
}

func (l pointBlocks) blocks() []image.Point {
	return slices.SortedFunc(maps.Keys(l), func(a, b image.Point) int { return cmp.Or(a.Y-b.Y, a.X-b.X) })
}

func (l pointBlocks) restrict(fine Grid) pointBlocks {
	t, coarse := transferFrom(fine), fine.Coarsen(1)
	restricted := pointBlocks{}
	sums := borrowAccumulator()
	defer accumulators.Put(sums)
	for _, block := range l.blocks() {
		area := t.under(blockRect(block))
		if t.x.halves() && t.y.halves() {
			sums.halve(l[block])
		} else {
			sums.restrict(l[block], t, blockRect(block).Min, area.Min)
		}
		points := sums.drain(area.Min)
		for i, p := range points {
			if uint32(p.X) >= uint32(coarse.Width) || uint32(p.Y) >= uint32(coarse.Height) {
				cell := coarse.Fold(image.Pt(int(p.X), int(p.Y)))
				points[i].X, points[i].Y = int32(cell.X), int32(cell.Y)
			}
		}
		restricted.add(points)
	}
	return restricted
}

// appendPlaced appends the points of a piece that are not zero, moved to their places in its window.
func (l pointBlocks) appendPlaced(placed []Point, from piece) []Point {
	for block := range blocksOver(from.cells) {
		for _, p := range l[block] {
			if image.Pt(int(p.X), int(p.Y)).In(from.cells) && p.Value != 0 {
				x, y := from.place(int(p.X), int(p.Y))
				placed = append(placed, Point{int32(x), int32(y), p.Value})
			}
		}
	}
	return placed
}

// add sorts points into blocks. It is quick when successive points share a block.
func (l pointBlocks) add(points []Point) {
	for len(points) > 0 {
		first, n := points[0], 1
		for n < len(points) && (points[n].X^first.X)|(points[n].Y^first.Y) < BlockSize {
			n++
		}
		block := image.Pt(int(first.X/BlockSize), int(first.Y/BlockSize))
		l[block], points = append(l[block], points[:n]...), points[n:]
	}
}

func blockRect(block image.Point) image.Rectangle {
	return image.Rect(0, 0, BlockSize, BlockSize).Add(block.Mul(BlockSize))
}

// blocksOver lists the blocks that meet a rectangle of the grid, by rows.
func blocksOver(r image.Rectangle) func(yield func(image.Point) bool) {
	return func(yield func(image.Point) bool) {
		for y := r.Min.Y / BlockSize; y*BlockSize < r.Max.Y; y++ {
			for x := r.Min.X / BlockSize; x*BlockSize < r.Max.X; x++ {
				if !yield(image.Pt(x, y)) {
					return
				}
			}
		}
	}
}
