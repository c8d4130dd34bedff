package reproject

import (
	"image"
	"math"

	"github.com/terasweep/terasweep/internal/planes"
)

// leaf maps a square of samples to fixed-point positions in a layer. They are worked out from the
// leaf's own corner, so that a sample's position is the same whichever window it is taken from.
type leaf struct {
	corner image.Point
	size   int
	origin image.Point // the layer pixel from which x and y count
	rising bool
	x, y   surfaceFit
}

const one = 1 << planes.FractionBits

// newLeaf takes the positions of the square's nine points.
func newLeaf(corner image.Point, size int, nine *[9]Point, rising bool) *leaf {
	f := &leaf{corner: corner, size: size, origin: image.Pt(int(nine[4].X), int(nine[4].Y)), rising: rising}
	relative := *nine
	for i, p := range nine {
		relative[i] = Point{(p.X - float64(f.origin.X)) * one, (p.Y - float64(f.origin.Y)) * one}
	}
	f.x, f.y = fitPoints(&relative, rising, float64(size))
	return f
}

// diagonal is the column at which row j crosses it.
func (f *leaf) diagonal(j int) int {
	if f.rising {
		return f.size - 1 - j
	}
	return j
}

// span is a closed range of fixed-point positions.
type span struct{ lo, hi int64 }

func (s span) union(other span) span { return span{min(s.lo, other.lo), max(s.hi, other.hi)} }

// spans bound the positions of the samples in part.
func (f *leaf) spans(part image.Rectangle) (x, y span) {
	first, last := part.Min.Sub(f.corner), part.Max.Sub(f.corner).Sub(image.Pt(1, 1))
	top, bottom := f.diagonal(first.Y), f.diagonal(last.Y)
	touched := [2]bool{first.X <= max(top, bottom), last.X > min(top, bottom)}
	u0, u1, v0, v1 := float64(first.X)+0.5, float64(last.X)+0.5, float64(first.Y)+0.5, float64(last.Y)+0.5
	bound := func(fit *surfaceFit, origin int) span {
		lo, hi := math.MaxFloat64, -math.MaxFloat64
		for side := range fit {
			if touched[side] {
				least, most := fit[side].bounds(u0, u1, v0, v1)
				lo, hi = min(lo, least), max(hi, most)
			}
		}
		const rounding = 64 // of float32, at largestSpan
		return span{int64(origin)*one + int64(lo) - rounding, int64(origin)*one + int64(hi) + rounding}
	}
	return bound(&f.x, f.origin.X), bound(&f.y, f.origin.Y)
}

// trace fills xs and ys, by rows, with the positions of the samples in part, relative to a layer pixel.
func (f *leaf) trace(xs, ys []int32, part image.Rectangle, origin image.Point) {
	p, origin := part.Min.Sub(f.corner), f.origin.Sub(origin)
	s := planes.Surface{Top: float64(p.Y) + 0.5, Left: float32(p.X) + 0.5,
		Joint: float32(f.diagonal(p.Y) + 1), JointStep: float32(f.diagonal(1) - f.diagonal(0))}
	along := func(positions []int32, fit *surfaceFit, origin int) {
		for side := range fit {
			q := &fit[side]
			s.C[side], s.U[side], s.V[side], s.UU[side], s.UV[side], s.VV[side] = q.c, q.u, q.v, q.uu, q.uv, q.vv
		}
		s.Offset = int32(origin * one)
		planes.Trace(positions, part.Dx(), &s)
	}
	along(xs, &f.x, origin.X)
	along(ys, &f.y, origin.Y)
}
