package testkit

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
)

// PeakMiB runs terasweep with no launcher, expects success, and returns its peak memory. GNU time
// measures that, since a child of this process would count this one's memory as its own.
func PeakMiB(t testing.TB, args ...string) int {
	t.Helper()
	path := filepath.Join(t.TempDir(), "peak")
	Finish(t, exec.Command("time", append([]string{"-f", "%M", "-o", path, Binary(t)}, args...)...)).Expect(t, 0)
	text, err := os.ReadFile(path)
	var kibibytes int
	if _, scanErr := fmt.Sscan(string(text), &kibibytes); err != nil || scanErr != nil {
		t.Fatalf("time wrote %q: %v", text, err)
	}
	return kibibytes >> 10
}
