package solve

import (
	"bytes"
	"errors"
	"fmt"
	"image"
	"slices"

	"github.com/terasweep/terasweep/gradient"
	"github.com/terasweep/terasweep/internal/ranks"
	"github.com/terasweep/terasweep/internal/user/exit"
	"github.com/terasweep/terasweep/mpi"
	"github.com/terasweep/terasweep/multigrid"
)

const (
	// maxAspect is the thinnest grid on which float32 is fine enough to refine without further cycles.
	maxAspect = 64
	// storedShare is the part of the tolerance that goes to the stored level, when that is refined.
	storedShare = 0.1
)

// channel is one channel's problem and solution: offset = constants[source] + a smooth part.
type channel struct {
	constants []float32
	points    []multigrid.Point // the seams' right-hand side

	// Above stored level 0, a refiner gives the smooth part. At 0 it is this rank's band.
	sparse    *multigrid.Sparse
	smoothing multigrid.Smoothing
	refiner   *multigrid.Refiner
	band      *multigrid.Band

	convergence multigrid.Convergence
}

// tolerance is in the image's units.
func (j *job) tolerance() float64 { return j.Tolerance * j.greyLevel() }

func (j *job) greyLevel() float64 { return (j.Range[1] - j.Range[0]) / 255 }

// wantedCoarsening is that of the stored grid, unless the seams turn out too harsh for it.
func (j *job) wantedCoarsening() (coarsening int, whyZero string) {
	switch g := j.grid; {
	case j.Screen > 0 || j.editsGradients():
		return 0, "screening and edited gradients need every pixel"
	case max(g.Width, g.Height) > maxAspect*min(g.Width, g.Height):
		return 0, "the image is thin"
	case j.StoredLevel == AutoLevel:
		return g.StoredCoarsening(g.Cells()), ""
	}
	return j.StoredLevel, ""
}

// chooseMethod takes the quickest way that meets the tolerance.
func (j *job) chooseMethod() error {
	coarsening, whyZero := j.wantedCoarsening()
	room := (1 - storedShare) * j.tolerance()
	for c := 0; coarsening > 0 && c < len(j.channels); c++ {
		ch := &j.channels[c]
		ch.sparse = multigrid.NewSparse(j.grid, coarsening, ch.points)
		smoothing, largest := ch.sparse.Smoothing(room)
		ch.smoothing, j.refinementError = smoothing, max(j.refinementError, largest)
		if !(largest <= room) {
			coarsening, j.refinementError, whyZero = 0, 0, "the jumps are too large to meet the tolerance from a coarser one"
		}
	}
	j.coarsening = coarsening
	if j.StoredLevel > j.coarsening {
		j.run.Warnf("storing level 0, not %d: %s", j.StoredLevel, whyZero)
	}
	return nil
}

func (j *job) problem(coarsening int) multigrid.Problem {
	return multigrid.Problem{
		Grid: j.grid, Coarsening: coarsening, Screen: j.Screen, Threads: j.Job.Threads, Scratch: j.Job.Scratch,
		// The earlier channels' solutions stay, at under half of this each.
		Memory: int64(j.MemoryMiB) << 21 / int64(j.shape.Colours()+1),
	}
}

func (j *job) solveAll() error {
	for c := range j.channels {
		if err := j.solve(c); err != nil {
			return fmt.Errorf("%s: %w", j.Pixels, err)
		}
	}
	return nil
}

func (j *job) solve(c int) error {
	ch, p := &j.channels[c], j.problem(j.coarsening)
	p.Progress = func(cycles int) {
		j.run.Advance(c*multigrid.UsualCycles+min(cycles, multigrid.UsualCycles-1), len(j.channels)*multigrid.UsualCycles)
	}
	points := ch.points
	p.Tolerance = j.tolerance()
	if j.coarsening > 0 {
		points = ch.sparse.Points(j.coarsening)
		p.Tolerance *= storedShare
	}
	if j.editsGradients() {
		p.RHS = func(y int, b []float64) error { return j.addGradients(c, y, b) }
	}
	band, err := gradient.Solve(j.ctx, j.world, p, points)
	if errors.Is(err, multigrid.ErrNotConverged) {
		return exit.Shared(fmt.Errorf("%w; give a larger --tolerance", err))
	} else if err != nil {
		return err
	}
	ch.points, ch.band, ch.convergence = nil, band, band.Convergence
	if left := (band.Error + j.refinementError) / j.greyLevel(); left > j.Tolerance {
		return exit.Shared(fmt.Errorf("%w to --tolerance %g, which is finer than float32 can hold here; give one above %.2g",
			multigrid.ErrNotConverged, j.Tolerance, left))
	}
	if j.coarsening == 0 {
		return nil
	}
	u := make([]float32, 0, (band.Hi-band.Lo)*j.grid.Coarsen(j.coarsening).Width)
	for y := band.Lo; y < band.Hi; y++ {
		u = append(u, band.Row(y)...)
	}
	band.Close()
	u, err = ranks.Concat(j.world, u, nil)
	parts := []*multigrid.Sparse{ch.sparse}
	ch.refiner = multigrid.NewRefiner(multigrid.Refinement{
		Grid: j.grid, Coarsening: j.coarsening, Smoothing: ch.smoothing, Width: j.grid.Width * j.slabThreads(),
		Parts:  func(int, image.Rectangle) ([]*multigrid.Sparse, error) { return parts, nil },
		Stored: bytes.NewReader(mpi.Bytes(u)),
	})
	return err
}

// runSum is the sum of one channel's smooth offset over a run.
type runSum struct {
	run, channel uint32
	sum          float64
}

// sumRuns sums the smooth offset by run and channel. With no gaps in the data, its total is already zero.
func (j *job) sumRuns() ([]runSum, error) {
	if !j.cover.gaps {
		return nil, nil
	}
	byRow := make([][]runSum, j.shape.Height)
	visit := func(y int, offsets [][]float32) error {
		for _, run := range j.cover.row(y) {
			for c := 0; run.source != noData && c < len(offsets); c++ {
				s := runSum{run: run.index, channel: uint32(c)}
				for _, v := range offsets[c][run.lo:run.hi] {
					s.sum += float64(v)
				}
				byRow[y] = append(byRow[y], s)
			}
		}
		return nil
	}
	err := j.eachRow(func(*reader) (rowVisitor, func() error) { return visit, func() error { return nil } })
	return ranks.Concat(j.world, slices.Concat(byRow...), err)
}

// keepMeans shifts the constants so that each connected piece of data keeps its mean.
func (j *job) keepMeans() error {
	if j.Screen > 0 {
		return nil
	}
	sums, err := j.sumRuns()
	regions := make([]gradient.Region, len(j.cover.runs)) // empty where there is no data
	for i, run := range j.cover.runs {
		if run.source != noData {
			regions[i] = gradient.Region{Source: uint32(run.source), Pixels: float64(run.hi - run.lo)}
		}
	}
	for c, ch := range j.channels {
		for _, s := range sums {
			if int(s.channel) == c {
				regions[s.run].Sum = s.sum
			}
		}
		gradient.KeepMeans(ch.constants, j.cover.pieces, regions)
	}
	return err
}
