// Command terasweep runs data-heavy science under MPI, on a laptop or a cluster.
package main

import (
	"fmt"
	"os"

	"github.com/terasweep/terasweep/internal/exit"
)

func main() {
	err := newRoot().Execute()
	if err != nil {
		fmt.Fprintln(os.Stderr, "terasweep:", err)
	}
	os.Exit(exit.Status(err))
}
