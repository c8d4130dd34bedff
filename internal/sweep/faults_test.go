package sweep_test

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/terasweep/terasweep/internal/record/status"
	"github.com/terasweep/terasweep/internal/testkit"
)

func TestFailuresAreRetriedListedAndTriedAgain(t *testing.T) {
	f := newFolder(t)
	const line = `echo try {} >&2; test -e mended || case {} in 1) test $TERASWEEP_ATTEMPT = 2;; 2) exit 65;; 3) exit 4;; esac`
	f.sweep(2, line, "--range", "1..4").Expect(t, 3, "2 of 4 tasks failed", "2: exit status 65", "3: exit status 4")
	var attempts string
	for _, row := range f.tasks() {
		attempts += row["attempts"] + " " + row["state"] + ", "
	}
	if s := f.status(); attempts != "2 done, 1 failed, 4 failed, 1 done, " || s.Total != 4 || s.Done != 2 || s.Failed != 2 || s.Retries != 4 {
		t.Fatalf("%s\n%+v", attempts, s)
	}
	expectPhrases(t, f.ask(), "Finished with failures", "3: exit status 4 (4 attempts", "| try 3")
	expectPhrases(t, f.ask("--failed"), "2: exit status 65 (1 attempt", "| try 2", "3: exit status 4")
	f.write("mended", "")
	f.sweep(0, line, "--range", "1..4").Expect(t, 0, "2 already done")
}

// blocking has tasks from 3 up wait for the file "go", in a grandchild that ignores SIGTERM.
const blocking = `echo {} >> log; if test {} -gt 2 && ! test -e go; then (trap '' TERM INT USR1; exec sleep 1000) & echo $! >> pids; wait; fi; echo finished-{}`

func (f folder) pids() (pids []int) {
	for word := range strings.FieldsSeq(f.read("pids")) {
		pid, _ := strconv.Atoi(word)
		pids = append(pids, pid)
	}
	return pids
}

// startBlocked returns once two tasks are done and two are waiting.
func (f folder) startBlocked(ranks int) *testkit.Process {
	p := testkit.Start(f.t, f.command(ranks, blocking, "--range", "1..4", "--threads", "2"))
	p.Await(f.t, "two tasks are done and two wait", func() bool {
		journal := f.read("out/.terasweep/journal")
		return strings.Contains(journal, "finished-1\n") && strings.Contains(journal, "finished-2\n") && len(f.pids()) == 2
	})
	return p
}

func (f folder) awaitNoChildren() {
	for _, pid := range f.pids() {
		testkit.Await(f.t, "the tasks' children have gone", func() bool { return !testkit.Alive(pid) })
	}
}

func TestSignalsStopCleanlyAndLeaveNoChild(t *testing.T) {
	for _, c := range []struct {
		signal        syscall.Signal
		ranks, status int
		toLauncher    bool
		state         status.State
	}{
		{syscall.SIGTERM, 0, 75, false, status.Stopped},
		{syscall.SIGINT, 0, 75, false, status.Stopped},
		{syscall.SIGUSR1, 2, 75, true, status.Stopped},
		{syscall.SIGTERM, 2, 75, false, status.Stopped},
		{syscall.SIGKILL, 0, -1, false, status.Interrupted},
	} {
		t.Run(fmt.Sprint(c.signal, c.ranks), func(t *testing.T) {
			f := newFolder(t)
			p := f.startBlocked(c.ranks)
			if ranks := p.Ranks(testkit.Binary(t)); c.toLauncher {
				p.Signal(c.signal)
			} else if err := syscall.Kill(ranks[len(ranks)-1], c.signal); err != nil {
				t.Fatal(err)
			}
			if stderr := p.Wait().Expect(t, c.status).Stderr; c.status == 75 && strings.Count(stderr, "run the same command to resume") != 1 {
				t.Error(stderr)
			}
			f.awaitNoChildren()
			if s := f.status(); s.State != c.state || s.Total != 4 || s.Done != 2 || s.Failed+s.Running != 0 {
				t.Errorf("%+v", s)
			}
			f.write("go", "")
			f.sweep(0, blocking, "--range", "1..4").Expect(t, 0, "2 already done")
			f.expect("out/stdout.txt", "finished-1\nfinished-2\nfinished-3\nfinished-4\n")
		})
	}
}

