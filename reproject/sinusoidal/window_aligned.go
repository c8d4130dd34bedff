package sinusoidal

import (
	"math"
	"slices"
)

// aligned gives exact area means where a grid's columns and rows run along a window's, as between two grids of longitude and
// latitude. Samples would not do there: along a whole edge they all err to the same side, so their errors do not cancel.
type aligned struct {
	window  Window // of the parts
	source  gridded
	k       int
	across  [][]overlap // by column of cells
	down    []overlap   // of the row in hand
	row     int
	pixels  []int32
	samples []float64
}

// An overlap is the share of a cell that lies in one of the source's columns or rows.
type overlap struct {
	index int32
	share float64
}

// The axes, as they are numbered in a pair of lists of points.
const alongX, alongY = 0, 1

// newAligned takes a window whose cells are cut into k by k parts. It is nil unless the source is aligned with that.
func newAligned(w Window, source Source, k int) *aligned {
	const n, tolerance = 5, 1e-3 // points along a side, and pixels
	grid, ok := source.(gridded)
	if !ok {
		return nil
	}
	inside := func(u float64, parts int) float64 { // a row of cells that is centred on a pole reaches beyond it
		margin := min(float64(k)/2, float64(parts)/4)
		return margin + u*(float64(parts)-2*margin)
	}
	xs, ys := lattice(n, func(u, v float64) (float64, float64) { return inside(u, w.Cols), inside(v, w.Rows) })
	w.CellsToLonLat(xs, ys)
	grid.project(xs, ys)
	for i := range xs {
		if !(math.Abs(xs[i]-xs[i%n]) < tolerance && math.Abs(ys[i]-ys[i-i%n]) < tolerance) {
			return nil
		}
	}
	return &aligned{window: w, source: grid, k: k, row: -1}
}

// places gives the source's column or row a quarter of the way into each part of a cell, and three quarters.
func (a *aligned) places(along, cell int) []float64 {
	p := [2][]float64{
		slices.Repeat([]float64{float64(a.window.Cols) / 2}, 2*a.k),
		slices.Repeat([]float64{float64(a.window.Rows) / 2}, 2*a.k),
	}
	for i := range p[along] {
		p[along][i] = float64(cell*a.k) + float64(i)/2 + 0.25
	}
	a.window.CellsToLonLat(p[alongX], p[alongY])
	a.source.project(p[alongX], p[alongY])
	if grid, ok := a.source.(*LatLon); ok {
		grid.lon.restore(p[alongX], grid.wraps)
		grid.lat.restore(p[alongY], false)
	}
	return p[along]
}

// overlaps cuts a column or row of cells at the borders of the pixels.
func (a *aligned) overlaps(along, cell int) (list []overlap) {
	const sliver = 2e-3 // of a pixel, or of a smaller cell; axes of float32 move a shared edge by less
	cols, rows, wraps := a.source.shape()
	count := float64([2]int{cols, rows}[along])
	wraps = wraps && along == alongX
	measure := a.measure(along, cell)
	places, widest := a.places(along, cell), 0.0
	for part := range a.k {
		length := 2 * (places[2*part+1] - places[2*part]) // in pixels
		if wraps {
			length = 2 * math.Remainder(length/2, count)
		}
		if !(math.Abs(length) < count) { // off the globe, or across a cut
			continue
		}
		if length == 0 { // within an outer pixel that reaches further than the rest
			length = 1e-9
		}
		start := places[2*part] - length/4
		low, high := min(start, start+length), max(start, start+length)
		for pixel := math.Floor(low); pixel < high; pixel++ {
			from, to := (max(pixel, low)-start)/length, (min(pixel+1, high)-start)/length
			share, index := math.Abs(measure(part, to)-measure(part, from)), pixel
			if wraps {
				index -= count * math.Floor(index/count)
			}
			if index < 0 || index >= count {
				continue
			}
			if len(list) == 0 || list[len(list)-1].index != int32(index) {
				list = append(list, overlap{index: int32(index)})
			}
			list[len(list)-1].share += share
			widest = max(widest, list[len(list)-1].share)
		}
	}
	if widest < sliver/float64(a.k) {
		return nil
	}
	return slices.DeleteFunc(list, func(o overlap) bool { return !(o.share > sliver*widest) })
}

// measure tells how much of a cell's area lies before a point, which is some way into one of its parts.
func (a *aligned) measure(along, cell int) func(part int, way float64) float64 {
	if _, period := a.window.Seam(); along == alongX || period == 0 {
		return func(part int, way float64) float64 { return (float64(part) + way) / float64(a.k) }
	}
	lats := a.window.parallels(float64(cell*a.k), a.k+1)
	first, last := areaToEquator(lats[0]), areaToEquator(lats[a.k])
	return func(part int, way float64) float64 {
		return (areaToEquator(lats[part]+way*(lats[part+1]-lats[part])) - first) / (last - first)
	}
}

func (a *aligned) mean(row, first int, values Values, out, cover []float64) {
	for cell := len(a.across); cell < first+len(out); cell++ {
		a.across = append(a.across, a.overlaps(alongX, cell))
	}
	if row != a.row {
		a.row, a.down = row, a.overlaps(alongY, row)
	}
	cols, _, _ := a.source.shape()
	cells := a.across[first:][:len(out)]
	clear(out)
	clear(cover)
	for _, down := range a.down {
		a.pixels = a.pixels[:0]
		for _, cell := range cells {
			for _, across := range cell {
				a.pixels = append(a.pixels, down.index*int32(cols)+across.index)
			}
		}
		a.samples = resized(a.samples, len(a.pixels))
		values(a.pixels, a.samples)
		samples := a.samples
		for i, cell := range cells {
			for j, across := range cell {
				if v := samples[j]; !math.IsNaN(v) {
					out[i] += down.share * across.share * v
					cover[i] += down.share * across.share
				}
			}
			samples = samples[len(cell):]
		}
	}
	for i := range out {
		out[i] /= cover[i]
	}
}
