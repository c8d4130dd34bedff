package multigrid

import (
	"fmt"
	"image"
	"io"
	"runtime"
	"sync"

	"github.com/terasweep/terasweep/internal/planes/memo"
	"github.com/terasweep/terasweep/mpi"
)

// Refinement describes an unscreened problem with a sparse right-hand side, solved on a coarse grid.
type Refinement struct {
	Grid Grid
	// Coarsening is that of the grid that was solved, and Stored holds its solution as rows of float32.
	Coarsening int
	Stored     io.ReaderAt
	// Parts returns, in a fixed order, the parts of the right-hand side that may have
	// points in a rectangle of a grid. Each must be restricted to Coarsening-1 or beyond.
	Parts func(coarsening int, r image.Rectangle) ([]*Sparse, error)
	// Smoothing sets the error that refining adds; see [Sparse.Smoothing].
	Smoothing Smoothing
	// Width is that of the area which is read by rows, if it is. It sizes the caches.
	Width int
}

// Refiner computes any part of the grids that are finer than the stored one, on demand.
// A block is interpolated from the next coarser grid, and smoothed where the right-hand side is not
// zero near by. Recent coarse blocks are kept, so reading neighbours in turn is cheapest.
//
// It is safe for concurrent use, and a cell's value does not depend on what else is read.
type Refiner struct {
	Refinement
	grids []refinedGrid
}

type refinedGrid struct {
	grid     Grid
	steps    []stepWeights
	transfer transfer
	// Each grid has its own cache, or the many fine blocks would drive out the coarse ones, which cost most to make again.
	blocks *memo.Cache[blockKey, patch]
}

type blockKey struct {
	coarsening int
	at         image.Point
}

// cachedBlocks is a few rows of blocks, and those around each thread's place.
func (p Refinement) cachedBlocks(coarsening int) int {
	return 4*(p.Width>>coarsening)/BlockSize + 32 + 12*runtime.GOMAXPROCS(0)
}

// Memory is about the bytes of blocks that a Refiner keeps when the given number of cells, which lie together, are read.
func (p Refinement) Memory(wanted int) (bytes int64) {
	const cells, around = BlockSize * BlockSize, 9
	for l := 1; l <= p.Coarsening; l++ {
		bytes += 4 * int64(min(p.cachedBlocks(l)*cells, wanted>>(2*l)+around*cells, p.Grid.Coarsen(l).Cells()))
	}
	return bytes
}

// NewRefiner returns a Refiner that has computed nothing yet.
func NewRefiner(p Refinement) *Refiner {
	r := &Refiner{Refinement: p}
	for l := range p.Coarsening + 1 {
		g := p.Grid.Coarsen(l)
		blocks := memo.New(p.cachedBlocks(l), r.newBlock)
		blocks.Recycle = func(block patch) { blockMemory.Put((*blockValues)(block.values[:len(blockValues{})])) }
		r.grids = append(r.grids, refinedGrid{g, smoothings[p.Smoothing].steps(operatorAt(p.Grid, l, 0)), transferFrom(g), blocks})
	}
	return r
}

// Read fills dst, by rows, with a rectangle of the solution at one coarsening. Rectangles
// that are made of whole blocks (see [BlockSize]) waste no work.
func (r *Refiner) Read(coarsening int, area image.Rectangle, dst []float32) error {
	if coarsening < 0 || coarsening > r.Coarsening || !area.In(r.grids[coarsening].grid.Bounds()) {
		return fmt.Errorf("multigrid: %v at coarsening %d is outside the solution", area, coarsening)
	}
	switch {
	case area.Empty():
		return nil
	case coarsening == r.Coarsening:
		return r.readStored(area, dst)
	case coarsening > 0:
		return r.load(patchOver(area, dst), coarsening)
	}
	for at := range blocksOver(area) {
		if err := r.refine(patchOver(area, dst), blockKey{0, at}); err != nil {
			return err
		}
	}
	return nil
}

