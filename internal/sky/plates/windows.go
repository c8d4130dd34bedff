package plates

import (
	"context"
	"image"
	"slices"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/terasweep/terasweep/internal/planes"
	"github.com/terasweep/terasweep/reproject"
)

// cut lists the parts of area in a lattice of the given size that starts at the origin.
func cut(area image.Rectangle, size image.Point) []image.Rectangle {
	var parts []image.Rectangle
	for y := area.Min.Y / size.Y * size.Y; y < area.Max.Y; y += size.Y {
		for x := area.Min.X / size.X * size.X; x < area.Max.X; x += size.X {
			parts = append(parts, image.Rect(x, y, x+size.X, y+size.Y).Intersect(area))
		}
	}
	return parts
}

// inParallel does each item on one of the threads. Its error is that of the first item that fails.
func inParallel[T any](ctx context.Context, threads int, items []T, do func(T) error) error {
	group, running := errgroup.WithContext(ctx)
	group.SetLimit(threads)
	errs := make([]error, len(items))
	for i := 0; i < len(items) && running.Err() == nil; i++ {
		group.Go(func() error {
			errs[i] = do(items[i])
			return errs[i]
		})
	}
	if group.Wait() != nil {
		return errs[slices.IndexFunc(errs, func(err error) bool { return err != nil })]
	}
	return ctx.Err()
}

var buffers = sync.Pool{New: func() any { return new([]float32) }}

// borrow returns n floats of undefined value.
func borrow(n int) (buffer []float32, release func()) {
	held := buffers.Get().(*[]float32)
	if cap(*held) < n {
		*held = make([]float32, n+n/8)
	}
	return (*held)[:n], func() { buffers.Put(held) }
}

func boundsOf(r reproject.Raster) image.Rectangle {
	width, height := r.Size()
	return image.Rect(0, 0, width, height)
}

// copyRect copies the pixels that two windows share.
func copyRect(toWindow image.Rectangle, to []float32, fromWindow image.Rectangle, from []float32) {
	shared := toWindow.Intersect(fromWindow)
	if shared.Empty() {
		return
	}
	at, origin := shared.Min.Sub(toWindow.Min), shared.Min.Sub(fromWindow.Min)
	rows := planes.Rect{Width: shared.Dx(), Rows: shared.Dy(), DstStride: toWindow.Dx(), SrcStride: fromWindow.Dx()}
	planes.CopyRect(rows, to[at.Y*toWindow.Dx()+at.X:], from[origin.Y*fromWindow.Dx()+origin.X:])
}

// readPadded reads a window that may reach past the raster, where it is NaN.
func readPadded(r reproject.Raster, window image.Rectangle, pixels []float32) error {
	inside := window.Intersect(boundsOf(r))
	if inside == window {
		return r.ReadRect(window, pixels)
	}
	part, release := borrow(inside.Dx() * inside.Dy())
	defer release()
	if err := r.ReadRect(inside, part); err != nil {
		return err
	}
	planes.Fill(pixels, planes.NaN)
	copyRect(window, pixels, inside, part)
	return nil
}
