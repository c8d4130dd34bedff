package coadd

import (
	"math"
	"slices"

	"github.com/terasweep/terasweep/reproject"
	"github.com/terasweep/terasweep/toast"
)

// A rotation is three axes. It turns a field to the north pole, where TOAST's cells are square. Elsewhere
// they are rhombi, on which the Poisson equation spreads a correction farther along one diagonal.
type rotation [3]toast.Vec

// rotation puts the pole on the frame that is nearest to the median of all. That lies in the field
// that has most frames, and seldom moves when another field changes.
func (s *Stack) rotation() rotation {
	var xs, ys, zs []float64
	for _, f := range s.Frames {
		centre := f.Footprint.Bound.Center
		xs, ys, zs = append(xs, centre.X), append(ys, centre.Y), append(zs, centre.Z)
	}
	middle := toast.Vec{X: median(xs), Y: median(ys), Z: median(zs)}
	pole := s.Frames[0].Footprint.Bound.Center
	for _, f := range s.Frames {
		if centre := f.Footprint.Bound.Center; centre.Dot(middle) > pole.Dot(middle) {
			pole = centre
		}
	}
	up := toast.Vec{Z: 1}
	if math.Abs(pole.Z) > 0.999 {
		up = toast.Vec{X: 1}
	}
	east := up.Cross(pole).Unit()
	return rotation{east, pole.Cross(east), pole}
}

func (r *rotation) forward(v toast.Vec) toast.Vec {
	return toast.Vec{X: r[0].Dot(v), Y: r[1].Dot(v), Z: r[2].Dot(v)}
}

func (r *rotation) backward(v toast.Vec) toast.Vec {
	return r[0].Scale(v.X).Add(r[1].Scale(v.Y)).Add(r[2].Scale(v.Z))
}

// turn moves a source on the sphere.
func (r *rotation) turn(s *reproject.Source) {
	s.Bound.Center = r.forward(s.Bound.Center)
	for i := range s.Pieces {
		s.Pieces[i].Center = r.forward(s.Pieces[i].Center)
	}
	open := s.Open
	s.Open = func() (reproject.Image, func(), error) {
		m, release, err := open()
		m.Projection = turned{m.Projection, r}
		return m, release, err
	}
}

type turned struct {
	reproject.Projection
	*rotation
}

func (t turned) ToSky(pixels []reproject.Point, directions []toast.Vec) {
	t.Projection.ToSky(pixels, directions)
	for i := range pixels {
		directions[i] = t.forward(directions[i])
	}
}

func (t turned) ToPixels(directions []toast.Vec, pixels []reproject.Point) {
	directions = slices.Clone(directions)
	for i, v := range directions {
		directions[i] = t.backward(v)
	}
	t.Projection.ToPixels(directions, pixels)
}
