package toast_test

import (
	"image"
	"math"
	"math/rand/v2"
	"testing"

	"github.com/terasweep/terasweep/internal/testkit"
	"github.com/terasweep/terasweep/toast"
)

func TestGeometryMatchesToasty(t *testing.T) {
	for _, row := range testkit.Reference(t, "sky/toast-points.csv") {
		x := int(row.Number("tile_x")*toast.TileSize + row.Number("pixel_x"))
		y := int(row.Number("tile_y")*toast.TileSize + row.Number("pixel_y"))
		for planet, turn := range map[bool]float64{false: 0, true: 180} {
			grid := toast.Grid{Level: int(row.Number("level")), Planet: planet}
			want := toast.FromLonLat(row.Number("ra_deg")+turn, row.Number("dec_deg"))
			if off := grid.Center(x, y).Angle(want) / grid.PixelAngle(); !(off < 1e-4) {
				t.Errorf("%+v: centre of (%d, %d) is %g pixels off", grid, x, y, off)
			}
			if gotX, gotY := grid.Locate(want); !(math.Hypot(gotX-float64(x), gotY-float64(y)) < 1e-4) {
				t.Errorf("%+v: located (%g, %g), want (%d, %d)", grid, gotX, gotY, x, y)
			}
		}
	}
}

// anywhere favours the borders and middle of [0, n), where the folds and poles are.
func anywhere(random *rand.Rand, n int) int {
	return []int{0, n/4 - 1, n / 4, n/2 - 1, n / 2, n - 1, random.IntN(n), random.IntN(n)}[random.IntN(8)]
}

func TestLocateInvertsCenterAtEveryLevel(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 0))
	for range 5000 {
		grid := toast.Grid{Level: random.IntN(toast.MaxLevel + 1), Planet: random.IntN(2) == 0}
		x, y := anywhere(random, grid.Size()), anywhere(random, grid.Size())
		if gotX, gotY := grid.Locate(grid.Center(x, y)); !(math.Hypot(gotX-float64(x), gotY-float64(y)) < 1e-3) {
			t.Fatalf("%+v: (%d, %d) came back as (%g, %g)", grid, x, y, gotX, gotY)
		}
	}
}

func TestStripNeighboursAreNeighboursOnTheSphere(t *testing.T) {
	random := rand.New(rand.NewPCG(2, 0))
	for range 3000 {
		grid := toast.Grid{Level: random.IntN(toast.MaxLevel + 1)}
		w, h := grid.StripSize()
		p := image.Pt(anywhere(random, w), anywhere(random, h))
		here := grid.ToSquare(p)
		if grid.Fold(here) != p {
			t.Fatalf("%+v: %v came back as %v", grid, p, grid.Fold(here))
		}
		if r, _ := grid.StripRect(grid.TileAt(1+random.IntN(grid.Level+1), p)); !p.In(r) {
			t.Fatalf("%+v: %v is outside its tile %v", grid, p, r)
		}
		for _, step := range []image.Point{{1, 0}, {-1, 0}, {0, 1}, {0, -1}} {
			there := grid.ToSquare(grid.Fold(p.Add(step)))
			if apart := grid.Center(here.X, here.Y).Angle(grid.Center(there.X, there.Y)) / grid.PixelAngle(); apart < 0.4 || apart > 1.5 {
				t.Fatalf("%+v: %v and its neighbour at %v are %g pixels apart", grid, p, step, apart)
			}
		}
	}
}
