package multigrid

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/terasweep/terasweep/internal/ranks"
	"github.com/terasweep/terasweep/mpi"
)

const (
	// UsualCycles is how many cycles most solves take.
	UsualCycles = 3
	maxCycles   = 30
)

// Problem is the equation (4 + Screen) u - (sum of u's four neighbours) = b, less the mean of b.
// Its solution has mean zero; with screening, add mean(b)/Screen to solve for b itself.
type Problem struct {
	Grid   Grid
	Screen float64
	// Coarsening is that of the finest grid to solve on. Above 0, RHS gives
	// the restricted right-hand side (see [Sparse]) and a [Refiner] finishes the job.
	Coarsening int
	// RHS adds row y of b to row, which starts as zeros. It is called from several
	// goroutines, once a cycle for each row that the rank owns, so b is never stored.
	RHS func(y int, row []float64) error
	// Tolerance is the largest error wanted in any cell.
	Tolerance float64
	// Threads is the number of threads on each rank; 0 means its share of the cores.
	Threads int
	// Memory, unless 0, is the most bytes of arrays that a rank keeps in memory.
	// Larger arrays are files in the folder Scratch, or in the system's temporary one.
	Memory  int64
	Scratch string
	// Progress, if not nil, is told the number of cycles so far, after each.
	Progress func(cycles int)
}

// Convergence says how a solve went. It is the same on every rank.
type Convergence struct {
	// Corrections holds, for each cycle, the range of the changes that it made.
	Corrections []float64
	// Error estimates the largest error that is left. It is above the tolerance
	// only if float32 is too coarse to reach that.
	Error float64
}

// Band is one rank's rows of a solution.
type Band struct {
	Lo, Hi int // the rows from Lo up to Hi, as given by [Grid.Rows]
	Convergence
	u      patch
	memory *arena
}

// Row returns row y, which is valid until Close.
func (b *Band) Row(y int) []float32 {
	b.memory.touch(b.u.stride)
	return b.u.row(y)
}

// Close frees the band's memory.
func (b *Band) Close() { b.memory.freeExcept(nil) }

// Solve runs cycles until p's tolerance is met, and returns this rank's band, or else
// [ErrNotConverged]. All ranks of the world must call it with the same problem, and all succeed
// or fail together. The solution has the same bits for any number of ranks and threads.
func Solve(ctx context.Context, world *mpi.World, p Problem) (*Band, error) {
	if err := p.check(); err != nil {
		return nil, err
	}
	if p.Threads <= 0 {
		p.Threads = world.Cores()
	}
	grids := planSubgrids(p, world.Size())
	memory := &arena{spill: p.Memory > 0 && p.Cost(world.Size()).Memory > p.Memory, dir: p.Scratch}
	s := &solver{Problem: p, ctx: ctx, world: world, rank: world.Rank(), first: grids[0], memory: memory}
	for _, l := range grids {
		s.fail(l.allocate(s.rank, memory))
	}
	convergence, err := s.run()
	if err != nil {
		memory.freeExcept(nil)
		return nil, err
	}
	memory.freeExcept(s.first.u.values)
	own := s.first.own[s.rank]
	return &Band{own.lo, own.hi, convergence, s.first.u.patch, memory}, nil
}

func (p Problem) check() error {
	switch {
	case !(p.Screen >= 0 && p.Screen <= 1e12):
		return fmt.Errorf("multigrid: screening of %g is not from 0 to 1e12", p.Screen)
	case !(p.Tolerance > 0):
		return fmt.Errorf("multigrid: tolerance of %g is not positive", p.Tolerance)
	case p.Coarsening < 0 || p.Coarsening >= p.Grid.Coarsenings():
		return fmt.Errorf("multigrid: coarsening %d is not from 0 to %d", p.Coarsening, p.Grid.Coarsenings()-1)
	}
	return p.Grid.check()
}

