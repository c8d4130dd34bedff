package granule

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/terasweep/terasweep/internal/earth/grids"
	"github.com/terasweep/terasweep/internal/format/array"
	"github.com/terasweep/terasweep/internal/format/proj"
	"github.com/terasweep/terasweep/reproject/sinusoidal"
)

var lengths = map[string]float64{
	"m": 1, "meter": 1, "metre": 1, "km": 1000, "kilometer": 1000, "kilometre": 1000,
	"ft": 0.3048, "foot": 0.3048, "feet": 0.3048, "ussurveyfoot": 1200.0 / 3937, "ussurveyfeet": 1200.0 / 3937,
}

// metresIn is the length of a unit such as "km" or "100 km", or 0.
func metresIn(units string) float64 {
	name := strings.TrimLeft(units, "0123456789.")
	factor, _ := strconv.ParseFloat(cmp.Or(strings.TrimSuffix(units, name), "1"), 64)
	return factor * lengths[strings.TrimSuffix(strings.NewReplacer(" ", "", "_", "").Replace(name), "s")]
}

// projectedLayout reads a grid with a CF grid mapping, such as this program writes.
func (f *File) projectedLayout(v *array.Variable) (*layout, error) {
	name, _, _ := strings.Cut(v.Attributes.Text("grid_mapping"), ":") // the extended form goes on to name the axes
	mapping := f.find(name)
	if name == "" || mapping == nil || strings.HasSuffix(mapping.Attributes.Text("grid_mapping_name"), "latitude_longitude") {
		return nil, nil
	}
	along := func(name, other string) func(*array.Variable) bool {
		return func(c *array.Variable) bool {
			a, base := c.Attributes, strings.ToLower(baseName(c.Name))
			named := base == name || base == other || strings.EqualFold(a.Text("axis"), name)
			return strings.HasPrefix(a.Text("standard_name"), "projection_"+name) || named && c.Kind != 0 && !isLatitude(c) && !isLongitude(c)
		}
	}
	northing, y := f.axis(v, along("y", "northing"))
	easting, x := f.axis(v, along("x", "easting"))
	if northing == nil || easting == nil || x == y || min(v.Dims[x].Size, v.Dims[y].Size) < 2 {
		return nil, nil
	}
	l, err := f.mappedLayout(mapping.Attributes, northing, easting, y, x)
	// Latitudes and longitudes for each pixel are better than a guess at the Earth's shape.
	if err != nil || !proj.StatesFigure(mapping.Attributes) && !isMODISMapping(mapping.Attributes) {
		if planes, _ := f.swathLayout(v); planes != nil {
			return planes, nil
		}
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", v.Name, err)
	}
	return l, nil
}

// otherDatumLayout reads even steps of latitude and longitude on another datum than WGS 84, such as ED50.
// A model's sphere is not one, and nor is a datum that lies within a few metres of WGS 84.
func (f *File) otherDatumLayout(v *array.Variable) (*layout, error) {
	const alike = 3 // metres
	mapping := f.find(v.Attributes.Text("grid_mapping"))
	if mapping == nil || mapping.Attributes.Text("grid_mapping_name") != "latitude_longitude" || !proj.StatesDatum(mapping.Attributes) {
		return nil, nil
	}
	lat, y := f.axis(v, isLatitude)
	lon, x := f.axis(v, isLongitude)
	if lat == nil || lon == nil || x == y || min(v.Dims[x].Size, v.Dims[y].Size) < 2 {
		return nil, nil
	}
	crs, crsErr := proj.FromCF(mapping.Attributes, 1)
	if crsErr != nil && mapping.Attributes.Number("semi_major_axis", proj.WGS84.Axes[0]) == proj.WGS84.Axes[0] || crsErr == nil && !crs.Geographic {
		return nil, nil // the axes say enough
	}
	lons, lonErr := f.readAll(lon)
	lats, latErr := f.readAll(lat)
	if err := cmp.Or(crsErr, lonErr, latErr); err != nil {
		return nil, err
	}
	if shift, err := crs.Shift(lons[len(lons)/2], lats[len(lats)/2]); !(shift > alike) {
		return nil, err
	}
	return f.mappedLayout(mapping.Attributes, lat, lon, y, x)
}

func isMODISMapping(a array.Attributes) bool {
	radius := a.Number("earth_radius", a.Number("semi_major_axis", sinusoidal.EarthRadius))
	meridian := a.Number("longitude_of_central_meridian", a.Number("longitude_of_projection_origin", 0))
	return a.Text("grid_mapping_name") == "sinusoidal" && checkSinusoidal(radius, meridian, a.Number("false_easting", 0), a.Number("false_northing", 0)) == nil
}

