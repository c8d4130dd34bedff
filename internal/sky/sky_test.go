package sky_test

import (
	"fmt"
	"image"
	"image/color"
	"image/png"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"testing"

	"github.com/terasweep/terasweep/internal/testkit"
	"github.com/terasweep/terasweep/toast"
)

func TestSeamsGoWhereverTheyLie(t *testing.T) {
	for name, place := range map[string]struct {
		center string
		shots  []shot
	}{
		"north pole": {"0,90", []shot{{ra: 10, dec: 88.8}, {ra: 130, dec: 88.8, background: 30}, {ra: 250, dec: 88.8, background: -20}}},
		"south pole": {"0,-90", []shot{{ra: 10, dec: -88.8}, {ra: 130, dec: -88.8, background: 30}, {ra: 250, dec: -88.8, background: -20}}},
		"top fold":   {"90,-40", []shot{{ra: 88, dec: -40}, {ra: 92, dec: -40, background: 30}}},
		"wrap":       {"180,30", []shot{{ra: 178.3, dec: 30}, {ra: 181.7, dec: 30, background: 30}}},
		"equator":    {"0,0", []shot{{ra: 0, dec: -1.5}, {ra: 0, dec: 1.5, background: 30}}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			folder := writeShots(t, place.shots...)
			if span := cutout(t, makeSky(t, 0, folder), "--center", place.center, "--size", "2").errorSpan(); !(span <= 0.1) {
				t.Errorf("co-added: the departure from the true sky spans %g", span)
			}
			for mode, within := range map[string][2]float64{"overlap": {0, 0.1}, "median": {0, 0.5}, "zero": {0, 0.5}, "none": {29, 51}} {
				span := cutout(t, makeSky(t, 0, folder, "--combine", "deepest", "--seams", mode), "--center", place.center, "--size", "2").errorSpan()
				if !(span >= within[0] && span <= within[1]) {
					t.Errorf("--seams %s: the departure from the true sky spans %g, want %v", mode, span, within)
				}
			}
		})
	}
}

func TestFieldsThatDoNotTouchBothShowAtEveryLevel(t *testing.T) {
	shots := []shot{{ra: 40, dec: 20}, {ra: 250, dec: -50}}
	dir := makeSky(t, 2, writeShots(t, shots...), "--level", "6", "--stretch", "linear", "--range", "0,255")
	for _, s := range shots {
		v := toast.FromLonLat(s.ra, s.dec)
		for level := range 7 {
			if pixel := shown(t, dir, toast.Grid{Level: level}, v); pixel[3] != 255 || math.Abs(float64(pixel[0])-trueSky(v)) > 0.6+math.Ldexp(8, -level) {
				t.Errorf("level %d at %v shows %v, want %.1f", level, s, pixel, trueSky(v))
			}
		}
	}
	if pixel := shown(t, dir, toast.Grid{}, toast.FromLonLat(140, 0)); pixel[3] != 0 {
		t.Errorf("empty sky shows %v", pixel)
	}
}

func TestCubeOfThreePlanesIsColour(t *testing.T) {
	dir := makeSky(t, 0, writeShots(t, shot{ra: 40, dec: 20, planes: 3}), "--level", "6", "--stretch", "linear", "--range", "0,510")
	v := toast.FromLonLat(40, 20)
	pixel := shown(t, dir, toast.Grid{Level: 6}, v)
	for c := range 3 {
		if want := trueSky(v) * float64(c+1) / 2; math.Abs(float64(pixel[c])-want) > 1 {
			t.Errorf("channel %d is %d, want %.1f", c, pixel[c], want)
		}
	}
}

func TestPlateCarreePictureAsSkyAndAsPlanet(t *testing.T) {
	picture := image.NewGray(image.Rect(0, 0, 512, 256))
	for i := range picture.Pix {
		picture.SetGray(i%512, i/512, color.Gray{Y: uint8(i % 512 / 2)})
	}
	path := filepath.Join(t.TempDir(), "map.png")
	file := must(os.Create(path))
	check(t, png.Encode(file, picture))
	check(t, file.Close())
	// Longitude 90 lies a quarter of the way across a sky, and three quarters across a planet.
	for planet, want := range map[bool]int{false: 64, true: 192} {
		dir := makeSky(t, 0, path, "--level", "0", fmt.Sprint("--planet=", planet))
		if got := shown(t, dir, toast.Grid{Planet: planet}, toast.FromLonLat(90, 10))[0]; got < want-2 || got > want+1 {
			t.Errorf("planet %v: got %d, want %d", planet, got, want)
		}
	}
}

func TestStagesOneAtATimeEqualTheWhole(t *testing.T) {
	folder, dir := writeShots(t, threeShots...), filepath.Join(t.TempDir(), "sky")
	testkit.Run(t, 2, "stitch", folder, "-o", dir, "--array", "256x64", "--level", "7").Expect(t, 0, "256x64 array", "Next: terasweep solve")
	testkit.Run(t, 0, "cutout", dir, "--center", "40,20", "--size", "1", "-o", dir+".png").Expect(t, 2, "not solved")
	testkit.Run(t, 3, "solve", dir).Expect(t, 0, "Next: terasweep pyramid")
	testkit.Run(t, 0, "pyramid", dir).Expect(t, 0)
	testkit.SameFiles(t, dir, makeSky(t, 0, folder, "--array", "256x64", "--level", "7"), results...)
}

