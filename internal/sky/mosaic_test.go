package sky_test

import (
	"encoding/json"
	"fmt"
	"image"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/terasweep/terasweep/internal/testkit"
)

// withNight runs Python that has the benchmark's module night, and the folder as root.
func withNight(t *testing.T, root, program string) string {
	t.Helper()
	return testkit.Python(t, `
import json, sys
from pathlib import Path
sys.dont_write_bytecode = True
sys.path.insert(0, sys.argv[1])
import night
root = Path(sys.argv[2])
`+program, filepath.Join(testkit.Root(), "scripts/bench/mosaic"), root)
}

// makeMosaic writes a new file.
func makeMosaic(t *testing.T, ranks int, args ...string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "stack.fits")
	testkit.Run(t, ranks, append([]string{"mosaic", "-o", path}, args...)...).Expect(t, 0, "Wrote: "+path)
	return path
}

type limits map[string][2]float64

func (l limits) check(t *testing.T, root, path string) {
	t.Helper()
	var figures map[string]float64
	check(t, json.Unmarshal([]byte(withNight(t, root, fmt.Sprintf("print(json.dumps(night.check(root, %q)))", path))), &figures))
	for name, within := range l {
		if got, known := figures[name]; !known || !(got >= within[0] && got <= within[1]) {
			t.Errorf("%s is %g, want %v", name, got, within)
		}
	}
}

func TestANightIsCoadded(t *testing.T) {
	root := t.TempDir()
	withNight(t, root, "night.make(root, 200, 5)")
	in, grid := filepath.Join(root, "frames"), filepath.Join(root, "grid.hdr")
	clipped := makeMosaic(t, 0, in, "--like", grid)
	// Faint wings of trails stay, and scatter the fluxes.
	// The kernel takes a tenth off the noise of single pixels. The nebula's peak is 80.
	good := limits{"scale": {0.998, 1.002}, "scatter": {0, 0.004}, "width": {0.995, 1.005}, "noise": {0.8, 1}, "spikes": {0, 0}, "ripple": {0, 2}}

	t.Run("with its fluxes, its nebula and no cosmic rays", func(t *testing.T) {
		good.check(t, root, clipped)
		limits{"weight": {0.95, 1.05}}.check(t, root, clipped)
		report := string(must(os.ReadFile(strings.TrimSuffix(clipped, ".fits") + ".report/report.html")))
		for _, phrase := range []string{"Greatest depth", "Rejected pixels", "019.fits"} {
			if !strings.Contains(report, phrase) {
				t.Errorf("the report lacks %q", phrase)
			}
		}
	})

	t.Run("by each rule", func(t *testing.T) {
		for rule, own := range map[string]limits{
			"mean": {"spikes": {500, 1e5}}, "median": {"spikes": {0, 5}, "noise": {1, 1.25}}, "deepest": {"noise": {2, 20}},
		} {
			own["scale"] = [2]float64{0.995, 1.01}
			own.check(t, root, makeMosaic(t, 0, in, "--like", grid, "--combine", rule))
		}
	})

	t.Run("to the same bytes however it is run", func(t *testing.T) {
		testkit.SameFiles(t, filepath.Dir(clipped), filepath.Dir(makeMosaic(t, 3, in, "--like", grid)), "stack.fits")
		t.Setenv("TERASWEEP_SIMD", "off")
		testkit.SameFiles(t, filepath.Dir(clipped), filepath.Dir(makeMosaic(t, 0, in, "--like", grid, "--threads", "3")), "stack.fits")
	})

	t.Run("though it is killed", func(t *testing.T) {
		testkit.Resume{Outputs: []string{"stack.fits"}, Rounds: 2, Seed: 1, Command: func(ranks int, dir string) *exec.Cmd {
			return testkit.Command(t, ranks, "mosaic", in, "--center", "359.99,35", "--size", "0.09", "--pixels", "1000", "--report", dir, "-o", filepath.Join(dir, "stack.fits"))
		}}.Check(t)
	})

	t.Run("into a sky, whose cutouts come from the inputs while they are there", func(t *testing.T) {
		dir, cut := makeSky(t, 2, in), filepath.Join(t.TempDir(), "cut.fits")
		testkit.Run(t, 0, "cutout", dir, "--like", grid, "-o", cut).Expect(t, 0, "from the inputs")
		good.check(t, root, cut)
		check(t, os.Rename(in, in+".moved"))
		testkit.Run(t, 0, "cutout", dir, "--like", grid, "-o", cut).Expect(t, 0, "from the store")
		limits{"scale": {0.995, 1.005}, "width": {1, 1.08}, "spikes": {0, 0}, "ripple": {0, 2}}.check(t, root, cut)
	})
}

