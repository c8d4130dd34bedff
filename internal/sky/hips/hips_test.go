package hips_test

import (
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/terasweep/terasweep/internal/files"
	"github.com/terasweep/terasweep/internal/sky/manifest"
	"github.com/terasweep/terasweep/internal/testkit"
)

func python(t *testing.T, script string, args ...string) string {
	t.Helper()
	cmd := exec.Command(testkit.Peer(t, "python"), append([]string{"-B", filepath.Join("testdata", script)}, args...)...)
	return testkit.Finish(t, cmd).Expect(t, 0).Stdout
}

// writeFrames returns the folder of some of the frames of testdata/frames.py.
func writeFrames(t *testing.T, names ...string) string {
	dir := t.TempDir()
	python(t, "frames.py", append([]string{dir}, names...)...)
	return dir
}

func makeSky(t *testing.T, ranks int, args ...string) string {
	t.Helper()
	dir := filepath.Join(t.TempDir(), "sky")
	testkit.Run(t, ranks, append([]string{"sky", "-o", dir}, args...)...).Expect(t, 0, "Next: terasweep view")
	return dir
}

func read(t *testing.T, parts ...string) string {
	t.Helper()
	content, err := os.ReadFile(filepath.Join(parts...))
	if err != nil {
		t.Fatal(err)
	}
	return string(content)
}

func TestOtherProgramsReadTheRightValuesInTheRightPlaces(t *testing.T) {
	t.Parallel()
	names := []string{"north", "south", "zero", "corner", "rim"}
	dir := makeSky(t, 3, writeFrames(t, names...), "--pyramid", "hips", "--tiles", "fits,png,jpeg", "--seams", "none", "--combine", "mean",
		"--stretch", "linear", "--range", "100,400", "--property", "em_min=1.1e-6", "--property", "em_max=1.4e-6")
	if files.Exists(filepath.Join(dir, "pyramid")) {
		t.Error("a TOAST pyramid was written too")
	}
	t.Run("astropy and reproject", func(t *testing.T) {
		t.Log(python(t, "check.py", append([]string{filepath.Join(dir, "hips"), "100", "400"}, names...)...))
	})
	t.Run("Hipsgen", func(t *testing.T) {
		const jar = "/usr/share/java/aladin.jar"
		if !files.Exists(jar) {
			t.Skip("no Hipsgen; install aladin")
		}
		testkit.NeedNamespaces(t)
		lint := exec.Command("unshare", "--map-root-user", "--net", "java", "-Duser.home="+t.TempDir(), "-jar", jar, "-hipsgen", "out="+filepath.Join(dir, "hips"), "LINT")
		if said := testkit.Finish(t, lint).Expect(t, 0).Stdout; !strings.Contains(said, "is fully IVOA HiPS 1.0 compatible") {
			t.Errorf("LINT said:\n%s", said)
		}
	})
}

func TestKilledRunsResumeToTheSameBytes(t *testing.T) {
	t.Parallel()
	frames := writeFrames(t, "zero", "corner")
	testkit.Resume{
		Command: func(ranks int, dir string) *exec.Cmd {
			return testkit.Command(t, ranks, "sky", frames, "-o", dir, "--pyramid", "toast,hips", "--tiles", "jpeg,fits")
		},
		Outputs: []string{"hips", "pyramid", "sky.json", "index.html", "viewer"}, Rounds: 2, Seed: 1,
	}.Check(t)
}

