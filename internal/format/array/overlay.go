package array

// Valid says which stored integers are data: those from Low to High, but Fill.
type Valid struct{ Low, High, Fill int64 }

// Overlay sets each value from start on that is still valid.Fill to from[first+indexes[i]], if that is
// valid. It passes over a negative index. Both arrays are of one integer kind, of up to 32 bits.
func (a Array) Overlay(start int, from Array, first int, indexes []int32, valid Valid) {
	done := a.overlayVectors(start, from, first, indexes, valid)
	start, indexes = start+done, indexes[done:]
	switch a.Kind {
	case Int8:
		overlay(view[int8](a)[start:], view[int8](from)[first:], indexes, valid)
	case Uint8:
		overlay(view[uint8](a)[start:], view[uint8](from)[first:], indexes, valid)
	case Int16:
		overlay(view[int16](a)[start:], view[int16](from)[first:], indexes, valid)
	case Uint16:
		overlay(view[uint16](a)[start:], view[uint16](from)[first:], indexes, valid)
	case Int32:
		overlay(view[int32](a)[start:], view[int32](from)[first:], indexes, valid)
	case Uint32:
		overlay(view[uint32](a)[start:], view[uint32](from)[first:], indexes, valid)
	}
}

func overlay[T Number](out, from []T, indexes []int32, valid Valid) {
	out = out[:len(indexes)]
	low, span, fill := valid.Low, uint64(valid.High-valid.Low), valid.Fill
	for i, index := range indexes {
		if uint(index) < uint(len(from)) && int64(out[i]) == fill {
			v := int64(from[index])
			if uint64(v-low) > span { // a conditional move, since clouds would defeat a branch
				v = fill
			}
			out[i] = T(v)
		}
	}
}

// OverlayFloats is Overlay for a floating-point kind, whose gaps are NaN. Valid values lie from low to high, and are not fill.
func (a Array) OverlayFloats(start int, from Array, first int, indexes []int32, low, high, fill float64) {
	if a.Kind == Float32 {
		overlayFloats(view[float32](a)[start:], view[float32](from)[first:], indexes, float32(low), float32(high), float32(fill))
	} else {
		overlayFloats(view[float64](a)[start:], view[float64](from)[first:], indexes, low, high, fill)
	}
}

func overlayFloats[T float32 | float64](out, from []T, indexes []int32, low, high, fill T) {
	out = out[:len(indexes)]
	for i, index := range indexes {
		if uint(index) < uint(len(from)) && out[i] != out[i] {
			if v := from[index]; v >= low && v <= high && v != fill {
				out[i] = v
			}
		}
	}
}
