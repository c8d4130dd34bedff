package plates

import (
	"cmp"
	"errors"
	"math"
	"slices"

	"github.com/terasweep/terasweep/reproject"
	"github.com/terasweep/terasweep/toast"
)

const degree = math.Pi / 180

// An Outline is where a plate lies. Angles are in radians.
type Outline struct {
	Width, Height int
	Centre        toast.Vec
	Corners       [4]toast.Vec // in order round the plate
	Radius        float64      // to the farthest corner; pi if the corners do not bound the plate
	Pixel         float64
}

func outlineOf(m reproject.Image) (Outline, error) {
	var o Outline
	o.Width, o.Height = m.Size()
	right, top := float64(o.Width)-0.5, float64(o.Height)-0.5
	x, y := (right-0.5)/2, (top-0.5)/2
	var d [7]toast.Vec
	m.ToSky([]reproject.Point{
		{X: -0.5, Y: -0.5}, {X: right, Y: -0.5}, {X: right, Y: top}, {X: -0.5, Y: top},
		{X: x, Y: y}, {X: x + 1, Y: y}, {X: x, Y: y + 1},
	}, d[:])
	o.Corners, o.Centre = [4]toast.Vec(d[:4]), d[4]
	o.Pixel = math.Sqrt(d[5].Sub(d[4]).Cross(d[6].Sub(d[4])).Norm())
	if !(o.Pixel > 0) {
		return o, errors.New("its solution gives its centre no place on the sky; solve the plate again")
	}
	for _, corner := range o.Corners {
		o.Radius = max(o.Radius, corner.Angle(o.Centre))
	}
	if !(o.Radius < 1) {
		o.Radius = math.Pi
	}
	return o, nil
}

// side is the shorter one.
func (o *Outline) side() float64 { return o.Pixel * float64(min(o.Width, o.Height)) }

func (o *Outline) overlaps(other *Outline) bool {
	if o.Centre.Angle(other.Centre) > o.Radius+other.Radius {
		return false
	}
	return max(o.Radius, other.Radius) == math.Pi || !o.excludes(other.Corners, 0) && !other.excludes(o.Corners, 0)
}

// excludes reports whether all the points lie beyond one edge, by more than margin.
func (o *Outline) excludes(points [4]toast.Vec, margin float64) bool {
	for i, corner := range o.Corners {
		inward := corner.Cross(o.Corners[(i+1)%4].Sub(corner)).Unit()
		if inward.Dot(o.Centre) < 0 {
			inward = inward.Scale(-1)
		}
		if max(inward.Dot(points[0]), inward.Dot(points[1]), inward.Dot(points[2]), inward.Dot(points[3])) < -margin {
			return true
		}
	}
	return false
}

// eachOverlap calls visit once for every two plates that overlap, in an order that depends only on the plates.
func eachOverlap(plates []*plate, visit func(a, b *plate)) {
	// Two directions are at least as far apart as their Z, so sort by the southern limit of that.
	south := func(p *plate) float64 { return p.Centre.Z - p.Radius }
	sorted := slices.Clone(plates)
	slices.SortStableFunc(sorted, func(a, b *plate) int { return cmp.Compare(south(a), south(b)) })
	for i, a := range sorted {
		for _, b := range sorted[i+1:] {
			if south(b) > a.Centre.Z+a.Radius {
				break
			}
			if a.Centre.Sub(b.Centre).Norm() <= a.Radius+b.Radius && a.overlaps(&b.Outline) {
				visit(a, b)
			}
		}
	}
}
