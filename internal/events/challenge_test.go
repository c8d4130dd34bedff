package events_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/terasweep/terasweep/internal/format/root"
	"github.com/terasweep/terasweep/internal/format/root/roottest"
	"github.com/terasweep/terasweep/internal/testkit"
)

func fixture(name string) string {
	return filepath.Join(testkit.Root(), "internal", "format", "root", "testdata", name)
}

func TestTopPairsEqualUprootAndAwkward(t *testing.T) {
	t.Parallel()
	files := synth(t, "--challenge", "--events=8000", "--cluster=700", "--files=2")
	dir := succeed(t, 0, example("top-pairs"), files, everyCluster, "--threads=1")
	testkit.SameFiles(t, dir, succeed(t, 3, example("top-pairs"), files, everyCluster),
		"histograms.root", "histograms.json", "cutflow.csv", "workspace.json", "ttbar", "jet_stream", "muon_stream")
	python(t, "top_pairs.py", files, dir)
}

func TestAnRNTupleGivesWhatItsTreeDoesWhereverItLies(t *testing.T) {
	t.Parallel()
	tree, ntuple := testkit.Data(t, "events/nano_dy.root"), testkit.Data(t, "events/ntuples/nano_dy_rntuple.root")
	a := analysis(t, "sample dy = \"*\" scale 2\n"+strings.ReplaceAll(read(t, example("adl")), "Jet_btag #", "Jet_btagDeepB #")+"\nemit event, HLT_IsoMu24, Muon.*")
	want := succeed(t, 0, a, tree)
	web := httptest.NewServer(http.FileServer(http.Dir(filepath.Dir(ntuple))))
	defer web.Close()
	for _, path := range []string{ntuple, web.URL + "/nano_dy_rntuple.root"} {
		testkit.SameFiles(t, want, succeed(t, 0, a, path), "histograms.root", "output.txt")
	}
	server, dir := xrootd(t, "", ntuple)
	testkit.SameFiles(t, want, succeed(t, 0, a, "root://"+server+"/"+dir+"/nano_dy_rntuple.root"), "histograms.root", "output.txt")
}

func TestADamagedPageNamesTheFileAndTheField(t *testing.T) {
	t.Parallel()
	_, tree := roottest.Open(t, fixture("ntuple.root"))
	content := []byte(read(t, fixture("ntuple.root")))
	for _, b := range tree.Branches {
		if b.Name == "half" {
			content[b.Baskets[1].Offset] ^= 4
		}
	}
	damaged := write(t, temp(t, "damaged.root"), string(content))
	_, result := analyse(t, 0, analysis(t, "emit half"), damaged, everyCluster)
	result.Expect(t, 1, "damaged.root[76:150]", "field half", "fails its checksum")
	_, result = analyse(t, 0, analysis(t, fmt.Sprintf("friend \"Events\" in %q\nemit half", damaged)), numbered(t, "a.root", 0, 150))
	result.Expect(t, 1, "its friend in "+damaged+": field half")
	equal(t, "another field", emitted(t, "cut narrow > 18.4\nemit event", damaged, everyCluster), "-148000000000000 -149000000000000")
}

func TestParquetHoldsEveryType(t *testing.T) {
	t.Parallel()
	dir := withUproot(t, `
import awkward as ak
columns = {kind: np.array([1, -2, 3] * 7).astype(kind) for kind in "bool int8 uint8 int16 uint16 int32 uint32 int64 uint64 float32 float64".split()}
columns |= dict(text=["a", "", "é"] * 7, Jet=ak.zip(dict(pt=[[], [1.5, 2.5], [3.5]] * 7, ok=[[], [True, False], [True]] * 7)))
with uproot.recreate("a.root") as file:
    file.mktree("Events", {name: ak.Array(column).type.content for name, column in columns.items()}).extend(columns)`)
	out := succeed(t, 0, analysis(t, "skim \"all.parquet\": *\ncut false\nskim \"none.parquet\": *"), filepath.Join(dir, "a.root"))
	testkit.Python(t, `
import sys, awkward as ak, pyarrow.parquet as pq, uproot
want, got, none = uproot.open(sys.argv[1])["Events"].arrays(), pq.read_table(sys.argv[2] + "/all.parquet"), pq.read_table(sys.argv[2] + "/none.parquet")
assert got.to_pylist() == want.to_list(), got
assert all(ak.from_arrow(got)[name].type == want[name].type for name in want.fields), got.schema
assert len(none) == 0 and none.schema == got.schema`, filepath.Join(dir, "a.root"), out)
}

