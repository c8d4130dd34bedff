package sinusoidal

import "math"

// A gridded source has its pixels in rows and columns of some map.
type gridded interface {
	Source
	shape() (cols, rows int, wraps bool)
	// project turns longitudes and latitudes into columns and rows, counted from the outer corner, as if they were evenly spaced.
	project(lon, lat []float64)
}

// tieBreak puts a centre that lies on the border of two pixels in the eastern or southern one, as GDAL does.
const tieBreak = 1e-9

type gridMatcher struct {
	source     gridded
	cols, rows int
	mesh       *mesh
	uneven     bool // its places need more than fixed-point sums
	row        int  // the last that was matched
	from, to   int  // the columns of pixels that are of that row
	pixels     []int32
	corners    corners
	samples    []float64
}

func newGridMatcher(source gridded, w Window, k int) *gridMatcher {
	const tolerance = 2e-5 // pixels, so that few cells in 100,000 take another pixel than they would exactly
	g := &gridMatcher{source: source, pixels: make([]int32, w.Cols)}
	g.cols, g.rows, _ = source.shape()
	g.mesh = w.mesh(2, tolerance, func(p *points) { source.project(p[0], p[1]) })
	g.mesh.side *= k
	g.uneven = max(g.cols, g.rows) > 1<<20
	spare := 0.0
	if grid, ok := source.(*LatLon); ok { // its outer pixels may be wider than the rest
		spare = max(grid.lat.overhang(), grid.lon.overhang())
		g.uneven = g.uneven || !grid.lat.even || !grid.lon.even || grid.lat.overhang() > 0.501
	}
	g.mesh.misses = func(low, high [3]float64) bool {
		return high[0] < -spare || high[1] < -spare || low[0] > float64(g.cols)+spare || low[1] > float64(g.rows)+spare
	}
	return g
}

func (g *gridMatcher) match(row int) (int, []int32, []float32) {
	g.row, g.from, g.to, g.corners.ready = row, 0, 0, false
	if g.uneven {
		g.place()
		g.from, g.to = g.mesh.from, g.mesh.to
		g.pick(g.pixels[g.from:g.to], g.mesh.values[0][g.from:], g.mesh.values[1][g.from:])
	} else {
		g.mesh.each(row, g.matchFacet)
	}
	first, end := trimmed(g.pixels[g.from:g.to])
	return g.from + first, g.pixels[g.from+first : g.from+end], nil
}

// place leaves the row's columns and rows of the source in the mesh.
func (g *gridMatcher) place() {
	from, to := g.mesh.row(g.row)
	if grid, ok := g.source.(*LatLon); ok && g.uneven {
		grid.lon.restore(g.mesh.values[0][from:to], grid.wraps)
		grid.lat.restore(g.mesh.values[1][from:to], false)
	}
}

func (g *gridMatcher) pick(pixels []int32, xs, ys []float64) {
	for i := range pixels {
		if x, y := xs[i], ys[i]; x >= 0 && x < float64(g.cols) && y >= 0 && y < float64(g.rows) {
			pixels[i] = int32(y)*int32(g.cols) + int32(x)
		} else {
			pixels[i] = -1
		}
	}
}

// fractionBits leaves room for millions of pixels, and keeps the rounding that three sums gather over facetSide cells under the mesh's tolerance.
const fractionBits = 40

func (g *gridMatcher) matchFacet(f *facet, row int) {
	if g.from == g.to {
		g.from, g.to = f.col, f.col
	}
	fill(g.pixels[g.to:f.col], -1)
	g.to = f.col + f.cols
	pixels := g.pixels[f.col:g.to]
	if f.kind == exactFacet {
		start := (row - f.row) * f.cols
		g.pick(pixels, f.exact[0][start:], f.exact[1][start:])
		return
	}
	fixed := func(d, start int) differences {
		value, first, second, third := f.differences(d, start, row)
		const one = 1 << fractionBits
		return differences{int64(value * one), int64(first * one), int64(second * one), int64(third * one)}
	}
	for start := 0; start < f.cols; start += facetSide {
		stepThrough(pixels[start:min(start+facetSide, f.cols)], fixed(0, start), fixed(1, start), uint64(g.cols), uint64(g.rows))
	}
}

