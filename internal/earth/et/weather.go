// Package et computes daily evapotranspiration. Numbered equations are those of
// FAO Irrigation and Drainage Paper 56 (Allen and others, 1998).
//
// Temperatures are in degrees Celsius, pressures in kPa, radiation in MJ/m2 a day,
// and results in mm a day. NaN in gives NaN out.
package et

import "math"

// latentHeat of vaporisation, in MJ/kg.
const latentHeat = 2.45

// SaturationPressure is that of water vapour at a temperature (11).
func SaturationPressure(t float64) float64 { return 0.6108 * math.Exp(17.27*t/(t+237.3)) }

// slope is that of SaturationPressure (13).
func slope(t float64) float64 { return 4098 * SaturationPressure(t) / ((t + 237.3) * (t + 237.3)) }

// psychrometric is the psychrometric constant at an air pressure (8).
func psychrometric(pressure float64) float64 { return 0.665e-3 * pressure }

// PressureAt is the air pressure at an elevation in metres (7).
func PressureAt(elevation float64) float64 { return 101.3 * math.Pow(1-0.0065*elevation/293, 5.26) }

// ElevationAt inverts PressureAt.
func ElevationAt(pressure float64) float64 {
	return 293 / 0.0065 * (1 - math.Pow(pressure/101.3, 1/5.26))
}

// WindFactor converts a speed measured at a height in metres to that at 2 m (47).
func WindFactor(height float64) float64 { return 4.87 / math.Log(67.8*height-5.42) }

// Sun is a day's sunlight above the atmosphere.
type Sun struct {
	Radiation float64 // (21)
	Hours     float64 // of daylight (34); 0 in the polar night
}

// SunAt gives the sunlight at a latitude in degrees, on a day of the year.
func SunAt(lat float64, dayOfYear int) Sun {
	phi, season := lat*math.Pi/180, 2*math.Pi*float64(dayOfYear)/365
	nearness, declination := 1+0.033*math.Cos(season), 0.409*math.Sin(season-1.39)
	sunset := math.Acos(min(max(-math.Tan(phi)*math.Tan(declination), -1), 1))
	height := sunset*math.Sin(phi)*math.Sin(declination) + math.Cos(phi)*math.Cos(declination)*math.Sin(sunset)
	return Sun{Radiation: 24 * 60 / math.Pi * 0.0820 * nearness * height, Hours: 24 / math.Pi * sunset}
}

// Shortwave is what reaches the ground in the given hours of sunshine (35).
func (s Sun) Shortwave(sunshine float64) float64 {
	return (0.25 + 0.5*min(sunshine/max(s.Hours, 1e-9), 1)) * s.Radiation
}

// Weather is a day at one place.
type Weather struct {
	TMax, TMin float64
	Vapour     float64 // the actual vapour pressure
	Pressure   float64
	Wind       float64 // m/s at 2 m
}

func (w Weather) mean() float64 { return (w.TMax + w.TMin) / 2 }

// Saturation is the day's mean saturation vapour pressure (12).
func (w Weather) Saturation() float64 {
	return (SaturationPressure(w.TMax) + SaturationPressure(w.TMin)) / 2
}

// Longwave is the net outgoing longwave radiation (37, 39). Cloud is judged by the share of
// the clear sky's sunlight that arrives, from 0.3 to 1; without sun, the middle is assumed.
func (w Weather) Longwave(sun Sun, shortwave, elevation float64) float64 {
	clearness := 0.65
	if clearSky := (0.75 + 2e-5*elevation) * sun.Radiation; !(clearSky <= 0) {
		clearness = min(max(shortwave/clearSky, 0.3), 1)
	}
	emission := 4.903e-9 * (fourth(w.TMax+273.16) + fourth(w.TMin+273.16)) / 2
	return emission * (0.34 - 0.14*math.Sqrt(w.Vapour)) * (1.35*clearness - 0.35)
}

func fourth(x float64) float64 { return x * x * x * x }
