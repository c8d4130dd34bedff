package hips

import (
	"math"
	"slices"

	"github.com/terasweep/terasweep/internal/format/fits"
	"github.com/terasweep/terasweep/internal/planes"
	"github.com/terasweep/terasweep/internal/sky/photometry"
	"github.com/terasweep/terasweep/internal/sky/tileformat"
	"github.com/terasweep/terasweep/tiles"
)

// An encoder turns linear images into files, in buffers that it keeps.
type encoder struct {
	stretch  *tiles.Stretch
	pictures tileformat.Encoder
	levels   []uint8
	file     []byte
}

// encode hands write the image in each format. Only FITS has the cards.
func (e *encoder) encode(m raster, cards fits.Header, formats tileformat.List, write func(tileformat.Format, []byte) error) error {
	if len(formats.Pictures()) > 0 {
		e.setLevels(m)
	}
	for _, format := range formats {
		var content []byte
		var err error
		if format == tileformat.FITS {
			content = e.encodeFITS(m, cards)
		} else {
			content, err = e.pictures.Encode(format, m.size, e.levels[:len(m.pixels)], e.levels[len(m.pixels):])
		}
		if err == nil {
			err = write(format, content)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// setLevels stretches the image into planes of grey levels and one of alpha, with the top row first.
func (e *encoder) setLevels(m raster) {
	area := m.size.X * m.size.Y
	e.levels = slices.Grow(e.levels[:0], len(m.pixels)+area)[:len(m.pixels)+area]
	alpha := e.levels[len(m.pixels):]
	for y := range m.size.Y {
		from, to := y*m.size.X, (m.size.Y-1-y)*m.size.X
		e.stretch.ApplyChannels(e.levels[to:], area, m.pixels[from:], area, m.channels(), m.size.X)
		setAlpha(alpha[to:][:m.size.X], m.pixels[from:][:m.size.X])
	}
}

func setAlpha(alpha []uint8, values []float32) {
	for x := 0; x < len(values); {
		hole := x + planes.FirstNaN(values[x:])
		planes.Fill(alpha[x:hole], math.MaxUint8)
		x = hole + planes.FirstNumber(values[hole:])
		clear(alpha[hole:x])
	}
}

func (e *encoder) encodeFITS(m raster, cards fits.Header) []byte {
	hdu := fits.Primary(fits.Shape{Width: m.size.X, Height: m.size.Y, Planes: 1, Bitpix: -32}, cards)
	e.file = append(slices.Grow(e.file[:0], int(hdu.End())), hdu.Header...)
	e.file = e.file[:len(hdu.Header)+4*len(m.pixels)]
	planes.ToBigFloat32(e.file[len(hdu.Header):], m.pixels)
	return fits.Pad(e.file)
}

// scaleCards say what the values in a tile of the order mean. Every order has the inputs' own values, as clients
// expect, so a unit that is a flux in each pixel is true of a tile only after the factor FLUXFACT.
func scaleCards(scale photometry.Scale, order int) fits.Header {
	cards, factor := scale.Resampled(PixelAngle(order) * PixelAngle(order))
	if factor == 1 {
		return cards
	}
	if zeroPoint, known := cards.Number("MAGZP"); known {
		cards = cards.With("MAGZP", zeroPoint-2.5*math.Log10(factor))
	}
	cards = cards.With("FLUXUNIT", cards.Text("BUNIT")).With("FLUXFACT", factor)
	return cards.Without(func(keyword string) bool { return keyword == "BUNIT" })
}
