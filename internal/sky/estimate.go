package sky

import (
	"context"
	"math"
	"path/filepath"
	"slices"
	"time"

	"github.com/terasweep/terasweep/gradient"
	"github.com/terasweep/terasweep/internal/files"
	"github.com/terasweep/terasweep/internal/ranks"
	"github.com/terasweep/terasweep/internal/ranks/rusage"
	"github.com/terasweep/terasweep/internal/sky/seamless"
	"github.com/terasweep/terasweep/internal/sky/stitched"
	"github.com/terasweep/terasweep/toast"
)

// An estimate does each stage's real work on a few samples of the sky, in dir, and scales up what that took.
type estimate struct {
	dir, makes, reads string
	notes             []string
	ranks, threads    int
	display           display
	// busy is how many threads time the samples: as many as would share this machine's cores, caches and memory.
	busy   int
	area   float64 // of the data in steradians, or 0
	stages []stage

	stitch    *plan         // nil if the run does not stitch
	opening   time.Duration // an input
	memory    int64         // a rank's peak in the sweeps
	solveCost func(ranks int) seamless.RankCost
}

func (r *estimate) add(s stage) {
	s.tasks = max(s.tasks, 1)
	r.stages = append(r.stages, s)
	r.memory = max(r.memory, rusage.PeakBytes())
}

const (
	mostSamples = 8
	// sampleDepth makes a sample 8 x 8 chunks: large enough that few source pixels are read in vain.
	sampleDepth = 3
	// samplePixels bounds the source pixels under a sample, where the level is coarser than the inputs.
	samplePixels = 1 << 25
	// A sky of up to wholeChunks is rehearsed whole. It is mostly rim, of which samples tell little.
	wholeChunks = 1000
	// viewerBytes is what the viewer and the report take.
	viewerBytes = 4 << 20
	// sourceDisk is a source's share of the recipe, the manifests and the journal.
	sourceDisk = 10 << 10
	// overviewPacking is what compression leaves of a noisy picture.
	overviewPacking = 0.85
)

// spread picks a few of the items at even steps. It takes no more than a quarter of many.
func spread[T any](items []T) []T {
	picked := make([]T, min(mostSamples, (len(items)+3)/4))
	// An odd step keeps the samples from all falling on the same corner of their parent tiles.
	step := len(items)/len(picked) - 1 | 1
	for i := range picked {
		picked[i] = items[(len(items)-1-step*(len(picked)-1))/2+i*step]
	}
	return picked
}

func (p *plan) isRehearsedWhole() bool {
	return p.chunks() <= wholeChunks && p.inputPixels() <= 4*samplePixels
}

// chunksOf is the number that the stitch will have, given the record of its samples.
func (p *plan) chunksOf(sampled *stitched.Record) float64 {
	if p.isRehearsedWhole() {
		return float64(max(sampled.Cover.Count(toast.Tile{}), 1))
	}
	return p.chunks()
}

// samples are units of one level, in Z order.
func (p *plan) samples() []unit {
	if p.isRehearsedWhole() {
		return p.units
	}
	array, depth := p.Store.Array, sampleDepth
	for depth > 0 && math.Ldexp(p.inputPixels()/p.chunks(), 2*depth) > samplePixels {
		depth--
	}
	units := []unit{{candidates: p.everySource()}}
	for range max(array.ChunkLevel()-depth, 1) {
		if units = p.children(array.Grid, units); len(units) > 1<<10 {
			units = spread(units)
		}
	}
	return spread(units)
}

// chunks is about how many have data, counting those that the data's rim cuts.
func (p *plan) chunks() float64 {
	array, units, share := p.Store.Array, p.units, 1.0
	for range array.ChunkLevel() - array.TileLevel {
		if len(units) > 1<<12 {
			kept := make([]unit, 0, len(units)/5+1)
			for i := 0; i < len(units); i += 5 {
				kept = append(kept, units[i])
			}
			units, share = kept, share*float64(len(kept))/float64(len(units))
		}
		units = p.children(array.Grid, units)
	}
	// Candidates reach a little past the data, and the area falls short of it.
	reached, filled := float64(len(units))/share, p.Pixels/float64(array.ChunkSide()*array.ChunkSide())
	return max((reached+min(filled, reached))/2, 1)
}

