package testkit

import (
	"crypto/rand"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"testing"
)

var build = sync.OnceValues(func() (string, error) {
	if path := os.Getenv("TERASWEEP_BIN"); path != "" {
		return path, nil
	}
	path := filepath.Join(root, "bin", "terasweep")
	cmd := exec.Command("go", "build", "-o", path, "./cmd/terasweep")
	cmd.Dir = root
	if out, err := cmd.CombinedOutput(); err != nil {
		return "", fmt.Errorf("go build: %w\n%s", err, out)
	}
	return path, nil
})

// Binary is the path of terasweep: $TERASWEEP_BIN, or else a fresh build.
func Binary(t testing.TB) string {
	t.Helper()
	path, err := build()
	if err != nil {
		t.Fatal(err)
	}
	return path
}

// MPIRun prepares program on the given number of ranks, however few cores there are.
func MPIRun(ranks int, program string, args ...string) *exec.Cmd {
	cmd := exec.Command("mpirun", append([]string{"-n", strconv.Itoa(ranks), program}, args...)...)
	// As mpi.OwnSession, which this package cannot import: the tests of mpi import it.
	session := filepath.Join(os.TempDir(), "ompi."+rand.Text())
	cmd.Env = append(mpiEnvironment(), "OMPI_MCA_orte_top_session_dir="+session)
	return cmd
}

// mpiEnvironment has the settings for Open MPI, which other MPIs ignore.
func mpiEnvironment() []string {
	return append(os.Environ(),
		"OMPI_ALLOW_RUN_AS_ROOT=1", "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1",
		"OMPI_MCA_rmaps_base_oversubscribe=1", "PRTE_MCA_rmaps_default_mapping_policy=:oversubscribe",
		"OMPI_MCA_hwloc_base_binding_policy=none", "OMPI_MCA_mpi_yield_when_idle=1",
		"OMPI_MCA_pml=ob1", "OMPI_MCA_btl_vader_single_copy_mechanism=none")
}

// Command prepares terasweep under mpirun, or with no launcher if ranks is 0.
func Command(t testing.TB, ranks int, args ...string) *exec.Cmd {
	t.Helper()
	if ranks > 0 {
		return MPIRun(ranks, Binary(t), args...)
	}
	cmd := exec.Command(Binary(t), args...)
	cmd.Env = os.Environ()
	return cmd
}

// Result is what a finished command left.
type Result struct {
	Args           []string
	Stdout, Stderr string
	Status         int
}

// Run runs terasweep to its end; see Command.
func Run(t testing.TB, ranks int, args ...string) Result {
	t.Helper()
	return Finish(t, Command(t, ranks, args...))
}

// Finish runs cmd to its end.
func Finish(t testing.TB, cmd *exec.Cmd) Result {
	t.Helper()
	return Start(t, cmd).Wait()
}

// Expect fails the test unless the command ended with status and wrote every phrase to stderr.
func (r Result) Expect(t testing.TB, status int, phrases ...string) Result {
	t.Helper()
	if r.Status != status {
		t.Fatalf("%q: status %d, want %d\n%s%s", r.Args, r.Status, status, r.Stdout, r.Stderr)
	}
	for _, phrase := range phrases {
		if !strings.Contains(r.Stderr, phrase) {
			t.Fatalf("%q: stderr lacks %q\n%s", r.Args, phrase, r.Stderr)
		}
	}
	return r
}
