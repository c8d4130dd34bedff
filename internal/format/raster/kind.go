package raster

import (
	"math"
	"unsafe"

	"github.com/terasweep/terasweep/internal/planes"
)

// Kind is a number type, under numpy's code for it.
type Kind string

// The kinds that pictures have. The others are b1, i1, i2, i4, i8, u4, u8, f2 and f8.
const (
	Uint8   Kind = "u1"
	Uint16  Kind = "u2"
	Float32 Kind = "f4"
)

func (k Kind) valid() bool {
	switch k {
	case "b1", "i1", "i2", "i4", "i8", "u1", "u2", "u4", "u8", "f2", "f4", "f8":
		return true
	}
	return false
}

// Size is the number of bytes in a value.
func (k Kind) Size() int { return int(k[1] - '0') }

// Float reports whether values may be NaN.
func (k Kind) Float() bool { return k[0] == 'f' }

// Decode fills dst with the values at first, first+stride, ... of raw.
func Decode[T float32 | float64](dst []T, raw []byte, k Kind, first, stride int) {
	if narrow, ok := any(dst).([]float32); ok && k == Uint8 && stride == 1 {
		planes.FromUint8(narrow, raw[first:][:len(dst)])
		return
	}
	switch k {
	case "b1", "u1":
		widen[uint8](dst, raw, first, stride)
	case "i1":
		widen[int8](dst, raw, first, stride)
	case "u2":
		widen[uint16](dst, raw, first, stride)
	case "i2":
		widen[int16](dst, raw, first, stride)
	case "u4":
		widen[uint32](dst, raw, first, stride)
	case "i4":
		widen[int32](dst, raw, first, stride)
	case "u8":
		widen[uint64](dst, raw, first, stride)
	case "i8":
		widen[int64](dst, raw, first, stride)
	case "f4":
		widen[float32](dst, raw, first, stride)
	case "f8":
		widen[float64](dst, raw, first, stride)
	case "f2":
		for i := range dst {
			dst[i] = T(half(view[uint16](raw)[first+i*stride]))
		}
	}
}

// Value is the value at index i of raw.
func (k Kind) Value(raw []byte, i int) float64 {
	var v [1]float64
	Decode(v[:], raw, k, i, 1)
	return v[0]
}

func view[S any](raw []byte) []S {
	return unsafe.Slice((*S)(unsafe.Pointer(unsafe.SliceData(raw))), len(raw)/int(unsafe.Sizeof(*new(S))))
}

func widen[S uint8 | int8 | uint16 | int16 | uint32 | int32 | uint64 | int64 | float32 | float64, T float32 | float64](dst []T, raw []byte, first, stride int) {
	src := view[S](raw)
	for i := range dst {
		dst[i] = T(src[first])
		first += stride
	}
}

func half(bits uint16) float64 {
	sign, exponent, fraction := 1-2*float64(bits>>15), int(bits>>10&31), float64(bits&1023)
	switch exponent {
	case 0:
		return sign * math.Ldexp(fraction, -24)
	case 31:
		return math.NaN()
	}
	return sign * math.Ldexp(1024+fraction, exponent-25)
}
