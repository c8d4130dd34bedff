package planes

import (
	"slices"
	"testing"

	"pgregory.net/rapid"
)

func TestNthAgreesWithSorting(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		values := rapid.SliceOfN(rapid.OneOf(rapid.Float32(), rapid.SampledFrom([]float32{0, 1})), 1, 99).Draw(t, "values")
		n, sorted := rapid.IntRange(0, len(values)-1).Draw(t, "n"), slices.Sorted(slices.Values(values))
		if got := Nth(values, n); got != sorted[n] || n > 0 && slices.Max(values[:n]) != sorted[n-1] {
			t.Fatalf("got %g and %v, want %g", got, values, sorted[n])
		}
	})
}
