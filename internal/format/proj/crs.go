// Package proj knows coordinate reference systems, through the PROJ library, which it loads on first
// use. It also translates them to and from CF's grid mappings and GeoTIFF's keys.
package proj

/*
#cgo CFLAGS: -Werror=incompatible-pointer-types
#include "binding.h"
*/
import "C"

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"sync"
	"unsafe"

	"github.com/terasweep/terasweep/internal/format/clib"
	"github.com/terasweep/terasweep/reproject/sinusoidal"
)

var library = clib.Library{
	Name:     "PROJ",
	Packages: "libproj-dev (Debian) or proj (conda-forge)",
	Files:    []string{"libproj.so", "libproj.so.25", "libproj.so.22"},
	Bind:     func(handle unsafe.Pointer) string { return C.GoString(C.bind_proj(handle)) },
}

// inUse guards PROJ's default context, which any one thread may use.
var inUse sync.Mutex

func load() error { return library.Do(func() error { return nil }) }

func cString(s string) *C.char { return (*C.char)(clib.String(s)) }

// A CRS is a geographic or projected system, with x or longitude first.
type CRS struct {
	Name, WKT  string
	EPSG       int    `json:",omitempty"`
	Definition string // as a PROJ string, which may leave the datum out
	ESRI       string `json:",omitempty"` // that dialect of WKT, if there is no EPSG code
	Geographic bool
	Metres     float64    // in a unit; for degrees, along a meridian
	Axes       [2]float64 // the ellipsoid's semi-major and semi-minor
	Area       [4]float64 // where it is meant to be used: west, south, east and north
}

const metresPerDegree = sinusoidal.EarthRadius * math.Pi / 180

var world = [4]float64{-180, -90, 180, 90}

// The two commonest systems need no PROJ, which takes longer to load than a tile to resample.
var (
	WGS84 = &CRS{
		Name: "WGS 84", EPSG: 4326, Definition: "+proj=longlat +datum=WGS84", Geographic: true,
		Metres: metresPerDegree, Axes: [2]float64{6378137, 6356752.314245179}, Area: world,
		WKT: `GEOGCS["WGS 84",DATUM["WGS_1984",SPHEROID["WGS 84",6378137,298.257223563,AUTHORITY["EPSG","7030"]],AUTHORITY["EPSG","6326"]],` +
			`PRIMEM["Greenwich",0,AUTHORITY["EPSG","8901"]],UNIT["degree",0.0174532925199433,AUTHORITY["EPSG","9122"]],` +
			`AXIS["Latitude",NORTH],AXIS["Longitude",EAST],AUTHORITY["EPSG","4326"]]`,
	}
	MODIS = &CRS{
		Name: "MODIS Sinusoidal", Definition: "+proj=sinu +lon_0=0 +x_0=0 +y_0=0 +R=6371007.181 +units=m",
		Metres: 1, Axes: [2]float64{sinusoidal.EarthRadius, sinusoidal.EarthRadius}, Area: world,
		WKT: `PROJCS["MODIS Sinusoidal",GEOGCS["MODIS sphere",DATUM["MODIS_sphere",SPHEROID["MODIS sphere",6371007.181,0]],` +
			`PRIMEM["Greenwich",0],UNIT["degree",0.0174532925199433]],PROJECTION["Sinusoidal"],PARAMETER["longitude_of_center",0],` +
			`PARAMETER["false_easting",0],PARAMETER["false_northing",0],UNIT["metre",1],AXIS["Easting",EAST],AXIS["Northing",NORTH]]`,
	}
)

var parsed = map[string]*CRS{"EPSG:4326": WGS84, "WGS84": WGS84, WGS84.WKT: WGS84, MODIS.WKT: MODIS}

// Parse reads whatever PROJ takes: an authority's code, a PROJ string, WKT, PROJJSON or an exact name. A bare number is EPSG's.
func Parse(text string) (*CRS, error) {
	text = strings.TrimSpace(text)
	if code := strings.TrimLeft(strings.TrimPrefix(strings.ToUpper(text), "EPSG"), ": "); code != "" && strings.Trim(code, "0123456789") == "" {
		text = "EPSG:" + code
	}
	inUse.Lock()
	defer inUse.Unlock()
	if c := parsed[text]; c != nil {
		return c, nil
	}
	if err := load(); err != nil {
		return nil, err
	}
	full := text
	if !strings.ContainsAny(text, "[{") && strings.Contains(text, "=") && !strings.Contains(text, "type=crs") {
		full += " +type=crs"
	}
	object := C.dl_proj_create(nil, cString(full))
	defer C.dl_proj_destroy(object)
	// PROJ takes any word for the first name that holds it.
	if object == nil || !strings.ContainsAny(text, ":=[{") && !strings.EqualFold(C.GoString(C.dl_proj_get_name(object)), text) {
		if C.dl_proj_context_get_database_path(nil) == nil {
			return nil, errors.New("PROJ cannot find its database; set PROJ_DATA to the folder that holds proj.db")
		}
		return nil, fmt.Errorf("PROJ does not know %.80q; give a code such as EPSG:4326, a PROJ string or WKT", text)
	}
	c, err := describe(object)
	if err != nil {
		return nil, fmt.Errorf("%.80q %w", text, err)
	}
	parsed[text] = c
	return c, nil
}

