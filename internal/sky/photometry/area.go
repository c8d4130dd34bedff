package photometry

import (
	"image"

	"github.com/terasweep/terasweep/reproject"
	"github.com/terasweep/terasweep/toast"
)

// Wide reports whether an image with this radius, in radians, is large enough for its projection to change the pixels' area.
func Wide(radius float64) bool { return radius > 0.05 }

// RelativeAreas are the solid angles of a window's pixels, by rows, in units of the given one. A pixel at the rim of a map has 1.
func RelativeAreas(p reproject.Projection, window image.Rectangle, pixelArea float64) []float32 {
	stride := window.Dx() + 1
	points := make([]reproject.Point, stride*(window.Dy()+1))
	for i := range points {
		points[i] = reproject.Point{X: float64(window.Min.X+i%stride) - 0.5, Y: float64(window.Min.Y+i/stride) - 0.5}
	}
	corners := make([]toast.Vec, len(points))
	p.ToSky(points, corners)
	areas := make([]float32, window.Dx()*window.Dy())
	for i := range areas {
		c := corners[i+i/window.Dx():]
		areas[i] = float32(c[stride+1].Sub(c[0]).Cross(c[stride].Sub(c[1])).Norm() / 2 / pixelArea)
		if !(areas[i] > 0) {
			areas[i] = 1
		}
	}
	return areas
}
