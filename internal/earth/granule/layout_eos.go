package granule

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/terasweep/terasweep/internal/format/array"
	"github.com/terasweep/terasweep/internal/format/hdfeos"
	"github.com/terasweep/terasweep/reproject/sinusoidal"
)

func (f *File) eosLayout(v *array.Variable) (*layout, error) {
	for _, grid := range f.structure.Grids {
		if dims := dimsIn(grid.Fields, v); dims != nil && !f.ownedByAnother(v, grid.Name) {
			return gridLayout(v, dims, grid)
		}
	}
	for _, swath := range f.structure.Swaths {
		if dims := dimsIn(slices.Concat(swath.Fields, swath.GeoFields), v); dims != nil && !f.ownedByAnother(v, swath.Name) {
			return f.eosSwathLayout(v, dims, swath), nil
		}
	}
	return nil, nil
}

// ownedByAnother tells apart fields of one name in two grids: in HDF4 their dimensions
// are named "XDim:grid", and in HDF5 they lie in the grid's group.
func (f *File) ownedByAnother(v *array.Variable, grid string) bool {
	if f.hdf == nil {
		return !strings.Contains("/"+v.Name, "/"+grid+"/")
	}
	_, owner, _ := strings.Cut(v.Dims[0].Name, ":")
	return owner != grid && slices.ContainsFunc(f.structure.Grids, func(g hdfeos.Grid) bool { return g.Name == owner })
}

func dimsIn(fields []hdfeos.Field, v *array.Variable) []string {
	for _, field := range fields {
		if (field.Name == v.Name || strings.HasSuffix(v.Name, "Fields/"+field.Name)) && len(field.Dims) == len(v.Dims) {
			return field.Dims
		}
	}
	return nil
}

func gridLayout(v *array.Variable, dims []string, g hdfeos.Grid) (*layout, error) {
	y, x := slices.Index(dims, "YDim"), slices.Index(dims, "XDim")
	switch {
	case y < 0 || x < 0:
		return nil, nil
	case v.Dims[y].Size != g.Rows || v.Dims[x].Size != g.Cols:
		return nil, fmt.Errorf("%s has the shape %v, but StructMetadata.0 gives its grid %d by %d", v.Name, v.Shape(), g.Rows, g.Cols)
	case g.Origin != "" && g.Origin != "HDFE_GD_UL":
		return nil, fmt.Errorf("the grid %s starts at the corner %s; only HDFE_GD_UL is supported", g.Name, g.Origin)
	case g.Projection == hdfeos.Geographic:
		return &layout{y: y, x: x, key: "grid " + g.Name, load: func() (sinusoidal.Source, error) {
			return sinusoidal.NewLatLon(centres(g.UpperLeft[1], g.LowerRight[1], g.Rows), centres(g.UpperLeft[0], g.LowerRight[0], g.Cols))
		}}, nil
	case g.Projection != hdfeos.Sinusoidal:
		return nil, fmt.Errorf("the grid %s has the projection %s; only sinusoidal and geographic grids are supported", g.Name, g.Projection)
	}
	p := append(slices.Clone(g.Parameters), make([]float64, 8)...)
	if err := checkSinusoidal(p[0], p[4], p[6], p[7]); err != nil {
		return nil, err
	}
	return rasterLayout(y, x, &sinusoidal.Raster{
		Cols: g.Cols, Rows: g.Rows, Left: g.UpperLeft[0], Top: g.UpperLeft[1], Right: g.LowerRight[0], Bottom: g.LowerRight[1],
	})
}

func checkSinusoidal(radius, meridian, easting, northing float64) error {
	if math.Abs(radius-sinusoidal.EarthRadius) > 1 || meridian != 0 || easting != 0 || northing != 0 {
		return fmt.Errorf("the sinusoidal grid has the radius %.3f, meridian %g and false origin (%g, %g); only MODIS's is supported", radius, meridian, easting, northing)
	}
	return nil
}

func centres(from, to float64, n int) []float64 {
	values := make([]float64, n)
	for i := range values {
		values[i] = from + (to-from)*(float64(i)+0.5)/float64(n)
	}
	return values
}

func (f *File) eosSwathLayout(v *array.Variable, dims []string, swath hdfeos.Swath) *layout {
	geolocation := func(name string) *array.Variable {
		for _, c := range f.header.Variables {
			if strings.EqualFold(baseName(c.Name), name) && !f.ownedByAnother(c, swath.Name) {
				return c
			}
		}
		return nil
	}
	lat, lon := geolocation("Latitude"), geolocation("Longitude")
	if lat == nil || lon == nil || !slices.Equal(lat.Shape(), lon.Shape()) || slices.Contains(lat.Shape(), 0) {
		return nil
	}
	geo := dimsIn(swath.GeoFields, lat)
	if len(geo) != 2 {
		return nil
	}
	y, along := f.tiesFor(dims, swath, geo[0], lat.Dims[0].Size)
	x, across := f.tiesFor(dims, swath, geo[1], lat.Dims[1].Size)
	if y < 0 || x < 0 {
		y, x, along, across = unmappedTies(v.Shape(), lat.Shape())
	}
	if y < 0 || y == x || along.Count == 0 && v.Dims[y].Size != lat.Dims[0].Size || across.Count == 0 && v.Dims[x].Size != lat.Dims[1].Size {
		return nil
	}
	g := sinusoidal.Geolocation{Rows: v.Dims[y].Size, Cols: v.Dims[x].Size, Along: along, Across: across}
	if IsMODIS(f.shortName) && along.Step > 1 {
		// A scan is 10 km long and 1354 pixels of 1 km wide, which tells how far apart the ties are.
		g.TiesPerScan = int(math.Round(10 * float64(lat.Dims[1].Size) / 1354))
		if along.Step == 5 {
			g.TiesPerScan = 2
		}
	}
	key := fmt.Sprint("swath ", lat.Name, g.Rows, g.Cols, along, across)
	return &layout{y: y, x: x, key: key, load: func() (sinusoidal.Source, error) { return f.loadSwath(lat, lon, nil, g) }}
}

// tiesFor finds the dimension of a field that a dimension of the geolocation is, or maps to.
func (f *File) tiesFor(dims []string, swath hdfeos.Swath, geo string, count int) (int, sinusoidal.Ties) {
	if i := slices.Index(dims, geo); i >= 0 {
		return i, sinusoidal.Ties{}
	}
	for _, m := range swath.Maps {
		i, offset, step := slices.Index(dims, m.Data), float64(m.Offset), float64(m.Increment)
		switch {
		case i < 0 || m.Geo != geo || step == 0:
		case step > 0:
			offset += f.header.Attributes.Number("HDFEOS_FractionalOffset_"+m.Data+"_"+swath.Name, 0)
			return i, sinusoidal.Ties{Count: count, Offset: offset, Step: step}
		default:
			return i, sinusoidal.Ties{Count: count, Offset: math.Abs(offset) / step, Step: -1 / step}
		}
	}
	return -1, sinusoidal.Ties{}
}

// unmappedTies places a field that is k times as fine as the geolocation but has no
// dimension map, such as MOD04's 500 m cloud mask: each tie is the centre of k by k pixels.
func unmappedTies(shape, ties []int) (y, x int, along, across sinusoidal.Ties) {
	for y := range len(shape) - 1 {
		if k := shape[y] / ties[0]; k >= 2 && shape[y+1]/k == ties[1] {
			along = sinusoidal.Ties{Count: ties[0], Offset: float64(k-1) / 2, Step: float64(k)}
			across = along
			across.Count = ties[1]
			return y, y + 1, along, across
		}
	}
	return -1, -1, along, across
}
