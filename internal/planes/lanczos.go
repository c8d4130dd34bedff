package planes

import (
	"math"
	"sync"
)

const (
	phaseBits = 9
	phases    = 1 << phaseBits
	// halfPhase rounds a fixed-point position to the nearest phase.
	halfPhase = 1 << (FractionBits - phaseBits - 1)
	taps      = 6

	// LanczosBefore and LanczosAfter are how many pixels Lanczos may load on each side of the one that holds a position.
	LanczosBefore, LanczosAfter = 2, 6
)

// kernel holds the taps of each phase, padded to a vector.
type kernel [phases][8]float32

// Lanczos interpolates src at the fixed-point positions xs, ys, to 1/512 of a pixel:
//
//	dst = Σ_i Σ_j L(x - i) L(y - j) src[i, j],   L(t) = sinc(t) sinc(t/3) for |t| < 3
//
// which takes 42 products a pixel. The assembly does not check that the pixels which it loads lie in src.
// NaN spreads from any of the 6 x 6, even where its weight is 0.
func Lanczos(dst, src []float32, stride int, xs, ys []int32) {
	convolve(dst, src, stride, xs, ys, lanczosTable())
}

// BSpline is Lanczos with the cubic B-spline for L. It blurs a little, but keeps the flux of a star that is
// one pixel wide without ringing.
func BSpline(dst, src []float32, stride int, xs, ys []int32) {
	convolve(dst, src, stride, xs, ys, splineTable())
}

func convolve(dst, src []float32, stride int, xs, ys []int32, table *kernel) {
	xs, ys = xs[:len(dst)], ys[:len(dst)]
	for i := lanczosVector(dst, src, stride, xs, ys, table); i < len(dst); i++ {
		x, y := xs[i]+halfPhase, ys[i]+halfPhase
		wx, wy := &table[x>>(FractionBits-phaseBits)%phases], &table[y>>(FractionBits-phaseBits)%phases]
		corner := src[int(y>>FractionBits-LanczosBefore)*stride+int(x>>FractionBits-LanczosBefore):]
		var p [8]float32
		for k := range taps {
			column := corner[k:]
			upper := float32(column[0]*wy[0]) + float32(column[stride]*wy[1])
			middle := float32(column[2*stride]*wy[2]) + float32(column[3*stride]*wy[3])
			lower := float32(column[4*stride]*wy[4]) + float32(column[5*stride]*wy[5])
			p[k] = float32(((upper + middle) + lower) * wx[k])
		}
		dst[i] = ((p[0] + p[1]) + (p[2] + p[3])) + ((p[4] + p[5]) + (p[6] + p[7]))
	}
}

var (
	lanczosTable = sync.OnceValue(func() *kernel { return tabulate(lanczosTaps) })
	splineTable  = sync.OnceValue(func() *kernel { return tabulate(splineTaps) })
)

func tabulate(tapsAt func(fraction float64) [taps]float64) *kernel {
	table := new(kernel)
	for phase := range table {
		// Multiples of this add up without rounding, so the taps sum to exactly 1.
		const quantum = 1.0 / (1 << 20)
		rest := float32(1)
		for k, w := range tapsAt(float64(phase) / phases) {
			table[phase][k] = float32(math.Round(w/quantum) * quantum)
			rest -= table[phase][k]
		}
		table[phase][LanczosBefore] += rest
	}
	return table
}

func splineTaps(f float64) [taps]float64 {
	g := 1 - f
	return [taps]float64{1: g * g * g / 6, 2: 2.0/3 - f*f + f*f*f/2, 3: 2.0/3 - g*g + g*g*g/2, 4: f * f * f / 6}
}

// lanczosTaps are those of Lanczos-3, changed as little as makes them exact for parabolas: Σ w = 1 and
// Σ w t = Σ w t² = 0. Plain taps move a star by up to 0.02 pixel, and amplify broad noise.
func lanczosTaps(fraction float64) (w [taps]float64) {
	var t, window [taps]float64
	for k := range w {
		t[k] = float64(k-LanczosBefore) - fraction
		window[k] = sinc(t[k] / 3)
		w[k] = sinc(t[k]) * window[k]
	}
	// Each condition is met in turn, by adding a multiple of window * t^power (Kaczmarz's method).
	for range 40 {
		power := [taps]float64{1, 1, 1, 1, 1, 1}
		for _, wanted := range [...]float64{1, 0, 0} {
			var moment, norm float64
			for k := range w {
				moment += w[k] * power[k]
				norm += window[k] * power[k] * power[k]
			}
			for k := range w {
				w[k] += (wanted - moment) / norm * window[k] * power[k]
				power[k] *= t[k]
			}
		}
	}
	return w
}

func sinc(t float64) float64 {
	if t == 0 {
		return 1
	}
	return math.Sin(math.Pi*t) / (math.Pi * t)
}