func TestStarsGiveTheScalesAndKeepTheirLightInAnySeeing(t *testing.T) {
	root := t.TempDir()
	withNight(t, root, "night.make(root, 200, 5, widths=(1.2, 1.2, 0.9, 1.3, 2.2), zero_points=False)")
	stack := makeMosaic(t, 0, filepath.Join(root, "frames"), "--like", filepath.Join(root, "grid.hdr"))
	// Trails cross some stars, and scatter a plain mean by 2.6%.
	limits{"scale": {0.995, 1.005}, "scatter": {0, 0.015}, "spikes": {0, 0}}.check(t, root, stack)
}

func TestMapsGiveTheWeights(t *testing.T) {
	// Two frames of 10 and 20. The second has a quarter of the first's weight on the left, and the same on the right.
	root := writeWithAstropy(t, `
noises = {"a": np.full((128, 128), 1e-3, "f4"), "b": np.float32(np.where(np.indices((128, 128))[1] < 40, 2e-3, 1e-3))}
for kind, power in {"weight": -2, "ivar": -2, "var": 2, "rms": 1, "ERR": 1}.items():
    os.mkdir(kind)
    for (name, noise), level in zip(noises.items(), (10, 20)):
        hdus = [fits.PrimaryHDU(np.float32(random.normal(level, noise)), tan())]
        if kind.isupper():
            hdus.append(fits.ImageHDU(noise**power, name=kind))
        else:
            fits.writeto(f"{kind}/{name}.{kind}.fits", noise**power)
        fits.HDUList(hdus).writeto(f"{kind}/{name}.fits")`)
	var stacks []string
	for _, kind := range []string{"weight", "ivar", "var", "rms", "ERR"} {
		stacks = append(stacks, makeMosaic(t, 0, filepath.Join(root, kind), "--keep-background"))
	}
	out := testkit.Python(t, `
import sys
from astropy.io import fits
for path in sys.argv[1:]:
    hdus = fits.open(path)
    print(hdus[0].shape, *(f"{hdus[0].data[60, x]:.1f} {hdus['WEIGHT'].data[60, x]:.3g}" for x in (20, 90)))`, stacks...)
	if want := strings.Repeat("(128, 128) 12.0 1.25e+06 15.0 2e+06\n", len(stacks)); out != want {
		t.Errorf("got\n%swant\n%s", out, want)
	}
}

