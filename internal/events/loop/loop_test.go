package loop_test

import (
	"math"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"testing"

	"github.com/terasweep/terasweep/internal/format/root/roottest"
)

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