func TestAFolderFollowsItsCommands(t *testing.T) {
	t.Parallel()
	frames := writeFrames(t, "zero", "rim")
	zero := filepath.Join(frames, "zero.fits")
	dir := makeSky(t, 0, frames, "--pyramid", "hips", "--tiles", "jpeg,fits", "--property", "obs_title=M 42 = <b>")
	sky := func(args ...string) testkit.Result {
		return testkit.Run(t, 0, append([]string{"sky", zero, "-o", dir}, args...)...).Expect(t, 0)
	}

	// A HiPS that is not asked for again is brought up to date: it loses the other field, and keeps its formats and title.
	sky("--stretch", "sqrt")
	fresh := makeSky(t, 0, zero, "--stretch", "sqrt", "--pyramid", "hips", "--tiles", "jpeg,fits", "--property", "obs_title=M 42 = <b>")
	testkit.SameFiles(t, fresh, dir, "hips")
	if properties := read(t, dir, "hips/properties"); strings.Count(properties, "obs_title") != 1 || !strings.Contains(properties, "= M 42 = <b>\n") {
		t.Errorf("the properties are:\n%s", properties)
	}

	// A coarser level and other formats leave nothing of the old ones, but what the user added stays.
	notes := filepath.Join(dir, "hips/Norder7/Dir0/Npix1.txt")
	if err := files.WriteBytes(notes, nil); err != nil {
		t.Fatal(err)
	}
	options := []string{"--level", "7", "--pyramid", "toast,hips", "--tiles", "jpeg"}
	sky(options...)
	if err := os.Remove(notes); err != nil {
		t.Fatal(err)
	}
	for _, folder := range []string{"Norder7/Dir0", "Norder7"} {
		if err := os.Remove(filepath.Join(dir, "hips", folder)); err != nil {
			t.Fatal(err)
		}
	}
	fresh = makeSky(t, 0, append(options, zero)...)
	testkit.SameFiles(t, fresh, dir, "hips", "pyramid", "overview")
	// Level 7 has pixels of 22", and order 5 of 13".
	if !regexp.MustCompile(`hips_order += 5\n`).MatchString(read(t, dir, "hips/properties")) {
		t.Error("the order does not follow --level")
	}

	lost, _ := filepath.Glob(filepath.Join(dir, "hips/Norder5/*/*.jpg"))
	if err := os.Remove(lost[0]); err != nil {
		t.Fatal(err)
	}
	sky(options...)
	testkit.SameFiles(t, fresh, dir, "hips")
}

func TestWhatCannotBeMadeIsRefusedBeforeTheStitch(t *testing.T) {
	t.Parallel()
	grey, colour := writeFrames(t, "zero"), writeColourFrame(t)
	for cause, args := range map[string][]string{
		"choose toast, hips or toast,hips": {grey, "--pyramid", "healpix"},
		"choose from png, jpeg and fits":   {grey, "--tiles", "webp"},
		"only a HiPS has FITS tiles":       {grey, "--tiles", "png,fits"},
		"TOAST needs pictures too":         {grey, "--tiles", "fits", "--pyramid", "toast,hips"},
		"only a HiPS has properties":       {grey, "--property", "obs_title=x"},
		"on one line":                      {grey, "--pyramid", "hips", "--property", "obs_title=x\nhips_order=3"},
		"follows from the tiles":           {grey, "--pyramid", "hips", "--property", "hips_order=3"},
		"IVOA identifier":                  {grey, "--pyramid", "hips", "--property", "creator_did=mine"},
		"this is a planet":                 {grey, "--pyramid", "hips", "--planet"},
		"no linear tiles in colour":        {colour, "--pyramid", "hips", "--tiles", "fits"},
		"this sky is grey":                 {grey, "--range", "0,1,0,2,0,3"},
		"three other than lupton":          {colour, "--stretch", "lupton,log,log"},
		"take a strength":                  {colour, "--stretch", "sqrt:3"},
	} {
		dir := filepath.Join(t.TempDir(), "sky")
		testkit.Run(t, 0, append([]string{"sky", "-o", dir}, args...)...).Expect(t, 2, cause)
		if files.Exists(filepath.Join(dir, "stitch.zarr")) {
			t.Errorf("%s: came after the stitch", cause)
		}
	}
}

func TestAnotherProgramsFilesAreKept(t *testing.T) {
	t.Parallel()
	frames, dir := writeFrames(t, "zero"), filepath.Join(t.TempDir(), "sky")
	testkit.Run(t, 0, "stitch", frames, "-o", dir).Expect(t, 0)
	theirs := []string{"index.html", "hips/properties"}
	for _, name := range theirs {
		if err := files.WriteBytes(filepath.Join(dir, name), []byte("hips_tile_format = png")); err != nil {
			t.Fatal(err)
		}
	}
	testkit.Run(t, 0, "sky", frames, "-o", dir, "--pyramid", "hips").Expect(t, 2, "hips/properties", "did not write it")
	testkit.Run(t, 0, "sky", frames, "-o", dir).Expect(t, 0, "index.html is not terasweep's")
	for _, name := range theirs {
		if read(t, dir, name) != "hips_tile_format = png" {
			t.Errorf("%s was replaced", name)
		}
	}
}

