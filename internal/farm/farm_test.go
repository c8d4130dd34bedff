package farm

import (
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/terasweep/terasweep/internal/files"
	"github.com/terasweep/terasweep/internal/testkit"
)

var awkwardNames = []string{"a b.dat", "it's", `"q"`, "$(touch made)", "-n", "#1", "two\nlines", "é*.dat", strings.Repeat("n", 255)}

func TestResultsHoldWhatTheCommandMade(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	for _, name := range awkwardNames {
		s.put("inbox/"+name, name)
	}
	s.put("inbox/day1/run.dat", "nested")
	s.put("inbox/.hidden", "")
	s.put("inbox/big.dat.part", "")
	s.drain(`cat {}; cp {} {out}/copy; cp {} {//}/beside`).Expect(t, 0)
	for _, name := range awkwardNames {
		for _, file := range []string{"results/" + name + "/stdout", "results/" + name + "/copy", "results/" + name + "/beside", "archive/" + name} {
			s.expect("out/"+file, name)
		}
	}
	s.expect("out/results/day1__run.dat/beside", "nested")
	s.expect("out/archive/day1/run.dat", "nested")
	s.expectFiles("inbox", 2)
	s.expectFiles("out/.staging", 0)
	if files.Exists(s.path("made")) {
		t.Error("a file's name was run as a command")
	}
	if got := s.status(); got.Total != len(awkwardNames)+1 || got.Done != got.Total {
		t.Errorf("status counts %d done of %d", got.Done, got.Total)
	}
}

func TestTheSameNameAgain(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	const run = "cat {} | tee -a ran"
	for _, content := range []string{"first", "first", "second"} {
		s.put("inbox/x.dat", content)
		s.drain(run).Expect(t, 0)
	}
	s.expect("ran", "firstsecond")
	s.expect("out/results/x.dat/stdout", "first")
	s.expectFiles("out/archive", 2)
	if s.done() != 2 {
		t.Errorf("%d results, want one for each version", s.done())
	}
}

func TestACommandMayConsumeItsInput(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.put("inbox/x.dat", "data")
	s.drain("mv {} {}.gz", "--remove").Expect(t, 0)
	s.expect("out/results/x.dat/x.dat.gz", "data")
	s.expectFiles("inbox", 0)
	s.expectFiles("out/archive", 0)
}

func TestFailuresRetryAndThenKeepTheirLog(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	for _, name := range []string{"good", "flaky", "bad", "slow"} {
		s.put("inbox/"+name, name)
	}
	const run = `echo x >> {/}.tries; ls {out} > {/}.found; touch {out}/made; case {/} in
		flaky) [ $(wc -l < flaky.tries) = 2 ] ;;
		bad) [ -e mended ] || { echo '<b>no tracks' >&2; exit 7; } ;;
		slow) sleep 600 ;;
	esac`
	s.drain(run, "--retries", "1", "--timeout", "3s", "--remove").Expect(t, 3, "2 files failed")
	s.expect("bad.tries", "x\nx\n")
	s.expect("flaky.found", "")
	s.expect("out/failed/bad/bad", "bad")
	for name, phrase := range map[string]string{"bad": "exit status 7", "bad/": "no tracks", "slow": "timed out after 3s"} {
		if log := s.read("out/failed", name, failureName); !strings.Contains(log, phrase) {
			t.Errorf("the log of %s lacks %q:\n%s", name, phrase, log)
		}
	}
	if got := s.status(); got.Done != 2 || got.Failed != 2 || s.receipt("flaky").Attempts != 2 {
		t.Errorf("status is %+v", got.Sample)
	}
	if page := s.read("out/report.html"); !strings.Contains(page, "&lt;b&gt;no tracks") {
		t.Error("the report lacks the failure's output as text")
	}

	s.put("mended", "")
	s.must(os.Rename(s.path("out/failed/bad/bad"), s.path("inbox/bad")))
	s.drain(run).Expect(t, 0)
	if got := s.status(); got.Done != 3 || got.Failed != 1 {
		t.Errorf("after mending, status is %+v", got.Sample)
	}
}

func TestAFileBeingWrittenIsLeftAlone(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	open, err := os.Create(s.path("inbox/open"))
	s.must(err)
	defer open.Close()
	s.must(os.Chtimes(open.Name(), longAgo, longAgo))
	s.drain("cat").Expect(t, 0, "still being written, so left in the inbox: 1 file")
	_, err = open.WriteString("whole")
	s.must(err)
	s.must(open.Close())
	s.drain("cat", "--settle", "200ms").Expect(t, 0)
	s.expect("out/results/open/stdout", "whole")

	// A writer on another node shows only in the file's time.
	s.putAt("inbox/fresh", "half", time.Now())
	s.put("inbox/old", "")
	s.start("cat", "--settle", "1h")
	s.awaitDone(2)
	s.put("inbox/older", "")
	s.awaitDone(3)
	s.expect("inbox/fresh", "half")
}

func TestStoppingReturnsFilesToTheInbox(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	for _, name := range []string{"a", "b", "c"} {
		s.put("inbox/"+name, name)
	}
	worker := s.start("touch {/}.started; sleep 600")
	s.awaitFile("a.started")
	s.awaitFile("b.started")
	if got := s.status(); got.Running != 2 || got.Waiting != 1 || got.Workers[0].Running != 2 || got.Workers[0].State != "busy" {
		t.Errorf("with two cores, status is %+v", got)
	}
	stop(worker, syscall.SIGUSR1).Expect(t, 75)
	for _, name := range []string{"a", "b", "c"} {
		s.expect("inbox/"+name, name)
	}
	s.expectFiles("inbox", 3)
}

