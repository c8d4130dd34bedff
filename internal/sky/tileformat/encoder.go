package tileformat

import (
	"bytes"
	"image"
	"slices"

	"github.com/terasweep/terasweep/internal/format/fastpng"
	"github.com/terasweep/terasweep/internal/format/picture"
	"github.com/terasweep/terasweep/internal/planes"
)

const jpegQuality = 90

// Encoder turns grey levels into PNG and JPEG files. The zero value is ready; use one for each goroutine.
type Encoder struct {
	// NoGrey writes grey as three equal channels. Toasty warns of any other file.
	NoGrey bool

	compressor fastpng.Compressor
	rows, file []byte
}

// Encode takes one plane of levels as grey, or three as colour, and a plane of alpha, each by rows from the top.
// The result is valid until the next call. A PNG with no-data is always RGBA, because toasty drops the alpha of grey files.
func (e *Encoder) Encode(format Format, size image.Point, levels, alpha []uint8) (file []byte, err error) {
	area := size.X * size.Y
	channels := len(levels) / area
	red, green, blue := levels[:area], levels[channels/2*area:][:area], levels[(channels-1)*area:]
	rows := red
	switch {
	case format == PNG && bytes.IndexByte(alpha, 0) >= 0:
		channels = 4
		rows = e.interleaved(4 * area)
		planes.ToRGBA(rows, red, green, blue, alpha)
	case channels == 1 && e.NoGrey && format == PNG:
		e.file = e.compressor.EncodeAsRGB(e.file[:0], size.X, rows)
		return e.file, nil
	case channels == 3 || e.NoGrey:
		rows = e.interleaved(3 * area)
		planes.ToRGB(rows, red, green, blue)
	}
	if format == JPEG {
		e.file, err = picture.AppendJPEG(e.file[:0], size, rows, jpegQuality)
		return e.file, err
	}
	e.file = e.compressor.Encode(e.file[:0], fastpng.Shape{Width: size.X, Height: size.Y, Channels: channels}, rows)
	return e.file, nil
}

func (e *Encoder) interleaved(length int) []byte {
	e.rows = slices.Grow(e.rows[:0], length)
	return e.rows[:length]
}
