package page

import (
	"encoding/xml"
	"math"
	"strconv"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

// A report is drawn after the work is done, so no number or name may stop it.
func TestAnyChartIsDrawn(t *testing.T) {
	number := rapid.OneOf(rapid.Float64(), rapid.Float64Range(-3, 3), rapid.SampledFrom([]float64{0, 1, math.NaN(), math.Inf(1), math.Inf(-1)}))
	rapid.Check(t, func(t *rapid.T) {
		n := rapid.IntRange(0, 4).Draw(t, "points")
		numbers := func(n int) []float64 { return rapid.SliceOfN(number, n, n).Draw(t, "numbers") }
		name := rapid.String().Draw(t, "name") + "<&\xff"
		axis := func() Axis { return Axis{Label: name, Log: rapid.Bool().Draw(t, "log")} }
		series := Series{Name: name, Style: Style(rapid.IntRange(0, int(Band)).Draw(t, "style")), X: numbers(n + 1), Y: numbers(n), Low: numbers(n), High: numbers(n)}
		chart := Chart{Title: name, X: axis(), Y: axis(), Series: []Series{series}}
		if rapid.Bool().Draw(t, "raster") {
			chart.Raster = &Raster{X: []float64{1, 2, 3}, Y: []float64{1, 2}, Values: numbers(2), Z: axis()}
		}
		var picture struct {
			Paths []struct {
				Data string `xml:"d,attr"`
			} `xml:"g>path"`
		}
		if err := xml.Unmarshal(chart.SVG(), &picture); err != nil || len(picture.Paths) == 0 {
			t.Fatalf("%d paths: %v", len(picture.Paths), err)
		}
		for _, path := range picture.Paths {
			if strings.Contains(path.Data, "NaN") || strings.Contains(path.Data, "Inf") {
				t.Fatalf("a path is %s", path.Data)
			}
		}
		if !strings.Contains(string(chart.HTML()), DataURL("application/pdf", []byte("%PDF-1"))) {
			t.Fatal("there is no PDF")
		}
	})
}

func TestTicksSayWhereTheyStand(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		scale := math.Pow10(rapid.IntRange(-20, 20).Draw(t, "decade"))
		values := []float64{scale * rapid.Float64Range(0.001, 10).Draw(t, "a"), scale * rapid.Float64Range(0.001, 10).Draw(t, "b")}
		axis := Axis{Log: rapid.Bool().Draw(t, "log")}.fit(values, 0.06)
		labelled := 0
		for _, tick := range axis.ticks(6) {
			if tick.Label == "" {
				continue
			}
			labelled++
			if said, err := strconv.ParseFloat(tick.Label, 64); err != nil || math.Abs(said-tick.Value) > (axis.Max-axis.Min)/500 {
				t.Fatalf("the tick at %g says %s", tick.Value, tick.Label)
			}
		}
		if labelled == 0 {
			t.Fatalf("no label from %g to %g", axis.Min, axis.Max)
		}
	})
}

func TestPreDropsTerminalCodes(t *testing.T) {
	const output = "\x1b[1;31merror:\x1b(B\x1b[m \x1b]8;;file:///a\x1b\\a[0]\x1b]8;;\x07 \x1b[38;2;1;2;3mbad\x1b[K"
	if got := string(Pre(output)); !strings.HasSuffix(got, "\nerror: a[0] bad</pre>") {
		t.Errorf("the output is shown as %q", got)
	}
}

func TestManySeriesHaveColoursOfTheirOwn(t *testing.T) {
	seen := map[string]int{}
	for i := range 27 {
		if earlier, ok := seen[Color(i)]; ok {
			t.Errorf("series %d and %d are both %s", earlier, i, Color(i))
		}
		seen[Color(i)] = i
	}
}

func TestEveryCellOfAFineRasterIsDrawn(t *testing.T) {
	const cells = 1000
	raster := Raster{X: []float64{0}, Y: []float64{0, 1}}
	for i := range cells {
		raster.X, raster.Values = append(raster.X, float64(i+1)/cells), append(raster.Values, float64(i%2))
	}
	picture := raster.plotter(Axis{Max: 1}, Axis{Max: 1}).(stretched).picture
	stripes := 1
	for x := 1; x < picture.Bounds().Dx(); x++ {
		if picture.At(x, 0) != picture.At(x-1, 0) {
			stripes++
		}
	}
	if stripes != cells {
		t.Errorf("%d of %d cells are drawn", stripes, cells)
	}
}

func TestNegativeCellsOnALogScaleAreNotCalledEmpty(t *testing.T) {
	raster := &Raster{X: []float64{0, 1, 2}, Y: []float64{0, 1}, Values: []float64{-1, 1}, Z: Axis{Log: true}, Blank: "empty"}
	if !strings.Contains(string(Chart{X: Axis{Max: 2}, Y: Axis{Max: 1}, Raster: raster}.SVG()), "empty, or not positive") {
		t.Error("the legend does not say what a blank cell may be")
	}
}
