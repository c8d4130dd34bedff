package granule

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/terasweep/terasweep/internal/format/array"
	"github.com/terasweep/terasweep/reproject/sinusoidal"
)

func isLatitude(v *array.Variable) bool  { return isAngle(v, "north", "latitude", "lat") }
func isLongitude(v *array.Variable) bool { return isAngle(v, "east", "longitude", "lon", "long") }

func isAngle(v *array.Variable, direction string, names ...string) bool {
	units := strings.NewReplacer("_", "", " ", "", "degrees", "degree").Replace(strings.ToLower(v.Attributes.Text("units")))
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
	return &layout{y, x, "axes " + lat.Name + " " + lon.Name, func() (sinusoidal.Source, error) {
		lats, latErr := f.readAll(lat)
		lons, lonErr := f.readAll(lon)
		if err := cmp.Or(latErr, lonErr); err != nil {
			return nil, err
		}
		return sinusoidal.NewLatLon(lats, lons)
	}}, nil
}

func (f *File) swathLayout(v *array.Variable) (*layout, error) {
	// Plain HDF4 files give each data set dimensions of its own, so only the sizes can match.
	same := func(a, b array.Dim) bool { return a == b || f.hdf != nil && a.Size == b.Size }
	for y := range len(v.Dims) - 1 {
		plane := func(is func(*array.Variable) bool) *array.Variable {
			for _, c := range f.coordinates(v) {
				if n := len(c.Dims); n >= 2 && slices.EqualFunc(c.Dims[n-2:], v.Dims[y:y+2], same) && is(c) {
					return c
				}
			}
			return nil
		}
		if lat, lon := plane(isLatitude), plane(isLongitude); lat != nil && lon != nil {
			return &layout{y, y + 1, "planes " + lat.Name + " " + lon.Name, func() (sinusoidal.Source, error) {
				return f.loadSwath(lat, lon, sinusoidal.Geolocation{Rows: v.Dims[y].Size, Cols: v.Dims[y+1].Size})
			}}, nil
		}
	}
	return nil, nil
}

// projectedLayout reads a CF sinusoidal grid, such as this program writes.
func (f *File) projectedLayout(v *array.Variable) (*layout, error) {
	mapping := f.header.Variable(v.Attributes.Text("grid_mapping"))
	if mapping == nil || mapping.Attributes.Text("grid_mapping_name") != "sinusoidal" {
		return nil, nil
	}
	along := func(name string) func(*array.Variable) bool {
		return func(c *array.Variable) bool {
			return c.Attributes.Text("standard_name") == "projection_"+name+"_coordinate"
		}
	}
	northing, y := f.axis(v, along("y"))
	easting, x := f.axis(v, along("x"))
	if northing == nil || easting == nil || x == y || min(v.Dims[x].Size, v.Dims[y].Size) < 2 {
		return nil, nil
	}
	a := mapping.Attributes
	xs, xErr := f.readAll(easting)
	ys, yErr := f.readAll(northing)
	err := cmp.Or(xErr, yErr, checkSinusoidal(a.Number("earth_radius", a.Number("semi_major_axis", sinusoidal.EarthRadius)),
		a.Number("longitude_of_central_meridian", a.Number("longitude_of_projection_origin", 0)), a.Number("false_easting", 0), a.Number("false_northing", 0)))
	if err != nil {
		return nil, err
	}
	r := &sinusoidal.Raster{Cols: len(xs), Rows: len(ys)}
	r.Left, r.Right = edges(xs)
	r.Top, r.Bottom = edges(ys)
	if units := easting.Attributes.Text("units"); !strings.HasPrefix(units, "m") || math.IsNaN(r.Left+r.Top) {
		return nil, fmt.Errorf("the axes of %s are not in even steps of metres", v.Name)
	}
	return rasterLayout(y, x, r)
}

// edges gives the outer edges of evenly spaced centres, or NaN.
func edges(centres []float64) (first, last float64) {
	n := len(centres)
	step := (centres[n-1] - centres[0]) / float64(n-1)
	for i, c := range centres {
		if math.Abs(c-centres[0]-float64(i)*step) > math.Abs(step)/50 {
			return math.NaN(), math.NaN()
		}
	}
	return centres[0] - step/2, centres[n-1] + step/2
}
