package tiles

import (
	"github.com/terasweep/terasweep/internal/format/fastpng"
	"github.com/terasweep/terasweep/internal/planes"
)

// Encoder turns pictures into PNG files. The zero value is ready; use one for each goroutine.
type Encoder struct {
	compressor fastpng.Compressor
	rows, file []byte
}

// Encode takes one plane as grey, or three as colour, from the given one on. The result is valid until
// the next call. A picture with no-data is always RGBA, because toasty drops the alpha of grey files.
func (e *Encoder) Encode(p Picture, first, channels int) []byte {
	if e.rows == nil {
		e.rows = make([]byte, 4*planeSize)
	}
	red, green, blue := p.Plane(first), p.Plane(first+channels/2), p.Plane(first+channels-1)
	rows := red
	switch {
	case !p.opaque():
		rows, channels = e.rows, 4
		planes.ToRGBA(rows, red, green, blue, p.Alpha())
	case channels == 3:
		rows = e.rows[:3*planeSize]
		planes.ToRGB(rows, red, green, blue)
	}
	e.file = e.compressor.Encode(e.file[:0], fastpng.Shape{Width: side, Height: side, Channels: channels}, rows)
	return e.file
}
