package plates

import (
	"image"

	"github.com/terasweep/terasweep/reproject"
)

// corrected is a plate with its flat and tone applied.
type corrected struct {
	reproject.Raster
	inverseFlat grid
	tone        tone
}

func (c *corrected) ReadRect(window image.Rectangle, pixels []float32) error {
	if err := c.readDamped(window, pixels); err != nil {
		return err
	}
	// Between two rows of the flat, a pixel's factor is base + t*slope.
	width, height := c.Size()
	n, g := window.Dx(), c.inverseFlat
	buffer, release := borrow(4 * n)
	defer release()
	base, slope, columns, across := buffer[:n], buffer[n:2*n], buffer[2*n:3*n], buffer[3*n:]
	for i := range across {
		column, u := g.locate((float32(window.Min.X+i) + 0.5) / float32(width))
		columns[i], across[i] = float32(column), u
	}
	spread := -1
	for y := window.Min.Y; y < window.Max.Y; y++ {
		row, t := g.locate((float32(y) + 0.5) / float32(height))
		if row != spread {
			spread = row
			below, above := g.Cells[row*g.Side:], g.Cells[(row+1)*g.Side:]
			for i, u := range across {
				column := int(columns[i])
				base[i] = c.tone.Gain * lerp(below[column], below[column+1], u)
				slope[i] = float32(c.tone.Gain*lerp(above[column], above[column+1], u)) - base[i]
			}
		}
		correctRow(pixels[(y-window.Min.Y)*n:][:n], base, slope, t, &c.tone)
	}
	return nil
}

// readDamped leaves the plate's outermost pixels, which lack a neighbour, as they are.
func (c *corrected) readDamped(window image.Rectangle, pixels []float32) error {
	if c.tone.Damping == 0 {
		return c.Raster.ReadRect(window, pixels)
	}
	wider := window.Inset(-1).Intersect(boundsOf(c))
	source, release := borrow(wider.Dx() * wider.Dy())
	defer release()
	if err := c.Raster.ReadRect(wider, source); err != nil {
		return err
	}
	copyRect(window, pixels, wider, source)
	inner, stride := wider.Inset(1), wider.Dx()
	for y := inner.Min.Y; y < inner.Max.Y; y++ {
		row := pixels[(y-window.Min.Y)*window.Dx()+inner.Min.X-window.Min.X:][:inner.Dx()]
		around := source[(y-wider.Min.Y-1)*stride:]
		dampRow(row, around[1:], around[stride:], around[2*stride+1:], &c.tone)
	}
	return nil
}
