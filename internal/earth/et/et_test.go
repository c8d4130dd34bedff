package et

import (
	"math"
	"testing"

	"pgregory.net/rapid"
)

func near(t *testing.T, what string, got, want, tolerance float64) {
	t.Helper()
	t.Logf("%s: %.4f, published %g", what, got, want)
	if !(math.Abs(got-want) <= tolerance) {
		t.Errorf("%s is off by more than %g", what, tolerance)
	}
}

func evaluate(m Model, sun Sun, given map[Input]float64) float64 {
	setup, in, out := Setup{WindHeight: 2}, [Inputs]float64{}, []float64{0}
	for i, v := range given {
		setup.Given[i], in[i] = true, v
	}
	setup.Evaluator([]Model{m})(&in, sun, out)
	return out[0]
}

func TestPublishedExamples(t *testing.T) {
	near(t, "FAO-56 example 8, Ra", SunAt(-20, 246).Radiation, 32.2, 0.05)
	near(t, "FAO-56 example 9, N", SunAt(-20, 246).Hours, 11.7, 0.05)
	near(t, "FAO-56 example 17", penmanMonteith(30.2, 14.33-0.14, 2, 4.42-2.85, 0.246, 0.0674), 5.72, 0.01)

	sun := SunAt(50.8, 187)
	shortwave := sun.Shortwave(9.25)
	w := Weather{TMax: 21.5, TMin: 12.3, Vapour: (SaturationPressure(12.3)*0.84 + SaturationPressure(21.5)*0.63) / 2}
	near(t, "FAO-56 example 18, Rs", shortwave, 22.07, 0.01)
	near(t, "FAO-56 example 18, Rn", (1-GrassAlbedo)*shortwave-w.Longwave(sun, shortwave, 100), 13.28, 0.01)
	near(t, "FAO-56 example 18", evaluate(FAO56Model, sun, map[Input]float64{
		TMax: 21.5, TMin: 12.3, HumidityMax: 84, HumidityMin: 63, Wind: 2.078, Elevation: 100, Sunshine: 9.25,
	}), 3.9, 0.05)

	near(t, "McMahon 2013", evaluate(PriestleyTaylorModel, sun, map[Input]float64{TMax: 11.5, TMin: 11.5, NetRadiation: 8.6401, Elevation: 546}), 2.6083, 0.01)
}

// PT-JPL has no published worked example, so this checks its limits.
func TestActualLiesBetweenNothingAndPotential(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		draw := func(lo, hi float64) float64 { return rapid.Float64Range(lo, hi).Draw(t, "") }
		sun := SunAt(draw(-90, 90), int(draw(1, 366)))
		temperature := draw(-40, 45)
		given := map[Input]float64{
			TMax: temperature, TMin: temperature, Humidity: draw(0, 100), Pressure: draw(50, 105),
			Shortwave: draw(0, 0.8) * sun.Radiation, NDVI: draw(-0.2, 1), MaxFAPAR: draw(0.1, 1),
		}
		potential, actual := evaluate(PriestleyTaylorModel, sun, given), evaluate(PTJPLModel, sun, given)
		given[Humidity] = 100
		wetPotential, wet := evaluate(PriestleyTaylorModel, sun, given), evaluate(PTJPLModel, sun, given)
		given[NDVI] = math.NaN()
		if !(actual >= 0 && actual <= potential+1e-12 && math.Abs(wet-wetPotential) < 1e-9 && math.IsNaN(evaluate(PTJPLModel, sun, given))) {
			t.Fatalf("actual %g of %g; in saturated air %g of %g", actual, potential, wet, wetPotential)
		}
	})
}
