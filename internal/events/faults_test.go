package events_test

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"unicode/utf16"

	"github.com/terasweep/terasweep/internal/format/root"
	"github.com/terasweep/terasweep/internal/format/root/roottest"
	"github.com/terasweep/terasweep/internal/testkit"
)

// numbered writes a file whose branch x counts up from first.
func numbered(t testing.TB, name string, first, n int, others ...roottest.Branch) string {
	return roottest.Write(t, temp(t, name), 1000, append(others, roottest.Scalar("x", root.Float64, roottest.Sequence(first, n)...))...)
}

func skimmed(t testing.TB, dir string) map[string][]float64 {
	return roottest.Read(t, filepath.Join(dir, "s.root"))
}

const skimAll = "hist x(10, 0, 10) = x\nskim \"s.root\": *"

func TestSkimKeepsTheEventsOfAFileThatLacksAnUnusedBranch(t *testing.T) {
	a, b := numbered(t, "a.root", 0, 2, roottest.Scalar("extra", root.Int32, 7, 8)), numbered(t, "b.root", 2, 3)
	dir, result := analyse(t, 0, analysis(t, skimAll), a, b)
	result.Expect(t, 0, "s.root leaves out extra")
	equal(t, "the skim", skimmed(t, dir), map[string][]float64{"x": {0, 1, 2, 3, 4}})
	dir = succeed(t, 0, analysis(t, `skim "s.root": x, e = extra default -0.5`), b, a)
	equal(t, "the skim with a default", skimmed(t, dir)["e"], []float64{-0.5, -0.5, -0.5, 7, 8})
}

func TestCutOnATriggerThatOneFileLacks(t *testing.T) {
	a := numbered(t, "a.root", 0, 2, roottest.Scalar("HLT_A", root.Bool, 0, 1))
	b := numbered(t, "b.root", 2, 2, roottest.Scalar("HLT_B", root.Bool, 1, 0))
	dir, result := analyse(t, 0, analysis(t, "cut HLT_A\n"+skimAll), a, b)
	result.Expect(t, 2, "a.events:1:5: there is no branch or name HLT_A; did you mean HLT_B?", "b.root", `write "default"`)
	requireNoResults(t, dir)
	dir, result = analyse(t, 0, analysis(t, "cut HLT_A default false or HLT_B default false or HLT_C default false\n"+skimAll), a, b)
	result.Expect(t, 0, "a.events:1:51: every file takes the default")
	equal(t, "the warnings of defaults", strings.Count(result.Stderr, "takes the default"), 1)
	equal(t, "the skim", skimmed(t, dir)["x"], []float64{1, 2})
}

func TestSkimOfNothingHasItsTree(t *testing.T) {
	dir := succeed(t, 0, analysis(t, "cut x < 0\n"+skimAll), numbered(t, "a.root", 0, 5))
	equal(t, "the skim", skimmed(t, dir), map[string][]float64{"x": {}})
}

func TestSkimKeepsTheOrderOfFourClustersOnTwoRanks(t *testing.T) {
	t.Parallel()
	dir := succeed(t, 2, analysis(t, skimAll), numbered(t, "a.root", 0, 4000), everyCluster)
	equal(t, "the splits", phase(t, dir, "events").Total, 4)
	equal(t, "the skim", skimmed(t, dir)["x"], roottest.Sequence(0, 4000))
}

func TestCutOnAVariedColumnAndThenSkim(t *testing.T) {
	dir := succeed(t, 0, analysis(t, "vary shift up: x += 2; down: x -= 2\ncut high: x >= 6\n"+skimAll), numbered(t, "a.root", 0, 10))
	equal(t, "the skim", skimmed(t, dir)["x"], []float64{6, 7, 8, 9})
	for _, row := range []string{",nominal,,high,4,4,2\n", ",shift_up,,high,6,", ",shift_down,,high,2,"} {
		if cutflow := read(t, dir, "cutflow.csv"); !strings.Contains(cutflow, row) {
			t.Errorf("the cutflow lacks %q:\n%s", row, cutflow)
		}
	}
}

func requireNoResults(t *testing.T, dir string) {
	t.Helper()
	if _, err := os.Stat(filepath.Join(dir, "histograms.root")); err == nil {
		t.Error("there are results")
	}
}

// damaged returns a file of 0 to 2999 whose last basket is corrupt.
func damaged(t *testing.T) string {
	path := numbered(t, "damaged.root", 0, 3000)
	_, tree := roottest.Open(t, path)
	basket, content := tree.Branches[0].Baskets[2], []byte(read(t, path))
	content[basket.Offset+int64(basket.Length)-100] ^= 0x10
	return write(t, path, string(content))
}

func TestSkippingEveryInputIsAFailure(t *testing.T) {
	a := analysis(t, skimAll)
	dir, result := analyse(t, 0, a, write(t, temp(t, "a.root"), "<html>"), temp(t, "gone.root"), "--skip-bad")
	result.Expect(t, 2, "a.root: not a ROOT file", "gone.root: no such file", "no input could be read")
	requireNoResults(t, dir)
	dir, result = analyse(t, 0, a, damaged(t), "--skip-bad")
	result.Expect(t, 1, "damaged.root", "no input could be read")
	requireNoResults(t, dir)
}

