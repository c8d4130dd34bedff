// Package derive makes a tile-day's derived quantities from its products' tiles.
package derive

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/terasweep/terasweep/internal/earth/calendar"
	"github.com/terasweep/terasweep/internal/earth/et"
	"github.com/terasweep/terasweep/internal/earth/granule"
	"github.com/terasweep/terasweep/internal/earth/grids"
	"github.com/terasweep/terasweep/internal/earth/tilefile"
	"github.com/terasweep/terasweep/internal/format/array"
	"github.com/terasweep/terasweep/reproject/sinusoidal"
)

// A Source is a product's variable or, if Product is "", a Constant in the models' units.
type Source struct {
	Product, Variable string  `json:",omitempty"`
	Constant          float64 `json:",omitempty"`
	Speed             bool    `json:",omitempty"` // the variable is a wind's speed, and stands for either of two equal components
}

// ET is the built-in evapotranspiration. A cell takes each input from the first of its sources that has a value there.
type ET struct {
	Models     []et.Model
	Sources    [et.Inputs][]Source
	WindHeight float64
}

// Setup says which inputs have a source.
func (e ET) Setup() *et.Setup {
	s := &et.Setup{WindHeight: e.WindHeight}
	for i, sources := range e.Sources {
		s.Given[i] = len(sources) > 0
	}
	return s
}

// filledName is the variable that has a bit for each input, set where its first source had a gap that a later one filled.
const filledName = "filled"

// Variables lists those of the result.
func (e ET) Variables() (names []string) {
	for _, m := range e.Models {
		name, _ := m.Variable()
		names = append(names, name)
	}
	return append(names, filledName)
}

// A TileDay is one tile to derive.
type TileDay struct {
	ET
	Tile     sinusoidal.Tile
	Size     int
	Day      calendar.Day
	Products []string // those that have a tile
	Formats  []tilefile.Format
	Map      *grids.Map `json:",omitempty"`
}

// Run reads the products' tiles, and writes the outputs that [tilefile.Paths] lists. It tells
// reading each file's path before it touches the file, and "" afterwards.
func (t TileDay) Run(tiles, outputs []string, reading func(path string)) error {
	grid := grids.Grid{Tile: t.Tile, Size: t.Size, Map: t.Map}
	in := gathered{filled: make([]float64, grid.Cells())}
	files := make([]*granule.File, len(tiles))
	for i, path := range tiles {
		reading(path)
		file, err := granule.OpenTile(path, grid)
		if err != nil {
			return err
		}
		defer file.Close()
		files[i] = file
	}
	for i, sources := range t.Sources {
		for k, s := range sources {
			if s.Product == "" {
				in.add(et.Input(i), k, 0, slices.Repeat([]float64{s.Constant}, len(in.filled)), et.Conversion{Scale: 1})
			} else if at := slices.Index(t.Products, s.Product); at >= 0 {
				reading(tiles[at])
				if err := in.read(et.Input(i), k, files[at], s); err != nil {
					return err
				}
			}
		}
	}
	reading("")
	tile := tilefile.Tile{Grid: grid, Day: t.Day}
	layers, err := t.evaluate(grid, &in)
	if err != nil {
		return err
	}
	for i, layer := range layers {
		name, description := t.Models[i].Variable()
		tile.Variables = append(tile.Variables, tilefile.Variable{
			Name: name, Layers: [][]float64{layer}, Encoding: tilefile.Encoding{Kind: array.Float32},
			Attributes: array.Attributes{array.Text("long_name", description), array.Text("units", "mm day-1"), array.Text("ancillary_variables", filledName)},
		})
	}
	tile.Variables = append(tile.Variables, flags(in.filled))
	_, err = tile.Write(outputs, t.Formats)
	return err
}

// gathered holds the inputs in the models' units.
type gathered struct {
	values [et.Inputs][]float32 // nil for an input without data
	filled []float64
}

func (g *gathered) read(input et.Input, rank int, file *granule.File, s Source) error {
	if !file.Has(s.Variable) { // none of the day's granules had it
		return nil
	}
	field, units, err := file.ReadWhole(s.Variable)
	if err != nil {
		return err
	}
	conversion, err := input.Conversion(units)
	if err != nil {
		return err
	}
	if s.Speed {
		conversion.Scale /= math.Sqrt2
	}
	for first, values := range granule.InOrder(field.Layers[0], len(g.filled)) {
		g.add(input, rank, first, values, conversion)
	}
	return nil
}

// add fills an input's gaps, from cell first on, with the values of its rank-th source.
func (g *gathered) add(input et.Input, rank, first int, values []float64, c et.Conversion) {
	if g.values[input] == nil {
		g.values[input] = slices.Repeat([]float32{float32(math.NaN())}, len(g.filled))
	}
	have, filled := g.values[input][first:], g.filled[first:]
	for i, v := range values {
		if math.IsNaN(float64(have[i])) && !math.IsNaN(v) {
			if have[i] = float32(v*c.Scale + c.Offset); rank > 0 {
				filled[i] += float64(int(1) << input)
			}
		}
	}
}

func (t TileDay) evaluate(grid grids.Grid, in *gathered) (layers [][]float64, err error) {
	for range t.Models {
		layers = append(layers, tilefile.Blank(grid))
	}
	evaluate, out := t.Setup().Evaluator(t.Models), make([]float64, len(t.Models))
	var here [et.Inputs]float64
	for i := range here {
		here[i] = math.NaN()
	}
	dayOfYear, sunLat, sun := t.Day.Time().YearDay(), math.NaN(), et.Sun{}
	err = grid.Centres(func(row int, _, lats []float64) {
		for col, lat := range lats {
			cell := row*len(lats) + col
			if math.IsNaN(lat) {
				continue
			} else if !(math.Abs(lat-sunLat) < 1e-7) {
				sunLat, sun = lat, et.SunAt(lat, dayOfYear)
			}
			for i, values := range &in.values {
				if values != nil {
					here[i] = float64(values[cell])
				}
			}
			evaluate(&here, sun, out)
			for i, v := range out {
				layers[i][cell] = v
			}
		}
	})
	for cell := range in.filled {
		if !slices.ContainsFunc(layers, func(layer []float64) bool { return !math.IsNaN(layer[cell]) }) {
			in.filled[cell] = math.NaN()
		}
	}
	return layers, err
}

func flags(filled []float64) tilefile.Variable {
	masks := make([]float64, et.Inputs)
	for i := range masks {
		masks[i] = float64(int(1) << i)
	}
	return tilefile.Variable{
		Name: filledName, Layers: [][]float64{filled}, Encoding: tilefile.Encoding{Kind: array.Int32, Scale: 1, Fill: -1},
		Attributes: array.Attributes{
			array.Text("long_name", "inputs whose gap was filled from a later source"),
			array.Numbers("flag_masks", array.Int32, masks...), array.Text("flag_meanings", strings.Join(et.InputNames, " ")),
		},
	}
}

// CheckOutput reports whether a file that the user's command wrote holds images of a tile.
func CheckOutput(path string, grid grids.Grid) error {
	file, err := granule.OpenTile(path, grid)
	if err != nil {
		return err
	}
	defer file.Close()
	names := file.TileImages()
	if len(names) == 0 {
		cols, rows := grid.Shape()
		return fmt.Errorf("it has no variable of %d by %d cells", rows, cols)
	}
	for _, name := range names {
		if _, _, err := file.ReadWhole(name); err != nil {
			return err
		}
	}
	return nil
}
