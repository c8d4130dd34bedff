package jobs_test

import (
	"bytes"
	"context"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"testing"
	"time"

	"github.com/terasweep/terasweep/internal/ranks/rusage"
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
	fmt.Fprintln(os.Stderr, rusage.PeakBytes()>>20) // the kernel's figure for a child starts from its parent's
}

func runEmptyTasks(t *testing.T, dir string, count, reused int) (cpu time.Duration, mebibytes int64) {
	cmd := exec.Command(os.Args[0], "empty", strconv.Itoa(count), dir)
	result := testkit.Finish(t, cmd).Expect(t, 0)
	if _, err := fmt.Sscan(result.Stderr, &mebibytes); err != nil || result.Stdout != fmt.Sprintln(count, "merged,", reused, "reused") {
		t.Fatal(result.Stdout, result.Stderr)
	}
	cpu = cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime()
	t.Logf("%d tasks, %d reused: %v of CPU, %d MiB", count, reused, cpu, mebibytes)
	return cpu, mebibytes
}

func TestQuarterMillionTasksFitIn128MiB(t *testing.T) {
	dir := t.TempDir()
	for _, reused := range []int{0, 250_000} {
		if _, mebibytes := runEmptyTasks(t, dir, 250_000, reused); mebibytes >= 128 {
			t.Errorf("%d MiB", mebibytes)
		}
	}
}

func TestTasksBeyondThoseThatAreHeldCanBeAwaitedFollowedAndForgotten(t *testing.T) {
	const count, awaited, followed, forgotten = 80_000, 70_000, 75_000, 79_000
	dir, input := t.TempDir(), filepath.Join(t.TempDir(), "input")
	if err := os.WriteFile(input, []byte("12345"), 0o666); err != nil {
		t.Fatal(err)
	}
	var keys []string
	for pass := range 2 {
		run, err := jobs.Open(mpi.Solo(), jobs.Options{Dir: dir})
		if err != nil {
			t.Fatal(err)
		}
		next := 0
		summary, err := run.Sweep(t.Context(), jobs.Phase{
			Name: "many",
			List: func(ctx context.Context, q *jobs.Queue) error {
				for i := range count {
					q.Add(jobs.Task{Name: strconv.Itoa(i), Data: []byte{byte(i)}, Inputs: jobs.Files(input)})
				}
				q.Add(jobs.Task{Name: strconv.Itoa(count), Data: []byte{count % 256}, Inputs: jobs.Files(input), After: []int{followed}})
				result, err := q.Wait(ctx, awaited)
				if result.Name != strconv.Itoa(awaited) {
					t.Errorf("awaited %q", result.Name)
				}
				q.Forget(forgotten)
				return err
			},
			Run: func(_ context.Context, w *jobs.Work) ([]byte, error) { return append(w.Data, byte(w.Size(0))), nil },
			Merge: func(r jobs.Result) error {
				if next == forgotten {
					next++
				}
				if r.Index != next || r.Name != strconv.Itoa(next) || !bytes.Equal(r.Data, []byte{byte(next), 5}) || r.Reused != (pass == 1) {
					return fmt.Errorf("task %d: %+v", next, r)
				}
				next++
				return r.Err
			},
		})
		if err := run.Close(err); err != nil || next != count+1 {
			t.Fatal(next, err)
		}
		keys = append(keys, summary.Key)
	}
	if keys[0] != keys[1] {
		t.Error("the phase's key changed")
	}
}

func TestTenTimesTheTasksCostTenTimesAsMuchAndFitIn256MiB(t *testing.T) {
	testkit.Long(t)
	small, _ := runEmptyTasks(t, t.TempDir(), 250_000, 0)
	dir := t.TempDir()
	for _, reused := range []int{0, 2_500_000} {
		if large, mebibytes := runEmptyTasks(t, dir, 2_500_000, reused); large > 15*small || mebibytes >= 256 {
			t.Errorf("%v against %v, in %d MiB", large, small, mebibytes)
		}
	}
}
