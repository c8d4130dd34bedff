package events_test

import (
	"math"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/terasweep/terasweep/internal/format/root"
	"github.com/terasweep/terasweep/internal/format/root/roottest"
	"github.com/terasweep/terasweep/internal/testkit"
)

func emitted(t *testing.T, text string, files ...string) string {
	t.Helper()
	return strings.Join(strings.Fields(read(t, succeed(t, 0, analysis(t, text), files...), "output.txt")), " ")
}

func TestWholeNumbersEqualPythons(t *testing.T) {
	t.Parallel()
	dir := withUproot(t, `
us, ss = [2**53 + 1, 2**64 - 1, 2**63 + 7, 5], [2**53, -2**63, 2**63 - 1, -2**53 - 1]
write("a.root", Events=dict(u=np.array(us, "u8"), s=np.array(ss, "i8"), run=np.array([4000000001] * 4, "u4")))
with open("want", "w") as out:
    for u, s in zip(us, ss):
        run = 4000000001
        print(u, s, u % 10, u - 1, u + s, -s, abs(s), u // 10, s // 7, int(u == 2**53 + 1), int(u > s), u & 1, u >> 63,
              run * 2**32 + 1, max(u, s), u if u % 10 == 5 else s, u + s, u - 1, u, u - 1, 2**53 + 1, file=out)
`)
	file := filepath.Join(dir, "a.root")
	got := emitted(t, `emit u, s, u % 10, u - 1, u + s, -s, abs(s), int(u / 10), floor(s / 7), u == 9007199254740993, u > s, bit(u, 0), bit(u, 63),
		run * 2^32 + 1, max(u, s), if u % 10 == 5 then u else s, sum([u, s]), min([u, u - 1]), max([u - 1, u]), sort([u, u - 1])[0], 2^53 + 1`, file)
	equal(t, "the text", got, strings.Join(strings.Fields(read(t, dir, "want")), " "))
	skim := filepath.Join(succeed(t, 0, analysis(t, `skim "s.root": u, s, v = u default 0`), file), "s.root")
	equal(t, "the skim", emitted(t, "emit u, s, v", skim), emitted(t, "emit u, s, u", file))
	_, result := analyse(t, 0, analysis(t, `skim "s.root": v = u + 1`), file)
	result.Expect(t, 1, "cannot hold 18446744073709551616")
}

func TestAMissingWholeNumberIsNotSkimmedAsZero(t *testing.T) {
	t.Parallel()
	file := numbered(t, "a.root", 1, 3, roottest.Scalar("w", root.Float64, 4, math.NaN(), 6))
	_, result := analyse(t, 0, analysis(t, `skim "s.root": n = int(w)`), file)
	result.Expect(t, 1, "column n has a missing value", "default -1")
	skim := filepath.Join(succeed(t, 0, analysis(t, `skim "s.root": n = int(w) default -1`), file), "s.root")
	equal(t, "the skim", emitted(t, "emit n", skim), "4 -1 6")
}

func TestNamesAndUnitsMeanWhatTheySay(t *testing.T) {
	t.Parallel()
	file := filepath.Join(withUproot(t, `
write("a.root", Events={"mu": [31.], "mu.pt": [5.], "mm": [7.], "Jet_pt": [1.], "jet_btag": [2.], "adc": np.zeros((1, 2, 3))})`), "a.root")
	equal(t, "the names", emitted(t, "emit `mu`, mu, mu.pt, 2 mm, Jet.btag default 9, nB default 8", file), "31 31 5 2 9 8")
	equal(t, "the array", emitted(t, "emit count(adc), adc[1]", file), "2 0,0,0")
	equal(t, "the units", emitted(t, "units MeV\nemit 2 GeV^2, 10^2 GeV, 3 fb^-1, 3 fb-1, 3 / fb", file), "2000000 100000 3000 3000 3000")
	for text, want := range map[string]string{
		"emit adc":                         "adc has lists within lists",
		"luminosity 140 fb":                "write fb^-1",
		"luminosity 1\nluminosity 2":       "already given on line 1",
		"units MeV\nunits GeV":             "already given as MeV",
		"sample d = \"*\" data\nweight mm": "every sample is data",
	} {
		_, result := analyse(t, 0, analysis(t, text), file)
		result.Expect(t, 2, want)
	}
}

