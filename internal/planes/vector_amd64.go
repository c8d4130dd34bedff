package planes

import "unsafe"

// Each kernel returns how many elements it did: none if its vector path is off. Those named Wide use AVX-512.

//go:noescape
func fromBigFloat32Vector(dst []float32, raw []byte) int

//go:noescape
func fromBigInt16Vector(dst []float32, raw []byte, zero float32) int

//go:noescape
func fromUint8Vector(dst []float32, src []uint8) int

//go:noescape
func toUint8Vector(dst []uint8, src []float32) int

//go:noescape
func toUint16Vector(dst []uint16, src []float32, lo, hi float32) int

//go:noescape
func fromRGBVector(red, green, blue []float32, rgb []uint8) int

//go:noescape
func toRGBVector(rgb, red, green, blue []uint8) int

//go:noescape
func toRGBAVector(rgba, red, green, blue, alpha []uint8) int

//go:noescape
func rampVector(dst []int32, start, step int32) int

//go:noescape
func traceVector(dst []int32, width int, s *Surface) int

//go:noescape
func blendVector(dst, src []float32, xs, ys []int32, w *Warp) int

//go:noescape
func skipNumbersVector(values []float32) int

//go:noescape
func halveVector(dst, upper, lower []float32) int

//go:noescape
func addAndShiftVector(dst, a, b []float32, constant float32) int

//go:noescape
func shiftVector(dst, src []float32, constant float32) int

//go:noescape
func skipEqualVector(labels []uint32) int

//go:noescape
func lookUpVector(dst []uint8, src []float32, lo, scale float32, curve *Curve) int

//go:noescape
func reverseVector(row []uint8) int

//go:noescape
func subtractMeanVector(dst, row, left, above []uint8) int

//go:noescape
func toBigFloat32Vector(raw []byte, src []float32) int

//go:noescape
func extremesVector(values []float32, least, most *[8]float32) int

//go:noescape
func skipNaNsVector(values []float32) int

//go:noescape
func quantizeVector(values []float32, lo, hi float32) int

//go:noescape
func copyVector(dst, src unsafe.Pointer, r *Rect) bool

//go:noescape
func meanVector(dst, a, b *float32, r *Rect) bool

//go:noescape
func fromUint16Vector(dst *float32, src *uint16, r *Rect, lo int32) bool

//go:noescape
func halveBytesVector(dst, src *uint8, r *Rect) bool

//go:noescape
func lookUpWide(dst []uint8, src []float32, lo, scale float32, curve *Curve) int

//go:noescape
func traceWide(dst []int32, width int, s *Surface) int

//go:noescape
func blendWide(dst, src []float32, xs, ys []int32, w *Warp) bool

//go:noescape
func prefetchVector(src *float32, r *Rect) bool
