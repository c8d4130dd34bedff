package jobs_test

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"syscall"
	"testing"
	"testing/synctest"
	"time"

	"github.com/terasweep/terasweep/internal/user/exit"
	"github.com/terasweep/terasweep/jobs"
)

func TestThreeRetriesBackOffAndChangeNode(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		b := newBench(t, 8, "n1", "n2", "n3", "n4")
		summary := b.sweep(jobs.Phase{}, named("a"), func(context.Context, *jobs.Work, int) error { return errors.New("no luck") })
		b.expectRan("a a a a")
		nodes := map[int]bool{b.calls[0].rank % 4: true}
		for i, least := range []time.Duration{250 * time.Millisecond, 500 * time.Millisecond, time.Second} {
			if pause := b.calls[i+1].at - b.calls[i].at; pause < least || pause >= 2*least {
				t.Errorf("pause %d was %v", i, pause)
			}
			nodes[b.calls[i+1].rank%4] = true
		}
		if err := summary.Err(); len(nodes) != 4 || exit.Status(err) != exit.Partial || !strings.Contains(err.Error(), "a: no luck") {
			t.Errorf("%v after %v", err, b.calls)
		}
	})
}

func TestBadDataFailsAtOnceAndStopsNothing(t *testing.T) {
	b, tasks := newBench(t, 2), named("bad good missing")
	tasks[2].Inputs = jobs.Files(b.path("absent"))
	summary := b.sweep(jobs.Phase{}, tasks, func(_ context.Context, w *jobs.Work, _ int) error {
		if w.Name == "bad" {
			return jobs.Permanent(errors.New("not a FITS file"))
		}
		return nil
	})
	b.expectRan("bad good")
	if f := summary.Failures; len(f) != 2 || f[0].Cause != "not a FITS file" || !strings.Contains(f[1].Cause, "absent: no such file") {
		t.Fatalf("%+v", summary)
	}
	b.sweep(jobs.Phase{}, tasks, idle)
	b.expectRan("bad")
}

func TestTimeoutFreesTheThreadEvenIfTheTaskIgnoresIt(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		b, never := newBench(t, 1), make(chan struct{})
		defer close(never)
		summary := b.sweep(jobs.Phase{Timeout: time.Second, Retries: 1}, named("deaf polite quick"), func(ctx context.Context, w *jobs.Work, _ int) error {
			switch w.Name {
			case "deaf":
				<-never
			case "polite":
				return sleep(ctx, time.Hour)
			}
			return nil
		})
		b.expectRan("deaf deaf polite polite quick")
		if f := summary.Failures; len(f) != 2 || f[0].Cause != "timed out after 1s" || f[1].Cause != f[0].Cause {
			t.Fatalf("%+v", summary)
		}
	})
}

func TestFailingNodeGetsNoMoreWork(t *testing.T) {
	for broken := range 3 {
		synctest.Test(t, func(t *testing.T) {
			b := newBench(t, 3, "n0", "n1", "n2")
			summary := b.sweep(jobs.Phase{}, numbered(100), func(ctx context.Context, _ *jobs.Work, rank int) error {
				if rank == broken {
					return errors.New("input/output error")
				}
				return sleep(ctx, time.Second)
			})
			node := b.status().Nodes[broken]
			if summary.Failed > 0 || !node.Retired || node.Errors > 12 || !strings.Contains(b.log.String(), node.Name+" gets no more work") {
				t.Errorf("%+v\n%+v\n%s", summary, node, &b.log)
			}
		})
	}
}

func TestBadStretchOfDataRetiresNoNode(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		b := newBench(t, 3, "n0", "n1", "n2")
		summary := b.sweep(jobs.Phase{}, numbered(200), func(ctx context.Context, w *jobs.Work, _ int) error {
			if w.Index < 100 {
				return errors.New("no luck")
			}
			return sleep(ctx, 100*time.Millisecond)
		})
		for _, node := range b.status().Nodes {
			if summary.Failed != 100 || node.Retired || node.Done < 20 {
				t.Errorf("%d failed; %+v", summary.Failed, node)
			}
		}
	})
}

func TestErrorsThatEndThePhase(t *testing.T) {
	for want, fail := range map[string]func() error{
		"7: no licence":   func() error { return jobs.Fatal(errors.New("no licence")) },
		"free some space": func() error { return fmt.Errorf("out: %w", syscall.ENOSPC) },
		"internal error":  func() error { panic("a bug") },
		"7: too odd":      func() error { return jobs.Permanent(errors.New("too odd")) },
	} {
		synctest.Test(t, func(t *testing.T) {
			b := newBench(t, 3)
			_, err := b.try(jobs.Phase{FailFast: want == "7: too odd"}, numbered(100), func(ctx context.Context, w *jobs.Work, _ int) error {
				if w.Index == 7 {
					return fail()
				}
				return sleep(ctx, time.Second)
			})
			if exit.Status(err) != exit.Failed || !strings.Contains(err.Error(), want) || len(b.calls) > 15 {
				t.Errorf("%d attempts and %v; want %q", len(b.calls), err, want)
			}
		})
	}
}

func TestStopKeepsWhatIsDone(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		b := newBench(t, 3)
		ctx, cancel := context.WithTimeout(t.Context(), 4500*time.Millisecond)
		defer cancel()
		b.ctx = ctx
		slow := func(ctx context.Context, _ *jobs.Work, _ int) error { return sleep(ctx, time.Second) }
		_, err := b.try(jobs.Phase{}, numbered(30), slow)
		if s := b.status(); exit.Status(err) != exit.Stopped || s.Done != 12 || s.Failed+s.Retries+s.Running != 0 {
			t.Fatalf("%v; %+v", err, s)
		}
		b.ctx, b.ranks = t.Context(), 2
		if summary := b.sweep(jobs.Phase{}, numbered(30), slow); summary.Reused != 12 || len(b.calls) != 18 {
			t.Fatalf("%+v after %d attempts", summary, len(b.calls))
		}
	})
}
