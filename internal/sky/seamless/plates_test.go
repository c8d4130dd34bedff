package seamless

import (
	"fmt"
	"image"
	"path/filepath"
	"slices"
	"testing"

	"github.com/terasweep/terasweep/gradient"
	"github.com/terasweep/terasweep/internal/files"
	"github.com/terasweep/terasweep/internal/ranks"
	"github.com/terasweep/terasweep/toast"
)

// survey is a full sky on which each pixel comes from the plate with the nearest centre. Nearness
// is interpolated from each tile's corners, so that seams are traced without visiting every pixel.
type survey struct {
	level, side int // of the sky, and of a tile in pixels
	centres     []toast.Vec
	labels      []uint32 // by plate; neighbours must differ
	jump        func(p image.Point, from, to int) float32
	tiles       map[image.Point][]candidate
}

// candidate is a plate's nearness at the corners of a tile.
type candidate struct {
	plate   int
	corners [4]float64
}

func (s *survey) nearness(c *candidate, p image.Point) float64 {
	u, v := float64(p.X&(s.side-1))/float64(s.side-1), float64(p.Y&(s.side-1))/float64(s.side-1)
	return (c.corners[0]*(1-u)+c.corners[1]*u)*(1-v) + (c.corners[2]*(1-u)+c.corners[3]*u)*v
}

func corners(r image.Rectangle) [4]image.Point {
	return [4]image.Point{r.Min, {r.Max.X - 1, r.Min.Y}, {r.Min.X, r.Max.Y - 1}, r.Max.Sub(image.Pt(1, 1))}
}

func (s *survey) nearest(candidates []candidate, p image.Point) (best *candidate) {
	most := -2.0
	for i := range candidates {
		if n := s.nearness(&candidates[i], p); n > most {
			best, most = &candidates[i], n
		}
	}
	return best
}

// prune drops the plates that one other beats all over a part of a tile.
func (s *survey) prune(candidates []candidate, r image.Rectangle) (kept []candidate) {
	best, at := s.nearest(candidates, r.Min), corners(r)
	for i := range candidates {
		if slices.ContainsFunc(at[:], func(p image.Point) bool { return s.nearness(&candidates[i], p) >= s.nearness(best, p) }) {
			kept = append(kept, candidates[i])
		}
	}
	return kept
}

func (s *survey) plateAt(p image.Point) int { return s.nearest(s.tiles[p.Div(s.side)], p).plate }

func (s *survey) edge(edges []gradient.Edge, p image.Point, dir gradient.Direction, from, to int) []gradient.Edge {
	if from == to {
		return edges
	}
	jump := s.jump(p, from, to)
	return append(edges, gradient.Edge{X: int32(p.X), Y: int32(p.Y), Dir: dir, From: s.labels[from], To: s.labels[to], Jump: [3]float32{jump, -jump, 0}})
}

// inner appends the edges that start in r and stay in its tile.
func (s *survey) inner(edges []gradient.Edge, candidates []candidate, r, tile image.Rectangle) []gradient.Edge {
	const leaf = 8
	reach := image.Rectangle{r.Min, r.Max.Add(image.Pt(1, 1))}.Intersect(tile)
	if candidates = s.prune(candidates, reach); len(candidates) == 1 {
		return edges
	}
	if half := r.Dx() / 2; half >= leaf {
		for i := range 4 {
			edges = s.inner(edges, candidates, image.Rect(0, 0, half, half).Add(r.Min).Add(image.Pt(i%2*half, i/2*half)), tile)
		}
		return edges
	}
	var plates [leaf + 1][leaf + 1]int
	for y := range reach.Dy() {
		for x := range reach.Dx() {
			p := r.Min.Add(image.Pt(x, y))
			plates[y][x] = s.nearest(candidates, p).plate
			if x > 0 && y < leaf {
				edges = s.edge(edges, p.Sub(image.Pt(1, 0)), gradient.Right, plates[y][x-1], plates[y][x])
			}
			if y > 0 && x < leaf {
				edges = s.edge(edges, p.Sub(image.Pt(0, 1)), gradient.Down, plates[y-1][x], plates[y][x])
			}
		}
	}
	return edges
}

// outer appends the edges that leave a tile from the pixels between first and last of one side.
func (s *survey) outer(edges []gradient.Edge, first, last image.Point, dir gradient.Direction) []gradient.Edge {
	beyond := func(p image.Point) image.Point { return toast.Grid{Level: s.level}.Fold(p.Add(dir.Step())) }
	from, to := s.plateAt(first), s.plateAt(beyond(first))
	switch {
	case dir != gradient.Right && beyond(first).Y == first.Y && beyond(first).X < first.X:
		return edges // the other side of the fold lists these
	case first == last:
		return s.edge(edges, first, dir, from, to)
	case from == to && from == s.plateAt(last) && from == s.plateAt(beyond(last)):
		return edges
	}
	middle := first.Add(last).Div(2)
	return s.outer(s.outer(edges, first, middle, dir), first.Add(last).Sub(middle), last, dir)
}

// stitch writes every tile's file. Coverage is by each chunk's centre.
func (s *survey) stitch(t testing.TB, channels int) Problem {
	g, dir := toast.Grid{Level: s.level}, t.TempDir()
	p := Problem{Level: s.level, Channels: channels, Sources: int(slices.Max(s.labels)) + 1, StoredLevel: AutoLevel, Threads: 1, Open: files.OpenRandom}
	width, height := g.StripSize()
	s.tiles = map[image.Point][]candidate{}
	all := make([]candidate, len(s.centres))
	for i := range width / s.side * (height / s.side) {
		key := image.Pt(i%(width/s.side), i/(width/s.side))
		area := image.Rect(0, 0, s.side, s.side).Add(key.Mul(s.side))
		for k, corner := range corners(area) {
			square := g.ToSquare(corner)
			v := g.Center(square.X, square.Y)
			for plate, centre := range s.centres {
				all[plate].plate, all[plate].corners[k] = plate, v.Dot(centre)
			}
		}
		s.tiles[key] = s.prune(all, area)
		p.Tiles = append(p.Tiles, Tile{area, filepath.Join(dir, fmt.Sprint(key.Y), fmt.Sprint(key.X))})
	}
	err := ranks.Each(t.Context(), 1, len(p.Tiles), func(i int) error {
		area := p.Tiles[i].Area
		at, candidates := corners(area), s.tiles[area.Min.Div(s.side)]
		edges := s.inner(nil, candidates, area, area)
		edges = s.outer(s.outer(edges, at[1], at[3], gradient.Right), at[2], at[3], gradient.Down)
		if area.Min.Y == 0 {
			edges = s.outer(edges, at[0], at[1], gradient.Up)
		}
		var cover []Coverage
		side := min(s.side, toast.TileSize)
		for y := area.Min.Y; y < area.Max.Y; y += side {
			for x := area.Min.X; x < area.Max.X; x += side {
				cover = append(cover, Coverage{int32(x), int32(y), s.labels[s.nearest(candidates, image.Pt(x+side/2, y+side/2)).plate], uint32(side * side)})
			}
		}
		return WriteTile(p.Tiles[i].Path, channels, edges, cover)
	})
	if err != nil {
		t.Fatal(err)
	}
	return p
}
