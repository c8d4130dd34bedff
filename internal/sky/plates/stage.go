package plates

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"

	"github.com/terasweep/terasweep/internal/ranks"
	"github.com/terasweep/terasweep/internal/sky/frames"
	"github.com/terasweep/terasweep/internal/user/exit"
	"github.com/terasweep/terasweep/internal/user/say"
	"github.com/terasweep/terasweep/jobs"
	"github.com/terasweep/terasweep/mpi"
	"github.com/terasweep/terasweep/tiles"
)

// A Stage is the command flat or color. Each works in a folder that sky can go on from.
type Stage struct {
	Options
	SkipBad bool

	Pictures bool      // go on from the flat fields to a picture of each pair
	Curve    string    // of their stretch; "" chooses one
	Limits   []float64 // the values shown as black and white; nil chooses them
}

// Run is collective.
func (s Stage) Run(ctx context.Context, world *mpi.World, engine jobs.Options) (err error) {
	if err := s.checkStretch(); err != nil {
		return exit.Shared(exit.With(exit.BadInput, err))
	}
	list, err := Find(world, s.Options)
	if err != nil {
		return err
	}
	opener := frames.NewOpener(engine.Scratch, false, CacheThreads)
	if engine.Plan != nil {
		return list.plan(opener, s.Pictures).Print(engine.Plan)
	}
	engine.Kind, engine.Inputs, engine.Outputs = "sky", list.Paths(), []string{CorrectionsName}
	run, err := jobs.Open(world, engine)
	if err != nil {
		return err
	}
	survey, err := Open(ctx, run, list, opener, s.SkipBad)
	switch {
	case err != nil:
		return run.Close(err)
	case s.Pictures:
		return run.Close(s.color(ctx, run, survey))
	}
	return run.Close(s.flat(ctx, run, survey))
}

func (s Stage) checkStretch() error {
	lo, hi := 0.0, 1.0
	if len(s.Limits) == 2 {
		lo, hi = s.Limits[0], s.Limits[1]
	} else if s.Limits != nil {
		return errors.New("--range needs two numbers, such as 0,25500")
	}
	_, err := tiles.NewStretch(cmp.Or(s.Curve, "linear"), lo, hi)
	return err
}

func (s Stage) flat(ctx context.Context, run *jobs.Run, survey *Survey) error {
	if err := survey.Flatten(ctx); err != nil {
		return err
	}
	wrote := say.Plural(survey.FlatCount(), "flat field", "flat fields") + " in " + filepath.Join(run.Dir(), FlatFolder)
	run.Conclude(wrote, s.then("color", run)...)
	return survey.ReportSkipped()
}

func (s Stage) color(ctx context.Context, run *jobs.Run, survey *Survey) error {
	if err := survey.Prepare(ctx); err != nil {
		return err
	}
	look, err := ranks.Once(run.World(), func() (Look, error) { return survey.Look(), nil })
	if err != nil {
		return err
	}
	look.Curve = cmp.Or(s.Curve, look.Curve)
	if s.Limits != nil {
		look.Lo, look.Hi = s.Limits[0], s.Limits[1]
	}
	count, err := survey.WritePictures(ctx, look)
	if err != nil {
		return err
	}
	wrote := fmt.Sprintf("%s in %s, with --stretch %s --range %.6g,%.6g",
		say.Plural(count, "picture", "pictures"), filepath.Join(run.Dir(), PictureFolder), look.Curve, look.Lo, look.Hi)
	run.Conclude(wrote, s.then("sky", run)...)
	return survey.ReportSkipped()
}

// then returns the arguments of the command that goes on from this one.
func (s Stage) then(command string, run *jobs.Run) []string {
	args := append([]string{command, "-o", run.Dir()}, s.Args()...)
	if s.SkipBad {
		args = append(args, "--skip-bad")
	}
	return args
}
