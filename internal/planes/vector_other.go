//go:build !amd64

package planes

import "unsafe"

func fromBigFloat32Vector(dst []float32, raw []byte) int                           { return 0 }
func fromBigInt16Vector(dst []float32, raw []byte, zero float32) int               { return 0 }
func fromUint8Vector(dst []float32, src []uint8) int                               { return 0 }
func toUint8Vector(dst []uint8, src []float32) int                                 { return 0 }
func toUint16Vector(dst []uint16, src []float32, lo, hi float32) int               { return 0 }
func fromRGBVector(red, green, blue []float32, rgb []uint8) int                    { return 0 }
func toRGBVector(rgb, red, green, blue []uint8) int                                { return 0 }
func toRGBAVector(rgba, red, green, blue, alpha []uint8) int                       { return 0 }
func rampVector(dst []int32, start, step int32) int                                { return 0 }
func traceVector(dst []int32, width int, s *Surface) int                           { return 0 }
func blendVector(dst, src []float32, xs, ys []int32, w *Warp) int                  { return 0 }
func skipNumbersVector(values []float32) int                                       { return 0 }
func halveVector(dst, upper, lower []float32) int                                  { return 0 }
func addAndShiftVector(dst, a, b []float32, constant float32) int                  { return 0 }
func shiftVector(dst, src []float32, constant float32) int                         { return 0 }
func skipEqualVector(labels []uint32) int                                          { return 0 }
func lookUpVector(dst []uint8, src []float32, lo, scale float32, curve *Curve) int { return 0 }
func reverseVector(row []uint8) int                                                { return 0 }
func subtractMeanVector(dst, row, left, above []uint8) int                         { return 0 }
func toBigFloat32Vector(raw []byte, src []float32) int                             { return 0 }
func extremesVector(values []float32, least, most *[8]float32) int                 { return 0 }
func skipNaNsVector(values []float32) int                                          { return 0 }
func quantizeVector(values []float32, lo, hi float32) int                          { return 0 }

func copyVector(dst, src unsafe.Pointer, r *Rect) bool                           { return false }
func meanVector(dst, a, b *float32, r *Rect) bool                                { return false }
func fromUint16Vector(dst *float32, src *uint16, r *Rect, lo int32) bool         { return false }
func halveBytesVector(dst, src *uint8, r *Rect) bool                             { return false }
func lookUpWide(dst []uint8, src []float32, lo, scale float32, curve *Curve) int { return 0 }
func traceWide(dst []int32, width int, s *Surface) int                           { return 0 }
func blendWide(dst, src []float32, xs, ys []int32, w *Warp) bool                 { return false }
func prefetchVector(src *float32, r *Rect) bool                                  { return false }
