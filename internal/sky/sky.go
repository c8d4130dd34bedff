package sky

import (
	"context"

	"github.com/terasweep/terasweep/gradient"
	"github.com/terasweep/terasweep/internal/ranks"
	"github.com/terasweep/terasweep/internal/sky/frames"
	"github.com/terasweep/terasweep/internal/sky/manifest"
	"github.com/terasweep/terasweep/internal/sky/plates"
	"github.com/terasweep/terasweep/internal/sky/seamless"
	"github.com/terasweep/terasweep/internal/sky/skyreport"
	"github.com/terasweep/terasweep/internal/sky/stitched"
	"github.com/terasweep/terasweep/internal/user/exit"
	"github.com/terasweep/terasweep/internal/user/say"
	"github.com/terasweep/terasweep/jobs"
)

// Make runs every stage. Like the functions for single stages, it is called on every rank.
func Make(ctx context.Context, job Job, stitching StitchOptions, storedLevel int, o PyramidOptions) (err error) {
	if job.display, err = o.display(job, false); err != nil {
		return err
	}
	solving := SolveOptions{StoredLevel: storedLevel}
	if job.Plan != nil {
		return predictAll(ctx, job, stitching, solving)
	}
	return stitchThen(ctx, job, stitching, solving, func(run *jobs.Run, r *stitched.Record) error {
		if err := solve(ctx, run, r, solving); err != nil {
			return err
		}
		return finish(ctx, job, run, r)
	})
}

// Stitch resamples the inputs into the store.
func Stitch(ctx context.Context, job Job, o StitchOptions) error {
	o.Store = KeepStore
	if job.Plan != nil {
		return predictAll(ctx, job, o, SolveOptions{StoredLevel: seamless.AutoLevel})
	}
	return stitchThen(ctx, job, o, SolveOptions{StoredLevel: seamless.AutoLevel}, func(run *jobs.Run, r *stitched.Record) error {
		run.Conclude(r.Store.Dir, "solve", job.Dir)
		return nil
	})
}

// Solve finds the offsets that remove the seams of the stitch in the job's folder.
func Solve(ctx context.Context, job Job, o SolveOptions) error {
	if job.Plan != nil {
		return dryRun(job, func(e *estimate) error { return e.predictLater(ctx, job, o) })
	}
	return withStitch(job, func(run *jobs.Run, r *stitched.Record) error {
		err := solve(ctx, run, r, o)
		if err == nil {
			run.Conclude(r.Folder.SolutionPath(), "pyramid", job.Dir)
		}
		return err
	})
}

// Pyramid writes the tiles, previews and report of the stitch in the job's folder, solving it first if need be.
func Pyramid(ctx context.Context, job Job, o PyramidOptions) (err error) {
	if job.display, err = o.display(job, true); err != nil {
		return err
	}
	solving := SolveOptions{StoredLevel: seamless.AutoLevel}
	predict := func(e *estimate) error { return e.predictLater(ctx, job, solving) }
	if job.Plan != nil {
		return dryRun(job, predict)
	}
	return withStitch(job, func(run *jobs.Run, r *stitched.Record) error {
		room := &room{job: job, run: run, predict: predict}
		if err := room.checkStitch(r); err != nil {
			return err
		}
		unsolved := ranks.Do(job.World, func() error {
			solution, err := r.OpenSolution()
			if err == nil {
				solution.Close()
			}
			return err
		})
		if unsolved != nil {
			if err := solve(ctx, run, r, solving); err != nil {
				return err
			}
		}
		return finish(ctx, job, run, r)
	})
}

func (j Job) open() (*jobs.Run, error) {
	j.Kind = "sky"
	j.Outputs = []string{"stitch.zarr", "stitch.json", "edges", "solution.bin", stitched.RecipeName, "overview", manifest.PyramidName, manifest.FileName,
		manifest.PreviewName, manifest.BeforeName, manifest.SeamsName, skyreport.OffsetsName, plates.CorrectionsName}
	if j.display.hips != nil {
		j.Outputs = append(j.Outputs, manifest.HiPSName)
	}
	return jobs.Open(j.World, j.Options)
}

