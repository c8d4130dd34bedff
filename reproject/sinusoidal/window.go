package sinusoidal

import (
	"iter"
	"math"
)

// A Window is a rectangle of cells on any map. Row 0 has the largest y.
type Window struct {
	Projection
	Cols, Rows    int
	Left, Top     float64 // the outer corner
	Width, Height float64 // of a cell
	Metres        float64 // about how long a unit of x and y is
}

// Window describes the tile's cells.
func (g Grid) Window() Window {
	width := g.CellWidth()
	return Window{MODIS{}, g.Size, g.Size, float64(g.H-18) * TileWidth, float64(9-g.V) * TileWidth, width, width, 1}
}

func (w Window) cellMetres() float64 { return max(w.Width, w.Height) * w.Metres }

func (w Window) isGeographic() bool {
	_, period := w.Seam()
	return period == 360
}

// CellsToLonLat converts columns and rows in place. They are counted from the outer corner.
func (w Window) CellsToLonLat(cols, rows []float64) {
	for i := range cols {
		cols[i], rows[i] = w.Left+cols[i]*w.Width, w.Top-rows[i]*w.Height
	}
	w.ToLonLat(cols, rows)
}

// parallels gives n latitudes, a row apart, on a map whose rows are parallels. They may lie beyond a pole.
func (w Window) parallels(row float64, n int) []float64 {
	ys := make([]float64, n)
	for i := range ys {
		ys[i] = w.Top - (row+float64(i))*w.Height
	}
	if u, ok := w.Projection.(*Uneven); ok {
		restate(ys, u.ys, u.lats)
	} else if !w.isGeographic() {
		w.ToLonLat(make([]float64, n), ys)
	}
	return ys
}

// LonLatToCells is the inverse of CellsToLonLat.
func (w Window) LonLatToCells(lons, lats []float64) {
	w.FromLonLat(lons, lats)
	_, period := w.Seam()
	centre := w.Left + w.Width*float64(w.Cols)/2
	for i := range lons {
		lons[i], lats[i] = (nearest(lons[i], centre, period)-w.Left)/w.Width, (w.Top-lats[i])/w.Height
	}
}

// part is some columns, with each cell cut into k by k.
func (w Window) part(from, cols, k int) Window {
	w.Left += float64(from) * w.Width
	w.Cols, w.Rows = cols*k, w.Rows*k
	w.Width, w.Height = w.Width/float64(k), w.Height/float64(k)
	return w
}

const facetSide = 256

// mesh is of a function that finds longitudes in p[0] and latitudes in p[1].
func (w Window) mesh(dims int, tolerance float64, of func(p *points)) *mesh {
	if _, ok := w.Projection.(*Uneven); ok { // it is not smooth, so no facet will do
		tolerance = -1
	}
	return &mesh{cols: w.Cols, rows: w.Rows, side: facetSide, dims: dims, tolerance: tolerance, exact: func(p *points) {
		for i := range p[0] {
			p[0][i] += 0.5
			p[1][i] += 0.5
		}
		w.CellsToLonLat(p[0], p[1])
		of(p)
	}}
}

// rowsOf gives whole rows of a mesh, with NaN off the globe.
func rowsOf(m *mesh) iter.Seq2[int, *points] {
	return func(yield func(int, *points) bool) {
		for row := range m.rows {
			from, to := m.row(row)
			for d := range m.dims {
				fill(m.values[d][:from], math.NaN())
				fill(m.values[d][to:], math.NaN())
			}
			if !yield(row, &m.values) {
				return
			}
		}
	}
}

// Centres calls visit for each row with its cells' longitudes and latitudes, which are NaN off the globe.
func (w Window) Centres(visit func(row int, lons, lats []float64)) {
	for row, p := range rowsOf(w.mesh(2, 1e-8, func(*points) {})) {
		visit(row, p[0], p[1])
	}
}

// A matcher finds the pixels of a row's cells from column from on. Distances are squared, and nil for a
// regular source. The slices are valid until the next call, and neither starts nor ends with a cell that has no pixel.
type matcher interface {
	match(row int) (from int, pixels []int32, distances []float32)
}

// matcher takes how many of the window's cells lie along one of the map's.
func (w Window) matcher(source Source, k int) matcher {
	if swath, ok := source.(*Swath); ok {
		return newSwathMatcher(swath, w, k)
	}
	return newGridMatcher(source.(gridded), w, k)
}

func trimmed(pixels []int32) (from, to int) {
	for to = len(pixels); to > 0 && pixels[to-1] < 0; {
		to--
	}
	for from < to && pixels[from] < 0 {
		from++
	}
	return from, to
}

// Strips is as for a tile, but each strip is a part of one row, and they come in any order.
// Only if byArea is set may they be sampled by Mean or Mode.
func (w Window) Strips(source Source, byArea bool) iter.Seq[*Strip] {
	const mostParts = 1 << 22 // of the cells in a strip
	k, run := 1, w.Cols
	if byArea {
		k = w.subdivisions(source)
		run = min(max(mostParts/(k*k), 1), w.Cols)
	}
	return func(yield func(*Strip) bool) {
		s := &Strip{source: source, run: &cellRun{}}
		for left := 0; left < w.Cols; left += run {
			cols := min(run, w.Cols-left)
			s.run.centres = w.part(left, cols, 1).matcher(source, 1)
			if byArea {
				s.run.parts = newParts(w.part(left, cols, k), source, k)
			}
			for row := range w.Rows {
				if !s.matchRow(row) {
					continue
				}
				s.Start = row*w.Cols + left + s.run.from
				if !yield(s) {
					return
				}
			}
		}
	}
}

// A cellRun is what a strip of a window knows besides its pixels.
type cellRun struct {
	from    int // its first column, for the matchers
	centres matcher
	parts   *parts // nil unless it may be sampled by area
}

// matchRow reports whether the source reaches a row.
func (s *Strip) matchRow(row int) bool {
	r := s.run
	from, pixels, distances := r.centres.match(row)
	if r.parts == nil {
		r.from, s.Pixel, s.near.distance = from, pixels, distances
		return len(pixels) > 0
	}
	first, end := r.parts.match(row)
	if len(pixels) > 0 {
		first, end = min(first, from), max(end, from+len(pixels))
	}
	if first >= end {
		return false
	}
	s.fine.reset(end - first)
	fill(s.fine.distance, math.MaxFloat32)
	if len(pixels) > 0 {
		copy(s.fine.pixel[from-first:], pixels)
		copy(s.fine.distance[from-first:], distances)
	}
	r.from, s.Pixel, s.near.distance = first, s.fine.pixel, s.fine.distance
	return true
}

func (s *Strip) sampleRun(method Method, values Values, out []float64) {
	grid, isGridded := s.run.centres.(*gridMatcher)
	switch {
	case method == Mean:
		s.Cover = resized(s.Cover, len(out))
		s.run.parts.mean(s.run.from, values, out, s.Cover)
	case method == Mode:
		s.Cover = resized(s.Cover, len(out))
		s.run.parts.mode(s.run.from, values, out, s.Cover)
	case method == Bilinear && isGridded:
		values(s.Pixel, out)
		grid.interpolate(s.run.from, values, out)
	default:
		values(s.Pixel, out)
	}
}
