package loop_test

import (
	"errors"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/terasweep/terasweep/internal/events/compile"
	"github.com/terasweep/terasweep/internal/events/lang"
	"github.com/terasweep/terasweep/internal/events/loop"
	"github.com/terasweep/terasweep/internal/format/root"
	"github.com/terasweep/terasweep/internal/format/root/roottest"
	"github.com/terasweep/terasweep/internal/format/root/storage"
	"github.com/terasweep/terasweep/internal/testkit"
)

type row = []float64

// threeEvents has three jets and a muon, then nothing, and then one jet and two muons.
func threeEvents(t testing.TB) (storage.File, *root.Tree) {
	return roottest.Open(t, roottest.Write(t, filepath.Join(t.TempDir(), "a.root"), 2,
		roottest.Scalar("x", root.Int32, 1, 2, 6), roottest.Scalar("event", root.Uint64, 1<<60, 2, 3),
		roottest.Scalar("MET_pt", root.Float32, 10, 20, 30), roottest.Scalar("MET_phi", root.Float32, 0, 0, 0),
		roottest.List("Jet_pt", row{30, 50, 30}, nil, row{40}), roottest.List("Jet_eta", row{0, 0, 1}, nil, row{0}),
		roottest.List("Jet_phi", row{0, math.Pi, 3}, nil, row{-3}), roottest.List("Jet_mass", row{0, 0, 0}, nil, row{30}),
		roottest.List("Jet_muon", row{0, -1, 5}, nil, row{1}),
		roottest.List("Muon_pt", row{5}, nil, row{45, 45}), roottest.List("Muon_eta", row{0}, nil, row{0, 0}),
		roottest.List("Muon_phi", row{0}, nil, row{3, 3 - math.Pi}), roottest.List("Muon_charge", row{1}, nil, row{1, -1}),
		roottest.List("Track_x", row{0, 7}, row{0, 0}, nil), roottest.List("Track_y", row{4, 0}, row{0, 1}, nil),
		roottest.List("Track_z", row{0, 2}, row{0, 0}, nil),
		roottest.List("Track_px", row{1, 0}, row{1, 2}, nil), roottest.List("Track_py", row{0, 3}, row{0, 0}, nil),
	))
}

// run returns the totals of an analysis and what it emits.
func run(t testing.TB, source storage.File, tree *root.Tree, text string) (*loop.Totals, string, error) {
	a, err := lang.Parse(text, nil)
	if err != nil {
		return nil, "", err
	}
	if len(a.Corrections) > 0 || len(a.Certified) > 0 {
		return nil, "", lang.Pos{Line: 1}.Errorf("it names files")
	}
	program, err := compile.Compile(a, nil, nil, tree.Branches)
	if err != nil {
		return nil, "", err
	}
	// A run compiles again from the event map, which holds only these branches.
	if program, err = compile.Compile(a, nil, nil, program.Consulted); err != nil {
		t.Fatalf("%q compiles against all branches, but not against those it consulted: %v", text, err)
	}
	var emitted strings.Builder
	job := loop.Job{Program: program, Source: source, Branches: program.Branches, End: tree.Entries, Emit: &emitted}
	for _, skim := range program.Skims {
		s := loop.Skim{Write: func(int, []root.Column) error { return nil }}
		for _, c := range skim.Columns {
			s.Fields = append(s.Fields, c.Field)
		}
		job.Skims = append(job.Skims, s)
	}
	totals, err := loop.Run(t.Context(), job)
	return totals, emitted.String(), err
}

// rounded writes emitted lines as "a,b c | d", with six digits after the point at most.
func rounded(emitted string) string {
	var lines []string
	for line := range strings.Lines(emitted) {
		var columns []string
		for column := range strings.SplitSeq(strings.TrimSuffix(line, "\n"), "\t") {
			items := strings.Split(column, ",")
			for i, item := range items {
				if v, err := strconv.ParseFloat(item, 64); err == nil && strings.ContainsAny(item, ".e") {
					items[i] = fmt.Sprint(math.Round(v*1e6)/1e6 + 0)
				}
			}
			columns = append(columns, strings.Join(items, ","))
		}
		lines = append(lines, strings.Join(columns, " "))
	}
	return strings.Join(lines, "|")
}

