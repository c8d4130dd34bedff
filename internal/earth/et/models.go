package et

import "math"

// The models take net radiation, neglect the day's heat flux into the soil (42), and give 0 for dew.

// GrassAlbedo is that of the reference crop.
const GrassAlbedo = 0.23

// Reference is the FAO-56 Penman-Monteith evapotranspiration of well-watered grass.
func Reference(w Weather, net float64) float64 {
	return penmanMonteith(w.mean(), net, w.Wind, max(w.Saturation()-w.Vapour, 0), slope(w.mean()), psychrometric(w.Pressure))
}

// penmanMonteith is equation 6.
func penmanMonteith(t, energy, wind, deficit, slope, gamma float64) float64 {
	return max((0.408*slope*energy+gamma*900/(t+273)*wind*deficit)/(slope+gamma*(1+0.34*wind)), 0)
}

// PriestleyTaylor is the potential evapotranspiration of a wet surface, with alpha 1.26.
func PriestleyTaylor(w Weather, net float64) float64 {
	s := slope(w.mean())
	return max(1.26*s/(s+psychrometric(w.Pressure))*net/latentHeat, 0)
}

// Vegetation is what PT-JPL knows of a place.
type Vegetation struct {
	NDVI     float64
	Optimum  float64 // the air temperature at which the plants grow best
	MaxFAPAR float64 // the largest absorbed share of light over the years; 0 means no drought stress
}

// PTJPL is the actual evapotranspiration of Fisher, Tu and Baldocchi (2008): the sum of
// transpiration, evaporation from the soil, and evaporation from wet leaves. Humidity is
// taken at the day's highest temperature.
func PTJPL(w Weather, v Vegetation, net float64) float64 {
	c := constrain(w, v)
	canopy := (1-c.wet)*c.plants + c.wet
	soil := c.wet + c.soilMoisture*(1-c.wet)
	return PriestleyTaylor(w, net) * (canopy*(1-c.toSoil) + soil*c.toSoil)
}

// constraints are PT-JPL's factors, each from 0 to 1.
type constraints struct {
	toSoil       float64 // the share of net radiation that passes the leaves
	wet          float64 // f_wet
	soilMoisture float64 // f_SM
	plants       float64 // f_g f_T f_M
}

func constrain(w Weather, v Vegetation) constraints {
	savi := 0.45*v.NDVI + 0.132
	absorbed, intercepted := share(1.2*(1.136*savi-0.04)), min(share(v.NDVI-0.05), 0.99)
	leafArea := -math.Log(1-intercepted) / 0.5

	saturation := SaturationPressure(w.TMax)
	humidity := share(w.Vapour / saturation)
	green, plantMoisture := share(absorbed/max(intercepted, 1e-9)), 1.0
	if v.MaxFAPAR != 0 {
		plantMoisture = share(absorbed / v.MaxFAPAR)
	}
	offOptimum := (w.TMax - v.Optimum) / v.Optimum
	return constraints{
		toSoil:       math.Exp(-0.6 * leafArea),
		wet:          fourth(humidity),
		soilMoisture: math.Pow(humidity, saturation*(1-humidity)),
		plants:       green * math.Exp(-offOptimum*offOptimum) * plantMoisture,
	}
}

func share(x float64) float64 { return min(max(x, 0), 1) }
