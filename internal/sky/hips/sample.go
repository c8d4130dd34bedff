package hips

import (
	"image"

	"github.com/terasweep/terasweep/internal/planes"
	"github.com/terasweep/terasweep/reproject"
)

// Sample draws small patches of the deepest order, evenly spread over the sky that has data, and hands take each
// pixel's channels. It is for choosing a stretch before any tile is written.
func (s *Survey) Sample(take func(channels []float32)) error {
	const patches, side = 256, 16
	cells := s.cells(0)
	for len(cells) > 0 && len(cells) < patches && cells[0].Order < s.Order+mocDepth {
		cells = s.below(cells)
	}
	var block reproject.Block
	channels := make([]float32, s.Channels)
	count := min(len(cells), patches)
	for i := range count {
		c := cells[i*len(cells)/count]
		face := Face{c.Face().Number, TileSide << s.Order}
		area := squareOf(c.Index, c.Order, face.Side>>c.Order)
		corner := area.Min.Add(area.Max).Div(2)
		if err := s.Draw(face, image.Rect(0, 0, side, side).Add(corner), &block); err != nil {
			return err
		}
		for at := range side * side {
			for channel := range channels {
				channels[channel] = block.Pixels[channel*side*side+at]
			}
			if !planes.IsNaN(channels[0]) {
				take(channels)
			}
		}
	}
	return nil
}
