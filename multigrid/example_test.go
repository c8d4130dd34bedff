package multigrid_test

import (
	"context"
	"fmt"
	"log"

	"github.com/terasweep/terasweep/mpi"
	"github.com/terasweep/terasweep/multigrid"
)

// Heat enters a plate along its left side and leaves along its right, so the temperature falls
// by one degree a cell. Under mpirun, the same program shares the rows among the ranks.
func ExampleSolve() {
	world, err := mpi.Start()
	if err != nil {
		log.Fatal(err)
	}
	band, err := multigrid.Solve(context.Background(), world, multigrid.Problem{
		Grid:      multigrid.Grid{Width: 301, Height: 200, Topology: multigrid.Plane},
		Tolerance: 0.01,
		RHS: func(_ int, row []float64) error {
			row[0], row[300] = 1, -1
			return nil
		},
	})
	if err != nil {
		log.Fatal(err)
	}
	if band.Lo <= 70 && 70 < band.Hi {
		row := band.Row(70)
		fmt.Printf("%.1f %.1f %.1f\n", row[0], row[100], row[300])
	}
	band.Close()
	world.Close()
	// Output: 150.0 50.0 -150.0
}
