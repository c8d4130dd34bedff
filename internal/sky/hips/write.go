package hips

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"

	"github.com/terasweep/terasweep/internal/files"
	"github.com/terasweep/terasweep/internal/ranks"
	"github.com/terasweep/terasweep/internal/sky/manifest"
	"github.com/terasweep/terasweep/jobs"
	"github.com/terasweep/terasweep/reproject"
)

const (
	// A task draws from 16 to 1,024 tiles of the deepest order: as many as leave plentyOfTasks.
	leastDepth, mostDepth = 2, 5
	plentyOfTasks         = 1024
	// upperDepth is how many orders each of the other tasks makes.
	upperDepth = 3
	// Rank 0 checks every file that is declared, so a survey with more deepest tiles than this declares only its parts' tops.
	mostDeclared = 1 << 16
)

// parts lists those that are drawn, and then those above them. They follow from the sky, never from the ranks.
func (s *Survey) parts() (parts []part, drawn int) {
	order := max(s.Order-mostDepth, 0)
	tops := s.cells(order)
	for ; order < s.Order-leastDepth && len(tops) < plentyOfTasks; order++ {
		tops = s.below(tops)
	}
	for _, top := range tops {
		parts = append(parts, part{top, s.Order})
	}
	for order > 0 {
		bottom := order - 1
		order = max(order-upperDepth, 0)
		for _, top := range s.cells(order) {
			parts = append(parts, part{top, bottom})
		}
	}
	return parts, len(tops)
}

// A Summary is what a survey holds. Tally counts what went into the deepest order, if that was co-added.
type Summary struct {
	manifest.HiPS
	Tally reproject.Tally
}

// Write makes the survey's files, and removes those of earlier runs that it lacks. It is collective, and
// returns the same summary on every rank.
func (s *Survey) Write(ctx context.Context, run *jobs.Run, about Description) (*Summary, error) {
	parts, drawn := s.parts()
	declareAll := drawn > 0 && drawn<<(2*(s.Order-parts[0].top.Order)) <= mostDeclared && run.SharesDir()
	idle := make(chan *cascade, run.Threads())
	all := s.noContents()
	key := jobs.Key(s.Key, s.Order, s.Formats.String())
	summary, err := run.Sweep(ctx, jobs.Phase{
		Name: "hips", Key: key, FailFast: true,
		List: func(_ context.Context, q *jobs.Queue) error {
			s.listTasks(q, parts, drawn, declareAll, run)
			return nil
		},
		Run: func(ctx context.Context, w *jobs.Work) ([]byte, error) {
			var c *cascade
			select {
			case c = <-idle:
			default:
				c = s.newCascade()
			}
			defer func() { idle <- c }()
			err := c.write(ctx, parts[w.Index], w.PutFile)
			return ranks.Encode(c.written), err
		},
		Merge: func(r jobs.Result) error {
			written, err := ranks.Decode[contents](r.Data)
			all.add(written)
			return err
		},
	})
	if err != nil {
		return nil, err
	}

	properties := s.properties(about, all)
	step := jobs.Step{Name: "allsky", Key: jobs.Key(key, summary.Key, ranks.Broadcast(run.World(), properties)),
		Outputs: []string{filepath.Join(s.Dir, PropertiesName), filepath.Join(s.Dir, mocName)}}
	for _, format := range s.Formats {
		step.Outputs = append(step.Outputs, s.allskyPath(s.allskyOrder(), format))
	}
	_, err = run.Step(ctx, step, func(context.Context) ([]byte, error) {
		return nil, ranks.Do(run.World(), func() error { return s.writeIndexes(parts, &all.Coverage, properties) })
	})
	written := Summary{manifest.HiPS{Order: s.Order, Formats: s.Formats.String(), Tiles: all.Tiles}, all.Tally}
	return new(ranks.Broadcast(run.World(), written)), err
}

func (s *Survey) listTasks(q *jobs.Queue, parts []part, drawn int, declareAll bool, run *jobs.Run) {
	index := map[Cell]int{}
	for i, p := range parts {
		task := jobs.Task{Name: fmt.Sprintf("Norder%d/Npix%d", p.top.Order, p.top.Index), Cost: 1, Outputs: []string{s.overviewPath(p.top)}}
		task.OnRoot = (i >= drawn || s.FromStore) && !run.SharesDir()
		lowest := p.bottom
		if i < drawn {
			// Runs of neighbours stay on a rank, where they share its cached pixels.
			task.Group = 1 + i*run.World().Size()/drawn
			if !declareAll {
				lowest = p.top.Order
			}
		}
		cells := []Cell{p.top}
		for order := p.top.Order; order <= lowest; order++ {
			for _, c := range cells {
				for _, format := range s.Formats {
					task.Outputs = append(task.Outputs, s.tilePath(c, format))
				}
			}
			if order < lowest || i >= drawn {
				cells = s.below(cells)
			}
		}
		if i >= drawn {
			for _, below := range cells {
				task.After = append(task.After, index[below])
			}
		}
		index[p.top] = q.Add(task)
	}
}

// writeIndexes writes the properties last, since they are what a client opens.
func (s *Survey) writeIndexes(parts []part, coverage *moc, properties string) error {
	if err := files.Prune(s.Dir, func(path string) bool { return !s.isStale(path, coverage) }); err != nil {
		return err
	}
	tops := make([]string, len(parts))
	for i, p := range parts {
		tops[i] = s.overviewPath(p.top)
	}
	slices.Sort(tops)
	err := files.Prune(s.Overview, func(path string) bool {
		_, isTop := slices.BinarySearch(tops, path)
		return isTop || !overviewName.MatchString(filepath.Base(path))
	})
	if err != nil {
		return err
	}
	if err := s.writeAllsky(); err != nil {
		return err
	}
	if err := files.WriteBytes(filepath.Join(s.Dir, mocName), coverage.file()); err != nil {
		return err
	}
	return files.WriteBytes(filepath.Join(s.Dir, PropertiesName), []byte(properties))
}
