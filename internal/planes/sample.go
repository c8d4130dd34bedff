package planes

import "math"

// FractionBits is the precision of the fixed-point positions that Blend takes.
const FractionBits = 16

// Ramp fills dst with start + i*step.
func Ramp(dst []int32, start, step int32) {
	for i := rampVector(dst, start, step); i < len(dst); i++ {
		dst[i] = start + int32(i)*step
	}
}

// Arc is two parabolas in t that meet at Joint. Their coefficients start with the constant.
type Arc struct {
	First, Joint  float32
	Before, After [3]float32
	Offset        int32
}

// Trace fills dst with the arc at t = First, First+1 and so on, cut to a whole number, plus Offset.
func Trace(dst []int32, a *Arc) {
	for i := traceVector(dst, a); i < len(dst); i++ {
		t, k := a.First+float32(i), &a.Before
		if t > a.Joint {
			k = &a.After
		}
		dst[i] = int32(k[0]+float32(t*(k[1]+float32(t*k[2])))) + a.Offset
	}
}

// Blend interpolates src bilinearly at the fixed-point positions xs, ys. The four pixels around every
// position must lie in src: the assembly does not check. NaN spreads even where its weight is 0.
func Blend(dst, src []float32, stride int, xs, ys []int32) {
	xs, ys = xs[:len(dst)], ys[:len(dst)]
	for i := blendVector(dst, src, stride, xs, ys); i < len(dst); i++ {
		at := int(ys[i]>>FractionBits)*stride + int(xs[i]>>FractionBits)
		fx, fy := Fraction(xs[i]), Fraction(ys[i])
		top := src[at] + float32(fx*(src[at+1]-src[at]))
		bottom := src[at+stride] + float32(fx*(src[at+stride+1]-src[at+stride]))
		dst[i] = top + float32(fy*(bottom-top))
	}
}

// Fraction is the part of a fixed-point position that is less than a pixel.
func Fraction(position int32) float32 {
	return float32(position&(1<<FractionBits-1)) * (1.0 / (1 << FractionBits))
}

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

// Add sets dst to the sum of a and b.
func Add(dst, a, b []float32) {
	a, b = a[:len(dst)], b[:len(dst)]
	for i := addVector(dst, a, b); i < len(dst); i++ {
		dst[i] = a[i] + b[i]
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