func TestFriendsAddBranches(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	if err := os.Mkdir(filepath.Join(dir, "scores"), 0o777); err != nil {
		t.Fatal(err)
	}
	roottest.Write(t, filepath.Join(dir, "a.root"), 2, roottest.Scalar("x", root.Int32, 1, 2, 3), roottest.List("Jet_pt", []float64{5, 6}, nil, []float64{7}))
	friend := func(last float64, scores ...[]float64) {
		roottest.Write(t, filepath.Join(dir, "scores", "a.root"), 1, roottest.List("Jet_score", scores...), roottest.Scalar("x", root.Float64, []float64{8, 9, last}[:len(scores)]...))
	}
	a := analysis(t, fmt.Sprintf("friend \"Events\" in \"{dir}/scores/{name}\"\nfriend \"Events\" in %q\nemit x, Events.x, sum((Jet where score > 0).pt), half", fixture("ntuple-plain.root")))
	out := temp(t, "out")
	for _, last := range []float64{10, 11} { // a new friend makes a run of the same folder start again
		friend(last, []float64{0, 1}, nil, []float64{1})
		testkit.Run(t, 0, "events", a, dir, "-o", out, everyCluster).Expect(t, 0)
		equal(t, "the text", strings.Join(strings.Fields(read(t, out, "output.txt")), " "), fmt.Sprint("1 8 6 -0.25 2 9 0 0 3 ", last, " 7 0.25"))
	}
	twoTrees := filepath.Join(withUproot(t, `write("a.root", Events=dict(x=[1, 2]), Scores=dict(score=[5, 6]))`), "a.root")
	equal(t, "a friend in the same file", emitted(t, "friend \"Scores\"\nemit x + score", twoTrees), "6 8")
	friend(0, nil, nil)
	_, result := analyse(t, 0, a, dir)
	result.Expect(t, 2, "its friend in "+filepath.Join(dir, "scores", "a.root"), "it has 2 entries")
	_, result = analyse(t, 0, analysis(t, "friend \"Events\" in \"{dir}/gone/{stem}_x.root\"\nemit x"), filepath.Join(dir, "a.root"))
	result.Expect(t, 2, "gone/a_x.root")
}

// There are enough events for several heaps on disk, and numbers that no float tells apart.
func TestARepeatedEventCountsWhereItFirstStands(t *testing.T) {
	t.Parallel()
	dir := withUproot(t, `
for name, numbers in dict(a=np.arange(0, 1_500_000, 2), b=np.arange(0, 1_500_000, 3), mc=np.zeros(5, int)).items():
    write(name + ".root", Events=dict(run=(numbers % 5).astype("u4"), event=(numbers // 5 + 2**60).astype("u8")))`)
	text := "sample a = \"a.root\" data\nsample b = \"b.root\" data\nsample mc = \"mc.root\"\ncut unique(run, event)\nhist h(1, 0, 5) = run"
	samples := histograms(t, succeed(t, 0, analysis(t, text), dir))["h"].Samples
	equal(t, "the events", []int{samples["a"].Entries, samples["b"].Entries, samples["mc"].Entries}, []int{750_000, 250_000, 5})
}

