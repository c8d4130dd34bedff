package sinusoidal

import (
	"math"
	"slices"
	"testing"

	"pgregory.net/rapid"
)

// The mesh and its fixed-point sums against the formula for each cell, on windows that may leave the globe or cross its cut.
func TestAWindowTakesTheContainingPixels(t *testing.T) {
	const cols, rows = 7200, 3600
	globe := &Projected{Projection: Geographic{}, Cols: cols, Rows: rows, Origin: [2]float64{0, 90}, Across: [2]float64{0.05, 0}, Down: [2]float64{0, -0.05}, Metres: 1e5}
	rapid.Check(t, func(t *rapid.T) {
		side := math.Pi * rapid.Float64Range(100, 20000).Draw(t, "side")
		w := Window{MODIS{}, rapid.IntRange(1, 300).Draw(t, "cols"), 20, rapid.Float64Range(-2.1e7, 2e7).Draw(t, "left"), rapid.Float64Range(-9e6, 1e7).Draw(t, "top"), side, side, 1}
		got := make([]int32, w.Cols*w.Rows)
		fill(got, -1)
		for strip := range w.Strips(globe, false) {
			copy(got[strip.Start:], strip.Pixel)
		}
		for i, pixel := range got {
			lat := (w.Top - (float64(i/w.Cols)+0.5)*side) / EarthRadius
			lon := (w.Left + (float64(i%w.Cols)+0.5)*side) / EarthRadius / math.Cos(lat) / radian
			x, y, want := math.Mod(lon+360, 360)/0.05, (90-lat/radian)/0.05, int32(-1)
			if math.Abs(lon) <= 180 && math.Abs(lat) <= math.Pi/2 {
				want = int32(y)*cols + int32(x)
			}
			if onBorder := min(math.Abs(x-math.Round(x)), math.Abs(y-math.Round(y))) < 1e-4; pixel != want && !onBorder {
				t.Fatalf("cell %d at (%g, %g) has pixel %d, not %d", i, x, y, pixel, want)
			}
		}
	})
}

func TestRowsThatAreCentredOnThePolesHavePixels(t *testing.T) {
	even, _ := NewLatLon([]float64{60, 0, -60}, []float64{-90, 90})
	gaussian, _ := NewLatLon([]float64{50.8, 0.9, -50.8}, []float64{-90, 90})
	image := &Projected{Projection: Geographic{}, Cols: 2, Rows: 3, Origin: [2]float64{-180, 90}, Across: [2]float64{180, 0}, Down: [2]float64{0, -60}, Metres: 1e5}
	for i, source := range []Source{even, gaussian, image} {
		var got []int32
		for strip := range (Window{Geographic{}, 2, 3, -180, 135, 180, 90, 1e5}).Strips(source, false) {
			got = append(got, strip.Pixel...)
		}
		if !slices.Equal(got, []int32{0, 1, 2, 3, 4, 5}) {
			t.Errorf("source %d gives %v", i, got)
		}
	}
}

// Many global grids have both -180 and 180. The values rise evenly towards that meridian from either side.
func TestBilinearOnAGridThatRepeatsItsFirstColumn(t *testing.T) {
	lons := []float64{-180, -90, 0, 90, 180}
	grid, err := NewLatLon([]float64{-10, 10}, lons)
	if err != nil {
		t.Fatal(err)
	}
	values := func(pixels []int32, out []float64) {
		for i, p := range pixels {
			out[i] = math.Abs(lons[max(p, 0)%5])
		}
	}
	got := make([]float64, 36)
	for strip := range (Window{Geographic{}, 36, 1, -180, 5, 10, 10, 1e5}).Strips(grid, false) {
		strip.Sample(Bilinear, values, got[strip.Start:][:len(strip.Pixel)])
	}
	for i, v := range got {
		if lon := float64(10*i - 175); !(math.Abs(v-math.Abs(lon)) < 1e-3) {
			t.Errorf("%g at longitude %g", v, lon)
		}
	}
}
