package poisson

import (
	"context"
	"fmt"
	"os"
	"strings"
	"sync"
	"time"

	"github.com/terasweep/terasweep/internal/atomicfile"
	"github.com/terasweep/terasweep/internal/exit"
	"github.com/terasweep/terasweep/internal/format/raster"
	"github.com/terasweep/terasweep/internal/together"
	"github.com/terasweep/terasweep/mpi"
	"github.com/terasweep/terasweep/multigrid"
)

// job is one rank's state. Its steps are collective, and fail on all ranks or none.
type job struct {
	Options
	ctx   context.Context
	world *mpi.World
	temp  string   // the result, until it is whole
	files []string // what rank 0 removes at the end

	images  [inputCount]*raster.Image
	readers sync.Pool
	shape   raster.Shape
	grid    multigrid.Grid

	cover      *cover
	edgesByRow []int
	channels   []channel

	level           int // that is stored
	refinementError float64

	mu sync.Mutex
}

// Run solves an image. Every rank calls it, and all must see the inputs and the output's folder.
func Run(ctx context.Context, world *mpi.World, o Options) error {
	if err := o.check(); err != nil {
		return exit.Shared(err)
	}
	start := time.Now()
	j := &job{Options: o, ctx: ctx, world: world}
	defer j.close()
	j.temp = string(world.Bcast(0, []byte(j.spool())))
	layouts, err := j.locate()
	if err != nil {
		return err
	}
	j.shape = layouts[pixelsInput].Shape
	j.grid = j.gridOf(j.shape)
	if o.DryRun {
		j.printPlan(layouts)
		return nil
	}
	steps := []func() error{func() error { return j.open(layouts) }, j.scan, j.findRange, j.matchSeams, j.solveAll, j.keepMeans, j.write}
	for _, step := range steps {
		if err := step(); err != nil {
			return err
		}
	}
	fmt.Fprintf(j.Log, "Wrote %s in %.2f s.\n", j.Output, time.Since(start).Seconds())
	return nil
}

func (o Options) gridOf(s raster.Shape) multigrid.Grid {
	if o.topology() == multigrid.Toast {
		s.Width, s.Height = 2*s.Width, s.Height/2
	}
	return multigrid.Grid{Width: s.Width, Height: s.Height, Topology: o.topology()}
}

// spool names a temporary file beside the output.
func (j *job) spool() string {
	j.files = append(j.files, atomicfile.TempName(j.Output))
	return j.files[len(j.files)-1]
}

func (j *job) open(layouts [inputCount]*raster.Layout) (err error) {
	for i, l := range layouts {
		if l != nil && err == nil {
			if j.images[i], err = l.Open(); err != nil {
				err = exit.BadInputf("%w; every rank must see the inputs and the output's folder", err)
			}
		}
	}
	return together.Agree(j.world, err)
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
	for _, path := range j.files {
		os.Remove(path)
	}
}

// solveAll solves the channels in turn, and says how each converged.
func (j *job) solveAll() error {
	j.chooseMethod()
	edges := 0
	for _, n := range j.edgesByRow {
		edges += n
	}
	fmt.Fprintf(j.Log, "%s is %s. Sources: %d; seam length: %d pixels; stored level: %d.\n", j.Pixels, describe(j.shape), len(j.cover.sources), edges, j.level)
	worst := 0.0
	for c := range j.channels {
		if err := j.solve(c); err != nil {
			return fmt.Errorf("%s: %w", j.Pixels, err)
		}
		var corrections []string
		for _, v := range j.channels[c].convergence.Corrections {
			corrections = append(corrections, fmt.Sprintf("%.2g", v/j.greyLevel()))
		}
		fmt.Fprintf(j.Log, "Channel %d: corrections by cycle: %s\n", c, strings.Join(corrections, ", "))
		worst = max(worst, (j.channels[c].convergence.Error+j.refinementError)/j.greyLevel())
	}
	fmt.Fprintf(j.Log, "Estimated largest error: %.2g, for a tolerance of %g (in 1/255 of %.6g to %.6g).\n", worst, j.Tolerance, j.Range[0], j.Range[1])
	if worst > j.Tolerance {
		fmt.Fprintf(j.Warnings, "terasweep: --tolerance %g is finer than float32 can hold here; the error is about %.2g\n", j.Tolerance, worst)
	}
	return nil
}

func (j *job) printPlan(layouts [inputCount]*raster.Layout) {
	level, _ := j.wantedLevel()
	p, channels := j.problem(level), int64(j.shape.Colours())
	cost := p.Cost(j.world.Size())
	// Each channel but the last leaves its solution, which is 3/8 of its arrays.
	memory, scratch := cost.Memory+cost.Memory*3/8*(channels-1), int64(0)
	if cost.Memory > p.Memory {
		memory, scratch = 0, memory
	}
	if level > 0 {
		memory += int64(2 * j.slabBytes() * j.slabThreads())
	}
	disk := 4 * channels * int64(j.shape.Width*j.shape.Height)
	for _, l := range layouts {
		if l != nil && l.Path == "" {
			disk += int64(l.RowBytes() * l.Height)
		}
	}
	const baseMemory = 32 << 20
	fmt.Fprintf(j.Plan, "%s is %s. Topology: %s; stored level: %d.\n", j.Pixels, describe(j.shape), j.Topology, level)
	fmt.Fprintf(j.Plan, "Memory per rank:  %d MiB\nScratch per rank: %d MiB\nDisk:             %d MiB\nHalo traffic:     %d KiB a cycle, on %d ranks\n",
		(baseMemory+memory)>>20, scratch>>20, disk>>20+1, cost.Halo*channels>>10, j.world.Size())
	if level > 0 {
		fmt.Fprintln(j.Plan, "Jumps that are too large for the tolerance lower the stored level to 0; --stored-level 0 shows that plan.")
	}
}
