package planes

var ballast []byte //nolint:unused // the collector is its reader

// SetBallast makes the heap look larger, so that the collector does not run all the time while it is small.
// The ballast is never touched, so it takes no memory.
func SetBallast(bytes int) { ballast = make([]byte, bytes) }
