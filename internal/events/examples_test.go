package events_test

import (
	"fmt"
	"math"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/terasweep/terasweep/internal/testkit"
)

func TestADLQueriesMatchInEveryBin(t *testing.T) {
	data := testkit.Data(t, "events")
	expected := readJSON[struct {
		Files map[string]struct {
			Btag       string `json:"btag_branch"`
			Histograms map[string]contents
		}
	}](t, data, "adl-expected.json").Files
	expected["cms2012_singlemu_1000_root640.root"] = expected["cms2012_singlemu_1000.root"]
	pairs := analysis(t, "cut Q1 != Q2\nhist dimuon(120, 0, 120) = mass(pxpypze(px1, py1, pz1, E1), pxpypze(px2, py2, pz2, E2))")
	for name, file := range expected {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			path, args := pairs, []string{filepath.Join(data, name), everyCluster}
			if strings.Contains(name, "rntuple") {
				path = analysis(t, "hist dimuon(120, 0, 120) = mass(combinations(Muon, 2) where charge == 0)")
			} else if file.Btag != "" {
				path, args = example("adl"), append(args, "--set", "btag="+file.Btag)
			}
			one, three := succeed(t, 1, path, args...), succeed(t, 3, path, args...)
			testkit.SameFiles(t, one, three, "histograms.root", "histograms.json", "cutflow.csv")
			all := histograms(t, three)
			for key, want := range file.Histograms {
				got := all[key]
				equal(t, key, append(got.bins(t), got.Underflow, got.Overflow, float64(got.Entries)), append(want.bins(t), want.Underflow, want.Overflow, float64(want.Entries)))
				if math.Abs(got.Sum-want.Sum) > 1e-9*math.Abs(want.Sum) {
					t.Errorf("%s adds up to %v, want %v", key, got.Sum, want.Sum)
				}
			}
		})
	}
}

func TestClosestApproachFindsTheMassThatWentIn(t *testing.T) {
	t.Parallel()
	for _, mass := range []float64{0.4976, 0.8512} {
		dir := succeed(t, 0, example("neutral"), synth(t, "--events=10000", "--data-only", fmt.Sprint("--neutral-mass=", mass)))
		counts := histograms(t, dir)["neutral_mass"].bins(t)
		peak := slices.Index(counts, slices.Max(counts))
		var sum, total float64
		for bin := peak - 8; bin <= peak+8; bin++ {
			sum, total = sum+counts[bin]*(0.25+(float64(bin)+0.5)/400), total+counts[bin]
		}
		if t.Logf("%g GeV went in, and %g pairs give %.4f", mass, total, sum/total); math.Abs(sum/total-mass) > 0.001 || total < 1500 {
			t.Error("the peak is missing or misplaced")
		}
	}
}

func python(t *testing.T, script string, args ...string) {
	t.Helper()
	cmd := exec.Command(testkit.Peer(t, "python"), append([]string{filepath.Join("testdata", script)}, args...)...)
	t.Log(testkit.Finish(t, cmd).Expect(t, 0).Stdout)
}

func TestSingleTopEqualsAPlainLoopOverUproot(t *testing.T) {
	t.Parallel()
	files := synth(t, "--events=4000", "--cluster=300", "--files=2")
	dir := succeed(t, 0, example("single-top"), files, everyCluster, "--threads=1")
	testkit.SameFiles(t, dir, succeed(t, 3, example("single-top"), files, everyCluster), "histograms.root", "histograms.json", "cutflow.csv", "data", "ttbar")
	python(t, "single_top.py", files, dir)
	page := read(t, dir, "report.html")
	for _, phrase := range []string{"Top candidate", "statistics and variations", "single_top", "jes_down", "three jets"} {
		if !strings.Contains(page, phrase) {
			t.Errorf("the report lacks %q", phrase)
		}
	}
}

func TestFourLeptonsEqualAPlainLoopOverUproot(t *testing.T) {
	t.Parallel()
	files, _ := filepath.Glob(testkit.Data(t, "events/data_*.4lep.root"))
	python(t, "four_leptons.py", append([]string{succeed(t, 0, example("four-leptons"), files...)}, files...)...)
}

