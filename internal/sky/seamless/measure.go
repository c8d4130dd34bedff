package seamless

import (
	"image"
	"slices"

	"github.com/terasweep/terasweep/gradient"
	"github.com/terasweep/terasweep/internal/files"
	"github.com/terasweep/terasweep/internal/ranks"
)

const (
	// maxSeams is how many seams a solution describes.
	maxSeams = 100
	// meanCoarsening is fine enough to average the offset over a chunk.
	meanCoarsening = 7
)

// measure reads the new solution back: to check the worst seams, and to shift the
// constants so that each connected piece of the sky keeps its mean. Only rank 0 learns the results.
func (s *solver) measure() error {
	worst := s.ownWorstSeams()
	seams := make([]Seam, len(worst))
	regions := make([][gradient.MaxChannels][]gradient.Region, s.hi-s.lo) // by sector and channel
	err := s.withFile(func(f files.Random) error {
		solution := newSolution(s.header, f)
		return ranks.Each(s.ctx, s.problem.Threads, len(regions)+len(seams), func(i int) (err error) {
			if j := i - len(regions); j >= 0 {
				seams[j], err = solution.describe(worst[j])
			} else if s.Smooth {
				regions[i], err = s.weigh(solution, s.lo+i)
			}
			return err
		})
	})
	s.SeamCount = len(s.pairs)
	s.Seams, err = ranks.Collect(s.world, seams, err)
	slices.SortFunc(s.Seams, plainestFirst)
	pieces := gradient.Pieces(s.Sources, func(link func(a, b uint32)) {
		for _, p := range s.pairs {
			link(p.A, p.B)
		}
	})
	for channel, constants := range s.Constants {
		var all []gradient.Region
		for _, sector := range regions {
			all = append(all, sector[channel]...)
		}
		all, err = ranks.Collect(s.world, all, err)
		gradient.KeepMeans(constants, pieces, all)
	}
	return err
}

// ownWorstSeams returns those of the worst seams that lie in this rank's sectors, with neighbours together.
func (s *solver) ownWorstSeams() []gradient.Pair {
	worst := ranks.Broadcast(s.world, worstOf(s.pairs))
	sectorOf := func(p gradient.Pair) int { return s.seek(s.key(startOf(p.Worst))) }
	slices.SortStableFunc(worst, func(p, q gradient.Pair) int { return sectorOf(p) - sectorOf(q) })
	return slices.DeleteFunc(worst, func(p gradient.Pair) bool { return sectorOf(p) < s.lo || sectorOf(p) >= s.hi })
}

// weigh sums the smooth offset over each source's pixels in a sector, taking it as even within a chunk.
func (s *solver) weigh(solution *Solution, sector int) (regions [gradient.MaxChannels][]gradient.Region, err error) {
	cover, err := readTiles(nil, s.Sectors[sector].tiles, s, tileFile.appendCoverage)
	if err != nil {
		return regions, err
	}
	coarsening := min(s.StoredLevel, meanCoarsening)
	shrink := func(r image.Rectangle) image.Rectangle {
		r = r.Intersect(s.grid().Bounds())
		return image.Rectangle{r.Min.Div(1 << coarsening), r.Max.Div(1 << coarsening)}
	}
	var area image.Rectangle
	for _, c := range cover {
		area = area.Union(shrink(c.chunk()))
	}
	offsets := make([]float32, area.Dx()*area.Dy())
	for channel, refiner := range solution.refiners {
		if err := refiner.Read(coarsening, area, offsets); err != nil {
			return regions, err
		}
		for _, c := range cover {
			i := slices.IndexFunc(regions[channel], func(r gradient.Region) bool { return r.Source == c.Label })
			if i < 0 {
				i = len(regions[channel])
				regions[channel] = append(regions[channel], gradient.Region{Source: c.Label})
			}
			regions[channel][i].Pixels += float64(c.Pixels)
			regions[channel][i].Sum += float64(float64(c.Pixels) * mean(offsets, area.Dx(), shrink(c.chunk()).Sub(area.Min)))
		}
	}
	return regions, nil
}

func mean(values []float32, stride int, r image.Rectangle) float64 {
	sum := 0.0
	for y := r.Min.Y; y < r.Max.Y; y++ {
		for _, v := range values[y*stride+r.Min.X:][:r.Dx()] {
			sum += float64(v)
		}
	}
	return sum / float64(r.Dx()*r.Dy())
}
