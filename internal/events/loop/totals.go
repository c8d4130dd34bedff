package loop

import (
	"github.com/terasweep/terasweep/internal/events/columnar"
	"github.com/terasweep/terasweep/internal/events/compile"
	"github.com/terasweep/terasweep/internal/events/hist"
)

// Totals are the sums over some events, before any normalisation.
type Totals struct {
	Events, Bytes       int64
	SumW, GeneratorSumW float64 // of the Weight and the Generator of the program's Normalisation
	// Variations that leave a histogram or a step unchanged share it. The indexes below are by
	// variation, and then by histogram or step.
	Hists                []*hist.Hist
	Yields               []Yield
	HistIndex, StepIndex [][]int
}

// A Yield is the events that are left at a step of the cutflow.
type Yield struct {
	Events int64
	hist.Cell
}

// A tally adds batches to Totals.
type tally struct {
	Totals
	program *compile.Program
	fills   []fill
	counts  []compile.Count
}

type fill struct {
	compile.Fill
	spec int
}

func newTally(p *compile.Program) *tally {
	t := &tally{program: p}
	fillAt, countAt := map[fill]int{}, map[compile.Count]int{}
	for _, pass := range p.Passes {
		var hists, steps []int
		for spec, f := range pass.Fills {
			hists = append(hists, place(fillAt, &t.fills, fill{f, spec}))
		}
		for _, count := range pass.Counts {
			steps = append(steps, place(countAt, &t.counts, count))
		}
		t.HistIndex, t.StepIndex = append(t.HistIndex, hists), append(t.StepIndex, steps)
	}
	for _, f := range t.fills {
		t.Hists = append(t.Hists, hist.New(p.Hists[f.spec]))
	}
	t.Yields = make([]Yield, len(t.counts))
	return t
}

// place returns the position of item in distinct, where it adds the item if it is new.
func place[T comparable](positions map[T]int, distinct *[]T, item T) int {
	if _, ok := positions[item]; !ok {
		positions[item], *distinct = len(*distinct), append(*distinct, item)
	}
	return positions[item]
}

func (t *tally) add(m *columnar.Machine) {
	for _, w := range m.Numbers(t.program.Normalisation.Weight) {
		t.SumW += w
	}
	for _, w := range m.Numbers(t.program.Normalisation.Generator) {
		t.GeneratorSumW += w
	}
	for i, f := range t.fills {
		t.Hists[i].Fill(t.program.Hists[f.spec].Axes, m.Numbers(f.X), m.Numbers(f.Y), m.Numbers(f.Weight))
	}
	for i, count := range t.counts {
		y := t.Yields[i]
		if y.Events += int64(m.Count(count.Rows)); count.Weight == nil {
			y.W, y.W2 = float64(y.Events), float64(y.Events)
		}
		for _, w := range m.Numbers(count.Weight) {
			y.W, y.W2 = y.W+w, y.W2+w*w
		}
		t.Yields[i] = y
	}
}
