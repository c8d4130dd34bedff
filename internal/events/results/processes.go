package results

import (
	"math"
	"slices"

	"github.com/terasweep/terasweep/internal/events/hist"
	"github.com/terasweep/terasweep/internal/events/lang"
)

// Combine makes the processes from the samples: it lets samples replace others in their variations, adds up
// groups, and sums up each family as two more variations.
func (r *Results) Combine() {
	for _, s := range r.Samples {
		if s.Replaces != nil {
			continue
		}
		i := slices.IndexFunc(r.Processes, func(p Process) bool { return p.Name == s.Process() })
		if i < 0 {
			i, r.Processes = len(r.Processes), append(r.Processes, Process{s.Process(), s.IsData, r.NewSums()})
		}
		r.Processes[i].Events += s.Events
		for v, name := range r.Variations {
			if !slices.ContainsFunc(r.Samples, func(other Sample) bool { return other.Variation == name && s.Is(other.Replaces) }) {
				r.Processes[i].addVariation(s.Sums, v, 1)
			}
		}
	}
	for _, s := range r.Samples {
		if s.Replaces == nil {
			continue
		}
		if i := slices.IndexFunc(r.Samples, func(other Sample) bool { return other.Is(s.Replaces) }); i >= 0 {
			owner := slices.IndexFunc(r.Processes, func(p Process) bool { return p.Name == r.Samples[i].Process() })
			r.Processes[owner].addVariation(s.Sums, slices.Index(r.Variations, s.Variation), 1)
		}
	}
	for _, f := range r.Families {
		r.Variations = append(r.Variations, f.Name+"_up", f.Name+"_down")
		for _, p := range r.Processes {
			p.sumUp(f, r.Hists)
		}
	}
}

// isMember reports whether a variation belongs to a family, whose two sums then stand for it.
func (l *Layout) isMember(variation int) bool {
	return slices.ContainsFunc(l.Families, func(f lang.Family) bool { return f.First < variation && variation <= f.End })
}

// sumUp adds the variations up and down of a family. Their errors and entries are the nominal's.
func (s *Sums) sumUp(f lang.Family, specs []hist.Spec) {
	members := make([]float64, f.End-f.First)
	for side := range 2 {
		shifted := func(of func(variation int) float64) float64 {
			for i := range members {
				members[i] = of(1 + f.First + i)
			}
			return spread(f.Rule, of(0), members)[side]
		}
		var hists []*hist.Hist
		for i, nominal := range s.Hists[0] {
			hists = append(hists, nominal.WithContents(specs[i], func(cell int) float64 {
				return shifted(func(v int) float64 { return s.Hists[v][i].Cells[cell].W })
			}))
		}
		yields := slices.Clone(s.Yields[0])
		for i := range yields {
			yields[i].W = shifted(func(v int) float64 { return s.Yields[v][i].W })
		}
		s.Hists, s.Yields = append(s.Hists, hists), append(s.Yields, yields)
	}
}

// spread returns a number as a family moves it up and down.
func spread(rule string, nominal float64, members []float64) [2]float64 {
	if rule == lang.Envelope {
		return [2]float64{max(nominal, slices.Max(members)), min(nominal, slices.Min(members))}
	}
	var mean, squares float64 // of the shifts
	if rule == lang.Replicas {
		for _, v := range members {
			mean += (v - nominal) / float64(len(members))
		}
	}
	for _, v := range members {
		squares += (v - nominal - mean) * (v - nominal - mean)
	}
	if rule == lang.Replicas {
		squares /= float64(max(len(members)-1, 1))
	}
	return [2]float64{nominal + math.Sqrt(squares), nominal - math.Sqrt(squares)}
}
