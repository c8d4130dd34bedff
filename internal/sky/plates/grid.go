package plates

import (
	"math"

	"gonum.org/v1/gonum/mat"

	"github.com/terasweep/terasweep/internal/planes"
)

// A grid is a coarse map of a plate: Side rows of Side cells.
type grid struct {
	Side  int
	Cells []float32
}

func newGrid(side int) grid { return grid{side, make([]float32, side*side)} }

// locate gives the cell centre before a position from 0 to 1, and how far it is towards the next.
// Beyond the outer centres the fraction leaves 0 to 1, so that the map is extrapolated.
func (g grid) locate(position float32) (cell int, fraction float32) {
	at := float32(position*float32(g.Side)) - 0.5
	cell = min(max(int(at), 0), g.Side-2)
	return cell, at - float32(cell)
}

func lerp(a, b, t float32) float32 { return a + float32(t*(b-a)) }

// at interpolates the map, where the plate runs from 0 to 1 each way.
func (g grid) at(x, y float32) float32 {
	column, u := g.locate(x)
	row, v := g.locate(y)
	c := g.Cells[row*g.Side+column:]
	return lerp(lerp(c[0], c[1], u), lerp(c[g.Side], c[g.Side+1], u), v)
}

func (g grid) resized(side int) grid {
	if side == g.Side {
		return g
	}
	out := newGrid(side)
	for i := range out.Cells {
		out.Cells[i] = g.at((float32(i%side)+0.5)/float32(side), (float32(i/side)+0.5)/float32(side))
	}
	return out
}

// centre copies the cells of the middle third each way.
func (g grid) centre() []float32 {
	var cells []float32
	margin := g.Side / 3
	for row := margin; row < g.Side-margin; row++ {
		cells = append(cells, g.Cells[row*g.Side+margin:(row+1)*g.Side-margin]...)
	}
	return cells
}

// distance is the sum of the differences between the cells that both maps have.
func (g grid) distance(other grid) (sum float64) {
	for i, v := range g.Cells {
		if d := float64(abs(v - other.Cells[i])); !math.IsNaN(d) {
			sum += d
		}
	}
	return sum
}

// centred fits a parabola in the square of the distance from the centre.
func (g grid) centred() grid { return g.radial(3) }

// offAxis also lets the parabola's axis miss the centre a little.
func (g grid) offAxis() grid { return g.radial(7) }

func (g grid) radial(count int) grid {
	powers, values := mat.NewDense(len(g.Cells), count, nil), mat.NewVecDense(len(g.Cells), nil)
	for i, v := range g.Cells {
		x, y := (float64(i%g.Side)+0.5)/float64(g.Side)-0.5, (float64(i/g.Side)+0.5)/float64(g.Side)-0.5
		r2 := x*x + y*y
		powers.SetRow(i, []float64{1, r2, r2 * r2, x, y, x * r2, y * r2}[:count])
		values.SetVec(i, float64(v))
	}
	var terms mat.VecDense
	if err := terms.SolveVec(powers, values); err != nil {
		panic(err) // a grid of four cells a side has three radii
	}
	values.MulVec(powers, &terms)
	return grid{g.Side, each(values.RawVector().Data, func(v float64) float32 { return float32(v) })}
}

// localCubic smooths grids of n cells a side. It fits a cubic around each cell, along the rows and
// then the columns. Unlike a blur, that keeps the fall of the light towards the edges.
func localCubic(n, radius int) func(grid) grid {
	if radius < 2 {
		return func(g grid) grid { return g }
	}
	weights := mat.NewDense(n, n, nil)
	for i := range n {
		first := min(max(i-radius, 0), n-2*radius-1)
		powers, taper := mat.NewDense(2*radius+1, 4, nil), mat.NewDense(2*radius+1, 2*radius+1, nil)
		reach := float64(max(i-first, first+2*radius-i) + 1)
		for k := range 2*radius + 1 {
			d := float64(first+k-i) / reach
			w := 1 - d*d
			powers.SetRow(k, []float64{w, w * d, w * d * d, w * d * d * d})
			taper.Set(k, k, w)
		}
		var fit mat.Dense
		if err := fit.Solve(powers, taper); err != nil {
			panic(err) // five distinct points always fix a cubic
		}
		copy(weights.RawRowView(i)[first:], fit.RawRowView(0))
	}
	alongRowsAndTranspose := func(g grid) grid {
		out := newGrid(n)
		for i := range out.Cells {
			sum := 0.0
			for k, weight := range weights.RawRowView(i / n) {
				sum += float64(weight * float64(g.Cells[i%n*n+k]))
			}
			out.Cells[i] = float32(sum)
		}
		return out
	}
	return func(g grid) grid { return alongRowsAndTranspose(alongRowsAndTranspose(g)) }
}

var nan = float32(math.NaN())

// numbers moves the values that are not NaN to the front, and returns them.
func numbers(values []float32) []float32 {
	n := 0
	for _, v := range values {
		if !math.IsNaN(float64(v)) {
			values[n] = v
			n++
		}
	}
	return values[:n]
}

// quantile overwrites values. It ignores NaN, and is NaN if nothing else is left.
func quantile(values []float32, q float64) float32 {
	values = numbers(values)
	if len(values) == 0 {
		return nan
	}
	return planes.Nth(values, int(q*float64(len(values)-1)+0.5))
}

func median(values []float32) float32 { return quantile(values, 0.5) }

func abs(v float32) float32 { return float32(math.Abs(float64(v))) }

// each applies f to every item.
func each[T, U any](items []T, f func(T) U) []U {
	out := make([]U, len(items))
	for i, item := range items {
		out[i] = f(item)
	}
	return out
}
