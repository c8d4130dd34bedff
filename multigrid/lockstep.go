package multigrid

import (
	"cmp"
	"image"

	"github.com/terasweep/terasweep/internal/ranks"
	"github.com/terasweep/terasweep/mpi"
)

func (s *solver) exchange(l *subgrid, f *field) *mpi.Request {
	return s.world.Exchange(l.halos(f, s.rank)...)
}

// overlap exchanges the halos of f, a field of l, and does work on some rows. The rows
// that read only this rank's part of f are done while the halos are under way.
func (s *solver) overlap(l *subgrid, f *field, rows span, reads func(span) span, work func(span)) {
	if s.world.Size() == 1 {
		work(rows)
		return
	}
	request := s.exchange(l, f)
	waits := func(y int) bool {
		return !l.own[s.rank].contains(reads(span{y, y + 1}).intersect(span{0, l.grid.Height}))
	}
	inner := rows
	for inner.len() > 0 && waits(inner.lo) {
		inner.lo++
	}
	for inner.len() > 0 && waits(inner.hi-1) {
		inner.hi--
	}
	// Thin slices cost more in margins than their overlap saves.
	if inner.len() < BlockSize/2 {
		inner = span{rows.lo, rows.lo}
	}
	work(inner)
	request.Wait()
	work(span{rows.lo, inner.lo})
	work(span{inner.hi, rows.hi})
}

// each cuts some rows of a grid into rectangles, and shares these among the rank's threads.
func (s *solver) each(l *subgrid, rows span, size image.Point, work func(image.Rectangle, *workspace)) {
	across, down := (l.grid.Width+size.X-1)/size.X, (rows.len()+size.Y-1)/size.Y
	s.fail(ranks.Each(s.ctx, s.Threads, across*down, func(i int) error {
		x, y := i%across*size.X, rows.lo+i/across*size.Y
		r := image.Rect(x, y, min(x+size.X, l.grid.Width), min(y+size.Y, rows.hi))
		w := borrowWorkspace()
		defer workspaces.Put(w)
		work(r, w)
		s.memory.touch(r.Dx() * r.Dy())
		return nil
	}))
}

func (s *solver) eachRows(l *subgrid, rows span, work func(span, *workspace)) {
	size := image.Pt(l.grid.Width, max(1, 1<<16/l.grid.Width))
	s.each(l, rows, size, func(r image.Rectangle, w *workspace) { work(span{r.Min.Y, r.Max.Y}, w) })
}

func (s *solver) fail(err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.err == nil {
		s.err = err
	}
}

// total adds up all ranks' row sums in the order of the rows.
func (s *solver) total(sums []float64) (float64, error) {
	all, err := ranks.Concat(s.world, sums, s.err)
	total := sum(all)
	return total, cmp.Or(err, checkFinite(total))
}
