package sky

import (
	"context"
	"encoding/json"
	"fmt"

	"github.com/terasweep/terasweep/internal/sky/seamless"
	"github.com/terasweep/terasweep/internal/sky/stitched"
	"github.com/terasweep/terasweep/internal/sky/tileformat"
	"github.com/terasweep/terasweep/jobs"
	"github.com/terasweep/terasweep/reproject"
	"github.com/terasweep/terasweep/toast"
)

// part is a task of the pyramid: the tiles from top down to the level bottom.
type part struct {
	top    toast.Tile
	bottom int
	drawn  bool // and not read from the overview
}

// upperDepth is how many levels a part above the drawn ones makes.
const upperDepth = 4

// parts lists those that are drawn, and then those above them.
func (set *tileSet) parts() []part {
	var parts []part
	for level := set.overview.Level; ; level = max(level-upperDepth, 0) {
		for t := range set.record.Cover.Under(toast.Tile{}, level) {
			parts = append(parts, set.partUnder(t))
		}
		if level == 0 {
			return parts
		}
	}
}

func (set *tileSet) partUnder(top toast.Tile) part {
	above := set.overview.Level - top.Level
	if above == 0 {
		return part{top, set.record.Grid().Level, true}
	}
	return part{top, top.Level + (above-1)%upperDepth + 1, false}
}

const partNameFormat = "%d/%d_%d"

func (p part) name() string { return fmt.Sprintf(partNameFormat, p.top.Level, p.top.Y, p.top.X) }

// partNamed undoes name, so that only rank 0 needs the list of tasks.
func (set *tileSet) partNamed(name string) part {
	var top toast.Tile
	_, _ = fmt.Sscanf(name, partNameFormat, &top.Level, &top.Y, &top.X) // name wrote it
	return set.partUnder(top)
}

// A tiling is the pyramid phase of a run.
type tiling struct {
	*tileSet
	run     *jobs.Run
	drawing *stitched.Drawing // nil if the store is read
}

// writeTiles writes the pyramid's tiles, and returns a key that changes with them.
func writeTiles(ctx context.Context, run *jobs.Run, set *tileSet, solution *seamless.Solution) (string, error) {
	key := set.pixelsKey(solution.Key)
	if formats := set.formats.String(); formats != string(tileformat.PNG) {
		key = jobs.Key(key, formats)
	}
	t, source := tiling{tileSet: set, run: run}, set.record
	// A node that cannot see the store draws the same pixels from the inputs, if they are still there.
	if !source.HasStore() || !run.SharesDir() {
		t.drawing, _ = source.Drawing(run.World(), run.Scratch(), run.Threads()) // opening the sky has reported any that are needed
	}
	if t.drawing != nil {
		source = source.WithoutStore()
	}
	tilers := newWorkers(func() *tiler { return newTiler(set, source.NewReader(solution)) })
	var tally reproject.Tally
	summary, err := run.Sweep(ctx, jobs.Phase{
		Name: "pyramid", Key: key, FailFast: true,
		List: func(_ context.Context, q *jobs.Queue) error {
			t.listTasks(q)
			return nil
		},
		Run: func(ctx context.Context, w *jobs.Work) ([]byte, error) {
			p := tilers.take()
			defer tilers.give(p)
			return t.runTask(ctx, p, w)
		},
		Merge: func(r jobs.Result) error {
			if len(r.Data) == 0 {
				return nil
			}
			var own reproject.Tally
			err := json.Unmarshal(r.Data, &own)
			tally.Add(own)
			return err
		},
	})
	if !set.record.HasStore() {
		set.record.Tally = tally
	}
	return jobs.Key(key, summary.Key), err
}

// runTask returns the tally of a co-add that it has drawn.
func (t tiling) runTask(ctx context.Context, p *tiler, w *jobs.Work) ([]byte, error) {
	part := t.partNamed(w.Name)
	if part.drawn && t.drawing != nil {
		if err := t.drawing.Pool.Locate(t.drawing.InputsUnder(part.top), w); err != nil {
			return nil, err
		}
	}
	_, err := p.build(ctx, part, w.PutFile)
	tally := p.reader.TakeTally()
	if err != nil || t.record.Combine == "" || t.record.HasStore() {
		return nil, err
	}
	return json.Marshal(tally)
}

// Rank 0 checks every tile that is declared, so a pyramid with more finest tiles than this declares only its upper ones.
const mostDeclared = 1 << 16

func (t tiling) listTasks(q *jobs.Queue) {
	cover := t.record.Cover
	total, done := cover.Count(toast.Tile{}), 0
	index := map[toast.Tile]int{}
	for _, p := range t.parts() {
		readsFolder := !p.drawn || t.drawing == nil
		task := jobs.Task{Name: p.name(), Cost: 1, OnRoot: readsFolder && !t.run.SharesDir()}
		lowest := t.overview.Level
		if total <= mostDeclared && t.run.SharesDir() {
			lowest = p.bottom
		}
		if p.drawn {
			// Runs of the Z order stay on a rank, where they share their inputs and the solution's coarse blocks.
			task.Group = 1 + done*t.run.World().Size()/total
			if t.drawing != nil {
				task.Inputs = t.drawing.Pool.TaskInputs(t.drawing.InputsUnder(p.top))
			}
			done += cover.Count(p.top)
		} else {
			lowest = p.bottom - 1
			for below := range cover.Under(p.top, p.bottom) {
				task.After = append(task.After, index[below])
			}
		}
		for level := p.top.Level; level <= lowest; level++ {
			for tile := range cover.Under(p.top, level) {
				task.Outputs = append(task.Outputs, t.paths(tile)...)
				if level <= t.overview.Level {
					task.Outputs = append(task.Outputs, t.overview.Path(tile))
				}
			}
		}
		index[p.top] = q.Add(task)
	}
}
