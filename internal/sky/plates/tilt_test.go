package plates

import (
	"math"
	"slices"
	"testing"
)

// The plates lie in a square, with gains that scatter by 3%. Their flat is 1% too bright at the top.
func TestATiltedFlatDoesNotMakeTheGainsDrift(t *testing.T) {
	const side, tilt = 30, 0.01
	g := &group{flat: flat{Light: grid{2, []float32{1, 1, 1, 1}}}}
	g.inverse = g.flat.inverse()
	logGain := func(i int) float64 { return 0.03 * float64(gaussian(1, i, 0)) }
	var links []link
	join := func(a, b int, at [2][2]float64) {
		links = append(links, link{A: a, B: b, At: at, Weight: 1e4, LogRatio: logGain(a) - logGain(b) + tilt*(at[0][1]-at[1][1])})
	}
	for i := range side * side {
		g.plates = append(g.plates, &plate{index: i, group: g})
		if i%side > 0 {
			join(i-1, i, [2][2]float64{{0.9, 0.5}, {0.1, 0.5}})
		}
		if i >= side {
			join(i-side, i, [2][2]float64{{0.5, 0.9}, {0.5, 0.1}})
		}
	}
	drift := func() float64 {
		setGains(g.plates, links, nil)
		errors := each(g.plates, func(p *plate) float64 { return math.Log(float64(p.Gain)) + logGain(p.index) })
		return slices.Max(errors) - slices.Min(errors)
	}
	before := drift()
	removeTilts(g.plates, links)
	if after := drift(); before < 0.15 || after > 0.02 {
		t.Errorf("the gains drift by %.3f, and did by %.3f", after, before)
	}
	if left := math.Log(float64(g.inverse.Cells[2]/g.inverse.Cells[0]))*2 + tilt; math.Abs(left) > tilt/10 {
		t.Errorf("the flat still has a tilt of %.4f", left)
	}
}
