package granule

import (
	"fmt"
	"slices"
	"strings"

	"gonum.org/v1/gonum/floats"

	"github.com/terasweep/terasweep/internal/format/array"
	"github.com/terasweep/terasweep/reproject/sinusoidal"
)

func isLatitude(v *array.Variable) bool  { return isAngle(v, "north", "latitude", "lat") }
func isLongitude(v *array.Variable) bool { return isAngle(v, "east", "longitude", "lon", "long") }

// angleUnits has one spelling, such as "degreeeast" or "degreee".
func angleUnits(v *array.Variable) string {
	return strings.NewReplacer("_", "", " ", "", "degrees", "degree").Replace(strings.ToLower(v.Attributes.Text("units")))
}

// countEastwards turns the values of longitudes in degrees_west, and leaves any others.
func countEastwards(lon *array.Variable, lons []float64) error {
	if units := angleUnits(lon); units != "degreewest" && units != "degreew" {
		return nil
	}
	// Such units are often only a label on longitudes that are negative in the west.
	if slices.ContainsFunc(lons, func(degrees float64) bool { return degrees < 0 }) {
		return fmt.Errorf("%s is negative in %s, which could mean either hemisphere; state it in degrees_east", lon.Name, lon.Attributes.Text("units"))
	}
	floats.Scale(-1, lons)
	return nil
}

func isAngle(v *array.Variable, direction string, names ...string) bool {
	units := angleUnits(v)
	// Rotated and projected axes are sometimes named lat and lon.
	standard := v.Attributes.Text("standard_name")
	if strings.HasPrefix(standard, "grid_") || strings.HasPrefix(standard, "projection_") || slices.Contains([]string{"m", "km", "meters", "metres", "rad", "radian", "radians"}, units) {
		return false
	}
	return v.Kind != 0 && (units == "degree"+direction || units == "degree"+direction[:1] ||
		standard == names[0] || slices.Contains(names, strings.ToLower(baseName(v.Name))))
}

// coordinates lists the variables that may describe v, with those that it names first.
func (f *File) coordinates(v *array.Variable) (list []*array.Variable) {
	for name := range strings.FieldsSeq(v.Attributes.Text("coordinates")) {
		if c := f.find(baseName(name)); c != nil {
			list = append(list, c)
		}
	}
	return append(list, f.header.Variables...)
}

// axis finds a variable of one dimension, which is also dimension i of v.
func (f *File) axis(v *array.Variable, wanted func(*array.Variable) bool) (axis *array.Variable, i int) {
	for _, c := range f.coordinates(v) {
		if len(c.Dims) == 1 && slices.Contains(v.Dims, c.Dims[0]) && wanted(c) {
			return c, slices.Index(v.Dims, c.Dims[0])
		}
	}
	return nil, -1
}

func (f *File) latLonLayout(v *array.Variable) (*layout, error) {
	lat, y := f.axis(v, isLatitude)
	lon, x := f.axis(v, isLongitude)
	if lat == nil || lon == nil || x == y {
		return nil, nil
	}
	if n := lon.Dims[0].Size; n > MaxPixels {
		return nil, fmt.Errorf("%s claims %d columns, over the limit of %d pixels", v.Name, n, MaxPixels)
	}
	lons, err := f.readAll(lon)
	if err != nil {
		return nil, err
	}
	roll := firstColumn(lons)
	return &layout{y: y, x: x, roll: roll, key: "axes " + lat.Name + " " + lon.Name, load: func() (sinusoidal.Source, error) {
		lats, err := f.readAll(lat)
		if err != nil {
			return nil, err
		}
		return sinusoidal.NewLatLon(lats, slices.Concat(lons[roll:], lons[:roll]))
	}}, nil
}
