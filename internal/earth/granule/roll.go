package granule

import (
	"math"
	"slices"

	"github.com/terasweep/terasweep/internal/format/array"
)

// firstColumn is where a region starts that was cut from both ends of a global grid, as Europe is
// from longitudes of 0 to 360. Its halves then meet at the ends of the axis. For any other axis it is 0.
func firstColumn(lons []float64) int {
	n := len(lons)
	if n < 3 {
		return 0
	}
	steps := make([]float64, n) // to each column from the one before, round the globe
	for i, lon := range lons {
		steps[i] = math.Abs(math.Remainder(lon-lons[(i+n-1)%n], 360))
	}
	gap := slices.Index(steps, slices.Max(steps))
	if gap <= 0 {
		return 0
	}
	others := slices.Concat(steps[:gap], steps[gap+1:])
	if steps[gap] < 1.5*slices.Max(others) || slices.Max(others) > 1.5*slices.Min(others) {
		return 0
	}
	return gap
}

// rolled is a copy in which each run of some values starts at its value first, and ends with those before.
func rolled(values array.Array, run, first int) array.Array {
	size := values.Kind.Size()
	moved := make([]byte, 0, len(values.Bytes))
	for row := range slices.Chunk(values.Bytes, run*size) {
		moved = append(moved, row[first*size:]...)
		moved = append(moved, row[:first*size]...)
	}
	return array.Array{Kind: values.Kind, Bytes: moved}
}
