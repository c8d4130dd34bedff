package planes

import (
	"encoding/binary"
	"math"
	"slices"
)

// NaN marks no-data.
var NaN = float32(math.NaN())

// Round is the whole number from lo to hi that is nearest to value, or lo for NaN.
func Round(value, lo, hi float32) int32 {
	switch {
	case value >= hi:
		return int32(hi)
	case value > lo:
		return int32(math.RoundToEven(float64(value)))
	}
	return int32(lo)
}

// FromBigFloat32 decodes big-endian floats. Infinities become NaN.
func FromBigFloat32(dst []float32, raw []byte) {
	raw = raw[:4*len(dst)]
	for i := fromBigFloat32Vector(dst, raw); i < len(dst); i++ {
		const exponent = 0x7f800000
		if bits := binary.BigEndian.Uint32(raw[4*i:]); bits&exponent != exponent {
			dst[i] = math.Float32frombits(bits)
		} else {
			dst[i] = NaN
		}
	}
}

// ToBigFloat32 encodes big-endian floats.
func ToBigFloat32(raw []byte, src []float32) {
	raw = raw[:4*len(src)]
	for i := toBigFloat32Vector(raw, src); i < len(src); i++ {
		binary.BigEndian.PutUint32(raw[4*i:], math.Float32bits(src[i]))
	}
}

// FromBigInt16 decodes big-endian integers and adds zero to them.
func FromBigInt16(dst []float32, raw []byte, zero float32) {
	raw = raw[:2*len(dst)]
	for i := fromBigInt16Vector(dst, raw, zero); i < len(dst); i++ {
		dst[i] = float32(int16(binary.BigEndian.Uint16(raw[2*i:]))) + zero
	}
}

// FromUint8 widens bytes.
func FromUint8(dst []float32, src []uint8) {
	src = src[:len(dst)]
	for i := fromUint8Vector(dst, src); i < len(dst); i++ {
		dst[i] = float32(src[i])
	}
}

// ToUint8 rounds and clips; NaN becomes 0.
func ToUint8(dst []uint8, src []float32) {
	dst = dst[:len(src)]
	for i := toUint8Vector(dst, src); i < len(src); i++ {
		dst[i] = uint8(Round(src[i], 0, math.MaxUint8))
	}
}

// ToUint16 is the inverse of [Rect.FromUint16]. It rounds and clips; NaN becomes lo.
func ToUint16(dst []uint16, src []float32, lo int32) {
	dst = dst[:len(src)]
	for i := toUint16Vector(dst, src, float32(lo), float32(lo+math.MaxUint16)); i < len(src); i++ {
		dst[i] = uint16(Round(src[i], float32(lo), float32(lo+math.MaxUint16)))
	}
}

// FromRGB splits interleaved bytes into three rows.
func FromRGB(red, green, blue []float32, rgb []uint8) {
	green, blue, rgb = green[:len(red)], blue[:len(red)], rgb[:3*len(red)]
	for i := fromRGBVector(red, green, blue, rgb); i < len(red); i++ {
		red[i], green[i], blue[i] = float32(rgb[3*i]), float32(rgb[3*i+1]), float32(rgb[3*i+2])
	}
}

// ToRGB interleaves three rows of bytes.
func ToRGB(rgb, red, green, blue []uint8) {
	green, blue, rgb = green[:len(red)], blue[:len(red)], rgb[:3*len(red)]
	for i := toRGBVector(rgb, red, green, blue); i < len(red); i++ {
		rgb[3*i], rgb[3*i+1], rgb[3*i+2] = red[i], green[i], blue[i]
	}
}

// ToRGBA interleaves four rows of bytes.
func ToRGBA(rgba, red, green, blue, alpha []uint8) {
	green, blue, alpha, rgba = green[:len(red)], blue[:len(red)], alpha[:len(red)], rgba[:4*len(red)]
	for i := toRGBAVector(rgba, red, green, blue, alpha); i < len(red); i++ {
		rgba[4*i], rgba[4*i+1], rgba[4*i+2], rgba[4*i+3] = red[i], green[i], blue[i], alpha[i]
	}
}

// Fill sets every element of dst.
func Fill[T any](dst []T, value T) {
	if len(dst) == 0 {
		return
	}
	dst[0] = value
	for done := 1; done < len(dst); done *= 2 {
		copy(dst[done:], dst[:done])
	}
}

// Extremes returns the least and the greatest number, or +Inf and -Inf if there are none.
func Extremes(values []float32) (lo, hi float32) {
	var least, most [8]float32
	Fill(least[:], float32(math.Inf(1)))
	Fill(most[:], float32(math.Inf(-1)))
	for _, value := range values[extremesVector(values, &least, &most):] {
		if value < least[0] {
			least[0] = value
		}
		if value > most[0] {
			most[0] = value
		}
	}
	// Which zero wins depends on the lanes, so adding 0 turns both into +0.
	return slices.Min(least[:]) + 0, slices.Max(most[:]) + 0
}
