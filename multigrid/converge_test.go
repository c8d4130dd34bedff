package multigrid_test

import (
	"context"
	"errors"
	"sync/atomic"
	"testing"

	"github.com/terasweep/terasweep/mpi"
	"github.com/terasweep/terasweep/multigrid"
)

func TestASolveThatDoesNotConvergeFails(t *testing.T) {
	var cycles atomic.Int64
	_, err := multigrid.Solve(context.Background(), mpi.Solo(), multigrid.Problem{
		Grid: multigrid.Grid{Width: 64, Height: 64}, Tolerance: 1e-3,
		// A source that moves in every cycle has no solution to approach.
		RHS: func(y int, row []float64) error {
			if y == 10 {
				row[cycles.Add(7)%64] = 1
				row[0]--
			}
			return nil
		},
	})
	if !errors.Is(err, multigrid.ErrNotConverged) {
		t.Errorf("got %v", err)
	}
}
