package plates

import (
	"image"
	"math/rand/v2"
	"testing"

	"github.com/terasweep/terasweep/internal/synth/survey"
	"github.com/terasweep/terasweep/reproject"
	"github.com/terasweep/terasweep/toast"
)

// formula is a raster whose pixels are a function of their position.
type formula struct {
	width, height int
	at            func(x, y int) float32
}

func (f formula) Size() (width, height int) { return f.width, f.height }
func (f formula) Channels() int             { return 1 }

func (f formula) ReadRect(window image.Rectangle, pixels []float32) error {
	if !window.In(boundsOf(f)) {
		panic("a window outside the raster")
	}
	for i := range window.Dx() * window.Dy() {
		pixels[i] = f.at(window.Min.X+i%window.Dx(), window.Min.Y+i/window.Dx())
	}
	return nil
}

func gaussian(seed uint64, x, y int) float32 {
	return float32(rand.New(rand.NewPCG(seed, uint64(y<<20+x)*0x9e3779b97f4a7c15)).NormFloat64())
}

// schmidt is the synthetic survey's own plate solution, which owes nothing to WCSLIB.
type schmidt struct{ survey.Solution }

func newSchmidt(ra, dec float64, width int, rotation float64) *schmidt {
	return &schmidt{survey.NewSolution(toast.FromLonLat(ra, dec), width, rotation)}
}

func (s *schmidt) ToSky(pixels []reproject.Point, directions []toast.Vec) {
	for i, p := range pixels {
		directions[i] = s.Direction(p.X, p.Y)
	}
}

func (s *schmidt) ToPixels(directions []toast.Vec, pixels []reproject.Point) {
	for i, d := range directions {
		pixels[i].X, pixels[i].Y = s.Pixel(d)
	}
}

func (s *schmidt) image(at func(x, y int) float32) reproject.Image {
	return reproject.Image{Raster: formula{s.Width, s.Height, at}, Projection: s}
}

func plateOf(t *testing.T, m reproject.Image, b band) *plate {
	t.Helper()
	outline, err := outlineOf(m)
	if err != nil {
		t.Fatal(err)
	}
	return &plate{entry: entry{Band: b}, header: header{Outline: outline}, tone: plainTone(), group: &group{inverse: flat{}.inverse()}}
}

func read(t *testing.T, readRect func(image.Rectangle, []float32) error, window image.Rectangle) []float32 {
	t.Helper()
	pixels := make([]float32, window.Dx()*window.Dy())
	if err := readRect(window, pixels); err != nil {
		t.Fatal(err)
	}
	return pixels
}

func sameOrBothNaN(a, b float32) bool { return a == b || a != a && b != b }
