package proj

import (
	"math"
	"testing"
)

// Each parallel leaves the area of the system's shifts of datum. Two true shifts differ by a few metres where they meet.
func TestMapsHaveNoStepWhereAShiftOfDatumEnds(t *testing.T) {
	const points = 10_000
	for code, line := range map[string]struct{ lat, west, east float64 }{"EPSG:2056": {46, 4, 7}, "EPSG:27700": {55, -2, 4}, "EPSG:23032": {55, 0, 35}} {
		crs, err := Parse(code)
		if err != nil {
			t.Fatal(err)
		}
		projection, err := crs.Projection()
		if err != nil {
			t.Fatal(err)
		}
		x, y := make([]float64, points), make([]float64, points)
		for i := range x {
			x[i], y[i] = line.west+(line.east-line.west)*float64(i)/points, line.lat
		}
		projection.FromLonLat(x, y)
		for i := 2; i < points; i++ {
			if step := math.Hypot(x[i]-2*x[i-1]+x[i-2], y[i]-2*y[i-1]+y[i-2]); !(step < 10) {
				t.Errorf("%s has a step of %.0f m at %.0f, %.0f", code, step, x[i], y[i])
				break
			}
		}
	}
}