func withStitch(job Job, stage func(*jobs.Run, *stitched.Record) error) (err error) {
	var record *stitched.Record
	err = ranks.Do(job.World, func() (err error) {
		record, err = stitched.Load(stitched.Folder(job.Dir))
		return err
	})
	if err != nil {
		return err
	}
	record = stitched.Share(job.World, record)
	if err := job.display.suits(record.Store); err != nil {
		return err
	}
	if record.FullLevel > 0 && job.display.toast != nil {
		return exit.Shared(exit.BadInputf("%s: was stitched for a HiPS alone; for TOAST, run terasweep sky with --pyramid toast,hips", job.Dir))
	}
	job.Ours = true // it is a sky, even if it was copied without its journal
	run, err := job.open()
	if err != nil {
		return err
	}
	defer func() { err = run.Close(err) }()
	return stage(run, record)
}

func stitchThen(ctx context.Context, job Job, o StitchOptions, solving SolveOptions, next func(*jobs.Run, *stitched.Record) error) (err error) {
	wanted, err := find(job, o)
	if err != nil {
		return err
	}
	job.Inputs = wanted.files()
	run, err := job.open()
	if err != nil {
		return err
	}
	defer func() { err = run.Close(err) }()

	opener := frames.NewOpener(run.Scratch(), o.Planet, run.Threads())
	room := &room{job: job, run: run, predict: func(e *estimate) error { return e.predictRun(ctx, job, wanted, o, solving) }}
	survey := new(plates.Survey)
	if wanted.survey != nil {
		if survey, err = plates.Open(ctx, run, wanted.survey, opener, o.SkipBad); err != nil {
			return err
		}
		if err := room.checkSurvey(survey, o.Level); err != nil {
			return err
		}
		if err := survey.Prepare(ctx); err != nil {
			return err
		}
	}
	recipe := wanted.recipe(survey.Colours)
	inputs := recipe.Pool(opener)
	defer inputs.Close()
	c, err := inspect(ctx, run, wanted, inputs, o, allPixels)
	if err != nil {
		return err
	}
	c.skipped = append(survey.Skipped, c.skipped...)
	p, err := prepareStitch(ctx, job, run, c, o, solving, room)
	if err != nil {
		return err
	}
	record, err := stitch(ctx, run, p, recipe, o.Seams)
	if err == nil {
		err = next(run, record)
	}
	if err == nil {
		err = skippedError(record.Skipped)
	}
	return err
}

// prepareStitch plans the stitch, refuses what cannot work, and matches the frames of a co-add.
func prepareStitch(ctx context.Context, job Job, run *jobs.Run, c *catalogue, o StitchOptions, solving SolveOptions, room *room) (*plan, error) {
	c.chooseStack(o)
	p, err := planFor(job, c, o)
	if err != nil {
		return nil, err
	}
	if err := p.problem(o.Seams, solving.StoredLevel).Check(); err != nil {
		return nil, exit.Shared(exit.With(exit.BadInput, err))
	}
	if err := job.display.suits(p.Store); err != nil {
		return nil, err
	}
	if err := room.checkPlan(p); err != nil {
		return nil, err
	}
	for _, note := range c.notes {
		run.Logf("%s", note)
	}
	if p.FullLevel > 0 {
		run.Logf("The HiPS is drawn from the inputs, so only a preview is stitched.")
	}
	run.Logf("Stitching %s at %s.", counted(len(c.frames), "image"), p)
	if !p.keep && o.Store == AutoStore {
		run.Logf("No store is kept, as it would take about %s. Cutouts and new stretches will read the inputs; see --store.", say.Bytes(int64(p.storeBytes())))
	}
	for _, note := range p.notes {
		run.Warnf("%s", note)
	}
	if c.stack != nil {
		if err := c.matchStack(ctx, run, o.Seams != gradient.None); err != nil {
			return nil, err
		}
	}
	return p, nil
}
