package et

import (
	"fmt"
	"math"
	"slices"
	"strings"
)

// An Input is a quantity that the models can use. Its number is its bit in the flags of filled gaps.
type Input int

// The inputs.
const (
	TMax Input = iota
	TMin
	DewPoint
	Humidity
	HumidityMax
	HumidityMin
	Wind
	WindU
	WindV
	Pressure
	Elevation
	Shortwave
	Sunshine
	NetRadiation
	Albedo
	NDVI
	OptimumTemperature
	MaxFAPAR
	Inputs // how many there are
)

// InputNames are the inputs as a job file spells them.
var InputNames = []string{
	"tmax", "tmin", "dew_point", "humidity", "humidity_max", "humidity_min", "wind", "wind_u", "wind_v", "pressure", "elevation",
	"shortwave", "sunshine", "net_radiation", "albedo", "ndvi", "optimum_temperature", "fapar_max",
}

func (i Input) String() string { return InputNames[i] }

// A Model is one way to compute evapotranspiration.
type Model string

// The models.
const (
	FAO56Model           Model = "fao56"
	PriestleyTaylorModel Model = "priestley-taylor"
	PTJPLModel           Model = "pt-jpl"
)

// Models lists them all.
var Models = []Model{FAO56Model, PriestleyTaylorModel, PTJPLModel}

// Variable is the name and description of the model's result.
func (m Model) Variable() (name, description string) {
	switch m {
	case FAO56Model:
		return "et_reference", "reference evapotranspiration (FAO-56 Penman-Monteith)"
	case PriestleyTaylorModel:
		return "et_potential", "potential evapotranspiration (Priestley-Taylor)"
	}
	return "et_actual", "actual evapotranspiration (PT-JPL)"
}

// A Setup says which inputs are given.
type Setup struct {
	Given      [Inputs]bool
	WindHeight float64
}

// Check names what a model lacks.
func (s *Setup) Check(m Model) error {
	g := s.Given
	humidity := g[DewPoint] || g[Humidity] || g[HumidityMax] && g[HumidityMin]
	for _, need := range []struct {
		met  bool
		what string
	}{
		{g[TMax] && g[TMin], "tmax and tmin"},
		{g[Pressure] || g[Elevation], "pressure or elevation"},
		{g[NetRadiation] || g[Shortwave] || g[Sunshine], "shortwave, sunshine or net_radiation"},
		{humidity || m == PriestleyTaylorModel && g[NetRadiation], "dew_point, humidity, or humidity_max and humidity_min"},
		{g[Wind] || g[WindU] && g[WindV] || m != FAO56Model, "wind, or wind_u and wind_v"},
		{g[NDVI] || m != PTJPLModel, "ndvi"},
	} {
		if !need.met {
			return fmt.Errorf("%s needs %s", m, need.what)
		}
	}
	return nil
}

// Evaluator returns a function that sets out[i] to the result of models[i] at one place.
func (s *Setup) Evaluator(models []Model) func(in *[Inputs]float64, sun Sun, out []float64) {
	g, windFactor := s.Given, WindFactor(s.WindHeight)
	return func(in *[Inputs]float64, sun Sun, out []float64) {
		or := func(i Input, otherwise float64) float64 {
			if g[i] {
				return in[i]
			}
			return otherwise
		}
		w := Weather{TMax: in[TMax], TMin: in[TMin], Pressure: in[Pressure]}
		w.Wind = windFactor * or(Wind, math.Sqrt(in[WindU]*in[WindU]+in[WindV]*in[WindV]))
		elevation := in[Elevation]
		if !g[Pressure] {
			w.Pressure = PressureAt(elevation)
		} else if !g[Elevation] {
			elevation = ElevationAt(w.Pressure)
		}
		switch {
		case g[DewPoint]: // (14)
			w.Vapour = SaturationPressure(in[DewPoint])
		case g[HumidityMax] && g[HumidityMin]: // (17)
			w.Vapour = (SaturationPressure(w.TMin)*in[HumidityMax] + SaturationPressure(w.TMax)*in[HumidityMin]) / 200
		default: // (19)
			w.Vapour = w.Saturation() * in[Humidity] / 100
		}
		shortwave := or(Shortwave, sun.Shortwave(in[Sunshine]))
		longwave := w.Longwave(sun, shortwave, elevation)
		net := or(NetRadiation, (1-or(Albedo, GrassAlbedo))*shortwave-longwave)
		for i, m := range models {
			switch {
			case m == FAO56Model && (g[Shortwave] || g[Sunshine]):
				out[i] = Reference(w, (1-GrassAlbedo)*shortwave-longwave)
			case m == FAO56Model:
				out[i] = Reference(w, net)
			case m == PriestleyTaylorModel:
				out[i] = PriestleyTaylor(w, net)
			default:
				out[i] = PTJPL(w, Vegetation{in[NDVI], or(OptimumTemperature, 25), or(MaxFAPAR, 0)}, net)
			}
		}
	}
}