func TestAMosaicsHeaderAndTableTellItsInputs(t *testing.T) {
	root := writeWithAstropy(t, `
y, x = np.indices((128, 128))
star = 1000 * np.exp(-((x - 60.3) ** 2 + (y - 66.8) ** 2) / 18) / (18 * np.pi)
for name, zero, level, day in ("a", 25, 7, "03"), ("b", 27.5, 3, "01"):
    cards = {"MAGZP": zero, "FILTER": "r", "BUNIT": "adu", "EXPTIME": 30, "DATE-OBS": f"2020-01-{day}T23:59:45"}
    fits.writeto(f"{name}.fits", np.float32((star + level) * 10 ** (0.4 * (zero - 25))), tan(**cards))
open("grid.hdr", "w").write("NAXIS1 = 30\nNAXIS2 = 30\nCTYPE1 = 'RA---TAN'\nCTYPE2 = 'DEC--TAN'\nCRVAL1 = 30\nCRVAL2 = 0\n"
                            "CRPIX1 = 15.5\nCRPIX2 = 15.5\nCDELT1 = -0.0007\nCDELT2 = 0.0007\nCROTA2 = 20\nEND\n")`)
	out := testkit.Python(t, `
import sys, numpy as np
from astropy.io import fits
hdus = fits.open(sys.argv[1])
hdus.verify("exception")
h, data, table = hdus[0].header, hdus[0].data, hdus["INPUTS"].data
area = (0.0007 * 3600) ** 2
print(*(h[key] for key in ("MAGZP", "FILTER", "BUNIT", "DATE-OBS", "DATE-END")), f"{(data - data[0, 0]).sum():.2g} {data[0, 0] / area:.3g}")
print(*(f"{row['NAME'][-6:]} {row['SCALE'] / area:.3g} {row['OFFSET'] / area:.2g}" for row in table))`,
		makeMosaic(t, 0, root, "--like", filepath.Join(root, "grid.hdr"), "--zero-point", "30"))
	if want := "30.0 r adu 2020-01-01T23:59:45 2020-01-04T00:00:15 1e+05 500\na.fits 100 -2e+02 b.fits 10 2e+02\n"; out != want {
		t.Errorf("got\n%swant\n%s", out, want)
	}
}

func TestInputsAreChosenByHDUFilterAndPlane(t *testing.T) {
	root := writeWithAstropy(t, `
flat = lambda value: np.full((128, 128), value, "f4")
chips = [fits.ImageHDU(flat(n), tan(CRVAL1=30.0 + n), name="SCI", ver=n) for n in (1, 2)]
fits.HDUList([fits.PrimaryHDU(), *chips]).writeto("chips.fits")
open("list", "w").write(os.path.abspath("chips.fits[sci, 2]\n"))
os.mkdir("mixed")
for value, band in (3, "g DECam"), (4, "r DECam"):
    fits.writeto(f"mixed/{value}.fits", flat(value), tan(FILTER=band))
cube = np.stack([flat(value) for value in range(10, 15)])
fits.writeto("cube.fits", cube, tan())
fits.HDUList([fits.PrimaryHDU(), fits.CompImageHDU(np.int32(cube), tan())]).writeto("cube.fits.fz")
fits.HDUList([fits.PrimaryHDU(), fits.CompImageHDU(np.int32(cube[:, None]), tan())]).writeto("radio.fits.fz")`)
	for args, want := range map[string]float64{
		"chips.fits[SCI,2]": 2, "chips.fits[1]": 1, "list": 2, "mixed --filter R": 4, "cube.fits --plane 4": 13, "cube.fits.fz --plane 5": 14,
		"radio.fits.fz --plane 2": 11,
	} {
		words := strings.Fields(args)
		if words[0] = filepath.Join(root, words[0]); args == "list" {
			words[0] = "@" + words[0]
		}
		if got := readStored(t, makeMosaic(t, 0, words...)); got.area != image.Rect(0, 0, 128, 128) || math.Abs(got.sum()/(128*128)-want) > 1e-4 {
			t.Errorf("%s: got %v pixels that add up to %g, want 128 x 128 of %g", args, got.area.Max, got.sum(), want)
		}
	}
}

