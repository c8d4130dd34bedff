// Package grids says where the cells of an output lie: on MODIS's tiles, or on a map that is cut into blocks.
package grids

import (
	"fmt"
	"iter"

	"github.com/terasweep/terasweep/internal/format/netcdf"
	"github.com/terasweep/terasweep/internal/format/proj"
	"github.com/terasweep/terasweep/reproject/sinusoidal"
)

// The cells along a block of a map. A large one costs less for each cell, but a task holds all its variables at once.
const (
	SmallBlock = 2 * netcdf.ChunkSide
	LargeBlock = 4 * netcdf.ChunkSide
)

// blocksAlong leaves a rest of less than a chunk to the last block, so that all have chunks of one shape.
func blocksAlong(cells, side int) int { return max(cells-netcdf.ChunkSide, 0)/side + 1 }

func blockLength(cells, side, index int) int {
	if index == blocksAlong(cells, side)-1 {
		return cells - index*side
	}
	return side
}

// Whole stands for all the blocks of a map.
var Whole = sinusoidal.Tile{H: -1, V: -1}

// Name is that of a MODIS tile, or of a whole map.
func Name(tile sinusoidal.Tile) string {
	if tile == Whole {
		return "map"
	}
	return tile.String()
}

// A Grid is the cells of one task: a MODIS tile of Size by Size cells or, if Map is set, the block in column H
// and row V of that map. Blocks are of that Size too, except along the right and bottom edges.
type Grid struct {
	sinusoidal.Tile
	Size int
	Map  *Map `json:",omitempty"`
}

func (g Grid) String() string {
	if g.Map == nil || g.Tile == Whole {
		return Name(g.Tile)
	}
	return fmt.Sprintf("row%dcol%d", g.V, g.H)
}

// Corner is the place of the first cell in the map.
func (g Grid) Corner() (col, row int) {
	if g.Map == nil || g.Tile == Whole {
		return 0, 0
	}
	return g.H * g.Size, g.V * g.Size
}

// Shape counts the columns and rows.
func (g Grid) Shape() (cols, rows int) {
	switch {
	case g.Map == nil:
		return g.Size, g.Size
	case g.Tile == Whole:
		return g.Map.Cols, g.Map.Rows
	default:
		return blockLength(g.Map.Cols, g.Size, g.H), blockLength(g.Map.Rows, g.Size, g.V)
	}
}

// Cells counts them.
func (g Grid) Cells() int {
	cols, rows := g.Shape()
	return cols * rows
}

// CRS is the system of X and Y.
func (g Grid) CRS() *proj.CRS {
	if g.Map == nil {
		return proj.MODIS
	}
	return g.Map.CRS
}

// MODIS is the grid, if it is not of a map.
func (g Grid) MODIS() sinusoidal.Grid { return sinusoidal.Grid{Tile: g.Tile, Size: g.Size} }

// X is that of the centres in a column.
func (g Grid) X(col int) float64 {
	if g.Map == nil {
		return g.MODIS().X(col)
	}
	first, _ := g.Corner()
	return g.Map.Left + (float64(first+col)+0.5)*g.Map.Width
}

// Y is that of the centres in a row.
func (g Grid) Y(row int) float64 {
	if g.Map == nil {
		return g.MODIS().Y(row)
	}
	_, first := g.Corner()
	if g.Map.Latitudes != nil {
		return g.Map.Latitudes[first+row]
	}
	return g.Map.Top - (float64(first+row)+0.5)*g.Map.Height
}

// Frame is [Grid.Window] without the projection, which may take PROJ to make.
func (g Grid) Frame() sinusoidal.Window {
	m := g.Map
	if m == nil {
		return g.MODIS().Window()
	}
	col, row := g.Corner()
	w := sinusoidal.Window{Left: m.Left + float64(col)*m.Width, Top: m.Top - float64(row)*m.Height, Width: m.Width, Height: m.Height, Metres: m.CRS.Metres}
	w.Cols, w.Rows = g.Shape()
	return w
}

