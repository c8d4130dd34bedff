package array

import (
	"unsafe"

	"github.com/terasweep/terasweep/internal/planes"
)

// lanes are the constants of the vector code. Values are compared with their sign bit flipped by bias, so as unsigned.
type lanes struct{ count, bias, low, high, fill int32 }

// overlayVectors does whole eights of bytes or 16-bit words, and returns how many.
func (a Array) overlayVectors(start int, from Array, first int, indexes []int32, valid Valid) int {
	size, n := a.Kind.Size(), len(indexes)&^7
	// A gather reads four bytes.
	if !planes.AVX2 || size > 2 || n == 0 || cap(from.Bytes)-len(from.Bytes) < 4 {
		return 0
	}
	span, bias := int64(1)<<(8*size), int64(0)
	if a.Kind.IsSigned() {
		bias = span / 2
	}
	within := func(v int64) int32 { return int32(min(max(v+bias, -1), span)) }
	c := lanes{int32(from.Len() - first), int32(bias), within(valid.Low), within(valid.High), int32(valid.Fill & (span - 1))}
	out, in := unsafe.Pointer(&a.Bytes[start*size:][:n*size][0]), unsafe.Pointer(&from.Bytes[first*size])
	if size == 1 {
		overlayBytes(out, in, indexes[:n], &c)
	} else {
		overlayWords(out, in, indexes[:n], &c)
	}
	return n
}

//go:noescape
func overlayBytes(out, from unsafe.Pointer, indexes []int32, c *lanes)

//go:noescape
func overlayWords(out, from unsafe.Pointer, indexes []int32, c *lanes)
