package solve

import (
	"image"
	"slices"
	"sync"

	"github.com/terasweep/terasweep/internal/ranks"
	"github.com/terasweep/terasweep/multigrid"
)

const (
	slabRows = multigrid.BlockSize
	// slabMemory bounds the refined slabs that a rank's threads hold at once.
	slabMemory = 128 << 20
	// edgeWork is about how many plain pixels cost as much to refine as an edge does.
	edgeWork = 100
)

// rowVisitor takes a row of the image, and each channel's smooth offset along it, which it may change.
type rowVisitor func(y int, offsets [][]float32) error

func (j *job) slabBytes() int { return 4 * slabRows * j.grid.Width * j.shape.Colours() }

func (j *job) slabThreads() int { return min(j.Job.Threads, max(slabMemory/j.slabBytes(), 1)) }

// ownRows is this rank's band of the grid. Refined bands are whole slabs, cut by their work.
func (j *job) ownRows() (lo, hi int) {
	if j.coarsening == 0 {
		return j.grid.Rows(j.world.Rank(), j.world.Size())
	}
	work := make([]int, (j.grid.Height+slabRows-1)/slabRows)
	for y, edges := range j.edgesByRow {
		work[y/slabRows] += j.grid.Width + edgeWork*edges
	}
	lo, hi = ranks.Part(work, j.world.Rank(), j.world.Size())
	return min(lo*slabRows, j.grid.Height), min(hi*slabRows, j.grid.Height)
}

// eachRow visits this rank's rows of the solution, a slab to a thread. For each slab, begin gives a visitor and what to do after it.
func (j *job) eachRow(begin func(*reader) (visit rowVisitor, end func() error)) error {
	lo, hi := j.ownRows()
	threads := j.Job.Threads
	if j.coarsening > 0 {
		threads = j.slabThreads()
	}
	buffers := sync.Pool{New: func() any { return new([]float32) }}
	slabs := (hi - lo + slabRows - 1) / slabRows
	return ranks.Each(j.ctx, threads, slabs, func(i int) error {
		j.run.Advance(i, slabs)
		buffer := buffers.Get().(*[]float32)
		defer buffers.Put(buffer)
		slab := image.Rect(0, lo+i*slabRows, j.grid.Width, min(lo+(i+1)*slabRows, hi))
		row, err := j.loadSlab(slab, buffer)
		if err != nil {
			return err
		}
		return j.read(func(r *reader) error {
			visit, end := begin(r)
			if err := j.visitSlab(slab, row, visit); err != nil {
				return err
			}
			return end()
		})
	})
}

// loadSlab returns a function that gives a channel's row y, as a copy that stays valid until that channel's next.
func (j *job) loadSlab(slab image.Rectangle, buffer *[]float32) (func(c, y int) []float32, error) {
	width, size := slab.Dx(), slab.Dx()*slab.Dy()
	if j.coarsening == 0 {
		*buffer = sized(*buffer, width*len(j.channels))
		return func(c, y int) []float32 { return append((*buffer)[c*width:][:0], j.channels[c].band.Row(y)...) }, nil
	}
	*buffer = sized(*buffer, size*len(j.channels))
	for c, ch := range j.channels {
		if err := ch.refiner.Read(0, slab, (*buffer)[c*size:]); err != nil {
			return nil, err
		}
	}
	return func(c, y int) []float32 { return (*buffer)[c*size+(y-slab.Min.Y)*width:][:width] }, nil
}

// turnedRow is the row of the TOAST square that lies, reversed, in the right half of row y of the strip.
func (j *job) turnedRow(y int) int { return j.grid.Strip().ToSquare(image.Pt(j.shape.Width, y)).Y }

// visitSlab turns rows of the grid into rows of the image. A row of the TOAST strip holds two.
func (j *job) visitSlab(slab image.Rectangle, row func(c, y int) []float32, visit rowVisitor) error {
	offsets, width := make([][]float32, len(j.channels)), j.shape.Width
	for y := slab.Min.Y; y < slab.Max.Y; y++ {
		for c := range offsets {
			offsets[c] = row(c, y)[:width]
		}
		if err := visit(y, offsets); err != nil {
			return err
		}
	}
	for y := slab.Max.Y - 1; y >= slab.Min.Y && j.grid.Topology == multigrid.Toast; y-- {
		for c := range offsets {
			offsets[c] = row(c, y)[width:]
			slices.Reverse(offsets[c])
		}
		if err := visit(j.turnedRow(y), offsets); err != nil {
			return err
		}
	}
	return nil
}
