package sinusoidal

import "github.com/terasweep/terasweep/internal/planes"

// stepVectors does whole fours of stepThrough's pixels, with the same sums, and returns how many.
func stepVectors(pixels []int32, x, y differences, cols, rows uint64) int {
	n := len(pixels) &^ 3
	if !planes.AVX2 || n == 0 {
		return 0
	}
	var state [2][4][4]int64 // by axis, order of the difference over four cells, and lane
	spread(&state[0], x[0], x[1], x[2], x[3])
	spread(&state[1], y[0], y[1], y[2], y[3])
	stepAVX2(pixels[:n], &state, cols, rows)
	return n
}

func spread(s *[4][4]int64, value, first, second, third int64) {
	for lane := range 4 {
		s[0][lane], s[1][lane], s[2][lane], s[3][lane] = value, 4*first+6*second+4*third, 16*second+48*third, 64*third
		value, first, second = value+first, first+second, second+third
	}
}

//go:noescape
func stepAVX2(pixels []int32, state *[2][4][4]int64, cols, rows uint64)
