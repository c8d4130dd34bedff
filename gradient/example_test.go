package gradient_test

import (
	"fmt"

	"github.com/terasweep/terasweep/gradient"
	"github.com/terasweep/terasweep/multigrid"
)

// The right half of an image is 10 too bright, and a star lies on the seam.
func Example() {
	grid := multigrid.Grid{Width: 100, Height: 50}
	edges := make([]gradient.Edge, grid.Height)
	for y := range edges {
		edges[y] = gradient.Edge{X: 49, Y: int32(y), Dir: gradient.Right, From: 0, To: 1, Jump: [3]float32{10}}
	}
	edges[20].Jump[0] += 500

	gradient.Median(grid, edges, len(edges), 1, 96)
	constants := gradient.Constants(2, gradient.Tally(edges), 0)
	fmt.Println("constants:", constants)
	fmt.Println("left for multigrid at the star:", gradient.Points(grid, edges, 0, constants)[2*20].Value)
	// Output:
	// constants: [5 -5]
	// left for multigrid at the star: 0
}
