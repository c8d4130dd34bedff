package tiles

import "github.com/terasweep/terasweep/internal/planes"

// Depth is the number type in which pixels are stored, under its Zarr name.
type Depth string

// Values are rounded and clipped to the integer depths.
const (
	Uint8   Depth = "uint8"
	Int16   Depth = "int16"
	Uint16  Depth = "uint16"
	Float32 Depth = "float32"
)

// Bytes is the size of one value.
func (d Depth) Bytes() int {
	switch d {
	case Uint8:
		return 1
	case Int16, Uint16:
		return 2
	}
	return 4
}

// Quantize gives pixels the values that they would have after being stored.
func (d Depth) Quantize(pixels []float32) {
	if d != Float32 {
		planes.Quantize(pixels, float32(d.least()), float32(d.least()+1<<(8*d.Bytes())-1))
	}
}

// Holding is the narrowest depth that holds all values of both d and other. The empty Depth holds none.
func (d Depth) Holding(other Depth) Depth {
	switch {
	case d == other || d == "" || d == Uint8:
		return other
	case other == Uint8:
		return d
	}
	return Float32
}