func (f *File) mappedLayout(mapping array.Attributes, northing, easting *array.Variable, y, x int) (*layout, error) {
	xs, xErr := f.readAll(easting)
	ys, yErr := f.readAll(northing)
	if err := cmp.Or(xErr, yErr); err != nil {
		return nil, err
	}
	units := strings.ToLower(easting.Attributes.Text("units"))
	metres := metresIn(units)
	if strings.HasPrefix(units, "rad") { // a geostationary satellite's scan angles
		metres = mapping.Number("perspective_point_height", 0)
	}
	crs := proj.MODIS
	if !isMODISMapping(mapping) {
		var err error
		if crs, err = proj.FromCF(mapping, cmp.Or(metres, 1)); err != nil {
			return nil, err
		}
	}
	if metres == 0 && units != "" && proj.WKTOf(mapping) == "" && !crs.Geographic {
		return nil, fmt.Errorf("its axes are in %q; give them in m, km or ft, or add crs_wkt to its grid mapping", units)
	}
	unit := cmp.Or(metres, crs.Metres) / crs.Metres
	if math.Abs(unit-1) < 1e-5 { // "ft" is written for the US survey foot too
		unit = 1
	}
	left, right := edges(xs)
	top, bottom := edges(ys)
	if math.IsNaN(left + top) {
		return nil, errors.New("its axes are not in even steps")
	}
	left, right, top, bottom = left*unit, right*unit, top*unit, bottom*unit
	if crs == proj.MODIS {
		return rasterLayout(y, x, &sinusoidal.Raster{Cols: len(xs), Rows: len(ys), Left: left, Top: top, Right: right, Bottom: bottom})
	}
	return affineLayout(y, x, crs, sinusoidal.Projected{
		Cols: len(xs), Rows: len(ys), Origin: [2]float64{left, top},
		Across: [2]float64{(right - left) / float64(len(xs)), 0}, Down: [2]float64{0, (bottom - top) / float64(len(ys))},
	})
}

func affineLayout(y, x int, crs *proj.CRS, p sinusoidal.Projected) (*layout, error) {
	if area := p.Across[0]*p.Down[1] - p.Across[1]*p.Down[0]; area == 0 || area-area != 0 {
		return nil, errors.New("its pixels have no size")
	}
	return &layout{y: y, x: x, key: fmt.Sprint("projected ", p, crs.WKT), crs: crs, load: func() (sinusoidal.Source, error) {
		var err error
		p.Projection, err = crs.Projection()
		p.Metres = crs.Metres
		return &p, err
	}}, nil
}

func (f *File) tiffLayout(v *array.Variable) (*layout, error) {
	if f.tiff == nil {
		return nil, nil
	}
	crs, err := f.tiff.CRS()
	if err != nil {
		return nil, err
	}
	return affineLayout(0, 1, crs, sinusoidal.Projected{Cols: v.Dims[1].Size, Rows: v.Dims[0].Size, Origin: f.tiff.Origin, Across: f.tiff.Across, Down: f.tiff.Down})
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

// MapOf gives the grid of a file's first image that has one, north up.
func MapOf(path string) (*grids.Map, error) {
	f, err := Open(path)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	problem := errors.New("it has no grid that runs along x and y, in even steps but for its latitudes")
	for _, v := range f.header.Variables {
		l, err := f.findLayout(v)
		if err != nil {
			problem = err
		}
		if l == nil || !slices.ContainsFunc([]string{"axes ", "grid ", "projected ", "raster "}, func(kind string) bool { return strings.HasPrefix(l.key, kind) }) {
			continue
		}
		source, err := l.load()
		if err != nil {
			return nil, err
		}
		m := mapOf(source, l.crs)
		if m == nil {
			continue
		}
		// Latitudes and longitudes may be of a kindred datum, such as ETRS89.
		if mapping := f.find(v.Attributes.Text("grid_mapping")); m.CRS == proj.WGS84 && mapping != nil && proj.WKTOf(mapping.Attributes) != "" {
			if crs, err := proj.Parse(proj.WKTOf(mapping.Attributes)); err == nil && crs.Geographic {
				m.CRS = crs
			}
		}
		return m, nil
	}
	return nil, problem
}

func mapOf(source sinusoidal.Source, crs *proj.CRS) *grids.Map {
	upright := func(crs *proj.CRS, cols, rows int, x, y, width, height float64) *grids.Map {
		return &grids.Map{
			CRS: crs, Cols: cols, Rows: rows, Left: min(x, x+float64(cols)*width), Top: max(y, y+float64(rows)*height), Width: math.Abs(width), Height: math.Abs(height),
		}
	}
	switch s := source.(type) {
	case *sinusoidal.Raster:
		return upright(proj.MODIS, s.Cols, s.Rows, s.Left, s.Top, s.Spacing(), (s.Bottom-s.Top)/float64(s.Rows))
	case *sinusoidal.LatLon:
		if w, lats, ok := s.Window(); ok {
			m := upright(proj.WGS84, w.Cols, w.Rows, w.Left, w.Top, w.Width, -w.Height)
			m.Latitudes = lats
			return m
		}
	case *sinusoidal.Projected:
		if s.Across[1] == 0 && s.Down[0] == 0 {
			return upright(crs, s.Cols, s.Rows, s.Origin[0], s.Origin[1], s.Across[0], s.Down[1])
		}
	}
	return nil
}
