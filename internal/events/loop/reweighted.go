package loop

import (
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/terasweep/terasweep/internal/events/columnar"
	"github.com/terasweep/terasweep/internal/events/hist"
)

// reweighted sums all the variations that only multiply the weight at once, side by side.
type reweighted struct {
	width   int
	hists   []wideHist // for each of the nominal's fills
	counts  int        // the distinct ones of the nominal
	yields  columnar.Sums
	factors []float64 // of the batch
	ones    []float64
}

type wideHist struct {
	cells                     columnar.Sums
	x, x2, y, y2, xy, outside []float64 // as in a hist.Hist
}

func (t *tally) newReweighted() reweighted {
	r := reweighted{width: len(t.program.Reweighted)}
	if r.width == 0 {
		return r
	}
	for _, spec := range t.program.Hists {
		sums := func() []float64 { return make([]float64, r.width) }
		r.hists = append(r.hists, wideHist{columnar.NewSums(spec.Cells(), r.width), sums(), sums(), sums(), sums(), sums(), sums()})
	}
	r.counts = slices.Max(t.StepIndex[0]) + 1
	r.yields = columnar.NewSums(r.counts, r.width)
	return r
}

func (t *tally) addReweighted(m *columnar.Machine) {
	r := &t.wide
	r.factors = m.Numbers(t.program.Factors)
	for i := range r.hists {
		f := t.fills[i]
		t.placed.Find(t.program.Hists[i].Axes, m.Numbers(f.X), m.Numbers(f.Y))
		events := m.Indexes(f.Events)
		r.fill(&r.hists[i], &t.placed, events, r.orOnes(m.Numbers(f.Weight), len(events)))
	}
	for i, count := range t.counts[:r.counts] {
		events := m.Indexes(count.Events)
		r.yields.Add(i, r.factors, events, r.orOnes(m.Numbers(count.Weight), len(events)))
	}
}

func (r *reweighted) orOnes(weights []float64, n int) []float64 {
	if weights != nil {
		return weights
	}
	for len(r.ones) < n {
		r.ones = append(r.ones, 1)
	}
	return r.ones[:n]
}

func (r *reweighted) fill(h *wideHist, p *hist.Placed, events []int32, weights []float64) {
	add := func(value hist.Value) (factors []float64, weight float64) {
		h.cells.Add(int(value.Cell), r.factors, events[value.Row:][:1], weights[value.Row:])
		return r.factors[int(events[value.Row])*r.width:][:r.width], weights[value.Row]
	}
	for _, value := range p.Inside {
		factors, w := add(value)
		floats.AddScaled(h.x, w*value.X, factors)
		floats.AddScaled(h.x2, w*value.X*value.X, factors)
		if value.Y != 0 {
			floats.AddScaled(h.y, w*value.Y, factors)
			floats.AddScaled(h.y2, w*value.Y*value.Y, factors)
			floats.AddScaled(h.xy, w*value.X*value.Y, factors)
		}
	}
	for _, value := range p.Outside {
		factors, w := add(value)
		floats.AddScaled(h.outside, w*value.X, factors)
	}
}

// finish gives each of those variations its own histograms and yields, with the entries of the nominal.
func (t *tally) finish() *Totals {
	for v, pass := range t.program.Reweighted {
		for i, wide := range t.wide.hists {
			h := *t.Hists[i]
			h.X, h.X2, h.Y, h.Y2, h.XY, h.Outside = wide.x[v], wide.x2[v], wide.y[v], wide.y2[v], wide.xy[v], wide.outside[v]
			h.Cells = make([]hist.Cell, len(h.Cells))
			for cell := range h.Cells {
				h.Cells[cell].W, h.Cells[cell].W2 = wide.cells.At(cell, v)
			}
			t.HistIndex[pass][i], t.Hists = len(t.Hists), append(t.Hists, &h)
		}
		for step := range t.StepIndex[pass] {
			t.StepIndex[pass][step] += len(t.Yields)
		}
		for i, yield := range t.Yields[:t.wide.counts] {
			yield.W, yield.W2 = t.wide.yields.At(i, v)
			t.Yields = append(t.Yields, yield)
		}
	}
	return &t.Totals
}
