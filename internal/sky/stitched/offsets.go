package stitched

import (
	"image"
	"slices"

	"github.com/terasweep/terasweep/internal/sky/seamless"
	"github.com/terasweep/terasweep/multigrid"
)

// offsetRows keeps a channel's smooth offsets over whole blocks of the solution, for bands that are lower than a block.
type offsetRows struct {
	area   image.Rectangle
	values []float32
}

// read takes rows of a chunk, in the strip.
func (o *offsetRows) read(s *seamless.Solution, channel int, band image.Rectangle) ([]float32, error) {
	if !band.In(o.area) {
		area := band
		area.Max.Y = max(band.Max.Y, (band.Min.Y/multigrid.BlockSize+1)*multigrid.BlockSize)
		size := area.Dx() * area.Dy()
		o.area, o.values = image.Rectangle{}, slices.Grow(o.values[:0], size)[:size]
		if err := s.Offset(channel, area, o.values); err != nil {
			return nil, err
		}
		o.area = area
	}
	return o.values[(band.Min.Y-o.area.Min.Y)*band.Dx():], nil
}
