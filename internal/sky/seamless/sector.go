package seamless

import (
	"cmp"
	"image"
	"slices"

	"github.com/terasweep/terasweep/multigrid"
)

// A sector joins small tiles, so that their neighbours are not read many times over. Where seams are dense it is
// smaller, so that a rank loads few edges besides those of its own part of the sky.
const usualSectorSide, minSectorSide = 2048, 1024

// sector is the tiles in one square of the strip: the unit in which seams are smoothed, stored and loaded.
type sector struct {
	Area  image.Rectangle
	Start int64 // the number of edges in the sectors before it
	Edges int
	tiles []Tile
}

// atlas finds sectors, which are sorted by rows.
type atlas struct {
	Side    int
	Sectors []sector
}

func (a atlas) key(p image.Point) image.Point { return p.Div(a.Side) }

func byRows(p, q image.Point) int { return cmp.Or(cmp.Compare(p.Y, q.Y), cmp.Compare(p.X, q.X)) }

func sectorSide(dense bool) int {
	if dense {
		return minSectorSide
	}
	return usualSectorSide
}

func newAtlas(tiles []Tile, dense bool) atlas {
	a := atlas{Side: sectorSide(dense)}
	for _, t := range tiles {
		a.Side = max(a.Side, t.Area.Dx(), t.Area.Dy())
	}
	tiles = slices.SortedFunc(slices.Values(tiles), func(t, u Tile) int {
		return cmp.Or(byRows(a.key(t.Area.Min), a.key(u.Area.Min)), byRows(t.Area.Min, u.Area.Min))
	})
	for i, t := range tiles {
		if i == 0 || a.key(t.Area.Min) != a.key(tiles[i-1].Area.Min) {
			a.Sectors = append(a.Sectors, sector{})
		}
		s := &a.Sectors[len(a.Sectors)-1]
		s.Area, s.tiles = s.Area.Union(t.Area), append(s.tiles, t)
	}
	return a
}

// near lists, in order, the sectors with edges that meet a window of pixels, which may reach beyond the strip.
func (a atlas) near(g multigrid.Grid, window image.Rectangle) []int {
	var found []int
	for _, r := range g.Cover(window) {
		first, last := a.key(r.Min), a.key(r.Max.Sub(image.Pt(1, 1)))
		for i := a.seek(first); i < len(a.Sectors); {
			s := &a.Sectors[i]
			switch key := a.key(s.Area.Min); {
			case key.Y > last.Y:
				i = len(a.Sectors)
			case key.X < first.X:
				i = a.seek(image.Pt(first.X, key.Y))
			case key.X > last.X:
				i = a.seek(image.Pt(first.X, key.Y+1))
			default:
				if s.Edges > 0 && s.Area.Overlaps(r) {
					found = append(found, i)
				}
				i++
			}
		}
	}
	slices.Sort(found)
	return slices.Compact(found)
}

func (a atlas) edges() int64 {
	if len(a.Sectors) == 0 {
		return 0
	}
	last := a.Sectors[len(a.Sectors)-1]
	return last.Start + int64(last.Edges)
}

// sectorsHolding is how many sectors with seams, on average, have the given number of edges.
func (a atlas) sectorsHolding(edges int) int {
	seamed := 0
	for _, s := range a.Sectors {
		seamed += min(s.Edges, 1)
	}
	return int(int64(edges) * int64(seamed) / max(a.edges(), 1))
}

// seek is the first sector at or after a key.
func (a atlas) seek(key image.Point) int {
	i, _ := slices.BinarySearchFunc(a.Sectors, key, func(s sector, key image.Point) int { return byRows(a.key(s.Area.Min), key) })
	return i
}

// reaching lists the sectors whose right-hand side may reach a rectangle of a coarsened grid.
func (a atlas) reaching(g multigrid.Grid, coarsening int, r image.Rectangle) []int {
	// Restriction spreads a point by under a coarse cell, and an edge ends a pixel beyond its sector.
	r = r.Inset(-2)
	return a.near(g, image.Rectangle{r.Min.Mul(1 << coarsening), r.Max.Mul(1 << coarsening)})
}
