package scale_test

import (
	"encoding/csv"
	"fmt"
	"image"
	"image/png"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/terasweep/terasweep/internal/cluster/batch/slurmtest"
	"github.com/terasweep/terasweep/internal/files"
	"github.com/terasweep/terasweep/internal/testkit"
)

// A bench is a folder of inputs, and a sweep over them that notes each input that it is run on.
type bench struct {
	*testing.T
	dir, study string
}

func newBench(t *testing.T, dir string) bench {
	for i := range 4 {
		if err := files.WriteBytes(filepath.Join(dir, "in", fmt.Sprintf("-file %d", i)), nil); err != nil {
			t.Fatal(err)
		}
	}
	return bench{t, dir, filepath.Join(dir, "study")}
}

func (b bench) args(flags ...string) []string {
	return append(append([]string{"scale", "-o", b.study}, flags...), "--", "sweep", "--run", "sleep 0.2; echo {} >>calls", "in", "-o", "mine")
}

func (b bench) run(args ...string) testkit.Result {
	b.Helper()
	cmd := testkit.Command(b.T, 0, args...)
	cmd.Dir, cmd.Env = b.dir, testkit.MPIRun(1, "").Env
	return testkit.Finish(b.T, cmd)
}

func (b bench) read(name string) string {
	b.Helper()
	content, err := os.ReadFile(filepath.Join(b.dir, name))
	if err != nil {
		b.Fatal(err)
	}
	return string(content)
}

func (b bench) expectCalls(want int) {
	b.Helper()
	if got := strings.Count(b.read("calls"), "\n"); got != want {
		b.Errorf("the command has run on %d inputs, want %d", got, want)
	}
}

func (b bench) table(name string, wantRows int) (rows []testkit.Row) {
	b.Helper()
	lines, err := csv.NewReader(strings.NewReader(b.read("study/" + name))).ReadAll()
	if err != nil || len(lines) != wantRows+1 {
		b.Fatalf("%s: want a header and %d rows, got %q, %v", name, wantRows, lines, err)
	}
	for _, line := range lines[1:] {
		row := testkit.Row{}
		for i, column := range lines[0] {
			row[column] = line[i]
		}
		rows = append(rows, row)
	}
	return rows
}

func near(a, b float64) bool { return math.Abs(a-b) <= 1e-4*math.Abs(b) }

func TestStrongScaling(t *testing.T) {
	t.Parallel()
	b := newBench(t, t.TempDir())
	b.run(b.args("--ranks", "2,1", "--cores", "2")...).Expect(t, 0, "Speed-up", "report.html")
	b.expectCalls(8)
	b.run(b.args("--ranks", "1,2,3", "--cores", "2")...).Expect(t, 0, "oversubscribed")
	b.expectCalls(12)

	totals := b.table("scaling.csv", 3)
	for i, row := range totals {
		ranks, speedUp := float64(i+1), totals[0].Number("wall_s")/row.Number("wall_s")
		if row.Number("ranks") != ranks || !near(row.Number("speedup"), speedUp) || !near(row.Number("efficiency"), speedUp/ranks) ||
			(row["oversubscribed"] == "true") != (ranks > 2) {
			t.Errorf("row %d is %v", i, row)
		}
	}
	for _, row := range b.table("phases.csv", 3) {
		wall, slept := row.Number("wall_s"), 0.8/row.Number("ranks")
		if wall < slept || !near(row.Number("compute_s")+row.Number("wait_s")+row.Number("io_s"), wall) {
			t.Errorf("each rank slept for %.2f s, and the phase is %v", slept, row)
		}
	}
	for _, name := range []string{"speedup.svg", "efficiency.svg", "phases.svg", "breakdown.svg", "report.html"} {
		if !strings.Contains(b.read("study/"+name), "more ranks or threads than cores") {
			t.Errorf("%s does not mark the oversubscribed run", name)
		}
	}
	for _, name := range []string{"mine", "study/runs/ranks-1.1/work"} {
		if _, err := os.Stat(filepath.Join(b.dir, name)); err == nil {
			t.Errorf("%s was left behind", name)
		}
	}

	if err := files.WriteBytes(filepath.Join(b.dir, "in/-file 0"), []byte("changed")); err != nil {
		t.Fatal(err)
	}
	b.run(b.args("--ranks", "1")...).Expect(t, 0)
	b.expectCalls(16)
}