// modified lists when each file under dir was last written.
func modified(t *testing.T, dir string) (times []int64) {
	check(t, filepath.Walk(dir, func(_ string, info os.FileInfo, err error) error {
		if err == nil && !info.IsDir() {
			times = append(times, info.ModTime().UnixNano())
		}
		return err
	}))
	return times
}

func TestAChangeRedoesOnlyWhatItAffects(t *testing.T) {
	folder := writeShots(t, append(slices.Clone(threeShots), shot{ra: 200, dec: -30})...)
	dir := makeSky(t, 0, folder)
	again := func(args ...string) (redone []string) {
		before := map[string][]int64{}
		for _, name := range results {
			before[name] = modified(t, filepath.Join(dir, name))
		}
		testkit.Run(t, 0, append([]string{"sky", folder, "-o", dir}, args...)...).Expect(t, 0)
		testkit.SameFiles(t, dir, makeSky(t, 0, append(args, folder)...), results...)
		return slices.DeleteFunc(slices.Clone(results), func(name string) bool {
			return slices.Equal(before[name], modified(t, filepath.Join(dir, name)))
		})
	}
	if redone := again(); len(redone) > 0 {
		t.Errorf("the same command redid %v", redone)
	}
	if redone := again("--stretch", "sqrt"); !slices.Equal(redone, []string{"pyramid", "preview.png", "sky.json"}) {
		t.Errorf("another stretch redid %v", redone)
	}

	shards := modified(t, filepath.Join(dir, "stitch.zarr/pixels/c"))
	shot{ra: 200, dec: -30, background: 5}.write(t, filepath.Join(folder, "3.fits"))
	again()
	if now := modified(t, filepath.Join(dir, "stitch.zarr/pixels/c")); slices.Equal(now, shards) ||
		!slices.ContainsFunc(now, func(time int64) bool { return slices.Contains(shards, time) }) {
		t.Error("one changed frame should redo some tiles, and not all")
	}
	check(t, os.Remove(filepath.Join(folder, "3.fits")))
	again()
	again("--level", "4", "--seams", "none")
}

func TestKilledRunsResumeToTheSameBytes(t *testing.T) {
	folder, rounds := writeShots(t, threeShots...), 3
	if os.Getenv("TERASWEEP_LONG") != "" {
		rounds = 50
	}
	testkit.Resume{Outputs: results, Rounds: rounds, Seed: 1, Command: func(ranks int, dir string) *exec.Cmd {
		return testkit.Command(t, ranks, "sky", folder, "--level", "8", "-o", dir)
	}}.Check(t)
}

func TestEightRanksOnFourNodesGiveTheSameBytes(t *testing.T) {
	folder, nodes := writeShots(t, threeShots...), testkit.Nodes(t, 4)
	dir := filepath.Join(t.TempDir(), "sky")
	nodes.Run(2, "sky", folder, "--level", "7", "-o", dir, "--scratch", nodes.Local).Expect(t, 0)
	testkit.SameFiles(t, dir, makeSky(t, 0, folder, "--level", "7"), results...)
}

func TestSixtyFourRanksGiveTheSameBytes(t *testing.T) {
	testkit.Long(t)
	survey := filepath.Join(t.TempDir(), "survey")
	testkit.Run(t, 0, "synth", "sky", "--level", "4", "--truth-every", "0", "-o", survey).Expect(t, 0)
	args := []string{"--plates", filepath.Join(survey, "plates.csv"), "--level", "4"}
	testkit.SameFiles(t, makeSky(t, 64, args...), makeSky(t, 1, args...), results...)
}

func TestDryRunWritesNothingAndPredictsTheDisk(t *testing.T) {
	folder, dir := writeShots(t, threeShots...), filepath.Join(t.TempDir(), "sky")
	plan := testkit.Run(t, 2, "sky", folder, "--level", "9", "-o", dir, "--dry-run", "--ranks", "16").Expect(t, 0).Stdout
	if _, err := os.Stat(dir); err == nil {
		t.Error("the output folder was made")
	}
	found := regexp.MustCompile(`(?s)level 9 .*16 ranks.*Memory: .*total .* ([0-9.]+) MiB\n\nWith a core`).FindStringSubmatch(plan)
	if found == nil {
		t.Fatal(plan)
	}
	var predicted, used float64
	must(fmt.Sscan(found[1], &predicted))
	check(t, filepath.Walk(makeSky(t, 0, folder, "--level", "9"), func(_ string, info os.FileInfo, err error) error {
		if err == nil && !info.IsDir() {
			used += float64(info.Size()) / (1 << 20)
		}
		return err
	}))
	if math.Abs(predicted/used-1) > 0.2 {
		t.Errorf("predicted %g MiB, and used %g", predicted, used)
	}
}

// Samples with no range of their own would come out white, and take next to no room.
func TestDryRunOfALargeSkyFindsARange(t *testing.T) {
	table := smallSurvey(t, filepath.Join(t.TempDir(), "survey"))
	gibibytes := func(args ...string) (size float64) {
		args = append(args, "--plates", table, "--level", "13", "--dry-run", "-o", filepath.Join(t.TempDir(), "sky"))
		plan := testkit.Run(t, 0, append([]string{"sky"}, args...)...).Expect(t, 0).Stdout
		found := regexp.MustCompile(`Disk: ([0-9.]+) GiB`).FindStringSubmatch(plan)
		if found == nil {
			t.Fatal(plan)
		}
		must(fmt.Sscan(found[1], &size))
		return size
	}
	if own, given := gibibytes(), gibibytes("--range", "1700,4000"); own < given/2 || own > 2*given {
		t.Errorf("%g GiB, and %g with a range that suits the plates", own, given)
	}
}
