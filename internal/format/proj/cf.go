package proj

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/terasweep/terasweep/internal/format/array"
)

// A method is a projection, under the names that PROJ, CF (appendix F) and GeoTIFF give it.
type method struct {
	proj, cf string
	geoTIFF  int
	// parameters pairs PROJ's with CF's. A CF name that comes twice holds two values.
	parameters string
}

const (
	origin   = "lat_0=latitude_of_projection_origin lon_0=longitude_of_projection_origin"
	meridian = "lat_0=latitude_of_projection_origin lon_0=longitude_of_central_meridian"
	conic    = meridian + " lat_1=standard_parallel lat_2=standard_parallel"
	scale    = " k=scale_factor_at_projection_origin"
)

var methods = []method{
	{"aea", "albers_conical_equal_area", 11, conic},
	{"aeqd", "azimuthal_equidistant", 12, origin},
	{"cass", "", 18, ""},
	{"cea", "lambert_cylindrical_equal_area", 28, "lon_0=longitude_of_central_meridian lat_ts=standard_parallel" + scale},
	{"eqc", "", 17, ""},
	{"eqdc", "", 13, ""},
	{"geos", "geostationary", 0, "lon_0=longitude_of_projection_origin h=perspective_point_height"},
	{"laea", "lambert_azimuthal_equal_area", 10, origin},
	{"lcc", "lambert_conformal_conic", 8, conic},
	{"lcc", "", 9, ""},
	{"merc", "mercator", 7, "lon_0=longitude_of_projection_origin lat_ts=standard_parallel" + scale},
	{"ortho", "orthographic", 21, origin},
	{"poly", "", 22, ""},
	{"robin", "", 23, ""},
	{"sinu", "sinusoidal", 24, "lon_0=longitude_of_central_meridian lon_0=longitude_of_projection_origin"},
	{"stere", "polar_stereographic", 15, "lat_0=latitude_of_projection_origin lon_0=straight_vertical_longitude_from_pole lat_ts=standard_parallel" + scale},
	{"stere", "stereographic", 14, origin + scale},
	{"sterea", "", 16, ""},
	{"tmerc", "transverse_mercator", 1, meridian + " k=scale_factor_at_central_meridian"},
}

func definition(name string, parameters map[string]float64, rest string) string {
	text := "+proj=" + name
	for _, key := range slices.Sorted(maps.Keys(parameters)) {
		text += fmt.Sprintf(" +%s=%s", key, strconv.FormatFloat(parameters[key], 'f', -1, 64))
	}
	return text + " " + rest
}

// figure words an ellipsoid of which only some numbers are known. The others are 0.
func figure(major, minor, inverseFlattening float64) string {
	switch {
	case major == 0:
		return "+datum=WGS84"
	case inverseFlattening > 0:
		return fmt.Sprintf("+a=%f +rf=%.9f", major, inverseFlattening)
	}
	return fmt.Sprintf("+a=%f +b=%f", major, cmp.Or(minor, major))
}

// datum words a prime meridian and the parameters of a shift to WGS 84, where they are given.
func datum(meridian float64, shift []float64) (text string) {
	if meridian != 0 {
		text = fmt.Sprintf(" +pm=%.10f", meridian)
	}
	if len(shift) == 3 || len(shift) == 7 {
		text += " +towgs84=" + strings.ReplaceAll(strings.Trim(fmt.Sprint(shift), "[]"), " ", ",")
	}
	return text
}

// WKTOf is the text with which a grid mapping states its whole system, or "".
func WKTOf(mapping array.Attributes) string {
	return cmp.Or(mapping.Text("crs_wkt"), mapping.Text("spatial_ref"))
}

// StatesFigure reports whether a grid mapping says what shape its Earth has.
func StatesFigure(mapping array.Attributes) bool {
	return WKTOf(mapping) != "" || mapping.Number("earth_radius", mapping.Number("semi_major_axis", 0)) > 0
}

// FromCF reads a grid mapping, whose false origin is in units of so many metres. If it gives no ellipsoid, WGS 84 is assumed.
func FromCF(mapping array.Attributes, metres float64) (*CRS, error) {
	if wkt := WKTOf(mapping); wkt != "" {
		return Parse(wkt)
	}
	name := mapping.Text("grid_mapping_name")
	if name == "latitude_longitude" {
		return onEarthOf(mapping, "+proj=longlat")
	}
	i := slices.IndexFunc(methods, func(m method) bool { return name != "" && m.cf == name })
	if i < 0 {
		if text := cmp.Or(mapping.Text("epsg_code"), mapping.Text("proj4"), mapping.Text("proj4text"), mapping.Text("proj4_params")); text != "" {
			return Parse(text)
		}
		return nil, fmt.Errorf("the grid mapping %q is not known; add its crs_wkt", name)
	}
	p := map[string]float64{"x_0": metres * mapping.Number("false_easting", 0), "y_0": metres * mapping.Number("false_northing", 0)}
	for pair := range strings.FieldsSeq(methods[i].parameters) {
		key, attribute, _ := strings.Cut(pair, "=")
		if values := mapping.Find(attribute).Values.Floats(); key == "lat_2" && len(values) > 0 {
			p[key] = values[len(values)-1]
		} else if len(values) > 0 {
			p[key] = values[0]
		}
	}
	if _, given := p["lon_0"]; !given { // writers mix the two names up
		p["lon_0"] = mapping.Number("longitude_of_projection_origin", mapping.Number("longitude_of_central_meridian", 0))
	}
	if _, given := p["lat_0"]; !given && name == "polar_stereographic" {
		p["lat_0"] = math.Copysign(90, p["lat_ts"])
	}
	sweep := ""
	if mapping.Text("sweep_angle_axis") == "x" || mapping.Text("fixed_angle_axis") == "y" {
		sweep = "+sweep=x"
	}
	return onEarthOf(mapping, definition(methods[i].proj, p, sweep))
}

