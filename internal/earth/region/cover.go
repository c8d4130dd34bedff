package region

import (
	"math"
	"slices"

	"github.com/terasweep/terasweep/reproject/sinusoidal"
)

// A Share is the part of a cell, counted by rows, that lies in a region.
type Share struct {
	Cell int32
	Part float32
}

// Cover gives each region's shares of a window's cells. They are exact for edges that are straight
// in longitude and latitude, as GeoJSON's are.
func Cover(regions []Region, w sinusoidal.Window) [][]Share {
	shares := make([][]Share, len(regions))
	west, south, east, north := w.Bounds()
	for i := 0; i < len(regions) && west < east; i++ {
		var outlines []ring
		for _, r := range regions[i].rings {
			low, high := r.box()
			for turn := math.Ceil((west - high.x) / 360); 360*turn+low.x < east && low.y < north && high.y > south; turn++ {
				if inside := r.shifted(360*turn).clipped(point{west, south}, point{east, north}); len(inside) > 2 {
					outlines = append(outlines, inside.onto(w))
				}
			}
		}
		shares[i] = rasterise(outlines, w.Cols, w.Rows)
	}
	return shares
}

// Tiles lists the MODIS tiles that share area with any of the regions.
func Tiles(regions []Region) (tiles []sinusoidal.Tile) {
	for _, region := range regions {
		for _, r := range region.rings {
			low, high := r.box()
			tiles = append(tiles, sinusoidal.TilesInBox(low.x, low.y, high.x, high.y)...)
		}
	}
	slices.SortFunc(tiles, sinusoidal.Tile.Compare)
	return slices.DeleteFunc(slices.Compact(tiles), func(t sinusoidal.Tile) bool {
		shares := Cover(regions, sinusoidal.Grid{Tile: t, Size: 120}.Window())
		return !slices.ContainsFunc(shares, func(s []Share) bool { return len(s) > 0 })
	})
}

// Outline gives points along the edges of all the regions.
func Outline(regions []Region) (lons, lats []float64) {
	for _, region := range regions {
		for _, r := range region.rings {
			x, y := r.densified()
			lons, lats = append(lons, x...), append(lats, y...)
		}
	}
	return lons, lats
}

func (r ring) box() (low, high point) {
	low, high = point{math.Inf(1), math.Inf(1)}, point{math.Inf(-1), math.Inf(-1)}
	for _, p := range r {
		low, high = point{min(low.x, p.x), min(low.y, p.y)}, point{max(high.x, p.x), max(high.y, p.y)}
	}
	return low, high
}

func (r ring) shifted(degrees float64) ring {
	r = slices.Clone(r)
	for i := range r {
		r[i].x += degrees
	}
	return r
}

// clipped is the part in a box (Sutherland and Hodgman 1974).
func (r ring) clipped(low, high point) ring {
	for _, inside := range []func(point) float64{
		func(p point) float64 { return p.x - low.x }, func(p point) float64 { return high.x - p.x },
		func(p point) float64 { return p.y - low.y }, func(p point) float64 { return high.y - p.y },
	} {
		var kept ring
		for i, a := range r {
			b := r[(i+1)%len(r)]
			from, to := inside(a), inside(b)
			if from >= 0 {
				kept = append(kept, a)
			}
			if from < 0 != (to < 0) {
				t := from / (from - to)
				kept = append(kept, point{a.x + t*(b.x-a.x), a.y + t*(b.y-a.y)})
			}
		}
		r = kept
	}
	for i, p := range r { // against rounding
		r[i] = point{min(max(p.x, low.x), high.x), min(max(p.y, low.y), high.y)}
	}
	return r
}

// densified has edges so short that a projection bends them by a few centimetres.
func (r ring) densified() (lons, lats []float64) {
	const longest = 0.01 // degrees
	for i, a := range r {
		b := r[(i+1)%len(r)]
		steps := math.Ceil(math.Hypot(b.x-a.x, b.y-a.y) / longest)
		for k := 0.0; k < steps; k++ {
			lons, lats = append(lons, a.x+(b.x-a.x)*k/steps), append(lats, a.y+(b.y-a.y)*k/steps)
		}
	}
	return lons, lats
}

// onto gives the ring in the columns and rows of a window, and within it.
func (r ring) onto(w sinusoidal.Window) (placed ring) {
	xs, ys := r.densified()
	w.LonLatToCells(xs, ys)
	for i, x := range xs {
		if !math.IsNaN(x + ys[i]) {
			placed = append(placed, point{x, ys[i]})
		}
	}
	return placed.clipped(point{}, point{float64(w.Cols), float64(w.Rows)})
}

// rasterise has each edge add, in the cells that it crosses, the change in cover from the cell
// on the left. A running sum along each row then gives the cover.
func rasterise(outlines []ring, cols, rows int) (shares []Share) {
	const least = 1e-7 // below this it is rounding, or an edge that two areas have in common
	all := slices.Concat(outlines...)
	if len(all) == 0 {
		return nil
	}
	low, high := all.box()
	left, top := int(low.x), int(low.y)
	width, height := int(high.x)-left+2, int(high.y)-top+1
	changes := make([]float64, width*height)
	for _, r := range outlines {
		for i, a := range r {
			b := r[(i+1)%len(r)]
			addEdge(changes, width, point{a.x - float64(left), a.y - float64(top)}, point{b.x - float64(left), b.y - float64(top)})
		}
	}
	for row := range min(height, rows-top) {
		cover := 0.0
		for col := range min(width, cols-left) {
			if cover += changes[row*width+col]; math.Abs(cover) > least {
				shares = append(shares, Share{int32((top+row)*cols + left + col), float32(min(math.Abs(cover), 1))})
			}
		}
	}
	return shares
}

func addEdge(changes []float64, width int, a, b point) {
	sign := 1.0
	if a.y > b.y {
		a, b, sign = b, a, -1
	}
	xAt := func(y float64) float64 {
		return min(max(a.x+(b.x-a.x)*(y-a.y)/(b.y-a.y), min(a.x, b.x)), max(a.x, b.x))
	}
	for row := int(a.y); float64(row) < b.y && a.y < b.y; row++ {
		upper, lower := max(a.y, float64(row)), min(b.y, float64(row+1))
		from, to := min(xAt(upper), xAt(lower)), max(xAt(upper), xAt(lower))
		for col := int(from); col <= int(to); col++ {
			start, end := max(from, float64(col)), min(to, float64(col+1))
			drop := sign * (lower - upper)
			if to > from {
				drop *= (end - start) / (to - from)
			}
			toLeft := (start+end)/2 - float64(col)
			changes[row*width+col] += drop * (1 - toLeft)
			changes[row*width+col+1] += drop * toLeft
		}
	}
}