// timeVerifying decodes some frames as inspect would, which also leaves them as a stitch finds them, and scales that up to all.
func (c *catalogue) timeVerifying(sources []int) (time.Duration, error) {
	watch, pixels := startWatch(), 0.0
	slices.Sort(sources)
	for _, source := range slices.Compact(sources) {
		f := c.frames[source]
		file, release, err := c.pool.Acquire(f.Input)
		if err != nil {
			return 0, err
		}
		_, err = file.Images[f.Index].Verify()
		if release(); err != nil {
			return 0, err
		}
		if pixels += f.pixels(); pixels > mostSamples*samplePixels {
			break
		}
	}
	return scaled(watch(), c.inputPixels()/pixels), nil
}

func (r *estimate) timeStitch(ctx context.Context, p *plan, samples []unit, mode gradient.Mode) (*stitched.Record, error) {
	folder := stitched.Folder(filepath.Join(r.dir, "sky"))
	record, drawing := p.newRecord(folder, "", mode), stitched.NewDrawing(p.drawnStack(), p.pool, p.Store.Array, r.busy)
	record.Attach(drawing)
	stitchers := newWorkers(func() *stitcher { return newStitcher(p, drawing, mode == gradient.Overlap) })
	// A task is a tile of the array, or the part of one that is in a sample.
	var tasks []unit
	for _, sample := range samples {
		parts := []unit{sample}
		for range p.Store.Array.TileLevel - sample.tile.Level {
			parts = p.children(p.Store.Array.Grid, parts)
		}
		for _, part := range parts {
			shard := func(u unit) toast.Tile { return u.tile.Ancestor(p.Store.Array.TileLevel) }
			if len(tasks) == 0 || shard(tasks[len(tasks)-1]) != shard(part) {
				tasks = append(tasks, part)
			}
		}
	}
	watch, results := startWatch(), make([]stitchedUnit, len(tasks))
	err := ranks.Each(ctx, r.busy, len(tasks), func(i int) (err error) {
		s := stitchers.take()
		defer stitchers.give(s)
		results[i], err = s.stitch(ctx, tasks[i], unitFiles(record, tasks[i].tile))
		return err
	})
	for _, result := range results {
		result.addTo(record)
	}
	scale := p.chunksOf(record) / float64(max(record.Cover.Count(toast.Tile{}), 1))
	// The samples found their inputs open.
	cpu := scaled(watch(), scale/bordered(samples[0].tile, p.Store.Array.Grid, scale)) + r.opening*time.Duration(len(p.pool.Inputs))
	r.add(stage{name: "stitch", cpu: cpu, disk: int64(scale * float64(bytesUnder(record.Store.Dir, math.MaxInt))),
		tasks: float64(len(p.units)), files: float64(len(p.units)), drawn: true})
	if err != nil || p.isRehearsedWhole() {
		return record, err
	}
	return record, sampleDensely(record)
}

// sampleDensely gives the record of a few tiles enough pixels for a stretch. Those of a large sky lie so far apart that
// all may miss these tiles.
func sampleDensely(record *stitched.Record) error {
	const step = 61
	chunks := slices.Collect(record.Cover.Under(toast.Tile{}, record.Grid().Level))
	if len(chunks) == 0 {
		return nil
	}
	reader, values := record.NewReader(nil), make([]float32, record.Store.Channels)
	defer reader.Close()
	for _, chunk := range spread(chunks) {
		tile, err := reader.Read(chunk)
		if err != nil {
			return err
		}
		for i := 0; i < len(tile.Labels); i += step {
			for c := range values {
				values[c] = tile.Raw[c*len(tile.Labels)+i]
			}
			if tile.Labels[i] != 0 {
				record.Samples.Add(tile.Labels[i], values)
			}
		}
	}
	return nil
}

