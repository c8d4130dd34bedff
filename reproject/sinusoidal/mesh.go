package sinusoidal

import "math"

// A mesh gives a smooth function of a window's cells, such as their place in a source, for a
// few operations a cell. It cuts the window into facets on which a bicubic is right to within
// a tolerance, and calls the function for each cell only along its cuts and edges.
type mesh struct {
	cols, rows int
	side       int // of the largest facets
	dims       int
	tolerance  float64
	// exact finds columns in p[0] and rows in p[1], with centres at whole numbers, and leaves the function's values in p.
	exact func(p *points)
	// misses, if set, reports whether all values in a box are of no use.
	misses func(low, high [3]float64) bool

	roots    []facet // of the band of rows in use
	values   points  // of the last row
	from, to int     // the columns that it has
}

type points [3][]float64

func newPoints(n int) *points {
	all := make([]float64, 3*n)
	return &points{all[:n], all[n : 2*n], all[2*n:]}
}

type facetKind uint8

const (
	unknownFacet facetKind = iota
	emptyFacet
	cubicFacet
	exactFacet
	splitFacet
)

type facet struct {
	col, row, cols, rows int
	kind                 facetKind
	cubic                *[3][4][4]float64 // by dimension, power of the column and power of the row
	exact                *points
	parts                []facet
}

// A cubic goes through the nodes of a facet but the middle one, where its error is largest.
var facetNodes = [5]float64{0, 0.25, 0.5, 0.75, 1}

// checkPoint gives the place in a facet of each node, and then of a probe. The middle node alone would pass
// any function that is odd about it, as latitude is on a map that is centred on the equator.
func checkPoint(i int) (u, v float64) {
	const n = len(facetNodes)
	if i == n*n {
		return 0.1, 0.1
	}
	return facetNodes[i%n], facetNodes[i/n]
}

// cubicThrough gives the coefficients, lowest power first.
func cubicThrough(a, b, c, d float64) [4]float64 {
	b, c, d = b-a, c-a, d-a
	return [4]float64{a, 8*b - 8*c/3 + d, (-56*b + 40*c - 16*d) / 3, (32*b - 32*c + 16*d) / 3}
}

func horner(c *[4]float64, t float64) float64 { return c[0] + t*(c[1]+t*(c[2]+t*c[3])) }

// row evaluates a row, and returns the columns that may be of use. Rows are best taken in order.
func (m *mesh) row(row int) (from, to int) {
	if m.values[0] == nil {
		m.values = *newPoints(m.cols)
	}
	m.from, m.to = 0, 0
	m.each(row, m.evaluate)
	return m.from, m.to
}

// each visits the facets of a row that may be of use, from left to right.
func (m *mesh) each(row int, visit func(f *facet, row int)) {
	if top := row / m.side * m.side; m.roots == nil || m.roots[0].row != top {
		m.roots = m.roots[:0]
		for col := 0; col < m.cols; col += m.side {
			m.roots = append(m.roots, facet{col: col, row: top, cols: min(m.side, m.cols-col), rows: min(m.side, m.rows-top)})
		}
	}
	m.walk(m.roots, row, visit)
}

func (m *mesh) walk(facets []facet, row int, visit func(f *facet, row int)) {
	for i := range facets {
		f := &facets[i]
		if row < f.row || row >= f.row+f.rows {
			continue
		}
		if f.kind == unknownFacet {
			m.fit(f)
		}
		switch f.kind {
		case splitFacet:
			m.walk(f.parts, row, visit)
		case cubicFacet, exactFacet:
			visit(f, row)
		}
	}
}

func (m *mesh) evaluate(f *facet, row int) {
	if m.from == m.to {
		m.from, m.to = f.col, f.col
	}
	for d := range m.dims {
		fill(m.values[d][m.to:f.col], math.NaN())
		out := m.values[d][f.col:][:f.cols]
		if f.kind == exactFacet {
			copy(out, f.exact[d][(row-f.row)*f.cols:])
			continue
		}
		value, first, second, third := f.differences(d, 0, row)
		for i := range out {
			out[i] = value
			value += first
			first += second
			second += third
		}
	}
	m.to = f.col + f.cols
}

