package columnar

import "math"

// Those of package math jump on the range of their argument, which for angles is random. These
// reduce it with arithmetic and sum Taylor series, and are as exact in absolute terms.

// rounder, once added, leaves the nearest whole number in the low bits of a float.
const rounder = 3 << 51

// The steps of the reductions. Each high part has 24 bits, so its multiples are exact.
const (
	quarterHigh  = 1.57079637050628662109375
	quarterLow   = math.Pi/2 - quarterHigh
	doublingHigh = 0.693147182464599609375
	doublingLow  = math.Ln2 - doublingHigh
)

func sincos(x float64) (sin, cos float64) {
	if !(math.Abs(x) < 1000) {
		return math.Sincos(x)
	}
	rounded := x*(2/math.Pi) + rounder
	quarters := rounded - rounder
	r := x - quarters*quarterHigh - quarters*quarterLow
	odd, even := series(-r * r)
	s, c, turn := math.Float64bits(r*odd), math.Float64bits(even), math.Float64bits(rounded)
	swap := (s ^ c) & -(turn & 1)
	return math.Float64frombits(s ^ swap ^ turn&2<<62), math.Float64frombits(c ^ swap ^ (turn+1)&2<<62)
}

func sinh(x float64) float64 {
	if !(math.Abs(x) < 100) {
		return math.Sinh(x)
	}
	rounded := x*(1/math.Ln2) + rounder
	doublings := rounded - rounder
	r := x - doublings*doublingHigh - doublings*doublingLow
	odd, even := series(r * r)
	const half = 1022 << 52
	exponent := math.Float64bits(rounded) << 52
	up, down := math.Float64frombits(half+exponent), math.Float64frombits(half-exponent)
	return (up-down)*even + (up+down)*r*odd
}

// series returns sinh(r)/r and cosh(r) for z = r², and so sin(r)/r and cos(r) for z = -r².
// It is exact to rounding for |r| up to π/4.
func series(z float64) (odd, even float64) {
	z2 := z * z
	z4 := z2 * z2
	odd = (1.0/6 + z*(1.0/120)) + z2*(1.0/5040+z*(1.0/362880)) + z4*((1.0/39916800+z*(1.0/6227020800))+z2*(1.0/1307674368000))
	even = (1.0/2 + z*(1.0/24)) + z2*(1.0/720+z*(1.0/40320)) + z4*((1.0/3628800+z*(1.0/479001600))+z2*(1.0/87178291200+z*(1.0/20922789888000)))
	return 1 + z*odd, 1 + z*even
}
