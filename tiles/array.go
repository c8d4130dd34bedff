package tiles

import (
	"image"
	"math/bits"

	"github.com/terasweep/terasweep/toast"
)

// MaxTileSide is the side of a tile when a sky of level 12 is a 256x64 array.
const MaxTileSide = 8192

// Array is the strip of a grid, cut into the tiles of one TOAST level. At level 7 it is 256x64.
type Array struct {
	Grid      toast.Grid
	TileLevel int // from 1 to ChunkLevel
}

// NewArray is the array nearest to the given number of rows whose tiles are from one chunk to MaxTileSide.
func NewArray(grid toast.Grid, rows int) Array {
	a := Array{Grid: grid}
	a.TileLevel = min(max(bits.Len(uint(rows)), grid.Level-5, 1), a.ChunkLevel())
	return a
}

// Shape is the number of tiles across and down.
func (a Array) Shape() (columns, rows int) { return 2 << a.TileLevel, 1 << a.TileLevel / 2 }

// TileSide is in pixels.
func (a Array) TileSide() int { return a.Grid.Size() >> a.TileLevel }

// ChunkLevel is the TOAST level of the chunks: the grid's, except that the strip of level 0 is
// only high enough for its quarters.
func (a Array) ChunkLevel() int { return max(a.Grid.Level, 1) }

// ChunkSide is in pixels.
func (a Array) ChunkSide() int { return a.Grid.Size() >> a.ChunkLevel() }

// Position is the column and row of the array's tile that holds t.
func (a Array) Position(t toast.Tile) image.Point {
	area, _ := a.Grid.StripRect(t)
	return area.Min.Div(a.TileSide())
}
