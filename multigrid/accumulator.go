package multigrid

import (
	"image"
	"math/bits"
	"sync"
)

const accumulatorSide = BlockSize + 2

// accumulator sums the points of about one block, at a cost that follows the cells that they touch.
type accumulator struct {
	sums    [accumulatorSide * accumulatorSide]float32
	touched [accumulatorSide*accumulatorSide/64 + 1]uint64
	points  []Point
}

var accumulators = sync.Pool{New: func() any { return new(accumulator) }}

func borrowAccumulator() *accumulator { return accumulators.Get().(*accumulator) }

func (t *accumulator) add(x, y uint32, value float32) {
	i := y*accumulatorSide + x
	t.sums[i] += value
	t.touched[i/64] |= 1 << (i % 64)
}

// halve restricts the points of a block by halving. The accumulator starts one coarse cell before the block.
func (t *accumulator) halve(points []Point) {
	for _, p := range points {
		x, y := uint32(p.X)%BlockSize, uint32(p.Y)%BlockSize
		upper, lower := p.Value*halving[y&1], p.Value*halving[^y&1]
		left, right := halving[x&1], halving[^x&1]
		x, y = (x+1)/2, (y+1)/2
		t.add(x, y, float32(upper*left))
		t.add(x+1, y, float32(upper*right))
		t.add(x, y+1, float32(lower*left))
		t.add(x+1, y+1, float32(lower*right))
	}
}

// restrict is halve for any transfer, given the first cells of the block and of the accumulator.
func (t *accumulator) restrict(points []Point, by transfer, block, origin image.Point) {
	var columns, rows [BlockSize]tap
	for i := range BlockSize {
		columns[i], rows[i] = by.x.restriction(block.X+i), by.y.restriction(block.Y+i)
	}
	for _, p := range points {
		column, row := &columns[p.X%BlockSize], &rows[p.Y%BlockSize]
		x, y := uint32(int(column.centre)-1-origin.X), uint32(int(row.centre)-1-origin.Y)
		for j, wy := range row.weights {
			for i, wx := range column.weights {
				t.add(x+uint32(i), y+uint32(j), float32(wx*wy*p.Value))
			}
		}
	}
}

// drain clears the sums, and returns those that were not zero, by rows. They are valid until its next call.
func (t *accumulator) drain(origin image.Point) []Point {
	points := t.points[:0]
	for w := range t.touched {
		for word := t.touched[w]; word != 0; word &= word - 1 {
			i := uint32(64*w + bits.TrailingZeros64(word))
			if t.sums[i] != 0 {
				points = append(points, Point{int32(origin.X) + int32(i%accumulatorSide), int32(origin.Y) + int32(i/accumulatorSide), t.sums[i]})
			}
			t.sums[i] = 0
		}
		t.touched[w] = 0
	}
	t.points = points
	return points
}
