package testkit

import (
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
)

// A Cluster is nodes n1, n2 and so on inside this machine; see scripts/test-nodes.sh. They exist
// while a command runs, and their disks last from one command to the next.
type Cluster struct {
	// Local is a folder with the same path on every node, and different content on each. Put
	// --scratch below it, and -o too for a run folder that only rank 0's node can see.
	Local string

	t     testing.TB
	nodes int
}

// NeedNamespaces skips the test where it may not have networks and mounts of its own.
func NeedNamespaces(t testing.TB) {
	t.Helper()
	if out, err := exec.Command("unshare", "--map-root-user", "--net", "--mount", "--uts", "hostname", "head").CombinedOutput(); err != nil {
		t.Skipf("needs the privilege to make namespaces: %v: %s", err, out)
	}
}

// Nodes returns a cluster, or skips the test where namespaces or Open MPI are not to be had.
func Nodes(t testing.TB, nodes int) *Cluster {
	t.Helper()
	NeedNamespaces(t)
	if version, _ := exec.Command("mpirun", "--version").Output(); !strings.Contains(string(version), "Open MPI") {
		t.Skip("test nodes need Open MPI's mpirun")
	}
	c := &Cluster{Local: filepath.Join(t.TempDir(), "local"), t: t, nodes: nodes}
	for node := range nodes {
		if err := os.Mkdir(c.Disk(node), 0o777); err != nil {
			t.Fatal(err)
		}
	}
	return c
}

// Disk is where the test finds what a node, counted from 0, sees at Local. Rank 0 is on node 0.
func (c *Cluster) Disk(node int) string {
	return filepath.Join(filepath.Dir(c.Local), "n"+strconv.Itoa(node+1))
}

// MPIRun prepares program with the given number of consecutive ranks on each node.
func (c *Cluster) MPIRun(ranksPerNode int, program string, args ...string) *exec.Cmd {
	cmd := exec.Command(filepath.Join(root, "scripts", "test-nodes.sh"),
		append([]string{filepath.Dir(c.Local), strconv.Itoa(c.nodes), strconv.Itoa(ranksPerNode), program}, args...)...)
	cmd.Env = mpiEnvironment()
	return cmd
}

// Command prepares terasweep; see MPIRun.
func (c *Cluster) Command(ranksPerNode int, args ...string) *exec.Cmd {
	return c.MPIRun(ranksPerNode, Binary(c.t), args...)
}

// Run runs terasweep to its end; see MPIRun.
func (c *Cluster) Run(ranksPerNode int, args ...string) Result {
	c.t.Helper()
	return Finish(c.t, c.Command(ranksPerNode, args...))
}
