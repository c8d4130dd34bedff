package solve

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"slices"
	"strings"
	"sync"

	"github.com/terasweep/terasweep/internal/format/raster"
	"github.com/terasweep/terasweep/internal/ranks"
	"github.com/terasweep/terasweep/internal/user/exit"
	"github.com/terasweep/terasweep/internal/user/say"
	"github.com/terasweep/terasweep/jobs"
	"github.com/terasweep/terasweep/mpi"
	"github.com/terasweep/terasweep/multigrid"
	"github.com/terasweep/terasweep/toast"
)

// job is one rank's state. Its steps are collective, and fail on all ranks or none.
type job struct {
	Options
	ctx   context.Context
	world *mpi.World
	run   *jobs.Run

	layouts layouts
	images  [inputCount]*raster.Image
	readers sync.Pool
	shape   raster.Shape
	grid    multigrid.Grid

	cover      *cover
	edgesByRow []int
	channels   []channel

	coarsening      int // of the grid that is stored
	refinementError float64
}

// Run solves an image. Every rank calls it, and all must see the inputs and the output's folder.
func Run(ctx context.Context, world *mpi.World, o Options) (err error) {
	if err := o.check(); err != nil {
		return exit.Shared(err)
	}
	j := &job{Options: o, ctx: ctx, world: world}
	if err := j.locate(j.inspect); err != nil {
		return err
	}
	j.shape = j.layouts[pixelsInput].Shape
	j.grid = j.gridOf(j.shape)
	if o.Job.Plan != nil {
		return j.plan().Print(o.Job.Plan)
	}
	options := o.Job
	options.Dir, options.Kind = cmp.Or(o.Job.Dir, o.workFile("run")), "solve"
	options.Inputs = slices.DeleteFunc(o.inputs(), func(path string) bool { return path == "" })
	if j.run, err = jobs.Open(world, options); err != nil {
		_ = os.Remove(o.workFolder()) // only if it is empty, and so not another run's
		return err
	}
	err = j.run.Close(j.runSteps())
	j.close()
	return err
}

func (j *job) runSteps() error {
	for _, step := range []struct {
		name  string
		parts []func() error
	}{
		{"read", []func() error{j.open, j.scan, j.findRange}},
		{"seams", []func() error{j.matchSeams, j.chooseMethod}},
		{"solve", []func() error{j.solveAll, j.keepMeans}},
		{"write", []func() error{j.write}},
	} {
		_, err := j.run.Step(j.ctx, jobs.Step{Name: step.name}, func(context.Context) (_ []byte, err error) {
			for i := 0; err == nil && i < len(step.parts); i++ {
				err = step.parts[i]()
			}
			return nil, err
		})
		if err != nil {
			return err
		}
	}
	j.summarise()
	return nil
}

func (o Options) gridOf(s raster.Shape) multigrid.Grid {
	if o.topology() == multigrid.Toast {
		s.Width, s.Height = toast.Strip{Side: s.Width}.Size()
	}
	return multigrid.Grid{Width: s.Width, Height: s.Height, Topology: o.topology()}
}

func (j *job) close() {
	for _, m := range j.images {
		if m != nil {
			m.Close()
		}
	}
	for _, ch := range j.channels {
		if ch.band != nil {
			ch.band.Close()
		}
	}
	_ = ranks.Do(j.world, func() error { return os.RemoveAll(j.workFolder()) }) // the next run reuses what is left
}

// summarise says what was solved, and how each channel converged.
func (j *job) summarise() {
	edges := 0
	for _, n := range j.edgesByRow {
		edges += n
	}
	j.run.Logf("%s is %s. Sources: %d; seam length: %d pixels; stored level: %d.", j.Pixels, describe(j.shape), len(j.cover.pieces), edges, j.coarsening)
	worst := 0.0
	for c, ch := range j.channels {
		var corrections []string
		for _, v := range ch.convergence.Corrections {
			corrections = append(corrections, fmt.Sprintf("%.3g", v/j.greyLevel()))
		}
		j.run.Logf("Channel %d, corrections by cycle: %s", c, strings.Join(corrections, ", "))
		worst = max(worst, (ch.convergence.Error+j.refinementError)/j.greyLevel())
	}
	j.run.Logf("Estimated largest error: %.2g, for a tolerance of %g (in 1/255 of %.6g to %.6g).", worst, j.Tolerance, j.Range[0], j.Range[1])
	if j.Job.Dir != "" {
		j.run.Conclude(j.Output)
		return
	}
	// Without --report the run's folder is about to go, so there is no report to name.
	var closing strings.Builder
	say.Closing{Wrote: j.Output}.Print(&closing)
	j.run.Logf("%s", strings.TrimSuffix(closing.String(), "\n"))
}