// differences gives a cubic's value some cells into a row, and the forward differences that step it on by three additions a cell.
func (f *facet) differences(d, start, row int) (value, first, second, third float64) {
	c, v := &f.cubic[d], float64(row-f.row)/float64(max(f.rows-1, 1))
	step := 1 / float64(max(f.cols-1, 1))
	c1, c2, c3 := horner(&c[1], v)*step, horner(&c[2], v)*step*step, horner(&c[3], v)*step*step*step
	t := float64(start)
	value = horner(&[4]float64{horner(&c[0], v), c1, c2, c3}, t)
	c1 += t * (2*c2 + 3*c3*t)
	c2 += 3 * c3 * t
	return value, c1 + c2 + c3, 2*c2 + 6*c3, 6 * c3
}

func fill[T any](s []T, value T) {
	for i := range s {
		s[i] = value
	}
}

func (m *mesh) fit(f *facet) {
	const n, fewCells = len(facetNodes), 64
	if f.cols*f.rows <= fewCells {
		f.kind, f.exact = exactFacet, newPoints(f.cols*f.rows)
		for i := range f.exact[0] {
			f.exact[0][i], f.exact[1][i] = float64(f.col+i%f.cols), float64(f.row+i/f.cols)
		}
		m.exact(f.exact)
		return
	}
	p := newPoints(n*n + 1)
	for i := range p[0] {
		u, v := checkPoint(i)
		p[0][i] = float64(f.col) + u*float64(f.cols-1)
		p[1][i] = float64(f.row) + v*float64(f.rows-1)
	}
	m.exact(p)
	invalid := 0
	for _, v := range p[0] {
		if math.IsNaN(v) {
			invalid++
		}
	}
	switch {
	case invalid == len(p[0]) && max(f.cols, f.rows) <= m.side/16:
		f.kind = emptyFacet
	case invalid > 0:
		f.split()
	default:
		m.interpolate(f, p)
	}
}

// interpolate decides on a facet whose nodes all have values.
func (m *mesh) interpolate(f *facet, p *points) {
	const n = len(facetNodes)
	f.cubic = new([3][4][4]float64)
	var low, high [3]float64
	worst, extent := 0.0, 0.0
	for d := range m.dims {
		var rows [n][4]float64
		for j := range rows {
			rows[j] = cubicThrough(p[d][n*j], p[d][n*j+1], p[d][n*j+3], p[d][n*j+4])
		}
		c := &f.cubic[d]
		for power := range c {
			c[power] = cubicThrough(rows[0][power], rows[1][power], rows[3][power], rows[4][power])
		}
		low[d], high[d] = p[d][0], p[d][0]
		for i, want := range p[d] {
			u, v := checkPoint(i)
			along := [4]float64{horner(&c[0], v), horner(&c[1], v), horner(&c[2], v), horner(&c[3], v)}
			worst = max(worst, math.Abs(horner(&along, u)-want))
			low[d], high[d] = min(low[d], want), max(high[d], want)
		}
		extent = max(extent, high[d]-low[d])
	}
	for d := range m.dims { // the function may bulge between the nodes
		low[d] -= extent/16 + 4*worst
		high[d] += extent/16 + 4*worst
	}
	switch {
	case m.misses != nil && worst <= extent/50 && m.misses(low, high):
		f.kind = emptyFacet
	case worst <= m.tolerance:
		f.kind = cubicFacet
	default:
		f.split()
	}
}

func (f *facet) split() {
	f.kind, f.cubic = splitFacet, nil
	cols, rows := (f.cols+1)/2, (f.rows+1)/2
	for row := 0; row < f.rows; row += rows {
		for col := 0; col < f.cols; col += cols {
			f.parts = append(f.parts, facet{col: f.col + col, row: f.row + row, cols: min(cols, f.cols-col), rows: min(rows, f.rows-row)})
		}
	}
}
