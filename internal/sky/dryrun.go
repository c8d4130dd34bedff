package sky

import (
	"cmp"
	"context"
	"io"
	"math"
	"os"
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

// dryRun calls predict on one rank with a folder that is then thrown away, and prints the estimate.
func dryRun(job Job, predict func(*estimate) error) error {
	return ranks.Do(job.World, func() error {
		dir, err := os.MkdirTemp(job.Scratch, "terasweep-dry-run-")
		if err != nil {
			return err
		}
		defer os.RemoveAll(dir)
		r := &estimate{ranks: cmp.Or(job.Ranks, job.World.Size()), threads: job.Threads, dir: dir, display: job.display}
		if err := predict(r); err != nil {
			return err
		}
		return r.plan().Print(job.Plan)
	})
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
		r.add("plates", cost.CPU, cost.Disk)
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
	r.add("inspect", headers+decoding, 0)
	if c.stack != nil {
		r.add("match", c.matchCost(), 0)
	}
	record, err := r.timeStitch(ctx, p, samples, o.Seams)
	return p, record, err
}

// predictAll forecasts a stitch and, if whole is set, the stages after it.
func predictAll(ctx context.Context, job Job, o StitchOptions, storedLevel int, whole bool) error {
	wanted, err := find(job, o)
	if err != nil {
		return err
	}
	return dryRun(job, func(r *estimate) error {
		p, record, err := r.predictStitch(ctx, job, wanted, o)
		if err != nil || !whole {
			return err
		}
		problem := p.problem(o.Seams, storedLevel)
		if err := problem.Check(); err != nil {
			return err
		}
		if p.stack != nil {
			problem.Mode = gradient.None
		}
		return r.predictPyramid(ctx, record, r.predictSolve(problem, p.chunks()), p.chunks())
	})
}

// predictLater forecasts the solve of a finished stitch, or its pyramid.
func predictLater(ctx context.Context, job Job, o SolveOptions, pyramid bool) error {
	return dryRun(job, func(r *estimate) error {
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
		if refining := r.predictSolve(problem, chunks); pyramid {
			return r.predictPyramid(ctx, record, refining, chunks)
		}
		return nil
	})
}

// predictSolve returns the part of the solve that is done while the pyramid is made.
func (r *estimate) predictSolve(p seamless.Problem, chunks float64) (refining time.Duration) {
	cost := seamless.Estimate(p, int64(math.Round(chunks))*toast.TileSize*toast.TileSize, r.ranks)
	if p.Mode != gradient.None {
		r.add("solve", cost.Solve, cost.Disk)
	}
	r.halo, r.solveMemory = cost.Halo, cost.Memory
	return cost.Refine
}
