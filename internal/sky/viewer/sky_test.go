package viewer_test

import (
	"fmt"
	"image"
	"io"
	"math"
	"net/http"
	"net/url"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"

	"github.com/terasweep/terasweep/internal/files"
	"github.com/terasweep/terasweep/internal/testkit"
)

const starRA, starDec = 150.11, 40.21

// twoFrames has astropy place a star in two overlapping frames of 1" pixels whose skies differ.
const twoFrames = `
import sys
import numpy as np
from astropy.io import fits
from astropy.wcs import WCS
folder, ra, dec = sys.argv[1], float(sys.argv[2]), float(sys.argv[3])
for name, shift, sky in ("east", 230, 200), ("<i>west", 70, 500):
    wcs = WCS(naxis=2)
    wcs.wcs.ctype, wcs.wcs.crval = ["RA---TAN", "DEC--TAN"], [150.1, 40.2]
    wcs.wcs.crpix, wcs.wcs.cdelt = [shift, 100], [-1 / 3600, 1 / 3600]
    x, y = wcs.world_to_pixel_values(ra, dec)
    j, i = np.mgrid[:200, :300]
    pixels = sky + 600 * np.exp(-((i - x) ** 2 + (j - y) ** 2) / 8)
    fits.writeto(f"{folder}/{name}.fits", pixels.astype("f4"), wcs.to_header())
`

func TestFlyingToAKnownStar(t *testing.T) {
	needEngine(t)
	frames, dir := t.TempDir(), filepath.Join(t.TempDir(), "sky")
	testkit.Python(t, twoFrames, frames, fmt.Sprint(starRA), fmt.Sprint(starDec))
	testkit.Run(t, 0, "sky", frames, "--combine", "deepest", "-o", dir, "--level", "12", "--stretch", "linear", "--range", "0,1000").Expect(t, 0)
	p := openPage(t, dir)

	// The two points lie where only one frame has data.
	step := func(picture image.Image) float64 {
		grey := func(x int) float64 { r, _, _, _ := picture.At(x, height/2+40).RGBA(); return float64(r >> 8) }
		east, west := grey(width/2-170), grey(width/2+170)
		if min(east, west) < 30 {
			t.Fatalf("the page is not on the data: grey levels %v and %v", east, west)
		}
		return west - east
	}
	t.Run("it opens on the data, without seams", func(t *testing.T) {
		if step := step(p.picture()); math.Abs(step) > 1 {
			t.Errorf("the frames differ by %v grey levels", step)
		}
	})
	t.Run("before shows the seam", func(t *testing.T) {
		p.press("b")
		if step, want := step(p.picture()), 300*0.255; math.Abs(step-want) > 2 {
			t.Errorf("the frames differ by %v grey levels, want %v", step, want)
		}
		p.press("c")
		if step, want := step(p.picture()), 150*0.255; math.Abs(step-want) > 4 {
			t.Errorf("with the east before and the west after, they differ by %v, want %v", step, want)
		}
		p.Run(chromedp.Click("#after"))
		p.settle()
	})
	t.Run("outlines", func(t *testing.T) {
		amber := func() int {
			_, _, count := centroid(p.picture(), height/2, func(r, _, b uint32) bool { return r > b+40 })
			return count
		}
		without := amber()
		p.press("o")
		if with := amber(); without > 0 || with < 500 {
			t.Errorf("%d amber pixels without outlines and %d with", without, with)
		}
		p.press("o")
	})
	t.Run("the star is in its place at the deepest level", func(t *testing.T) { checkStar(t, p, "level 12 of 12", "/pyramid/12/") })
	t.Run("the report and its pictures load", func(t *testing.T) { checkReport(t, p) })
	p.checkSelfContained()
}

