package plates_test

import (
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/terasweep/terasweep/internal/testkit"
)

// synth makes a survey with the default faults: 30% vignetting, gains of 20% and noise of 2 grey levels.
func synth(t *testing.T, args ...string) (dir, table string) {
	t.Helper()
	dir = filepath.Join(t.TempDir(), "survey")
	testkit.Run(t, 0, append([]string{"synth", "sky", "-o", dir}, args...)...).Expect(t, 0)
	return dir, filepath.Join(dir, "plates.csv")
}

// finish runs a command to success in a new output folder, which it returns.
func finish(t *testing.T, ranks int, args ...string) string {
	t.Helper()
	dir := filepath.Join(t.TempDir(), "out")
	testkit.Run(t, ranks, append(args, "-o", dir)...).Expect(t, 0)
	return dir
}

var skyOutputs = []string{"flats", "stitch.zarr", "pyramid", "preview.png"}

// checkAnyRanks makes the sky in dir again, on four ranks and on nodes that each have their own scratch folder.
func checkAnyRanks(t *testing.T, dir string, args ...string) {
	t.Helper()
	t.Run("4 ranks", func(t *testing.T) { testkit.SameFiles(t, dir, finish(t, 4, args...), skyOutputs...) })
	t.Run("test nodes", func(t *testing.T) {
		nodes, out := testkit.Nodes(t, 2), filepath.Join(t.TempDir(), "out")
		nodes.Run(1, append(args, "--scratch", nodes.Local, "-o", out)...).Expect(t, 0)
		testkit.SameFiles(t, dir, out, skyOutputs...)
	})
}

// The south pole is at the corners of the square, so every fold meets there.
func TestSouthPoleHasNoSeams(t *testing.T) {
	source, table := synth(t, "--level", "6", "--fields", "27", "--near", "0,-90", "--truth-every", "1")
	checkSeams(t, source, finish(t, 0, "sky", "--plates", table, "--level", "6"), 6)
}

func TestSkyIsTheSameOnAnyRanks(t *testing.T) {
	source, _ := synth(t, "--level", "4", "--fields", "20", "--near", "180,0", "--raw", "--truth-every", "0")
	args := []string{"sky", "--red", filepath.Join(source, "red"), "--blue", filepath.Join(source, "blue")}
	checkAnyRanks(t, finish(t, 1, args...), args...)
}

func TestWholeSurvey(t *testing.T) {
	testkit.Long(t)
	source, table := synth(t, "--level", "6", "--layout", testkit.Data(t, "sky/dss-plate-centres.csv"), "--truth-every", "1")
	args := []string{"sky", "--plates", table, "--level", "6"}
	dir := finish(t, 1, args...)
	worst := flatError(t, source, dir)
	if t.Logf("the flats are within %.2f%% of the true ones", 100*worst); worst > 0.01 {
		t.Error("that is more than 1%")
	}
	checkSeams(t, source, dir, 6)
	checkAnyRanks(t, dir, args...)
}

func TestFullSizePairFitsInOneGiB(t *testing.T) {
	testkit.Long(t)
	_, table := synth(t, "--plate-size", "23040", "--fields", "1", "--raw", "--truth-every", "0")
	mebibytes := testkit.PeakMiB(t, "color", "--plates", table, "-o", filepath.Join(t.TempDir(), "out"))
	if t.Logf("%d MiB", mebibytes); mebibytes >= 1024 {
		t.Error("that is 1 GiB or more")
	}
}

func TestColorSurvivesBeingKilled(t *testing.T) {
	_, table := synth(t, "--level", "5", "--fields", "20", "--near", "190,30", "--truth-every", "0")
	testkit.Resume{
		Command: func(ranks int, dir string) *exec.Cmd {
			return testkit.Command(t, ranks, "color", "--plates", table, "-o", dir)
		},
		Outputs: []string{"flats", "color", "corrections.csv"}, Ranks: []int{0, 2}, Rounds: 1, Seed: 1,
	}.Check(t)
}

func TestRawPlatesNeedBeOnOneNodeOnly(t *testing.T) {
	nodes := testkit.Nodes(t, 2)
	source := filepath.Join(nodes.Disk(0), "survey")
	testkit.Run(t, 0, "synth", "sky", "--plate-size", "600", "--fields", "4", "--near", "190,30", "--raw", "--truth-every", "0", "-o", source).Expect(t, 0)
	out := filepath.Join(t.TempDir(), "out")
	private := []string{"--plates", filepath.Join(nodes.Local, "survey", "plates.csv"), "--scratch", nodes.Local, "-o", out}
	nodes.Run(1, slices.Concat([]string{"sky", "--level", "5"}, private)...).Expect(t, 0)
	testkit.SameFiles(t, finish(t, 0, "sky", "--level", "5", "--plates", filepath.Join(source, "plates.csv")), out, skyOutputs...)
}

func TestADryRunSamplesATableOfManyPlates(t *testing.T) {
	_, table := synth(t, "--plate-size", "96", "--fields", "120", "--near", "190,30", "--truth-every", "0")
	plan := testkit.Run(t, 0, "sky", "--plates", table, "--dry-run", "--ranks", "8", "-o", filepath.Join(t.TempDir(), "out")).Expect(t, 0).Stdout
	if !strings.Contains(plan, "Reads: 120 images") || !strings.Contains(plan, "Efficiency") {
		t.Error(plan)
	}
}
