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

// dryRun calls predict on rank 0 with a folder that is then thrown away, and prints the forecast.
func dryRun(job Job, predict func(r *rehearsal) error) (err error) {
	if job.World.Rank() != 0 {
		return ranks.Agree(job.World, nil)
	}
	r := &rehearsal{forecast: forecast{ranks: cmp.Or(job.Ranks, job.World.Size()), threads: job.Threads}}
	if r.dir, err = os.MkdirTemp(job.Scratch, "terasweep-dry-run-"); err == nil {
		defer os.RemoveAll(r.dir)
		err = predict(r)
	}
	if err == nil {
		err = r.print(job.Stdout)
	}
	return ranks.Agree(job.World, err)
}

// predictStitch adds the stages up to the stitch, and returns the record of the samples that it stitched.
func (r *rehearsal) predictStitch(ctx context.Context, job Job, wanted request, o StitchOptions) (*plan, *stitched.Record, error) {
	run, err := jobs.Open(mpi.Solo(), jobs.Options{Dir: r.dir, Threads: r.threads, Scratch: job.Scratch, Warnings: io.Discard})
	if err != nil {
		return nil, nil, err
	}
	defer func() { _ = run.Close(nil) }() // nothing of this run is kept
	opener := frames.NewOpener(run.Scratch(), o.Planet, r.threads)
	var colour []frames.Input
	if wanted.survey != nil {
		var cost plates.Cost
		if colour, cost, err = plates.Rehearse(ctx, run, wanted.survey, opener, startWatch()); err != nil {
			return nil, nil, err
		}
		r.add("plates", cost.CPU, cost.Disk)
	}
	inputs := wanted.inputs(opener, colour)
	defer inputs.close()

	watch := startWatch()
	c, err := inspect(ctx, run, wanted, inputs, o, false)
	if err != nil {
		return nil, nil, err
	}
	headers := watch()
	p, err := newPlan(c, o)
	if err != nil {
		return nil, nil, err
	}
	r.title = "Would stitch " + counted(len(c.frames), "image") + " at " + p.String() + "."
	r.notes = slices.Concat(c.notes, p.notes)
	samples := p.samples()
	decoding, err := rehearseVerifying(p, samples)
	if err != nil {
		return nil, nil, err
	}
	r.add("inspect", headers+decoding, 0)
	record, err := r.rehearseStitch(ctx, p, samples, o.Seams)
	return p, record, err
}

// predictAll forecasts a stitch and, if whole is set, the stages after it.
func predictAll(ctx context.Context, job Job, o StitchOptions, storedLevel int, whole bool) error {
	wanted, err := find(job, o)
	if err != nil {
		return err
	}
	return dryRun(job, func(r *rehearsal) error {
		p, record, err := r.predictStitch(ctx, job, wanted, o)
		if err != nil || !whole {
			return err
		}
		problem := p.problem(o.Seams, storedLevel)
		if err := problem.Check(); err != nil {
			return err
		}
		return r.predictPyramid(ctx, record, r.predictSolve(problem, p.chunks()), p.chunks())
	})
}

// predictLater forecasts the solve of a finished stitch, or its pyramid.
func predictLater(ctx context.Context, job Job, o SolveOptions, pyramid bool) error {
	return dryRun(job, func(r *rehearsal) error {
		record, err := stitched.Load(stitched.Folder(job.Dir))
		if err != nil {
			return err
		}
		problem, err := problemOf(record, o)
		if err != nil {
			return err
		}
		chunks := float64(record.Cover.Count(toast.Tile{}))
		r.title = "Would use the stitch of " + counted(len(record.Sources), "image") + " in " + string(record.Folder) + "."
		if refining := r.predictSolve(problem, chunks); pyramid {
			return r.predictPyramid(ctx, record, refining, chunks)
		}
		return nil
	})
}

// predictSolve returns the part of the solve that is done while the pyramid is painted.
func (r *rehearsal) predictSolve(p seamless.Problem, chunks float64) (refining time.Duration) {
	cost := seamless.Estimate(p, int64(math.Round(chunks))*toast.TileSize*toast.TileSize, r.ranks)
	if p.Mode != gradient.None {
		r.add("solve", cost.Solve, cost.Disk)
	}
	r.halo, r.solveMemory = cost.Halo, cost.Memory
	return cost.Refine
}
