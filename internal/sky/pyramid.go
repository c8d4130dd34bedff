package sky

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/terasweep/terasweep/internal/files"
	"github.com/terasweep/terasweep/internal/sky/manifest"
	"github.com/terasweep/terasweep/internal/sky/seamless"
	"github.com/terasweep/terasweep/internal/sky/tileformat"
	"github.com/terasweep/terasweep/jobs"
	"github.com/terasweep/terasweep/toast"
)

// part is a task of the pyramid: the tiles from top down to the level bottom.
type part struct {
	top       toast.Tile
	bottom    int
	fromStore bool
}

// parts lists those that are drawn from the store, and then those above them, four levels at a time.
func (set *tileSet) parts() []part {
	var parts []part
	for level, bottom := set.overview.Level, set.record.Grid().Level; ; level, bottom = max(level-4, 0), level {
		for t := range set.record.Cover.Under(toast.Tile{}, level) {
			parts = append(parts, part{t, bottom, level == set.overview.Level})
		}
		if level == 0 {
			return parts
		}
	}
}

// writeTiles writes the pyramid's tiles, and returns a key that changes with them.
func writeTiles(ctx context.Context, run *jobs.Run, set *tileSet, solution *seamless.Solution) (string, error) {
	total := set.record.Cover.Count(toast.Tile{})
	parts, key := set.parts(), set.pixelsKey(solution.Key)
	if formats := set.formats.String(); formats != string(tileformat.PNG) {
		key = jobs.Key(key, formats)
	}
	tilers := newWorkers(func() *tiler { return newTiler(set, solution) })
	summary, err := run.Sweep(ctx, jobs.Phase{
		Name: "pyramid", Key: key, FailFast: true,
		List: func(_ context.Context, q *jobs.Queue) error {
			set.listTasks(q, parts, run.World().Size())
			return nil
		},
		Run: func(ctx context.Context, w *jobs.Work) ([]byte, error) {
			p, part := tilers.take(), parts[w.Index]
			defer tilers.give(p)
			for level := part.top.Level + 1; part.fromStore && level <= part.bottom && total > mostDeclared; level++ {
				for t := range set.record.Cover.Under(part.top, level) {
					w.Sync(set.paths(t)...)
				}
			}
			_, err := p.build(ctx, part)
			return nil, err
		},
	})
	return jobs.Key(key, summary.Key), err
}

// Rank 0 checks every tile that is declared, so a pyramid with more finest tiles than this declares only its upper ones.
const mostDeclared = 1 << 16

func (set *tileSet) listTasks(q *jobs.Queue, parts []part, ranks int) {
	cover := set.record.Cover
	total, done := cover.Count(toast.Tile{}), 0
	index := map[toast.Tile]int{}
	for _, p := range parts {
		task := jobs.Task{Name: fmt.Sprintf("%d/%d_%d", p.top.Level, p.top.Y, p.top.X), Cost: 1}
		lowest := set.overview.Level
		if total <= mostDeclared {
			lowest = p.bottom
		}
		if p.fromStore {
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
				task.Outputs = append(task.Outputs, set.paths(t)...)
				if level <= set.overview.Level {
					task.Outputs = append(task.Outputs, set.overview.Path(t))
				}
			}
		}
		index[p.top] = q.Add(task)
	}
}

// pruneTiles removes the tiles of earlier runs that this one does not cover.
func (set *tileSet) pruneTiles() error {
	wanted := func(t toast.Tile, finest int) bool {
		return t.Level >= 0 && t.Level <= finest && set.record.Cover.Has(t)
	}
	return errors.Join(
		files.Prune(set.dir, func(path string) bool {
			var t toast.Tile
			_, err := fmt.Sscanf(path[len(set.dir):], "/%d/%d/%d_%d", &t.Level, &t.Y, &t.Y, &t.X)
			format, known := tileformat.OfExtension(filepath.Ext(path))
			if err != nil || !known || format == tileformat.FITS || path != set.pyramid(format).TilePath(t) {
				return true
			}
			return set.formats.Has(format) && wanted(t, set.record.Grid().Level)
		}),
		files.Prune(set.overview.Dir, func(path string) bool {
			var t toast.Tile
			_, err := fmt.Sscanf(filepath.Base(path), "%d_%d_%d", &t.Level, &t.Y, &t.X)
			return err != nil || path != set.overview.Path(t) || wanted(t, set.overview.Level)
		}),
		os.RemoveAll(set.record.Folder.Path(manifest.BeforeName)),
		os.RemoveAll(set.record.Folder.Path(manifest.SeamsName)),
	)
}
