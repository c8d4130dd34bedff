package doctor

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/terasweep/terasweep/internal/testkit"
)

func examine(t *testing.T, cmd *exec.Cmd, status int) (findings []Finding) {
	t.Helper()
	cmd.Dir = t.TempDir()
	if err := json.Unmarshal([]byte(testkit.Finish(t, cmd).Expect(t, status).Stdout), &findings); err != nil {
		t.Fatal(err)
	}
	if left, _ := os.ReadDir(cmd.Dir); len(left) > 0 {
		t.Errorf("doctor left %v behind", left)
	}
	return findings
}

// expect also requires a remedy of whatever is not in order.
func expect(t *testing.T, findings []Finding, check string, level Level, phrase string) {
	t.Helper()
	if !slices.ContainsFunc(findings, func(f Finding) bool {
		return f.Check == check && f.Level == level && strings.Contains(f.Detail, phrase) && (f.Remedy == "") == (level == OK)
	}) {
		t.Errorf("no %s finding on %s says %q: %+v", level, check, phrase, findings)
	}
}

func TestAloneItTriesTheLauncher(t *testing.T) {
	t.Parallel()
	findings := examine(t, testkit.Command(t, 0, "doctor", "--json"), 0)
	expect(t, findings, "MPI", OK, "1 rank on 1 node")
	expect(t, findings, "launcher", OK, "starts two ranks that find each other")
	expect(t, findings, "network", OK, "within a node: latency")
}

// Another job may take Open MPI's shared session folder away at any moment. A file in its place does so for good.
func TestTheTrialDoesNotNeedTheSharedSessionFolder(t *testing.T) {
	t.Parallel()
	tmp := t.TempDir()
	host, _ := os.Hostname()
	host, _, _ = strings.Cut(host, ".")
	if err := os.WriteFile(filepath.Join(tmp, fmt.Sprintf("ompi.%s.%d", host, os.Geteuid())), nil, 0o666); err != nil {
		t.Fatal(err)
	}
	cmd := testkit.Command(t, 0, "doctor", "--json")
	cmd.Env = append(cmd.Env, "TMPDIR="+tmp)
	expect(t, examine(t, cmd, 0), "launcher", OK, "starts two ranks that find each other")
}

func TestALauncherOfAnotherMPI(t *testing.T) {
	t.Parallel()
	// It speaks no protocol that the library knows, so each process finds itself alone.
	bin := t.TempDir()
	if err := os.WriteFile(filepath.Join(bin, "mpirun"), []byte("#!/bin/sh\nshift 2\nPMI_SIZE=2 PMI_RANK=0 exec \"$@\"\n"), 0o777); err != nil {
		t.Fatal(err)
	}
	cmd := testkit.Command(t, 0, "doctor", "--json")
	cmd.Env = append(cmd.Env, "PATH="+bin+":"+os.Getenv("PATH"))
	expect(t, examine(t, cmd, 1), "launcher", Fault, "cannot start two ranks")
}

func TestBinding(t *testing.T) {
	t.Parallel()
	if runtime.NumCPU() < 2 {
		t.Skip("one core cannot be bound any tighter")
	}
	const onOneCore = `exec taskset -c "$(taskset -cp $$ | sed 's/.*: //; s/[-,].*//')" "$0" doctor --json`
	expect(t, examine(t, testkit.MPIRun(2, "sh", "-c", onOneCore, testkit.Binary(t)), 0), "binding", Warning, "binding holds 2 ranks to 1 of")
	expect(t, examine(t, testkit.Command(t, 2, "doctor", "--json", "--threads", "4096"), 0), "binding", Warning, "8192 threads compete")
}

func TestFoldersThatCannotBeUsed(t *testing.T) {
	t.Parallel()
	cmd := testkit.Command(t, 2, "doctor", "--json", "--scratch", os.DevNull, "nowhere")
	cmd.Env = append(cmd.Env, "TERASWEEP_SIMD=off")
	findings := examine(t, cmd, 1)
	expect(t, findings, "scratch", Fault, "cannot be written")
	expect(t, findings, "folders", Fault, "nowhere does not exist")
	expect(t, findings, "vectors", Warning, "AVX2")
}

func TestWhatNodesShare(t *testing.T) {
	t.Parallel()
	nodes, shared := testkit.Nodes(t, 3), t.TempDir()
	findings := examine(t, nodes.Command(1, "doctor", "--json", "--scratch", shared, shared, nodes.Local), 0)
	expect(t, findings, "MPI", OK, "3 ranks on 3 nodes")
	expect(t, findings, "folders", OK, shared+" is shared by all 3 nodes")
	expect(t, findings, "folders", Warning, nodes.Local+" is not shared with n2, n3")
	expect(t, findings, "folders", Warning, "staging gains nothing")
	if !slices.ContainsFunc(findings, func(f Finding) bool { return strings.HasPrefix(f.Detail, "between nodes: latency") }) {
		t.Errorf("the network between nodes was not measured: %+v", findings)
	}
}

func TestSlowLinks(t *testing.T) {
	to := func(node string, megabytes float64) link {
		return link{node, false, 2 * time.Microsecond, megabytes * 1e6}
	}
	expect(t, checkLinks([]link{to("a", 9000), to("b", 8000), to("c", 9500)}), "network", OK, "latency 2 µs, bandwidth 9000 MB/s")
	expect(t, checkLinks([]link{to("a", 9000), to("b", 900), to("c", 9500)}), "network", Warning, "but to b")
	expect(t, checkLinks([]link{to("a", 117), to("b", 118)}), "network", Warning, "118 MB/s")
}