func describe(object *C.PJ) (*CRS, error) {
	if C.dl_proj_get_type(object) == C.PJ_TYPE_COMPOUND_CRS {
		horizontal := C.dl_proj_crs_get_sub_crs(nil, object, 0)
		defer C.dl_proj_destroy(horizontal)
		return describe(horizontal)
	}
	plain := object
	if C.dl_proj_get_type(object) == C.PJ_TYPE_BOUND_CRS {
		plain = C.dl_proj_get_source_crs(nil, object)
		defer C.dl_proj_destroy(plain)
	}
	c := &CRS{Name: C.GoString(C.dl_proj_get_name(plain)), WKT: C.GoString(C.one_line_wkt(object, C.PJ_WKT2_2019)), Area: world}
	kind := C.dl_proj_get_type(plain)
	c.Geographic = kind == C.PJ_TYPE_GEOGRAPHIC_2D_CRS || kind == C.PJ_TYPE_GEOGRAPHIC_3D_CRS
	c.Definition = C.GoString(C.dl_proj_as_proj_string(nil, object, C.PJ_PROJ_4, nil))
	if !c.Geographic && kind != C.PJ_TYPE_PROJECTED_CRS || c.Geographic && c.parameters()["proj"] != "longlat" {
		return nil, errors.New("is neither a map projection nor plain longitude and latitude")
	}
	axes, ellipsoid := C.dl_proj_crs_get_coordinate_system(nil, plain), C.dl_proj_get_ellipsoid(nil, plain)
	defer C.dl_proj_destroy(axes)
	defer C.dl_proj_destroy(ellipsoid)
	var unit, major, minor, west, south, east, north C.double
	C.dl_proj_cs_get_axis_info(nil, axes, 0, nil, nil, nil, &unit, nil, nil, nil)
	C.dl_proj_ellipsoid_get_parameters(nil, ellipsoid, &major, &minor, nil, nil)
	c.Metres, c.Axes = float64(unit), [2]float64{float64(major), float64(minor)}
	if c.Geographic {
		if math.Abs(c.Metres-math.Pi/180) > 1e-9 {
			return nil, errors.New("has angles that are not in degrees")
		}
		c.Metres = metresPerDegree
	}
	if C.dl_proj_get_area_of_use(nil, plain, &west, &south, &east, &north, nil) != 0 && west >= -180 {
		c.Area = [4]float64{float64(west), float64(south), float64(east), float64(north)}
	}
	if C.GoString(C.dl_proj_get_id_auth_name(plain, 0)) == "EPSG" {
		c.EPSG, _ = strconv.Atoi(C.GoString(C.dl_proj_get_id_code(plain, 0)))
	}
	if c.EPSG == 0 {
		c.ESRI = C.GoString(C.one_line_wkt(plain, C.PJ_WKT1_ESRI))
	}
	if c.Name == "unknown" {
		c.Name = strings.TrimSuffix(c.Definition, " +no_defs +type=crs")
	}
	return c, nil
}

// parameters are those of the PROJ string.
func (c *CRS) parameters() map[string]string {
	all := map[string]string{}
	for word := range strings.FieldsSeq(c.Definition) {
		key, value, _ := strings.Cut(strings.TrimPrefix(word, "+"), "=")
		all[key] = value
	}
	return all
}

// Unit names that of x and y.
func (c *CRS) Unit() string {
	switch {
	case c.Geographic:
		return "degrees"
	case c.Metres == 1:
		return "m"
	case c.Metres == 1000:
		return "km"
	case c.Metres == 0.3048:
		return "ft"
	case math.Abs(c.Metres-1200.0/3937) < 1e-12:
		return "US_survey_foot"
	}
	return fmt.Sprint(c.Metres, " m")
}