// StatesDatum reports whether a grid mapping says more of its Earth than the shape.
func StatesDatum(mapping array.Attributes) bool {
	return cmp.Or(WKTOf(mapping), mapping.Text("horizontal_datum_name"), mapping.Text("geographic_crs_name")) != "" || mapping.Find("towgs84").Values.Len() > 0
}

var datumInWKT = regexp.MustCompile(`\bDATUM\["([^"]*)"`)

// onEarthOf completes a PROJ string with a grid mapping's ellipsoid and datum.
func onEarthOf(mapping array.Attributes, projection string) (*CRS, error) {
	major := mapping.Number("earth_radius", mapping.Number("semi_major_axis", 0))
	if major < 10_000 { // kilometres, as NCEP's grids have it
		major *= 1000
	}
	rest := figure(major, mapping.Number("semi_minor_axis", 0), mapping.Number("inverse_flattening", 0))
	shift := mapping.Find("towgs84").Values.Floats()
	crs, err := Parse(projection + " " + rest + datum(mapping.Number("longitude_of_prime_meridian", 0), shift))
	if err != nil || major == 0 || len(shift) > 0 {
		return crs, err
	}
	name := datumName(mapping)
	if name == "" {
		return crs, nil
	}
	// PROJ finds a datum's shifts by its name, which a PROJ string cannot hold.
	return Parse(datumInWKT.ReplaceAllLiteralString(crs.WKT, `DATUM["`+strings.ReplaceAll(name, `"`, "")+`"`))
}

// datumName is that of the geographic system if PROJ knows it, since a datum's own has many spellings.
func datumName(mapping array.Attributes) string {
	if name := mapping.Text("geographic_crs_name"); name != "" {
		if crs, err := Parse(name); err == nil && crs.Geographic {
			if found := datumInWKT.FindStringSubmatch(crs.WKT); found != nil {
				return found[1]
			}
		}
	}
	return mapping.Text("horizontal_datum_name")
}

// CF gives the attributes of a grid mapping. A projection that CF has no name for has only its crs_wkt.
func (c *CRS) CF() array.Attributes {
	var list array.Attributes
	number := func(name string, values ...float64) {
		list = append(list, array.Numbers(name, array.Float64, values...))
	}
	p := c.parameters()
	if zone, err := strconv.Atoi(p["zone"]); err == nil && p["proj"] == "utm" {
		_, south := p["south"]
		p = map[string]string{"proj": "tmerc", "lat_0": "0", "lon_0": strconv.Itoa(6*zone - 183), "k": "0.9996", "x_0": "500000"}
		if south {
			p["y_0"] = "10000000"
		}
	}
	value := func(key string) (float64, bool) {
		v, err := strconv.ParseFloat(cmp.Or(p[key], p[key+"_0"]), 64)
		return v, err == nil
	}
	lat, _ := value("lat_0")
	factor, scaled := value("k")
	i := slices.IndexFunc(methods, func(m method) bool {
		return m.proj == p["proj"] && m.cf != "" && (m.cf != "polar_stereographic" || math.Abs(lat) == 90)
	})
	if p["proj"] == "lcc" && scaled && factor != 1 || p["proj"] == "geos" || p["nadgrids"] == "@null" {
		i = -1 // CF's parameters would describe another map
	}
	if c.Geographic {
		list = append(list, array.Text("grid_mapping_name", "latitude_longitude"))
	} else if i >= 0 {
		list = append(list, array.Text("grid_mapping_name", methods[i].cf))
	}
	list = append(list, array.Text("crs_wkt", c.WKT))
	if c.Axes[0] == c.Axes[1] {
		number("earth_radius", c.Axes[0])
	} else {
		number("semi_major_axis", c.Axes[0])
		number("semi_minor_axis", c.Axes[1])
	}
	if i < 0 {
		return list
	}
	for pair := range strings.FieldsSeq(methods[i].parameters) {
		key, attribute, _ := strings.Cut(pair, "=")
		if v, ok := value(key); ok && key == "lat_2" {
			first, _ := value("lat_1")
			list = list[:len(list)-1]
			number(attribute, first, v)
		} else if ok {
			number(attribute, v)
		}
	}
	easting, _ := value("x_0")
	northing, _ := value("y_0")
	number("false_easting", easting/c.Metres)
	number("false_northing", northing/c.Metres)
	return list
}
