package events_test

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/terasweep/terasweep/internal/testkit"
)

// inHistograms runs Python in which f is the run's histograms.root, and returns the lines that it prints.
func inHistograms(t *testing.T, dir, program string) []string {
	t.Helper()
	printed := testkit.Python(t, "import sys, numpy as np, uproot\nf = uproot.open(sys.argv[1])\n"+program, filepath.Join(dir, "histograms.root"))
	return strings.Split(strings.TrimSpace(printed), "\n")
}

func TestATitleNamesTheAxesAsInROOT(t *testing.T) {
	t.Parallel()
	text := `hist line(1, 0, 1) "Mass; m (GeV); Pairs per bin" = x
hist plane(1, 0, 1, 1, 0, 1) ";;height;Hits per cell" = x, 2 * x
hist latin(1, 0, 1) "` + "\xe9nergie" + `" = x`
	dir := succeed(t, 0, analysis(t, text), numbered(t, "a.root", 0, 3))
	equal(t, "the titles", inHistograms(t, dir, `
for h in f["line"], f["plane"], f["latin"]:
    print(h.title, *(h.member(f"f{axis}axis").member("fTitle") for axis in "XYZ"), sep="|")`),
		[]string{"Mass|m (GeV)|Pairs per bin|", "plane|x|height|Hits per cell", "énergie|x||"})
	for _, label := range []string{"Pairs per bin", "Hits per cell"} {
		if strings.Count(read(t, dir, "report.html"), label) < 2 { // the report quotes the analysis too
			t.Errorf("no plot has the label %q", label)
		}
	}
}

func TestEdgesMayHaveAName(t *testing.T) {
	t.Parallel()
	a := analysis(t, `param top = 5
param bins = [0, 1, top]
hist outer(bins) = x
region own:
  define bins = [0, 2, 3]
  hist own(bins) = x
region shadowed:
  define top = 9
  hist shadowed(bins) = x`)
	file := numbered(t, "a.root", 0, 10)
	all := histograms(t, succeed(t, 0, a, file))
	for name, want := range map[string][]float64{"outer": {1, 4}, "own": {2, 1}, "shadowed": {1, 4}} {
		equal(t, name, all[name].bins(t), want)
	}
	set := histograms(t, succeed(t, 0, a, file, "--set", "bins=[0, 3, 4, 9]"))
	equal(t, "the bins that were set", set["outer"].bins(t), []float64{3, 1, 5})
}

// The values lie at the bins' centres, where the moments of a family's sums are exact.
func TestAFamilysSumsHaveTheirOwnMoments(t *testing.T) {
	t.Parallel()
	dir := succeed(t, 0, analysis(t, `vary tilt(i = 1 to 2) envelope: weight *= 1 + i * x
hist line(4, -0.5, 3.5) = x
hist plane(3, 0.5, 3.5, [-1, 1, 3, 5, 7]) = x, 2 * x`), numbered(t, "a.root", 0, 4))
	inHistograms(t, dir, `
for name, x, moments in ("line", np.arange(4.), 3), ("plane", np.arange(1., 4), 6):
    w, y, h = 1 + 2 * x, 2 * x, f[name + "__tilt_up"]
    got = [h.member("fTsumw" + suffix) for suffix in ["", "x", "x2", "y", "y2", "xy"][:moments]]
    np.testing.assert_allclose(got, [w.sum(), w @ x, w @ x**2, w @ y, w @ y**2, w @ (x * y)][:moments])`)
	// The overflow's gain counts at the end of the axis.
	dir = succeed(t, 0, analysis(t, "vary more(i = 3 to 3): weight *= i\nhist h(1, -1, 1) = x"), numbered(t, "a.root", 0, 2))
	equal(t, "the sum", histograms(t, dir)["h"].Variations["more_up"].Sum, 3)
}