func (s *solver) run() (c Convergence, err error) {
	if err := ranks.Agree(s.world, s.err); err != nil {
		return c, err
	}
	if err := s.firstResidual(); err != nil {
		return c, err
	}
	for {
		s.cycle(s.first)
		correction, err := s.correction()
		if err != nil {
			return c, err
		}
		if c.record(correction, s.Tolerance) {
			if err := s.removeMean(); err != nil {
				return c, err
			}
			return c, c.check(s.Tolerance)
		}
		if s.Progress != nil {
			s.Progress(len(c.Corrections))
		}
		s.residual(nil)
	}
}

// record adds a cycle's correction, and says whether to stop.
func (c *Convergence) record(correction, tolerance float64) bool {
	c.Corrections = append(c.Corrections, correction)
	c.Error = correction
	n := len(c.Corrections)
	if n == 1 {
		return correction == 0
	}
	// A cycle leaves about a hundredth of what it corrects. Trust it for a tenth,
	// and for less when the last two show that it does worse.
	rate := correction / c.Corrections[n-2]
	c.Error *= min(max(0.1, 2*rate), 1)
	return c.Error <= tolerance || n >= 5 && rate > 0.7 || n == maxCycles
}

// ErrNotConverged says that the cycles stopped gaining before the error was within the tolerance.
var ErrNotConverged = errors.New("the solve did not converge")

// check accepts an error above the tolerance only if it is the rounding of a float32 solution, whose
// range is about that of the first correction.
func (c *Convergence) check(tolerance float64) error {
	const rounding = 0x1p-17
	if c.Error <= max(tolerance, rounding*c.Corrections[0]) {
		return nil
	}
	return fmt.Errorf("%w: after %d cycles its error is about %.3g, for a tolerance of %.3g", ErrNotConverged, len(c.Corrections), c.Error, tolerance)
}

// firstResidual sets the residual of u = 0, and finds the mean of b on the way.
func (s *solver) firstResidual() error {
	sums := make([]float64, s.first.own[s.rank].len())
	s.residual(sums)
	total, err := s.total(sums)
	if err != nil {
		return err
	}
	// A mean that is mere rounding is not worth a second pass.
	g := s.first.grid
	if aspect := float64(max(g.Width, g.Height)) / float64(min(g.Width, g.Height)); math.Abs(total)*aspect > s.Tolerance/100 {
		s.mean = total / float64(g.Cells())
		s.residual(nil)
	}
	return nil
}

// checkFinite is the error for a sum or a range that overflowed.
func checkFinite(v float64) error {
	if math.IsNaN(v) || math.IsInf(v, 0) {
		return errors.New("multigrid: the right-hand side is not finite, or too large for float32")
	}
	return nil
}

func (s *solver) removeMean() error {
	l, own := s.first, s.first.own[s.rank]
	sums := make([]float64, own.len())
	s.eachRows(l, own, func(rows span, _ *workspace) {
		for y := rows.lo; y < rows.hi; y++ {
			sums[y-own.lo] = sum(l.u.row(y))
		}
	})
	total, err := s.total(sums)
	if err != nil {
		return err
	}
	ones := slices.Repeat([]float32{1}, l.grid.Width)
	s.eachRows(l, own, func(rows span, _ *workspace) {
		for y := rows.lo; y < rows.hi; y++ {
			addScaled(l.u.row(y), ones, float32(-total/float64(l.grid.Cells())))
		}
	})
	return ranks.Agree(s.world, s.err)
}

// sum adds in a fixed order, in four chains so that the additions overlap.
func sum[T float32 | float64](values []T) float64 {
	var a, b, c, d float64
	for ; len(values) >= 4; values = values[4:] {
		a, b, c, d = a+float64(values[0]), b+float64(values[1]), c+float64(values[2]), d+float64(values[3])
	}
	for _, v := range values {
		a += float64(v)
	}
	return (a + b) + (c + d)
}