// A Conversion turns a value into the models' units: value*Scale + Offset.
type Conversion struct{ Scale, Offset float64 }

// Conversion finds how to convert an input that comes in the given units.
func (i Input) Conversion(units string) (Conversion, error) {
	type unit struct {
		spellings string
		Conversion
	}
	var known []unit
	switch i {
	case TMax, TMin, DewPoint, OptimumTemperature:
		known = []unit{{"K|kelvin|degK|degrees K|degrees kelvin", Conversion{1, -273.15}}, {"degC|C|°C|celsius|degrees C|degree celsius|degrees celsius", Conversion{1, 0}}}
	case Humidity, HumidityMax, HumidityMin:
		known = []unit{{"%|percent", Conversion{1, 0}}, {"1|fraction", Conversion{100, 0}}}
	case Wind, WindU, WindV:
		known = []unit{{"m s-1|m/s", Conversion{1, 0}}, {"km h-1|km/h", Conversion{1 / 3.6, 0}}}
	case Pressure:
		known = []unit{{"Pa|pascals", Conversion{1e-3, 0}}, {"hPa|mb|mbar|millibar|millibars", Conversion{0.1, 0}}, {"kPa", Conversion{1, 0}}}
	case Elevation:
		known = []unit{{"m|meters|metres|gpm", Conversion{1, 0}}, {"m2 s-2", Conversion{1 / 9.80665, 0}}}
	case Shortwave, NetRadiation:
		known = []unit{{"W m-2|W/m2", Conversion{0.0864, 0}}, {"MJ m-2 day-1|MJ m-2 d-1|MJ/m2/day|MJ m-2", Conversion{1, 0}}, {"J m-2|J/m2|J m-2 day-1|J/m2 day-1|J/m2/day", Conversion{1e-6, 0}}}
	case Sunshine:
		known = []unit{{"h|hours|hrs|h day-1|hours day-1", Conversion{1, 0}}, {"s|seconds|s day-1", Conversion{1.0 / 3600, 0}}}
	default: // shares and indices, whose units are spelt in many ways
		if known = []unit{{"%|percent", Conversion{0.01, 0}}}; !slices.Contains([]string{"%", "percent"}, plain(units)) {
			return Conversion{1, 0}, nil
		}
	}
	var examples []string
	for _, u := range known {
		if slices.Contains(strings.Split(plain(u.spellings), "|"), plain(units)) {
			return u.Conversion, nil
		}
		examples = append(examples, strings.Split(u.spellings, "|")[0])
	}
	return Conversion{}, fmt.Errorf("%s cannot have the units %q; set the variable's units in the job to one of %q", i, units, examples)
}

// IsFlux reports whether units are those of a rate of radiation, and not of an amount.
func IsFlux(units string) bool {
	units = plain(units)
	return strings.HasPrefix(units, "w") || strings.HasSuffix(units, "day") || strings.HasSuffix(units, "day-1") || strings.HasSuffix(units, "d-1")
}

func plain(units string) string {
	return strings.Map(func(r rune) rune {
		if strings.ContainsRune(" _*^.", r) {
			return -1
		}
		return r
	}, strings.ToLower(units))
}
