package columnar

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/terasweep/terasweep/internal/format/root"
	"github.com/terasweep/terasweep/internal/planes"
)

func TestAssemblyGivesTheBitsOfItsTwins(t *testing.T) {
	if !planes.AVX2 {
		t.Skip("no AVX2")
	}
	defer func() { planes.AVX2 = true }()
	const events = 301
	random, offsets := rand.New(rand.NewPCG(1, 2)), []int32{0}
	for i := range events {
		offsets = append(offsets, offsets[i]+random.Int32N(1+random.Int32N(tabled+9)))
	}
	odd := []float64{0, math.Copysign(0, -1), 1, 1, math.NaN(), math.Inf(1), math.Inf(-1), 150, -2000}
	g := NewGraph()
	rows := g.Stored("a", g.Events)
	var branches []*root.Branch
	var columns []root.Column
	var x []*Node
	for _, name := range []string{"a", "b", "c", "d"} {
		column := root.Column{Type: root.Float64, Offsets: offsets}
		for range offsets[events] {
			column.Raw = root.Float64.Append(column.Raw, [2]float64{4 * random.NormFloat64(), odd[random.IntN(len(odd))]}[bit(random.IntN(9) == 0)])
		}
		branches, columns, x = append(branches, &root.Branch{Name: name}), append(columns, column), append(x, g.Load(name, rows))
	}
	nodes := []*Node{g.Unary("abs", x[0]), g.Count(rows), g.Gather(g.Position(rows), g.ArgMin(rows, g.Unary("round", x[0])), nil)}
	for name := range vectorOperators {
		nodes = append(nodes, g.Binary(name, x[0], x[1]), g.Binary(name, x[0], g.Constant(1)), g.Binary(name, g.Constant(0), x[1]))
	}
	momenta := g.Polar(x[0], x[1], x[2], x[3], Mass)
	nodes = append(nodes, g.Measure("pz", g.Gather(momenta, g.Nth(rows, g.Constant(2)), nil)))
	for k := 2; k <= 3; k++ {
		combinations := g.Combinations(rows, k)
		sum := g.Gather(momenta, g.Member(combinations, 0), nil)
		for i := 1; i < k; i++ {
			sum = g.AddVectors(sum, g.Gather(momenta, g.Member(combinations, i), nil))
		}
		nodes = append(nodes, g.Measure("mass", sum), g.Measure("pt", sum))
	}
	kept := g.Keep(g.Events, g.Unary("exists", g.Gather(x[0], g.Nth(rows, g.Constant(1)), nil)))
	nodes = append(nodes, g.Gather(x[1], g.Repeat(rows, kept), nil), g.Gather(x[2], g.Keep(rows, x[0]), nil), g.Gather(x[2], g.Mask(rows, x[0]), x[3]))
	matrix := g.Matrix(slices.Repeat([]*Node{g.Count(rows), g.Unary("sqrt", g.Count(rows))}, 5))
	nodes = append(nodes, matrix)
	var results [2][]string
	for i := range results {
		planes.AVX2 = i == 0
		m := NewMachine(g, branches)
		if _, err := m.Evaluate(nodes, columns, 0, events, 1<<30); err != nil {
			t.Fatal(err)
		}
		for _, n := range nodes {
			results[i] = append(results[i], fmt.Sprint(m.Numbers(n)))
		}
		sums := NewSums(1, 10)
		sums.Add(0, m.Numbers(matrix), m.Indexes(kept), m.Numbers(matrix))
		results[i][len(nodes)-1] += fmt.Sprint(sums.At(0, 0)) + fmt.Sprint(sums.At(0, 9))
	}
	for i, n := range nodes {
		if results[0][i] != results[1][i] {
			t.Errorf("node %d, %q, differs", i, n.name)
		}
	}
}
