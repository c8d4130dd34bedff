// Package testkit lets tests drive the real binary, mpirun, data files and peers.
package testkit

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"
)

// Root is the top folder of the checkout.
func Root() string { return root }

// root is found before any test can change the working folder.
var root = findRoot()

func findRoot() string {
	dir, _ := os.Getwd()
	for ; dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if _, err := os.Stat(filepath.Join(dir, "go.mod")); err == nil {
			break
		}
	}
	return dir
}

// Data is the path of a real data file, such as Data(t, "sky/2mass"). It skips
// the test if the data folder is absent; .ci/run looks for that message.
func Data(t testing.TB, name string) string {
	t.Helper()
	dir := os.Getenv("TERASWEEP_DATA")
	if dir == "" {
		dir = "../shared/data"
	}
	if !filepath.IsAbs(dir) {
		dir = filepath.Join(root, dir)
	}
	if _, err := os.Stat(dir); err != nil {
		t.Skipf("no data folder at %s; set TERASWEEP_DATA", dir)
	}
	return filepath.Join(dir, name)
}

// Long skips a test that takes minutes, except under make test-long.
func Long(t testing.TB) {
	t.Helper()
	if os.Getenv("TERASWEEP_LONG") == "" {
		t.Skip("long test; run make test-long")
	}
}

// Peer is the path of a program that scripts/peers.sh installs, such as python or toasty.
func Peer(t testing.TB, program string) string {
	t.Helper()
	prefix := os.Getenv("TERASWEEP_PEERS")
	if prefix == "" {
		cache, _ := os.UserCacheDir()
		prefix = filepath.Join(cache, "terasweep-peers")
	}
	path := filepath.Join(prefix, "bin", program)
	if _, err := os.Stat(path); err != nil {
		t.Skipf("no peer at %s; run scripts/peers.sh", path)
	}
	return path
}

// Python runs a program under the peers' Python and returns what it printed.
func Python(t testing.TB, program string, args ...string) string {
	t.Helper()
	cmd := exec.Command(Peer(t, "python"), append([]string{"-W", "ignore", "-c", program}, args...)...)
	return Finish(t, cmd).Expect(t, 0).Stdout
}