func (r *Refiner) readStored(area image.Rectangle, dst []float32) error {
	rows, width, stride := area.Dy(), area.Dx(), r.grids[r.Coarsening].grid.Width
	if width == stride {
		rows, width = 1, rows*width
	}
	for y := range rows {
		if _, err := r.Stored.ReadAt(mpi.Bytes(dst[y*width:][:width]), 4*int64((area.Min.Y+y)*stride+area.Min.X)); err != nil {
			return fmt.Errorf("the stored solution: %w", err)
		}
	}
	return nil
}

// load fills dst, which may reach beyond the grid, from the cached blocks at a coarsening.
func (r *Refiner) load(dst patch, coarsening int) error {
	for from := range r.grids[coarsening].grid.pieces(dst.rect) {
		for at := range blocksOver(from.cells) {
			if err := r.grids[coarsening].blocks.Use(blockKey{coarsening, at}, func(block patch) { dst.paste(from, block) }); err != nil {
				return err
			}
		}
	}
	return nil
}

type blockValues [BlockSize * BlockSize]float32

var blockMemory = sync.Pool{New: func() any { return new(blockValues) }}

func (r *Refiner) newBlock(key blockKey) (patch, error) {
	area := blockRect(key.at).Intersect(r.grids[key.coarsening].grid.Bounds())
	block := patchOver(area, blockMemory.Get().(*blockValues)[:])
	if key.coarsening == r.Coarsening {
		return block, r.readStored(area, block.values)
	}
	return block, r.refine(block, key)
}

// refine computes a block, and copies the part of it that dst covers.
func (r *Refiner) refine(dst patch, key blockKey) error {
	l := &r.grids[key.coarsening]
	block := blockRect(key.at).Intersect(l.grid.Bounds())
	w := borrowWorkspace()
	defer workspaces.Put(w)

	w.points = w.points[:0]
	for from := range l.grid.pieces(block.Inset(-len(l.steps))) {
		parts, err := r.Parts(key.coarsening, from.cells)
		if err != nil {
			return err
		}
		for _, part := range parts {
			w.points = part.grids[key.coarsening].appendPlaced(w.points, from)
		}
	}
	rough := near(w.points, len(l.steps)).Intersect(block)
	plain, window := windowAround(block, 0), windowAround(rough, len(l.steps))
	needed := plain
	if !rough.Empty() {
		needed = plain.Union(window)
	}
	coarse := patchOver(l.transfer.under(needed), w.coarse)
	if err := r.load(coarse, key.coarsening+1); err != nil {
		return err
	}

	switch {
	case rough == block:
	case plain.In(dst.rect) && plain == block:
		l.transfer.prolong(dst, plain, coarse, w)
	default:
		w.centre(block)
		l.transfer.prolong(w.u, plain, coarse, w)
		dst.copyFrom(w.u.part(block))
	}
	if rough.Empty() {
		return nil
	}
	w.centre(rough)
	l.transfer.prolong(w.u, window, coarse, w)
	clear(w.rhs.values[w.rhs.offset(window.Min.X, window.Min.Y):w.rhs.offset(window.Max.X, window.Max.Y-1)])
	for _, p := range w.points {
		w.rhs.values[w.rhs.offset(int(p.X), int(p.Y))] += p.Value
	}
	dst.copyFrom(w.smooth(rough, l.steps))
	return nil
}

// near is a rectangle that holds the cells within margin of any point. It starts on a whole vector.
func near(points []Point, margin int) image.Rectangle {
	if len(points) == 0 {
		return image.Rectangle{}
	}
	lo, hi := points[0], points[0]
	for _, p := range points {
		lo.X, lo.Y, hi.X, hi.Y = min(lo.X, p.X), min(lo.Y, p.Y), max(hi.X, p.X), max(hi.Y, p.Y)
	}
	return image.Rect((int(lo.X)-margin)&^(lanes-1), int(lo.Y)-margin, int(hi.X)+1+margin, int(hi.Y)+1+margin)
}

// StoredCoarsening is that of the usual grid to store when the given number of g's cells are
// wanted: the first that is small beside them, and never above 64 Mi cells.
func (g Grid) StoredCoarsening(wanted int) int {
	coarsening := 0
	for g.Coarsen(coarsening).Cells() > min(max(wanted/4096, 1<<18), 1<<26) {
		coarsening = max(coarsening+1, 2) // one halving alone would save little
	}
	return coarsening
}
