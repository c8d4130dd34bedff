package pages

import (
	"bytes"
	"fmt"
	"image/png"
	"math"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/chromedp/chromedp"

	"github.com/terasweep/terasweep/internal/sky/manifest"
	"github.com/terasweep/terasweep/internal/sky/viewer"
	"github.com/terasweep/terasweep/internal/testkit"
)

// realSky is four frames of 2MASS, one of which has markup in its name, and a file that is no image.
func realSky(t *testing.T) (dir string, sky *manifest.Sky) {
	in, dir := t.TempDir(), t.TempDir()
	for i, frame := range must(filepath.Glob(testkit.Data(t, "sky/2mass/*j08[67]0*.fits"))) {
		name := filepath.Base(frame)
		if i == 0 {
			name = markup + ".fits"
		}
		write(t, filepath.Join(in, name), read(frame))
	}
	write(t, filepath.Join(in, "damaged.fits"), "no image")
	testkit.Run(t, 0, "sky", in, "--combine", "deepest", "--skip-bad", "-o", dir).Expect(t, 3)
	return dir, must(manifest.Read(dir))
}

func needEngine(t *testing.T) {
	if viewer.EmbeddedEngine() == "" {
		t.Skip("no viewer engine in this build; run scripts/engine.sh")
	}
}

const atRest = `document.body.dataset.state == "ready" && document.getElementById("readout").ariaBusy != "true"`

func inAddress(key string) string {
	return fmt.Sprintf(`new URLSearchParams(location.hash.slice(1)).get(%q)`, key)
}

func isShown(id string) string { return fmt.Sprintf(`!document.getElementById(%q).hidden`, id) }

func TestSkyReportAndViewer(t *testing.T) {
	t.Parallel()
	needEngine(t)
	dir, sky := realSky(t)
	server, url := serve(t, "view", dir, "--listen", "0")
	p := open(t, url+"report/report.html")
	p.Review("sky")
	checkSeams(t, p, sky)
	p.expectText("document.body", markup, "damaged.fits")

	p.Run(chromedp.Click("td a", chromedp.ByQuery))
	p.WaitFor(atRest)
	expectNumber(t, "the link's latitude", value[string](p, inAddress("lat")), sky.Seams[0].At[1], 1e-6)
	p.Review("viewer")
	checkReadout(t, p, sky)
	checkRestart(t, p, server, dir, url)

	if value[bool](p, isShown("empty")) {
		t.Error("the page says that there is no data, on the data")
	}
	p.Eval(`location.hash = "lon=10&lat=-70&field=1"`, nil)
	p.WaitFor(isShown("empty") + ` && ` + fact("Value") + ` == "no data here"`)
}

// checkRestart turns the view, and has it come back from a new server, on a screen of twice the resolution.
func checkRestart(t *testing.T, p page, server *testkit.Process, dir, url string) {
	p.Run(chromedp.KeyEvent("]]"))
	p.WaitFor(inAddress("rotation") + ` == 30`)
	server.Signal(syscall.SIGTERM)
	server.Wait().Expect(t, 0)
	p.WaitFor(isShown("failure"))
	p.expectText(`document.getElementById("failure")`, "The server has stopped")
	p.Run(chromedp.EmulateViewport(400, 500, chromedp.EmulateScale(2)))
	serve(t, "view", dir, "--listen", strings.Trim(strings.TrimPrefix(url, "http:"), "/"))
	p.WaitFor(`!(` + isShown("failure") + `) && ` + atRest)
	p.Run(chromedp.KeyEvent("]"))
	p.WaitFor(inAddress("rotation") + ` == 45`)
	if width := value[int](p, `document.querySelector("#sky canvas").width`); width != 800 {
		t.Errorf("the sky is drawn %d pixels wide in a window of 800", width)
	}
	// 60 of the window's 500 pixels from its centre, at an angle of 45 degrees to north.
	p.Run(chromedp.MouseEvent("mouseMoved", 200, 190))
	p.WaitFor(atRest)
	lat := must(strconv.ParseFloat(pointedAt(p)[1], 64)) - must(strconv.ParseFloat(value[string](p, inAddress("lat")), 64))
	if want := 0.05 * 60 / 500 / math.Sqrt2; math.Abs(lat/want-1) > 0.03 {
		t.Errorf("the pointer is %g degrees north of the centre, want %g", lat, want)
	}
}

func checkSeams(t *testing.T, p page, sky *manifest.Sky) {
	rows := p.table("Step before")
	if len(rows) < 3 || sky.Seams[0].Length < 100 {
		t.Fatalf("%d seams are listed, and the first is %+v", len(rows), sky.Seams[0])
	}
	for i, row := range rows {
		seam := sky.Seams[i]
		expectNumber(t, "the step before", row["Step before"], seam.Before, fourDigits)
		expectNumber(t, "the step after", row["Step after"], seam.After, fourDigits)
		expectNumber(t, "the length", row["Length, pixels"], float64(seam.Length), 0)
		if row["Between"] != filepath.Base(sky.Sources[seam.Sources[0]].Name) || row["and"] != filepath.Base(sky.Sources[seam.Sources[1]].Name) {
			t.Errorf("%+v is shown as %v", seam, row)
		}
	}
	if pictures := value[int](p, `new Set([...document.querySelectorAll(".seams img")].map(img => img.src)).size`); pictures != 2*len(rows) {
		t.Errorf("%d different close-ups of %d seams", pictures, len(rows))
	}
}

