package sky_test

import (
	"fmt"
	"image"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"syscall"
	"testing"

	"gonum.org/v1/gonum/stat"

	"github.com/terasweep/terasweep/internal/format/fits"
	"github.com/terasweep/terasweep/internal/testkit"
)

// A storedImage is the first image of a FITS file, with no mask applied.
type storedImage struct {
	area   image.Rectangle
	header fits.Header
	pixels []float32
}

func readStored(t *testing.T, path string) storedImage {
	t.Helper()
	file, err := fits.Open(path, t.TempDir())
	check(t, err)
	defer file.Close()
	m := file.Images[0]
	width, height := m.Size()
	s := storedImage{image.Rect(0, 0, width, height), m.Header, make([]float32, width*height*m.Channels())}
	check(t, m.ReadRect(s.area, s.pixels))
	return s
}

func cutStored(t *testing.T, dir string, args ...string) storedImage {
	t.Helper()
	path := filepath.Join(t.TempDir(), "cut.fits")
	testkit.Run(t, 0, append([]string{"cutout", dir, "-o", path}, args...)...).Expect(t, 0)
	return readStored(t, path)
}

func (s storedImage) at(p image.Point) float64 { return float64(s.pixels[p.Y*s.area.Dx()+p.X]) }

// nearRim is true within two pixels of the image's edge, or of that of its data.
func (s storedImage) nearRim(p image.Point) bool {
	for i := range 25 {
		if q := p.Add(image.Pt(i%5-2, i/5-2)); !q.In(s.area) || math.IsNaN(s.at(q)) != math.IsNaN(s.at(p)) {
			return true
		}
	}
	return false
}

func TestFilesAsArchivesDeliverThem(t *testing.T) {
	root := t.TempDir()
	testkit.Python(t, "import runpy; runpy.run_path('testdata/archives.py')", root)
	cases := must(os.ReadDir(root))
	if len(cases) < 40 {
		t.Fatalf("only %d cases", len(cases))
	}
	for _, c := range cases {
		t.Run(c.Name(), func(t *testing.T) {
			t.Parallel()
			folder := filepath.Join(root, c.Name())
			in, like := filepath.Join(folder, "in"), filepath.Join(folder, "want.fits")
			if words, err := os.ReadFile(filepath.Join(folder, "refusal.txt")); err == nil {
				testkit.Run(t, 0, "sky", in, "-o", filepath.Join(folder, "sky")).Expect(t, 2, string(words))
				return
			}
			got, want := cutStored(t, makeSky(t, 0, in), "--like", like), readStored(t, like)
			if got, want := got.header.Text("BUNIT"), want.header.Text("BUNIT"); got != want {
				t.Errorf("BUNIT is %q, want %q", got, want)
			}
			for i := range want.pixels {
				p := image.Pt(i%want.area.Dx(), i/want.area.Dx())
				// The noise is 0.1, and the sky changes by up to 2 from pixel to pixel.
				right := math.Abs(got.at(p)-want.at(p)) < 0.6 || math.IsNaN(got.at(p)) && math.IsNaN(want.at(p))
				if !right && !want.nearRim(p) {
					t.Fatalf("pixel %v is %g, want %g", p, got.at(p), want.at(p))
				}
			}
		})
	}
}

// writeWithAstropy runs Python in a new folder, which it returns. tan(arcsec, side) is a header.
func writeWithAstropy(t *testing.T, program string) string {
	dir := t.TempDir()
	testkit.Python(t, `
import os, sys, numpy as np
from astropy.io import fits
os.chdir(sys.argv[1])
random = np.random.default_rng(1)
def tan(arcsec=1, side=128, **cards):
    middle = (side + 1) / 2
    return fits.Header(dict(CTYPE1="RA---TAN", CTYPE2="DEC--TAN", CRVAL1=30.0, CRVAL2=0.0, CRPIX1=middle, CRPIX2=middle,
                            CDELT1=-arcsec / 3600, CDELT2=arcsec / 3600) | cards)
`+program, dir)
	return dir
}

