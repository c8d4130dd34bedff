package sinusoidal

import "math"

// A Raster is an image that is already on the sinusoidal map: a tile, a cut-out or a mosaic.
type Raster struct {
	Cols, Rows               int
	Left, Top, Right, Bottom float64 // its outer edges; Top is that of row 0, even if it is the southern
}

// Spacing is the width of a pixel.
func (r *Raster) Spacing() float64 { return (r.Right - r.Left) / float64(r.Cols) }

// Tiles lists the tiles that the raster overlaps by more than a metre.
func (r *Raster) Tiles() (tiles []Tile) {
	for h := range tilesAcross {
		for v := range tilesDown {
			left, top := float64(h-18)*TileWidth, float64(9-v)*TileWidth
			if r.Left < left+TileWidth-1 && r.Right > left+1 && min(r.Top, r.Bottom) < top-1 && max(r.Top, r.Bottom) > top-TileWidth+1 {
				tiles = append(tiles, Tile{h, v})
			}
		}
	}
	return tiles
}

func (r *Raster) match(g Grid, first int, m *matches) { matchRegular(r, g, first, m) }

func (r *Raster) shape() (cols, rows int, wraps bool) { return r.Cols, r.Rows, false }

func (r *Raster) place(g Grid, row Row, x []float64) float64 {
	inside := func(fromEdge float64, n int) float64 {
		if fromEdge >= 0 && fromEdge < float64(n) {
			return fromEdge - 0.5
		}
		return math.NaN()
	}
	first, step := (g.X(0)-r.Left)/r.Spacing(), g.CellWidth()/r.Spacing()
	for col := row.From; col < row.To; col++ {
		x[col] = inside(first+float64(col)*step, r.Cols)
	}
	return inside((r.Top-row.Lat*radian*EarthRadius)/(r.Top-r.Bottom)*float64(r.Rows), r.Rows)
}
