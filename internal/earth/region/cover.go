package region

import (
	"iter"
	"math"
	"slices"

	"github.com/terasweep/terasweep/reproject/sinusoidal"
)

// A Share is the part of a cell, counted by rows, that lies in a region.
type Share struct {
	Cell int32
	Part float32
}

// Cover gives each region's shares of a window's cells, and those of their union. They are exact for edges
// that are straight in longitude and latitude, as GeoJSON's are, however the polygons overlap.
func Cover(regions []Region, w sinusoidal.Window) (each [][]Share, union []Share) {
	each = make([][]Share, len(regions))
	var all []outline
	reaching := 0
	for i, outlines := range outlinesIn(regions, w) {
		each[i] = rasterise(outlines, w.Cols)
		all, union, reaching = append(all, outlines...), each[i], reaching+1
	}
	if reaching == 1 {
		return each, slices.Clone(union)
	}
	return each, rasterise(all, w.Cols)
}

// outlinesIn gives the number and the outlines of each region that comes near a window.
func outlinesIn(regions []Region, w sinusoidal.Window) iter.Seq2[int, []outline] {
	return func(yield func(int, []outline) bool) {
		west, south, east, north := w.Bounds()
		number := int32(0)
		for i := 0; i < len(regions) && west < east; i++ {
			var outlines []outline
			for _, rings := range regions[i].polygons {
				number++
				for _, r := range rings {
					for _, inside := range r.within(point{west, south}, point{east, north}) {
						outlines = append(outlines, outline{inside.onto(w), number})
					}
				}
			}
			if outlines != nil && !yield(i, outlines) {
				return
			}
		}
	}
}

// Tiles lists the MODIS tiles that share area with any of the regions.
func Tiles(regions []Region) (tiles []sinusoidal.Tile) {
	for _, r := range ringsOf(regions) {
		low, high := r.box()
		tiles = append(tiles, sinusoidal.TilesInBox(low.x, low.y, high.x, high.y)...)
	}
	slices.SortFunc(tiles, sinusoidal.Tile.Compare)
	return slices.DeleteFunc(slices.Compact(tiles), func(t sinusoidal.Tile) bool {
		w := sinusoidal.Grid{Tile: t, Size: 120}.Window()
		for _, outlines := range outlinesIn(regions, w) {
			if rasterise(outlines, w.Cols) != nil {
				return false
			}
		}
		return true
	})
}

// Outline gives points along the edges of all the regions.
func Outline(regions []Region) (lons, lats []float64) {
	for _, r := range ringsOf(regions) {
		x, y := r.densified()
		lons, lats = append(lons, x...), append(lats, y...)
	}
	return lons, lats
}

func ringsOf(regions []Region) (rings []ring) {
	for _, region := range regions {
		rings = append(rings, slices.Concat(region.polygons...)...)
	}
	return rings
}

// within gives a ring's parts in a box of longitudes and latitudes, at whichever turns of the globe they lie.
func (r ring) within(southWest, northEast point) (parts []ring) {
	low, high := r.box()
	if low.y >= northEast.y || high.y <= southWest.y {
		return nil
	}
	for turn := math.Ceil((southWest.x - high.x) / 360); 360*turn+low.x < northEast.x; turn++ {
		if inside := r.shifted(360*turn).clipped(southWest, northEast); len(inside) > 2 {
			parts = append(parts, inside)
		}
	}
	return parts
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
