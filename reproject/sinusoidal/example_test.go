package sinusoidal_test

import (
	"fmt"
	"math"

	"github.com/terasweep/terasweep/reproject/sinusoidal"
)

// A swath of 2 by 2 pixels near Tokyo goes onto a tile of 1200 by 1200 cells.
func Example() {
	temperature := []float64{281, 282, 283, 284}
	swath := sinusoidal.NewSwath(sinusoidal.Geolocation{
		Rows: 2, Cols: 2,
		Read: func(row int, lat, lon []float64) {
			lat[0], lat[1] = 35.7-0.1*float64(row), 35.7-0.1*float64(row)
			lon[0], lon[1] = 139.6, 139.7
		},
	})
	values := func(pixels []int32, out []float64) {
		for i, pixel := range pixels {
			if out[i] = math.NaN(); pixel >= 0 {
				out[i] = temperature[pixel]
			}
		}
	}

	grid, row, col := sinusoidal.Locate(35.68, 139.69, 1200)
	tile := make([]float64, 1200*1200)
	for strip := range sinusoidal.Strips(swath, grid) {
		strip.Sample(sinusoidal.Nearest, values, tile[strip.Start:][:len(strip.Pixel)])
	}
	fmt.Println(grid.Tile, tile[row*1200+col])
	// Output: h29v05 282
}