// meanings pairs analyses with what they emit for threeEvents.
var meanings = [][2]string{
	{"emit -x^2 + 2 * 3, 7 % x, x / 2", "5 0 0.5|2 1 1|-30 1 3"},
	{"emit 1 < x <= 2, not x > 1 or x == 6, bit(x, 1), if x > 1 then x else -1", "0 1 0 -1|1 0 1 2|0 1 1 6"},
	{"emit event", "1152921504606846976|2|3"},
	{"units MeV, cm\ncut x == 1\nemit 2 GeV, 5 mm", "2000 0.5"},
	{"emit count(Jet), sum(Jet.pt), prod(Muon.pt), mean(Muon.pt), max(Jet.pt), min(Jet, pt)", "3 110 5 5 50 30|0 0 1 nan nan nan|1 40 2025 45 40 40"},
	{"emit any(Jet.pt > 45), all(Jet.pt > 35), count(Jet.pt > 35)", "1 0 1|0 1 0|0 1 1"},
	{"emit Jet[1].pt, Jet[-1].eta, Jet[1].pt default 0, Jet[1].pt != 1, exists(Jet[0])", "50 1 50 1 1|nan nan 0 0 0|nan 0 0 0 1"},
	{"emit Muon[Jet.muon].charge", "1,nan,nan||-1"},
	{"emit argmin(Jet, pt).eta, sort(Jet, -pt).eta, first(sort(Jet, -pt), 2).pt", "0 0,0,1 50,30|nan  |0 0 40"},
	{"emit (Jet except argmin(Jet, pt)).pt, (Jet except (Jet where eta == 0)).eta", "50,30 1| | "},
	{"emit concat(Muon, Jet).pt", "5,30,50,30||45,45,40"},
	{"emit a.pt - b.pt for (a, b) in combinations(Jet, 2)", "-20,0,20||"},
	{"emit count(combinations(concat(Jet, Muon), 3)), count(product(Jet, Muon))", "4 3|0 0|1 2"},
	{"emit (j.pt for j in Jet where all(dR(j, m) > 0.4 for m in Muon))", "50,30||"},
	{"emit flatten((j.pt + m.pt for m in Muon) for j in Jet)", "35,55,35||85,85"},
	{"cut x == 6\nemit dphi(Jet[0], Muon[0]), mass(Muon[0], Muon[1]), charge(Muon[0], Muon[1]), energy(Jet[0]), mass(sum(Muon))", "0.283185 90 0 50 90"},
	{"cut x == 1\nemit mt(Jet[1], MET), mass(Jet[0] + Jet[1]), px(Jet[0] - 2 * Muon[0]), pz(Jet[2])", "44.72136 77.459667 20 35.256036"},
	{"cut x == 1\nemit mass(pxpypze(3, 0, 0, 5)), p(ptetaphim(3, 0, 1, 4)), rapidity(pxpypze(0, 0, 3, 5)), eta(ptetaphie(1, 2, 0, 9))", "4 3 0.693147 2"},
	{"cut count(Track) == 2\nemit approach(Track[0], Track[1])", "7 4 1 2|nan nan nan nan"},
	{`define s = "up"; define c = if x > 1 then "up" else "down"; emit s == "up", s != "up", c == s, "down" == c, c == "other"`, "1 0 0 1 0|1 0 1 0 0|1 0 1 0 0"},
	{"table sf(pt = [35, 45, 50], n = [0, 2, 9]) = [[1, 2], [3, 4]]\nemit sf(Jet.pt, x)", "1,3,1||2"},
	{"calibrate Jet.pt *= 2, MET.pt += x\ndefine Jet.half = pt / 2\nemit Jet_pt, Jet.half, MET_pt", "60,100,60 30,50,30 11|  22|80 40 36"},
	{"define twice(v) = 2 * v\nemit twice(x), twice(Muon.pt)", "2 10|4 |12 90,90"},
	{"weight x\ncut x > 1\nweight 0.5\nemit weight", "1|3"},
	{"region a:\n  cut x > 1\nregion b from a:\n  cut x < 6\n  emit x", "2"},
	{"emit (if x > 1 then Muon else Jet).pt, gone default 7", "30,50,30 7| 7|45,45 7"},
	{"collection J = Jet_*\nemit count(J where PT > 35), jet.PT", "1 30,50,30|0 |1 40"},
	{"emit -7 % (x + 2), -7.5 % 2, 7 % -4", "-1 -1.5 3|-3 -1.5 3|-7 -1.5 3"},
	{"units MeV\ncut x == 1\nemit 1 / 2 GeV, 1 GeV / 2", "0.0005 500"},
	{"define y = x*\n  2\nemit y, (x*\n  3), MET_*", "2 3 10 0|4 6 20 0|12 18 30 0"},
	{"define cut = 3\nregion r: emit max(x; cut), MET_*", "3 10 0|3 20 0|6 30 0"},
	{"skim \"a.root\":\n  *\nskim \"b.root\":\n  weight, MET_*\nemit x", "1|2|6"},
	{"cut not\n  x == 2\nemit if\n  x > 1 then 1 else 0", "0|1"},
	{"emit 1 < x == 2, (x > 1) == (x > 2), (x > 1) != (x > 2), 2 ^ (x > 1)", "0 1 0 1|1 0 1 2|0 1 0 2"},
	{"emit (Jet[1].pt * 2) default 0, Jet[1].pt > 30 default false", "100 1|0 0|0 0"},
	{"emit any(x == [2, 6]), count(j in Jet), max(v in [1, 3], v * x), count((v in [1, 3]) where v < x)", "0 3 3 0|1 0 6 1|1 1 18 2"},
	{"emit count(a.pt for (a, _, _) in combinations(Jet, 3))", "1|0|0"},
	{"param bins = [0, 2, 9]\ntable sf(bins) = [3, 4]\nemit sf(x)", "3|4|4"},
}