func TestWithoutFaultsEachCommandRunsOnce(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	var want []string
	for i := range 300 {
		want = append(want, fmt.Sprintf("%03d", i))
		s.put("inbox/"+want[i], "")
	}
	const run = "echo {/} >> ran"
	others := []*testkit.Process{s.start(run, "--drain"), s.start(run, "--drain")}
	testkit.Finish(t, s.command(2, farmArgs(run, "--drain")...)).Expect(t, 0)
	for _, other := range others {
		other.Wait().Expect(t, 0)
	}
	if ran := slices.Sorted(strings.FieldsSeq(s.read("ran"))); !slices.Equal(ran, want) {
		t.Errorf("ran %d commands for %d files: %v", len(ran), len(want), ran)
	}
}

// CPU time is bounded from above, which a busy machine does not raise.
func TestAnIdleWorkerRests(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.put("inbox/x", "")
	worker := s.start("true")
	s.awaitDone(1)
	pid := worker.Ranks(testkit.Binary(t))[0]
	const watched = 10 * time.Second
	time.Sleep(2 * longestPoll)
	before := cpuOf(s, pid)
	time.Sleep(watched)
	share := float64(cpuOf(s, pid)-before) / float64(watched)
	if t.Logf("an idle worker uses %.3f%% of a core", 100*share); share >= 0.01 {
		t.Fail()
	}
}

func cpuOf(s site, pid int) (total time.Duration) {
	threads, err := namesIn(fmt.Sprintf("/proc/%d/task", pid))
	s.must(err)
	for _, thread := range threads {
		var nanoseconds int64
		stat, _ := os.ReadFile(fmt.Sprintf("/proc/%d/task/%s/schedstat", pid, thread)) // it may have ended
		_, _ = fmt.Sscan(string(stat), &nanoseconds)
		total += time.Duration(nanoseconds)
	}
	if total == 0 {
		s.Skip("this kernel does not account for threads' CPU time")
	}
	return total
}

func TestRefusals(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.put("inbox/x", "data")
	s.put("thesis/chapter1.tex", "")
	s.put("newer/farm.json", `{"version": 99}`)
	for phrase, flags := range map[string][]string{
		"cannot read the inbox: no such file":    {"--inbox", "nowhere"},
		"cannot read the inbox: not a directory": {"--inbox", "inbox/x"},
		"already holds something else":           {"-o", "thesis"},
		"written by a newer terasweep":           {"-o", "newer"},
		"folders of their own":                   {"--archive", "inbox"},
		"is not valid shell":                     {"--run", "cat '{}"},
		"say where snapshots come from":          {"--run", "cat {snapshot}"},
		"give a size such as":                    {"--min-free", "lots"},
		"put quotes around":                      {"{}"},
		"sbatch is not on PATH":                  {"--scale", "slurm"},
		"rclone is not on PATH":                  {"--ship", "far", "--via", "rclone"},
	} {
		cmd := s.command(0, farmArgs("cat", append(flags, "--drain")...)...)
		cmd.Env = append(cmd.Env, "PATH=")
		testkit.Finish(t, cmd).Expect(t, 2, phrase)
	}
	if plan := s.drain("cat", "--dry-run").Expect(t, 0).Stdout; !strings.Contains(plan, "holds 1 file (4 B)") || files.Exists(s.path("out")) {
		t.Errorf("the dry run wrote something, or printed %q", plan)
	}
	s.expect("inbox/x", "data")
}

func TestAnInboxWithoutPermission(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.must(os.Chmod(s.path("inbox"), 0))
	defer os.Chmod(s.path("inbox"), 0o777) //nolint:errcheck // only so that it can be removed
	cmd := s.command(0, farmArgs("cat", "--drain")...)
	if os.Geteuid() == 0 {
		cmd = exec.Command("setpriv", append([]string{"--bounding-set=-dac_override,-dac_read_search", "--inh-caps=-all"}, cmd.Args...)...)
		cmd.Dir = s.dir
	}
	testkit.Finish(t, cmd).Expect(t, 2, "cannot read the inbox: permission denied")
}

// onSmallDisk runs a script in which dir is a disk of 2 MiB, and "$@" a draining worker.
func (s site) onSmallDisk(dir, script, run string, flags ...string) testkit.Result {
	s.Helper()
	s.must(os.MkdirAll(s.path(dir), 0o777))
	const mount = `mount -t tmpfs -o size=2m small "$0"`
	if exec.Command("unshare", "--mount", "sh", "-c", mount, s.path(dir)).Run() != nil {
		s.Skip("needs privileges: a small disk is a private mount")
	}
	cmd := exec.Command("unshare", append([]string{"--mount", "sh", "-c", mount + " && " + script, dir, testkit.Binary(s)}, farmArgs(run, append(flags, "--drain")...)...)...)
	cmd.Dir = s.dir
	return testkit.Finish(s, cmd)
}

func TestAFullDiskLosesNothing(t *testing.T) {
	t.Parallel()
	for _, run := range []string{"cat {}", "cp {} {out}/stdout"} {
		s := newSite(t)
		for i := range 6 {
			s.put(fmt.Sprint("inbox/", i), strings.Repeat(fmt.Sprint(i), 600<<10))
		}
		s.onSmallDisk("out", `{ "$@"; echo "status $?" >&2; mount -o remount,size=16m out; "$@" && cp -r out saved; }`, run, "--remove").
			Expect(t, 0, "no space left on device; no input is lost", "status 1")
		for i := range 6 {
			if s.read("saved/results", fmt.Sprint(i), "stdout") != strings.Repeat(fmt.Sprint(i), 600<<10) {
				t.Errorf("%s: result %d is not whole", run, i)
			}
		}
		s.expectFiles("saved/failed", 0)
	}
}
