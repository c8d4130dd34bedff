package planes

import "math"

// FractionBits is the precision of fixed-point positions.
const FractionBits = 16

// Fraction is the part of a fixed-point position that is less than a pixel.
func Fraction(position int32) float32 {
	return float32(position&(1<<FractionBits-1)) * (1.0 / (1 << FractionBits))
}

// Ramp fills dst with start + i*step.
func Ramp(dst []int32, start, step int32) {
	for i := rampVector(dst, start, step); i < len(dst); i++ {
		dst[i] = start + int32(i)*step
	}
}

// A Surface is two quadratics in u, rightwards, and v, downwards. The second holds where u is past the joint.
type Surface struct {
	C, U, V, UU, UV, VV [2]float64
	Top                 float64 // v on the first row
	Left                float32 // u in the first column
	Joint, JointStep    float32 // on the first row, and its move with each row
	Offset              int32
}

// Trace fills dst, in rows of the given width, with the surface cut to a whole number, plus Offset.
func Trace(dst []int32, width int, s *Surface) {
	if traceWide(dst, width, s) == width {
		return
	}
	done := traceVector(dst, width, s)
	for row := 0; done < width && row*width < len(dst); row++ {
		v, joint := s.Top+float64(row), s.Joint+float32(float32(row)*s.JointStep)
		for i := done; i < width; i++ {
			u, side := s.Left+float32(i), 0
			if u > joint {
				side = 1
			}
			constant := float32(s.C[side] + float64(v*(s.V[side]+float64(v*s.VV[side]))))
			slope := float32(s.U[side] + float64(v*s.UV[side]))
			dst[row*width+i] = int32(constant+float32(u*(slope+float32(u*float32(s.UU[side]))))) + s.Offset
		}
	}
}

// A Warp is the shape of a rectangle of samples, and of the planes that they come from and go to.
type Warp struct {
	Width, Rows, Channels int
	SrcStride, SrcPlane   int
	DstStride, DstPlane   int
}

// Blend interpolates each plane of src bilinearly at the fixed-point positions xs, ys, which are by rows. The four
// pixels around every position must lie in src: the assembly does not check. NaN spreads even where its weight is 0.
func (w *Warp) Blend(dst, src []float32, xs, ys []int32) {
	if w.Width == 0 || w.Rows == 0 {
		return
	}
	xs, ys = xs[:w.Width*w.Rows], ys[:w.Width*w.Rows]
	_ = dst[(w.Channels-1)*w.DstPlane+(w.Rows-1)*w.DstStride+w.Width-1]
	if blendWide(dst, src, xs, ys, w) {
		return
	}
	done := blendVector(dst, src, xs, ys, w)
	for row := 0; done < w.Width && row < w.Rows; row++ {
		for i := done; i < w.Width; i++ {
			x, y := xs[row*w.Width+i], ys[row*w.Width+i]
			fx, fy := Fraction(x), Fraction(y)
			for c := range w.Channels {
				at := c*w.SrcPlane + int(y>>FractionBits)*w.SrcStride + int(x>>FractionBits)
				top := src[at] + float32(fx*(src[at+1]-src[at]))
				bottom := src[at+w.SrcStride] + float32(fx*(src[at+w.SrcStride+1]-src[at+w.SrcStride]))
				dst[c*w.DstPlane+row*w.DstStride+i] = top + float32(fy*(bottom-top))
			}
		}
	}
}

// Blend is [Warp.Blend] for one row of one plane.
func Blend(dst, src []float32, stride int, xs, ys []int32) {
	w := Warp{Width: len(dst), Rows: 1, Channels: 1, SrcStride: stride}
	w.Blend(dst, src, xs, ys)
}

// Quantize makes values the nearest whole numbers from lo to hi. NaN stays.
func Quantize(values []float32, lo, hi float32) {
	for i := quantizeVector(values, lo, hi); i < len(values); i++ {
		if !IsNaN(values[i]) {
			values[i] = float32(math.RoundToEven(float64(min(max(values[i], lo), hi)))) + 0
		}
	}
}
