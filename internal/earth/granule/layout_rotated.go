package granule

import (
	"cmp"
	"fmt"
	"math"

	"github.com/terasweep/terasweep/internal/format/array"
	"github.com/terasweep/terasweep/reproject/sinusoidal"
)

// rotatedLayout reads a grid whose axes are angles about another pole (CF appendix F).
// It has the say over axes that are merely named lat and lon.
func (f *File) rotatedLayout(v *array.Variable) (*layout, error) {
	mapping := f.header.Variable(v.Attributes.Text("grid_mapping"))
	if mapping == nil || mapping.Attributes.Text("grid_mapping_name") != "rotated_latitude_longitude" {
		return nil, nil
	}
	if l, err := f.swathLayout(v); l != nil || err != nil {
		return l, err
	}
	along := func(angle string, is func(*array.Variable) bool) (*array.Variable, int) {
		return f.axis(v, func(c *array.Variable) bool {
			return c.Attributes.Text("standard_name") == "grid_"+angle || baseName(c.Name) == "r"+angle[:3] || is(c)
		})
	}
	lat, y := along("latitude", isLatitude)
	lon, x := along("longitude", isLongitude)
	a := mapping.Attributes
	poleLat, poleLon := a.Number("grid_north_pole_latitude", math.NaN()), a.Number("grid_north_pole_longitude", math.NaN())
	if lat == nil || lon == nil || x == y || math.IsNaN(poleLat+poleLon) {
		return nil, fmt.Errorf("%s is on a rotated grid whose axes or pole are not given; add its true latitudes and longitudes", v.Name)
	}
	return &layout{y: y, x: x, key: "rotated " + lat.Name + " " + lon.Name, load: func() (sinusoidal.Source, error) {
		const degree = math.Pi / 180
		lats, latErr := f.readAll(lat)
		lons, lonErr := f.readAll(lon)
		if err := cmp.Or(latErr, lonErr); err != nil {
			return nil, err
		}
		sinPole, cosPole := math.Sincos(poleLat * degree)
		turn := a.Number("north_pole_grid_longitude", 0)
		f.sourceBytes += 12 * len(lats) * len(lons)
		return sinusoidal.NewSwath(sinusoidal.Geolocation{Rows: len(lats), Cols: len(lons), Read: func(row int, lat, lon []float64) {
			sinLat, cosLat := math.Sincos(lats[row] * degree)
			for col := range lons {
				sinLon, cosLon := math.Sincos((lons[col] - turn) * degree)
				lat[col] = math.Asin(min(max(sinPole*sinLat+cosPole*cosLat*cosLon, -1), 1)) / degree
				lon[col] = math.Remainder(poleLon+180+math.Atan2(cosLat*sinLon, sinPole*cosLat*cosLon-cosPole*sinLat)/degree, 360)
			}
		}}), nil
	}}, nil
}