// Window places the cells on the Earth.
func (g Grid) Window() (w sinusoidal.Window, err error) {
	w = g.Frame()
	w.Projection, err = g.CRS().Projection()
	if m := g.Map; m != nil && m.Latitudes != nil {
		w.Projection = sinusoidal.NewUneven(w.Projection, m.Latitudes, m.Top-float64(m.Rows)*m.Height, m.Top)
	}
	return w, err
}

// Strips matches the cells to a source's pixels. ByArea allows the methods Mean and Mode.
func (g Grid) Strips(source sinusoidal.Source, byArea bool) (iter.Seq[*sinusoidal.Strip], error) {
	if _, projected := source.(*sinusoidal.Projected); g.Map == nil && !projected {
		return sinusoidal.Strips(source, g.MODIS()), nil
	}
	w, err := g.Window()
	return w.Strips(source, byArea), err
}

// Centres calls visit for each row, with the longitudes and latitudes of its cells. They are NaN off the globe.
func (g Grid) Centres(visit func(row int, lons, lats []float64)) error {
	if g.Map == nil {
		g.MODIS().Centres(visit)
		return nil
	}
	w, err := g.Window()
	if err == nil {
		w.Centres(visit)
	}
	return err
}

// A Tiling is all the grids of a run.
type Tiling struct {
	Size    int
	Map     *Map
	Blocks  []sinusoidal.Tile                     // those of the map that are on the globe, by rows
	Beneath map[sinusoidal.Tile][]sinusoidal.Tile // see [Tiling.Under]
}

// NewTiling cuts a map into blocks of the given size. Without a map, it is of MODIS tiles.
func NewTiling(size int, m *Map) (Tiling, error) {
	if m == nil {
		return Tiling{Size: size}, nil
	}
	t := Tiling{Size: size, Map: m, Beneath: map[sinusoidal.Tile][]sinusoidal.Tile{}}
	for v := range blocksAlong(m.Rows, size) {
		for h := range blocksAlong(m.Cols, size) {
			block := sinusoidal.Tile{H: h, V: v}
			w, err := t.Grid(block).Window()
			if err != nil {
				return t, err
			}
			if t.Beneath[block] = w.Tiles(); t.Beneath[block] != nil {
				t.Blocks = append(t.Blocks, block)
			}
		}
	}
	return t, nil
}

// Grid is that of a tile or block.
func (t Tiling) Grid(tile sinusoidal.Tile) Grid { return Grid{tile, t.Size, t.Map} }

// Under lists the MODIS tiles that a tile or block may overlap. Archives and surveys go by those.
func (t Tiling) Under(tile sinusoidal.Tile) []sinusoidal.Tile {
	if t.Map == nil {
		return []sinusoidal.Tile{tile}
	}
	return t.Beneath[tile]
}

// Locate finds the tile or block that holds a point, and its cell there, counted by rows. Off the map, the block is [Whole].
func (t Tiling) Locate(lat, lon float64) (tile sinusoidal.Tile, cell int, err error) {
	if t.Map == nil {
		g, row, col := sinusoidal.Locate(lat, lon, t.Size)
		return g.Tile, row*t.Size + col, nil
	}
	w, err := t.Grid(Whole).Window()
	if err != nil {
		return Whole, 0, err
	}
	x, y := []float64{lon}, []float64{lat}
	w.LonLatToCells(x, y)
	if !(x[0] >= 0 && x[0] < float64(w.Cols) && y[0] >= 0 && y[0] < float64(w.Rows)) {
		return Whole, 0, nil
	}
	col, row := int(x[0]), int(y[0])
	tile = sinusoidal.Tile{H: min(col/t.Size, blocksAlong(w.Cols, t.Size)-1), V: min(row/t.Size, blocksAlong(w.Rows, t.Size)-1)}
	cols, _ := t.Grid(tile).Shape()
	return tile, (row-tile.V*t.Size)*cols + col - tile.H*t.Size, nil
}
