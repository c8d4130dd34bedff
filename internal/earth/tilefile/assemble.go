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
	"github.com/terasweep/terasweep/reproject/sinusoidal"
)

// An Assembly joins blocks into their map. It moves their chunks as they are wherever it can.
type Assembly struct {
	Grid    grids.Grid // of the whole map
	Day     calendar.Day
	Blocks  []sinusoidal.Tile
	Foreign bool // a user's command wrote them, in any layout
}

// Assembled says what a map holds.
type Assembled struct {
	Variables []string
	Scale     Scale
}

// A blockFile is what a block's header says.
type blockFile struct {
	path      string
	grid      grids.Grid
	variables []Variable
}

// Run reads a file for each block, and writes the outputs that [Paths] lists without formats.
func (a Assembly) Run(paths, outputs []string) (made Assembled, err error) {
	whole := &Tile{Grid: a.Grid, Day: a.Day}
	blocks := make([]blockFile, len(paths))
	var look []float32
	for i, path := range paths {
		blocks[i] = blockFile{path: path, grid: grids.Grid{Tile: a.Blocks[i], Size: a.Grid.Size, Map: a.Grid.Map}}
		if look, err = whole.include(&blocks[i], look); err != nil {
			return made, fmt.Errorf("%s: %w", path, err)
		}
	}
	attributes, data := whole.header()
	err = netcdf.WriteChunked(outputs[0], attributes, data, func(out *netcdf.Chunks) error {
		for _, b := range blocks {
			if err := whole.copyBlock(out, b, a.Foreign); err != nil {
				return fmt.Errorf("%s: %w", b.path, err)
			}
		}
		return nil
	})
	if err != nil {
		return made, fmt.Errorf("%s: %w", outputs[0], err)
	}
	for _, v := range whole.Variables {
		made.Variables = append(made.Variables, v.Name)
	}
	if look != nil {
		width, _ := LookShape(a.Grid)
		made.Scale, err = writeQuickLook(outputs[1], whole.Variables[0], look, width)
	}
	return made, err
}

