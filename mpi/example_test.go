package mpi_test

import (
	"fmt"
	"sync"

	"github.com/terasweep/terasweep/mpi"
)

// Each rank of a ring passes a row to the next. A real program gets its one world from mpi.Start.
func Example() {
	var ranks sync.WaitGroup
	for _, w := range mpi.InProcess(3) {
		ranks.Go(func() {
			row, halo := []float32{float32(10 * w.Rank())}, make([]float32, 1)
			exchange := w.Exchange(
				mpi.Halo{Peer: (w.Rank() + 1) % 3, Send: row},
				mpi.Halo{Peer: (w.Rank() + 2) % 3, Recv: halo},
			)
			// Work on the interior would go here.
			exchange.Wait()
			for rank, data := range w.Gather(0, mpi.Bytes(halo)) {
				fmt.Println("rank", rank, "got", mpi.Values[float32](data))
			}
			w.Close()
		})
	}
	ranks.Wait()
	// Output:
	// rank 0 got [20]
	// rank 1 got [0]
	// rank 2 got [10]
}