func TestMeanings(t *testing.T) {
	source, tree := threeEvents(t)
	for _, c := range meanings {
		if _, emitted, err := run(t, source, tree, c[0]); err != nil || rounded(emitted) != c[1] {
			t.Errorf("%s\ngives %q, %v\nwant  %q", c[0], rounded(emitted), err, c[1])
		}
	}
}

var mistakes = [][2]string{
	{"sample top = \"*\"\nvary v for tpo: x *= 2", "2:12: there is no sample or group tpo; did you mean top?"},
	{"sample a = \"a\" data\nsample b = \"b\"\ngroup g = a, b", "all data or all simulation"},
	{"sample a = \"a\"\nsample b = \"b\" replaces b in v", "a replacement cannot be replaced"},
	{"sample a = \"a\"\nfit a in h", "there is no histogram h"},
	{"vary v(i = 0 to 1000): x *= i", "at most 1000 variations"},
	{"vary v(i = 0 to 1): x *= i\nvary v up: x *= 2", "the name v_up is already used"},
	{"emit random_normal(1, 2)", "the same number in every event"},
	{"cut unique(MET_pt)", "one whole number for each event"},
	{"cut MET_tp > 1", "1:5: there is no branch or name MET_tp; did you mean MET_pt?"},
	{"\nhist h(1, 0, 1) = Jet.muno", "2:23: Jet has no field muno (no branch Jet_muno); did you mean muon?"},
	{"emit concat(Muon, Jet).charge", "Jet has no field charge"},
	{"cut sqr(x) > 1", "1:5: there is no function sqr; did you mean sqrt?"},
	{"histo h(1, 0, 1) = x", "did you mean hist?"},
	{"cut Jet.pt > 1", "reduce it with any, all"},
	{"cut MET.pt", "expected a condition"},
	{"cut x = 1", "to compare, write =="},
	{"cut x > 1,5", "write decimals with a point"},
	{"cut x > 1 & x < 2", `write "and"`},
	{"emit x > 1 ? 1 : 0", `1:12: to choose, write "if`},
	{"emit 1 if x > 1 else 0", `to choose, write "if`},
	{"cut abs(x) in [1, 2]", "to test a value, write"},
	{"cut any(x in [1, 2])", "to test a value, write"},
	{"emit x // 2", "floor(a / b)"},
	{"cut TMath::Abs(x) > 1", "a function has no prefix"},
	{"emit std::abs(x)", "a function has no prefix"},
	{"emit Jet.size()", "a function has no prefix"},
	{"emit Jet[:2].pt", "there are no slices"},
	{"emit Jet[0:2].pt", "there are no slices"},
	{"emit len(Jet)", "did you mean count?"},
	{"emit delta_r(Jet[0], Jet[1])", "did you mean dR?"},
	{"define y = x\n  + 1", "end that with the operator"},
	{"// why", "a comment starts with #"},
	{"cut x > 1 == MET.pt > 15", "1:11: comparisons chain"},
	{"cut (x > 1) ^ (x > 2)", "^ is a power"},
	{"emit Jet[1].pt / 1000 default 0", "1:23: default applies to the number"},
	{"emit Jet[1].pt - 5 GeV default 0", "default applies to the number"},
	{"emit a.pt for (a, a) in combinations(Jet, 2)", "1:19: the name a is here twice"},
	{"emit count(Jet where Jet.pt > 30)", "name the item's own field"},
	{"emit sort(Jet, Jet.pt).pt", "name the item's own field"},
	{"emit sum(Jet.pt, -1)", "no axis or first value"},
	{"region a:\n  define bins = [0, 1]\nhist h(bins) = x", "each value needs its bins"},
	{"define bins = [0, 1]\ncalibrate bins = [0, 2]\nhist h(bins) = x", "each value needs its bins"},
	{"weight Jet[0].pt", "cut such events before that line"},
	{"cut count(Jet) > 0\nvary v: weight *= Jet[0].pt", "before any cut"},
	{"cut (x > 1", "1:5: this ( is never closed"},
	{"define a = b\ndefine b = a", "in terms of itself"},
	{"define f(v) = f(v)\nemit f(1)", "calls itself"},
	{"define pt = 1\nemit count(Jet where pt > 1)", "could be the item's field"},
	{"hist h(1, 1, 0) = x", "up to a higher one"},
	{"hist h(x, 0, 1) = x", "expected a fixed number"},
	{"hist h(1e6, 0, 1, 1e6, 0, 1) = x, x", "bins in all"},
	{"hist h(1, 0, 1) = x\nhist h(1, 0, 1) = x", "already a histogram"},
	{"vary v: Jet.tp *= 2", "stores no field tp"},
	{"emit Jet.pt + Muon.pt", "at entry 0: line 1 of the analysis combines lists of different lengths"},
	{"cut " + strings.Repeat("(", 5000) + "x" + strings.Repeat(")", 5000), "more than 2000 terms"},
	{doubling(), "the analysis is too large"},
}

