package loop_test

import (
	"math"
	"path/filepath"
	"strings"
	"testing"

	"github.com/terasweep/terasweep/internal/format/root"
	"github.com/terasweep/terasweep/internal/format/root/roottest"
	"github.com/terasweep/terasweep/internal/testkit"
)

func expectMeanings(t *testing.T, path string, cases [][2]string) {
	t.Helper()
	source, tree := roottest.Open(t, path)
	for _, c := range cases {
		if _, emitted, err := run(t, source, tree, c[0]); err != nil || rounded(emitted) != c[1] {
			t.Errorf("%s: %s\ngives %q, %v\nwant  %q", filepath.Base(path), c[0], rounded(emitted), err, c[1])
		}
	}
}

// showers follow from showersOf in the fixtures' objects.C.
var showers = [][2]string{
	{"emit count(showers), showers.id, showers.label", "0  |1 10 early|2 20,21 early,late"},
	{`emit (showers where label == "late").id, showers[1].label != "early"`, " 0| 0|21 1"},
	{"emit count(s.cells) for s in showers", "|1|1,2"},
	{"emit sum(s.cells.energy) for s in showers", "|1|2,4.5"},
	{"emit flatten(showers.cells.energy), showers[-1].cells[1].times[0]", " nan|1 nan|2,2,2.5 7"},
	{"emit (showers where any(count(c.times) > 0 for c in cells)).id", "||21"},
	{"emit count(concat(showers, showers)[3].cells)", "0|0|2"},
}

func TestNestedValuesInTreesAndRNTuples(t *testing.T) {
	dir := filepath.Join(testkit.Root(), "internal", "format", "root", "testdata")
	expectMeanings(t, filepath.Join(dir, "ntuple-plain.root"), append([][2]string{
		{"emit maybe, maybe default 9, exists(maybe), half, narrow", "nan 9 0 -0.25 0|1 1 1 0 0.125|nan 9 0 0.25 0.25"},
		{"emit (weights where `0` == \"up\")[0].`1`", "0|1|2"},
		{"calibrate shorts *= 2\nemit shorts", "|-2|-4,-4"},
	}, showers...))
	var unsplit [][2]string
	for _, c := range showers {
		unsplit = append(unsplit, [2]string{strings.ReplaceAll(c[0], "showers", "whole"), c[1]})
	}
	expectMeanings(t, filepath.Join(dir, "objects.root"), append(append([][2]string{
		{"emit count(grid), grid[1], grid[0][2], sum(sum(row) for row in grid)", "2 3,4,5 2 15|2 13,14,15 12 75|2 23,24,25 22 135"},
		{"emit row[1] for row in rows", "|15|25,23"},
		{"emit count(nested), nested[-1], flatten(nested * 2), count(it) for it in nested", "1   0|2 1.5 3 0,1|3 2.5,2.5 3,5,5 0,1,2"},
		{"emit p4.pt, mass(p4), old.energy, p4.fP.fX, polar.pt, mass(polar)", "0 0 0 0 10 2|5 12 13 3 11 2|10 24 26 6 12 2"},
		{"emit (jets where pt > 6).px, mass(sum(jets))", " 0| 12|6,6 48"},
		{`emit (weights where first == "down")[0].second`, "0|-1|-2"},
	}, showers...), unsplit...))
}

func TestATLASFieldsHaveTheNamesOfItsTrees(t *testing.T) {
	const text = "collection Jet = AnalysisJetsAuxDyn.*\nemit count(Jet), sum(j.NumTrkPt500[0] for j in Jet where j.pt > 30000)"
	for name, tree := range map[string]string{"PHYSLITE_example.root": "CollectionTree", "ntuples/uproot-physlite-rntuple_v1-0-0-0.root": "EventData"} {
		path := testkit.Data(t, "events/"+name)
		want := testkit.Python(t, `
import sys, uproot
tree = uproot.open(sys.argv[1])[sys.argv[2]]
pt, tracks = (tree["AnalysisJetsAuxDyn" + ".:"[tree.name == "EventData"] + name].array() for name in ("pt", "NumTrkPt500"))
print("|".join(f"{len(a)} {sum(n[0] for p, n in zip(a, b) if p > 30000)}" for a, b in zip(pt.to_list(), tracks.to_list())))`, path, tree)
		expectMeanings(t, path, [][2]string{{text, strings.TrimSpace(want)}})
	}
}

func TestRandomNumbersHaveTheirDistributions(t *testing.T) {
	const n = 100_000
	source, tree := roottest.Open(t, roottest.Write(t, filepath.Join(t.TempDir(), "a.root"), 7000, roottest.Scalar("event", root.Uint64, roottest.Sequence(0, n)...)))
	totals, _, err := run(t, source, tree, `hist flat(10, 0, 1) = random_uniform(1, event)
hist bell(10, 0, 1) = (1 + erf(random_normal(1, event) / sqrt(2))) / 2
hist apart(10, 0, 1) = (random_uniform(1, event) + 1 - random_uniform(2, event)) % 1`)
	if err != nil {
		t.Fatal(err)
	}
	for i, h := range totals.Hists {
		for _, cell := range h.Cells[1:11] {
			if math.Abs(cell.W-n/10) > 4*math.Sqrt(n/10) {
				t.Errorf("histogram %d is not flat: %v", i, h.Cells)
			}
		}
	}
}
