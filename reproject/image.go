package reproject

import (
	"image"

	"github.com/terasweep/terasweep/toast"
)

// Point is a position in an image, with pixel centres at whole numbers from 0.
type Point struct{ X, Y float64 }

// Raster is pixels that can be read a window at a time, from any goroutine.
type Raster interface {
	Size() (width, height int)
	// Channels is 1 or 3, but see [Source].
	Channels() int
	// ReadRect fills pixels with a window inside the raster: all its rows of the first channel,
	// then those of the next. No-data is NaN, in every channel.
	ReadRect(window image.Rectangle, pixels []float32) error
}

// Grid places pixels on the sphere. ToSky fills its second argument, with NaN for a point that has
// no counterpart, and may be called from any goroutine.
type Grid interface {
	ToSky(pixels []Point, directions []toast.Vec)
}

// Projection is a Grid with its inverse, which follows the same rules.
type Projection interface {
	Grid
	ToPixels(directions []toast.Vec, pixels []Point)
}

// Image is a raster with a place on the sphere.
type Image struct {
	Raster
	Projection
}
