package solve

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/terasweep/terasweep/internal/testkit"
	"github.com/terasweep/terasweep/internal/user/exit"
)

// launcher prepares the command in one of the ways that must all give the same bytes.
type launcher func(args ...string) *exec.Cmd

func onRanks(t *testing.T, ranks int, env ...string) launcher {
	return func(args ...string) *exec.Cmd {
		cmd := testkit.Command(t, ranks, args...)
		cmd.Env = append(cmd.Env, env...)
		return cmd
	}
}

// checkSameBytes runs a refined solve and a dense one.
func checkSameBytes(t *testing.T, topology string, ways map[string]launcher) {
	o := newScene(topology, 900, 900, 12, 5).save(t)
	for _, method := range [][]string{{"--no-data-label", "3"}, {"--gradient-scale", "1.5", "--screen", "1e-5"}} {
		run := func(launch launcher, threads string) string {
			dir := t.TempDir()
			args := []string{"solve", o.Pixels, "--labels", o.Labels, "--topology", topology, "--threads", threads, "-o", filepath.Join(dir, "out.npy")}
			testkit.Finish(t, launch(append(args, method...)...)).Expect(t, exit.Done, "corrections by cycle")
			return dir
		}
		want := run(onRanks(t, 0), "3")
		for name, launch := range ways {
			t.Log(name, method)
			testkit.SameFiles(t, want, run(launch, "1"), ".")
		}
	}
}

func TestSameBytesOnAnyRanks(t *testing.T) {
	checkSameBytes(t, "toast", map[string]launcher{
		"2 ranks": onRanks(t, 2), "3 ranks": onRanks(t, 3), "7 ranks": onRanks(t, 7), "no assembly": onRanks(t, 0, "TERASWEEP_SIMD=off"),
	})
}

func TestSameBytesOn64Ranks(t *testing.T) {
	testkit.Long(t)
	checkSameBytes(t, "cylinder", map[string]launcher{"64 ranks": onRanks(t, 64)})
}

func TestSameBytesOnFourNodes(t *testing.T) {
	nodes := testkit.Nodes(t, 4)
	checkSameBytes(t, "plane", map[string]launcher{"4 nodes": func(args ...string) *exec.Cmd { return nodes.Command(2, args...) }})
}

func TestImageLargerThanMemory(t *testing.T) {
	testkit.Long(t)
	const side = 12000 // the solver's arrays take 1.4 GiB, and the result 550 MiB
	dir := t.TempDir()
	row := make([]uint8, side)
	pixels := make([]uint8, 0, side*side)
	for y := range side {
		for x := range row {
			row[x] = uint8(64 + (x/7^y/5)%128)
		}
		pixels = append(pixels, row...)
	}
	out := filepath.Join(dir, "out.npy")
	peak := testkit.PeakMiB(t, "solve", saveNPY(t, dir, "in", pixels, side, side), "--gradient-scale", "2", "--memory", "64", "--scratch", dir, "-o", out, "-q")
	if peak > 200 {
		t.Errorf("peak memory of %d MiB", peak)
	}
	// Doubling every gradient doubles each pixel's distance from the mean.
	mean, largest := 0.0, 0.0
	for _, v := range pixels {
		mean += float64(v) / (side * side)
	}
	for i, v := range loadNPY(t, out) {
		e := float64(v) - (2*float64(pixels[i]) - mean)
		largest = max(largest, e, -e)
	}
	if t.Logf("peak memory %d MiB, error %.3f", peak, largest); !(largest <= 0.5) {
		t.Fail()
	}
}

func TestAToleranceThatIsNotMetFails(t *testing.T) {
	o := newScene("plane", 200, 150, 3, 1).save(t)
	out := filepath.Join(t.TempDir(), "out.npy")
	r := testkit.Run(t, 2, "solve", o.Pixels, "--labels", o.Labels, "--tolerance", "1e-9", "-o", out).Expect(t, exit.Failed)
	if _, err := os.Stat(out); err == nil || strings.Count(r.Stderr, "did not converge") != 1 {
		t.Errorf("want no output and one message; got %v and:\n%s", err, r.Stderr)
	}
}

