package sinusoidal

import (
	"cmp"
	"fmt"
	"math"
	"strings"
)

// The sphere and the tiling of the MODIS land products.
const (
	EarthRadius = 6371007.181
	TileWidth   = 20015109.354 / 18

	tilesAcross, tilesDown = 36, 18
	radian                 = math.Pi / 180
)

// A Tile is column H (0 to 35) and row V (0 to 17) of the map.
type Tile struct{ H, V int }

// ParseTile reads a name such as "h28v05", in either letter case.
func ParseTile(name string) (Tile, error) {
	var t Tile
	_, err := fmt.Sscanf(strings.ToLower(strings.TrimSpace(name))+"$", "h%dv%d$", &t.H, &t.V)
	if err != nil || t.H < 0 || t.H >= tilesAcross || t.V < 0 || t.V >= tilesDown {
		return Tile{}, fmt.Errorf("%q is not a tile; they run from h00v00 to h35v17", name)
	}
	return t, nil
}

func (t Tile) String() string { return fmt.Sprintf("h%02dv%02d", t.H, t.V) }

// Bounds is the smallest box of longitude and latitude around the tile. West
// is not less than east for a tile that lies off the globe.
func (t Tile) Bounds() (west, south, east, north float64) {
	south, north = float64(8-t.V)*10, float64(9-t.V)*10
	left, right := float64(t.H-18)*10, float64(t.H-17)*10
	narrow, wide := cosRange(south, north)
	return max(-180, min(left/narrow, left/wide)), south, min(180, max(right/narrow, right/wide)), north
}

// cosRange bounds the cosine over latitudes on one side of the equator.
func cosRange(south, north float64) (least, most float64) {
	a, b := math.Cos(south*radian), math.Cos(north*radian)
	return min(a, b), max(a, b)
}

// A tileSet gathers tiles, and lists them in the order of their names.
type tileSet [tilesAcross][tilesDown]bool

// addBox adds the tiles that share area with a box. Its longitudes may run past 180.
func (s *tileSet) addBox(west, south, east, north float64) {
	const touch = 1e-9 // in tiles: to share an edge is not to overlap
	turns := math.Floor((west + 180) / 360)
	west, east = west-360*turns, east-360*turns
	if east > 180 {
		s.addBox(-180, south, min(east-360, 180), north)
		east = 180
	}
	south, north = max(south, -90), min(north, 90)
	for v := int(9 - north/10 + touch); float64(v) < 9-south/10-touch; v++ {
		narrow, wide := cosRange(max(south, float64(8-v)*10), min(north, float64(9-v)*10))
		left, right := min(west*narrow, west*wide), max(east*narrow, east*wide)
		for h := int(18 + left/10 + touch); float64(h) < 18+right/10-touch; h++ {
			s[h][v] = true
		}
	}
}

func (s *tileSet) list() (tiles []Tile) {
	for h := range s {
		for v, has := range s[h] {
			if has {
				tiles = append(tiles, Tile{h, v})
			}
		}
	}
	return tiles
}

// TilesInBox lists the tiles that overlap a box. If west is greater than east,
// the box crosses the antimeridian.
func TilesInBox(west, south, east, north float64) []Tile {
	if west > east {
		east += 360
	}
	var set tileSet
	set.addBox(west, south, east, north)
	return set.list()
}

// A Grid is a tile cut into Size by Size cells.
type Grid struct {
	Tile
	Size int
}

// Locate finds the cell that holds a point, among tiles of the given size.
func Locate(lat, lon float64, size int) (g Grid, row, col int) {
	cells := float64(size) * EarthRadius * radian / TileWidth // per degree
	col = int(18*float64(size) + math.Remainder(lon, 360)*math.Cos(lat*radian)*cells)
	row = int(9*float64(size) - lat*cells)
	col, row = min(max(col, 0), tilesAcross*size-1), min(max(row, 0), tilesDown*size-1)
	return Grid{Tile{col / size, row / size}, size}, row % size, col % size
}

// CellWidth is the side of a cell. All cells have the same area.
func (g Grid) CellWidth() float64 { return TileWidth / float64(g.Size) }

// X is the easting of the centres in a column.
func (g Grid) X(col int) float64 {
	return float64(g.H-18)*TileWidth + (float64(col)+0.5)*g.CellWidth()
}

// Y is the northing of the centres in a row.
func (g Grid) Y(row int) float64 {
	return float64(9-g.V)*TileWidth - (float64(row)+0.5)*g.CellWidth()
}

// A Row is the cells of a grid that share a latitude.
type Row struct {
	Lat      float64
	From, To int // the columns From to To-1 are on the globe

	west, step float64
}

// Row describes one row of cells.
func (g Grid) Row(row int) Row {
	lat := g.Y(row) / EarthRadius
	perDegree := EarthRadius * math.Cos(lat) * radian
	r := Row{Lat: lat / radian, To: g.Size, west: g.X(0) / perDegree, step: g.CellWidth() / perDegree}
	r.From, r.To = r.firstFrom(-180), r.firstFrom(180)
	return r
}

// Centres calls visit for each row with its cells' longitudes and latitudes, which are NaN off the globe.
func (g Grid) Centres(visit func(row int, lons, lats []float64)) {
	lons, lats := make([]float64, g.Size), make([]float64, g.Size)
	for row := range g.Size {
		fill(lons, math.NaN())
		fill(lats, math.NaN())
		r := g.Row(row)
		for col := r.From; col < r.To; col++ {
			lons[col], lats[col] = r.Lon(col), r.Lat
		}
		visit(row, lons, lats)
	}
}

// Lon is the longitude of a cell's centre.
func (r Row) Lon(col int) float64 { return r.west + float64(col)*r.step }

// firstFrom is the first column at or east of lon, kept within From to To.
func (r Row) firstFrom(lon float64) int {
	return int(min(max(math.Ceil((lon-r.west)/r.step), float64(r.From)), float64(r.To)))
}

// Compare orders tiles as their names are ordered.
func (t Tile) Compare(u Tile) int { return cmp.Or(t.H-u.H, t.V-u.V) }
