package jobs_test

import (
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/terasweep/terasweep/internal/record/status"
	"github.com/terasweep/terasweep/jobs"
)

func TestFewerTasksThanRanksRunOnceEach(t *testing.T) {
	for _, names := range []string{"", "a", "a b c"} {
		b := newBench(t, 7)
		b.sweep(jobs.Phase{}, named(names), idle)
		b.expectRan(names)
	}
}

func TestUnevenTasksEndNearTheIdeal(t *testing.T) {
	for _, unit := range []time.Duration{time.Millisecond, 20 * time.Millisecond, 300 * time.Millisecond} {
		for _, costsKnown := range []bool{false, true} {
			synctest.Test(t, func(t *testing.T) {
				const ranks, threads = 4, 2
				random := rand.New(rand.NewPCG(1, uint64(unit)))
				tasks, times := numbered(200), make([]time.Duration, 200)
				var total time.Duration
				for i := range tasks {
					times[i] = time.Duration((1 + 9*random.Float64()) * float64(unit))
					if total += times[i]; costsKnown {
						tasks[i].Cost = times[i].Seconds()
					}
				}
				b, began := newBench(t, ranks, "n1", "n2"), time.Now()
				b.options.Threads = threads
				b.sweep(jobs.Phase{}, tasks, func(ctx context.Context, w *jobs.Work, _ int) error { return sleep(ctx, times[w.Index]) })
				wall, ideal := time.Since(began), total/(ranks*threads)
				limit := ideal + slices.Max(times)
				if costsKnown { // the long ones went first, so a short one ends the run
					limit = ideal + 2*unit
				}
				if wall > limit || len(b.calls) != len(tasks) {
					t.Errorf("%d attempts took %v; the ideal is %v, and the limit %v", len(b.calls), wall, ideal, limit)
				}
			})
		}
	}
}

func TestLargestInputsStartFirst(t *testing.T) {
	b, dir := newBench(t, 1), t.TempDir()
	tasks := named("small large medium")
	for i, size := range []int{1, 300, 20} {
		tasks[i].Inputs = jobs.Files(write(t, dir+"/"+tasks[i].Name, string(make([]byte, size))))
	}
	b.sweep(jobs.Phase{}, tasks, idle)
	if order := fmt.Sprint(b.calls[0].name, " ", b.calls[1].name); order != "large medium" {
		t.Fatal(b.calls)
	}
}

func TestOnlyPureStragglersAreRerun(t *testing.T) {
	for _, pure := range []bool{true, false} {
		synctest.Test(t, func(t *testing.T) {
			b, tasks, began := newBench(t, 3), numbered(9), time.Now()
			tasks[4].Pure = pure
			var stuck atomic.Bool
			b.sweep(jobs.Phase{}, tasks, func(ctx context.Context, w *jobs.Work, _ int) error {
				if w.Index == 4 && !stuck.Swap(true) {
					return sleep(ctx, time.Minute)
				}
				return sleep(ctx, time.Second)
			})
			if raced := time.Since(began) < 10*time.Second; raced != pure || (len(b.calls) == 10) != pure || b.status().Done != 9 {
				t.Errorf("pure %v: %d attempts in %v", pure, len(b.calls), time.Since(began))
			}
		})
	}
}