func TestAMosaicRefusesBadInputAtOnce(t *testing.T) {
	root := writeWithAstropy(t, `
for name in "a", "b":
    fits.writeto(f"{name}.fits", np.ones((128, 128), "f4"), tan(FILTER="g"))
fits.writeto("b.weight.fits", np.ones((64, 128), "f4"))
fits.Header(dict(NAXIS1=9, NAXIS2=9)).totextfile("plain.hdr")
tan(NAXIS1=9, NAXIS2=9, CRVAL1=200.0).totextfile("far.hdr")
tan(0.01, NAXIS1=10**6, NAXIS2=10**6).totextfile("huge.hdr")`)
	for args, phrases := range map[string][]string{
		"b.fits":                  {"b.weight.fits", "128 x 64"},
		"a.fits --like plain.hdr": {"plain.hdr: no celestial WCS"},
		"a.fits --like far.hdr":   {"far.hdr: no input touches"},
		"a.fits --like huge.hdr":  {"7.3 TiB", "free"},
		"a.fits[SCI,3]":           {"a.fits: has no image [SCI,3]"},
		"a.fits --filter z":       {"a.fits: is not in the filter z"},
		"a.fits --plane 2":        {"a.fits: HDU 0 has no plane 2"},
		"a.fits --zero-point 25":  {"MAGZP"},
	} {
		cmd := testkit.Command(t, 0, append([]string{"mosaic", "-o", "out.fits"}, strings.Fields(args)...)...)
		cmd.Dir = root
		if refusal := testkit.Finish(t, cmd).Expect(t, 2, phrases...); strings.Contains(refusal.Stderr, "measure") {
			t.Errorf("%s: work started:\n%s", args, refusal.Stderr)
		}
	}
}

func TestCoarseGridsKeepAStarsCountsAndGiveItNoDarkRing(t *testing.T) {
	root := writeWithAstropy(t, `
y, x = np.indices((128, 128))
fits.writeto("a.fits", np.float32(1000 * np.exp(-((x - 60.3) ** 2 + (y - 66.8) ** 2) / 2) / (2 * np.pi)), tan(BUNIT="count"))`)
	for _, pixels := range []string{"12", "17", "23", "39"} {
		got := readStored(t, makeMosaic(t, 0, root, "--center", "30,0", "--size", "0.03", "--pixels", pixels))
		if least := slices.Min(got.pixels); math.Abs(got.sum()-1000) > 10 || !(least > -0.01) {
			t.Errorf("%s pixels across hold %.1f counts, want 1000; the least is %g", pixels, got.sum(), least)
		}
	}
}

func TestAHEALPixProjectionFillsTheSphere(t *testing.T) {
	root := writeWithAstropy(t, `
from astropy.wcs import WCS
h = tan(CTYPE1="RA---HPX", CTYPE2="DEC--HPX", CRVAL1=0.0, CRPIX1=180.5, CRPIX2=90.5, CDELT1=-1.0, CDELT2=1.0)
_, dec = WCS(h).pixel_to_world_values(*np.indices((180, 360))[::-1])
fits.writeto("hpx.fits", np.float32(dec), h)`)
	out := testkit.Python(t, `
import sys, numpy as np
from astropy.io import fits
data = fits.getdata(sys.argv[1])
dec = (np.arange(len(data))[:, None] + 0.5) * 180 / len(data) - 90
print((~(abs(data - dec) < 0.5)).sum())`, makeMosaic(t, 0, root))
	if out != "0\n" {
		t.Errorf("pixels that do not hold their declination: %s", out)
	}
}

func TestWeightsBeyondFloat32AreReadAndWritten(t *testing.T) {
	root := writeWithAstropy(t, `
noise = np.random.default_rng(1).normal(size=(3, 128, 128))
for i, (name, value) in enumerate([("IVAR", 1e50), ("VAR", 0.5e-50), ("WEIGHT", 1e50)]):
    image = fits.PrimaryHDU(np.float32(1e-25 * (10 + noise[i])), tan())
    fits.HDUList([image, fits.ImageHDU(np.full((128, 128), value), name=name)]).writeto(f"{name}.fits")`)
	out := testkit.Python(t, `
import sys, numpy as np
from astropy.io import fits
print(f"{np.median(fits.getdata(sys.argv[1])):.1e} {np.median(fits.getdata(sys.argv[1], 'WEIGHT')):.2e}")`, makeMosaic(t, 0, root))
	if want := "1.0e-24 4.00e+50\n"; out != want {
		t.Errorf("got %swant %s", out, want)
	}
}
