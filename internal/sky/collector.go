package sky

import (
	"runtime/debug"

	"github.com/terasweep/terasweep/internal/planes"
)

// PaceCollector suits the garbage collector to a heap of pixels, which cost nothing to scan: it runs
// when the heap has grown by a quarter plus 32 MiB. By default a small heap is collected all the time,
// and a large one doubles.
func PaceCollector() {
	debug.SetGCPercent(25)
	planes.SetBallast(128 << 20)
}
