package fits

import (
	"encoding/binary"
	"math"

	"github.com/terasweep/terasweep/internal/planes"
)

// coding is how stored numbers become physical values.
type coding struct {
	bitpix      int
	scale, zero float64
	blank       int64
	hasBlank    bool
	flags       uint64 // unless 0, an integer reads as 1 if it has any of these bits, and else as 0
}

func codingOf(h Header, bitpix int) coding {
	c := coding{bitpix: bitpix, scale: 1}
	if scale, ok := h.Number("BSCALE"); ok && scale != 0 {
		c.scale = scale
	}
	c.zero, _ = h.Number("BZERO")
	if blank, ok := h.Number("BLANK"); ok {
		c.blank, c.hasBlank = int64(blank), true
	}
	return c
}

func (c coding) size() int { return max(c.bitpix, -c.bitpix) / 8 }

func (c coding) decode(pixels []float32, raw []byte) {
	order := binary.BigEndian
	switch {
	case c.bitpix == -32 && c.scale == 1 && c.zero == 0:
		planes.FromBigFloat32(pixels, raw)
	case c.bitpix == 16 && c.scale == 1 && !c.hasBlank && c.flags == 0:
		planes.FromBigInt16(pixels, raw, float32(c.zero))
	case c.bitpix == -32:
		for i := range pixels {
			pixels[i] = c.real(float64(math.Float32frombits(order.Uint32(raw[4*i:]))))
		}
	case c.bitpix == -64:
		for i := range pixels {
			pixels[i] = c.real(math.Float64frombits(order.Uint64(raw[8*i:])))
		}
	case c.bitpix == 8:
		for i := range pixels {
			pixels[i] = c.integer(int64(raw[i]))
		}
	case c.bitpix == 16:
		for i := range pixels {
			pixels[i] = c.integer(int64(int16(order.Uint16(raw[2*i:]))))
		}
	case c.bitpix == 32:
		for i := range pixels {
			pixels[i] = c.integer(int64(int32(order.Uint32(raw[4*i:]))))
		}
	default:
		for i := range pixels {
			pixels[i] = c.integer(int64(order.Uint64(raw[8*i:])))
		}
	}
}

func (c coding) integer(stored int64) float32 {
	if c.flags != 0 {
		return flagged(stored+int64(c.zero), c.flags)
	}
	if c.hasBlank && stored == c.blank {
		return planes.NaN
	}
	return c.real(float64(stored))
}

func flagged(word int64, flags uint64) float32 { return float32(min(uint64(word)&flags, 1)) }

func (c coding) real(stored float64) float32 {
	value := float64(stored*c.scale) + c.zero
	if math.Abs(value) <= math.MaxFloat32 {
		return float32(value)
	}
	return planes.NaN
}
