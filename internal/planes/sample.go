package planes

import "math"

// FirstNumber is the index of the first value that is not NaN, or len(values).
func FirstNumber(values []float32) int {
	i := skipNaNsVector(values)
	for i < len(values) && IsNaN(values[i]) {
		i++
	}
	return i
}

// FirstNaN is the index of the first NaN, or len(values).
func FirstNaN(values []float32) int {
	i := skipNumbersVector(values)
	for i < len(values) && !IsNaN(values[i]) {
		i++
	}
	return i
}

// IsNaN reports no-data.
func IsNaN(value float32) bool { return math.Float32bits(value)<<1 > 0xff000000 }

// Halve sets each element of dst to the mean of the numbers among two of upper and two of lower.
func Halve(dst, upper, lower []float32) {
	upper, lower = upper[:2*len(dst)], lower[:2*len(dst)]
	for i := halveVector(dst, upper, lower); i < len(dst); i++ {
		four, count := [4]float32{upper[2*i], upper[2*i+1], lower[2*i], lower[2*i+1]}, float32(4)
		for j, value := range four {
			if IsNaN(value) {
				four[j] = 0
				count--
			}
		}
		dst[i] = ((four[0] + four[2]) + (four[1] + four[3])) / count
	}
}

// AddAndShift sets dst to the sum of a and b, and then adds a constant.
func AddAndShift(dst, a, b []float32, constant float32) {
	a, b = a[:len(dst)], b[:len(dst)]
	for i := addAndShiftVector(dst, a, b, constant); i < len(dst); i++ {
		dst[i] = a[i] + b[i] + constant
	}
}

// Shift adds a constant to src.
func Shift(dst, src []float32, constant float32) {
	src = src[:len(dst)]
	for i := shiftVector(dst, src, constant); i < len(dst); i++ {
		dst[i] = src[i] + constant
	}
}

// RunLength is the number of labels at the start that equal the first.
func RunLength(labels []uint32) int {
	i := skipEqualVector(labels)
	for i < len(labels) && labels[i] == labels[0] {
		i++
	}
	return i
}