func TestEmptyTreeBeforeAFullOne(t *testing.T) {
	bare := roottest.Write(t, temp(t, "bare.root"), 1, roottest.Scalar("other", root.Int32))
	dir := succeed(t, 0, analysis(t, skimAll), bare, numbered(t, "empty.root", 0, 0), numbered(t, "full.root", 5, 2))
	equal(t, "the skim", skimmed(t, dir)["x"], []float64{5, 6})
	equal(t, "the skim of no events", skimmed(t, succeed(t, 0, analysis(t, skimAll), numbered(t, "empty.root", 0, 0)))["x"], []float64{})
	_, result := analyse(t, 0, analysis(t, skimAll), bare)
	result.Expect(t, 2, "there is no branch or name x")
}

func TestSkimOver2GB(t *testing.T) {
	testkit.Long(t)
	const events, columns = 3_000_000, 110
	text := `skim "s.root": x`
	for i := range columns { // sines do not compress
		text += fmt.Sprintf(", c%d = sin(x + %d)", i, i)
	}
	skim := filepath.Join(succeed(t, 0, analysis(t, text), numbered(t, "a.root", 0, events)), "s.root")
	if info, err := os.Stat(skim); err != nil || info.Size() < 1<<31+1<<27 {
		t.Fatalf("the skim is too small to test anything: %v, %v", info, err)
	}
	equal(t, "what uproot reads", strings.TrimSpace(testkit.Python(t, `
import sys, numpy, uproot
a = uproot.open(sys.argv[1])["Events"].arrays(["x", "c109"], library="np")
print(numpy.array_equal(a["x"], numpy.arange(3e6)), numpy.allclose(a["c109"], numpy.sin(a["x"] + 109)))`, skim)), "True True")
	equal(t, "what ROOT reads", runROOT(t, fmt.Sprintf(`TFile f(%q); printf("%%lld\n", f.Get<TTree>("Events")->GetEntries("abs(c109 - sin(Entry$ + 109)) < 1e-8"));`, skim)), "3000000")
}

func TestCorruptFileIsNamedAndNeverCountedInPart(t *testing.T) {
	t.Parallel()
	a, good, bad := analysis(t, skimAll), numbered(t, "good.root", 0, 3), damaged(t)
	dir, result := analyse(t, 2, a, bad, good, everyCluster)
	result.Expect(t, 1, "damaged.root", "branch x, near entry 2000: corrupt", "--skip-bad")
	equal(t, "the errors", strings.Count(result.Stderr, "corrupt"), 1)
	requireNoResults(t, dir)

	content := read(t, good)
	cut := write(t, temp(t, "cut.root"), content[:len(content)-50])
	_, result = analyse(t, 0, a, good, cut)
	result.Expect(t, 2, "cut.root: truncated", "--skip-bad")

	dir, result = analyse(t, 0, a, bad, good, cut, everyCluster, "--skip-bad")
	result.Expect(t, 3, "damaged.root: branch x", "cut.root: truncated", "2 of 3 files were left out")
	out := readJSON[output](t, dir, "histograms.json")
	equal(t, "the entries and the skipped files", []int{out.Histograms["x"].Entries, len(out.Skipped)}, []int{3, 2})
	equal(t, "the skim", skimmed(t, dir)["x"], []float64{0, 1, 2})
}

func TestBadUsageIsRefusedBeforeAnyWork(t *testing.T) {
	t.Parallel()
	file, samples := numbered(t, "a.root", 0, 3), "sample one = \"a*\"\nsample two = \"*a.root\", \"c*\"\n"
	for _, c := range []struct {
		text string
		args []string
		want string
	}{
		{"\n  hist h(1, 0, 1) = x +* 2", nil, "a.events:2:24: expected a value, found \"*\"\n    hist h(1, 0, 1) = x +* 2\n                         ^"},
		{"param low = 1", []string{"--set", "lwo=2"}, "--set: the analysis has no param lwo; did you mean low?"},
		{"param low = 1", []string{"--set", "low=1,5"}, "write decimals with a point"},
		{"", []string{"--set", "low"}, "write NAME=VALUE"},
		{"", []string{"--tree", "events2"}, `a.root: it has no tree "events2", only Events`},
		{"", []string{"gone.root"}, "gone.root: no such file"},
		{"", []string{"--split-size", "-1"}, "--split-size"},
		{"", []string{"--mapper", "cat"}, "the mapper would get nothing"},
		{"", []string{"--reducer", "cat"}, "the reducer would get nothing"},
		{samples, nil, "belongs to both one and two"},
		{`sample two = "c*"`, nil, "matches no sample"},
		{"sample `../up` = \"*\"", nil, "no space, slash"},
		{`skim "../up.root": x`, nil, "a plain name"},
	} {
		dir, result := analyse(t, 0, analysis(t, c.text), append(c.args, file)...)
		result.Expect(t, 2, c.want)
		requireNoResults(t, dir)
	}
	_, result := analyse(t, 0, file, file)
	result.Expect(t, 2, "name the analysis first")
}