func checkStar(t *testing.T, p page, deepest, folder string) {
	const east, north = 3.0, 2.0 // from the centre of the view to the star, in arcseconds
	p.goTo(fmt.Sprintf("%.7f %.7f", starRA-east/3600/math.Cos(starDec*math.Pi/180), starDec-north/3600))
	p.WaitFor(fmt.Sprintf(`Math.abs(new URLSearchParams(location.hash).get("lat") - %.7f) < 1e-6`, starDec-north/3600))
	p.press("++++++")
	if level := p.text("level"); level != deepest {
		t.Errorf("the page shows %s", level)
	}
	if !slices.ContainsFunc(p.Requests(), func(url string) bool { return strings.Contains(url, folder) }) {
		t.Errorf("no tile in %s was asked for", folder)
	}
	p.WaitFor(`new URLSearchParams(location.hash).get("field") < 0.006`)
	var fragment string
	p.Eval("location.hash", &fragment)
	view, _ := url.ParseQuery(fragment)
	field, _ := strconv.ParseFloat(view.Get("field"), 64)
	perArcsecond := height / (field * 3600)

	// East is to the left and north is up. The go-to mark is blue, and so never has this much red.
	x, y, count := centroid(p.picture(), 220, func(r, _, _ uint32) bool { return r > 190 })
	miss := math.Hypot(-x/perArcsecond-east, -y/perArcsecond-north)
	t.Logf("the star is %.3f\" from its place", miss)
	if count < 1000 || !(miss < 0.1) {
		t.Errorf("%d bright pixels, centred %.2f\" from the star's place", count, miss)
	}
}

func checkReport(t *testing.T, p page) {
	var link string
	p.Eval(`document.getElementById("report").href`, &link)
	for _, name := range []string{"report.html", "preview.png", "before.png", "seams.png", "offsets.csv"} {
		if status := get(t, strings.TrimSuffix(link, "report.html")+name); status != http.StatusOK {
			t.Errorf("%s: status %d", name, status)
		}
	}
	for _, name := range []string{"report/sky.json", "before/13/0/0_0.png", "before/2/0/0_4.png", "before/2/-1/-1_0.png"} {
		if status := get(t, p.url+name); status != http.StatusNotFound {
			t.Errorf("%s: status %d, want 404", name, status)
		}
	}
	for _, name := range []string{"before/3/7/7_7.png", "pyramid/3/7/7_7.png"} {
		if status := get(t, p.url+name); status != http.StatusNoContent {
			t.Errorf("%s has no data, and status %d", name, status)
		}
	}
}

func get(t *testing.T, url string) int {
	t.Helper()
	response, err := http.Get(url)
	if err != nil {
		t.Fatal(err)
	}
	defer response.Body.Close()
	_, _ = io.Copy(io.Discard, response.Body)
	return response.StatusCode
}

func TestFoldersThatCannotBeViewed(t *testing.T) {
	const index = `<Folder><ImageSet DataSetType="Sky" Projection="Toast" TileLevels="1" Url="{1}/{3}/{3}_{2}.png"/></Folder>`
	for cause, paths := range map[string]map[string]string{
		"no pyramid here":       {"notes.txt": ""},
		"no ImageSet":           {"pyramid/index_rel.wtml": "<Folder>"},
		"only TOAST":            {"index_rel.wtml": strings.Replace(index, "Toast", "Tan", 1)},
		"top tile is missing":   {"pyramid/index_rel.wtml": index},
		"no usable hips_order":  {"hips/properties": "hips_tile_format = png"},
		"only a HiPS of images": {"properties": "hips_order = 3\nhips_tile_format = tsv"},
		"has format version 9":  {"pyramid/index_rel.wtml": index, "pyramid/0/0/0_0.png": "", "sky.json": `{"version": 9}`},
	} {
		dir := t.TempDir()
		for name, content := range paths {
			if err := files.WriteBytes(filepath.Join(dir, name), []byte(content)); err != nil {
				t.Fatal(err)
			}
		}
		testkit.Run(t, 0, "view", dir).Expect(t, 2, dir, cause)
	}
}
