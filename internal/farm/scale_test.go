package farm

import (
	"fmt"
	"os"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/terasweep/terasweep/internal/cluster/batch/slurmtest"
	"github.com/terasweep/terasweep/internal/testkit"
)

func TestWorkersFollowTheBacklogOnSlurm(t *testing.T) {
	t.Parallel()
	cluster := slurmtest.Start(t)
	s := site{t, cluster.Dir}
	s.must(os.Mkdir(s.path("inbox"), 0o777))
	jobs := func(states string) int {
		return len(strings.Fields(cluster.Run(t, "squeue", "--noheader", "--format=%i", "--states="+states)))
	}
	// Files after the first are held until the test has seen the farm grow.
	const run = `sleep 0.5; until [ {/} = first ] || [ -e go ]; do sleep 0.1; done; echo "it's $SLURM_JOB_ID"`
	args := farmArgs(run, "--scale", "slurm", "--min-workers", "1", "--max-workers", "3", "--turnaround", "2s", "--lease", "8s")
	controller := testkit.Start(t, cluster.Command(testkit.Binary(t), args...))
	s.put("inbox/first", "")
	s.awaitDone(1)
	if n := jobs("PENDING,RUNNING"); n != 1 {
		t.Fatalf("%d jobs for one file, want the minimum", n)
	}

	const burst = 30
	for i := range burst {
		s.put(fmt.Sprint("inbox/", i), "")
	}
	testkit.Await(t, "three workers are busy", func() bool {
		status, err := ReadStatus(s.path("out"))
		return err == nil && status.Running == 6
	})
	if n := jobs("PENDING,RUNNING"); n != 3 {
		t.Errorf("%d jobs in the burst, want the maximum", n)
	}
	s.put("go", "")
	s.awaitDone(burst + 1)
	testkit.Await(t, "the farm is back at its minimum", func() bool {
		time.Sleep(200 * time.Millisecond)
		return jobs("PENDING,RUNNING") == 1
	})
	s.expect("out/results/first/stdout", "it's 1\n")
	stop(controller, syscall.SIGTERM).Expect(t, 75)

	// A new controller adopts the job that is left, and retires it once drained.
	s.put("inbox/last", "")
	testkit.Finish(t, cluster.Command(testkit.Binary(t), append(args, "--drain")...)).Expect(t, 0, "Retiring worker job")
	testkit.Await(t, "the queue is empty", func() bool {
		time.Sleep(200 * time.Millisecond)
		return jobs("PENDING,RUNNING") == 0
	})
	if s.done() != burst+2 {
		t.Errorf("%d results, want %d", s.done(), burst+2)
	}
}

func TestJobsThatCannotStartEndTheFarm(t *testing.T) {
	t.Parallel()
	cluster := slurmtest.Start(t)
	s := site{t, cluster.Dir}
	s.put("inbox/x", "data")
	for phrase, flag := range map[string]string{"invalid partition": "--partition=nowhere", "ended before its worker had started": "--binary=/nowhere"} {
		args := farmArgs("cat", "--scale", "slurm", "--turnaround", "2s", flag)
		testkit.Finish(t, cluster.Command(testkit.Binary(t), args...)).Expect(t, 1, "3 worker jobs in a row have failed", phrase)
	}
	s.expect("inbox/x", "data")
}

func TestTarget(t *testing.T) {
	// One worker does 8 * 10 files of a minute each within the turnaround.
	s := scaler{Elastic: Elastic{Min: 1, Max: 20, Turnaround: 10 * time.Minute}, pace: pace{taskSeconds: 60, slots: 8}}
	for _, step := range []struct{ minute, waiting, running, busy, want int }{
		{0, 0, 0, 0, 1},
		{1, 792, 8, 1, 10},
		{6, 320, 80, 10, 10}, // half done at half time: all are still needed
		{12, 100, 60, 10, 2},
		{13, 9000, 16, 2, 20},
		{14, 0, 24, 3, 20}, // the next burst may be near
		{17, 0, 24, 3, 3},
		{18, 0, 0, 0, 1},
	} {
		if got := s.target(step.waiting, step.running, step.busy, longAgo.Add(time.Duration(step.minute)*time.Minute)); got != step.want {
			t.Errorf("%+v: %d workers", step, got)
		}
	}
	if got := (pace{taskSeconds: 3600, slots: 8}).needed(17, time.Minute); got != 3 {
		t.Errorf("%d workers for 17 long files, want a core for each", got)
	}
	if got := (pace{slots: 8}).needed(1000, time.Minute); got != 1 {
		t.Errorf("%d workers before any is measured, want 1", got)
	}
}
