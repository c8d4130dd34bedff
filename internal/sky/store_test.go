package sky_test

import (
	"bytes"
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"regexp"
	"slices"
	"testing"
	"time"

	"github.com/terasweep/terasweep/internal/files"
	"github.com/terasweep/terasweep/internal/sky"
	"github.com/terasweep/terasweep/internal/testkit"
	"github.com/terasweep/terasweep/toast"
)

// pictures are the results that do not depend on whether there is a store.
var pictures = []string{"pyramid", "overview", "preview.png", "sky.json"}

// smallSurvey writes a few raw plates in dir, and returns their table.
func smallSurvey(t *testing.T, dir string) string {
	testkit.Run(t, 0, "synth", "sky", "--plate-size", "700", "--fields", "4", "--near", "190,30", "--raw", "--truth-every", "0", "-o", dir).Expect(t, 0)
	return filepath.Join(dir, "plates.csv")
}

func TestASkyWithoutAStoreEqualsOneWith(t *testing.T) {
	shots := writeShots(t, threeShots...)
	for name, c := range map[string]struct {
		args   []string
		center string
	}{
		"plates": {[]string{"--plates", smallSurvey(t, filepath.Join(t.TempDir(), "survey"))}, "190,30"},
		"seamed": {[]string{shots, "--combine", "deepest", "--level", "7"}, "41.5,21"},
		"co-add": {[]string{shots, "--level", "7"}, "41.5,21"},
	} {
		t.Run(name, func(t *testing.T) {
			kept, none := makeSky(t, 0, c.args...), makeSky(t, 2, append(c.args, "--store", "none")...)
			if !files.Exists(filepath.Join(kept, "stitch.zarr")) || files.Exists(filepath.Join(none, "stitch.zarr")) {
				t.Fatal("a small sky keeps its store, unless it is told not to")
			}
			testkit.SameFiles(t, kept, none, pictures...)
			place := []string{"--center", c.center, "--size", "2"}
			if a, b := cutout(t, kept, place...), cutout(t, none, place...); !slices.Equal(a.pixels, b.pixels) {
				t.Error("the cutouts differ")
			}
			for _, dir := range []string{kept, none} {
				testkit.Run(t, 0, "pyramid", dir, "--stretch", "log").Expect(t, 0)
			}
			testkit.SameFiles(t, kept, none, pictures...)
			if name == "co-add" {
				return
			}
			var described struct{ Level int }
			check(t, json.Unmarshal(must(os.ReadFile(filepath.Join(none, "sky.json"))), &described))
			center := map[string]toast.Vec{"plates": toast.FromLonLat(190, 30), "seamed": toast.FromLonLat(41.5, 21)}[name]
			x, y := toast.Grid{Level: described.Level}.Locate(center)
			tile := toast.Tile{Level: described.Level, X: int(x) / toast.TileSize, Y: int(y) / toast.TileSize}
			if !bytes.Equal(must(must(sky.OpenBefore(kept))(tile)), must(must(sky.OpenBefore(none))(tile))) {
				t.Error("the tiles with the seams left in differ")
			}
		})
	}
}

func TestAFoldersStoreStaysUntilItIsGivenUp(t *testing.T) {
	shots := writeShots(t, threeShots...)
	dir := makeSky(t, 0, shots, "--store", "none")
	testkit.Run(t, 0, "sky", shots, "--store", "keep", "-o", dir).Expect(t, 0)
	testkit.SameFiles(t, dir, makeSky(t, 0, shots), results...)
	notes := filepath.Join(dir, "stitch.zarr", "notes.txt")
	check(t, os.WriteFile(notes, nil, 0o666))
	testkit.Run(t, 0, "sky", shots, "--store", "none", "-o", dir).Expect(t, 0)
	if left := must(filepath.Glob(filepath.Join(dir, "stitch.zarr", "*"))); !reflect.DeepEqual(left, []string{notes}) {
		t.Errorf("the store's folder holds %v", left)
	}
	testkit.Run(t, 0, "sky", shots, "--store", "some", "-o", dir).Expect(t, 2, "auto, keep or none")
}

