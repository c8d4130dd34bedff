package planes

import "math"

// Curve maps 65,536 steps of a range to grey levels.
type Curve [1 << 16]uint8

// LookUp sets dst to curve[(src - lo) * scale], clipped. NaN gives curve[0].
func LookUp(dst []uint8, src []float32, lo, scale float32, curve *Curve) {
	dst = dst[:len(src)]
	for i := lookUpVector(dst, src, lo, scale, curve); i < len(src); i++ {
		dst[i] = curve[Round((src[i]-lo)*scale, 0, math.MaxUint16)]
	}
}

// HalveBytes sets each element of dst to the rounded mean of two of upper and two of lower.
// Halves round to even, so that many levels of a pyramid do not grow brighter.
func HalveBytes(dst, upper, lower []uint8) {
	upper, lower = upper[:2*len(dst)], lower[:2*len(dst)]
	for i := halveBytesVector(dst, upper, lower); i < len(dst); i++ {
		sum := uint(upper[2*i]) + uint(upper[2*i+1]) + uint(lower[2*i]) + uint(lower[2*i+1])
		dst[i] = uint8((sum + 1 + sum>>2&1) >> 2)
	}
}

// SubtractMean sets dst to row less the mean of left and above, rounded down: PNG's Average filter.
func SubtractMean(dst, row, left, above []uint8) {
	row, left, above = row[:len(dst)], left[:len(dst)], above[:len(dst)]
	for i := subtractMeanVector(dst, row, left, above); i < len(dst); i++ {
		dst[i] = row[i] - uint8((uint(left[i])+uint(above[i]))>>1)
	}
}

// Reverse turns a row round.
func Reverse(row []uint8) {
	for i := reverseVector(row); i < len(row)/2; i++ {
		row[i], row[len(row)-1-i] = row[len(row)-1-i], row[i]
	}
}
