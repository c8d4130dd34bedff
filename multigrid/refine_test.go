package multigrid

import (
	"bytes"
	"image"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/terasweep/terasweep/internal/planes"

	"github.com/terasweep/terasweep/mpi"
)

// seams draws random regions, and returns the right-hand side of the given jumps between them.
func seams(g Grid, rng *rand.Rand, boxes bool, jump func(x, y, a, b int) float32) []Point {
	sites := make([]image.Point, 3+rng.IntN(20))
	for i := range sites {
		sites[i] = image.Pt(rng.IntN(g.Width), rng.IntN(g.Height))
	}
	labels := make([]int, g.Cells())
	for i := range labels {
		nearest := math.MaxInt
		for s, site := range sites {
			d := image.Pt(i%g.Width, i/g.Width).Sub(site)
			if boxes && d.X > 0 && d.Y > 0 {
				labels[i] = s
			} else if squared := d.X*d.X + d.Y*d.Y; !boxes && squared < nearest {
				labels[i], nearest = s, squared
			}
		}
	}
	var points []Point
	for i, a := range labels {
		p := image.Pt(i%g.Width, i/g.Width)
		for _, step := range []image.Point{{1, 0}, {0, 1}, {-1, 0}, {0, -1}} {
			if q := g.Fold(p.Add(step)); a < labels[q.Y*g.Width+q.X] {
				j := jump(p.X, p.Y, a, labels[q.Y*g.Width+q.X])
				points = append(points, Point{int32(p.X), int32(p.Y), j}, Point{int32(q.X), int32(q.Y), -j})
			}
		}
	}
	return points
}

func refinerFor(t testing.TB, g Grid, coarsening int, rhs *Sparse, smoothing Smoothing) *Refiner {
	stored := g.Coarsen(coarsening)
	b := make([]float64, stored.Cells())
	for _, p := range rhs.Points(coarsening) {
		b[int(p.Y)*stored.Width+int(p.X)] += float64(p.Value)
	}
	p := denseProblem(g, b)
	p.Coarsening, p.Tolerance = coarsening, 0.005
	u, _ := solveOn(t, 1, p)
	return NewRefiner(Refinement{
		Grid: g, Coarsening: coarsening, Smoothing: smoothing,
		Stored: bytes.NewReader(mpi.Bytes(u)),
		Parts:  func(int, image.Rectangle) ([]*Sparse, error) { return []*Sparse{rhs}, nil },
	})
}

func read(t testing.TB, r *Refiner, area image.Rectangle) []float32 {
	u := make([]float32, area.Dx()*area.Dy())
	if err := r.Read(0, area, u); err != nil {
		t.Fatal(err)
	}
	return u
}

func TestRefinementErrorIsAnUpperBound(t *testing.T) {
	rng := rand.New(rand.NewPCG(7, 8))
	jumps := map[string]func(x, y, a, b int) float32{
		"steps": func(_, _, a, b int) float32 { return float32((a*37+b*101)%141 - 70) },
		"waves": func(x, y, _, _ int) float32 { return float32(50 * math.Sin(float64(x+2*y)/30)) },
		"noise": func(_, _, _, _ int) float32 { return float32(20 * rng.NormFloat64()) },
		"stars": func(_, _, _, _ int) float32 { return float32(250 * (rng.IntN(300) / 299)) },
	}
	for i, g := range []Grid{{512, 512, Plane}, {1024, 256, Toast}, {640, 384, Cylinder}, {513, 385, Plane}, {4 * 245, 245, Toast}, {1215, 135, Cylinder}} {
		for _, name := range []string{"steps", "waves", "noise", "stars"} {
			points := seams(g, rng, rng.IntN(2) == 0, jumps[name])
			b := make([]float64, g.Cells())
			for _, p := range points {
				b[int(p.Y)*g.Width+int(p.X)] += float64(p.Value)
			}
			want, coarsening := exactSolution(g, 0, b), 1+(i+len(points))%5
			rhs := NewSparse(g, coarsening, points)
			for tolerance, smoothing := math.Inf(1), Quick; smoothing != Precise; {
				var bound float64
				smoothing, bound = rhs.Smoothing(tolerance)
				if e := largestError(read(t, refinerFor(t, g, coarsening, rhs, smoothing), g.Bounds()), want); !(e <= bound) {
					t.Errorf("%v, %s, coarsening %d, smoothing %d: error %.3f, bound %.3f", g, name, coarsening, smoothing, e, bound)
				}
				tolerance = 0.99 * bound
			}
		}
	}
}

func TestRefinedCellsDoNotDependOnWhatIsRead(t *testing.T) {
	g, rng := Grid{4 * 150, 150, Toast}, rand.New(rand.NewPCG(9, 10))
	rhs := NewSparse(g, 3, seams(g, rng, false, func(x, _, _, _ int) float32 { return float32(x % 50) }))
	whole := patchOver(g.Bounds(), read(t, refinerFor(t, g, 3, rhs, Precise), g.Bounds()))
	defer func(was bool) { planes.AVX2 = was }(planes.AVX2)
	planes.AVX2 = false
	r := refinerFor(t, g, 3, rhs, Precise)
	for range 10 {
		area := image.Rect(rng.IntN(g.Width), rng.IntN(g.Height), rng.IntN(g.Width), rng.IntN(g.Height))
		want := patchOver(area, make([]float32, g.Cells()))
		want.copyFrom(whole)
		if !slices.Equal(read(t, r, area), want.values) {
			t.Errorf("%v differs", area)
		}
	}
}
