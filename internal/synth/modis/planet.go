// Package modis makes a synthetic archive for an earth job, with a known answer: MODIS swaths and
// tiles, and a reanalysis, all sampled from one smooth made-up planet.
package modis

import (
	"math"
	"math/rand/v2"

	"github.com/terasweep/terasweep/internal/earth/calendar"
	"github.com/terasweep/terasweep/internal/earth/et"
)

// A planet gives each quantity at a latitude and longitude, in the units of package et.
type planet struct{ phases [8]float64 }

func newPlanet(seed uint64) (p planet) {
	random := rand.New(rand.NewPCG(seed, 0))
	for i := range p.phases {
		p.phases[i] = 2 * math.Pi * random.Float64()
	}
	return p
}

// wave runs from -1 to 1 over some thousand kilometres, and drifts east by the day.
func (p planet) wave(which int, lat, lon float64, day calendar.Day) float64 {
	return math.Sin(lon/5-float64(day)/3+p.phases[which]) * math.Cos(lat/4+2*p.phases[which])
}

// temperature is lowest at 0 h and highest at 12 h.
func (p planet) temperature(lat, lon float64, day calendar.Day, hour float64) float64 {
	return 42 - 0.5*math.Abs(lat) + 3*p.wave(0, lat, lon, day) - 6*math.Cos(hour*math.Pi/12)
}

func (p planet) dewPoint(lat, lon float64, day calendar.Day) float64 {
	return p.temperature(lat, lon, day, 0) - 3 + 2*p.wave(1, lat, lon, day)
}

func (p planet) wind(lat, lon float64, day calendar.Day) (east, north float64) {
	return 3 + p.wave(2, lat, lon, day), 2 * p.wave(3, lat, lon, day)
}

func (p planet) pressure(lat, lon float64) float64 { return 98 + 2*p.wave(4, lat, lon, 0) }

func (p planet) shortwave(lat, lon float64, day calendar.Day) float64 {
	return et.SunAt(lat, day.Time().YearDay()).Radiation * (0.55 + 0.15*p.wave(5, lat, lon, day))
}

// compositeStart is the first day of a day's 16-day period.
func compositeStart(day calendar.Day) calendar.Day {
	return day - calendar.Day((day.Time().YearDay()-1)%16)
}

func (p planet) ndvi(lat, lon float64, day calendar.Day) float64 {
	return 0.5 + 0.25*p.wave(6, lat, lon, compositeStart(day))
}

func (p planet) cloudy(lat, lon float64, day calendar.Day) bool {
	return p.wave(7, 3*lat, 3*lon, 4*day) > 0.45
}

// evapotranspiration is the answer, for each of et.Models.
func (p planet) evapotranspiration(lat, lon float64, day calendar.Day) []float64 {
	w := et.Weather{
		TMax: p.temperature(lat, lon, day, 12), TMin: p.temperature(lat, lon, day, 0), Pressure: p.pressure(lat, lon),
		Vapour: et.SaturationPressure(p.dewPoint(lat, lon, day)), Wind: math.Hypot(p.wind(lat, lon, day)) * et.WindFactor(10),
	}
	shortwave := p.shortwave(lat, lon, day)
	net := (1-et.GrassAlbedo)*shortwave - w.Longwave(et.SunAt(lat, day.Time().YearDay()), shortwave, et.ElevationAt(w.Pressure))
	return []float64{et.Reference(w, net), et.PriestleyTaylor(w, net), et.PTJPL(w, et.Vegetation{NDVI: p.ndvi(lat, lon, day), Optimum: 25}, net)}
}