// doubling is an analysis of a few lines that stands for 2^60 operations.
func doubling() string {
	text := "define f0(v) = v + 1\n"
	for i := range 60 {
		text += fmt.Sprintf("define f%d(v) = f%d(f%[2]d(v))\n", i+1, i)
	}
	return text + "emit f60(x)"
}

func TestMistakes(t *testing.T) {
	source, tree := threeEvents(t)
	for _, c := range mistakes {
		if _, _, err := run(t, source, tree, c[0]); err == nil || !strings.Contains(err.Error(), c[1]) {
			t.Errorf("%.80s\ngives %v\nwant  %s", c[0], err, c[1])
		}
	}
}

func TestAnEventWithTooManyCombinationsIsNamed(t *testing.T) {
	source, tree := roottest.Open(t, roottest.Write(t, filepath.Join(t.TempDir(), "a.root"), 9, roottest.List("Jet_pt", row{1}, roottest.Sequence(0, 500))))
	if _, _, err := run(t, source, tree, "emit count(combinations(Jet, 5))"); !errors.Is(err, loop.ErrEvent) || !strings.Contains(err.Error(), "entry 1") {
		t.Errorf("got %v", err)
	}
}

func FuzzAnalysis(f *testing.F) {
	for _, c := range append(meanings, mistakes[:len(mistakes)-2]...) {
		f.Add(c[0])
	}
	examples, _ := filepath.Glob(filepath.Join(testkit.Root(), "docs", "examples", "*.events"))
	for _, path := range examples {
		text, err := os.ReadFile(path)
		if err != nil {
			f.Fatal(err)
		}
		f.Add(string(text))
	}
	f.Add("vary v up: Jet.pt *= 2, x += 1, weight *= 2; down: Jet_pt -= 1, low = 3\nparam low = 1\nhist h([0, 1], 2, 0, 1) = Jet.pt, x weight low\nskim \"a.root\": *, j = Jet[0], Muon.*")
	source, tree := threeEvents(f)
	f.Fuzz(func(t *testing.T, text string) {
		_, _, err := run(t, source, tree, text)
		if _, isMistake := errors.AsType[*lang.Error](err); err != nil && !isMistake && !errors.Is(err, loop.ErrEvent) {
			t.Fatal(err)
		}
	})
}