func TestCorrectionsInAnAnalysis(t *testing.T) {
	t.Parallel()
	file := numbered(t, "a.root", 0, 3)
	nodes := filepath.Join(testkit.Root(), "internal", "format", "correction", "testdata", "nodes.json")
	header := fmt.Sprintf(`correction strict = %q "edges_error"
correction by = %[1]q "categories"
correction line = %[2]q "line"; correction spread = %[2]q "line" errors; correction plane = %[2]q "plane"; correction cube = %[2]q "cube"
`, nodes, fixture("objects.root"))
	equal(t, "the values", emitted(t, header+`emit if x < 2 then strict(4 * x) else 0, x < 2 and strict(4 * x) > 2, strict(x / x),
		by(if x == 1 then "up" else "down", 0, x), line(5 * x), spread(x), plane(x, 2.5 - x), cube(0, x, 0)`, file),
		"1 0 nan 0.5 7 5 6 0 3 1 2 1.5 2 2 0 8 0 0 2 0.5 2 2 5 8")
	for text, want := range map[string]string{
		"calibrate x = strict(4 * x)\ncut x < 2\nemit x": "at entry 2",
		"emit strict(4 * x)":                             "at entry 2: the input x of the correction edges_error is 8, outside its bins from -1 up to 8",
		`emit by("upp", 0, x)`:                           `the input s of the correction categories is "upp", and its categories are up, down`,
		`emit by("down", x / 2, x)`:                      "at entry 1: the input n of the correction categories is 0.5, and must be a whole number",
	} {
		_, result := analyse(t, 0, analysis(t, header+text), file)
		result.Expect(t, 1, "a.root", want)
	}
	for text, want := range map[string]string{
		"emit by(x)":                                         "by takes 3 arguments (s, n, x), not 1",
		`correction c = "gone.json" "c"`:                     "gone.json: no such file",
		`cut certified("a.events", x, x)`:                    "a list of certified runs is JSON such as",
		fmt.Sprintf(`correction c = %q "edges_eror"`, nodes): "did you mean edges_error?",
	} {
		_, result := analyse(t, 0, analysis(t, header+text), file)
		result.Expect(t, 2, want)
	}

	a, out := analysis(t, `cut certified("golden.json", 1, x)`+"\nemit x"), temp(t, "out")
	for _, block := range []string{"1", "2"} { // a changed list makes a run of the same folder start again
		write(t, filepath.Join(filepath.Dir(a), "golden.json"), "\ufeff{\"1\":\r\n[["+block+", "+block+"]]}")
		testkit.Run(t, 0, "events", a, file, "-o", out).Expect(t, 0)
		equal(t, "the certified events", read(t, out, "output.txt"), block+"\n")
	}
}

func TestARealHistogramEqualsItsJSON(t *testing.T) {
	t.Parallel()
	dir := testkit.Data(t, "events/corrections")
	text := fmt.Sprintf(`correction h = %q "scalefactors_Tight_Electron"
correction j = %q "scalefactors_Tight_Electron"
define eta = (x %% 60 - 30) / 10
define pt = floor(x / 60) * 5
hist ratio([0, 0.9999999, 1.0000001, 2]) = h(eta, pt) / j(min(max(eta, -2.5), 2.49), min(max(pt, 10), 499))`, filepath.Join(dir, "testSF2d.histo.root"), filepath.Join(dir, "testSF2d.corr.json.gz"))
	equal(t, "the ratios", histograms(t, succeed(t, 0, analysis(t, text), numbered(t, "a.root", 0, 6600)))["ratio"].bins(t), []float64{0, 6600, 0})
}