// differences are a value and its first three forward differences, in fixed point.
type differences [4]int64

func (d differences) next() differences {
	return differences{d[0] + d[1], d[1] + d[2], d[2] + d[3], d[3]}
}

func (d differences) after(cells int64) differences {
	pairs := cells * (cells - 1) / 2
	return differences{d[0] + cells*d[1] + pairs*d[2] + pairs*(cells-2)/3*d[3], d[1] + cells*d[2] + pairs*d[3], d[2] + cells*d[3], d[3]}
}

// stepThrough follows a column and a row of the source along some cells.
func stepThrough(pixels []int32, x, y differences, cols, rows uint64) {
	done := stepVectors(pixels, x, y, cols, rows)
	if done == len(pixels) {
		return
	}
	x, y = x.after(int64(done)), y.after(int64(done))
	for i := done; i < len(pixels); i++ {
		col, row := uint64(x[0])>>fractionBits, uint64(y[0])>>fractionBits
		x, y = x.next(), y.next()
		if pixels[i] = -1; col < cols && row < rows {
			pixels[i] = int32(row*cols + col)
		}
	}
}

// interpolate replaces the nearest values of the last row's cells, from column from on.
func (g *gridMatcher) interpolate(from int, values Values, out []float64) {
	c := &g.corners
	if !c.ready {
		cols, rows, wraps := g.source.shape()
		c.resize(len(out))
		g.place()
		for i := range out {
			col := from + i
			if col < g.from || col >= g.to || g.pixels[col] < 0 {
				c.clear(i)
				continue
			}
			x := g.mesh.values[0][col] - 0.5
			if wraps && x < 0 {
				x += float64(cols)
			}
			top, bottom, down := between(g.mesh.values[1][col]-0.5, rows, false)
			left, right, across := between(x, cols, wraps)
			c.set(i, top*cols, bottom*cols, left, right, down, across)
		}
	}
	g.samples = resized(g.samples, len(c.pixel))
	values(c.pixel, g.samples)
	blend(g.samples, c.weight, out)
}

func (r *Raster) project(lon, lat []float64) {
	MODIS{}.FromLonLat(lon, lat)
	for i := range lon {
		lon[i] = (lon[i]-r.Left)/r.Spacing() + tieBreak
		lat[i] = (r.Top-lat[i])/(r.Top-r.Bottom)*float64(r.Rows) + math.Copysign(tieBreak, r.Top-r.Bottom)
	}
}

func (g *LatLon) project(lon, lat []float64) {
	centre := (g.lon.centres[0] + g.lon.centres[len(g.lon.centres)-1]) / 2 // also if the last column repeats the first
	for i := range lon {
		lon[i] = g.lon.evenIndex(nearest(g.lon.sign*(lon[i]+tieBreak*g.lon.pitch()), centre, 360))
		lat[i] = g.lat.evenIndex(g.lat.sign * southOf(lat[i], tieBreak*g.lat.pitch()))
	}
}

// southOf nudges a latitude, but northwards at the South Pole, on which a row of cells may be centred.
func southOf(lat, nudge float64) float64 { return max(lat-nudge, -90+nudge) }

// pitch is the mean step between centres.
func (a *axis) pitch() float64 {
	return (a.centres[len(a.centres)-1] - a.centres[0]) / float64(len(a.centres)-1)
}

func (a *axis) evenIndex(v float64) float64 { return (v-a.centres[0])/a.pitch() + 0.5 }

// overhang is how many mean steps the axis reaches beyond its outer centres.
func (a *axis) overhang() float64 {
	return max(a.centres[0]-a.low, a.high-a.centres[len(a.centres)-1]) / a.pitch()
}

// restore corrects what evenIndex gave, if the steps are uneven or the outer pixels reach further.
func (a *axis) restore(indexes []float64, wraps bool) {
	if a.even && (wraps || a.overhang() < 0.501) {
		return
	}
	first, pitch, last, hint := a.centres[0], a.pitch(), float64(len(a.centres))-1e-6, 0
	for i, index := range indexes {
		v := first + (index-0.5)*pitch
		if wraps {
			v = min(max(v, a.low), a.high)
		}
		if !math.IsNaN(v) {
			indexes[i] = min(a.index(v, &hint)+0.5, last)
		}
	}
}