func TestASkyWithoutAStoreFollowsItsInputsAndRefusesChangedOnes(t *testing.T) {
	project := filepath.Join(t.TempDir(), "project")
	check(t, os.Mkdir(project, 0o777))
	check(t, os.Rename(writeShots(t, threeShots...), filepath.Join(project, "shots")))
	testkit.Run(t, 0, "sky", filepath.Join(project, "shots"), "--combine", "deepest", "--store", "none", "-o", filepath.Join(project, "sky")).Expect(t, 0)
	moved := project + "-moved"
	check(t, os.Rename(project, moved))
	dir := filepath.Join(moved, "sky")
	if span := cutout(t, dir, "--center", "41.5,21", "--size", "2").errorSpan(); !(span < 1) {
		t.Errorf("the departure from the true sky spans %g", span)
	}
	check(t, os.Chtimes(filepath.Join(moved, "shots", "1.fits"), time.Time{}, time.Now().Add(time.Hour)))
	testkit.Run(t, 0, "cutout", dir, "--center", "41.5,21", "--size", "2", "-o", dir+".fits").Expect(t, 2, "1.fits", "has changed")
	testkit.Run(t, 2, "pyramid", dir, "--stretch", "log").Expect(t, 2, "1.fits", "has changed")
}

func TestKilledRunsWithoutAStoreResumeToTheSameBytes(t *testing.T) {
	table := smallSurvey(t, filepath.Join(t.TempDir(), "survey"))
	testkit.Resume{Outputs: pictures, Rounds: 2, Seed: 1, Command: func(ranks int, dir string) *exec.Cmd {
		return testkit.Command(t, ranks, "sky", "--plates", table, "--store", "none", "-o", dir)
	}}.Check(t)
}

func TestNodesThatShareNoFolderGiveTheBytesOfOneRank(t *testing.T) {
	nodes := testkit.Nodes(t, 3)
	// The plates lie on one node, and the output on another.
	smallSurvey(t, filepath.Join(nodes.Disk(1), "survey"))
	platesOn := func(disk string) []string {
		return []string{"--level", "6", "--red", filepath.Join(disk, "survey/red"), "--blue", filepath.Join(disk, "survey/blue")}
	}
	alone := makeSky(t, 1, platesOn(nodes.Disk(1))...)
	for _, store := range []string{"keep", "none"} {
		nodes.Run(1, slices.Concat([]string{"sky"}, platesOn(nodes.Local), []string{
			"--store", store, "--scratch", nodes.Local, "-o", filepath.Join(nodes.Local, store)})...).Expect(t, 0)
		testkit.SameFiles(t, alone, filepath.Join(nodes.Disk(0), store), "pyramid", "preview.png")
		if files.Exists(filepath.Join(nodes.Disk(1), store)) {
			t.Error("the second node has an output folder")
		}
	}
	testkit.SameFiles(t, alone, filepath.Join(nodes.Disk(0), "keep"), "stitch.zarr")
	nodes.Run(1, slices.Concat([]string{"sky"}, platesOn(nodes.Local), []string{"--dry-run", "-o", filepath.Join(nodes.Local, "plan")})...).
		Expect(t, 2, "only the files of its first node")
}

func TestNodesThatShareOnlyTheInputsAllDrawAHiPS(t *testing.T) {
	nodes, shots := testkit.Nodes(t, 2), writeShots(t, threeShots...)
	for _, combine := range []string{"deepest", "clipped"} {
		args := []string{shots, "--combine", combine, "--store", "none", "--pyramid", "hips"}
		nodes.Run(1, slices.Concat([]string{"sky", "-o", filepath.Join(nodes.Local, combine)}, args)...).Expect(t, 0)
		dir := filepath.Join(nodes.Disk(0), combine)
		testkit.SameFiles(t, makeSky(t, 0, args...), dir, "hips")
		testkit.Run(t, 0, "status", dir, "--csv", dir+".csv").Expect(t, 0)
		if !regexp.MustCompile(`(?m)^hips,[^,]+,done,1,n2,`).Match(must(os.ReadFile(dir + ".csv"))) {
			t.Errorf("%s: the node without the folder drew nothing", combine)
		}
	}
}

const readWithToasty = `
import glob, sys
from toasty.pyramid import PyramidIO, Pos
modes = set()
for path in glob.glob(f"{sys.argv[1]}/*/*/*.{sys.argv[2]}"):
    level, _, name = path.split("/")[-3:]
    y, x = name.split(".")[0].split("_")
    modes.add(PyramidIO(sys.argv[1], default_format=sys.argv[2]).read_image(Pos(int(level), int(x), int(y))).mode.name)
print(*sorted(modes))
`

func TestToastyReadsGreyTilesSilentlyAndKeepsTheirNoData(t *testing.T) {
	dir := makeSky(t, 0, writeShots(t, threeShots...), "--level", "8")
	for format, extension := range map[string]string{"png": "png", "jpeg": "jpg"} {
		testkit.Run(t, 0, "pyramid", dir, "--tiles", format).Expect(t, 0)
		if out := testkit.Python(t, readWithToasty, filepath.Join(dir, "pyramid"), extension); out != "RGB RGBA\n" {
			t.Errorf("%s: %q", format, out)
		}
	}
}
