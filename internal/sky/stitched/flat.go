package stitched

import (
	"context"
	"image"
	"sync"

	"github.com/terasweep/terasweep/internal/ranks"
	"github.com/terasweep/terasweep/reproject"
)

// Flat draws flat grids of one pixel size. It is safe for concurrent use.
type Flat struct {
	mosaic  *reproject.Mosaic
	threads int
	workers sync.Pool
}

type flatWorker struct {
	renderer *reproject.Renderer
	block    reproject.Block
}

// NewFlat draws from a TOAST square, for pixels of the given side in radians.
func NewFlat(square reproject.Source, pixelAngle float64, threads int) *Flat {
	// A stitch is usually finer than its inputs, and so smooth: averaging starts later than for them.
	return newFlat(reproject.NewMosaic([]reproject.Source{square}, 0.6*pixelAngle, (16+8*threads)*square.Channels<<20), threads)
}

func newFlat(mosaic *reproject.Mosaic, threads int) *Flat {
	f := &Flat{mosaic: mosaic, threads: threads}
	f.workers.New = func() any {
		renderer := mosaic.NewRenderer()
		renderer.ValuesOnly = true
		return &flatWorker{renderer: renderer}
	}
	return f
}

// Read fills block with an area of a grid, on the calling goroutine.
func (f *Flat) Read(grid reproject.Grid, area image.Rectangle, block *reproject.Block) error {
	w := f.workers.Get().(*flatWorker)
	defer f.workers.Put(w)
	err := w.renderer.DrawBlock(grid, area, block)
	block.Tally = w.renderer.TakeTally()
	return err
}

// A BlockWriter is handed the squares of an image, laid out as for reproject.Raster, on several goroutines.
// It may change the pixels.
type BlockWriter interface {
	WriteRect(block image.Rectangle, pixels []float32) error
}

// Draw hands each square of an area of a grid to out.
func (f *Flat) Draw(ctx context.Context, grid reproject.Grid, area image.Rectangle, out BlockWriter) error {
	side := f.mosaic.BlockSide()
	columns, rows := (area.Dx()+side-1)/side, (area.Dy()+side-1)/side
	return ranks.Each(ctx, f.threads, columns*rows, func(i int) error {
		w := f.workers.Get().(*flatWorker)
		defer f.workers.Put(w)
		corner := image.Pt(i%columns, i/columns).Mul(side).Add(area.Min)
		part := image.Rect(0, 0, side, side).Add(corner).Intersect(area)
		if err := w.renderer.DrawBlock(grid, part, &w.block); err != nil {
			return err
		}
		return out.WriteRect(part, w.block.Pixels)
	})
}