func TestRandomGraphsRunInOrderAndFailuresSpread(t *testing.T) {
	for seed := range uint64(25) {
		synctest.Test(t, func(t *testing.T) {
			random := rand.New(rand.NewPCG(seed, 0))
			tasks := numbered(80)
			bad, flaky, doomed := make([]bool, len(tasks)), make([]bool, len(tasks)), make([]bool, len(tasks))
			for i := range tasks {
				bad[i], flaky[i] = random.IntN(30) == 0, random.IntN(4) == 0
				doomed[i] = bad[i]
				for range random.IntN(min(i, 2) + 1) {
					earlier := random.IntN(i)
					tasks[i].After, doomed[i] = append(tasks[i].After, earlier), doomed[i] || doomed[earlier]
				}
				tasks[i].Group, tasks[i].Cost = random.IntN(4), random.Float64()
				tasks[i].OnRoot, tasks[i].Transfer = random.IntN(10) == 0, random.IntN(10) == 0
			}
			b := newBench(t, 1+random.IntN(6), "n1", "n2", "n3")
			b.options.Threads = 1 + random.IntN(3)
			done, merged := make([]atomic.Int32, len(tasks)), 0
			merge := func(r jobs.Result) error {
				if r.Index != merged || (r.Err != nil) != doomed[merged] || (done[merged].Load() == 1) == doomed[merged] {
					t.Errorf("seed %d: result %d is %+v, after %d successes", seed, merged, r, done[merged].Load())
				}
				merged++
				return nil
			}
			b.sweep(jobs.Phase{Merge: merge}, tasks, func(ctx context.Context, w *jobs.Work, rank int) error {
				task := tasks[w.Index]
				if slices.ContainsFunc(task.After, func(i int) bool { return done[i].Load() == 0 }) || task.OnRoot && rank != 0 {
					t.Errorf("seed %d: task %d started too soon or on the wrong rank", seed, w.Index)
				}
				if bad[w.Index] || flaky[w.Index] && w.Attempt == 1 {
					return errors.New("no luck")
				}
				defer done[w.Index].Add(1)
				return sleep(ctx, time.Duration(task.Cost*float64(10*time.Millisecond)))
			})
			if merged != len(tasks) {
				t.Errorf("seed %d: merged %d", seed, merged)
			}
		})
	}
}

func TestStagesArePipelined(t *testing.T) {
	b := newBench(t, 1)
	var tasks []jobs.Task
	for i := range 50 {
		middle := b.path(fmt.Sprint("middle", i))
		tasks = append(tasks, jobs.Task{Name: fmt.Sprint("make", i), Outputs: []string{middle}}, jobs.Task{Name: fmt.Sprint("use", i), Inputs: jobs.Files(middle)})
	}
	b.sweep(jobs.Phase{}, tasks, concatenate)
	at := func(name string) int { return slices.IndexFunc(b.calls, func(c call) bool { return c.name == name }) }
	if at("use0") < at("make0") || at("use0") > at("make49") {
		t.Fatal(b.calls)
	}
}

func TestListingCanWaitForResults(t *testing.T) {
	b := newBench(t, 3)
	summary := b.sweep(jobs.Phase{List: func(ctx context.Context, q *jobs.Queue) error {
		first, err := q.Wait(ctx, q.Add(jobs.Task{Name: "a"}))
		if err != nil {
			return err
		}
		second, err := q.Do(ctx, jobs.Task{Name: string(first.Data) + "b"})
		q.Add(jobs.Task{Name: string(second.Data) + "c"})
		return err
	}}, nil, idle)
	if b.expectRan("a ab abc"); summary.Total != 3 {
		t.Fatalf("%+v", summary)
	}
}

func TestEveryRankCanMerge(t *testing.T) {
	var merged atomic.Int32
	newBench(t, 3).sweep(jobs.Phase{MergeEverywhere: true, Merge: func(r jobs.Result) error {
		if string(r.Data) == fmt.Sprint(r.Index) {
			merged.Add(1)
		}
		return nil
	}}, numbered(10), idle)
	if merged.Load() != 30 {
		t.Fatal(merged.Load())
	}
}

func TestFinishEstimate(t *testing.T) {
	for name, seconds := range map[string]func(cost float64) float64{
		"in proportion to cost": func(cost float64) float64 { return cost / 100 },
		"whatever the cost":     func(float64) float64 { return 0.5 },
	} {
		synctest.Test(t, func(t *testing.T) {
			b, tasks := newBench(t, 2), numbered(100)
			for i := range tasks {
				tasks[i].Cost = float64(100 - i)
			}
			var midway status.Snapshot
			b.sweep(jobs.Phase{}, tasks, func(ctx context.Context, w *jobs.Work, _ int) error {
				if w.Index == 50 {
					midway = b.status()
				}
				return sleep(ctx, time.Duration(seconds(tasks[w.Index].Cost)*float64(time.Second)))
			})
			if left := time.Since(midway.Updated).Seconds(); math.Abs(midway.Remaining/left-1) > 0.1 {
				t.Errorf("time %s: %.1f s were left, and the estimate was %.1f s", name, left, midway.Remaining)
			}
		})
	}
}
