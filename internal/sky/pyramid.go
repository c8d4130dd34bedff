package sky

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/terasweep/terasweep/internal/sky/manifest"
	"github.com/terasweep/terasweep/internal/sky/seamless"
	"github.com/terasweep/terasweep/jobs"
	"github.com/terasweep/terasweep/toast"
)

// part is a task of the pyramid: the tiles from top down to the level bottom.
type part struct {
	top    toast.Tile
	bottom int
}

// parts lists those that are drawn from the store, and then those above them, four levels at a time.
func (l *look) parts() []part {
	var parts []part
	for level, bottom := l.overview.Level, l.record.Grid().Level; ; level, bottom = max(level-4, 0), level {
		for t := range l.record.Cover.Under(toast.Tile{}, level) {
			parts = append(parts, part{t, bottom})
		}
		if level == 0 {
			return parts
		}
	}
}

// paint writes the pyramid's tiles, and returns a key that changes with them.
func paint(ctx context.Context, run *jobs.Run, l *look, solution *seamless.Solution) (string, error) {
	total := l.record.Cover.Count(toast.Tile{})
	parts, key := l.parts(), jobs.Key(solution.Key, l.curve, l.limits)
	painters := newWorkers(func() *painter { return newPainter(l, solution) })
	summary, err := run.Sweep(ctx, jobs.Phase{
		Name: "pyramid", Key: key, FailFast: true,
		List: func(_ context.Context, q *jobs.Queue) error {
			l.listTasks(q, parts, run.World().Size())
			return nil
		},
		Run: func(ctx context.Context, w *jobs.Work) ([]byte, error) {
			p, part := painters.take(), parts[w.Index]
			defer painters.give(p)
			if part.top.Level == l.overview.Level {
				for level := part.top.Level + 1; level <= part.bottom && total > mostDeclared; level++ {
					for t := range l.record.Cover.Under(part.top, level) {
						w.Sync(l.pyramid.TilePath(t))
					}
				}
				return nil, p.paintFromStore(ctx, part.top)
			}
			return nil, p.paintFromOverview(ctx, part.top, part.bottom)
		},
	})
	return jobs.Key(key, summary.Key), err
}

// Rank 0 checks every tile that is declared, so a pyramid with more finest tiles than this declares only its upper ones.
const mostDeclared = 1 << 16

func (l *look) listTasks(q *jobs.Queue, parts []part, ranks int) {
	cover := l.record.Cover
	total, done := cover.Count(toast.Tile{}), 0
	index := map[toast.Tile]int{}
	for _, p := range parts {
		task := jobs.Task{Name: fmt.Sprintf("%d/%d_%d", p.top.Level, p.top.Y, p.top.X), Cost: 1}
		lowest := l.overview.Level
		if total <= mostDeclared {
			lowest = p.bottom
		}
		if p.top.Level == l.overview.Level {
			// Runs of the Z order stay on a rank, where they share the solution's coarse blocks.
			task.Group, done = 1+done*ranks/total, done+cover.Count(p.top)
		} else {
			lowest = p.bottom - 1
			for below := range cover.Under(p.top, p.bottom) {
				task.After = append(task.After, index[below])
			}
		}
		for level := p.top.Level; level <= lowest; level++ {
			for t := range cover.Under(p.top, level) {
				if task.Outputs = append(task.Outputs, l.pyramid.TilePath(t)); level <= l.overview.Level {
					task.Outputs = append(task.Outputs, l.overview.Path(t))
				}
			}
		}
		index[p.top] = q.Add(task)
	}
}

// pruneTiles removes the tiles of earlier runs that this one does not cover.
func (l *look) pruneTiles() error {
	wanted := func(t toast.Tile, finest int) bool { return t.Level >= 0 && t.Level <= finest && l.record.Cover.Has(t) }
	return errors.Join(
		prune(l.pyramid.Dir, func(path string) bool {
			var t toast.Tile
			_, err := fmt.Sscanf(path[len(l.pyramid.Dir):], "/%d/%d/%d_%d.png", &t.Level, &t.Y, &t.Y, &t.X)
			return err != nil || path != l.pyramid.TilePath(t) || wanted(t, l.pyramid.Grid.Level)
		}),
		prune(l.overview.Dir, func(path string) bool {
			var t toast.Tile
			_, err := fmt.Sscanf(filepath.Base(path), "%d_%d_%d", &t.Level, &t.Y, &t.X)
			return err != nil || path != l.overview.Path(t) || wanted(t, l.overview.Level)
		}),
		os.RemoveAll(l.record.Folder.Path(manifest.BeforeName)),
		os.RemoveAll(l.record.Folder.Path(manifest.SeamsName)),
	)
}
