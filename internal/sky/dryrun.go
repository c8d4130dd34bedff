package sky

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"math"
	"os"
	"runtime"
	"slices"
	"time"

	"github.com/terasweep/terasweep/gradient"
	"github.com/terasweep/terasweep/internal/ranks"
	"github.com/terasweep/terasweep/internal/sky/frames"
	"github.com/terasweep/terasweep/internal/sky/plates"
	"github.com/terasweep/terasweep/internal/sky/seamless"
	"github.com/terasweep/terasweep/internal/sky/stitched"
	"github.com/terasweep/terasweep/jobs"
	"github.com/terasweep/terasweep/mpi"
	"github.com/terasweep/terasweep/toast"
)

// dryRun prints what predict estimates on one rank.
func dryRun(job Job, predict func(*estimate) error) error {
	return ranks.Do(job.World, func() error {
		r, err := rehearse(job, predict)
		if err != nil && len(job.World.Nodes()) > 1 {
			return fmt.Errorf("a dry run sees only the files of its first node: %w", err)
		} else if err != nil {
			return err
		}
		return r.plan().Print(job.Plan)
	})
}

// rehearse calls predict with a folder that is then thrown away.
func rehearse(job Job, predict func(*estimate) error) (*estimate, error) {
	dir, err := os.MkdirTemp(job.Scratch, "terasweep-dry-run-")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(dir)
	r := &estimate{ranks: cmp.Or(job.Ranks, job.World.Size()), threads: cmp.Or(job.Threads, job.World.Cores()), dir: dir, display: job.display}
	r.busy = min(r.ranks*r.threads, max(runtime.NumCPU(), r.threads), mostSamples)
	return r, predict(r)
}

func (r *estimate) openRun(job Job) (*jobs.Run, error) {
	return jobs.Open(mpi.Solo(), jobs.Options{Dir: r.dir, Threads: r.threads, Scratch: job.Scratch, Warnings: io.Discard})
}

// predictStitch adds the stages up to the stitch, and returns the record of the samples that it stitched.
func (r *estimate) predictStitch(ctx context.Context, job Job, wanted request, o StitchOptions) (*plan, *stitched.Record, error) {
	run, err := r.openRun(job)
	if err != nil {
		return nil, nil, err
	}
	defer func() { _ = run.Close(nil) }()                  // nothing of this run is kept
	opener := frames.NewOpener(r.dir, o.Planet, r.threads) // a HiPS is timed after the run's own scratch is gone
	colours := new(plates.Colours)
	if wanted.survey != nil {
		var cost plates.Cost
		if colours, cost, err = plates.Rehearse(ctx, run, wanted.survey, opener, startWatch()); err != nil {
			return nil, nil, err
		}
		r.add(stage{name: "plates", cpu: cost.CPU, disk: cost.Disk, tasks: float64(cost.Plates), serial: time.Duration(cost.Plates) * sourceCost})
	}
	inputs := wanted.recipe(*colours).Pool(opener)
	defer inputs.Close()

	watch := startWatch()
	c, err := inspect(ctx, run, wanted, inputs, o, headersOnly)
	if err != nil {
		return nil, nil, err
	}
	headers := watch()
	c.chooseStack(o)
	job.World = run.World()
	p, err := planFor(job, c, o)
	if err != nil {
		return nil, nil, err
	}
	r.makes, r.reads = "a sky at "+p.String(), counted(len(c.frames), "image")
	r.notes = slices.Concat(c.notes, p.notes)
	if p.FullLevel > 0 {
		r.area = p.area()
	}
	samples := p.samples()
	var sources []int
	for _, u := range samples {
		sources = append(sources, u.candidates...)
	}
	decoding, err := c.timeVerifying(sources)
	if err != nil {
		return nil, nil, err
	}
	r.addInspection(c, headers+decoding)
	r.stitch, r.opening = p, headers/time.Duration(len(inputs.Inputs))
	record, err := r.timeStitch(ctx, p, samples, o.Seams)
	return p, record, err
}

func (r *estimate) addInspection(c *catalogue, cpu time.Duration) {
	inputs := float64(len(c.pool.Inputs))
	r.add(stage{name: "inspect", cpu: cpu, tasks: inputs, serial: time.Duration(len(c.frames)) * sourceCost})
	if c.stack != nil {
		r.add(stage{name: "match", cpu: c.matchCost(), tasks: inputs})
		// Samples leave much of a deep stack's cache empty.
		cached := min(int64(c.stack.CacheBytes(r.threads)), 4*int64(c.inputPixels())*int64(c.stack.Channels()))
		r.memory = max(r.memory, closingBytes+closingChannelBytes+cached)
	}
}

func predictAll(ctx context.Context, job Job, o StitchOptions, solving SolveOptions) error {
	wanted, err := find(job, o)
	if err != nil {
		return err
	}
	return dryRun(job, func(r *estimate) error { return r.predictRun(ctx, job, wanted, o, solving) })
}

// predictRun forecasts a stitch and, if the job makes a pyramid, the stages after it.
func (r *estimate) predictRun(ctx context.Context, job Job, wanted request, o StitchOptions, solving SolveOptions) error {
	p, record, err := r.predictStitch(ctx, job, wanted, o)
	if p != nil {
		defer p.pool.Close()
	}
	if err != nil || !r.display.makesPyramid() {
		return err
	}
	problem := p.problem(o.Seams, solving.StoredLevel)
	if err := problem.Check(); err != nil {
		return err
	}
	if p.stack != nil {
		problem.Mode = gradient.None
	}
	chunks := p.chunksOf(record)
	return r.predictPyramid(ctx, record, r.predictSolve(problem, chunks), chunks)
}

// predictLater forecasts the solve of a finished stitch and, if the job makes one, its pyramid.
func (r *estimate) predictLater(ctx context.Context, job Job, o SolveOptions) error {
	record, err := stitched.Load(stitched.Folder(job.Dir))
	if err != nil {
		return err
	}
	problem, err := problemOf(record, o)
	if err != nil {
		return err
	}
	chunks := float64(record.Cover.Count(toast.Tile{}))
	r.reads = "the stitch of " + counted(len(record.Sources), "image") + " in " + string(record.Folder)
	if refining := r.predictSolve(problem, chunks); r.display.makesPyramid() {
		return r.predictPyramid(ctx, record, refining, chunks)
	}
	return nil
}

// predictSolve returns the part of the solve that is done while the pyramid is made.
func (r *estimate) predictSolve(p seamless.Problem, chunks float64) (refining time.Duration) {
	pixels := int64(math.Round(chunks)) * toast.TileSize * toast.TileSize
	work := seamless.Estimate(p, pixels)
	if p.Mode != gradient.None {
		r.add(stage{name: "solve", cpu: work.Solve, disk: work.Disk, tasks: work.Sectors})
	}
	r.solveCost = func(ranks int) seamless.RankCost { return seamless.EstimateRanks(p, pixels, ranks) }
	return work.Refine
}
