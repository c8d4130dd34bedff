// Package slurmtest starts a real, private Slurm for a test.
package slurmtest

import (
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/terasweep/terasweep/internal/testkit"
)

// A Cluster is one node with 16 nominal CPUs, in the partition "main".
type Cluster struct {
	// Dir is an empty folder, in which commands start.
	Dir     string
	conf    string
	pid     int
	daemons *testkit.Process
}

// Start runs scripts/local-slurm.sh until the test ends. It skips the test
// where Slurm is not installed or namespaces are not allowed.
func Start(t testing.TB) *Cluster {
	t.Helper()
	if _, err := exec.LookPath("slurmctld"); err != nil {
		t.Skip("Slurm is not installed; run make test")
	}
	if exec.Command("unshare", "--net", "--uts", "--pid", "--mount-proc", "--fork", "true").Run() != nil {
		t.Skip("needs privileges: a private Slurm runs as root in its own namespaces")
	}
	work := t.TempDir()
	// t.TempDir can be longer than a socket's path may be.
	state, err := os.MkdirTemp("", "slurm") //nolint:usetesting // see above
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = os.RemoveAll(state) })

	cmd := exec.Command(filepath.Join(testkit.Root(), "scripts", "local-slurm.sh"), state)
	stdin, err := cmd.StdinPipe()
	if err != nil {
		t.Fatal(err)
	}
	daemons := testkit.Start(t, cmd)
	t.Cleanup(func() {
		_ = stdin.Close()
		daemons.Wait()
		if t.Failed() {
			for _, name := range []string{"slurmctld.log", "slurmd.log"} {
				log, _ := os.ReadFile(filepath.Join(state, name)) // a daemon that never started has none
				t.Logf("%s:\n%s", name, log)
			}
		}
	})
	testkit.Await(t, "Slurm takes jobs", func() bool { return daemons.Stdout() == "ready\n" || daemons.Ended() })
	if daemons.Ended() {
		t.Fatalf("Slurm did not start:\n%s", daemons.Stderr())
	}
	return &Cluster{Dir: work, conf: filepath.Join(state, "slurm.conf"), pid: cmd.Process.Pid, daemons: daemons}
}

// Ranks returns the process numbers of program in the cluster's jobs.
func (c *Cluster) Ranks(program string) []int { return c.daemons.Ranks(program) }

// Command prepares a program on the cluster's login node.
func (c *Cluster) Command(program string, args ...string) *exec.Cmd {
	cmd := exec.Command("nsenter", append([]string{"--target", strconv.Itoa(c.pid), "--net", "--uts", program}, args...)...)
	cmd.Dir = c.Dir
	cmd.Env = append(os.Environ(), "SLURM_CONF="+c.conf, "TMPDIR="+filepath.Join(filepath.Dir(c.conf), "tmp"), "PWD="+c.Dir,
		"OMPI_ALLOW_RUN_AS_ROOT=1", "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1",
		"OMPI_MCA_mpi_yield_when_idle=1", "OMPI_MCA_pml=ob1", "OMPI_MCA_btl_vader_single_copy_mechanism=none")
	return cmd
}

// Run runs a program that must succeed, and returns what it printed.
func (c *Cluster) Run(t testing.TB, program string, args ...string) string {
	t.Helper()
	return strings.TrimSpace(testkit.Finish(t, c.Command(program, args...)).Expect(t, 0).Stdout)
}
