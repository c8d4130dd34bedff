// Package tilefile writes a tile's variables as CF netCDF, GeoTIFF, .npy and a quick-look picture.
package tilefile

import (
	"fmt"
	"math"
	"slices"

	"github.com/terasweep/terasweep/internal/earth/calendar"
	"github.com/terasweep/terasweep/internal/format/array"
	"github.com/terasweep/terasweep/internal/format/netcdf"
	"github.com/terasweep/terasweep/reproject/sinusoidal"
)

const version, versionAttribute = 1, "terasweep_tile_version"

// DaysSummed is the attribute of a variable that is a sum over that many days.
const DaysSummed = "days_summed"

// IsTile reports whether this program wrote a file.
func IsTile(global array.Attributes) bool { return global.Find(versionAttribute).Name != "" }

// CheckVersion refuses a file that a later release wrote. Other programs' files pass.
func CheckVersion(global array.Attributes) error {
	if found := global.Number(versionAttribute, version); found > version {
		return fmt.Errorf("the tile is of version %g, and this terasweep reads up to %d; use a newer release", found, version)
	}
	return nil
}

// An Encoding says how values are stored. An integer kind holds (value - Offset) / Scale,
// and Fill for no data. A floating-point kind holds the values, and NaN.
type Encoding struct {
	Kind                array.Kind
	Scale, Offset, Fill float64
}

// A Variable holds physical values by rows from the north, with NaN for no data.
type Variable struct {
	Name       string
	Attributes array.Attributes
	Encoding   Encoding
	LayerName  string // the third dimension, if there are several layers
	Layers     [][]float64
	Wide       bool // its values are words that float32 would round
}

// A Tile is some variables on one grid and date.
type Tile struct {
	Grid       sinusoidal.Grid
	Day        calendar.Day
	Attributes array.Attributes
	Variables  []Variable
}

// Blank returns a layer without data.
func Blank(g sinusoidal.Grid) []float64 { return slices.Repeat([]float64{math.NaN()}, g.Size*g.Size) }

// Reserved lists the names that a tile's own coordinates take.
var Reserved = []string{"x", "y", "time", "crs"}

const wellKnownText = `PROJCS["MODIS Sinusoidal",GEOGCS["MODIS sphere",DATUM["MODIS_sphere",SPHEROID["MODIS sphere",6371007.181,0]],` +
	`PRIMEM["Greenwich",0],UNIT["degree",0.0174532925199433]],PROJECTION["Sinusoidal"],PARAMETER["longitude_of_center",0],` +
	`PARAMETER["false_easting",0],PARAMETER["false_northing",0],UNIT["metre",1],AXIS["Easting",EAST],AXIS["Northing",NORTH]]`

// WriteNetCDF writes all the variables.
func (t *Tile) WriteNetCDF(path string) error {
	y, x := array.Dim{Name: "y", Size: t.Grid.Size}, array.Dim{Name: "x", Size: t.Grid.Size}
	data := []array.Data{
		axis(y, t.Grid.Y), axis(x, t.Grid.X),
		scalar("time", float64(t.Day), array.Text("standard_name", "time"),
			array.Text("units", "days since 1970-01-01"), array.Text("calendar", "proleptic_gregorian")),
		scalar("crs", 0, array.Text("grid_mapping_name", "sinusoidal"), array.Text("crs_wkt", wellKnownText),
			array.Numbers("earth_radius", array.Float64, sinusoidal.EarthRadius),
			array.Numbers("longitude_of_central_meridian", array.Float64, 0), array.Numbers("longitude_of_projection_origin", array.Float64, 0),
			array.Numbers("false_easting", array.Float64, 0), array.Numbers("false_northing", array.Float64, 0)),
	}
	placed := array.Attributes{array.Text("grid_mapping", "crs"), array.Text("coordinates", "time")}
	if t.Day == calendar.Undated {
		data = slices.DeleteFunc(data, func(d array.Data) bool { return d.Name == "time" })
		placed = placed[:1]
	}
	layerSizes := map[string]int{}
	for _, v := range t.Variables {
		dims := []array.Dim{y, x}
		if n := len(v.Layers); n > 1 {
			if size, used := layerSizes[v.LayerName]; used && size != n {
				v.LayerName = v.Name + "_layer"
			}
			layerSizes[v.LayerName] = n
			dims = []array.Dim{{Name: v.LayerName, Size: n}, y, x}
		}
		attributes := slices.Concat(v.Encoding.attributes(), v.Attributes, placed)
		data = append(data, array.Data{
			Variable: array.Variable{Name: v.Name, Kind: v.Encoding.Kind, Dims: dims, Attributes: attributes},
			Values:   v.Encoding.encode(v.Layers),
		})
	}
	global := array.Attributes{array.Text("Conventions", "CF-1.9"), array.Numbers(versionAttribute, array.Int32, version), array.Text("tile", t.Grid.String())}
	if err := netcdf.Write(path, append(global, t.Attributes...), data); err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	return nil
}

func axis(dim array.Dim, centre func(int) float64) array.Data {
	values := make([]float64, dim.Size)
	for i := range values {
		values[i] = centre(i)
	}
	attributes := array.Attributes{array.Text("standard_name", "projection_"+dim.Name+"_coordinate"), array.Text("units", "m")}
	return array.Data{
		Variable: array.Variable{Name: dim.Name, Kind: array.Float64, Dims: []array.Dim{dim}, Attributes: attributes},
		Values:   array.From(array.Float64, values...),
	}
}

func scalar(name string, value float64, attributes ...array.Attribute) array.Data {
	return array.Data{Variable: array.Variable{Name: name, Kind: array.Int32, Attributes: attributes}, Values: array.From(array.Int32, value)}
}

func (e Encoding) attributes() array.Attributes {
	if !e.Kind.IsInteger() {
		return array.Attributes{array.Numbers("_FillValue", e.Kind, math.NaN())}
	}
	attributes := array.Attributes{array.Numbers("_FillValue", e.Kind, e.Fill)}
	if e.Scale != 1 || e.Offset != 0 {
		attributes = append(attributes, array.Numbers("scale_factor", array.Float64, e.Scale), array.Numbers("add_offset", array.Float64, e.Offset))
	}
	return attributes
}

func (e Encoding) encode(layers [][]float64) array.Array {
	stored, at := array.New(e.Kind, len(layers)*len(layers[0])), 0
	buffer, perStep := make([]float64, 4096), 1/e.Scale
	for _, layer := range layers {
		for values := range slices.Chunk(layer, len(buffer)) {
			if e.Kind.IsInteger() {
				for i, v := range values {
					if buffer[i] = math.RoundToEven((v - e.Offset) * perStep); math.IsNaN(v) {
						buffer[i] = e.Fill
					}
				}
				values = buffer[:len(values)]
			}
			stored.Set(at, values)
			at += len(values)
		}
	}
	return stored
}
