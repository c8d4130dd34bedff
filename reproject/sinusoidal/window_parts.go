package sinusoidal

import "math"

// parts cuts each cell of a window's row into k by k, and holds their pixels.
type parts struct {
	window  Window // of the parts
	matcher matcher
	k       int
	rows    []partRow
	samples []float64
	row     int
	aligned *aligned // if set, it gives the means
}

type partRow struct {
	from   int
	pixels []int32
	weight float64 // on a grid of longitudes and latitudes, parts shrink towards the pole
}

// subdivisions makes the parts half as wide as a pixel, and finer if a grid has so few
// pixels that the errors of their areas would not cancel.
func (w Window) subdivisions(source Source) int {
	const enoughParts, most = 1 << 23, 2048
	perPixel := 2.0
	if grid, ok := source.(gridded); ok {
		cols, rows, _ := grid.shape()
		perPixel = min(max(math.Floor(math.Sqrt(enoughParts/float64(cols*rows))), 2), 64)
	}
	// A cell that is a whole number of pixels, give or take the rounding of its size, is cut along their edges.
	return int(min(max(math.Ceil(perPixel*w.cellMetres()/source.Spacing()-1e-3), 2), most))
}

func newParts(w Window, source Source, k int) *parts {
	return &parts{window: w, matcher: w.matcher(source, k), k: k, rows: make([]partRow, k), aligned: newAligned(w, source, k)}
}

// match returns the cells of a row that have any part with a pixel.
func (p *parts) match(row int) (first, end int) {
	first, p.row = p.window.Cols, row
	var lats []float64
	if p.window.isGeographic() {
		lats = p.window.parallels(float64(row*p.k)+0.5, p.k)
	}
	for i := range p.rows {
		r := &p.rows[i]
		from, pixels, _ := p.matcher.match(row*p.k + i)
		r.from, r.pixels, r.weight = from, append(r.pixels[:0], pixels...), 1
		if lats != nil {
			r.weight = max(math.Cos(lats[i]*radian), 0)
		}
		if len(pixels) > 0 {
			first, end = min(first, from/p.k), max(end, (from+len(pixels)-1)/p.k+1)
		}
	}
	return first, end
}

// within is the row's pixels in one cell.
func (r *partRow) within(cell, k int) (from, to int) {
	return min(max(cell*k-r.from, 0), len(r.pixels)), min(max((cell+1)*k-r.from, 0), len(r.pixels))
}

func (p *parts) mean(first int, values Values, out, cover []float64) {
	if p.aligned != nil {
		p.aligned.mean(p.row, first, values, out, cover)
		return
	}
	clear(out)
	clear(cover)
	whole := 0.0
	for _, r := range p.rows {
		whole += r.weight * float64(p.k)
		p.samples = resized(p.samples, len(r.pixels))
		values(r.pixels, p.samples)
		for i := range out {
			from, to := r.within(first+i, p.k)
			sum, valid := 0.0, 0
			for _, v := range p.samples[from:to] {
				if !math.IsNaN(v) {
					sum += v
					valid++
				}
			}
			out[i] += r.weight * sum
			cover[i] += r.weight * float64(valid)
		}
	}
	for i := range out {
		out[i] /= cover[i]
		cover[i] /= whole
	}
}

func (p *parts) mode(first int, values Values, out, cover []float64) {
	var pixels []int32
	for i := range out {
		pixels = pixels[:0]
		for _, r := range p.rows {
			from, to := r.within(first+i, p.k)
			pixels = append(pixels, r.pixels[from:to]...)
		}
		p.samples = resized(p.samples, len(pixels))
		values(pixels, p.samples)
		valid := p.samples[:0]
		for _, v := range p.samples {
			if !math.IsNaN(v) {
				valid = append(valid, v)
			}
		}
		out[i], cover[i] = math.NaN(), 0
		if len(valid) == 0 {
			continue
		}
		out[i] = mode(valid)
		for _, v := range valid {
			if v == out[i] {
				cover[i] += 1 / float64(p.k*p.k)
			}
		}
	}
}
