package multigrid

import (
	"image"
	"math"
	"slices"
)

// Smoothing is how much work a [Refiner] does near the points of the right-hand side.
type Smoothing int

// Each takes about half as long again as the one before, and leaves half the error.
const (
	Quick Smoothing = iota
	careful
	Precise
)

// smoothings holds the error that is left for each unit of a sharp and of a broad peak in the right-hand side.
// The factors are 1.5 to 2 times the worst seen against exact solutions, for jumps along curves.
var smoothings = [...]struct {
	schedule
	sharp, broad float64
}{
	Quick:   {schedule{8, 4}, 0.0015, 0.01},
	careful: {schedule{10, 6}, 0.0007, 0.0065},
	Precise: {schedule{12, 8, 4}, 0.0002, 0.004},
}

// Smoothing returns the quickest smoothing that refines a solution from s's coarsest grid within the tolerance,
// and an estimate from above of the error that it adds. If none will do, that is Precise and over the tolerance.
func (s *Sparse) Smoothing(tolerance float64) (smoothing Smoothing, largestError float64) {
	top := len(s.grids) - 1
	if top == 0 {
		return Quick, 0
	}
	peaks := s.peaks()
	// Sharp peaks halve as they are restricted, and leave less error than long seams, which do not.
	broad := slices.Max(peaks[min(3, top):])
	if (s.grid.Width|s.grid.Height)%(1<<top) != 0 {
		broad *= 3 // grids that are not nested
	}
	for ; ; smoothing++ {
		largestError = float64(smoothings[smoothing].sharp*peaks[0]) + float64(smoothings[smoothing].broad*broad)
		if largestError <= tolerance || smoothing == Precise {
			return smoothing, largestError
		}
	}
}

// peaks is the largest size of the right-hand side on each grid.
func (s *Sparse) peaks() []float64 {
	peaks := make([]float64, len(s.grids))
	sums := borrowAccumulator()
	defer accumulators.Put(sums)
	for l, blocks := range s.grids {
		for _, points := range blocks {
			for _, p := range points {
				sums.add(uint32(p.X)%BlockSize, uint32(p.Y)%BlockSize, p.Value)
			}
			for _, p := range sums.drain(image.Point{}) {
				if size := math.Abs(float64(p.Value)); size > peaks[l] {
					peaks[l] = size
				}
			}
		}
	}
	return peaks
}
