package sinusoidal

import "math"

// A swathMatcher searches a band of a window's rows at a time, in blocks that are compact on the ground.
type swathMatcher struct {
	swath       *Swath
	mesh        *mesh // of the cells' unit vectors
	side        int   // of a block, in cells
	height      int   // of a band
	first, rows int   // of the band in use
	from, cols  int   // its columns that may have a pixel
	spans       [][]vector
	starts      []int // the column at which each span starts
	cells       []vector
	matches
}

func newSwathMatcher(s *Swath, w Window, k int) *swathMatcher {
	const pixelsAlong, mostCells, tolerance = 100, 1 << 19, 0.01 / EarthRadius
	m := &swathMatcher{swath: s}
	m.side = int(min(max(max(pixelsAlong*s.spacing, 4*s.Radius)/w.cellMetres(), 1), 512))
	m.height = max(min(m.side, mostCells/w.Cols), 1)
	m.spans, m.starts = make([][]vector, m.height), make([]int, m.height)
	m.mesh = w.mesh(3, tolerance, func(p *points) {
		for i := range p[0] {
			sinLon, cosLon := math.Sincos(p[0][i] * radian)
			sinLat, cosLat := math.Sincos(p[1][i] * radian)
			p[0][i], p[1][i], p[2][i] = cosLat*cosLon, cosLat*sinLon, sinLat
		}
	})
	m.mesh.side *= k
	m.mesh.misses = s.misses
	return m
}

// misses reports whether no pixel is within Radius of a box around unit vectors.
func (s *Swath) misses(low, high [3]float64) bool {
	margin := s.Radius / EarthRadius
	lowest := vector{float32(low[0] - margin), float32(low[1] - margin), float32(low[2] - margin)}
	highest := vector{float32(high[0] + margin), float32(high[1] + margin), float32(high[2] + margin)}
	for i := range s.patches {
		c, r := s.patches[i].centre, s.patches[i].radius
		if c.z+r >= lowest.z && c.z-r <= highest.z && c.x+r >= lowest.x && c.x-r <= highest.x && c.y+r >= lowest.y && c.y-r <= highest.y {
			return false
		}
	}
	return true
}

func (m *swathMatcher) match(row int) (int, []int32, []float32) {
	if row < m.first || row >= m.first+m.rows {
		m.first = row / m.height * m.height
		m.rows = min(m.height, m.mesh.rows-m.first)
		m.matchBand()
	}
	start := (row - m.first) * m.cols
	from, to := trimmed(m.pixel[start:][:m.cols])
	return m.from + from, m.pixel[start+from : start+to], m.distance[start+from : start+to]
}

func (m *swathMatcher) matchBand() {
	first, end := m.mesh.cols, 0
	south, north := float32(1), float32(-1)
	for i := range m.rows {
		from, to := m.mesh.row(m.first + i)
		p := &m.mesh.values
		m.spans[i], m.starts[i] = m.spans[i][:0], from
		for col := from; col < to; col++ {
			m.spans[i] = append(m.spans[i], vector{float32(p[0][col]), float32(p[1][col]), float32(p[2][col])})
			widen(&south, &north, float32(p[2][col]))
		}
		if from < to {
			first, end = min(first, from), max(end, to)
		}
	}
	m.from, m.cols = first, max(end-first, 0)
	m.reset(m.rows * m.cols)
	if south > north {
		return
	}
	nan := float32(math.NaN())
	m.cells = resized(m.cells, m.rows*m.cols)
	fill(m.cells, vector{nan, nan, nan})
	for i, span := range m.spans[:m.rows] {
		if len(span) > 0 {
			copy(m.cells[i*m.cols+m.starts[i]-first:], span)
		}
	}
	latitude := func(z float32) float64 { return math.Asin(min(max(float64(z), -1), 1)) / radian }
	m.search.keepPatches(m.swath, latitude(south-1e-6), latitude(north+1e-6))
	for col := 0; col < m.cols; col += m.side {
		m.matchBlock(col, 0, min(m.side, m.cols-col), m.rows)
	}
}

// matchBlock halves a block until its cells lie near one plane.
func (m *swathMatcher) matchBlock(col, row, cols, rows int) {
	const widest = 0.4 // Earth radii
	low, high := vector{9, 9, 9}, vector{-9, -9, -9}
	for r := row; r < row+rows; r++ {
		for _, p := range m.cells[r*m.cols+col:][:cols] {
			widen(&low.x, &high.x, p.x)
			widen(&low.y, &high.y, p.y)
			widen(&low.z, &high.z, p.z)
		}
	}
	switch {
	case low.x > high.x:
	case high.minus(low).length() <= widest:
		lat, lon := low.plus(high).latLon()
		b, s := &m.search, m.swath
		m.groupCells(frameAt(lat, lon), col, row, cols, rows)
		if b.gatherPixels(s, lat, lon) {
			b.buckets.sort(b.found, b.box, float32(s.spacing))
			b.buckets.search(b.groups, float32(s.Radius), &m.matches)
		}
	case cols >= rows:
		m.matchBlock(col, row, cols/2, rows)
		m.matchBlock(col+cols/2, row, cols-cols/2, rows)
	default:
		m.matchBlock(col, row, cols, rows/2)
		m.matchBlock(col, row+rows/2, cols, rows-rows/2)
	}
}

// groupCells makes the groups of a block's cells that are on the globe.
func (m *swathMatcher) groupCells(f frame, col, row, cols, rows int) {
	b, inf := &m.search, float32(math.Inf(1))
	nothing := box{inf, inf, -inf, -inf}
	b.groups, b.box = b.groups[:0], nothing
	for r := row; r < row+rows; r++ {
		for at, end := r*m.cols+col, r*m.cols+col+cols; at < end; {
			g := group{start: at, box: nothing}
			for ; at < end && g.cells < lanes && m.cells[at].x == m.cells[at].x; at++ {
				d := m.cells[at].minus(f.origin)
				u, v := d.dot(f.east), d.dot(f.north)
				g.u[g.cells], g.v[g.cells], g.w[g.cells] = u, v, d.dot(f.up)
				widen(&g.box.left, &g.box.right, u)
				widen(&g.box.bottom, &g.box.top, v)
				g.cells++
			}
			if g.cells == 0 {
				at++
				continue
			}
			for lane := g.cells; lane < lanes; lane++ {
				g.u[lane], g.v[lane], g.w[lane] = g.u[lane-1], g.v[lane-1], g.w[lane-1]
			}
			b.groups = append(b.groups, g)
			b.box.include(g.box)
		}
	}
	b.box = b.box.grown(float32(m.swath.Radius))
}