func TestAStudyKeepsNoSecret(t *testing.T) {
	t.Parallel()
	b := newBench(t, t.TempDir())
	for range 2 {
		b.run("scale", "-o", b.study, "--ranks", "1", "--", "sweep", "--run", "echo {} token=made-up-1 >>calls", "in").Expect(t, 0)
		b.expectCalls(4)
	}
	if !strings.Contains(b.read("calls"), "made-up-1") {
		t.Error("the command did not get its token")
	}
	if holders, _ := exec.Command("grep", "-rl", "made-up-1", b.study).Output(); len(holders) > 0 {
		t.Errorf("the token is in %s", holders)
	}
}

func TestWeakScalingSharesOutTheInputs(t *testing.T) {
	t.Parallel()
	b := newBench(t, t.TempDir())
	b.run(b.args("--ranks", "1,2", "--weak")...).Expect(t, 0)
	b.expectCalls(2 + 4)
	rows := b.table("scaling.csv", 2)
	if !near(rows[1].Number("efficiency"), rows[0].Number("wall_s")/rows[1].Number("wall_s")) {
		t.Errorf("the table is %v", rows)
	}
}

func TestTheSolverShowsItsHaloWait(t *testing.T) {
	t.Parallel()
	b := bench{T: t, dir: t.TempDir()}
	picture := image.NewGray(image.Rect(0, 0, 512, 512))
	for i := range picture.Pix {
		picture.Pix[i] = uint8(i * i >> 7)
	}
	if err := files.Write(filepath.Join(b.dir, "in.png"), func(file *os.File) error { return png.Encode(file, picture) }); err != nil {
		t.Fatal(err)
	}
	b.run("scale", "--ranks", "2", "-o", "study", "--", "solve", "in.png", "--gradient-scale", "2", "-o", "out.png").Expect(t, 0)
	rows := b.table("phases.csv", 4)
	if solve, write := rows[2], rows[3]; solve["phase"] != "solve" || !(solve.Number("wait_s") > 0 && write.Number("io_s") > 0) {
		t.Errorf("the phases are %v", rows)
	}
}

func TestCountsBeyondTheMachineBecomeJobs(t *testing.T) {
	t.Parallel()
	slurm := slurmtest.Start(t)
	b := newBench(t, slurm.Dir)
	args := b.args("--ranks", "1,4", "--cores", "1", "--batch", "slurm", "--ranks-per-node", "4", "--submit")
	testkit.Finish(t, slurm.Command(testkit.Binary(t), args...)).Expect(t, 0, "4 ranks: submitted as job")
	testkit.Await(t, "the job's end", func() bool { return slurm.Run(t, "squeue", "--noheader") == "" })
	testkit.Finish(t, slurm.Command(testkit.Binary(t), args...)).Expect(t, 0, "batch job on")
	b.expectCalls(8)
	if row := b.table("scaling.csv", 2)[1]; row["ranks"] != "4" || row["oversubscribed"] != "false" {
		t.Errorf("the job's row is %v", row)
	}
}

func TestStudiesThatCannotRun(t *testing.T) {
	t.Parallel()
	b := newBench(t, t.TempDir())
	for cause, flags := range map[string][]string{
		"--ranks: give counts":   {"--ranks", "0,1"},
		"names a count twice":    {"--ranks", "2,2"},
		"cannot be shared among": {"--ranks", "1,8", "--weak"},
		"--sizes and {size}":     {"--ranks", "1", "--weak", "--sizes", "5"},
		"--submit needs --batch": {"--ranks", "1", "--submit"},
		"needs --ranks-per-node": {"--ranks", "64", "--cores", "2", "--batch", "pbs"},
		"cannot start the ranks": {"--ranks", "1", "--mpirun", filepath.Join(b.dir, "no-launcher")},
		"left no times":          {"--ranks", "1", "--mpirun", "true"},
	} {
		if r := b.run(b.args(flags...)...); r.Status == 0 || !strings.Contains(r.Stderr, cause) {
			t.Errorf("%v: status %d and %q, want %q", flags, r.Status, r.Stderr, cause)
		}
	}
	study := []string{"scale", "--ranks", "1", "-o", b.study, "--"}
	b.run(append(study, "view", "in")...).Expect(t, 2, "view has no output")
	b.run(append(study, "sweep", "--run", "true {}", "absent.txt")...).Expect(t, 2, "the run on 1 rank failed", "absent.txt")
	b.run(append(study, "sweep", "--run", "false {}", "--retries", "0", "in")...).Expect(t, 3, "some tasks failed")
}
