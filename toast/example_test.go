package toast_test

import (
	"fmt"
	"math"

	"github.com/terasweep/terasweep/toast"
)

// Which level-12 tile holds the Orion Nebula?
func ExampleGrid_Locate() {
	grid := toast.Grid{Level: 12}
	x, y := grid.Locate(toast.FromLonLat(83.822, -5.391))
	column, row := int(math.Round(x)), int(math.Round(y))
	ra, dec := grid.Center(column, row).LonLat()
	fmt.Printf("tile %d_%d, pixel centre %.3f %.3f\n", row/toast.TileSize, column/toast.TileSize, ra, dec)
	// Output: tile 139_2309, pixel centre 83.822 -5.391
}