func TestBadInputIsRefused(t *testing.T) {
	o := newScene("plane", 40, 30, 3, 1).save(t)
	dir := filepath.Dir(o.Pixels)
	whole, _ := os.ReadFile(o.Pixels)
	for name, content := range map[string]string{
		"short.npy": string(whole[:500]), "text.npy": "not an image at all", "empty.png": "",
		"huge.npy": strings.Replace(string(whole), "(30,", "(3999999999,", 1),
	} {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(content), 0o666); err != nil {
			t.Fatal(err)
		}
	}
	saveNPY(t, dir, "small", make([]uint8, 6), 2, 3)
	saveNPY(t, dir, "zeros", make([]uint8, 1200), 30, 40)
	before, _ := os.ReadDir(dir)
	for i, c := range []struct{ args, message string }{
		{"pixels.npy --labels small.npy", "small.npy is 3 wide and 2 high, but pixels.npy is 40 wide and 30 high"},
		{"pixels.npy --labels zeros.npy --no-data-label 0", "no pixel has data"},
		{"absent.npy", "absent.npy: no such file"},
		{"short.npy", "short.npy: cut short"},
		{"text.npy", "text.npy: not a .npy"},
		{"empty.png", "empty.png: not a .npy"},
		{"huge.npy", "huge.npy: "},
		{"pixels.npy --topology toast", "a TOAST image is a square"},
		{"pixels.npy --tolerance 0", "--tolerance 0"},
		{"pixels.npy --stored-level 30", "--stored-level 30"},
		{"pixels.npy -o pixels.npy", "is an input too"},
		{"pixels.npy -o out.gif", "must end in .npy"},
		{"pixels.npy -o pixels.npy/out.npy", "cannot be written"},
	} {
		ranks := 0
		if i < 2 {
			ranks = 3
		}
		cmd := testkit.Command(t, ranks, strings.Fields("solve -o out.npy "+c.args)...)
		cmd.Dir = dir
		if r := testkit.Finish(t, cmd).Expect(t, exit.BadInput); strings.Count(r.Stderr, c.message) != 1 {
			t.Errorf("%s: want %q once in:\n%s", c.args, c.message, r.Stderr)
		}
		if after, _ := os.ReadDir(dir); len(after) != len(before) {
			t.Fatalf("%s left files: %v", c.args, after)
		}
	}
}

func TestFailedWriteKeepsTheOldOutput(t *testing.T) {
	o := newScene("plane", 600, 600, 3, 1).save(t)
	if err := os.WriteFile(o.Output, []byte("old"), 0o666); err != nil {
		t.Fatal(err)
	}
	// A limit on the size of files stands in for a full disk.
	cmd := exec.Command("sh", "-c", `trap '' XFSZ; ulimit -f 1000; exec "$@"`, "sh", testkit.Binary(t), "solve", o.Pixels, "-o", o.Output, "--force")
	testkit.Finish(t, cmd).Expect(t, exit.Failed, o.Output+" was not written", syscall.EFBIG.Error())
	if files, _ := os.ReadDir(filepath.Dir(o.Output)); len(files) != 3 {
		t.Errorf("files: %v", files)
	}
	if old, _ := os.ReadFile(o.Output); string(old) != "old" {
		t.Error("the old output is lost")
	}
}

func TestDryRunWritesNothingAndReportNamesTheSteps(t *testing.T) {
	o := newScene("plane", 300, 200, 3, 1).save(t)
	report := filepath.Join(filepath.Dir(o.Output), "report")
	args := []string{"solve", o.Pixels, "--labels", o.Labels, "-o", o.Output, "--report", report}
	plan := testkit.Run(t, 0, append(args, "--dry-run")...).Expect(t, exit.Done).Stdout
	if files, _ := os.ReadDir(filepath.Dir(o.Output)); len(files) != 2 || !strings.Contains(plan, "\nMemory: ") {
		t.Errorf("files: %v; plan:\n%s", files, plan)
	}
	testkit.Run(t, 0, args...).Expect(t, exit.Done)
	if status := testkit.Run(t, 0, "status", report).Expect(t, exit.Done).Stdout; !strings.Contains(status, "seams") {
		t.Error(status)
	}
}