// skyLevel prints the median of a frame's pixels around a position.
const skyLevel = `
import sys
import numpy as np
from astropy.io import fits
from astropy.wcs import WCS
pixels, header = fits.getdata(sys.argv[1], header=True)
y, x = WCS(header).world_to_array_index_values(float(sys.argv[2]), float(sys.argv[3]))
print(np.median(pixels[y - 1:y + 2, x - 1:x + 2]))
`

// pointedAt is the longitude and latitude in the viewer's corner.
func pointedAt(p page) []string {
	return strings.Fields(strings.NewReplacer("°", "", "−", "-").Replace(value[string](p, fact("Degrees"))))
}

// checkReadout points at the middle of a frame, away from the middle of the window.
func checkReadout(t *testing.T, p page, sky *manifest.Sky) {
	source := sky.Sources[slices.IndexFunc(sky.Sources, func(s manifest.Source) bool { return strings.Contains(s.Name, markup) })]
	p.Eval(fmt.Sprintf(`location.hash = "lon=%f&lat=%f&field=0.05"`, source.Center[0], source.Center[1]), nil)
	p.WaitFor(inAddress("field") + ` == 0.05 && ` + fact("From") + ` == ` + strconv.Quote(markup+".fits") + ` && ` + atRest)
	centre := value[string](p, fact("Degrees"))
	p.Run(chromedp.MouseEvent("mouseMoved", 700, 380))
	p.WaitFor(fact("Degrees") + ` != ` + strconv.Quote(centre) + ` && ` + atRest)
	place := pointedAt(p)
	printed := testkit.Python(t, skyLevel, source.Name, place[0], place[1])
	expectNumber(t, "the pixel under the pointer", value[string](p, fact("Value")), must(strconv.ParseFloat(strings.TrimSpace(printed), 64))+source.Constant[0], 0.02)
}

func TestMosaicReport(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	frames := must(filepath.Glob(testkit.Data(t, "sky/2mass/*j08[67]0*.fits")))
	testkit.Run(t, 0, append([]string{"mosaic", "-o", filepath.Join(dir, "m.fits")}, frames...)...).Expect(t, 0)
	p := openReport(t, filepath.Join(dir, "m.report"))
	p.Review("mosaic")
	shown := p.table("Weight")
	for _, row := range parseCSV(read(dir, "m.report/offsets.csv")) {
		frame := where(shown, testkit.Row{"Input": filepath.Base(row["input"])})[0]
		expectNumber(t, "the weight", frame["Weight"], row.Number("weight"), fourDigits)
	}
	// A cell of the map stands for its first pixel, and is blank where that is.
	testkit.Python(t, `
import sys, csv, numpy
from astropy.io import fits
head, *rows = csv.reader(open(sys.argv[2]))
first = lambda edges: [int(float(edge)) for edge in edges]
pixels = fits.getdata(sys.argv[1])[numpy.ix_(first(row[0] for row in rows), first(name.split()[1] for name in head[2:]))]
blank = numpy.array([row[2:] for row in rows]) == ""
assert blank.any() and not blank.all() and (blank == numpy.isnan(pixels)).all()
`, filepath.Join(dir, "m.fits"), write(t, filepath.Join(dir, "depth.csv"), p.save("Map of the depth", "csv")))
}

// The options are those of scripts/demo.sh.
func TestTheDemoOpensOnItsSeams(t *testing.T) {
	testkit.Long(t)
	needEngine(t)
	survey, dir := t.TempDir(), t.TempDir()
	testkit.Run(t, 0, "synth", "sky", "--level", "4", "--truth-every", "0", "-o", survey).Expect(t, 0)
	testkit.Run(t, 0, "sky", "--plates", filepath.Join(survey, "plates.csv"), "--no-even", "--level", "4", "-o", dir).Expect(t, 0)
	_, url := serve(t, "view", dir, "--listen", "0")
	p := open(t, url+"report/report.html")
	p.Review("demo-report")
	p.Run(chromedp.Navigate(url))
	p.WaitFor(atRest + ` && ` + isShown("divider"))
	p.Review("demo")

	greys := func(button string) (levels []float64) {
		p.Run(chromedp.Click(button, chromedp.ByQuery))
		p.WaitFor(atRest)
		picture := must(png.Decode(bytes.NewReader(p.Screenshot())))
		for i := range 800 * 400 {
			_, green, _, _ := picture.At(240+i%800, 150+i/800).RGBA()
			levels = append(levels, float64(green>>8))
		}
		return levels
	}
	before, after, change := greys("#before"), greys("#after"), 0.0
	for i := range before {
		change += math.Abs(before[i]-after[i]) / float64(len(before))
	}
	if t.Logf("before and after differ by %.1f grey levels", change); change < 8 {
		t.Error("that is too little to see")
	}
}
