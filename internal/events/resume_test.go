package events_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/terasweep/terasweep/internal/format/root"
	"github.com/terasweep/terasweep/internal/format/root/roottest"
	"github.com/terasweep/terasweep/internal/testkit"
)

func TestOnlyWhatAChangeAffectsIsRedone(t *testing.T) {
	t.Parallel()
	folder := t.TempDir()
	file := func(name string, first, n int) {
		roottest.Write(t, filepath.Join(folder, name), 10, roottest.Scalar("x", root.Float64, roottest.Sequence(first, n)...))
	}
	a, dir := analysis(t, "param low = 0\ncut x >= low\n"+skimAll), filepath.Join(folder, "results") // within the inputs
	rerun := func(what string, maps, splits, firstKept, kept int, args ...string) {
		t.Helper()
		testkit.Run(t, 0, append([]string{"events", a, folder, "-o", dir, everyCluster}, args...)...).Expect(t, 0)
		m, e := phase(t, dir, "map"), phase(t, dir, "events")
		equal(t, what+": the maps and splits done", []int{m.Total - m.Reused, e.Total - e.Reused}, []int{maps, splits})
		equal(t, what+": the skim", skimmed(t, dir)["x"], roottest.Sequence(firstKept, kept))
		parts, _ := os.ReadDir(filepath.Join(dir, ".terasweep", "parts"))
		equal(t, what+": the parts", len(parts), e.Total)
	}
	file("a.root", 0, 30)
	rerun("at first", 1, 3, 0, 30)
	rerun("again", 0, 0, 0, 30)
	file("b.root", 30, 20)
	rerun("with another file", 1, 2, 0, 50)
	file("b.root", 30, 5)
	rerun("with a changed file", 1, 1, 0, 35)
	os.Remove(filepath.Join(dir, "s.root"))
	rerun("without the skim", 0, 0, 0, 35)
	write(t, a, strings.Replace(read(t, a), "low = 0", "low = 4", 1))
	rerun("with another number", 0, 4, 4, 31)
	rerun("with a setting", 2, 4, 7, 28, "--set", "low=7")
	rerun("with another value", 0, 4, 9, 26, "--set", "low=9")
}

func TestKilledRunsResumeToTheSameBytes(t *testing.T) {
	t.Parallel()
	files, rounds := synth(t, "--events=8000", "--cluster=100"), 1
	if os.Getenv("TERASWEEP_LONG") != "" {
		rounds = 5
	}
	testkit.Resume{
		Command: func(ranks int, dir string) *exec.Cmd {
			return testkit.Command(t, ranks, "events", example("single-top"), files, everyCluster, "-o", dir)
		},
		Outputs: []string{"histograms.root", "histograms.json", "cutflow.csv", "ttbar/signal.root", "data/signal.root"}, Rounds: rounds, Seed: 1,
	}.Check(t)
}

func TestDryRunLeavesNothing(t *testing.T) {
	scratch := t.TempDir()
	dir, result := analyse(t, 0, analysis(t, skimAll), numbered(t, "a.root", 0, 3000), "--dry-run", everyCluster, "--scratch", scratch)
	if plan := result.Expect(t, 0).Stdout; !strings.Contains(plan, "3,000 events") || !strings.Contains(plan, "3 splits") {
		t.Errorf("the plan is\n%s", plan)
	}
	left, _ := os.ReadDir(scratch)
	if _, err := os.Stat(dir); err == nil || len(left) > 0 {
		t.Errorf("it left %s or %v", dir, left)
	}
}

// The fixture holds what earlier releases wrote, and what users' scripts therefore expect.
func TestHistogramsKeepTheirFormat(t *testing.T) {
	const text = "sample s = \"*\" scale 2\nvary up: x += 1\nhist h(2, 1, 3) = x\nhist plane(1, 0, 4, [0, 1, 4]) = x, x"
	dir := succeed(t, 0, analysis(t, text), numbered(t, "a.root", 0, 4))
	equal(t, "histograms.json", read(t, dir, "histograms.json"), read(t, testkit.Root(), "testdata", "formats", "histograms-v1.json"))
}

func TestAllRanksAddUpLargeHistograms(t *testing.T) {
	t.Parallel()
	folder := t.TempDir()
	file := func(name string, first, n int) {
		roottest.Write(t, filepath.Join(folder, name), 1, roottest.Scalar("x", root.Float64, roottest.Sequence(first, n)...))
	}
	file("a.root", 0, 150)
	file("b.root", 150, 3)
	a := analysis(t, `sample a = "a.root"; sample b = "b.root", "damaged.root"
vary w(i = 1 to 2): weight *= i
vary others(i = 1 to 118) for b: weight *= i
weight 0.1
hist h(1000, 0, 1000) = x`)
	check := func(dir string, events int) {
		t.Helper()
		want := make([]float64, 1000)
		for i := range events {
			want[i] = 0.2
		}
		equal(t, "the second member", histograms(t, dir)["h"].Variations["w_2"].bins(t), want)
	}
	dir := succeed(t, 0, a, folder, everyCluster)
	check(dir, 153)
	equal(t, "the tasks that add up", phase(t, dir, "sums").Total, 5+1+1)
	testkit.SameFiles(t, dir, succeed(t, 3, a, folder, everyCluster), "histograms.root", "cutflow.csv")

	file("b.root", 150, 2)
	testkit.Run(t, 0, "events", a, folder, damaged(t), "-o", dir, everyCluster, "--skip-bad").Expect(t, 3)
	check(dir, 152)
	equal(t, "the splits that were kept", phase(t, dir, "events").Reused, 150)
	parts, _ := os.ReadDir(filepath.Join(dir, ".terasweep", "parts"))
	equal(t, "the parts", len(parts), 152+2+5)
}
