package plates

import (
	"image"

	"github.com/terasweep/terasweep/internal/planes"
	"github.com/terasweep/terasweep/reproject"
	"github.com/terasweep/terasweep/toast"
)

// halved is an image at half its resolution. A plate much finer than the grid is averaged so,
// because interpolation alone would miss stars.
type halved struct{ full reproject.Image }

func (h halved) Channels() int { return 1 }

func (h halved) Size() (width, height int) {
	width, height = h.full.Size()
	return width / 2, height / 2
}

func (h halved) ReadRect(window image.Rectangle, pixels []float32) error {
	n := window.Dx()
	pair, release := borrow(4 * n * window.Dy())
	defer release()
	if err := h.full.ReadRect(image.Rectangle{Min: window.Min.Mul(2), Max: window.Max.Mul(2)}, pair); err != nil {
		return err
	}
	for y := range window.Dy() {
		planes.Halve(pixels[y*n:][:n], pair[4*y*n:], pair[(4*y+2)*n:])
	}
	return nil
}

func (h halved) ToSky(pixels []reproject.Point, directions []toast.Vec) {
	h.full.ToSky(each(pixels, func(p reproject.Point) reproject.Point { return reproject.Point{X: 2*p.X + 0.5, Y: 2*p.Y + 0.5} }), directions)
}

func (h halved) ToPixels(directions []toast.Vec, pixels []reproject.Point) {
	h.full.ToPixels(directions, pixels)
	for i, p := range pixels[:len(directions)] {
		pixels[i] = reproject.Point{X: (p.X - 0.5) / 2, Y: (p.Y - 0.5) / 2}
	}
}
