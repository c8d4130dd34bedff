package planes

import (
	"image"
	"unsafe"
)

// A Rect is the shape of some rows of a plane, and of those that they are made from. Its kernels take all the rows
// in one call, since the rows are often short. What they write must not overlap what they read.
type Rect struct{ Width, Rows, DstStride, SrcStride int }

// Row is the Rect of one row.
func Row(width int) Rect { return Rect{Width: width, Rows: 1} }

func (r Rect) empty() bool { return r.Width <= 0 || r.Rows <= 0 }

// The assembly does not check bounds, so each kernel first looks at these last elements.
func (r Rect) lastDst() int { return (r.Rows-1)*r.DstStride + r.Width - 1 }
func (r Rect) lastSrc() int { return (r.Rows-1)*r.SrcStride + r.Width - 1 }

// CopyRect copies the rows.
func CopyRect[T float32 | uint32](r Rect, dst, src []T) {
	if r.empty() {
		return
	}
	_, _ = dst[r.lastDst()], src[r.lastSrc()]
	if copyVector(unsafe.Pointer(&dst[0]), unsafe.Pointer(&src[0]), &r) {
		return
	}
	for y := range r.Rows {
		copy(dst[y*r.DstStride:][:r.Width], src[y*r.SrcStride:])
	}
}

// FillRect sets every element of the rows.
func FillRect[T float32 | uint32](dst []T, stride int, size image.Point, value T) {
	if size.X <= 0 || size.Y <= 0 {
		return
	}
	for i := range dst[:size.X] {
		dst[i] = value
	}
	if size.Y > 1 {
		CopyRect(Rect{Width: size.X, Rows: size.Y - 1, DstStride: stride}, dst[stride:], dst)
	}
}

// Mean sets dst to the mean of a and b.
func (r Rect) Mean(dst, a, b []float32) {
	if r.empty() {
		return
	}
	_, _, _ = dst[r.lastDst()], a[r.lastSrc()], b[r.lastSrc()]
	if meanVector(&dst[0], &a[0], &b[0], &r) {
		return
	}
	for y := range r.Rows {
		out, first, second := dst[y*r.DstStride:][:r.Width], a[y*r.SrcStride:][:r.Width], b[y*r.SrcStride:][:r.Width]
		for i := range out {
			out[i] = 0.5 * (first[i] + second[i])
		}
	}
}

// FromUint16 widens the low 16 bits of integers that are at least lo: -32768 for signed ones, and 0 for unsigned.
func (r Rect) FromUint16(dst []float32, src []uint16, lo int32) {
	if r.empty() {
		return
	}
	_, _ = dst[r.lastDst()], src[r.lastSrc()]
	if fromUint16Vector(&dst[0], &src[0], &r, lo) {
		return
	}
	for y := range r.Rows {
		out := dst[y*r.DstStride:][:r.Width]
		for i, value := range src[y*r.SrcStride:][:r.Width] {
			out[i] = float32(int32(value-uint16(lo)) + lo)
		}
	}
}

// HalveBytes sets each element of dst to the rounded mean of 2 x 2 of src.
// Halves round to even, so that many levels of a pyramid do not grow brighter.
func (r Rect) HalveBytes(dst, src []uint8) {
	if r.empty() {
		return
	}
	_, _ = dst[r.lastDst()], src[(2*r.Rows-1)*r.SrcStride+2*r.Width-1]
	if halveBytesVector(&dst[0], &src[0], &r) {
		return
	}
	for y := range r.Rows {
		out, upper, lower := dst[y*r.DstStride:][:r.Width], src[2*y*r.SrcStride:], src[(2*y+1)*r.SrcStride:]
		for i := range out {
			sum := uint(upper[2*i]) + uint(upper[2*i+1]) + uint(lower[2*i]) + uint(lower[2*i+1])
			out[i] = uint8((sum + 1 + sum>>2&1) >> 2)
		}
	}
}

// Prefetch starts to load the rows of src into the cache. They lie too far apart for the processor to foresee.
func (r Rect) Prefetch(src []float32) {
	if !r.empty() {
		prefetchVector(&src[0], &r)
	}
}
