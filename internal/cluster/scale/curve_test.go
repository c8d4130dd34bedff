package scale

import (
	"math"
	"testing"

	"pgregory.net/rapid"
)

func TestAmdahlsLawIsRecovered(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		serial := rapid.Float64Range(0, 1).Draw(t, "serial")
		counts := rapid.SliceOfNDistinct(rapid.IntRange(2, 4096), 1, 6, rapid.ID).Draw(t, "counts")
		var c curve
		for _, ranks := range append(counts, 1) {
			wall := 100 * (serial + (1-serial)/float64(ranks))
			for _, disturbance := range []float64{3, 0, 7} {
				c.add(trial{Ranks: ranks}, result{Wall: wall + disturbance})
			}
		}
		for _, p := range c.points[1:] {
			if got := c.serialFraction(p); math.Abs(got-serial) > 1e-9 {
				t.Fatalf("serial fraction %v at %d ranks, want %v", got, p.Ranks, serial)
			}
		}
	})
}

func TestEfficiencyIsAgainstTheSmallestCount(t *testing.T) {
	for _, c := range []struct {
		weak                      bool
		wall, speedUp, efficiency float64
	}{{false, 20, 3, 0.75}, {true, 75, 3.2, 0.8}} {
		curve := curve{weak: c.weak}
		curve.add(trial{Ranks: 32}, result{Wall: c.wall})
		curve.add(trial{Ranks: 8}, result{Wall: 60})
		p := curve.points[1]
		if s, e := curve.totalSpeedUp(p), curve.efficiency(p); math.Abs(s-c.speedUp)+math.Abs(e-c.efficiency) > 1e-12 {
			t.Errorf("weak %t: speed-up %v and efficiency %v, want %v and %v", c.weak, s, e, c.speedUp, c.efficiency)
		}
	}
}
