package multigrid

import (
	"context"
	"image"
	"slices"
	"sync"

	"github.com/terasweep/terasweep/internal/ranks"
	"github.com/terasweep/terasweep/mpi"
)

// solver is one rank's state in a lockstep solve.
type solver struct {
	Problem
	ctx    context.Context
	world  *mpi.World
	rank   int
	first  *subgrid
	memory *arena
	mean   float64 // of the right-hand side

	mu      sync.Mutex
	err     error     // the first failure; the rank stays in step until the ranks next share results
	changes []float32 // the extremes of this cycle's correction so far
}

// cycle solves approximately for l.rhs with one sawtooth cycle: no pre-smoothing,
// and one deep halo exchange for each array.
func (s *solver) cycle(l *subgrid) {
	coarser := l.coarser
	if coarser == nil {
		s.exchange(l, &l.rhs).Wait()
		s.relax(l, l.own[s.rank])
		return
	}
	s.overlap(l, &l.rhs, coarser.own[s.rank], l.transfer.y.over, func(rows span) {
		s.eachRows(coarser, rows, l.restrict)
	})
	s.cycle(coarser)
	reads := func(rows span) span { return l.transfer.y.under(rows.grow(len(l.steps))) }
	s.overlap(coarser, &coarser.u, l.own[s.rank], reads, func(rows span) { s.relax(l, rows) })
}

// relax prolongs the coarser grid's correction to some rows and smooths it, a block at a
// time so that all the steps run in cache. The first grid adds the result to the solution.
func (s *solver) relax(l *subgrid, rows span) {
	s.each(l, rows, image.Pt(BlockSize, BlockSize), func(block image.Rectangle, w *workspace) {
		w.centre(block)
		window := windowAround(block, len(l.steps))
		if l.coarser == nil {
			clear(w.u.values)
		} else {
			coarse := patchOver(l.transfer.under(window), w.coarse)
			coarse.load(l.coarser.grid, coarse.rect, l.coarser.u.patch)
			l.transfer.prolong(w.u, window, coarse, w)
		}
		w.rhs.load(l.grid, window, l.rhs.patch)
		result := w.smooth(block, l.steps)
		if l == s.first {
			s.correct(result)
		} else {
			l.u.copyFrom(result)
		}
	})
}

func (s *solver) correct(by patch) {
	var e extent
	for i := range lanes {
		e.lo[i], e.hi[i] = by.values[0], by.values[0]
	}
	for y := by.rect.Min.Y; y < by.rect.Max.Y; y++ {
		accumulate(s.first.u.run(by.rect.Min.X, y, by.rect.Dx()), by.row(y), &e)
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.changes = append(s.changes, slices.Min(e.lo[:]), slices.Max(e.hi[:]))
	s.changes = append(s.changes[:0], slices.Min(s.changes), slices.Max(s.changes))
}

// correction is the range of the last cycle's changes over all ranks. A constant change does not count.
func (s *solver) correction() (float64, error) {
	all, err := ranks.Concat(s.world, s.changes, s.err)
	if err != nil {
		return 0, err
	}
	s.changes = s.changes[:0]
	spread := float64(slices.Max(all)) - float64(slices.Min(all))
	return spread, checkFinite(spread)
}

// residual sets the first grid's rhs to b - A u. If sums is not nil, it gets the sum of each row of b.
func (s *solver) residual(sums []float64) {
	l, own := s.first, s.first.own[s.rank]
	width := l.grid.Width
	fill := func(rows span, w *workspace) {
		w.line, w.precise = grown(w.line, 2*width+width+2), grown(w.precise, width)
		b, above, below, row := w.precise, w.line[:width], w.line[width:2*width], w.line[2*width:]
		for y := rows.lo; y < rows.hi; y++ {
			clear(b)
			if err := s.RHS(y, b); err != nil {
				s.fail(err)
				return
			}
			if sums != nil {
				sums[y-own.lo] = sum(b)
			}
			if s.mean != 0 {
				for i := range b {
					b[i] -= s.mean
				}
			}
			padded := patchOver(image.Rect(-1, y, width+1, y+1), row)
			padded.load(l.grid, padded.rect, l.u.patch)
			residual(l.rhs.row(y), b, l.u.unfoldedRow(l.grid, y-1, above), row, l.u.unfoldedRow(l.grid, y+1, below), &l.op)
		}
	}
	s.overlap(l, &l.u, own, func(rows span) span { return rows.grow(1) }, func(rows span) { s.eachRows(l, rows, fill) })
}
