package multigrid

import (
	"context"
	"errors"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/terasweep/terasweep/internal/planes"
	"github.com/terasweep/terasweep/internal/testkit/exact"
	"github.com/terasweep/terasweep/mpi"
)

func exactSolution(g Grid, screen float64, b []float64) []float64 {
	if g.Topology != Toast {
		return exact.Solve([]string{"plane", "cylinder"}[g.Topology], g.Width, g.Height, screen, b)
	}
	n, square, strip := 2*g.Height, make([]float64, len(b)), make([]float64, len(b))
	for i, v := range b {
		square[exact.ToSquare(n, i%g.Width, i/g.Width)] = v
	}
	square = exact.Solve("toast", n, n, screen, square)
	for i := range strip {
		strip[i] = square[exact.ToSquare(n, i%g.Width, i/g.Width)]
	}
	return strip
}

// noise is the divergence of a random gradient field.
func noise(g Grid, rng *rand.Rand) []float64 {
	b := make([]float64, g.Cells())
	for i := range b {
		for _, j := range []int{i + 1, i + g.Width} {
			if flow := 30 * rng.NormFloat64(); j < len(b) && (j == i+g.Width || j%g.Width != 0) {
				b[i], b[j] = b[i]+flow, b[j]-flow
			}
		}
	}
	return b
}

func denseProblem(g Grid, b []float64) Problem {
	return Problem{Grid: g, Tolerance: 0.05, Threads: 1, RHS: func(y int, row []float64) error {
		copy(row, b[y*len(row):])
		return nil
	}}
}

func solveOn(t testing.TB, ranks int, p Problem) ([]float32, Convergence) {
	t.Helper()
	g := p.Grid.Coarsen(p.Coarsening)
	u := make([]float32, g.Cells())
	var convergence Convergence
	var wg sync.WaitGroup
	for _, world := range mpi.InProcess(ranks) {
		wg.Go(func() {
			band, err := Solve(t.Context(), world, p)
			if err != nil {
				t.Error(err)
				return
			}
			defer band.Close()
			for y := band.Lo; y < band.Hi; y++ {
				copy(u[y*g.Width:], band.Row(y))
			}
			if world.Rank() == 0 {
				convergence = band.Convergence
			}
		})
	}
	wg.Wait()
	return u, convergence
}

func largestError(got []float32, want []float64) (largest float64) {
	for i := range got {
		largest = max(largest, math.Abs(float64(got[i])-want[i]))
	}
	return largest
}

func TestToleranceHoldsForAnySize(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	grids := []Grid{
		{1, 1, Plane}, {2, 1, Cylinder}, {1, 7, Plane}, {4, 1, Toast}, {12, 3, Toast}, {1009, 1, Plane}, {1, 1013, Cylinder},
		{30000, 1, Plane}, {30375, 3, Cylinder}, {2, 5000, Plane}, {257, 129, Plane}, {211, 101, Cylinder}, {4 * 65, 65, Toast},
		{256, 256, Plane}, {2025, 17, Plane}, {33, 1025, Cylinder},
	}
	for range 30 {
		side := func() int { return int(math.Exp(rng.Float64() * math.Log(300))) }
		g := Grid{side(), side(), Topology(rng.IntN(3))}
		if g.Topology == Toast {
			g.Height = g.Height/4 + 1
			g.Width = 4 * g.Height
		}
		grids = append(grids, g)
	}
	for i, g := range grids {
		b := noise(g, rng)
		for _, screen := range []float64{0, []float64{1e-20, 1e-6, 1e-3, 0.1, 50}[i%5]} {
			p := denseProblem(g, b)
			p.Screen = screen
			u, c := solveOn(t, 1, p)
			if e := largestError(u, exactSolution(g, screen, b)); !(e <= p.Tolerance && c.Error <= p.Tolerance) || len(c.Corrections) > 6 {
				t.Errorf("%v, screen %g: error %g, convergence %v", g, screen, e, c)
			}
		}
	}
}

func TestMeanOfRHSIsIgnored(t *testing.T) {
	g := Grid{150, 77, Plane}
	b := make([]float64, g.Cells())
	b[1234] = 500
	u, _ := solveOn(t, 1, denseProblem(g, b))
	if e := largestError(u, exactSolution(g, 0, b)); !(e <= 0.05) {
		t.Errorf("error %g", e)
	}
}

func TestUnreachableToleranceIsReported(t *testing.T) {
	g := Grid{64, 64, Plane}
	p := denseProblem(g, noise(g, rand.New(rand.NewPCG(5, 6))))
	p.Tolerance = 1e-12
	if _, c := solveOn(t, 1, p); c.Error <= p.Tolerance || c.Error > 1e-4 || len(c.Corrections) > 10 {
		t.Errorf("convergence %v", c)
	}
}

func TestSameBitsEverywhere(t *testing.T) {
	for _, g := range []Grid{{523, 301, Plane}, {9001, 9, Cylinder}, {4 * 200, 200, Toast}} {
		p := denseProblem(g, noise(g, rand.New(rand.NewPCG(3, 4))))
		want, _ := solveOn(t, 1, p)
		check := func(name string, ranks int, p Problem) {
			if got, _ := solveOn(t, ranks, p); !slices.Equal(mpi.Bytes(got), mpi.Bytes(want)) {
				t.Errorf("%v differs on %d ranks %s", g, ranks, name)
			}
		}
		p.Threads = 3
		for _, ranks := range []int{1, 2, 3, 7, 64} {
			check("of 3 threads", ranks, p)
		}
		p.Memory, p.Scratch = 1, t.TempDir()
		check("out of core", 2, p)
		was := planes.AVX2
		planes.AVX2 = false
		check("in pure Go", 1, p)
		planes.AVX2 = was
	}
}

func TestOneRanksFailureEndsAll(t *testing.T) {
	cancelled, cancel := context.WithCancel(t.Context())
	cancel()
	for want, fail := range map[string]func(row []float64) error{
		"no such disk": func([]float64) error { return errors.New("no such disk") },
		"not finite":   func(row []float64) error { row[3] = math.NaN(); return nil },
		"canceled":     func([]float64) error { return nil },
	} {
		var wg sync.WaitGroup
		for _, world := range mpi.InProcess(3) {
			ctx := t.Context()
			if want == "canceled" && world.Rank() == 1 {
				ctx = cancelled
			}
			wg.Go(func() {
				_, err := Solve(ctx, world, Problem{Grid: Grid{200, 200, Plane}, Tolerance: 1, RHS: func(y int, row []float64) error {
					if y == 199 {
						return fail(row)
					}
					return nil
				}})
				if err == nil || !strings.Contains(err.Error(), want) {
					t.Errorf("rank %d: got %v, want %q", world.Rank(), err, want)
				}
			})
		}
		wg.Wait()
	}
}

func BenchmarkSolve(b *testing.B) {
	g := Grid{2048, 2048, Plane}
	p := denseProblem(g, noise(g, rand.New(rand.NewPCG(1, 1))))
	for b.Loop() {
		solveOn(b, 1, p)
	}
}