func TestOneKilledRankEndsAll(t *testing.T) {
	f := newFolder(t)
	p := f.startBlocked(3)
	if err := syscall.Kill(p.Ranks(testkit.Binary(t))[1], syscall.SIGKILL); err != nil {
		t.Fatal(err)
	}
	if result := p.Wait(); result.Status == 0 {
		t.Fatalf("%+v", result)
	}
	f.awaitNoChildren()
}

func TestTimeoutKillsTheWholeTask(t *testing.T) {
	f := newFolder(t)
	f.sweep(0, blocking, "--range", "3..3", "--timeout", "300ms", "--retries", "0").Expect(t, 3, "3: timed out after 300ms")
	f.awaitNoChildren()
}

func TestSecondSweepIsRefusedAndReadersHoldNothingUp(t *testing.T) {
	f := newFolder(t)
	p := f.startBlocked(0)
	f.sweep(0, "echo {}", "--range", "1..9", "--force").Expect(t, 2, "another run is using this folder", "process ")
	watcher := testkit.Start(t, f.in(testkit.Command(t, 0, "status", "out", "--watch", "--json")))
	watcher.Await(t, "the watcher shows the run", func() bool { return strings.Contains(watcher.Stdout(), `"done":2,"failed":0,"running":2`) })
	expectPhrases(t, f.ask(), "Running for", "Running longest")

	watcher.Signal(syscall.SIGSTOP)
	for _, pid := range f.pids() {
		_ = syscall.Kill(pid, syscall.SIGKILL) // the tasks' own sleep, after which they finish
	}
	p.Wait().Expect(t, 0)
	f.expect("out/stdout.txt", "finished-1\nfinished-2\nfinished-3\nfinished-4\n")
	watcher.Signal(syscall.SIGCONT)
	expectPhrases(t, watcher.Wait().Expect(t, 0).Stdout, `"state":"done"`)
}

func TestFullDiskLosesNothing(t *testing.T) {
	f := newFolder(t)
	testkit.NeedNamespaces(t)
	const script = `mkdir -p disk; mount -t tmpfs -o size=400k tmpfs disk || exit
		"$@" -o disk/out; echo "status $?" >&2
		mount -o remount,size=20m disk; "$@" -o disk/out && cp -r disk/out "$0"`
	for name, args := range map[string][]string{
		"journal": {"--run", "sleep 0.01; seq {} 3000"},
		"outputs": {"--run", "seq {} 3000 > {out}", "--out", "files/{}"},
	} {
		args = append([]string{testkit.Binary(t), "sweep", "--range", "1..100"}, args...)
		cmd := exec.Command("unshare", append([]string{"--map-root-user", "--mount", "sh", "-c", script, name}, args...)...)
		testkit.Finish(t, f.in(cmd)).Expect(t, 0, "no space left on device", "free some space", "status 1", "already done")
		testkit.Finish(t, f.in(exec.Command(args[0], append(args[1:], "-o", name+"-clean")...))).Expect(t, 0)
		testkit.SameFiles(t, filepath.Join(f.path, name), filepath.Join(f.path, name+"-clean"), map[string]string{"journal": "stdout.txt", "outputs": "files"}[name])
	}
}

func TestKilledSweepsGiveTheSameBytes(t *testing.T) {
	t.Parallel()
	rounds := 2
	if os.Getenv("TERASWEEP_LONG") != "" {
		rounds = 50
	}
	testkit.Resume{
		Command: func(ranks int, dir string) *exec.Cmd {
			return testkit.Command(t, ranks, "sweep", "--run", "echo {} >> {out}; sleep 0.02; seq {} | tee -a {out}", "--range", "1..60", "--out", "files/{}", "-o", dir)
		},
		Outputs: []string{"files", "stdout.txt"}, Ranks: []int{0, 2, 3, 5}, Rounds: rounds, Seed: 1,
	}.Check(t)
}
