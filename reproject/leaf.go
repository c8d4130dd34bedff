package reproject

import (
	"image"
	"math"

	"github.com/terasweep/terasweep/internal/planes"
)

// leaf maps a square of samples to fixed-point positions in a layer. Integers make a sample's position
// the same whichever window it is taken from.
type leaf struct {
	corner image.Point
	size   int
	rising bool
	x, y   ramp
}

// ramp is one coordinate: start + i*right + j*down, plus kink for each sample past the diagonal.
type ramp struct{ start, right, down, kink int64 }

const one = 1 << planes.FractionBits

// newLeaf takes the positions of the square's corners, in the order of Tile.Children.
func newLeaf(corner image.Point, size int, at [4]Point, rising bool) *leaf {
	fit := func(topLeft, topRight, bottomLeft, bottomRight float64) ramp {
		n := float64(size)
		right, down := (topRight-topLeft)/n, (bottomLeft-topLeft)/n
		kink := (bottomRight-bottomLeft)/n - right
		if !rising {
			right, kink = right+kink, -kink
		}
		fixed := func(v float64) int64 { return int64(math.Round(v * one)) }
		return ramp{fixed(topLeft + (right+down)/2), fixed(right), fixed(down), fixed(kink)}
	}
	return &leaf{corner, size, rising, fit(at[0].X, at[1].X, at[2].X, at[3].X), fit(at[0].Y, at[1].Y, at[2].Y, at[3].Y)}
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
	part = part.Sub(f.corner)
	last := part.Max.Sub(image.Pt(1, 1))
	past := int64(max(0, last.X-min(f.diagonal(part.Min.Y), f.diagonal(last.Y))))
	bound := func(r ramp) span {
		first := r.start + int64(part.Min.X)*r.right + int64(part.Min.Y)*r.down
		s := span{first, first}
		for _, step := range [...]int64{int64(part.Dx()-1) * r.right, int64(part.Dy()-1) * r.down, past * r.kink} {
			s.lo, s.hi = s.lo+min(step, 0), s.hi+max(step, 0)
		}
		return s
	}
	return bound(f.x), bound(f.y)
}

// row fills xs and ys with the positions of the samples from p rightwards, relative to a layer pixel.
func (f *leaf) row(xs, ys []int32, p, origin image.Point) {
	p = p.Sub(f.corner)
	i, j, bend := int64(p.X), int64(p.Y), int32(f.diagonal(p.Y)-p.X)
	planes.Ramp(xs, int32(f.x.start+i*f.x.right+j*f.x.down-int64(origin.X)*one), int32(f.x.right), bend, int32(f.x.kink))
	planes.Ramp(ys, int32(f.y.start+i*f.y.right+j*f.y.down-int64(origin.Y)*one), int32(f.y.right), bend, int32(f.y.kink))
}
