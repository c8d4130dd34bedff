package sky

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"image"
	"math"
	"slices"

	"github.com/terasweep/terasweep/gradient"
	"github.com/terasweep/terasweep/internal/ranks"
	"github.com/terasweep/terasweep/internal/record/status"
	"github.com/terasweep/terasweep/internal/sky/stitched"
	"github.com/terasweep/terasweep/internal/user/exit"
	"github.com/terasweep/terasweep/jobs"
	"github.com/terasweep/terasweep/tiles"
	"github.com/terasweep/terasweep/toast"
)

// stitch runs the plan, and returns its record on every rank.
func stitch(ctx context.Context, run *jobs.Run, p *plan, recipe stitched.Recipe, mode gradient.Mode) (*stitched.Record, error) {
	world, folder, overlap := run.World(), stitched.Folder(run.Dir()), mode == gradient.Overlap
	phaseKey, key := p.keys(overlap)
	recipe.Stack = p.drawnStack()
	drawing := stitched.NewDrawing(recipe.Stack, p.pool, p.Store.Array, run.Threads())
	stitchers := newWorkers(func() *stitcher { return newStitcher(p, drawing, overlap) })

	var earlier, record *stitched.Record
	summary, err := run.Sweep(ctx, jobs.Phase{
		Name: "stitch", Key: phaseKey, FailFast: true,
		List: func(_ context.Context, q *jobs.Queue) error {
			record = p.newRecord(folder, key, mode)
			p.listTasks(q, drawing, record, world.Size())
			record.Changed = newestOf(status.InputsOf(run.Dir())...)
			earlier, _ = stitched.Load(folder) // there may be none
			return withdrawStale(earlier, record)
		},
		Run: func(ctx context.Context, w *jobs.Work) ([]byte, error) {
			tile := tileNamed(p.Store.Array, w.Name)
			u, s := unit{tile, drawing.Candidates(tile)}, stitchers.take()
			defer stitchers.give(s)
			if err := p.pool.Locate(drawing.Stack.InputsOf(u.candidates), w); err != nil {
				return nil, err
			}
			result, err := s.stitch(ctx, u, w.Outputs)
			if err != nil {
				return nil, err
			}
			return json.Marshal(result)
		},
		Merge: func(r jobs.Result) error {
			var u stitchedUnit
			err := json.Unmarshal(r.Data, &u)
			u.addTo(record)
			return err
		},
	})
	if err != nil {
		return nil, err
	}
	record = stitched.Share(world, record)
	if err := record.SaveRecipe(world, recipe); err != nil {
		return nil, err
	}
	record.Key, err = ranks.Once(world, func() (string, error) {
		err := finishStitch(earlier, record, summary)
		return record.Key, err
	})
	if p.keep {
		drawing = stitched.NewDrawing(recipe.Stack, p.pool, p.Store.Array, run.Threads()) // which frees the cached pixels
	}
	record.Attach(drawing)
	return record, err
}

// keys are those of the phase, which each task depends on, and of the whole stitch.
func (p *plan) keys(overlap bool) (phase, whole string) {
	phase = jobs.Key(storeKey(p.Store), overlap, p.SampleStep, p.PreviewLevel)
	if !p.keep {
		phase = jobs.Key(phase, string(NoStore))
	}
	whole = jobs.Key(phase, p.key)
	if p.stack != nil {
		phase = jobs.Key(phase, p.stack.Key())
		whole = jobs.Key(phase, p.key, p.stack.FrameKeys())
	}
	if p.FullLevel > 0 {
		whole = jobs.Key(whole, p.FullLevel)
	}
	return phase, whole
}

func (p *plan) newRecord(folder stitched.Folder, key string, mode gradient.Mode) *stitched.Record {
	r := stitched.NewRecord(folder, p.Store, p.keep)
	r.Key, r.Plan = key, key
	r.SeamMode = mode.String()
	r.Scale = p.scale
	r.Fields = p.fields()
	r.Skipped = p.skipped
	r.PreviewLevel, r.FullLevel = p.PreviewLevel, p.FullLevel
	r.MeanGreen = p.meanGreen()
	for i, f := range p.frames {
		r.FinestPixel = min(cmp.Or(r.FinestPixel, math.Pi), f.Footprint.PixelAngle)
		r.Sources = append(r.Sources, stitched.Source{Name: p.name(f), Center: positionOf(f.Footprint.Bound.Center), Outline: f.Outline})
		if f.Factor != 1 {
			r.Sources[i].Scale = float64(f.Factor)
		}
	}
	if p.stack != nil {
		r.Combine = p.stack.Combine
		for i, row := range p.stack.Rows(1) {
			r.Sources[i].Row = row
		}
	}
	return r
}

func (p *plan) meanGreen() bool {
	return !slices.ContainsFunc(p.frames, func(f frame) bool { return !f.MeanGreen })
}

// groups gives each unit a rank to start on. A rank's run of the Z order is a compact piece of the sky, which
// few inputs reach, however many ranks there are.
func (p *plan) groups(rankCount int) []int {
	work := make([]int, len(p.units))
	for i, u := range p.units {
		work[i] = 4 + len(u.candidates)
	}
	return ranks.Owners(work, rankCount)
}

func (p *plan) listTasks(q *jobs.Queue, drawing *stitched.Drawing, record *stitched.Record, rankCount int) {
	for i, group := range p.groups(rankCount) {
		u := p.units[i]
		// Equal costs keep the Z order, in which neighbours find each other's source pixels in the cache.
		task := jobs.Task{Name: tileName(p.Store.Array, u.tile), Cost: 1, Group: group + 1, Outputs: unitFiles(record, u.tile)}
		inputs := drawing.Stack.InputsOf(u.candidates)
		task.Inputs = p.pool.TaskInputs(inputs)
		var keys []string
		for _, input := range inputs {
			keys = append(keys, p.pool.Inputs[input].Key)
		}
		for _, source := range u.candidates {
			if steps := p.frames[source].treatment(); len(steps) > 0 {
				keys = append(keys, jobs.Key(source, steps))
			}
			if p.stack != nil {
				keys = append(keys, p.stack.Frames[source].Key())
			}
		}
		task.Key = jobs.Key(u.candidates, keys)
		q.Add(task)
	}
}

const tileNameFormat = "row %d, column %d"

func tileName(a tiles.Array, t toast.Tile) string {
	at := a.Position(t)
	return fmt.Sprintf(tileNameFormat, at.Y, at.X)
}

// tileNamed undoes tileName, so that only rank 0 needs the list of tasks.
func tileNamed(a tiles.Array, name string) toast.Tile {
	var at image.Point
	_, _ = fmt.Sscanf(name, tileNameFormat, &at.Y, &at.X) // tileName wrote it
	return a.Grid.TileAt(a.TileLevel, at.Mul(a.TileSide()))
}

func finishStitch(earlier, r *stitched.Record, summary jobs.Summary) error {
	if len(r.Cover.Runs) == 0 {
		return exit.BadInputf("no input is large enough to cover a pixel of level %d; give a higher --level", r.Grid().Level)
	}
	if r.HasStore() {
		if err := r.Store.WriteMetadata(); err != nil { // which mends it, if it was damaged
			return err
		}
	}
	if earlier != nil && summary.Reused == summary.Total && earlier.SamePixels(r) {
		r.Key = earlier.Key // so that its solution and pyramid stand
		if earlier.Plan == r.Plan && earlier.SeamMode == r.SeamMode {
			return nil
		}
	}
	if err := pruneShards(r); err != nil {
		return err
	}
	return r.Save()
}
