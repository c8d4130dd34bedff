package gradient

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/terasweep/terasweep/multigrid"
)

func TestMedianMatchesSorting(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	for range 500 {
		values, distinct := make([]float32, 1+rng.IntN(80)), 1+rng.IntN(100)
		for i := range values {
			values[i] = float32(rng.IntN(distinct) - 20)
		}
		sorted := slices.Sorted(slices.Values(values))
		if got, want := median(values), (sorted[(len(sorted)-1)/2]+sorted[len(sorted)/2])/2; got != want {
			t.Fatalf("got %g for %v", got, sorted)
		}
	}
}

// seam is n edges from label 0 to 1, going down from (x, y).
func seam(x, y, n int32, jump float32, overlap bool) (edges []Edge) {
	for i := range n {
		edges = append(edges, Edge{X: x, Y: y + i, To: 1, Jump: [3]float32{jump}, Overlap: overlap})
	}
	return edges
}

func TestWhichEdgesShareAMedian(t *testing.T) {
	plane, cylinder := multigrid.Grid{Width: 4000, Height: 1000}, multigrid.Grid{Width: 4000, Height: 1000, Topology: multigrid.Cylinder}
	sphere := multigrid.Grid{Width: 4000, Height: 1000, Topology: multigrid.Toast}
	turned, others := seam(30, 0, 9, -7, false), seam(30, 0, 9, 7, false)
	for i := range turned {
		turned[i].From, turned[i].To, others[i].To = 1, 0, 2
	}
	for name, c := range map[string]struct {
		grid   multigrid.Grid
		own    []Edge
		lent   []Edge
		median float32
	}{
		"near":             {plane, seam(10, 0, 3, 1, false), seam(30, 0, 9, 7, false), 7},
		"far":              {plane, seam(10, 0, 3, 1, false), seam(130, 0, 9, 7, false), 1},
		"labels turned":    {plane, seam(10, 0, 3, 1, false), turned, 7},
		"other labels":     {plane, seam(10, 0, 3, 1, false), others, 1},
		"overlap wins":     {plane, seam(10, 0, 30, 1, false), seam(30, 0, 9, 7, true), 7},
		"a plane's sides":  {plane, seam(10, 0, 3, 1, false), seam(3990, 0, 9, 7, false), 1},
		"over the wrap":    {cylinder, seam(10, 0, 3, 1, false), seam(3990, 0, 9, 7, false), 7},
		"over the top":     {sphere, seam(300, 0, 3, 1, false), seam(1699, 0, 9, 7, false), 7},
		"under the bottom": {sphere, seam(300, 990, 3, 1, false), seam(3699, 990, 9, 7, false), 7},
	} {
		edges := slices.Concat(c.own, c.lent)
		Median(c.grid, edges, len(c.own), 1, 96)
		if edges[0].Jump[0] != c.median || !slices.Equal(edges[len(c.own):], c.lent) {
			t.Errorf("%s: got %g, want %g", name, edges[0].Jump[0], c.median)
		}
	}
}

func TestConstantsMatchLeastSquares(t *testing.T) {
	const sources, count = 30, 400
	rng := rand.New(rand.NewPCG(3, 4))
	// The last row ties down source 0.
	design, jumps := mat.NewDense(count+1, sources, nil), mat.NewVecDense(count+1, nil)
	design.Set(count, 0, 1)
	edges := make([]Edge, count)
	for i := range edges {
		ends := rng.Perm(sources)
		edges[i] = Edge{From: uint32(ends[0]), To: uint32(ends[1]), Jump: [3]float32{1: float32(20 * rng.NormFloat64())}}
		design.Set(i, ends[0], 1)
		design.Set(i, ends[1], -1)
		jumps.SetVec(i, float64(edges[i].Jump[1]))
	}
	var want mat.VecDense
	if err := want.SolveVec(design, jumps); err != nil {
		t.Fatal(err)
	}
	got := Constants(sources, Merge(append(Tally(edges[:99]), Tally(edges[99:])...)), 1)
	for i := range got {
		if !(math.Abs(float64(got[i]-got[0])-want.AtVec(i)) < 1e-4) {
			t.Errorf("source %d: got %g, want %g", i, got[i]-got[0], want.AtVec(i))
		}
	}
}
