package sky

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"os"
	"regexp"

	"github.com/terasweep/terasweep/gradient"
	"github.com/terasweep/terasweep/internal/files"
	"github.com/terasweep/terasweep/internal/ranks"
	"github.com/terasweep/terasweep/internal/record/status"
	"github.com/terasweep/terasweep/internal/sky/manifest"
	"github.com/terasweep/terasweep/internal/sky/stitched"
	"github.com/terasweep/terasweep/internal/user/exit"
	"github.com/terasweep/terasweep/jobs"
	"github.com/terasweep/terasweep/reproject"
	"github.com/terasweep/terasweep/tiles"
	"github.com/terasweep/terasweep/toast"
)

// cacheBytes is the memory for source pixels: enough for the blocks along a tile's path.
func cacheBytes(threads, channels int) int { return (8 + 8*threads) * channels << 20 }

func (p *plan) newMosaic(threads int) *reproject.Mosaic {
	if p.stack != nil {
		return p.stack.Mosaic(p.pool, p.store.Array.Grid.PixelAngle(), threads)
	}
	return reproject.NewMosaic(p.sources, p.store.Array.Grid.PixelAngle(), cacheBytes(threads, p.store.Channels))
}

// stitch runs the plan, and returns its record on every rank.
func stitch(ctx context.Context, run *jobs.Run, p *plan, mode gradient.Mode) (*stitched.Record, error) {
	folder, overlap := stitched.Folder(run.Dir()), mode == gradient.Overlap
	layout := jobs.Key(storeKey(p.store), overlap, p.sampleStep, p.previewLevel)
	key := jobs.Key(layout, p.key)
	if p.stack != nil {
		layout = jobs.Key(layout, p.stack.Key())
		key = jobs.Key(layout, p.key, p.stack.FrameKeys())
	}
	if p.fullLevel > 0 {
		key = jobs.Key(key, p.fullLevel)
	}
	record := p.newRecord(folder, key, mode)
	mosaic := p.newMosaic(run.Threads())
	stitchers := newWorkers(func() *stitcher { return newStitcher(p, mosaic, folder, overlap) })

	var earlier *stitched.Record
	summary, err := run.Sweep(ctx, jobs.Phase{
		Name: "stitch", Key: layout, FailFast: true,
		List: func(_ context.Context, q *jobs.Queue) error {
			p.listTasks(q, record, run.World().Size())
			record.Changed = newestOf(status.InputsOf(run.Dir())...)
			earlier, _ = stitched.Load(folder) // there may be none
			return withdrawStale(earlier, record)
		},
		Run: func(ctx context.Context, w *jobs.Work) ([]byte, error) {
			u, s := p.units[w.Index], stitchers.take()
			defer stitchers.give(s)
			p.pool.Locate(p.inputsOf(u), w.Inputs)
			result, err := s.stitch(ctx, u)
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
	if err := ranks.Do(run.World(), func() error { return cmp.Or(p.saveRecipe(record), finishStitch(earlier, record, summary)) }); err != nil {
		return nil, err
	}
	record, err = stitched.Load(folder)
	return record, ranks.Agree(run.World(), err)
}

func (p *plan) newRecord(folder stitched.Folder, key string, mode gradient.Mode) *stitched.Record {
	r := &stitched.Record{Folder: folder, Store: p.store, Key: key, SeamMode: mode.String(), Plan: key, Scale: p.scale,
		Cover: tiles.Cover{Level: p.store.Array.ChunkLevel()}, Fields: p.fields(), Skipped: p.skipped, PreviewLevel: p.previewLevel}
	r.Store.Dir = folder.StoreDir()
	r.FullLevel = p.fullLevel
	for i, f := range p.frames {
		r.FinestPixel = min(cmp.Or(r.FinestPixel, math.Pi), f.Footprint.PixelAngle)
		r.Sources = append(r.Sources, stitched.Source{Name: p.name(f), Center: positionOf(f.Footprint.Bound.Center), Outline: f.Outline})
		if f.factor != 1 {
			r.Sources[i].Scale = float64(f.factor)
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

func (p *plan) saveRecipe(r *stitched.Record) error {
	if p.stack == nil {
		return os.RemoveAll(r.Folder.RecipePath())
	}
	return p.stack.Save(r.Folder.RecipePath(), r.Plan, p.pool)
}

// listTasks gives each rank a band of rows to start on.
func (p *plan) listTasks(q *jobs.Queue, record *stitched.Record, ranks int) {
	array := p.store.Array
	covered, work := make([]toast.Tile, len(p.units)), make([]float64, len(p.units))
	for i, u := range p.units {
		covered[i], work[i] = u.tile, float64(4+len(u.candidates))
	}
	for i, band := range array.Bands(covered, work, ranks) {
		u := p.units[i]
		// Equal costs keep the Z order, in which neighbours find each other's source pixels in the cache.
		task := jobs.Task{Name: tileName(array, u.tile), Cost: 1, Group: band + 1, Outputs: unitFiles(record, u.tile)}
		var keys []string
		for _, input := range p.inputsOf(u) {
			task.Inputs = append(task.Inputs, jobs.Files(p.pool.Inputs[input].Files...)...)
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

func tileName(a tiles.Array, t toast.Tile) string {
	at := a.Position(t)
	return fmt.Sprintf("row %d, column %d", at.Y, at.X)
}

func unitFiles(r *stitched.Record, t toast.Tile) []string {
	pixels, labels := r.Store.ShardPaths(t)
	return []string{pixels, labels, r.Folder.EdgesPath(r.Store.Array, t)}
}

// isNoShard is for the files in the store and among the edges that are not a tile's, such as a user's notes.
func isNoShard(path string) bool { return !shardName.MatchString(path) }

var shardName = regexp.MustCompile(`/(pixels/c|labels/c|edges)/\d+/\d+(/0)?$`)

// withdrawStale removes the marks of an earlier, different stitch, whose store is about to change.
func withdrawStale(earlier, next *stitched.Record) error {
	if earlier != nil && earlier.Plan == next.Plan {
		return nil
	}
	err := errors.Join(os.RemoveAll(next.Folder.RecordPath()), os.RemoveAll(next.Folder.Path(manifest.FileName)))
	// With another number of channels, what was a shard's file may have to be a folder.
	if old, openErr := tiles.OpenStore(next.Store.Dir); err == nil && (openErr != nil || old != next.Store) {
		err = errors.Join(files.Prune(next.Store.Dir, isNoShard), next.Store.WriteMetadata())
	}
	return err
}

func finishStitch(earlier, r *stitched.Record, summary jobs.Summary) error {
	if len(r.Cover.Runs) == 0 {
		return exit.BadInputf("no input is large enough to cover a pixel of level %d; give a higher --level", r.Grid().Level)
	}
	if earlier != nil && summary.Reused == summary.Total && earlier.SamePixels(r) {
		r.Key = earlier.Key // so that its solution and pyramid stand
		if earlier.Plan == r.Plan && earlier.SeamMode == r.SeamMode {
			return r.Store.WriteMetadata() // in case it was damaged
		}
	}
	wanted := map[string]bool{}
	for t := range r.Cover.Under(toast.Tile{}, r.Store.Array.TileLevel) {
		for _, path := range unitFiles(r, t) {
			wanted[path] = true
		}
	}
	keep := func(path string) bool { return wanted[path] || isNoShard(path) }
	if err := errors.Join(files.Prune(r.Store.Dir, keep), files.Prune(r.Folder.EdgesDir(), keep), r.Store.WriteMetadata()); err != nil {
		return err
	}
	return r.Save()
}
