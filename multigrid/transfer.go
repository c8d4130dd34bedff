package multigrid

import "image"

// axis relates the cells of a grid to those of the next coarser one, along one direction.
// An even count is halved. Otherwise the two rows of cells are not nested, and each
// fine cell has weights of its own; so every grid is uniform, with exact sides.
type axis struct{ fine, coarse int }

// tap ties a fine cell to the coarse cell that holds its centre, and to that cell's two neighbours.
type tap struct {
	centre  int32
	weights [3]float32
}

func (a axis) halves() bool { return a.fine == 2*a.coarse }

// locate gives the coarse cell under fine cell i, and the offset from its centre in coarse cells.
func (a axis) locate(i int) (centre int, offset float64) {
	if a.halves() {
		return i >> 1, float64(i&1)/2 - 0.25
	}
	position, width := (2*i+1)*a.coarse, 2*a.fine
	centre = floorDiv(position, width)
	return centre, float64(position-centre*width)/float64(width) - 0.5
}

// under is the coarse cells that the taps of some fine cells touch.
func (a axis) under(fine span) span {
	if fine.len() == 0 {
		return span{}
	}
	lo, _ := a.locate(fine.lo)
	hi, _ := a.locate(fine.hi - 1)
	return span{lo - 1, hi + 2}
}

// over holds the fine cells whose taps touch some coarse cells.
func (a axis) over(coarse span) span {
	if coarse.len() == 0 {
		return span{}
	}
	return span{floorDiv((coarse.lo-1)*a.fine, a.coarse), (coarse.hi+1)*a.fine/a.coarse + 1}
}

// spread is the variance of the restriction, in coarse cells squared: that of the
// weights (1,3,3,1) for halving, and otherwise that of the quadratic B-spline.
func (a axis) spread() float64 {
	switch {
	case a.fine == a.coarse:
		return 0
	case a.halves():
		return 3.0 / 16
	}
	return 1.0 / 4
}

// restriction shares out fine cell i so that its sum and its centre of mass are kept.
func (a axis) restriction(i int) tap {
	centre, t := a.locate(i)
	return tapWithMoments(centre, t, float64(t*t)+a.spread())
}

// prolongation interpolates fine cell i by a parabola, bent to undo the blur of the
// restriction and, on average over directions, the coarse operator's truncation error.
func (a axis) prolongation(i int) tap {
	centre, t := a.locate(i)
	ratio := float64(a.coarse) / float64(a.fine)
	return tapWithMoments(centre, t, float64(t*t)-a.spread()+(1-float64(ratio*ratio))/8)
}

func tapWithMoments(centre int, first, second float64) tap {
	return tap{int32(centre), [3]float32{float32((second - first) / 2), float32(1 - second), float32((second + first) / 2)}}
}

// transfer moves values between a grid and the next coarser one.
type transfer struct{ x, y axis }

func transferFrom(fine Grid) transfer {
	coarse := fine.Coarsen(1)
	return transfer{axis{fine.Width, coarse.Width}, axis{fine.Height, coarse.Height}}
}

// under is the coarse window that prolong reads to fill a fine one.
func (t transfer) under(fine image.Rectangle) image.Rectangle {
	x, y := t.x.under(span{fine.Min.X, fine.Max.X}), t.y.under(span{fine.Min.Y, fine.Max.Y})
	return image.Rect(x.lo, y.lo, x.hi, y.hi)
}

// prolong fills a window of dst, which is whole vectors wide and starts at an even column,
// from a patch that holds t.under(window).
func (t transfer) prolong(dst patch, window image.Rectangle, coarse patch, w *workspace) {
	coarse = coarse.part(t.under(window))
	width, rows := window.Dx(), coarse.rect.Dy()
	wide := w.wide[:width*rows]
	if t.x.halves() {
		for y := range rows {
			double(wide[y*width:][:width], coarse.values[y*coarse.stride:])
		}
	} else {
		taps := w.taps[:width]
		for i := range taps {
			taps[i] = t.x.prolongation(window.Min.X + i)
			taps[i].centre -= int32(coarse.rect.Min.X)
		}
		for y := range rows {
			interpolate(wide[y*width:], coarse.values[y*coarse.stride:], taps)
		}
	}
	taps := w.taps[:window.Dy()]
	for i := range taps {
		if t.y.halves() && i >= 2 {
			taps[i] = tap{taps[i-2].centre + 1, taps[i-2].weights}
			continue
		}
		taps[i] = t.y.prolongation(window.Min.Y + i)
		taps[i].centre -= int32(coarse.rect.Min.Y)
	}
	blend(dst.part(window), wide, taps)
}

func interpolate(dst, src []float32, taps []tap) {
	for i := range taps {
		p := &taps[i]
		s := src[p.centre-1:][:3]
		dst[i] = float32(s[0]*p.weights[0]) + float32(s[1]*p.weights[1]) + float32(s[2]*p.weights[2])
	}
}

// restrict fills some rows of the next coarser grid's right-hand side from l's.
func (l *subgrid) restrict(rows span, w *workspace) {
	width := l.grid.Width
	w.line = grown(w.line, 2*width+2)
	sum, mirrored := w.line[:width+2], w.line[width+2:]
	for y := rows.lo; y < rows.hi; y++ {
		clear(sum)
		over := l.transfer.y.over(span{y, y + 1})
		for fine := over.lo; fine < over.hi; fine++ {
			p := l.transfer.y.restriction(fine)
			if i := y - int(p.centre) + 1; 0 <= i && i < 3 && p.weights[i] != 0 {
				addScaled(sum[1:width+1], l.rhs.unfoldedRow(l.grid, fine, mirrored), p.weights[i])
			}
		}
		l.restrictRow(l.coarser.rhs.row(y), sum)
	}
}

// restrictRow restricts along x. The first and last of src are spare cells for the row's neighbours.
func (l *subgrid) restrictRow(dst, src []float32) {
	width := l.grid.Width
	if l.transfer.x.halves() {
		src[0], src[width+1] = src[1+l.grid.Fold(image.Pt(-1, 0)).X], src[1+l.grid.Fold(image.Pt(width, 0)).X]
		halve(dst, src)
		return
	}
	clear(dst)
	for i, p := range l.columnTaps {
		v, c := src[1+i], int(p.centre)
		left, right := c-1, c+1
		if left < 0 || right == len(dst) {
			left, right = l.coarser.grid.Fold(image.Pt(left, 0)).X, l.coarser.grid.Fold(image.Pt(right, 0)).X
		}
		dst[left] += float32(v * p.weights[0])
		dst[c] += float32(v * p.weights[1])
		dst[right] += float32(v * p.weights[2])
	}
}

// unfoldedRow is row y of a patch as wide as the grid. A row beyond the grid is built in spare.
func (p patch) unfoldedRow(g Grid, y int, spare []float32) []float32 {
	if 0 <= y && y < g.Height {
		return p.row(y)
	}
	row := patchOver(image.Rect(0, y, g.Width, y+1), spare)
	row.load(g, row.rect, p)
	return row.values
}
