package loop_test

import (
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/terasweep/terasweep/internal/events/loop"
	"github.com/terasweep/terasweep/internal/format/root"
	"github.com/terasweep/terasweep/internal/format/root/roottest"
	"github.com/terasweep/terasweep/internal/format/root/storage"
)

// randomJets has a list of eleven weights for each event too.
func randomJets(t *testing.T, seed uint64) (storage.File, *root.Tree) {
	random := rand.New(rand.NewPCG(seed, 0))
	jets, weights := make([]row, 1500), make([]row, 1500)
	for e := range jets {
		for range random.IntN(1 + random.IntN(14)) {
			jets[e] = append(jets[e], random.Float64())
		}
		for range 11 {
			weights[e] = append(weights[e], random.NormFloat64())
		}
	}
	return roottest.Open(t, roottest.Write(t, filepath.Join(t.TempDir(), "a.root"), 700,
		roottest.List("Jet_pt", jets...), roottest.List("Jet_phi", jets...), roottest.List("Pdf", weights...)))
}

// The variations of the weight alone are summed together. Each must give what it does as a calibration.
func TestVariedWeightsEqualAnalysesOfTheirOwn(t *testing.T) {
	const body = `
hist bare(4, 0, 9) = count(Jet)
cut count(Jet) > 1
weight Jet[0].pt
hist plane(3, 0, 0.9, 2, 0.1, 1) = Jet.pt, Jet[2].pt weight 1 + Jet.pt`
	source, tree := randomJets(t, 1)
	changes := []string{"weight /= 3 + Pdf[0]", "weight *= 2, weight *= Pdf[4]"}
	for i := range 11 {
		changes = append(changes, fmt.Sprintf("weight *= Pdf[%d]", i))
	}
	numbers := func(totals *loop.Totals, pass int) (all []float64) {
		for _, i := range totals.HistIndex[pass] {
			h := totals.Hists[i]
			all = append(all, h.X, h.X2, h.Y, h.Y2, h.XY, h.Outside, float64(h.Entries), float64(h.Missing))
			for _, cell := range h.Cells {
				all = append(all, cell.W, cell.W2)
			}
		}
		for _, i := range totals.StepIndex[pass] {
			all = append(all, float64(totals.Yields[i].Events), totals.Yields[i].W, totals.Yields[i].W2)
		}
		return all
	}
	for _, width := range []int{1, 4, 8, len(changes)} {
		text := ""
		for i, change := range changes[:width] {
			text += fmt.Sprintf("vary v%d: %s\n", i, change)
		}
		together, _, err := run(t, source, tree, text+body)
		if err != nil {
			t.Fatal(err)
		}
		for i, change := range changes[:width] {
			alone, _, err := run(t, source, tree, "calibrate "+change+body)
			if err != nil || !floats.EqualApprox(numbers(together, 1+i), numbers(alone, 0), 1e-11) {
				t.Errorf("%q differs as one of %d: %v", change, width, err)
			}
		}
	}
	if _, _, err := run(t, source, tree, "vary v(i = 1 to 11): weight *= Pdf[i]"+body); !errors.Is(err, loop.ErrEvent) {
		t.Errorf("a family that is longer than its list gives %v", err)
	}
}

// A histogram above the cuts has the calibration computed for every jet.
func TestNarrowingACalibrationChangesNoValue(t *testing.T) {
	const head = `table sf([0, 0.3, 0.6, 1]) = [2, 0.5, 3]
calibrate Jet.pt *= sf(pt) + random_uniform(1, Pdf[0], phi)
`
	source, tree := randomJets(t, 2)
	for _, body := range []string{
		"cut Pdf[1] > 0\nemit Jet.pt",
		"emit (Jet where phi > 0.5).pt",
		"cut Pdf[1] > 0\ncut count(Jet) > 2\nobject j = Jet where pt > 1\ncut count(j) > 1\nemit j.pt, j[1].pt, mass(argmax(combinations(j, 3), pt))",
		"cut Pdf[1] > 0\nemit mass(combinations(Jet, 2)), sort(Jet, pt).px, Jet[9].pt, concat(Jet, Jet[0]).pt",
		"region a:\n  cut Pdf[1] > 0\n  hist a(1, 0, 1) = Jet.pt\ncut Pdf[2] > 0\nemit Jet.pt",
	} {
		_, got, err := run(t, source, tree, head+body)
		_, want, wantErr := run(t, source, tree, head+"hist all(1, 0, 1) = Jet.pt\n"+body)
		if err != nil || wantErr != nil || got != want || len(got) < 1000 {
			t.Errorf("%q differs: %v, %v", body, err, wantErr)
		}
	}
}

// Lists of every length, in clusters and batches that end anywhere, against loops written out.
func TestRandomEventsAgainstPlainLoops(t *testing.T) {
	const text = `
object hard = Jet where pt > 0.3
object both = concat(hard, Jet)
cut count(hard) >= 2
weight 1 + max(hard.pt)
hist pairs(10, 0, 1) = a.pt * b.pt for (a, b) in combinations(hard, 2) where a.pt > b.pt
hist triples(10, 0, 3) = min(a.pt + b.pt + c.pt for (a, b, c) in combinations(hard, 3))
hist above(10, 0, 10) = count(k in Jet where k.pt > j.pt) for j in hard
hist joined(10, 0, 1) = both.pt`
	for seed := range uint64(20) {
		random := rand.New(rand.NewPCG(seed, 0))
		events, want := make([]row, random.IntN(3000)), [4][12]float64{}
		for e := range events {
			var hard row
			weight := 0.0
			for range random.IntN(1 + random.IntN(14)) {
				pt := random.Float64()
				if events[e] = append(events[e], pt); pt > 0.3 {
					hard, weight = append(hard, pt), max(weight, 1+pt)
				}
			}
			if len(hard) < 2 {
				continue
			}
			fill := func(h int, share float64) { want[h][1+min(int(10*share), 10)] += weight }
			for _, pt := range slices.Concat(hard, events[e]) {
				fill(3, pt)
			}
			least := math.Inf(1)
			for i, a := range hard {
				for j, b := range hard[i+1:] {
					if a > b {
						fill(0, a*b)
					}
					for _, c := range hard[i+j+2:] {
						least = min(least, a+b+c)
					}
				}
				above := 0.0
				for _, other := range events[e] {
					if other > a {
						above++
					}
				}
				fill(2, (above+0.5)/10)
			}
			if len(hard) > 2 {
				fill(1, least/3)
			}
		}
		source, tree := roottest.Open(t, roottest.Write(t, filepath.Join(t.TempDir(), "a.root"), 1+random.IntN(1000), roottest.List("Jet_pt", events...)))
		totals, _, err := run(t, source, tree, text)
		if err != nil {
			t.Fatal(err)
		}
		for h, cells := range want {
			for bin, w := range cells {
				if got := totals.Hists[h].Cells[bin].W; got != w {
					t.Fatalf("seed %d: bin %d of histogram %d is %v, want %v", seed, bin, h, got, w)
				}
			}
		}
	}
}
