package plates

import "github.com/terasweep/terasweep/internal/planes"

// vectors is how many of n floats the assembly takes.
func vectors(n int) int {
	if !planes.AVX2 {
		return 0
	}
	return n &^ (lanes - 1)
}

func correctVector(row, base, slope []float32, t float32, tone *tone) int {
	n := vectors(len(row))
	if n > 0 {
		correctAVX2(&row[0], &base[0], &slope[0], n, t, tone)
	}
	return n
}

func dampVector(row, below, beside, above []float32, tone *tone) int {
	n := vectors(len(row))
	if n > 0 {
		dampAVX2(&row[0], &below[0], &beside[0], &above[0], n, tone)
	}
	return n
}

func weighVector(sums, peaks, pixels []float32, stride int, down []float32) int {
	n := vectors(min(len(sums)+lanes-1, cap(sums), cap(peaks), len(pixels)-(len(down)-1)*stride))
	if n > 0 {
		weighAVX2(&sums[0], &peaks[0], &pixels[0], &down[0], n, stride, len(down))
	}
	return n
}

//go:noescape
func weighAVX2(sums, peaks, pixels, down *float32, n, stride, rows int)

//go:noescape
func correctAVX2(row, base, slope *float32, n int, t float32, tone *tone)

//go:noescape
func dampAVX2(row, below, beside, above *float32, n int, tone *tone)