func (s storedImage) sum() (total float64) {
	for _, value := range s.pixels {
		if !math.IsNaN(float64(value)) {
			total += float64(value)
		}
	}
	return total
}

func TestCountsAreKeptInAnyPixels(t *testing.T) {
	// A cutout's pixel on the rim stands for its whole area, so the counts keep away from there.
	root := writeWithAstropy(t, `fits.writeto("a.fits", np.pad(random.poisson(0.1, (108, 108)), 10).astype("u1"), tan(BUNIT="count"))`)
	path := filepath.Join(root, "a.fits")
	dir, want := makeSky(t, 0, path), readStored(t, path).sum()
	for _, pixels := range []string{"40", "180", "400"} {
		if got := cutStored(t, dir, "--center", "30,0", "--size", "0.05", "--pixels", pixels).sum(); math.Abs(got/want-1) > 0.03 {
			t.Errorf("%s pixels across hold %.0f counts, want %.0f", pixels, got, want)
		}
	}
}

func TestAMaskCanGiveACutoutItsGrid(t *testing.T) {
	root := writeWithAstropy(t, `
fits.writeto("a.fits", np.full((128, 128), 5, "f4"), tan())
fits.writeto("b.fits", np.zeros((20, 20), "i2"), tan(side=20, PRODTYPE="dqmask"))`)
	got := cutStored(t, makeSky(t, 0, filepath.Join(root, "a.fits")), "--like", filepath.Join(root, "b.fits"))
	if math.Abs(got.sum()-5*20*20) > 0.1 {
		t.Errorf("the cutout adds up to %g", got.sum())
	}
}

func TestROSATKeepsItsZeros(t *testing.T) {
	path := testkit.Data(t, "sky/wcs/allsky_rosat.fits")
	if got, want := readFrame(t, path).pixels, readStored(t, path).pixels; !slices.Equal(got, want) {
		t.Error("pixels differ from those stored")
	}
}

func TestLongitudeMayRunFrom0To360(t *testing.T) {
	dir := makeSky(t, 0, writeWithAstropy(t, `
header = tan(3600, CTYPE1="RA---CAR", CTYPE2="DEC--CAR", CRVAL1=0.0, CRPIX1=360.5, CRPIX2=90.5)
fits.writeto("map.fits", np.tile(359.5 - np.arange(360, dtype="f4"), (180, 1)), header)`))
	for _, ra := range []float64{10, 179, 181, 350} {
		if got := cutStored(t, dir, "--center", fmt.Sprint(ra, ",40"), "--size", "2", "--pixels", "3").at(image.Pt(1, 1)); !(math.Abs(got-ra) < 0.1) {
			t.Errorf("RA %g holds %g", ra, got)
		}
	}
}

func TestColourMayBeOnAnyAxis(t *testing.T) {
	root := writeWithAstropy(t, `
cube = np.float32([100, 200, 300])[:, None, None] + np.arange(64, dtype="f4") + np.zeros((48, 1), "f4")
for colour, (x, y) in {1: (2, 3), 2: (1, 3)}.items():
    header = fits.Header({key[:-1] + str({"1": x, "2": y}[key[-1]]): value for key, value in tan(side=64).items()})
    fits.writeto(f"{colour}.fits", np.moveaxis(cube, 0, 3 - colour), header)
fits.writeto("want.fits", cube, tan(side=64))`)
	like := filepath.Join(root, "want.fits")
	want := readStored(t, like)
	for _, name := range []string{"1.fits", "2.fits"} {
		got := cutStored(t, makeSky(t, 0, filepath.Join(root, name)), "--like", like)
		for plane := range 3 {
			if i := (plane*48+20)*64 + 40; !(math.Abs(float64(got.pixels[i]-want.pixels[i])) < 0.1) {
				t.Errorf("%s, plane %d: got %g, want %g", name, plane, got.pixels[i], want.pixels[i])
			}
		}
	}
}

