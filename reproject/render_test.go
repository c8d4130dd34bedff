package reproject_test

import (
	"fmt"
	"image"
	"math"
	"testing"

	"pgregory.net/rapid"

	"github.com/terasweep/terasweep/reproject"
	"github.com/terasweep/terasweep/toast"
)

// painted is a grey raster that a function defines.
type painted struct {
	width, height int
	value         func(x, y int) float32
}

func (p painted) Size() (width, height int) { return p.width, p.height }
func (p painted) Channels() int             { return 1 }

func (p painted) ReadRect(window image.Rectangle, pixels []float32) error {
	for i := range window.Dx() * window.Dy() {
		pixels[i] = p.value(window.Min.X+i%window.Dx(), window.Min.Y+i/window.Dx())
	}
	return nil
}

func wholeSky(raster painted) reproject.Source {
	m := reproject.Image{Raster: raster, Projection: reproject.PlateCarree{Width: raster.width, Height: raster.height}}
	footprint, err := reproject.Measure(m)
	if err != nil {
		panic(err)
	}
	return reproject.Source{Footprint: footprint, Channels: 1, Open: func() (reproject.Image, func(), error) { return m, func() {}, nil }}
}

func draw(m *reproject.Mosaic, cell toast.Cell, area image.Rectangle, candidates ...int) reproject.Canvas {
	canvas := m.NewCanvas(toast.TileSize)
	if err := m.NewRenderer().Draw(reproject.TOASTView(cell, toast.TileSize, candidates), area, canvas); err != nil {
		panic(err)
	}
	return canvas
}

var wholeTile = image.Rect(0, 0, toast.TileSize, toast.TileSize)

// The northern half of a map is 1 and the southern half 0.
func ExampleRenderer_Draw() {
	halves := wholeSky(painted{720, 360, func(_, y int) float32 { return float32(1 - y/180) }})
	grid := toast.Grid{Level: 1}
	mosaic := reproject.NewMosaic([]reproject.Source{halves}, grid.PixelAngle(), 16<<20)
	canvas := mosaic.NewCanvas(toast.TileSize)
	view := reproject.TOASTView(grid.Cell(toast.Tile{Level: 1}), toast.TileSize, []int{0})
	if err := mosaic.NewRenderer().Draw(view, image.Rect(0, 0, toast.TileSize, toast.TileSize), canvas); err != nil {
		panic(err)
	}
	fmt.Println("corner of the square:", canvas.Pixels[0])
	fmt.Println("centre of the square:", canvas.Pixels[len(canvas.Pixels)-1])
	// Output:
	// corner of the square: 0
	// centre of the square: 1
}

func TestAnyPartOfATileHasTheSameBitsAsTheWhole(t *testing.T) {
	noise := func(x, y int) float32 { return float32((x*7919 + y*104729) % 1013) }
	holed := func(x, y int) float32 {
		if (x/37+y/23)%3 == 0 {
			return float32(math.NaN())
		}
		return noise(y, x)
	}
	sources := []reproject.Source{wholeSky(painted{900, 450, noise}), wholeSky(painted{3000, 1500, holed})}
	rapid.Check(t, func(t *rapid.T) {
		grid := toast.Grid{Level: rapid.IntRange(2, 6).Draw(t, "level")}
		place, side := rapid.IntRange(0, 1<<grid.Level-1), rapid.IntRange(0, toast.TileSize)
		cell := grid.Cell(toast.Tile{Level: grid.Level, X: place.Draw(t, "x"), Y: place.Draw(t, "y")})
		area := image.Rect(side.Draw(t, "left"), side.Draw(t, "top"), side.Draw(t, "right"), side.Draw(t, "bottom"))
		mosaic := reproject.NewMosaic(sources, grid.PixelAngle(), 8<<20)
		whole, part := draw(mosaic, cell, wholeTile, 0, 1), draw(mosaic, cell, area, 0, 1)
		for i, label := range whole.Labels {
			if label == 0 {
				t.Fatalf("pixel %d of a whole sky has no data", i)
			}
			if image.Pt(i%toast.TileSize, i/toast.TileSize).In(area) && (part.Pixels[i] != whole.Pixels[i] || part.Labels[i] != label) {
				t.Fatalf("pixel %d is %g from %d, and in the whole tile %g from %d", i, part.Pixels[i], part.Labels[i], whole.Pixels[i], label)
			}
		}
	})
}

func TestCoarseLevelsKeepTheLightOfStars(t *testing.T) {
	stars := wholeSky(painted{8192, 4096, func(x, y int) float32 {
		if x%32 == 5 && y%32 == 9 {
			return 1024
		}
		return 0
	}})
	grid := toast.Grid{Level: 1}
	mean := 0.0
	for _, value := range draw(reproject.NewMosaic([]reproject.Source{stars}, grid.PixelAngle(), 8<<20), grid.Cell(toast.Tile{Level: 1}), wholeTile, 0).Pixels {
		mean += float64(value) / (toast.TileSize * toast.TileSize)
	}
	if math.Abs(mean-1) > 0.02 {
		t.Errorf("the mean brightness is %g, want 1", mean)
	}
}
