package plates

import (
	"image"
	"math"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/terasweep/terasweep/internal/planes"
)

// A source whose pixels are their own column or row shows where each aligned pixel was taken from.
func TestAlignmentFollowsBothSolutions(t *testing.T) {
	for _, c := range []struct{ onto, source *schmidt }{
		{newSchmidt(195, 20, 23040, 0.2), newSchmidt(195.1, 20.08, 14000, -0.4)},
		{newSchmidt(0, -89.7, 14000, 0), newSchmidt(140, -89.8, 23040, 0)},
		{newSchmidt(359, 0, 130, 0), newSchmidt(1, 0.5, 130, 3)},
	} {
		for axis := range 2 {
			a := &aligned{onto: c.onto.image(nil), source: c.source.image(func(x, y int) float32 { return float32([2]int{x, y}[axis]) })}
			worst, covered := 0.0, 0
			for step := range 25 {
				window := image.Rect(0, 0, 37, 9).Add(image.Pt(step%5*(c.onto.Width-37)/4, step/5*(c.onto.Height-9)/4))
				for i, got := range read(t, a.read, window) {
					x, y := c.source.Pixel(c.onto.Direction(float64(window.Min.X+i%37), float64(window.Min.Y+i/37)))
					inside := min(x, y, float64(c.source.Width-1)-x, float64(c.source.Height-1)-y)
					if math.Abs(inside) > 0.05 && planes.IsNaN(got) != (inside < 0) {
						t.Fatalf("%.2f, %.2f gives %v", x, y, got)
					}
					if !planes.IsNaN(got) {
						worst, covered = max(worst, math.Abs(float64(got)-[2]float64{x, y}[axis])), covered+1
					}
				}
			}
			if worst > 0.02 || covered < 2000 {
				t.Errorf("width %d: %d pixels, up to %.3f from the exact position", c.onto.Width, covered, worst)
			}
		}
	}
}

func TestOneGridIsNotResampled(t *testing.T) {
	m := newSchmidt(10, 10, 90, 0).image(func(x, y int) float32 { return gaussian(1, x, y) })
	if !slices.Equal(read(t, (&aligned{source: m, onto: m}).read, boundsOf(m)), read(t, m.ReadRect, boundsOf(m))) {
		t.Error("pixels differ")
	}
}

func TestPixelsDependOnNeitherWindowNorAssembly(t *testing.T) {
	const side = 150
	m := newSchmidt(10, 10, side, 0).image(func(x, y int) float32 {
		if x%41 == 3 && y%29 == 5 {
			return nan
		}
		return 1000 + 300*gaussian(1, x, y)
	})
	flat := grid{3, []float32{1.4, 1.2, 1.4, 1.1, 1, 1.2, 1.3, 1.2, 1.5}}
	m.Raster = &corrected{m.Raster, flat, tone{Gain: 1.1, Offset: -50, Knee: 1400, Bend: -0.3, White: 1900, Damping: 0.4, Grain: 400}}
	c := &colour{width: side, height: side}
	c.read[red], c.read[blue] = m.ReadRect, (&aligned{source: m, onto: newSchmidt(10.4, 10, side, 5).image(nil)}).read

	// The portable path comes last, so its pixels are the ones that stay.
	whole := make([]float32, 3*side*side)
	planes.EachPath(func() {
		if err := c.ReadRect(boundsOf(c), whole); err != nil {
			t.Fatal(err)
		}
	})
	rapid.Check(t, func(t *rapid.T) {
		x, y := rapid.IntRange(0, side-1).Draw(t, "x"), rapid.IntRange(0, side-1).Draw(t, "y")
		width, height := rapid.IntRange(1, side-x).Draw(t, "width"), rapid.IntRange(1, side-y).Draw(t, "height")
		n := width * height
		part := make([]float32, 3*n)
		if err := c.ReadRect(image.Rect(x, y, x+width, y+height), part); err != nil {
			t.Fatal(err)
		}
		for i, got := range part {
			if want := whole[(i/n*side+y+i%n/width)*side+x+i%width]; !sameOrBothNaN(got, want) {
				t.Fatalf("value %d is %v, and %v in the whole image", i, got, want)
			}
		}
		for i, got := range part[n : 2*n] {
			if r, b := part[i], part[2*n+i]; !sameOrBothNaN(got, (r+b)/2) || planes.IsNaN(r) != planes.IsNaN(b) {
				t.Fatalf("pixel %d is %v, %v, %v", i, r, got, b)
			}
		}
	})
}

func TestMissingBandsRepeatTheirNeighbours(t *testing.T) {
	for given, want := range map[[3]float32][3]float32{
		{1, 0, 0}: {1, 1, 1}, {0, 0, 5}: {5, 5, 5}, {1, 0, 5}: {1, 3, 5}, {1, 2, 5}: {1, 2, 5}, {1, 2, 0}: {1, 2, 2}, {0, 2, 5}: {2, 2, 5},
	} {
		c := &colour{width: 1, height: 1}
		for b, value := range given {
			if value != 0 {
				c.read[b] = formula{1, 1, func(_, _ int) float32 { return value }}.ReadRect
			}
		}
		var got [3]float32
		if err := c.ReadRect(boundsOf(c), got[:]); err != nil || got != want {
			t.Errorf("%v gives %v, %v", given, got, err)
		}
	}
}

func TestDampingEvensNoiseAndSparesStars(t *testing.T) {
	plates := each([]float32{10, 10, 10, 16}, func(noise float32) *plate { return &plate{levels: levels{Noise: noise}, tone: plainTone()} })
	dampNoise(plates)
	if plates[0].Damping != 0 {
		t.Error("a typical plate is damped")
	}
	c := &corrected{formula{200, 200, func(x, y int) float32 {
		if x == 190 && y == 190 {
			return 5000
		}
		return 16 * gaussian(2, x, y)
	}}, flat{}.inverse(), plates[3].tone}
	squares := 0.0
	for _, v := range read(t, c.ReadRect, image.Rect(1, 1, 181, 181)) {
		squares += float64(v * v)
	}
	if noise, star := math.Sqrt(squares)/180, read(t, c.ReadRect, image.Rect(190, 190, 191, 191))[0]; math.Abs(noise-10) > 0.3 || star < 4950 {
		t.Errorf("noise %.2f, star %v", noise, star)
	}
}
