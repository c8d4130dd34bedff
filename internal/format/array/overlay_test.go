package array

import (
	"testing"

	"pgregory.net/rapid"
)

func TestOverlayFillsGapsWithValidValues(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		kind := rapid.SampledFrom([]Kind{Int8, Uint8, Int16, Uint16, Int32, Uint32}).Draw(t, "kind")
		least, span := int64(0), int64(1)<<(8*kind.Size())
		if kind.IsSigned() {
			least = -span / 2
		}
		number := rapid.Int64Range(least, least+span-1)
		valid := Valid{Low: number.Draw(t, "low") - 2, Fill: number.Draw(t, "fill")}
		valid.High = valid.Low + rapid.Int64Range(0, span).Draw(t, "span")
		values := func(n int) []float64 {
			return rapid.SliceOfN(rapid.Map(rapid.OneOf(number, rapid.Just(valid.Fill)), func(v int64) float64 { return float64(v) }), n, n).Draw(t, "values")
		}
		from, want, indexes := values(12), values(21), rapid.SliceOfN(rapid.Int32Range(-1, 9), 20, 20).Draw(t, "indexes")
		cells := From(kind, want...)
		cells.Overlay(1, From(kind, from...), 2, indexes, valid)
		for i, index := range indexes {
			if v := int64(from[2+index]); index >= 0 && int64(want[1+i]) == valid.Fill && v >= valid.Low && v <= valid.High {
				want[1+i] = float64(v)
			}
		}
		for i, got := range cells.Floats() {
			if got != want[i] {
				t.Fatalf("cell %d is %v, not %v", i, got, want[i])
			}
		}
	})
}