// include reads a block's header, and adds its variables, its granules and its part of the quick look.
func (t *Tile) include(b *blockFile, look []float32) ([]float32, error) {
	file, err := netcdf.Open(b.path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	t.includeAttributes(file.Attributes)
	cols, rows := b.grid.Shape()
	for _, stored := range file.Variables {
		n := len(stored.Dims)
		if n < 2 || stored.Kind == 0 || !slices.Equal(stored.Shape()[n-2:], []int{rows, cols}) || strings.Contains(stored.Name, "/") || slices.Contains(Reserved, stored.Name) {
			continue
		}
		v := describe(stored)
		b.variables = append(b.variables, v)
		i := slices.IndexFunc(t.Variables, func(o Variable) bool { return o.Name == v.Name })
		switch {
		case i < 0:
			t.Variables = append(t.Variables, v)
		case len(t.Variables[i].Layers) != len(v.Layers):
			return nil, fmt.Errorf("%s has %d layers here, and %d in another block", v.Name, len(v.Layers), len(t.Variables[i].Layers))
		case t.Variables[i].Encoding != v.Encoding:
			t.Variables[i].Encoding = Encoding{Kind: max(v.floatKind(), t.Variables[i].floatKind())}
		}
	}
	stored := file.Variable(quickLook)
	if stored == nil || len(stored.Dims) != 1 || len(t.Variables) == 0 || stored.Attributes.Text("of") != t.Variables[0].Name {
		return look, nil
	}
	values, err := file.Read(stored, []int{0}, stored.Shape())
	if err != nil {
		return nil, err
	}
	if across, down := LookShape(b.grid); values.Len() != across*down {
		return look, nil
	}
	part := make([]float32, values.Len())
	for i, v := range values.Floats() {
		part[i] = float32(v)
	}
	return PlaceLook(look, b.grid, part), nil
}

func (t *Tile) includeAttributes(more array.Attributes) {
	for _, a := range more {
		switch i := slices.IndexFunc(t.Attributes, func(o array.Attribute) bool { return o.Name == a.Name }); {
		case slices.Contains([]string{"Conventions", versionAttribute, "tile"}, a.Name) || strings.HasPrefix(a.Name, "_"):
		case i < 0:
			t.Attributes = append(t.Attributes, a)
		case a.Name == "granules":
			names := strings.Fields(t.Attributes[i].Text + " " + a.Text)
			slices.Sort(names)
			t.Attributes[i].Text = strings.Join(slices.Compact(names), " ")
		}
	}
}

func (t *Tile) copyBlock(out *netcdf.Chunks, b blockFile, foreign bool) error {
	left, top := b.grid.Corner()
	cols, rows := b.grid.Shape()
	allCols, allRows := t.Grid.Shape()
	var others []Variable // those that must be packed anew
	for _, v := range b.variables {
		joined := t.Variables[slices.IndexFunc(t.Variables, func(o Variable) bool { return o.Name == v.Name })]
		if foreign || v.Encoding != joined.Encoding {
			others = append(others, joined)
		} else if err := moveChunks(out, b, v); err != nil {
			return err
		}
	}
	if others == nil {
		return nil
	}
	file, err := netcdf.Open(b.path)
	if err != nil {
		return err
	}
	defer file.Close()
	values := array.New(array.Float64, cols*rows)
	for _, v := range others {
		packer, in := newChunkPacker(v.Encoding, allCols, allRows), newReader(file, file.Variable(v.Name))
		for layer := range v.Layers {
			if err := in.read(layer, 0, 0, cols, rows, values, cols); err != nil {
				return err
			}
			chunks := chunksOf(v, layer, left, top, cols, rows)
			for i, chunk := range chunks {
				col, row := chunkCorner(chunk)
				chunks[i].Packed = packer.pack(Variable{Layers: [][]float64{array.Values[float64](values)}}, 0, (row-top)*cols+col-left, cols, left+cols-col, top+rows-row)
			}
			if err := out.Write(v.Name, chunks); err != nil {
				return err
			}
		}
	}
	return nil
}

func moveChunks(out *netcdf.Chunks, b blockFile, v Variable) error {
	in, err := netcdf.OpenChunks(b.path)
	if err != nil {
		return err
	}
	defer in.Close()
	left, top := b.grid.Corner()
	cols, rows := b.grid.Shape()
	for layer := range v.Layers {
		chunks, moved := chunksOf(v, layer, 0, 0, cols, rows), chunksOf(v, layer, left, top, cols, rows)
		if err := in.Read(v.Name, chunks); err != nil {
			return err
		}
		for i := range moved {
			moved[i].Packed = chunks[i].Packed
		}
		if err := out.Write(v.Name, moved); err != nil {
			return err
		}
	}
	return nil
}

func (v Variable) floatKind() array.Kind {
	if v.Wide {
		return array.Float64
	}
	return max(v.Encoding.Kind, array.Float32)
}

// describe gives a stored variable with as many layers as it has, but no values.
func describe(stored *array.Variable) Variable {
	a := stored.Attributes
	v := Variable{Name: stored.Name, Encoding: Encoding{stored.Kind, a.Number("scale_factor", 1), a.Number("add_offset", 0), a.Number("_FillValue", math.NaN())}}
	whole := stored.Kind.IsInteger() && v.Encoding.Scale == 1
	v.Wide = stored.Kind == array.Float64 || whole && stored.Kind.Size() >= 4
	if !stored.Kind.IsInteger() || math.IsNaN(v.Encoding.Fill) {
		v.Encoding = Encoding{Kind: v.floatKind()}
	}
	layers := 1
	for _, d := range stored.Dims[:len(stored.Dims)-2] {
		layers *= d.Size
		v.LayerName = d.Name
	}
	v.Layers = make([][]float64, layers)
	v.Attributes = slices.DeleteFunc(slices.Clone(a), func(a array.Attribute) bool {
		return strings.HasPrefix(a.Name, "valid_") || slices.Contains([]string{"_FillValue", "missing_value", "scale_factor", "add_offset", "grid_mapping", "coordinates"}, a.Name)
	})
	return v
}
