package events_test

import (
	"math"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/terasweep/terasweep/internal/testkit"
)

// withUproot runs Python in a new folder, and returns that. There, write(name, Tree=dict(branch=values)) makes a file.
func withUproot(t *testing.T, program string) string {
	t.Helper()
	dir := t.TempDir()
	testkit.Python(t, `
import os, sys, numpy as np, uproot
os.chdir(sys.argv[1])
def write(name, **trees):
    with uproot.recreate(name) as f:
        for tree, columns in trees.items():
            columns = {k: np.asarray(v) for k, v in columns.items()}
            f.mktree(tree, {k: np.dtype((v.dtype, v.shape[1:])) for k, v in columns.items()}).extend(columns)
`+program, dir)
	return dir
}

func near(t *testing.T, what string, got, want float64) {
	t.Helper()
	if !(math.Abs(got-want) <= 1e-6*math.Abs(want)) {
		t.Errorf("%s is %v, want %v", what, got, want)
	}
}

const (
	hundredEvents = "luminosity 0.1 fb^-1\nsample mc = \"*.root\" xsec 1 pb"
	yield         = "\nhist h(1, 0, 2) = 1"
)

func yieldOf(t *testing.T, dir string) float64 { return histograms(t, dir)["h"].bins(t)[0] }

// The weights add up to 8 in all events, and to 4 in those with x > 2.
const simulation = `
events = dict(x=[1., 2, 3, 4], genWeight=[3., 1, -1, 5], sf=[.5] * 4)
write("whole.root", Events=events)
write("part.root", Events=events, Runs=dict(genEventCount=[15, 25], genEventSumw=[30., 50]))
write("runs.root", Runs=dict(genEventCount=[10], genEventSumw=[20.]))
write("unnamed.root", Events=dict(mine=[1., 3]))
for name in "atlas1.root", "atlas2.root":
    write(name, mini=dict(mcWeight=[1., 3], SumWeights=[40., 40]))
open("bad.root", "w").write("<html>")
`

func TestSimulationIsNormalisedToWhatWasGenerated(t *testing.T) {
	t.Parallel()
	dir := withUproot(t, simulation)
	paths := func(names string) (args []string) {
		for name := range strings.FieldsSeq(names) {
			args = append(args, filepath.Join(dir, name+".root"))
		}
		return args
	}
	for _, c := range []struct {
		text, files string
		want        float64
	}{
		{"\nweight genWeight * sf" + yield, "whole", 50},
		{"\nweight sf\ncut x > 2\nweight genWeight" + yield, "whole", 25},
		{"\ncut x > 3" + yield + "\nweight genWeight", "whole", 62.5},
		{"\nregion r:\n  define all = sf * genWeight\n  cut x > 3\n  hist h(1, 0, 2) = 1 weight all", "whole", 31.25},
		{"\nweight sign(genWeight)\ncut x > 3" + yield, "whole", 50},
		{"\nweight if x > 2 then 0.5 else 1" + yield, "whole", 75},
		{"\nweight genWeight" + yield, "part", 10},
		{yield, "part", 10},
		{"\nweight genWeight" + yield, "runs part", 8},
		{"\nweight genWeight" + yield, "part whole", 100 * 16. / 88},
		{"\nweight mcWeight" + yield, "atlas1 atlas2", 20},
		{" sumw mine\ncut mine > 2" + yield + "\nweight mine", "unnamed", 75},
		{" sumw 16\nweight genWeight" + yield, "part", 50},
	} {
		near(t, c.text+" on "+c.files, yieldOf(t, succeed(t, 0, analysis(t, hundredEvents+c.text), paths(c.files)...)), c.want)
	}
	for _, c := range [][3]string{
		{"\nweight mine", "unnamed", "the generator's weight or a scale factor"},
		{"\nweight sf", "whole", "the generator's weight or a scale factor"},
		{"\nweight if x > 2 then genWeight else sf", "whole", "not a factor of its own"},
		{"\nweight sign(genWeight)", "part", "holds a selection"},
		{" sumw 16\nweight genWeight", "whole bad", "stated sumw includes"},
	} {
		out, result := analyse(t, 0, analysis(t, hundredEvents+c[0]+yield), append(paths(c[1]), "--skip-bad")...)
		result.Expect(t, 2, c[2])
		requireNoResults(t, out)
	}

	stated := succeed(t, 0, analysis(t, hundredEvents+" sumw 16\nweight mine\nskim \"s.root\": mine"), paths("unnamed")...)
	_, result := analyse(t, 0, analysis(t, hundredEvents+" sumw mine\nweight mine"), filepath.Join(stated, "mc", "s.root"))
	result.Expect(t, 2, "holds a selection")

	skimmer := analysis(t, "weight genWeight * sf\ncut x > 2\nskim \"all.root\": *\nskim \"few.root\": x, weight")
	for files, want := range map[string]float64{"whole": 25, "part runs": 2} {
		skims := succeed(t, 0, skimmer, paths(files)...)
		again := succeed(t, 0, analysis(t, hundredEvents+"\nweight genWeight * sf"+yield), filepath.Join(skims, "all.root"))
		near(t, "the skim of "+files, yieldOf(t, again), want)
		halved := succeed(t, 0, analysis(t, "weight weight\nweight 0.5\nskim \"s.root\": *, weight"), filepath.Join(skims, "few.root"))
		again = succeed(t, 0, analysis(t, hundredEvents+"\nweight weight"+yield), filepath.Join(halved, "s.root"))
		near(t, "the skim of the skim of "+files, yieldOf(t, again), want/2)
	}
}

func TestNanoAODIsNormalisedToItsRuns(t *testing.T) {
	t.Parallel()
	file := testkit.Data(t, "events/nano_dy.root")
	want, err := strconv.ParseFloat(strings.TrimSpace(testkit.Python(t, `
import sys, uproot
f = uproot.open(sys.argv[1])
print(100 * f["Events/genWeight"].array(library="np").sum(dtype="f8") / f["Runs/genEventSumw_"].array(library="np").sum())`, file)), 64)
	if err != nil {
		t.Fatal(err)
	}
	near(t, "the yield", yieldOf(t, succeed(t, 0, analysis(t, hundredEvents+"\nweight genWeight"+yield), file)), want)
}