func TestRealFilesThatCannotBeReadInFull(t *testing.T) {
	t.Parallel()
	delphes := testkit.Data(t, "events/uproot-issue513.root")
	dir := succeed(t, 0, analysis(t, "hist tracks(50, 0, 50) = count(Track)"), delphes)
	equal(t, "the events", histograms(t, dir)["tracks"].Entries, 10)
	_, result := analyse(t, 0, analysis(t, "hist n(50, 0, 50) = Track.Particle default 0"), delphes)
	result.Expect(t, 2, "a.events:1:27: branch Track.Particle has the type TRef, which cannot be read")

	rntuple := testkit.Data(t, "events/ntuples/nano_dy_rntuple.root")
	listing := strings.Join(strings.Fields(testkit.Run(t, 0, "branches", testkit.Data(t, "events/PHYSLITE_example.root"), rntuple).Expect(t, 0).Stdout), " ")
	for _, phrase := range []string{"CollectionTree: TTree, 100 entries", "AnalysisJetsAuxDyn.NumTrkPt500 int32[][]", "cannot be read", "Events: RNTuple, 40 entries", "Jet_pt float32[nJet]"} {
		if !strings.Contains(listing, phrase) {
			t.Errorf("the listing lacks %q", phrase)
		}
	}
}

func TestSkimOfEverythingEqualsItsInput(t *testing.T) {
	t.Parallel()
	for _, name := range []string{"NanoAODv5_sample.root", "data_D.4lep.root", "uproot-HZZ.root"} {
		file := testkit.Data(t, "events/"+name)
		got := skimmed(t, succeed(t, 0, analysis(t, `skim "s.root": *`), file, everyCluster))
		for branch, want := range roottest.Read(t, file) {
			if slices.Compare(got[branch], want) != 0 {
				t.Errorf("%s: the skim's %s differs", name, branch)
			}
		}
	}
}

func TestAnalysisSavedInOtherWays(t *testing.T) {
	t.Parallel()
	const text = "# Énergie\nregion r:\n  cut x > 1 and x <= 8\n  hist h(5, 0, 10) \"énergie\" = x\n"
	file := numbered(t, "a.root", 0, 10)
	wide := []byte{0xff, 0xfe}
	for _, unit := range utf16.Encode([]rune(text)) {
		wide = append(wide, byte(unit), byte(unit>>8))
	}
	for _, form := range []string{
		text, string(wide), "\ufeff" + strings.ReplaceAll(text, "\n", "\r\n\r\n"), strings.ReplaceAll(text, "  ", "\t"),
		strings.NewReplacer("region", "Region", "cut x", "CUT X", " and ", " && ", "<=", "≤", "\"é", "“é", "e\"", "e”").Replace(text),
		strings.NewReplacer("É", "\xc9", "é", "\xe9").Replace(text),
	} {
		equal(t, fmt.Sprintf("the result of %q", form), histograms(t, succeed(t, 0, analysis(t, form), file))["h"].bins(t), []float64{0, 2, 2, 2, 1})
	}
}

func TestUsersTextStaysText(t *testing.T) {
	const markup = "<img src=x onerror=alert(1)>"
	dir := succeed(t, 0, analysis(t, fmt.Sprintf("cut \"=1+1\": x > 0\ncut %q: x > 1\nhist h(1, 0, 1) %[1]q = x\nhist g(1, 0, 1, 1, 0, 1) %[1]q = x, x", markup)), numbered(t, markup+".root", 0, 3))
	if strings.Contains(read(t, dir, "report.html"), "<img src=x") {
		t.Error("the report has the user's markup")
	}
	if slices.Contains(strings.Split(read(t, dir, "cutflow.csv"), ","), "=1+1") {
		t.Error("the cutflow has a formula")
	}
}

func TestAFailedWriteIsNoBadInput(t *testing.T) {
	t.Parallel()
	dir := temp(t, "out")
	run := testkit.Command(t, 0, "events", analysis(t, `skim "s.root": y = sin(x)`), numbered(t, "large.root", 0, 100_000), numbered(t, "small.root", 0, 3), "--skip-bad", "-o", dir)
	limited := exec.Command("sh", append([]string{"-c", `ulimit -f 400; exec "$@"`, "sh"}, run.Args...)...)
	limited.Env = run.Env
	result := testkit.Finish(t, limited).Expect(t, 1, "cannot write to", "file too large")
	equal(t, "a file being left out", strings.Contains(result.Stderr, "none of its events"), false)
	requireNoResults(t, dir)
}

func TestTheAnalysisIsNeverReplaced(t *testing.T) {
	file := numbered(t, "a.root", 0, 3)
	dir := succeed(t, 0, analysis(t, "emit x"), file, "--reducer", "echo emit x")
	path := filepath.Join(dir, "output.txt")
	testkit.Run(t, 0, "events", path, file, "-o", dir, "--force").Expect(t, 2, "an input")
	equal(t, "the analysis", read(t, path), "emit x\n")
}
