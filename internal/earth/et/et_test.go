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

// The rows are from PTJPL/ECOv002-cal-val-PT-JPL-outputs.csv in github.com/JPL-Evapotranspiration-Algorithms/PT-JPL, at
// commit be917fc8: JPL's own implementation, run at flux towers. It departs from the paper in three ways. It takes
// only 0.0001 of the surface as wet below a humidity of 0.7, raises the optimum temperature to the air's, and subtracts the soil's heat flux.
func TestPTJPLAgainstJPLsTable(t *testing.T) {
	const pressure = 0.0662 / 0.665e-3 // that of its psychrometric constant
	for _, row := range []struct {
		site                                          string
		air, humidity, ndvi, maxFAPAR, net, ground    float64
		netSoil, potential, soil, canopy, intercepted float64 // W/m2
	}{
		{"US-NC3", 32.65892, 0.5602149, 0.70972943, 0.4659, 393.8571, 51.00153, 108.02591, 348.57923, 16.54792, 249.87212, 0.02906},
		{"US-Mi3", 24.227982, 0.45850345, 0.60584164, 0.4865, 643.475, 81.30989, 242.98367, 518.48485, 41.69340, 334.61684, 0.03694},
		{"US-NC4", 20.168324, 0.707789, 0.3, 0.5777, 435.5169, 55.01115, 308.37455, 329.69643, 184.67910, 45.13300, 27.64766},
		{"US-Mi1", 23.280428, 0.4817031, 0.8294589, 0.4792, 591.9226, 37.89561, 96.48335, 504.10256, 18.11466, 370.54501, 0.04508},
		{"US-xAB", 13.315332, 0.46075597, 0.8445408, 0.604, 552.219, 22.12251, 82.67649, 401.25653, 24.21606, 290.74182, 0.03554},
		{"US-Rws, August", 33.066063, 0.3543836, 0.21433657, 0.2906, 418.84103, 92.23475, 337.66566, 333.32164, 8.62082, 75.08985, 0.00828},
		{"US-Rws, April", 7.238349, 0.30522367, 0.3622508, 0.2906, 245.59116, 15.81690, 156.72160, 148.51755, 39.35406, 57.43624, 0.00574},
	} {
		w := Weather{TMax: row.air, TMin: row.air, Vapour: row.humidity * SaturationPressure(row.air), Pressure: pressure}
		v := Vegetation{NDVI: row.ndvi, Optimum: row.air, MaxFAPAR: row.maxFAPAR}
		within := func(what string, got, want float64) { near(t, row.site+", "+what, got, want, 0.001*want) }
		c, perWatt := constrain(w, v), PriestleyTaylor(w, latentHeat)
		within("potential", perWatt*(row.net-row.ground), row.potential)
		within("the soil's radiation", c.toSoil*row.net, row.netSoil)
		if row.humidity < 0.7 {
			// Its saturation pressure has 237.7 for FAO's 237.3, and that stands in the exponent here.
			near(t, row.site+", soil evaporation", (1e-4+0.9999*c.soilMoisture)*perWatt*(row.netSoil-row.ground), row.soil, 0.01*row.soil)
			within("transpiration", c.plants*perWatt*(row.net-row.netSoil), row.canopy)
			continue
		}
		soilWithoutFlux := row.soil * row.netSoil / (row.netSoil - row.ground)
		within("in all", latentHeat*PTJPL(w, v, row.net), soilWithoutFlux+row.canopy+row.intercepted)
	}
}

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
