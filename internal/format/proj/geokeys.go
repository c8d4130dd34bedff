package proj

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/terasweep/terasweep/reproject/sinusoidal"
)

// GeoKeys describe a GeoTIFF's system (OGC 19-008). A value is a uint16, a float64, several of those or a string.
type GeoKeys map[uint16]any

// The keys.
const (
	modelType       = 1024
	RasterType      = 1025
	citation        = 1026
	geodeticCRS     = 2048
	geodeticDatum   = 2050
	angularUnits    = 2054
	ellipsoidCode   = 2056
	semiMajorAxis   = 2057
	semiMinorAxis   = 2058
	invFlattening   = 2059
	primeMeridian   = 2061
	shiftToWGS84    = 2062
	projectedCRS    = 3072
	projectedText   = 3073
	projectionCode  = 3074
	projMethod      = 3075
	linearUnits     = 3076
	linearUnitSize  = 3077
	falseEasting    = 3082
	falseNorthing   = 3083
	centreLongitude = 3088
)

const (
	projectedModel  uint16 = 1
	geographicModel uint16 = 2
	userDefined     uint16 = 32767
	// esriPrefix starts the WKT with which GDAL and ArcGIS state a system that has no code.
	esriPrefix = "ESRI PE String = "
)

// parameterKeys lists the keys that may hold each of PROJ's parameters.
var parameterKeys = map[string][]uint16{
	"lat_1": {3078}, "lat_2": {3079}, "lon_0": {3080, 3084, 3088, 3095}, "lat_0": {3081, 3085, 3089},
	"x_0": {3082, 3086, 3090}, "y_0": {3083, 3087, 3091}, "k": {3092, 3093},
}

// GeoKeys describes the system.
func (c *CRS) GeoKeys() (GeoKeys, error) {
	switch hasCode := c.EPSG > 0 && c.EPSG < int(userDefined); {
	case hasCode && c.Geographic:
		return GeoKeys{modelType: geographicModel, geodeticCRS: uint16(c.EPSG)}, nil
	case hasCode:
		return GeoKeys{modelType: projectedModel, projectedCRS: uint16(c.EPSG)}, nil
	case c.WKT == MODIS.WKT:
		return GeoKeys{
			modelType: projectedModel, geodeticCRS: userDefined, geodeticDatum: userDefined, angularUnits: uint16(9102), ellipsoidCode: userDefined,
			semiMajorAxis: sinusoidal.EarthRadius, semiMinorAxis: sinusoidal.EarthRadius, projectedCRS: userDefined, projectionCode: userDefined,
			projMethod: uint16(24), linearUnits: uint16(9001), falseEasting: 0.0, falseNorthing: 0.0, centreLongitude: 0.0,
		}, nil
	case c.ESRI == "" || strings.Contains(c.Definition, "+towgs84") && !strings.Contains(c.Definition, "+towgs84=0,0,0"):
		return nil, fmt.Errorf("a GeoTIFF cannot state %s; give the system by its EPSG code, or write only netCDF", c.Name)
	}
	return GeoKeys{modelType: userDefined, projectedText: esriPrefix + c.ESRI}, nil
}

func (k GeoKeys) code(key uint16) uint16 {
	if code, _ := k[key].(uint16); code != userDefined {
		return code
	}
	return 0
}

func (k GeoKeys) number(key uint16) float64 {
	v, _ := k[key].(float64)
	return v
}

// CRS reads the keys.
func (k GeoKeys) CRS() (*CRS, error) {
	geographic := k.code(modelType) == geographicModel
	metres := cmp.Or(map[uint16]float64{9001: 1, 9002: 0.3048, 9003: 1200.0 / 3937, 9036: 1000}[k.code(linearUnits)], k.number(linearUnitSize))
	if code := k.code(projectedCRS); code != 0 && !geographic {
		c, err := Parse(fmt.Sprint(code))
		if err == nil && metres != 0 && math.Abs(metres/c.Metres-1) > 1e-9 {
			return nil, fmt.Errorf("it gives EPSG:%d with another unit than that system's; restate its system with gdal_translate -a_srs", code)
		}
		return c, err
	} else if code := k.code(geodeticCRS); code != 0 && geographic {
		return Parse(fmt.Sprint(code))
	}
	for _, key := range []uint16{projectedText, citation} {
		text, _ := k[key].(string)
		if _, wkt, found := strings.Cut(text, esriPrefix); found {
			return Parse(strings.TrimRight(wkt, "|"))
		}
	}
	earth, err := k.earth()
	if err != nil {
		return nil, err
	} else if geographic {
		return Parse("+proj=longlat " + earth)
	}
	metres = cmp.Or(metres, 1)
	earth += fmt.Sprint(" +to_meter=", metres)
	if code := k.code(projectionCode); code > 16000 && code <= 16160 { // EPSG's numbers for the UTM zones
		return Parse(fmt.Sprintf("+proj=utm +zone=%d %s%s", code%100, earth, map[bool]string{true: " +south"}[code > 16100]))
	}
	i := slices.IndexFunc(methods, func(m method) bool { return m.geoTIFF != 0 && m.geoTIFF == int(k.code(projMethod)) })
	if i < 0 {
		return nil, errors.New("it states no coordinate system that is known here; give it one with gdal_translate -a_srs")
	}
	return Parse(definition(methods[i].proj, k.parameters(methods[i], metres), earth))
}

// earth words the datum, or failing that the ellipsoid.
func (k GeoKeys) earth() (string, error) {
	code := k.code(geodeticCRS)
	if known := k.code(geodeticDatum); code == 0 && known > 6000 && known < 7000 {
		code = known - 2000 // EPSG numbers a datum after its geographic system
	}
	if code == 0 {
		shift, _ := k[shiftToWGS84].([]float64)
		return figure(k.number(semiMajorAxis), k.number(semiMinorAxis), k.number(invFlattening)) + datum(k.number(primeMeridian), shift), nil
	}
	c, err := Parse(fmt.Sprint(code))
	if err != nil {
		return "", err
	}
	return strings.TrimPrefix(c.Definition, "+proj=longlat "), nil
}

func (k GeoKeys) parameters(m method, metres float64) map[string]float64 {
	p := map[string]float64{}
	for name, keys := range parameterKeys {
		for _, key := range keys {
			if v, ok := k[key].(float64); ok {
				p[name] = v
			}
		}
	}
	p["x_0"] *= metres
	p["y_0"] *= metres
	switch parallel, given := p["lat_1"]; {
	case m.geoTIFF == 9:
		p["lat_1"] = p["lat_0"]
	case m.cf == "polar_stereographic" && math.Abs(p["lat_0"]) != 90:
		p["lat_ts"], p["lat_0"] = p["lat_0"], math.Copysign(90, p["lat_0"])
	case given && slices.Contains([]string{"cea", "eqc", "merc"}, m.proj):
		p["lat_ts"] = parallel
		delete(p, "lat_1")
	}
	return p
}
