package gradient

import (
	"context"
	"slices"

	"github.com/terasweep/terasweep/internal/ranks"
	"github.com/terasweep/terasweep/mpi"
	"github.com/terasweep/terasweep/multigrid"
)

// Solve finds this rank's band of the smooth offset on p's stored grid, in lockstep. The right-hand side
// is the parts' points on that grid, added in order, and then p.RHS if that is not nil. A rank needs
// only the parts that reach its rows.
//
// A tolerance of 0 stands for a thousandth of the largest point, which is well below a refiner's error.
func Solve(ctx context.Context, world *mpi.World, p multigrid.Problem, parts ...[]multigrid.Point) (*multigrid.Band, error) {
	lo, hi := p.Grid.Coarsen(p.Coarsening).Rows(world.Rank(), world.Size())
	rows := make([][]multigrid.Point, hi-lo)
	var peak float32
	for _, points := range parts {
		for _, point := range points {
			if y := int(point.Y); lo <= y && y < hi {
				rows[y-lo] = append(rows[y-lo], point)
				peak = max(peak, point.Value, -point.Value)
			}
		}
	}
	if p.Tolerance == 0 {
		peak = slices.Max(ranks.Allgather(world, peak))
		p.Tolerance = max(float64(peak)/1000, 1e-30)
	}
	dense := p.RHS
	p.RHS = func(y int, b []float64) error {
		for _, point := range rows[y-lo] {
			b[point.X] += float64(point.Value)
		}
		if dense == nil {
			return nil
		}
		return dense(y, b)
	}
	return multigrid.Solve(ctx, world, p)
}
