package plates

import (
	"context"
	"fmt"
	"math"

	"github.com/terasweep/terasweep/internal/ranks"
	"github.com/terasweep/terasweep/jobs"
	"github.com/terasweep/terasweep/toast"
)

// A region is the pairs of plates to compare in one TOAST tile, which share most of their plates.
type region struct {
	name   string
	plates []*plate
	place  map[*plate]int

	Pairs       [][2]int // places in plates
	Flattenings []flattening
}

func (r *region) add(a, b *plate) {
	for _, p := range []*plate{a, b} {
		if _, known := r.place[p]; !known {
			r.place[p], r.plates = len(r.plates), append(r.plates, p)
		}
	}
	r.Pairs = append(r.Pairs, [2]int{r.place[a], r.place[b]})
}

// regions lists the overlapping plates of each band, and the plates of each field.
func (s *Survey) regions() []*region {
	const (
		platesAcross = 6
		mostLinks    = 24 // that start at one plate, however deep the plates are stacked
	)
	side := float64(median(each(s.plates, func(p *plate) float32 { return float32(p.side()) })))
	tiling := toast.Grid{Level: min(max(int(math.Log2(sphereSide/(platesAcross*side))), 1), toast.MaxLevel)}
	var regions []*region
	byTile := map[toast.Tile]*region{}
	add := func(a, b *plate) {
		x, y := tiling.Locate(a.Centre)
		tile := toast.Tile{Level: tiling.Level, X: int(x) / toast.TileSize, Y: int(y) / toast.TileSize}
		if byTile[tile] == nil {
			byTile[tile] = &region{name: fmt.Sprintf("%d/%d_%d", tile.Level, tile.Y, tile.X), place: map[*plate]int{}}
			regions = append(regions, byTile[tile])
		}
		byTile[tile].add(a, b)
	}
	started := map[*plate]int{}
	for b := range bands {
		eachOverlap(ofBand(s.plates, b), func(a, b *plate) {
			if started[a]++; started[a] <= mostLinks {
				add(a, b)
			}
		})
	}
	for _, f := range s.fields {
		for _, p := range f.plates()[1:] {
			add(f.base(), p)
		}
	}
	return regions
}

// link compares the plates wherever they overlap.
func (s *Survey) link(ctx context.Context) ([]link, error) {
	var links []link
	type comparison struct {
		Regions []*region
		Flats   []grid // inverted
	}
	plan, err := ranks.Once(s.run.World(), func() (comparison, error) {
		c := comparison{s.regions(), each(s.groups, func(g *group) grid { return g.inverse })}
		for _, r := range c.Regions {
			r.Flattenings = each(r.plates, func(p *plate) flattening { return p.flattening(p.group.index) })
		}
		return c, nil
	})
	if err != nil {
		return nil, err
	}
	regions := plan.Regions
	_, err = s.run.Sweep(ctx, jobs.Phase{
		Name: "overlaps", Key: jobs.Key(measureVersion, linkVersion), FailFast: true,
		List: func(_ context.Context, q *jobs.Queue) error {
			for _, r := range regions {
				flats := each(r.plates, func(p *plate) string { return p.group.key })
				q.Add(jobs.Task{Name: r.name, Key: jobs.Key(r.Pairs, flats), Inputs: jobs.Files(each(r.plates, s.measurePath)...), Pure: true})
			}
			return nil
		},
		Run: func(_ context.Context, w *jobs.Work) ([]byte, error) {
			r := regions[w.Index]
			probes := make([][]probe, len(r.Flattenings))
			for i, f := range r.Flattenings {
				m, err := readMeasurement(w.Inputs[i])
				if err != nil {
					return nil, err
				}
				probes[i] = f.apply(m.Probes, plan.Flats[f.Flat])
			}
			var found []link
			for _, pair := range r.Pairs {
				if l, ok := compare(probes[pair[0]], probes[pair[1]]); ok {
					l.A, l.B = pair[0], pair[1]
					found = append(found, l)
				}
			}
			return ranks.Encode(found), nil
		},
		Merge: func(result jobs.Result) error {
			if result.Err != nil {
				return result.Err
			}
			found, err := ranks.Decode[[]link](result.Data)
			plates := regions[result.Index].plates
			for _, l := range found {
				l.A, l.B = plates[l.A].index, plates[l.B].index
				links = append(links, l)
			}
			return err
		},
	})
	return links, err
}
