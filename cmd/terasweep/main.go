// Command terasweep runs data-heavy science under MPI, on a laptop or a cluster.
package main

import (
	"fmt"
	"os"
	"time"

	"github.com/terasweep/terasweep/internal/user/exit"
	"github.com/terasweep/terasweep/mpi"
)

func main() {
	err := newRoot().Execute()
	if line := errorLine(err); line != "" {
		// An error that gets here was found before the ranks joined, so each of them has it. The
		// launcher kills rank 0 as soon as another fails, so the others give it time to print.
		if mpi.LaunchedRank() == 0 {
			fmt.Fprintln(os.Stderr, line)
		} else {
			time.Sleep(2 * time.Second)
		}
	}
	mpi.Exit(exit.Status(err))
}
