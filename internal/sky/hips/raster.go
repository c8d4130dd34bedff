package hips

import (
	"image"

	"github.com/terasweep/terasweep/internal/planes"
)

// A raster is linear values, one channel after another, with rows in FITS order. No-data is NaN in every channel.
type raster struct {
	size   image.Point
	pixels []float32
}

func newRaster(size image.Point, channels int) raster {
	return raster{size, make([]float32, size.X*size.Y*channels)}
}

func (m raster) channels() int { return len(m.pixels) / (m.size.X * m.size.Y) }

// row is one row of an area, in one channel.
func (m raster) row(channel int, area image.Rectangle, y int) []float32 {
	return m.pixels[(channel*m.size.Y+area.Min.Y+y)*m.size.X+area.Min.X:][:area.Dx()]
}

func (m raster) bounds() image.Rectangle { return image.Rectangle{Max: m.size} }

func (m raster) clear(area image.Rectangle) {
	for channel := range m.channels() {
		for y := range area.Dy() {
			planes.Fill(m.row(channel, area, y), planes.NaN)
		}
	}
}

// paste copies a part of another raster to an area of the same size.
func (m raster) paste(area image.Rectangle, from raster, part image.Rectangle) {
	for channel := range m.channels() {
		for y := range area.Dy() {
			copy(m.row(channel, area, y), from.row(channel, part, y))
		}
	}
}

// shrink fills an area from a raster twice as wide. A pixel is the mean of those of its four that have data,
// which keeps the surface brightness, since all have one area.
func (m raster) shrink(area image.Rectangle, from raster) {
	for channel := range m.channels() {
		for y := range area.Dy() {
			planes.Halve(m.row(channel, area, y), from.row(channel, from.bounds(), 2*y), from.row(channel, from.bounds(), 2*y+1))
		}
	}
}

func (m raster) halved() raster {
	half := newRaster(m.size.Div(2), m.channels())
	half.shrink(half.bounds(), m)
	return half
}

func (m raster) hasData(area image.Rectangle) bool {
	for y := range area.Dy() {
		if planes.FirstNumber(m.row(0, area, y)) < area.Dx() {
			return true
		}
	}
	return false
}
