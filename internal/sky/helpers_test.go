package sky_test

import (
	"fmt"
	"image"
	"image/png"
	"math"
	"os"
	"path/filepath"
	"testing"

	"github.com/terasweep/terasweep/internal/format/fits"
	"github.com/terasweep/terasweep/internal/format/wcs"
	"github.com/terasweep/terasweep/internal/sky/frames"
	"github.com/terasweep/terasweep/internal/testkit"
	"github.com/terasweep/terasweep/reproject"
	"github.com/terasweep/terasweep/tiles"
	"github.com/terasweep/terasweep/toast"
)

// results are the outputs that must not depend on how a job was run.
var results = []string{"pyramid", "stitch.zarr", "solution.bin", "preview.png", "sky.json"}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// makeSky runs the main job into a new folder.
func makeSky(t *testing.T, ranks int, args ...string) string {
	t.Helper()
	dir := filepath.Join(t.TempDir(), "sky")
	testkit.Run(t, ranks, append([]string{"sky", "-o", dir}, args...)...).Expect(t, 0, "Next: terasweep view")
	return dir
}

// trueSky is a synthetic sky with no edges.
func trueSky(v toast.Vec) float64 {
	return 100 + 10*math.Sin(40*v.X+25*v.Y) + 8*math.Cos(33*v.Z-20*v.Y)
}

// A shot is a synthetic frame of trueSky, 4 degrees wide, with a background of its own.
type shot struct {
	ra, dec, background float64
	planes              int
}

const shotSide, shotDegrees = 200, 4.0

func (s shot) write(t *testing.T, path string) string {
	t.Helper()
	header, area := wcs.Tangent(s.ra, s.dec, shotDegrees/shotSide, shotSide, shotSide), image.Rect(0, 0, shotSide, shotSide)
	var pixels []float32
	for plane := range max(s.planes, 1) {
		for _, v := range directions(must(wcs.Parse(header, shotSide, shotSide)), area) {
			pixels = append(pixels, float32(trueSky(v)*float64(plane+1)+s.background))
		}
	}
	check(t, os.MkdirAll(filepath.Dir(path), 0o777))
	file := must(os.Create(path))
	defer file.Close()
	w := must(fits.NewWriter(file, fits.Shape{Width: shotSide, Height: shotSide, Planes: max(s.planes, 1), Bitpix: -32}, header))
	check(t, w.WriteRect(area, pixels))
	return path
}

// writeShots returns their folder.
func writeShots(t *testing.T, shots ...shot) string {
	dir := t.TempDir()
	for i, s := range shots {
		s.write(t, filepath.Join(dir, fmt.Sprintf("%d.fits", i)))
	}
	return dir
}

var threeShots = []shot{{ra: 40, dec: 20}, {ra: 43, dec: 20.5, background: 30}, {ra: 41, dec: 23, background: -20}}

func directions(p reproject.Projection, area image.Rectangle) []toast.Vec {
	points := make([]reproject.Point, area.Dx()*area.Dy())
	for i := range points {
		points[i] = reproject.Point{X: float64(i % area.Dx()), Y: float64(i / area.Dx())}
	}
	sky := make([]toast.Vec, len(points))
	p.ToSky(points, sky)
	return sky
}

// A frame is the first image of a file, in memory.
type frame struct {
	reproject.Projection
	area   image.Rectangle
	pixels []float32
}

func readFrame(t *testing.T, path string) frame {
	t.Helper()
	file, err := frames.NewOpener(t.TempDir(), false, 1).Open(path)
	check(t, err)
	defer file.Close()
	m := file.Images[0]
	width, height := m.Size()
	f := frame{m.Projection, image.Rect(0, 0, width, height), make([]float32, width*height*m.Channels())}
	check(t, m.ReadRect(f.area, f.pixels))
	return f
}

func cutout(t *testing.T, dir string, args ...string) frame {
	t.Helper()
	path := filepath.Join(t.TempDir(), "cut.fits")
	testkit.Run(t, 0, append([]string{"cutout", dir, "-o", path}, args...)...).Expect(t, 0)
	return readFrame(t, path)
}

// errorSpan is the range of the first channel's departure from trueSky. It is NaN if there is a hole.
func (f frame) errorSpan() float64 {
	lo, hi := math.Inf(1), math.Inf(-1)
	for i, v := range directions(f, f.area) {
		lo, hi = min(lo, float64(f.pixels[i])-trueSky(v)), max(hi, float64(f.pixels[i])-trueSky(v))
	}
	return hi - lo
}

func readTile(t *testing.T, dir string, tile toast.Tile) image.Image {
	t.Helper()
	file, err := os.Open(tiles.Pyramid{Dir: filepath.Join(dir, "pyramid")}.TilePath(tile))
	check(t, err)
	defer file.Close()
	return must(png.Decode(file))
}

// shown is the pyramid's pixel in a direction, as 8-bit red, green, blue and alpha.
func shown(t *testing.T, dir string, grid toast.Grid, v toast.Vec) [4]int {
	t.Helper()
	x, y := grid.Locate(v)
	p := image.Pt(min(int(x+0.5), grid.Size()-1), min(int(y+0.5), grid.Size()-1))
	tile := readTile(t, dir, toast.Tile{Level: grid.Level, X: p.X / toast.TileSize, Y: p.Y / toast.TileSize})
	r, g, b, a := tile.At(p.X%toast.TileSize, p.Y%toast.TileSize).RGBA()
	return [4]int{int(r >> 8), int(g >> 8), int(b >> 8), int(a >> 8)}
}