func TestDryRunPredictsTheDisk(t *testing.T) {
	t.Parallel()
	args := []string{testkit.Data(t, "sky/2mass"), "--pyramid", "hips", "--tiles", "png,fits"}
	plan := testkit.Run(t, 0, append([]string{"sky", "--dry-run", "-o", filepath.Join(t.TempDir(), "sky")}, args...)...).Expect(t, 0).Stdout
	row := regexp.MustCompile(`(?m)^hips .* ([\d.]+) MiB$`).FindStringSubmatch(plan)
	if row == nil || !strings.Contains(plan, "order 9") {
		t.Fatalf("the plan is:\n%s", plan)
	}
	used := testkit.Finish(t, exec.Command("du", "-sk", "--apparent-size", filepath.Join(makeSky(t, 0, args...), "hips"))).Expect(t, 0).Stdout
	predicted, _ := strconv.ParseFloat(row[1], 64)
	kib, _ := strconv.ParseFloat(strings.Fields(used)[0], 64)
	if ratio := predicted * 1024 / kib; !(ratio > 0.8 && ratio < 1.25) {
		t.Errorf("%g MiB were predicted, and %g KiB written", predicted, kib)
	}
}

// The sky is 18 million pixels of TOAST, which is too many to store for the preview alone.
func TestALargeHiPSAloneHasACoarseStoreAndTheSameResults(t *testing.T) {
	t.Parallel()
	frames := t.TempDir()
	testkit.Python(t, `
import sys
import numpy as np
from astropy.io import fits
for i, (x, y) in enumerate([(0, 0), (2000, 0), (2100, 50), (1900, 90)]):
    side = 3000 if i == 0 else 600
    pixels = np.random.default_rng(i).normal(100, 2, (side, side)).astype("f4")
    pixels[300, 300:310] += 500 * (i == 1)
    cards = dict(CTYPE1="RA---TAN", CTYPE2="DEC--TAN", CRVAL1=50.0, CRVAL2=20.0, CRPIX1=-x, CRPIX2=-y, CD1_1=-1 / 3600, CD2_2=1 / 3600)
    fits.writeto(f"{sys.argv[1]}/{i}.fits", pixels, fits.Header(cards))
`, frames)
	coarse := makeSky(t, 2, frames, "--pyramid", "hips", "--tiles", "fits")
	full := makeSky(t, 0, frames, "--pyramid", "hips", "--tiles", "fits", "--level", "12")
	testkit.SameFiles(t, coarse, full, "hips/Norder9", "hips/Norder3", "hips/Moc.fits")
	var skies [2]*manifest.Sky
	for i, dir := range []string{coarse, full} {
		var err error
		if skies[i], err = manifest.Read(dir); err != nil {
			t.Fatal(err)
		}
		testkit.Run(t, 0, "cutout", dir, "--center", "49.9,20.1", "--size", "0.02", "-o", filepath.Join(dir, "cut.npy")).Expect(t, 0)
	}
	testkit.SameFiles(t, coarse, full, "cut.npy")
	if got, want := skies[0], skies[1]; got.Level != 10 || math.Abs(got.Range[0]-want.Range[0]) > 0.3 || math.Abs(got.Range[1]-want.Range[1]) > 0.3 {
		t.Errorf("level %d has the range %v, and level 12 has %v", got.Level, got.Range, want.Range)
	}
	// The trail of 10 pixels covers 15 of the HiPS, and 1 or 2 of the store.
	row := regexp.MustCompile(`1\.fits,.*,(\d+)`).FindStringSubmatch(read(t, coarse, "offsets.csv"))
	if rejected, _ := strconv.Atoi(row[1]); rejected < 15 {
		t.Errorf("the report counts %d rejected pixels", rejected)
	}

	testkit.Run(t, 0, "pyramid", coarse, "--property", "obs_title=Noise").Expect(t, 0, "at order 9")
	testkit.Run(t, 0, "pyramid", coarse, "--pyramid", "toast").Expect(t, 2, "for a HiPS alone")
	if err := os.Remove(filepath.Join(frames, "1.fits")); err != nil {
		t.Fatal(err)
	}
	testkit.Run(t, 0, "pyramid", coarse).Expect(t, 2, "is gone or has changed")
	testkit.SameFiles(t, coarse, full, "hips/Norder9")
}