func (r *estimate) predictPyramid(ctx context.Context, record *stitched.Record, refining time.Duration, chunks float64) error {
	if err := r.display.suits(record.Store); err != nil {
		return err
	}
	// With their seams left in, the samples would get another range, and some would be clipped to black.
	var solution seamless.Solution
	solution.Constants = slices.Repeat([][]float32{make([]float32, len(record.Sources)+1)}, record.Store.Channels)
	if refining > 0 {
		solution.Constants = record.Samples.Levelling(record.Store.Channels, len(record.Sources)+1)
	}
	set, err := newTileSet(record, r.display.lookOf(record, solution.Constants), r.display.toast, refining > 0)
	if err != nil {
		return err
	}
	out := filepath.Join(r.dir, "tiles")
	set.dir, set.overview.Dir = filepath.Join(out, "pyramid"), filepath.Join(out, "overview")
	set.overview.Level = record.OverviewLevel(int(chunks))
	level := max(record.Grid().Level-sampleDepth, 0)
	samples := slices.Collect(record.Cover.Under(toast.Tile{}, level))
	if chunks <= wholeChunks && int(chunks) == record.Cover.Count(toast.Tile{}) {
		samples = slices.Collect(record.Cover.Under(toast.Tile{}, 0))
	} else if len(samples) > mostSamples {
		samples = spread(samples)
	}
	sampled := 0
	for _, top := range samples {
		sampled += record.Cover.Count(top)
	}
	watch, tilers := startWatch(), newWorkers(func() *tiler { return newTiler(set, record.NewReader(&solution)) })
	err = ranks.Each(ctx, r.busy, len(samples), func(i int) error {
		p := tilers.take()
		defer tilers.give(p)
		_, err := p.build(ctx, part{samples[i], record.Grid().Level, true}, files.WriteBytes)
		return err
	})
	scale := chunks / float64(max(sampled, 1))
	cpu := scaled(watch(), scale)
	if !record.HasStore() && len(samples) > 0 {
		cpu = scaled(cpu, 1/bordered(samples[0], record.Grid(), scale))
	}
	// A preview has about half a byte for each value, and seams call for three.
	previews := min(chunks*toast.TileSize*toast.TileSize, previewPixels/2) * float64(record.Store.Channels)
	if set.mended() {
		previews *= 3
	}
	tasks := math.Ldexp(chunks, 2*(set.overview.Level-record.Grid().Level))
	overview := float64(bytesUnder(set.overview.Dir, 1))
	if scale > 1 { // the overview is then mostly above the samples
		overview = tasks * 4 / 3 * float64(set.overview.Planes) * toast.TileSize * toast.TileSize * overviewPacking
	}
	disk := scale*float64(bytesUnder(set.dir, math.MaxInt)) + overview + previews/2 + viewerBytes + float64(len(record.Sources))*sourceDisk
	closing := closingCost
	if set.mended() {
		closing += seamsCost
	}
	declared := 2 * tasks
	if chunks <= mostDeclared {
		declared += chunks
	}
	r.add(stage{name: "pyramid", cpu: cpu + refining, disk: int64(disk), tasks: tasks, files: declared * 4 / 3, serial: closing, drawn: true})
	r.memory = max(r.memory, closingBytes+closingChannelBytes*int64(record.Store.Channels))
	if err == nil && r.display.hips != nil {
		err = r.predictHiPS(ctx, set, refining, chunks)
	}
	return err
}

// bordered is how much more a sample costs than the same tile among its neighbours, which share the source pixels
// along its sides. Scale is the sky's size over that of all the samples.
func bordered(sample toast.Tile, grid toast.Grid, scale float64) float64 {
	side := float64(grid.Size() >> sample.Level)
	return 1 + min(4*borderPixels/side, 0.25)*max(1-1/scale, 0)
}

func scaled(d time.Duration, factor float64) time.Duration { return time.Duration(float64(d) * factor) }

// startWatch returns a function that gives the CPU time used since.
func startWatch() func() time.Duration {
	start := rusage.OwnCPU()
	return func() time.Duration { return rusage.OwnCPU() - start }
}
