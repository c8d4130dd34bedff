package seamless

import (
	"image"
	"slices"

	"github.com/terasweep/terasweep/gradient"
	"github.com/terasweep/terasweep/internal/files"
	"github.com/terasweep/terasweep/internal/planes/memo"
	"github.com/terasweep/terasweep/internal/ranks"
)

// countEdges gives each sector its place in the file, and each rank a run of sectors with an equal share of the edges.
func (s *solver) countEdges() error {
	n, rankCount := len(s.Sectors), s.world.Size()
	lo, hi := s.world.Rank()*n/rankCount, (s.world.Rank()+1)*n/rankCount
	counts := make([]int, hi-lo)
	err := ranks.Each(s.ctx, s.problem.Threads, len(counts), func(i int) error {
		for _, t := range s.Sectors[lo+i].tiles {
			if err := s.withTile(t.Path, func(f tileFile) error { counts[i] += f.edges; return nil }); err != nil {
				return err
			}
		}
		return nil
	})
	if counts, err = ranks.Concat(s.world, counts, err); err != nil {
		return err
	}
	var total int64
	for i, edges := range counts {
		s.Sectors[i].Start, s.Sectors[i].Edges = total, edges
		total += int64(edges)
		counts[i] += 100 // a sector with no seam still has coverage to read
	}
	s.Smooth = total > 0 && s.Mode != gradient.None
	s.lo, s.hi = ranks.Part(counts, s.world.Rank(), rankCount)
	return nil
}

func (s *solver) rawEdges(sector int) ([]gradient.Edge, error) {
	return readTiles(make([]gradient.Edge, 0, s.Sectors[sector].Edges), s.Sectors[sector].tiles, s, tileFile.appendEdges)
}

// smoothSeams takes the median along the seams, stores the edges, and tallies them on rank 0.
func (s *solver) smoothSeams() error {
	raw := memo.New(12+4*s.problem.Threads, s.rawEdges)
	tallies := make([][]gradient.Pair, s.hi-s.lo)
	err := s.withFile(func(f files.Random) error {
		return ranks.Each(s.ctx, s.problem.Threads, len(tallies), func(i int) error {
			sector := s.Sectors[s.lo+i]
			if sector.Edges == 0 {
				return nil
			}
			edges, err := s.edgesAround(s.lo+i, raw)
			if err != nil {
				return err
			}
			tallies[i] = s.Mode.Jumps(s.grid(), edges, sector.Edges, s.Channels, medianRadius)
			edges = edges[:sector.Edges]
			_, err = f.WriteAt(appendEdges(make([]byte, 0, len(edges)*edgeSize(s.Channels)), edges, s.Channels), s.edgesAt(sector))
			return err
		})
	})
	all, err := ranks.Collect(s.world, slices.Concat(tallies...), err)
	s.pairs = gradient.Merge(all)
	return err
}

// edgesAround returns a sector's edges, and then those of its neighbours that its medians need.
func (s *solver) edgesAround(i int, raw *memo.Cache[int, []gradient.Edge]) ([]gradient.Edge, error) {
	own, err := raw.Get(i)
	if err != nil || s.Mode == gradient.Zero {
		return own, err
	}
	edges := append(make([]gradient.Edge, 0, len(own)*3/2), own...)
	window := s.Sectors[i].Area.Inset(-gradient.MedianReach(medianRadius))
	cover := s.grid().Cover(window)
	for _, j := range s.near(s.grid(), window) {
		if j == i {
			continue
		}
		neighbour, err := raw.Get(j)
		if err != nil {
			return nil, err
		}
		for _, e := range neighbour {
			if slices.ContainsFunc(cover, image.Pt(int(e.X), int(e.Y)).In) {
				edges = append(edges, e)
			}
		}
	}
	return edges, nil
}
