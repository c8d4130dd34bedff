package multigrid

import "github.com/terasweep/terasweep/internal/planes"

// Each kernel hands whole vectors to its AVX2 twin and finishes in Go, with the same
// operations in the same order. Converting each product forbids fused multiply-adds.

const lanes = 8

// vectorised is how many of n values the assembly takes.
func vectorised(n int) int {
	if !planes.AVX2 {
		return 0
	}
	return n &^ (lanes - 1)
}

// smoothStep updates rows of width cells, a multiple of lanes, from index at of windows with the stride windowSide.
func smoothStep(dst, u, previous, rhs []float32, at, width, rows int, w *stepWeights) {
	if planes.AVX2 {
		smoothAVX2(&dst[at], &u[at], &previous[at], &rhs[at], windowSide, width, rows, w)
		return
	}
	for ; rows > 0; rows, at = rows-1, at+windowSide {
		out, old, b := dst[at:][:width], previous[at:][:width], rhs[at:][:width]
		left, centre, right := u[at-1:][:width], u[at:][:width], u[at+1:][:width]
		up, down := u[at-windowSide:][:width], u[at+windowSide:][:width]
		for i := range out {
			own := float32(centre[i]*w.centre) + float32(old[i]*w.previous) + float32(b[i]*w.rhs)
			out[i] = own + (float32((left[i]+right[i])*w.x) + float32((up[i]+down[i])*w.y))
		}
	}
}

// residual sets dst to b - A u for one row. Row holds one more cell on each side. It works
// on differences and in float64, so that cycles converge on the longest, thinnest grids.
func residual(dst []float32, b []float64, up, row, down []float32, op *operator) {
	n := vectorised(len(dst))
	if n > 0 {
		residualAVX2(&dst[0], &b[0], &up[0], &row[0], &down[0], n, op)
	}
	for i := n; i < len(dst); i++ {
		c := float64(row[i+1])
		x := (float64(row[i]) - c) + (float64(row[i+2]) - c)
		y := (float64(up[i]) - c) + (float64(down[i]) - c)
		dst[i] = float32((b[i] - float64(c*op.screen)) + (float64(x*op.x) + float64(y*op.y)))
	}
}

// blend sets each row of dst, which is whole vectors wide, to its tap's sum of three rows of src.
func blend(dst patch, src []float32, taps []tap) {
	width := dst.rect.Dx()
	if planes.AVX2 {
		_, _ = dst.values[(len(taps)-1)*dst.stride+width-1], src[int(taps[len(taps)-1].centre+2)*width-1]
		blendAVX2(&dst.values[0], &src[0], dst.stride, width, &taps[0], len(taps))
		return
	}
	for y, p := range taps {
		out, three := dst.values[y*dst.stride:][:width], src[int(p.centre-1)*width:]
		a, b, c := three[:width], three[width:][:width], three[2*width:][:width]
		for i := range out {
			out[i] = float32(a[i]*p.weights[0]) + float32(b[i]*p.weights[1]) + float32(c[i]*p.weights[2])
		}
	}
}

// addScaled adds weight * src to dst.
func addScaled(dst, src []float32, weight float32) {
	n := vectorised(len(dst))
	if n > 0 {
		addScaledAVX2(&dst[0], &src[0], n, weight)
	}
	for i := n; i < len(dst); i++ {
		dst[i] += float32(src[i] * weight)
	}
}

// doubling is the prolongation's weights when halving: the nearer neighbour, the centre and the farther one.
var doubling = [3]float32{7.0 / 64, 66.0 / 64, -9.0 / 64}

// double prolongs along a row of even length. Src holds one more cell on each side.
func double(dst, src []float32) {
	n := vectorised(len(dst) / 2)
	if n > 0 {
		doubleAVX2(&dst[0], &src[0], n, &doubling)
	}
	for i := n; i < len(dst)/2; i++ {
		centre := float32(src[i+1] * doubling[1])
		dst[2*i] = float32(src[i]*doubling[0]) + centre + float32(src[i+2]*doubling[2])
		dst[2*i+1] = float32(src[i+2]*doubling[0]) + centre + float32(src[i]*doubling[2])
	}
}

// halving is the restriction's weights for the outer and the inner pair of cells.
var halving = [2]float32{0.25, 0.75}

// halve restricts along a row. Src holds one more cell on each side.
func halve(dst, src []float32) {
	n := vectorised(len(dst))
	if n > 0 {
		halveAVX2(&dst[0], &src[0], n, &halving)
	}
	for i := n; i < len(dst); i++ {
		s := src[2*i:][:4]
		dst[i] = float32((s[0]+s[3])*halving[0]) + float32((s[1]+s[2])*halving[1])
	}
}

// extent is the least and the greatest of some values, kept for each vector lane.
type extent struct{ lo, hi [lanes]float32 }

// accumulate adds src to dst, and widens e to hold src.
func accumulate(dst, src []float32, e *extent) {
	n := vectorised(len(dst))
	if n > 0 {
		accumulateAVX2(&dst[0], &src[0], n, e)
	}
	for i := n; i < len(dst); i++ {
		dst[i] += src[i]
		e.lo[0], e.hi[0] = min(e.lo[0], src[i]), max(e.hi[0], src[i])
	}
}
