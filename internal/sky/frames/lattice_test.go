package frames

import (
	"image"
	"math"
	"path/filepath"
	"testing"

	"github.com/terasweep/terasweep/internal/testkit"
	"github.com/terasweep/terasweep/reproject"
	"github.com/terasweep/terasweep/toast"
)

// ruler has each pixel's own column and row as its first two channels, so that resampling it shows
// where the samples were taken.
type ruler struct{ width, height int }

func (r ruler) Size() (width, height int) { return r.width, r.height }
func (r ruler) Channels() int             { return 3 }

func (r ruler) ReadRect(window image.Rectangle, pixels []float32) error {
	n := window.Dx() * window.Dy()
	for i := range n {
		pixels[i], pixels[n+i] = float32(window.Min.X+i%window.Dx()), float32(window.Min.Y+i/window.Dx())
	}
	return nil
}

func worstMiss(t *testing.T, m reproject.Image) (worst float64) {
	width, height := m.Size()
	m.Raster = ruler{width, height}
	footprint, err := reproject.Measure(m)
	if err != nil {
		t.Fatal(err)
	}
	footprint.OffSky = false // the ruler goes on past the rim
	grid := toast.Grid{Level: 1}
	for grid.PixelAngle() > 1.15*footprint.PixelAngle {
		grid.Level++
	}
	mosaic := reproject.NewMosaic([]reproject.Source{{Footprint: footprint, Channels: 3,
		Open: func() (reproject.Image, func(), error) { return m, func() {}, nil }}}, grid.PixelAngle(), 32<<20)
	canvas, checked := mosaic.NewCanvas(toast.TileSize), 0
	for i := 0; i < len(footprint.Pieces); i += 1 + len(footprint.Pieces)/6 {
		x, y := grid.Locate(footprint.Pieces[i].Center)
		tile := toast.Tile{Level: grid.Level, X: int(x) / toast.TileSize, Y: int(y) / toast.TileSize}
		view := reproject.TOASTView(grid.Cell(tile), toast.TileSize, []int{0})
		if err := mosaic.NewRenderer().Draw(view, image.Rect(0, 0, toast.TileSize, toast.TileSize), canvas); err != nil {
			t.Fatal(err)
		}
		for at := 0; at < len(canvas.Labels); at += 37 {
			var exact [1]reproject.Point
			m.ToPixels([]toast.Vec{grid.Center(tile.X*toast.TileSize+at%toast.TileSize, tile.Y*toast.TileSize+at/toast.TileSize)}, exact[:])
			if p := exact[0]; p.X > 0.5 && p.Y > 0.5 && p.X < float64(width)-1.5 && p.Y < float64(height)-1.5 {
				worst = max(worst, math.Hypot(float64(canvas.Pixels[at])-p.X, float64(canvas.Pixels[len(canvas.Labels)+at])-p.Y))
				checked++
			}
		}
	}
	if checked < 100 {
		t.Fatalf("only %d pixels were checked", checked)
	}
	return worst
}

func TestLatticeKeepsToItsBoundOnAPlateCarreeMap(t *testing.T) {
	for _, height := range []int{256, 1024, 4096} {
		m := reproject.Image{Raster: ruler{2 * height, height}, Projection: reproject.PlateCarree{Width: 2 * height, Height: height}}
		if miss := worstMiss(t, m); !(miss <= 0.05) {
			t.Errorf("%d rows: off by %g pixels", height, miss)
		}
	}
}

func TestLatticeKeepsToItsBoundOnRealFiles(t *testing.T) {
	paths, _ := filepath.Glob(testkit.Data(t, "sky/*/*.fits*"))
	if len(paths) == 0 {
		t.Fatal("no FITS files")
	}
	for _, path := range paths {
		file, err := NewOpener(t.TempDir(), false, 1).Open(path)
		if err != nil {
			t.Fatal(err)
		}
		if miss := worstMiss(t, file.Images[0].Image); !(miss <= 0.05) {
			t.Errorf("%s: off by %g pixels", path, miss)
		}
		file.Close()
	}
}
