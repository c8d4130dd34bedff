package stitched

import (
	"context"
	"image"
	"sync"

	"github.com/terasweep/terasweep/internal/ranks"
	"github.com/terasweep/terasweep/reproject"
)

// Flat is an ordinary image that is resampled from a TOAST square.
type Flat struct {
	mosaic     *reproject.Mosaic
	projection reproject.Projection
	threads    int
	workers    sync.Pool
}

type flatWorker struct {
	renderer *reproject.Renderer
	canvas   reproject.Canvas
}

const flatSide = 256

// NewFlat takes the square, and the image's projection and pixel size in radians.
func NewFlat(square reproject.Source, projection reproject.Projection, pixelAngle float64, threads int) *Flat {
	// A stitch is usually finer than its inputs, and so smooth: averaging starts later than for them.
	mosaic := reproject.NewMosaic([]reproject.Source{square}, 0.6*pixelAngle, (16+8*threads)*square.Channels<<20)
	f := &Flat{mosaic: mosaic, projection: projection, threads: threads}
	f.workers.New = func() any { return &flatWorker{mosaic.NewRenderer(), mosaic.NewCanvas(flatSide)} }
	return f
}

// A BlockWriter is handed the squares of an image, laid out as for reproject.Raster, on several goroutines.
// It may change the pixels.
type BlockWriter interface {
	WriteRect(block image.Rectangle, pixels []float32) error
}

// Draw hands each square of an area to out.
func (f *Flat) Draw(ctx context.Context, area image.Rectangle, out BlockWriter) error {
	columns, rows := (area.Dx()+flatSide-1)/flatSide, (area.Dy()+flatSide-1)/flatSide
	return ranks.Each(ctx, f.threads, columns*rows, func(i int) error {
		w := f.workers.Get().(*flatWorker)
		defer f.workers.Put(w)
		corner := image.Pt(i%columns, i/columns).Mul(flatSide).Add(area.Min)
		part := image.Rect(0, 0, flatSide, flatSide).Add(corner).Intersect(area)
		if err := w.renderer.Draw(reproject.FlatView(f.projection, corner, flatSide, []int{0}), part.Sub(corner), w.canvas); err != nil {
			return err
		}
		pixels := w.canvas.Pixels[:0]
		for row := range f.mosaic.Channels() * part.Dy() {
			pixels = append(pixels, w.canvas.Pixels[(row/part.Dy()*flatSide+row%part.Dy())*flatSide:][:part.Dx()]...)
		}
		return out.WriteRect(part, pixels)
	})
}