func TestColourKeepsTheFinestChannelAndShowsAll(t *testing.T) {
	root := writeWithAstropy(t, `
from scipy.ndimage import gaussian_filter
clouds = lambda side: gaussian_filter(random.normal(size=(side, side)), side / 16).astype("f4")
dust, glow = clouds(64), clouds(256)
fits.writeto("red.fits", 1e-6 * (5 + dust / dust.std()), tan(4, 64, BUNIT="W/m^2-sr"))
fits.writeto("blue.fits", 500 + 100 * glow / glow.std() + 50 * np.float32(np.arange(256) // 3 % 2), tan(1, 256))`)
	red, blue := filepath.Join(root, "red.fits"), filepath.Join(root, "blue.fits")
	got := cutStored(t, makeSky(t, 0, "--red", red, "--blue", blue), "--like", blue)
	middle := func(s storedImage, plane int) (values []float64) {
		for i := range 200 * 200 {
			values = append(values, s.at(image.Pt(28+i%200, 256*plane+28+i/200)))
		}
		return values
	}
	// Without its stripes, which are narrower than a red pixel, blue would correlate by 0.97.
	if r := stat.Correlation(middle(got, 2), middle(readStored(t, blue), 0), nil); !(r > 0.99) {
		t.Errorf("blue correlates with its image by %.3f", r)
	}
	if ratio := stat.StdDev(middle(got, 2), nil) / stat.StdDev(middle(got, 0), nil); !(ratio > 0.5 && ratio < 2) {
		t.Errorf("blue has %.3g times the contrast of red", ratio)
	}
	if unit := got.header.Text("BUNIT"); unit != "" {
		t.Errorf("BUNIT is %q, though the channels were scaled", unit)
	}
}

func TestAFailedWriteIsNoBadInput(t *testing.T) {
	root := writeWithAstropy(t, `
from PIL import Image
pixels = np.full((1500, 1500), 7, "f4")
fits.writeto("small.fits", pixels[:64, :64], tan())
fits.writeto("large.fits.gz", pixels, tan())
fits.HDUList([fits.PrimaryHDU(), fits.CompImageHDU(pixels, tan())]).writeto("large.fits.fz")
Image.new("RGB", (1500, 1500)).save("large.png")
np.save("small.npy", np.zeros((1500, 1500), "u1"))`)
	path := func(name string) string { return filepath.Join(root, name) }
	finished := makeSky(t, 0, path("small.fits"))
	for _, args := range [][]string{
		{"sky", path("small.fits"), path("large.fits.gz"), "--skip-bad", "-o", path("a")},
		{"sky", path("small.fits"), path("large.fits.fz"), "--skip-bad", "-o", path("b")},
		{"color", "--red", path("small.fits"), "--blue", path("large.fits.gz"), "--skip-bad", "-o", path("c")},
		{"flat", "--red", path("small.fits"), "--blue", path("large.fits.fz"), "--skip-bad", "-o", path("d")},
		{"cutout", finished, "--like", path("large.fits.gz"), "-o", path("e.fits")},
		{"solve", path("large.png"), "--labels", path("small.npy"), "-o", path("f.npy")},
	} {
		cmd := testkit.Command(t, 0, args...)
		limited := exec.Command("prlimit", append([]string{"--fsize=5000000"}, cmd.Args...)...)
		limited.Env = cmd.Env
		testkit.Finish(t, limited).Expect(t, 1, syscall.EFBIG.Error())
	}
}

func TestANewMaskIsApplied(t *testing.T) {
	root := writeWithAstropy(t, `
fits.writeto("a.fits", np.ones((128, 128), "f4"), tan())
fits.writeto("later", np.float32(np.indices((128, 128))[1] >= 64))`)
	path := filepath.Join(root, "a.fits")
	dir := makeSky(t, 0, path)
	check(t, os.Rename(filepath.Join(root, "later"), filepath.Join(root, "a.weight.fits")))
	testkit.Run(t, 2, "sky", path, "-o", dir).Expect(t, 0)
	if got := cutStored(t, dir, "--like", path); !math.IsNaN(got.at(image.Pt(30, 60))) || got.at(image.Pt(90, 60)) != 1 {
		t.Errorf("got %g where the weight is 0, and %g where it is 1", got.at(image.Pt(30, 60)), got.at(image.Pt(90, 60)))
	}
}
