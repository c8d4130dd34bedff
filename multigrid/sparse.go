package multigrid

import (
	"cmp"
	"image"
	"maps"
	"slices"
	"sync"
)

// Point is a term of a right-hand side: a value to add at one cell.
type Point struct {
	X, Y  int32
	Value float32
}

// Sparse is a right-hand side that is zero in most cells, or a part of one, with its
// restrictions to coarser levels. Its size follows the number of points, not of cells.
type Sparse struct {
	grid   Grid
	levels []sparseLevel
}

// sparseLevel holds points by the block that they lie in.
type sparseLevel map[image.Point][]Point

// NewSparse restricts points of g to every level up to and including top.
func NewSparse(g Grid, top int, points []Point) *Sparse {
	b := bucketer{level: sparseLevel{}}
	for _, p := range points {
		b.add(p)
	}
	s := &Sparse{grid: g, levels: []sparseLevel{b.finish()}}
	for l := range top {
		s.levels = append(s.levels, s.levels[l].restrict(g.Coarsen(l)))
	}
	return s
}

// Points returns the points of one level, in a fixed order.
func (s *Sparse) Points(level int) []Point {
	var points []Point
	for _, block := range s.levels[level].blocks() {
		points = append(points, s.levels[level][block]...)
	}
	return points
}

func (l sparseLevel) blocks() []image.Point {
	return slices.SortedFunc(maps.Keys(l), func(a, b image.Point) int { return cmp.Or(a.Y-b.Y, a.X-b.X) })
}

func (l sparseLevel) restrict(fine Grid) sparseLevel {
	t, coarse := transferFrom(fine), fine.Coarsen(1)
	b := bucketer{level: sparseLevel{}}
	sums := borrowTally()
	defer tallies.Put(sums)
	var columns, rows [BlockSize]tap
	for _, block := range l.blocks() {
		r := blockRect(block)
		for i := range BlockSize {
			columns[i], rows[i] = t.x.restriction(r.Min.X+i), t.y.restriction(r.Min.Y+i)
		}
		origin := t.under(r).Min
		for _, p := range l[block] {
			x, y := &columns[p.X%BlockSize], &rows[p.Y%BlockSize]
			for j, wy := range y.weights {
				for i, wx := range x.weights {
					if w := wx * wy; w != 0 {
						sums.add(int(x.centre)+i-1-origin.X, int(y.centre)+j-1-origin.Y, float32(w*p.Value))
					}
				}
			}
		}
		sums.drain(func(x, y int, value float32) {
			cell := coarse.Fold(origin.Add(image.Pt(x, y)))
			b.add(Point{int32(cell.X), int32(cell.Y), value})
		})
	}
	return b.finish()
}

// addTo adds the points of a piece to their places in dst, after calling first if there are any.
func (l sparseLevel) addTo(dst patch, from piece, first func()) {
	for block := range blocksOver(from.cells) {
		for _, p := range l[block] {
			if image.Pt(int(p.X), int(p.Y)).In(from.cells) {
				first()
				dst.values[dst.offset(from.place(int(p.X), int(p.Y)))] += p.Value
			}
		}
	}
}

// bucketer sorts points into blocks. It is quick when successive points share a block.
type bucketer struct {
	level  sparseLevel
	block  image.Point
	points []Point
}

func (b *bucketer) add(p Point) {
	if p.Value == 0 {
		return
	}
	if block := image.Pt(int(p.X/BlockSize), int(p.Y/BlockSize)); block != b.block {
		b.finish()
		b.block, b.points = block, b.level[block]
	}
	b.points = append(b.points, p)
}

func (b *bucketer) finish() sparseLevel {
	if len(b.points) > 0 {
		b.level[b.block] = b.points
	}
	return b.level
}

// tally sums values in a small square, at a cost that follows the cells that are touched.
type tally struct {
	sums    [tallySide * tallySide]float32
	touched []int32
}

const tallySide = BlockSize + 2

var tallies = sync.Pool{New: func() any { return new(tally) }}

func borrowTally() *tally { return tallies.Get().(*tally) }

func (t *tally) add(x, y int, value float32) {
	i := y*tallySide + x
	if t.sums[i] == 0 {
		t.touched = append(t.touched, int32(i))
	}
	t.sums[i] += value
}

// drain visits the sums that are not zero, and clears them.
func (t *tally) drain(visit func(x, y int, sum float32)) {
	for _, i := range t.touched {
		if sum := t.sums[i]; sum != 0 {
			t.sums[i] = 0
			visit(int(i%tallySide), int(i/tallySide), sum)
		}
	}
	t.touched = t.touched[:0]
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
