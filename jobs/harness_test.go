package jobs_test

import (
	"cmp"
	"context"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/terasweep/terasweep/internal/record/status"
	"github.com/terasweep/terasweep/jobs"
	"github.com/terasweep/terasweep/mpi"
)

// TestMain also makes the test binary a program, for tests that need processes of their own and
// for scripts/bench/sweep.sh.
func TestMain(m *testing.M) {
	switch args := os.Args[1:]; {
	case len(args) == 3 && args[0] == "empty":
		count, _ := strconv.Atoi(args[1])
		runEmpty(count, args[2])
	case len(args) == 2 && args[0] == "pipeline":
		runPipeline(args[1])
	default:
		os.Exit(m.Run())
	}
}

// A bench runs ranks as goroutines on one run folder. Inside synctest.Test their clock is a fake,
// so that tests of timing are exact and take no time.
type bench struct {
	t       *testing.T
	options jobs.Options
	ranks   int
	hosts   []string
	ctx     context.Context
	log     strings.Builder

	mu    sync.Mutex
	calls []call // of the latest sweep
}

// A call is one attempt.
type call struct {
	name string
	rank int
	at   time.Duration
}

func newBench(t *testing.T, ranks int, hosts ...string) *bench {
	b := &bench{t: t, ranks: ranks, hosts: hosts, ctx: t.Context()}
	b.options = jobs.Options{Dir: t.TempDir(), Kind: "test", Threads: 1, Scratch: t.TempDir(), Progress: &b.log}
	return b
}

// session returns rank 0's error, after checking that the other ranks have the same.
func (b *bench) session(body func(*jobs.Run) error) error {
	b.t.Helper()
	errs := make([]error, b.ranks)
	var ranks sync.WaitGroup
	for rank, world := range mpi.InProcess(b.ranks, b.hosts...) {
		ranks.Go(func() {
			run, err := jobs.Open(world, b.options)
			if err == nil {
				err = run.Close(body(run))
			}
			errs[rank] = err
			world.Conclude(mpi.Outcome{})
		})
	}
	ranks.Wait()
	for rank, err := range errs {
		if (err == nil) != (errs[0] == nil) {
			b.t.Errorf("rank %d ended with %v, but rank 0 with %v", rank, err, errs[0])
		}
	}
	return errs[0]
}

type work func(ctx context.Context, w *jobs.Work, rank int) error

func idle(context.Context, *jobs.Work, int) error { return nil }

// try runs one phase in a session of its own.
func (b *bench) try(phase jobs.Phase, tasks []jobs.Task, do work) (summary jobs.Summary, err error) {
	b.t.Helper()
	b.calls = nil
	began := time.Now()
	err = b.session(func(run *jobs.Run) error {
		phase, rank := phase, run.World().Rank()
		phase.Name = cmp.Or(phase.Name, "phase")
		if phase.List == nil {
			phase.List = listing(tasks)
		}
		phase.Run = func(ctx context.Context, w *jobs.Work) ([]byte, error) {
			b.mu.Lock()
			b.calls = append(b.calls, call{w.Name, rank, time.Since(began)})
			b.mu.Unlock()
			return []byte(w.Name), do(ctx, w, rank)
		}
		s, err := run.Sweep(b.ctx, phase)
		if rank == 0 {
			summary = s
		}
		return err
	})
	return summary, err
}

func (b *bench) sweep(phase jobs.Phase, tasks []jobs.Task, do work) jobs.Summary {
	b.t.Helper()
	summary, err := b.try(phase, tasks, do)
	if err != nil {
		b.t.Fatal(err)
	}
	return summary
}

// expectRan checks the names of the latest sweep's attempts, in alphabetical order.
func (b *bench) expectRan(want string) {
	b.t.Helper()
	var names []string
	for _, c := range b.calls {
		names = append(names, c.name)
	}
	if slices.Sort(names); strings.Join(names, " ") != want {
		b.t.Fatalf("ran %q, want %q", names, want)
	}
}

func (b *bench) status() status.Snapshot {
	b.t.Helper()
	s, err := status.Read(b.options.Dir)
	if err != nil {
		b.t.Fatal(err)
	}
	return s
}

func (b *bench) path(name string) string { return filepath.Join(b.options.Dir, name) }

func listing(tasks []jobs.Task) func(context.Context, *jobs.Queue) error {
	return func(_ context.Context, q *jobs.Queue) error {
		for _, task := range tasks {
			q.Add(task)
		}
		return nil
	}
}

func named(names string) (tasks []jobs.Task) {
	for name := range strings.FieldsSeq(names) {
		tasks = append(tasks, jobs.Task{Name: name})
	}
	return tasks
}

func numbered(n int) []jobs.Task {
	tasks := make([]jobs.Task, n)
	for i := range tasks {
		tasks[i].Name = strconv.Itoa(i)
	}
	return tasks
}

func sleep(ctx context.Context, d time.Duration) error {
	select {
	case <-time.After(d):
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

func write(t *testing.T, path, text string) string {
	t.Helper()
	if err := cmp.Or(os.MkdirAll(filepath.Dir(path), 0o777), os.WriteFile(path, []byte(text), 0o666)); err != nil {
		t.Fatal(err)
	}
	return path
}

// concatenate writes its name and inputs to each output.
func concatenate(_ context.Context, w *jobs.Work, _ int) error {
	text := []byte(w.Name)
	for _, path := range w.Inputs {
		part, err := os.ReadFile(path)
		if err != nil {
			return err
		}
		text = append(text, part...)
	}
	for _, path := range w.Outputs {
		if err := os.WriteFile(path, text, 0o666); err != nil {
			return err
		}
	}
	return nil
}
