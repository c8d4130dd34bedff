package columnar

import (
	"math"
	"slices"
	"testing"
)

func TestArgMinTakesTheFirstLeastNumber(t *testing.T) {
	nan, inf := math.NaN(), math.Inf(1)
	lists := [][]float64{{}, {nan, -nan}, {3, -1, -2, -2}, {0, math.Copysign(0, -1)}, {nan, inf, inf}, {1, -nan, -inf}}
	offsets := []int32{0}
	for _, list := range lists {
		offsets = append(offsets, offsets[len(offsets)-1]+int32(len(list)))
	}
	got := make([]int32, len(lists))
	argMin(got, offsets, slices.Concat(lists...))
	if want := []int32{-1, -1, 4, 6, 9, 13}; !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}
