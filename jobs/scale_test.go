package jobs_test

import (
	"context"
	"fmt"
	"log"
	"os"
	"os/exec"
	"strconv"
	"syscall"
	"testing"
	"time"

	"github.com/terasweep/terasweep/internal/testkit"
	"github.com/terasweep/terasweep/jobs"
	"github.com/terasweep/terasweep/mpi"
)

func runEmpty(count int, dir string) {
	run, err := jobs.Open(mpi.Solo(), jobs.Options{Dir: dir})
	if err != nil {
		log.Fatal(err)
	}
	merged := 0
	summary, err := run.Sweep(context.Background(), jobs.Phase{
		Name: "empty",
		List: func(_ context.Context, q *jobs.Queue) error {
			for i := range count {
				q.Add(jobs.Task{Name: fmt.Sprintf("MOD04_L2/2009-01-01/tile-%d", i)})
			}
			return nil
		},
		Run:   func(context.Context, *jobs.Work) ([]byte, error) { return []byte("a result"), nil },
		Merge: func(r jobs.Result) error { merged++; return r.Err },
	})
	if err := run.Close(err); err != nil {
		log.Fatal(err)
	}
	fmt.Println(merged, "merged,", summary.Reused, "reused")
}

func runEmptyTasks(t *testing.T, dir string, count, reused int) (cpu time.Duration, mebibytes int64) {
	cmd := exec.Command(os.Args[0], "empty", strconv.Itoa(count), dir)
	if out := testkit.Finish(t, cmd).Expect(t, 0).Stdout; out != fmt.Sprintln(count, "merged,", reused, "reused") {
		t.Fatal(out)
	}
	state := cmd.ProcessState
	cpu, mebibytes = state.UserTime()+state.SystemTime(), state.SysUsage().(*syscall.Rusage).Maxrss>>10
	t.Logf("%d tasks, %d reused: %v of CPU, %d MiB", count, reused, cpu, mebibytes)
	return cpu, mebibytes
}

func TestQuarterMillionTasksFitIn256MiB(t *testing.T) {
	dir := t.TempDir()
	for _, reused := range []int{0, 250_000} {
		if _, mebibytes := runEmptyTasks(t, dir, 250_000, reused); mebibytes >= 256 {
			t.Errorf("%d MiB", mebibytes)
		}
	}
}

func TestTenTimesTheTasksCostTenTimesAsMuch(t *testing.T) {
	testkit.Long(t)
	small, _ := runEmptyTasks(t, t.TempDir(), 250_000, 0)
	if large, _ := runEmptyTasks(t, t.TempDir(), 2_500_000, 0); large > 15*small {
		t.Errorf("%v against %v", large, small)
	}
}
