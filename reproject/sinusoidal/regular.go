package sinusoidal

import "math"

// A regular source has rows of one latitude each.
type regular interface {
	Source
	// shape gives the columns and rows, and whether the last column adjoins the first.
	shape() (cols, rows int, wraps bool)
	// place gives the source's fractional row for a row of cells, and in x[r.From:r.To]
	// its fractional columns. Pixel centres are whole numbers, and NaN is outside.
	place(g Grid, r Row, x []float64) (y float64)
}

// containing rounds a fractional index. A centre that lies on the border of two pixels
// takes the later one, even where products' corners differ by a rounding error.
func containing(x float64, n int, wraps bool) int {
	i := int(x + 0.5 + 1e-5)
	if i < n {
		return i
	} else if wraps {
		return 0
	}
	return n - 1
}

func matchRegular(source regular, g Grid, first int, m *matches) {
	cols, rows, wraps := source.shape()
	clear(m.distance)
	x := make([]float64, g.Size)
	for i := range len(m.pixel) / g.Size {
		r := g.Row(first + i)
		y := source.place(g, r, x)
		if math.IsNaN(y) {
			continue
		}
		pixels, start := m.pixel[i*g.Size:], containing(y, rows, false)*cols
		for col := r.From; col < r.To; col++ {
			if !math.IsNaN(x[col]) {
				pixels[col] = int32(start + containing(x[col], cols, wraps))
			}
		}
	}
}

// corners holds the four pixels around each cell of a strip, and their weights.
type corners struct {
	ready  bool
	pixel  []int32
	weight []float32
}

func (c *corners) resize(cells int) {
	c.pixel, c.weight, c.ready = resized(c.pixel, 4*cells), resized(c.weight, 4*cells), true
}

func (c *corners) clear(cell int) { fill(c.pixel[4*cell:][:4], -1) }

// set takes the first pixels of two rows, two columns, and the weights of the second row and column.
func (c *corners) set(cell, top, bottom, left, right int, y, x float64) {
	*(*[4]int32)(c.pixel[4*cell:]) = [4]int32{int32(top + left), int32(top + right), int32(bottom + left), int32(bottom + right)}
	*(*[4]float32)(c.weight[4*cell:]) = [4]float32{float32((1 - y) * (1 - x)), float32((1 - y) * x), float32(y * (1 - x)), float32(y * x)}
}

// between returns the pixels on either side of a fractional index, and the weight of the second.
func between(x float64, n int, wraps bool) (before, after int, t float64) {
	before = min(int(max(x, 0)), n-1)
	if after = before + 1; after == n {
		if after = before; wraps {
			after = 0
		}
	}
	return before, after, max(x-float64(before), 0)
}

func (s *Strip) findCorners(source regular) {
	c, size := &s.corners, s.grid.Size
	cols, rows, wraps := source.shape()
	c.resize(len(s.Pixel))
	x := make([]float64, size)
	for i := range s.rows {
		y := source.place(s.grid, s.grid.Row(s.first+i), x)
		var top, bottom int
		if !math.IsNaN(y) {
			top, bottom, y = between(y, rows, false)
		}
		for col := range size {
			cell := i*size + col
			if s.Pixel[cell] < 0 {
				c.clear(cell)
				continue
			}
			left, right, t := between(x[col], cols, wraps)
			c.set(cell, top*cols, bottom*cols, left, right, y, t)
		}
	}
}

func (s *Strip) interpolate(source regular, values Values, out []float64) {
	if !s.corners.ready {
		s.findCorners(source)
	}
	values(s.Pixel, out)
	size := s.grid.Size
	s.samples = resized(s.samples, 4*size)
	for start := 0; start < len(out); start += size {
		values(s.corners.pixel[4*start:][:4*size], s.samples)
		blend(s.samples, s.corners.weight[4*start:], out[start:start+size])
	}
}

// blend replaces each value of out, unless it is NaN, with the weighted mean of its valid corners.
func blend(samples []float64, weights []float32, out []float64) {
	for cell, nearest := range out {
		if math.IsNaN(nearest) {
			continue
		}
		var sum, total float64
		for i := 4 * cell; i < 4*cell+4; i++ {
			if v, w := samples[i], float64(weights[i]); !math.IsNaN(v) {
				sum, total = sum+w*v, total+w
			}
		}
		out[cell] = sum / total
	}
}