func TestFamiliesAndReplacements(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	for name, events := range map[string]int{"a": 1, "b": 10, "other": 4} {
		roottest.Write(t, filepath.Join(dir, name+".root"), 9, roottest.Scalar("x", root.Float64, make([]float64, events)...))
	}
	h := histograms(t, succeed(t, 0, analysis(t, `sample a = "a.root"; sample b = "b.root"; sample other = "other.root" replaces a in model
group both = a, b
vary sum(i = 3 to 4) for a: weight *= 1 + i
vary widest(i = 0 to 2) envelope for both: weight *= i + 0.5
hist h(1, 0, 1) = x`), dir))["h"]
	for name, want := range map[string]float64{"model": 14, "sum_3": 14, "sum_up": 16, "sum_down": 6, "widest_up": 27.5, "widest_down": 5.5} {
		equal(t, name, h.Samples["both"].Variations[name].bins(t), []float64{want})
	}
	equal(t, "the nominal", append(h.bins(t), float64(len(h.Samples))), []float64{11, 1})
}

func TestACorrectionSparesTheEventsThatAreCutBeforeItIsUsed(t *testing.T) {
	nodes := filepath.Join(testkit.Root(), "internal", "format", "correction", "testdata", "nodes.json")
	file := numbered(t, "a.root", 0, 3, roottest.List("Jet_pt", []float64{0}, []float64{4, 0}, []float64{8}))
	text := fmt.Sprintf("correction strict = %q \"edges_error\"\ncalibrate Jet.pt = strict(pt)\ncut x < 2\nemit Jet.pt", nodes)
	equal(t, "the values", emitted(t, text, file), "1 3,1")
}

func TestAnInputThatHoldsACorrectionStillCounts(t *testing.T) {
	t.Parallel()
	dir := withUproot(t, `
write("a.root", Events=dict(x=[1]))
write("b.root", Events=dict(x=[2]))
with uproot.update("b.root") as both, uproot.recreate("c.root") as alone:
    both["h"] = alone["h"] = np.array([5.0]), np.array([0.0, 9.0])`)
	text := fmt.Sprintf("correction b = %q \"h\"\ncorrection c = %q \"h\"\nemit x * b(x) * c(x)", filepath.Join(dir, "b.root"), filepath.Join(dir, "c.root"))
	equal(t, "the values", emitted(t, text, dir), "25 50")
}

func TestWeightsAndVariationsThatNameSamples(t *testing.T) {
	dir := t.TempDir()
	for name, branch := range map[string]string{"data": "x", "fakes": "rate", "top": "top_weight"} {
		roottest.Write(t, filepath.Join(dir, name+".root"), 9, roottest.Scalar(branch, root.Float64, 3))
	}
	const samples = `sample data = "data.root" data; sample fakes = "fakes.root" data; sample top = "top.root"` + "\n"
	h := histograms(t, succeed(t, 0, analysis(t, samples+`weight if in_sample(fakes) then rate else 2
weight if not in_sample(top) then 1 else top_weight
hist h(1, 0, 1) = 0`), dir))["h"]
	for name, want := range map[string]float64{"data": 1, "fakes": 3, "top": 6} {
		equal(t, name, h.Samples[name].bins(t), []float64{want})
	}
	_, result := analyse(t, 0, analysis(t, samples+"vary rate for fakes: weight *= 2"), dir)
	result.Expect(t, 2, "fakes is data, which is never varied")
}

func TestRepeatsFollowAChangeOfAnEarlierFile(t *testing.T) {
	dir, out, a := t.TempDir(), temp(t, "out"), analysis(t, "cut unique(event)\nemit event")
	roottest.Write(t, filepath.Join(dir, "b.root"), 9, roottest.Scalar("event", root.Int32, 1, 2))
	for want, first := range map[string][]float64{"1 2": {1}, "2 3 1": {2, 3}} {
		roottest.Write(t, filepath.Join(dir, "a.root"), 9, roottest.Scalar("event", root.Int32, first...))
		testkit.Run(t, 0, "events", a, dir, "-o", out).Expect(t, 0)
		equal(t, "the events", strings.Fields(read(t, out, "output.txt")), strings.Fields(want))
	}
}
