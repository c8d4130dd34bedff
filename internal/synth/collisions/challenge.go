package collisions

import (
	"math"
	"math/rand/v2"
	"slices"

	"github.com/terasweep/terasweep/internal/format/root"
)

// A Challenge is what a file has beyond the plain ones, for an analysis with all its uncertainties.
type Challenge struct {
	Trigger    string  // of a data stream, which keeps only the events that fire it
	Collisions string  // what the events are drawn from, which streams share
	Radiation  float64 // if not the usual
}

const (
	muonTrigger, jetTrigger         = "HLT_IsoMu24", "HLT_TripleJet30"
	usualRadiation, higherRadiation = 0.65, 0.68
	pdfMembers                      = 100
)

var triggers = map[string]func(*event) bool{
	muonTrigger: func(e *event) bool {
		return slices.ContainsFunc(e.muons, func(m object) bool { return m.pt > 24 && m.tag < 0.3 })
	},
	jetTrigger: func(e *event) bool { return len(e.jets) >= 3 && e.jets[2].pt > 30 },
}

func trigger(name string) branch {
	return branch{root.Field{Name: name, Type: root.Bool}, func(e *event, out []float64) []float64 {
		if triggers[name](e) {
			return append(out, 1)
		}
		return append(out, 0)
	}}
}

// challengeBranches gives four runs of 50 luminosity blocks, which take turns, and the weights of theory.
func (f File) challengeBranches() []branch {
	one := func(name string, t root.Type, value func(e *event) int64) branch {
		return branch{root.Field{Name: name, Type: t}, func(e *event, out []float64) []float64 { return append(out, float64(value(e))) }}
	}
	all := []branch{
		one("run", root.Uint32, func(e *event) int64 { return 1 + int64(e.number)/1000%4 }),
		one("luminosityBlock", root.Uint32, func(e *event) int64 { return 1 + int64(e.number)/20%50 }),
		trigger(jetTrigger),
	}
	// Each weight changes the rate, and tilts the spectrum of the leading jet.
	weights := func(name string, rates, tilts []float64) {
		all = append(all, one("n"+name, root.Int32, func(*event) int64 { return int64(len(rates)) }))
		all = append(all, branch{root.Field{Name: name, Type: root.Float32, Counter: "n" + name}, func(e *event, out []float64) []float64 {
			hardness := 0.0
			if len(e.jets) > 0 {
				hardness = math.Log(e.jets[0].pt / 60)
			}
			for i, rate := range rates {
				const steps = 1 << 14 // NanoAOD rounds its weights too
				out = append(out, math.Round((1+rate+tilts[i]*hardness)*steps)/steps)
			}
			return out
		}})
	}
	if f.Process >= 0 {
		weights("LHEScaleWeight", []float64{-0.08, 0, 0.1}, []float64{-0.03, 0, 0.03})
	}
	if f.Name == "ttbar.root" {
		random := rand.New(rand.NewPCG(f.Seed, pdfMembers))
		rates, tilts := []float64{0}, []float64{0}
		for range pdfMembers {
			rates, tilts = append(rates, 0.02*random.NormFloat64()), append(tilts, 0.02*random.NormFloat64())
		}
		weights("LHEPdfWeight", rates, tilts)
	}
	return all
}
