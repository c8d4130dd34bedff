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
	// Variations of the weight fill the same bins, and count the same rows.
	likeFills, likeCounts [][]int
	placed                hist.Placed
	wide                  reweighted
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
	t.likeFills = grouped(t.fills, func(f fill) fill { f.Weight = nil; return f })
	t.likeCounts = grouped(t.counts, func(c compile.Count) *columnar.Node { return c.Rows })
	t.wide = t.newReweighted()
	return t
}

// grouped returns the positions of the items that have each key.
func grouped[T any, K comparable](items []T, keyOf func(T) K) (groups [][]int) {
	var keys []K
	positions := map[K]int{}
	for i, item := range items {
		group := place(positions, &keys, keyOf(item))
		if group == len(groups) {
			groups = append(groups, nil)
		}
		groups[group] = append(groups[group], i)
	}
	return groups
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
	for _, like := range t.likeFills {
		f := t.fills[like[0]]
		axes, x, y := t.program.Hists[f.spec].Axes, m.Numbers(f.X), m.Numbers(f.Y)
		if len(like) == 1 && f.Weight == nil && f.Y == nil && axes[0].Edges == nil {
			t.Hists[like[0]].Count(axes[0], x)
			continue
		}
		t.placed.Find(axes, x, y)
		for _, i := range like {
			t.Hists[i].Fill(&t.placed, m.Numbers(t.fills[i].Weight))
		}
	}
	for _, like := range t.likeCounts {
		t.count(m, like)
	}
	t.addReweighted(m)
}

// count adds to yields of the same rows. It takes four at a time, as each sum must wait for its last addition.
func (t *tally) count(m *columnar.Machine, like []int) {
	var unused hist.Cell
	sums, weights, n := [4]*hist.Cell{}, [4][]float64{}, 0
	for position, i := range like {
		y, count := &t.Yields[i], t.counts[i]
		if y.Events += int64(m.Count(count.Rows)); count.Weight == nil {
			y.W, y.W2 = float64(y.Events), float64(y.Events)
		} else {
			sums[n], weights[n] = &y.Cell, m.Numbers(count.Weight)
			n++
		}
		if n == len(sums) || n > 0 && position == len(like)-1 {
			for ; n < len(sums); n++ {
				sums[n], weights[n] = &unused, weights[0]
			}
			addWeights(sums, weights)
			n = 0
		}
	}
}

func addWeights(sums [4]*hist.Cell, weights [4][]float64) {
	a, b, c, d := *sums[0], *sums[1], *sums[2], *sums[3]
	n := len(weights[0])
	p, q, r, s := weights[0], weights[1][:n], weights[2][:n], weights[3][:n]
	for i := range p {
		a.W, a.W2 = a.W+p[i], a.W2+p[i]*p[i]
		b.W, b.W2 = b.W+q[i], b.W2+q[i]*q[i]
		c.W, c.W2 = c.W+r[i], c.W2+r[i]*r[i]
		d.W, d.W2 = d.W+s[i], d.W2+s[i]*s[i]
	}
	*sums[0], *sums[1], *sums[2], *sums[3] = a, b, c, d
}
