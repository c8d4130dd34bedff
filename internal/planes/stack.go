package planes

import (
	"math"
	"slices"
)

// Census copies src to dst with +Inf for NaN, which then sorts last, and adds 1 to the count of each number.
func Census(dst, counts, src []float32) {
	counts, src = counts[:len(dst)], src[:len(dst)]
	for i := censusVector(dst, counts, src); i < len(dst); i++ {
		if IsNaN(src[i]) {
			dst[i] = float32(math.Inf(1))
		} else {
			dst[i] = src[i]
			counts[i]++
		}
	}
}

// Order swaps the elements of lo and hi, unless that of lo is the smaller. None may be NaN.
func Order(lo, hi []float32) {
	hi = hi[:len(lo)]
	for i := orderVector(lo, hi); i < len(lo); i++ {
		if !(lo[i] < hi[i]) {
			lo[i], hi[i] = hi[i], lo[i]
		}
	}
}

// Sums are those of a clipped, weighted mean, for each pixel.
type Sums struct {
	// Centre is what values are measured from, and Slack how far they may always lie from it.
	Centre, Slack []float32
	// Moment is Σ weight (value - Centre), Weight is Σ weight, and Rejected counts the values that were left out.
	Moment, Weight, Rejected []float32
	rejections               int
}

// Add takes in the values that are numbers and for which
//
//	(max(|value - Centre| - Slack, 0) strictness)² weight <= 1
//
// It returns how many other numbers there were.
func (s *Sums) Add(values, weights []float32, strictness float32) (rejected int) {
	n := len(values)
	_, _, _, _, _, _ = weights[n-1], s.Centre[n-1], s.Slack[n-1], s.Moment[n-1], s.Weight[n-1], s.Rejected[n-1]
	s.rejections = 0
	for i := sumsVector(s, values, weights, strictness); i < n; i++ {
		deviation := values[i] - s.Centre[i]
		excess := max(max(deviation, -deviation)-s.Slack[i], 0) * strictness
		if float32(excess*excess)*weights[i] <= 1 {
			s.Moment[i] += float32(deviation * weights[i])
			s.Weight[i] += weights[i]
		} else if !IsNaN(values[i]) {
			s.Rejected[i]++
			s.rejections++
		}
	}
	return s.rejections
}

// ScaleAndShift sets each value to value*factor + (lower + fraction*(upper - lower)).
func ScaleAndShift(values, lower, upper []float32, factor, fraction float32) {
	lower, upper = lower[:len(values)], upper[:len(values)]
	for i := scaleAndShiftVector(values, lower, upper, factor, fraction); i < len(values); i++ {
		values[i] = float32(values[i]*factor) + (lower[i] + float32(fraction*(upper[i]-lower[i])))
	}
}

// FirstAbove is the index of the first value above the limit, or len(values).
func FirstAbove(values []float32, limit float32) int {
	i := skipBelowVector(values, limit)
	for i < len(values) && !(values[i] > limit) {
		i++
	}
	return i
}

// Scale multiplies the values by a factor.
func Scale(values []float32, factor float32) {
	for i := scaleVector(values, factor); i < len(values); i++ {
		values[i] *= factor
	}
}

// HasZero reports whether any value is 0.
func HasZero(values []float32) bool { return slices.Contains(values[skipNonzeroVector(values):], 0) }
