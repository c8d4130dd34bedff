// Package exact solves the solver's equations by FFT in float64, as the tests' oracle.
// It shares no code with the solver, and works on the TOAST square, not on the strip.
package exact

import (
	"math"

	"gonum.org/v1/gonum/dsp/fourier"
)

// Solve returns the u of mean zero with (4+screen) u - (sum of u's neighbours) = b - mean(b).
// The topology is "plane", "cylinder" or "toast", and arrays are by rows.
func Solve(topology string, width, height int, screen float64, b []float64) []float64 {
	// Each topology is a torus of twice the size, divided by a symmetry.
	w, h := 2*width, 2*height
	torus := make([]complex128, w*h)
	for y := range h {
		for x := range w {
			flipX, flipY := x >= width, y >= height
			switch topology {
			case "cylinder":
				flipX = false
			case "toast":
				flipX = flipX != flipY
				flipY = flipX
			}
			sx, sy := x%width, y%height
			if flipX {
				sx = width - 1 - sx
			}
			if flipY {
				sy = height - 1 - sy
			}
			torus[y*w+x] = complex(b[sy*width+sx], 0)
		}
	}
	transform(torus, w, h, (*fourier.CmplxFFT).Coefficients)
	for i := range torus {
		sx, sy := math.Sin(math.Pi*float64(i%w)/float64(w)), math.Sin(math.Pi*float64(i/w)/float64(h))
		torus[i] /= complex((4*(sx*sx+sy*sy)+screen)*float64(w*h), 0)
	}
	torus[0] = 0
	transform(torus, w, h, (*fourier.CmplxFFT).Sequence)
	u := make([]float64, width*height)
	for i := range u {
		u[i] = real(torus[i/width*w+i%width])
	}
	return u
}

func transform(a []complex128, w, h int, apply func(*fourier.CmplxFFT, []complex128, []complex128) []complex128) {
	across, down := fourier.NewCmplxFFT(w), fourier.NewCmplxFFT(h)
	for y := range h {
		apply(across, a[y*w:][:w], a[y*w:][:w])
	}
	column := make([]complex128, h)
	for x := range w {
		for y := range column {
			column[y] = a[y*w+x]
		}
		for y, v := range apply(down, column, column) {
			a[y*w+x] = v
		}
	}
}

// ToSquare is the index in an n x n TOAST square of cell (x, y) of its strip.
func ToSquare(n, x, y int) int {
	if x < n {
		return y*n + x
	}
	return (n-1-y)*n + 2*n - 1 - x
}