// Near reports whether a point lies within some degrees of where the system is meant to be used.
func (c *CRS) Near(lon, lat, degrees float64) bool {
	west, south, east, north := c.Area[0], c.Area[1], c.Area[2], c.Area[3]
	if east < west {
		east += 360
	}
	return lat >= south-degrees && lat <= north+degrees && math.Abs(math.Remainder(lon-(west+east)/2, 360)) <= (east-west)/2+degrees
}

var projections = map[string]sinusoidal.Projection{WGS84.WKT: sinusoidal.Geographic{}, MODIS.WKT: sinusoidal.MODIS{}}

// Projection converts to and from WGS 84, by the best shift of datum that PROJ has.
func (c *CRS) Projection() (sinusoidal.Projection, error) {
	inUse.Lock()
	defer inUse.Unlock()
	if p := projections[c.WKT]; p != nil {
		return p, nil
	}
	if err := load(); err != nil {
		return nil, err
	}
	from, to := C.dl_proj_create(nil, cString(c.WKT)), C.dl_proj_create(nil, cString("EPSG:4326"))
	defer C.dl_proj_destroy(from)
	defer C.dl_proj_destroy(to)
	t := &transformation{crs: c}
	if from != nil && to != nil {
		if operation := C.best_operation(from, to); operation != nil {
			t.operation = C.dl_proj_normalize_for_visualization(nil, operation)
			C.dl_proj_destroy(operation)
		}
	}
	if t.operation == nil {
		return nil, fmt.Errorf("PROJ finds no way from %s to longitudes and latitudes on the Earth", c.Name)
	}
	p := c.parameters()
	t.meridian, _ = strconv.ParseFloat(p["lon_0"], 64)
	if zone, err := strconv.Atoi(p["zone"]); err == nil {
		t.meridian = float64(6*zone - 183)
	}
	if c.Geographic {
		t.period = 360
	} else if slices.Contains([]string{"merc", "webmerc", "eqc", "cea", "mill"}, p["proj"]) {
		x := []float64{t.meridian, t.meridian + 90}
		t.apply(C.PJ_INV, x, []float64{0, 0})
		t.period = 4 * (x[1] - x[0])
	}
	projections[c.WKT] = t
	return t, nil
}

// Shift is how many metres a point of a geographic system lies from the one with the same numbers in WGS 84.
func (c *CRS) Shift(lon, lat float64) (float64, error) {
	projection, err := c.Projection()
	if err != nil {
		return 0, err
	}
	x, y := []float64{lon}, []float64{lat}
	projection.ToLonLat(x, y)
	return metresPerDegree * math.Hypot(math.Remainder(x[0]-lon, 360)*math.Cos(lat*math.Pi/180), y[0]-lat), nil
}

type transformation struct {
	crs              *CRS
	operation        *C.PJ
	meridian, period float64
}

func (t *transformation) apply(direction C.PJ_DIRECTION, x, y []float64) {
	if len(x) == 0 {
		return
	}
	n := C.size_t(len(x))
	C.dl_proj_trans_generic(t.operation, direction, (*C.double)(&x[0]), 8, n, (*C.double)(&y[0]), 8, n, nil, 0, 0, nil, 0, 0)
	for i := range x {
		if sum := x[i] + y[i]; sum-sum != 0 {
			x[i], y[i] = math.NaN(), math.NaN()
		}
	}
}

// ToLonLat goes there and back, since many projections give a place even to points beyond their outline.
func (t *transformation) ToLonLat(x, y []float64) {
	const astray = 1000 // metres, far more than two shifts of datum differ by
	inUse.Lock()
	defer inUse.Unlock()
	givenX, givenY := slices.Clone(x), slices.Clone(y)
	t.apply(C.PJ_FWD, x, y)
	backX, backY := slices.Clone(x), slices.Clone(y)
	t.apply(C.PJ_INV, backX, backY)
	for i := range x {
		dx := backX[i] - givenX[i]
		if t.period > 0 {
			dx = math.Remainder(dx, t.period)
		}
		if !(math.Hypot(dx, backY[i]-givenY[i])*t.crs.Metres < astray) || math.Abs(y[i]) > 90+1e-9 {
			x[i], y[i] = math.NaN(), math.NaN()
		}
	}
}

func (t *transformation) FromLonLat(lon, lat []float64) {
	inUse.Lock()
	defer inUse.Unlock()
	t.apply(C.PJ_INV, lon, lat)
}

func (t *transformation) Seam() (meridian, period float64) { return t.meridian, t.period }
