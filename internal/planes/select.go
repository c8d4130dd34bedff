package planes

import "math"

// Nth moves the n smallest values to the front, and returns the next. None may be NaN.
func Nth(values []float32, n int) float32 {
	for len(values) > 1 {
		a, b, c := values[0], values[len(values)/2], values[len(values)-1]
		pivot := max(min(a, b), min(max(a, b), c))
		below := partition(values, pivot)
		switch {
		case n < below:
			values = values[:below]
		case below > 0:
			values, n = values[below:], n-below
		default:
			equal := partition(values, math.Nextafter32(pivot, math.MaxFloat32))
			if n < equal || equal == 0 {
				return pivot
			}
			values, n = values[equal:], n-equal
		}
	}
	return values[0]
}

// partition moves the values below limit to the front, with no branch to mispredict, and counts them.
func partition(values []float32, limit float32) int {
	below := 0
	for i, v := range values {
		values[i], values[below] = values[below], v
		step := 0
		if v < limit {
			step = 1
		}
		below += step
	}
	return below
}
