// Package results adds up the totals of an analysis by sample, and writes them as ROOT, JSON, CSV
// and plots.
package results

import (
	"cmp"

	"github.com/terasweep/terasweep/internal/events/compile"
	"github.com/terasweep/terasweep/internal/events/hist"
	"github.com/terasweep/terasweep/internal/events/lang"
	"github.com/terasweep/terasweep/internal/events/loop"
)

// A Layout is what an analysis fills.
type Layout struct {
	Variations []string // nominal first
	Hists      []hist.Spec
	Steps      []compile.Step
	Families   []lang.Family
	Fit        *lang.Fit
}

// LayoutOf returns the layout of a program.
func LayoutOf(a *lang.Analysis, p *compile.Program) *Layout {
	l := &Layout{Hists: p.Hists, Steps: p.Steps, Families: a.Families, Fit: a.Fit}
	for _, pass := range p.Passes {
		l.Variations = append(l.Variations, pass.Name)
	}
	return l
}

// Sums hold every histogram and step, by variation.
type Sums struct {
	Events int64
	Hists  [][]*hist.Hist
	Yields [][]loop.Yield
}

// NewSums returns empty sums.
func (l *Layout) NewSums() *Sums {
	s := &Sums{}
	for range l.Variations {
		hists := make([]*hist.Hist, len(l.Hists))
		for i, spec := range l.Hists {
			hists[i] = hist.New(spec)
		}
		s.Hists, s.Yields = append(s.Hists, hists), append(s.Yields, make([]loop.Yield, len(l.Steps)))
	}
	return s
}

// AddTotals adds what one split gave.
func (s *Sums) AddTotals(t *loop.Totals) {
	s.Events += t.Events
	for v := range s.Hists {
		for i, h := range s.Hists[v] {
			h.Add(t.Hists[t.HistIndex[v][i]], 1)
		}
		for i := range s.Yields[v] {
			addYield(&s.Yields[v][i], t.Yields[t.StepIndex[v][i]], 1)
		}
	}
}

// Add adds other sums, with their weights multiplied by scale.
func (s *Sums) Add(other *Sums, scale float64) {
	s.Events += other.Events
	for v := range s.Hists {
		s.addVariation(other, v, scale)
	}
}

func (s *Sums) addVariation(other *Sums, v int, scale float64) {
	for i, h := range s.Hists[v] {
		h.Add(other.Hists[v][i], scale)
	}
	for i := range s.Yields[v] {
		addYield(&s.Yields[v][i], other.Yields[v][i], scale)
	}
}

func addYield(to *loop.Yield, y loop.Yield, scale float64) {
	to.Events, to.W, to.W2 = to.Events+y.Events, to.W+scale*y.W, to.W2+scale*scale*y.W2
}

// A Sample is the normalised sums of a set of files.
type Sample struct {
	*lang.Sample // without a name if the analysis has no samples
	Files        int
	Scale        float64 // what the weights have been multiplied by
	*Sums
}

// A Process is a group of samples, or a sample that is in none.
type Process struct {
	Name   string
	IsData bool
	*Sums
}

// A Skipped file has none of its events in the results.
type Skipped struct {
	File  string `json:"file"`
	Cause string `json:"cause"`
}

// Results are all that a run found.
type Results struct {
	*Layout
	Samples   []Sample
	Processes []Process // see Combine
	Skipped   []Skipped
}

// sum adds the processes of data, or the others. It is nil if there are none.
func (r *Results) sum(data bool) (total *Sums) {
	for _, s := range r.Processes {
		if s.IsData == data {
			if total == nil {
				total = r.NewSums()
			}
			total.Add(s.Sums, 1)
		}
	}
	return total
}

// total is what stands under a histogram's own name: all simulation or, if there is none, all data.
func (r *Results) total() *Sums {
	if len(r.Processes) == 1 {
		return r.Processes[0].Sums
	}
	if simulated := r.sum(false); simulated != nil {
		return simulated
	}
	return cmp.Or(r.sum(true), r.NewSums())
}

// variationsOf is those that apply to a process. Data is not varied.
func (r *Results) variationsOf(s Process) []string {
	if s.IsData {
		return r.Variations[:1]
	}
	return r.Variations
}
