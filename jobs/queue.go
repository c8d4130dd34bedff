package jobs

import (
	"cmp"
	"context"
	"fmt"
	"sync"

	"github.com/terasweep/terasweep/internal/record/status"
)

// MaxTasks limits the tasks of one phase. Rank 0 needs about 90 bytes for each, or half a KiB if it has
// outputs, needs other tasks, or belongs on certain ranks.
const MaxTasks = 50_000_000

// A Queue takes a phase's tasks while [Phase.List] runs. Any goroutine may call its methods.
type Queue struct {
	s *scheduler

	mu      sync.Mutex // keeps the tasks in order while their files are looked up
	started bool
	pending []applicant
	count   int
}

// Add lists a task and returns its index.
func (q *Queue) Add(t Task) int {
	q.mu.Lock()
	defer q.mu.Unlock()
	index := q.count
	for _, earlier := range t.After {
		if earlier < 0 || earlier >= index {
			panic(fmt.Sprintf("jobs: task %d (%s) comes after %d, which is not an earlier task", index, t.Name, earlier))
		}
	}
	if q.count++; q.count > MaxTasks {
		q.s.stop(fmt.Errorf("%s: more than %d tasks; give each task more to do", q.s.phase.Name, MaxTasks))
		return index
	}
	q.pending = append(q.pending, newApplicant(t, index, q.claimSlot(t.Name)))
	if q.started || len(q.pending) == admitBatch {
		q.admit()
	}
	return index
}

// claimSlot gives tasks with the same name successive slots.
func (q *Queue) claimSlot(name string) status.Slot {
	slot := slotOf(name)
	if ledger, phase := q.s.run.ledger, q.s.phase.Name; !ledger.claim(phase, slot) {
		q.s.repeats[slot]++
		slot += status.Slot(q.s.repeats[slot])
		ledger.claim(phase, slot)
	}
	return slot
}

// Start lets the tasks listed so far begin, and those added later begin at once.
func (q *Queue) Start() {
	q.mu.Lock()
	defer q.mu.Unlock()
	if !q.started {
		q.started = true
		q.admit()
	}
}

// Wait calls Start, and returns a task's result once it has ended. The error is not the task's: it
// says that ctx or the phase ended first.
func (q *Queue) Wait(ctx context.Context, index int) (Result, error) {
	q.Start()
	t, err := q.s.await(ctx, index)
	if err != nil {
		return Result{}, err
	}
	return q.s.result(t)
}

// Do adds a task, waits for it and forgets it, so that a phase can go on without end. Merge does
// not see the task, and no other may depend on it. If ctx ends first, the task is called off.
func (q *Queue) Do(ctx context.Context, t Task) (Result, error) {
	index := q.Add(t)
	result, err := q.Wait(ctx, index)
	q.Forget(index)
	return result, err
}

// Forget calls a task off if it has not ended, and drops it from the phase. Forget the tasks that
// wait for it too, and add no more that name it in After.
func (q *Queue) Forget(index int) {
	q.mu.Lock()
	defer q.mu.Unlock()
	if forgotten := q.s.forget(index); forgotten != nil {
		q.s.run.ledger.free(q.s.phase.Name, forgotten.slot)
	}
}

// Discard removes outputs of finished tasks, on whichever nodes they are. Use it for those of
// Temporary tasks once their last reader has ended.
func (q *Queue) Discard(paths ...string) {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.s.mu.Lock()
	defer q.s.mu.Unlock()
	for _, path := range paths {
		q.s.discard(path)
	}
	q.s.advance()
}

// await returns a copy of a task that has ended.
func (s *scheduler) await(ctx context.Context, index int) (task, error) {
	for {
		s.mu.Lock()
		var t task
		if index < len(s.tasks.held) {
			t = *s.task(index)
			s.advance() // it may have been parked
		}
		if t.state >= succeeded {
			s.mu.Unlock()
			return t, nil
		}
		if s.waiters[index] == nil {
			s.waiters[index] = make(chan struct{})
		}
		ended := s.waiters[index]
		s.mu.Unlock()
		select {
		case <-ended:
		case <-ctx.Done():
			return t, context.Cause(ctx)
		case <-s.ctx.Done():
			return t, context.Cause(s.ctx)
		}
	}
}

func (s *scheduler) wakeWaiters(index int) {
	if ended := s.waiters[index]; ended != nil {
		close(ended)
		delete(s.waiters, index)
	}
}

func (s *scheduler) result(t task) (Result, error) {
	result, err := s.run.ledger.result(t.offset)
	result.Index, result.Name, result.Reused = t.index, cmp.Or(t.Name, result.Name), t.reused
	return result, err
}

func (s *scheduler) forget(index int) *task {
	s.mu.Lock()
	defer s.mu.Unlock()
	if index >= len(s.tasks.held) {
		return nil
	}
	t := s.task(index)
	if t.state < succeeded {
		s.leaveQueue(t, forgotten)
		s.callOff(t)
		s.stats.Total--
		s.weightLeft -= t.weight()
		s.wakeWaiters(index)
		s.advance()
	}
	for _, path := range t.Outputs {
		if path = s.run.absolute(path); s.run.products[path].maker == t {
			delete(s.run.products, path)
			s.run.guard.withdraw(path)
		}
	}
	s.tasks.held[index] = gone
	return t
}

func (s *scheduler) discard(path string) {
	path = s.run.absolute(path)
	nodes := []int{0}
	if p, ok := s.run.products[path]; ok && p.maker.state == succeeded {
		p.maker.dormant = true
		if at := p.location(); at.nodes != nil && s.run.scratch.holds(path) {
			nodes = at.nodes
		}
	}
	for _, node := range nodes {
		holder := s.ordersFor(s.nodes[node].ranks[0])
		holder.Discard = append(holder.Discard, path)
	}
}