func TestTenVariationsEqualTenRuns(t *testing.T) {
	t.Parallel()
	const selection = `
object jets = j in Jet where j.pt > 30 and all(dR(j, m) > 0.4 for m in Muon)
weight genWeight
cut count(jets) >= 3
hist top(50, 0, 500) = mass(argmin(combinations(jets, 3), abs(mass - 172.5)))
hist jet_pt(50, 0, 500) = jets.pt`
	file := filepath.Join(synth(t, "--events=4000"), "ttbar.root")
	change := func(i int) string {
		return fmt.Sprintf("Jet.pt *= %g, weight *= %g\n", 0.91+0.02*float64(i), 1+0.1*float64(i%2))
	}
	var all string
	for i := range 10 {
		all += fmt.Sprintf("vary v%d: %s", i, change(i))
	}
	together := histograms(t, succeed(t, 0, analysis(t, all+selection), file))
	for i := range 10 {
		for name, alone := range histograms(t, succeed(t, 0, analysis(t, "calibrate "+change(i)+selection), file)) {
			equal(t, fmt.Sprint(name, " in variation ", i), together[name].Variations[fmt.Sprint("v", i)], alone)
			if slices.Equal(alone.bins(t), together[name].bins(t)) {
				t.Errorf("variation %d leaves %s as it is", i, name)
			}
		}
	}
}

// cernROOT runs one of ROOT's programs, which must not complain, and returns what it prints. It installs ROOT if need be.
func cernROOT(t *testing.T, program string, args ...string) string {
	prefix := testkit.Finish(t, exec.Command(filepath.Join(testkit.Root(), "scripts", "cern-root.sh"))).Expect(t, 0).Stdout
	bin := filepath.Join(strings.TrimSpace(prefix), "bin")
	cmd := exec.Command(filepath.Join(bin, program), args...)
	cmd.Env = append(cmd.Environ(), "PATH="+bin+":/usr/bin:/bin")
	result := testkit.Finish(t, cmd).Expect(t, 0)
	for line := range strings.Lines(result.Stderr) {
		if !strings.HasPrefix(line, "Info in") {
			t.Errorf("%s: %s", program, line)
		}
	}
	return strings.TrimSpace(result.Stdout)
}

// runROOT ends a macro in 0, since its last value is ROOT's exit status.
func runROOT(t *testing.T, macro string) string {
	return cernROOT(t, "root", "-l", "-b", "-q", "-e", macro+" 0;")
}

func TestROOTOpensAndMergesTheResults(t *testing.T) {
	testkit.Long(t)
	dir := succeed(t, 0, example("single-top"), synth(t, "--events=8000", "--cluster=500"), everyCluster)
	merge := func(files ...string) string {
		merged := temp(t, "merged.root")
		cernROOT(t, "hadd", append([]string{merged}, files...)...)
		return merged
	}
	hists, skim, empty := filepath.Join(dir, "histograms.root"), filepath.Join(dir, "ttbar", "signal.root"), filepath.Join(dir, "z_jets", "signal.root")
	got := runROOT(t, fmt.Sprintf(`TFile h(%q), s(%q); auto mass = h.Get<TH1D>("ttbar/w_mass"); auto tree = s.Get<TTree>("Events");
printf("%%.6f %%.0f %%lld %%lld\n", mass->GetBinContent(9), h.Get<TH2D>("w_against_top")->GetEntries(), tree->GetEntries(), tree->Draw("jets_pt", "jets_pt > 30", "goff"));`,
		merge(hists, hists), merge(empty, skim, skim)))
	all := histograms(t, dir)
	mass := all["w_mass"].Samples["ttbar"]
	equal(t, "what ROOT reads", got, fmt.Sprintf("%.6f %d %d %d", 2*mass.bins(t)[8], 2*all["w_against_top"].Entries, 2*mass.Entries, 2*3*mass.Entries))
}
