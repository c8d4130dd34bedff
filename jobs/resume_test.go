package jobs_test

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"os"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/terasweep/terasweep/internal/files"
	"github.com/terasweep/terasweep/internal/record/status"
	"github.com/terasweep/terasweep/internal/user/exit"
	"github.com/terasweep/terasweep/jobs"
	"github.com/terasweep/terasweep/mpi"
)

func TestResumeGoesByNameNotPosition(t *testing.T) {
	b := newBench(t, 2)
	b.sweep(jobs.Phase{}, named("a b c twin"), idle)
	b.ranks = 3
	var results []string
	b.sweep(jobs.Phase{Merge: func(r jobs.Result) error {
		results = append(results, string(r.Data))
		return nil
	}}, named("new c twin twin a"), idle)
	if b.expectRan("new twin"); fmt.Sprint(results) != "[new c twin twin a]" {
		t.Fatal(results)
	}
}

func TestAChangeRedoesOnlyWhatItAffects(t *testing.T) {
	b, dir := newBench(t, 2), t.TempDir()
	tasks := []jobs.Task{
		{Name: "a", Inputs: jobs.Files(write(t, dir+"/a", "1")), Outputs: []string{b.path("a")}},
		{Name: "b", Inputs: jobs.Files(write(t, dir+"/b", "2")), Outputs: []string{b.path("b")}},
		{Name: "c", Inputs: jobs.Files(b.path("a")), Outputs: []string{b.path("c")}},
		{Name: "d", After: []int{1}},
	}
	var phase jobs.Phase
	for _, step := range []struct {
		change func()
		ran    string
	}{
		{func() {}, "a b c d"},
		{func() { phase.Retries = 9 }, ""},
		{func() { write(t, dir+"/a", "11") }, "a c"},
		{func() { tasks[1].Key = "other" }, "b d"},
		{func() { os.Remove(b.path("c")) }, "c"},
		{func() { write(t, b.path("b"), "edited by hand") }, "b"},
		{func() { phase.Key = "other" }, "a b c d"},
		{func() { phase.Key = "" }, "a b c d"},
	} {
		step.change()
		b.sweep(phase, tasks, concatenate)
		b.expectRan(step.ran)
	}
	if text, _ := os.ReadFile(b.path("c")); string(text) != "ca11" {
		t.Fatalf("%q", text)
	}
}

func TestTemporaryOutputsAreRemadeOnlyWhenNeeded(t *testing.T) {
	b := newBench(t, 2)
	tasks := []jobs.Task{
		{Name: "fetch", Outputs: []string{b.path("raw")}, Temporary: true},
		{Name: "use", Inputs: jobs.Files(b.path("raw")), Outputs: []string{b.path("result")}},
	}
	b.sweep(jobs.Phase{}, tasks, concatenate)
	os.Remove(b.path("raw"))
	b.sweep(jobs.Phase{}, tasks, concatenate)
	b.expectRan("")
	os.Remove(b.path("result"))
	b.sweep(jobs.Phase{}, tasks, concatenate)
	b.expectRan("fetch use")
}

func TestStepIsSkippedWhileItsKeyAndOutputsHold(t *testing.T) {
	b := newBench(t, 3)
	for i, c := range []struct {
		key        string
		lose, runs bool
	}{{"x", false, true}, {"x", false, false}, {"y", false, true}, {"y", true, true}, {"y", false, false}} {
		if c.lose {
			os.Remove(b.path("solved"))
		}
		var calls atomic.Int32
		err := b.session(func(run *jobs.Run) error {
			result, err := run.Step(b.ctx, jobs.Step{Name: "solve", Key: c.key, Outputs: []string{b.path("solved")}}, func(context.Context) ([]byte, error) {
				calls.Add(1)
				return fmt.Append(nil, c.key, run.World().Rank()), files.WriteBytes(b.path("solved"), nil)
			})
			if string(result) != c.key+"0" {
				t.Errorf("run %d gave %q", i, result)
			}
			return err
		})
		if err != nil || (calls.Load() == 3) != c.runs {
			t.Fatalf("run %d: %d calls, %v", i, calls.Load(), err)
		}
	}
}

func TestFinishedTaskReachesTheJournalAtOnce(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		b := newBench(t, 2)
		b.sweep(jobs.Phase{}, named("watcher swallow"), func(_ context.Context, w *jobs.Work, _ int) error {
			if time.Sleep(time.Second); w.Name == "watcher" {
				time.Sleep(200 * time.Millisecond)
				if journal, _ := os.ReadFile(status.JournalPath(b.options.Dir)); !bytes.Contains(journal, []byte("swallow")) {
					t.Error("not in the journal after 0.2 s")
				}
			}
			return nil
		})
	})
}

func TestDamagedJournalCostsOnlyItsOwnTasks(t *testing.T) {
	for name, damage := range map[string]func([]byte) []byte{
		"torn tail":    func(j []byte) []byte { return append(j[:len(j)-4096], 0xff) },
		"zeroed tail":  func(j []byte) []byte { clear(j[len(j)-4096:]); return j },
		"zeroed start": func(j []byte) []byte { clear(j[:4096]); return j },
		"zeroed block": func(j []byte) []byte { clear(j[8192:12288]); return j },
	} {
		b := newBench(t, 1)
		b.sweep(jobs.Phase{Key: "key"}, numbered(400), idle)
		journal, _ := os.ReadFile(status.JournalPath(b.options.Dir))
		write(t, status.JournalPath(b.options.Dir), string(damage(journal)))
		summary := b.sweep(jobs.Phase{Key: "key"}, numbered(400), idle)
		if redone := len(b.calls); redone == 0 || redone > 80 || summary.Reused+redone != 400 || !strings.Contains(b.log.String(), "torn or damaged") {
			t.Errorf("%s: %+v, %d redone\n%s", name, summary, redone, &b.log)
		}
		b.log.Reset()
		b.sweep(jobs.Phase{Key: "key"}, numbered(400), idle)
		if b.expectRan(""); strings.Contains(b.log.String(), "damaged") {
			t.Errorf("%s: warned twice", name)
		}
	}
}

