package testkit

import (
	"testing"
	"time"
)

// Await returns once condition holds. Its limit only turns a hang into a failure.
func Await(t testing.TB, what string, condition func() bool) {
	t.Helper()
	const limit = 4 * time.Minute
	for start := time.Now(); !condition(); time.Sleep(min(5*time.Millisecond+time.Since(start)/10, 250*time.Millisecond)) {
		if time.Since(start) > limit {
			t.Fatalf("gave up waiting until %s", what)
		}
	}
}
