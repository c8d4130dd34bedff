package plates

import (
	"fmt"
	"image"
	"math"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/terasweep/terasweep/internal/sky/frames"
	"github.com/terasweep/terasweep/internal/synth/survey"
	"github.com/terasweep/terasweep/internal/testkit"
	"github.com/terasweep/terasweep/reproject"
)

func TestQuantileIsThatOfSorting(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		whole := rapid.SliceOfN(rapid.IntRange(-9, 9), 1, 60).Draw(t, "values")
		q := rapid.Float64Range(0, 1).Draw(t, "q")
		got := quantile(append(each(whole, func(v int) float32 { return float32(v) }), nan), q)
		slices.Sort(whole)
		if want := whole[int(q*float64(len(whole)-1)+0.5)]; got != float32(want) {
			t.Fatalf("got %v, want %d", got, want)
		}
	})
}

// starry is the synthetic sky on a plate, in grey levels, passed through develop.
func starry(s *schmidt, sky *survey.Sky, develop func(x, y int, light float32) float32) reproject.Image {
	light := make([]float32, s.Width*s.Height)
	sky.Render(&s.Solution, survey.Red, image.Rect(0, 0, s.Width, s.Height), light)
	return s.image(func(x, y int) float32 { return develop(x, y, light[y*s.Width+x]) })
}

func measureAll(t *testing.T, images ...reproject.Image) ([]*plate, []measurement) {
	t.Helper()
	plates := each(images, func(m reproject.Image) *plate { return plateOf(t, m, red) })
	measurements := make([]measurement, len(images))
	for i, p := range plates {
		var err error
		if p.levels, measurements[i], err = measure(t.Context(), frames.Image{Image: images[i]}, &p.Outline, netFor(plates), 2); err != nil {
			t.Fatal(err)
		}
	}
	return plates, measurements
}

func TestFewPlatesGiveAFlatWithoutTheirStars(t *testing.T) {
	const side = 512
	sky, truth := survey.NewSky(1, side), survey.NewVignetting(1, "north", survey.Red, 0.3)
	flatOf := func(vignetting survey.Vignetting) flat {
		var images []reproject.Image
		for i := range 5 {
			images = append(images, starry(newSchmidt(170+8*float64(i), 30, side, 0), sky, func(x, y int, light float32) float32 {
				// Each plate has a big bright galaxy somewhere.
				dx, dy := float64(x-70-90*i), float64(y-150)
				light += 30 + float32(150*math.Exp(-(dx*dx+dy*dy)/(2*12*12)))
				return light*vignetting.At((float32(x)+0.5)/side, (float32(y)+0.5)/side) + gaussian(uint64(i), x, y)
			}))
		}
		plates, measurements := measureAll(t, images...)
		return combine(each(measurements, func(m measurement) grid { return m.Background }), each(plates, func(p *plate) float32 { return p.Sky }))
	}
	f := flatOf(truth)
	if f.Note != "" {
		t.Fatal(f.Note)
	}
	for i := range 50 * 50 {
		x, y := (float32(i%50)+0.5)/50, (float32(i/50)+0.5)/50
		if got, want := f.Light.at(x, y), truth.At(x, y); abs(got/want-1) > 0.015 {
			t.Fatalf("at %v, %v the flat is %v, not %v", x, y, got, want)
		}
	}
	if f := flatOf(survey.Vignetting{}); f.Note == "" {
		t.Errorf("plates without vignetting give a flat from %v", slices.Min(f.Light.Cells))
	}
}

func TestGroupsThatCannotGiveAFlat(t *testing.T) {
	for want, c := range map[string]struct {
		ras []float64
		sky float32
	}{
		"":                 {[]float64{0, 5, 10}, 100},
		"too small":        {[]float64{0, 5}, 100},
		"different fields": {[]float64{0, 0.1, 0.2, 0.3}, 100},
		"subtracted":       {[]float64{0, 5, 10}, 0.1},
	} {
		_, note := flatDonors(each(c.ras, func(ra float64) *plate {
			p := plateOf(t, newSchmidt(ra, 0, 100, 0).image(nil), red)
			p.Sky, p.Noise = c.sky, 2
			return p
		}))
		if !strings.Contains(note, want) || (note == "") != (want == "") {
			t.Errorf("%v: note %q", c, note)
		}
	}
}