func TestWeightsAreNeverDropped(t *testing.T) {
	t.Parallel()
	file := numbered(t, "a.root", 1, 3, roottest.Scalar("w", root.Float64, 1, math.NaN(), 1))
	for _, text := range []string{"weight w" + yield, yield + " weight w", "vary v: weight *= w" + yield} {
		_, result := analyse(t, 0, analysis(t, text), file)
		result.Expect(t, 1, "at entry 1", "missing or not finite")
	}
	_, result := analyse(t, 0, analysis(t, hundredEvents+" sumw w\ncut x != 2\nweight w"+yield), file)
	result.Expect(t, 1, "before any cut")
	near(t, "the yield after a cut", yieldOf(t, succeed(t, 0, analysis(t, "cut x != 2\nweight w"+yield), file)), 2)
	text := "sample d = \"*\" data\nweight genWeight * (if is_data then x else 1)" + yield
	near(t, "the yield of prescaled data", yieldOf(t, succeed(t, 0, analysis(t, text), file)), 6)
}

func TestAChangeMovesTheWholeFourVector(t *testing.T) {
	t.Parallel()
	one := func(name string, v float64) roottest.Branch { return roottest.List(name, []float64{v}) }
	file := roottest.Write(t, temp(t, "a.root"), 1, one("Jet_pt", 3), one("Jet_eta", 0), one("Jet_phi", 0), one("Jet_E", 5), one("Jet_px", 3))
	for change, want := range map[string]string{ // pt, px, energy and mass
		"Jet.pt *= 2.5":           "75 75 85 40",
		"Jet_pt *= 2.5":           "75 75 85 40",
		"Jet.E *= 2":              "60 60 100 80",
		"Jet.pt *= 2, Jet.E *= 2": "60 60 100 80",
		"Jet.phi += pi":           "30 -30 50 40",
	} {
		equal(t, change, emitted(t, "calibrate "+change+"\nemit round(10 * [Jet[0].pt, Jet[0].px, Jet[0].E, mass(Jet[0])])", file), strings.ReplaceAll(want, " ", ","))
	}
}

func TestSkimsKeepStringsAndCounts(t *testing.T) {
	t.Parallel()
	file := testkit.Data(t, "events/uproot-Zmumu.root")
	skim := filepath.Join(succeed(t, 0, analysis(t, "cut M > 90\nskim \"s.root\": *"), file), "s.root")
	equal(t, "what uproot reads", strings.TrimSpace(testkit.Python(t, `
import sys, uproot
before, after = (uproot.open(path)["events"].arrays(["Type", "M"]) for path in sys.argv[1:])
print(len(after) > 0 and after.Type.tolist() == before.Type[before.M > 90].tolist())`, file, skim)), "True")

	jets := roottest.Write(t, temp(t, "a.root"), 1, roottest.List("Jet_pt", []float64{1, 50}))
	dir := succeed(t, 0, analysis(t, `skim "s.root": nJet = count(Jet.pt > 30), Jet_pt`), jets)
	equal(t, "a column named like a counter", skimmed(t, dir)["nJet"], []float64{1})
}

func TestAFileCountsOnce(t *testing.T) {
	t.Parallel()
	own := numbered(t, "a.root", 0, 3)
	soft, hard := temp(t, "soft.root"), temp(t, "hard.root")
	if os.Symlink(own, soft) != nil || os.Link(own, hard) != nil {
		t.Fatal("cannot link")
	}
	a := analysis(t, yield)
	near(t, "the links", yieldOf(t, succeed(t, 2, a, own, soft, hard)), 3)
	near(t, "files of one layout", yieldOf(t, succeed(t, 0, a, own, numbered(t, "a.root", 0, 3))), 6)
	original := testkit.Data(t, "events/nano_dy.root")
	near(t, "a copy", yieldOf(t, succeed(t, 0, a, original, write(t, temp(t, "copy.root"), read(t, original)))), 40)
	_, result := analyse(t, 0, analysis(t, "sample one = \"a.root\"\nsample two = \"soft.root\""), own, soft)
	result.Expect(t, 2, "would count in both one and two")
}

func TestAnEditedHelperOfTheMapperRunsAgain(t *testing.T) {
	t.Parallel()
	helper, file, a, dir := temp(t, "helper.sh"), numbered(t, "a.root", 0, 1), analysis(t, "emit x"), temp(t, "out")
	mapper := write(t, temp(t, "mapper.sh"), "#!/bin/sh\nsh "+helper+"\n")
	for _, word := range []string{"first", "second"} {
		write(t, helper, "echo "+word)
		testkit.Run(t, 0, "events", a, file, "-o", dir, "--mapper", "sh "+mapper).Expect(t, 0)
		equal(t, "the output", read(t, dir, "output.txt"), word+"\n")
	}
}
