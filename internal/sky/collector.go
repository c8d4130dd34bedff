package sky

import "runtime/debug"

// ballast is never touched, so it takes no memory. It only makes the heap look larger.
var ballast []byte //nolint:unused // the collector is its reader

// PaceCollector suits the garbage collector to a heap of pixels, which cost nothing to scan: it runs
// when the heap has grown by a quarter plus 32 MiB. By default a small heap is collected all the time,
// and a large one doubles.
func PaceCollector() {
	debug.SetGCPercent(25)
	ballast = make([]byte, 128<<20)
}