func TestLongOutputSurvivesResumeAndCompaction(t *testing.T) {
	b, text := newBench(t, 2), strings.Repeat("0123456789abcde\n", 3<<16)
	print := func(_ context.Context, w *jobs.Work, _ int) error {
		fmt.Fprint(w.Stderr, "warning")
		_, err := io.WriteString(w.Stdout, w.Name+text)
		return err
	}
	phase := jobs.Phase{Merge: func(r jobs.Result) error {
		stdout, _ := io.ReadAll(r.Stdout)
		if stderr, _ := io.ReadAll(r.Stderr); string(stdout) != r.Name+text || string(stderr) != "warning" {
			return fmt.Errorf("%s printed %d bytes and %q", r.Name, len(stdout), stderr)
		}
		return nil
	}}
	tasks := named("again kept")
	tasks[0].Always = true
	b.sweep(phase, tasks, print)
	for range 7 {
		b.sweep(phase, tasks, print)
		b.expectRan("again")
	}
	journal, _ := os.ReadFile(status.JournalPath(b.options.Dir))
	if len(journal) > 6*len(text) {
		t.Fatalf("the journal was not compacted: %d bytes", len(journal))
	}
	_, output, _ := bytes.Cut(journal, []byte("kept0123"))
	clear(output[:4096])
	write(t, status.JournalPath(b.options.Dir), string(journal))
	b.sweep(phase, tasks, print)
	b.expectRan("again kept")
}

func TestFolderIsGuarded(t *testing.T) {
	options := jobs.Options{Dir: t.TempDir(), Kind: "sweep"}
	refused := func(why string) {
		t.Helper()
		if _, err := jobs.Open(mpi.Solo(), options); exit.Status(err) != exit.BadInput || !strings.Contains(err.Error(), why) {
			t.Fatalf("%v; want %q", err, why)
		}
	}
	write(t, options.Dir+"/thesis.tex", "")
	refused("holds other files, such as thesis.tex")
	options.Force = true
	run, err := jobs.Open(mpi.Solo(), options)
	if err != nil {
		t.Fatal(err)
	}
	refused(fmt.Sprint("another run is using this folder (process ", os.Getpid()))
	if err := run.Close(nil); err != nil {
		t.Fatal(err)
	}
	options.Force, options.Kind = false, "sky"
	refused("holds a sweep run")
}

func TestStagingKeepsToItsLimitServesLaterPhasesAndCleansUp(t *testing.T) {
	const size, limit = 1000, 3500
	b, dir, tasks := newBench(t, 1), t.TempDir(), numbered(12)
	b.options.ScratchLimit, b.options.Threads = limit, 2
	for i := range tasks {
		tasks[i].Inputs = jobs.Files(write(t, fmt.Sprint(dir, "/", i), fmt.Sprintf("%*d", size, i)))
	}
	huge := jobs.Task{Name: "huge", Inputs: jobs.Files(write(t, dir+"/huge", strings.Repeat("x", 2*limit)))}
	copies := make([]*os.File, len(tasks))
	err := b.session(func(run *jobs.Run) error {
		first, err := run.Sweep(b.ctx, jobs.Phase{Name: "first", Stage: true, FailFast: true, List: listing(append(tasks, huge)),
			Run: func(_ context.Context, w *jobs.Work) (_ []byte, err error) {
				if staged := strings.HasPrefix(w.Inputs[0], b.options.Scratch); w.Name == "huge" || !staged {
					if staged || w.Name != "huge" {
						t.Errorf("%s reads %s", w.Name, w.Inputs[0])
					}
					return nil, nil
				}
				text, _ := os.ReadFile(w.Inputs[0])
				held, _ := os.ReadDir(strings.TrimSuffix(w.Inputs[0], w.Name))
				if strings.TrimSpace(string(text)) != w.Name || len(held) > limit/size+1 { // a listing may see a file and its successor
					t.Errorf("%s finds %d files in scratch, and %q in its own", w.Name, len(held), text)
				}
				copies[w.Index], err = os.Open(w.Inputs[0])
				t.Cleanup(func() { copies[w.Index].Close() })
				return nil, err
			}})
		if err != nil || first.Total != 13 {
			return fmt.Errorf("%+v, %w", first, err)
		}
		_, err = run.Sweep(b.ctx, jobs.Phase{Name: "second", Stage: true, List: listing(tasks[11:]), Run: func(_ context.Context, w *jobs.Work) ([]byte, error) {
			now, _ := os.Stat(w.Inputs[0])
			if before, _ := copies[11].Stat(); !os.SameFile(before, now) {
				t.Error("the second phase copied its input again")
			}
			return nil, nil
		}})
		return err
	})
	if left, _ := os.ReadDir(b.options.Scratch); err != nil || len(left) > 0 {
		t.Fatalf("%v; left in scratch: %v", err, left)
	}
}
