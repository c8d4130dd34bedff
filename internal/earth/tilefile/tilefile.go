// Package tilefile writes the variables of a tile or map as CF netCDF, GeoTIFF, .npy and a quick-look picture.
package tilefile

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/terasweep/terasweep/internal/earth/calendar"
	"github.com/terasweep/terasweep/internal/earth/grids"
	"github.com/terasweep/terasweep/internal/format/array"
	"github.com/terasweep/terasweep/internal/format/netcdf"
	"github.com/terasweep/terasweep/internal/format/proj"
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
	// Stored, in a map's block only, may hold the layers already encoded. Each of Layers is then nil.
	Stored []array.Array
}

// A Tile is some variables on one grid and date.
type Tile struct {
	Grid       grids.Grid
	Day        calendar.Day
	Attributes array.Attributes
	Variables  []Variable
}

// Blank returns a layer without data.
func Blank(g grids.Grid) []float64 { return slices.Repeat([]float64{math.NaN()}, g.Cells()) }

// Reserved lists the names that a tile's own coordinates take.
var Reserved = []string{"x", "y", "time", "crs", quickLook}

// WriteNetCDF writes all the variables.
func (t *Tile) WriteNetCDF(path string) error {
	attributes, data := t.header()
	for i, v := range t.Variables {
		data[len(data)-len(t.Variables)+i].Values = v.Encoding.encode(v.Layers)
	}
	if err := netcdf.Write(path, attributes, data); err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	return nil
}

// header gives the coordinates, and then the variables without their values.
func (t *Tile) header() (array.Attributes, []array.Data) {
	cols, rows := t.Grid.Shape()
	y, x, crs := array.Dim{Name: "y", Size: rows}, array.Dim{Name: "x", Size: cols}, t.Grid.CRS()
	data := []array.Data{
		axis(y, crs, t.Grid.Y), axis(x, crs, t.Grid.X),
		scalar("time", float64(t.Day), array.Text("standard_name", "time"),
			array.Text("units", "days since 1970-01-01"), array.Text("calendar", "proleptic_gregorian")),
		scalar("crs", 0, crs.CF()...),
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
		data = append(data, array.Data{Variable: array.Variable{Name: v.Name, Kind: v.Encoding.Kind, Dims: dims, Attributes: attributes}})
	}
	global := array.Attributes{array.Text("Conventions", "CF-1.9"), array.Numbers(versionAttribute, array.Int32, version), array.Text("tile", t.Grid.String())}
	return append(global, t.Attributes...), data
}

func axis(dim array.Dim, crs *proj.CRS, centre func(int) float64) array.Data {
	values := make([]float64, dim.Size)
	for i := range values {
		values[i] = centre(i)
	}
	attributes := array.Attributes{array.Text("standard_name", "projection_"+dim.Name+"_coordinate"), array.Text("units", crs.Unit())}
	if crs.Geographic {
		angle := map[string][2]string{"x": {"longitude", "degrees_east"}, "y": {"latitude", "degrees_north"}}[dim.Name]
		attributes = array.Attributes{array.Text("standard_name", angle[0]), array.Text("units", angle[1]), array.Text("axis", strings.ToUpper(dim.Name))}
	}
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

// Blank returns n stored values without data.
func (e Encoding) Blank(n int) array.Array {
	blank := array.New(e.Kind, n)
	blank.Pack(0, []float64{math.NaN()}, e.Scale, e.Offset, e.Fill)
	for done := e.Kind.Size(); done < len(blank.Bytes); done *= 2 {
		copy(blank.Bytes[done:], blank.Bytes[:done])
	}
	return blank
}

// Decode turns stored values into physical ones, in place.
func (e Encoding) Decode(values []float64) {
	if !e.Kind.IsInteger() {
		return
	}
	for i, v := range values {
		if values[i] = v*e.Scale + e.Offset; v == e.Fill {
			values[i] = math.NaN()
		}
	}
}

func (e Encoding) encode(layers [][]float64) array.Array {
	stored := array.New(e.Kind, len(layers)*len(layers[0]))
	for i, layer := range layers {
		stored.Pack(i*len(layer), layer, e.Scale, e.Offset, e.Fill)
	}
	return stored
}