func TestOverlapGivesTheGainDespiteSaturationGlowAndASatellite(t *testing.T) {
	sky := survey.NewSky(1, 500)
	plates, measurements := measureAll(t,
		starry(newSchmidt(100, 40, 500, 0), sky, func(x, y int, light float32) float32 {
			if d := x - y/8 - 400; d*d < 2 {
				light += 150
			}
			return min(1.25*(light+float32(y)/100)+2*gaussian(1, x, y), 280)
		}),
		starry(newSchmidt(94, 40, 700, 10), sky, func(x, y int, light float32) float32 { return min(light+7+3*gaussian(2, x, y), 250) }))
	flattened := func(i int) []probe {
		return plates[i].flattening(0).apply(measurements[i].Probes, plates[i].group.inverse)
	}
	l, ok := compare(flattened(0), flattened(1))
	if ratio := math.Exp(l.LogRatio); !ok || l.Weight == 0 || math.Abs(ratio/1.25-1) > 0.02 {
		t.Errorf("ratio %.3f from %+v", ratio, l)
	}
	if p := plates[1]; p.Saturation != 250 || abs(p.Noise/3-1) > 0.15 {
		t.Errorf("levels %+v", p.levels)
	}
}

func TestUnsaturatedPlatesKeepTheirHighlights(t *testing.T) {
	sky := survey.NewSky(1, 400)
	plates, _ := measureAll(t, starry(newSchmidt(100, 40, 400, 0), sky, func(x, y int, light float32) float32 { return light + gaussian(1, x, y) }))
	if setTones(plates, nil); plates[0].tone != plainTone() {
		t.Errorf("levels %+v give the tone %+v", plates[0].levels, plates[0].tone)
	}
}

func TestSaturatedStarsBecomeOneWhite(t *testing.T) {
	plates := each([]float32{26000, 30000, 28000}, func(saturation float32) *plate {
		return &plate{levels: levels{Dark: 3000, Saturation: saturation}, tone: plainTone(), group: &group{inverse: flat{}.inverse()}}
	})
	matchSaturation(plates)
	for _, p := range plates {
		row := []float32{15000, p.Saturation}
		if correctRow(row, []float32{1, 1}, []float32{0, 0}, 0, &p.tone); row[0] != 15000 || abs(row[1]-28000) > 0.1 {
			t.Errorf("saturation %v gives %v", p.Saturation, row)
		}
	}
}

func TestStoredMeasurement(t *testing.T) {
	path := filepath.Join(testkit.Root(), "testdata", "formats", "plate-measurement-v1")
	want := measurement{grid{2, []float32{1, 2, 3, 4.5}}, []probe{{1<<40 + 7, 10.5, 20.25, 3000, 9000}}}
	if got, err := readMeasurement(path); err != nil || !reflect.DeepEqual(got, want) {
		t.Errorf("got %v, %v", got, err)
	}
	newer := want.encode()
	newer[0]++
	path = filepath.Join(t.TempDir(), "newer")
	if err := os.WriteFile(path, newer, 0o666); err != nil {
		t.Fatal(err)
	}
	if _, err := readMeasurement(path); err == nil || !strings.Contains(err.Error(), "version 1") {
		t.Errorf("a newer version gives %v", err)
	}
}

func TestATiledPlateIsMeasuredAsIfAllOfItWereRead(t *testing.T) {
	m := newSchmidt(100, 40, 1700, 20).image(func(x, y int) float32 { return 1000 + 50*gaussian(1, x, y) })
	p := plateOf(t, m, red)
	var results [2]string
	for i := range results {
		found, measured, err := measure(t.Context(), frames.Image{Image: m, Tiled: i == 0}, &p.Outline, netFor([]*plate{p}), 2)
		if err != nil || len(measured.Probes) < 1000 {
			t.Fatalf("%d probes, error %v", len(measured.Probes), err)
		}
		results[i] = fmt.Sprint(found, measured)
	}
	if results[0] != results[1] {
		t.Error("the measurements differ")
	}
}
