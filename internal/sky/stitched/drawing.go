package stitched

import (
	"fmt"
	"image"
	"runtime"
	"sync"

	"github.com/terasweep/terasweep/internal/sky/coadd"
	"github.com/terasweep/terasweep/internal/sky/frames"
	"github.com/terasweep/terasweep/mpi"
	"github.com/terasweep/terasweep/reproject"
	"github.com/terasweep/terasweep/tiles"
	"github.com/terasweep/terasweep/toast"
)

// A Drawing is the inputs of a stitch, ready to be drawn on its grid. It is safe for concurrent use.
type Drawing struct {
	Stack *coadd.Stack
	Pool  *frames.Pool

	array   tiles.Array
	sources []reproject.Source
	every   []int
	mosaic  *reproject.Mosaic
}

// NewDrawing takes how many threads will draw at once.
func NewDrawing(stack *coadd.Stack, pool *frames.Pool, array tiles.Array, threads int) *Drawing {
	angle := array.Grid.PixelAngle()
	d := &Drawing{Stack: stack, Pool: pool, array: array, sources: stack.Sources(pool, angle), every: stack.Every()}
	if d.Seamed() {
		d.mosaic = stack.Seamed(pool, angle, threads)
	} else {
		d.mosaic = stack.Mosaic(pool, angle, threads)
	}
	return d
}

// Seamed reports that each pixel comes from one source, unlike those of a co-add.
func (d *Drawing) Seamed() bool { return d.Stack.Combine == reproject.Deepest }

// Mosaic draws the views.
func (d *Drawing) Mosaic() *reproject.Mosaic { return d.mosaic }

// Candidates lists the sources that may reach a tile or the pixels next to it.
func (d *Drawing) Candidates(t toast.Tile) []int { return d.narrow(d.every, 0, t) }

// narrow takes the candidates of a tile's ancestor at a level down to its own. No level is left out, because a
// child's cap can reach past its parent's, and a tile must have no candidate that an ancestor lacks.
func (d *Drawing) narrow(candidates []int, from int, t toast.Tile) []int {
	for level := from + 1; level <= t.Level; level++ {
		candidates = d.Among(candidates, t.Ancestor(level))
	}
	return candidates
}

// Among is those of some sources that may reach a tile.
func (d *Drawing) Among(candidates []int, t toast.Tile) []int {
	return reproject.Touching(nil, d.array.Grid.Cell(t), d.sources, candidates)
}

// View gives a chunk as it lies in the strip, with those of the candidates that may reach it.
func (d *Drawing) View(chunk toast.Tile, candidates []int) *reproject.View {
	cell := d.array.Grid.Cell(chunk)
	candidates = reproject.Touching(nil, cell, d.sources, candidates)
	if _, turned := d.array.Grid.StripRect(chunk); turned {
		cell = cell.Turned()
	}
	return reproject.TOASTView(cell, d.array.ChunkSide(), candidates)
}

// InputsUnder lists those that the chunks under a tile are drawn from.
func (d *Drawing) InputsUnder(t toast.Tile) []int { return d.Stack.InputsOf(d.Candidates(t)) }

// lazyDrawing opens a record's inputs when they are first wanted.
type lazyDrawing struct {
	once    sync.Once
	drawing *Drawing
	err     error
}

// Attach spares a record the opening of its recipe.
func (r *Record) Attach(d *Drawing) { r.inputs.once.Do(func() { r.inputs.drawing = d }) }

// Drawing fails unless the inputs are still as they were. Only the first call's arguments count, and that call is collective.
func (r *Record) Drawing(world *mpi.World, scratch string, threads int) (*Drawing, error) {
	r.inputs.once.Do(func() {
		recipe, err := r.loadRecipe(world)
		if r.inputs.err = err; err == nil {
			r.inputs.drawing = NewDrawing(recipe.Stack, recipe.Pool(frames.NewOpener(scratch, r.Grid().Planet, threads)), r.Store.Array, threads)
		}
	})
	return r.inputs.drawing, r.inputs.err
}

// CheckReadable fails unless this rank can draw any part of the sky by itself.
func (r *Record) CheckReadable() error {
	if r.HasStore() {
		return nil
	}
	d, err := r.Drawing(mpi.Solo(), "", runtime.GOMAXPROCS(0))
	if err == nil && !d.Pool.SeesAll() {
		err = fmt.Errorf("%s: has no store, and some of its inputs are on other nodes", r.Folder)
	}
	return err
}

// A redrawer stands in for a store, and gives the values that one would hold.
type redrawer struct {
	record     *Record
	drawing    *Drawing
	renderer   *reproject.Renderer
	unit       toast.Tile // of the array
	candidates []int
}

func (d *redrawer) Read(at toast.Tile, chunk tiles.Chunk) error {
	view, err := d.view(at)
	if err != nil {
		return err
	}
	return d.draw(view, 0, chunk)
}

func (d *redrawer) view(at toast.Tile) (_ *reproject.View, err error) {
	if d.drawing == nil {
		if d.drawing, err = d.record.Drawing(mpi.Solo(), "", runtime.GOMAXPROCS(0)); err != nil {
			return nil, err
		}
		d.renderer = d.drawing.mosaic.NewRenderer()
	}
	array := d.record.Store.Array
	if unit := at.Ancestor(array.TileLevel); unit != d.unit {
		d.unit, d.candidates = unit, d.drawing.Candidates(unit)
	}
	return d.drawing.View(at, d.drawing.narrow(d.candidates, array.TileLevel, at)), nil
}

// draw fills as many rows as the band holds, from the top one on.
func (d *redrawer) draw(view *reproject.View, top int, band tiles.Chunk) error {
	side := d.record.Store.Array.ChunkSide()
	area := image.Rect(0, top, side, top+len(band.Labels)/side)
	if err := d.renderer.Draw(view, area, reproject.Canvas{Top: top, Pixels: band.Pixels, Labels: band.Labels}); err != nil {
		return err
	}
	d.record.Store.Depth.Quantize(band.Pixels)
	return nil
}

func (*redrawer) Close() {}
