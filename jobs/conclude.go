package jobs

import (
	"cmp"
	"errors"
	"math/rand/v2"
	"time"

	"github.com/terasweep/terasweep/internal/record/status"
	"github.com/terasweep/terasweep/internal/user/exit"
	"github.com/terasweep/terasweep/internal/user/secret"
)

const (
	defaultRetries = 3
	firstBackoff   = 250 * time.Millisecond
	longestBackoff = time.Minute
)

// conclude acts on the end of an attempt.
func (s *scheduler) conclude(a *attempt, e *ending) {
	t := a.task
	s.retract(a)
	switch {
	case t.state != running: // its twin was faster, or it was called off
	case e.NeedsOriginal && len(t.attempts) == 0:
		s.inPlace, t.bound = true, true
		s.release(t)
	case e.NeedsOriginal:
	case e.Fault == nil && !e.Returned:
		s.succeed(a, e)
	case e.Fault != nil && e.Fault.Severity == fatal:
		s.abort(exit.With(e.Fault.Status, errors.New(blame(t.Name, e.Fault.Text))))
	case len(t.attempts) > 0: // its twin may yet succeed
	case e.Returned:
		s.release(t)
	case e.TooLarge && !t.bound && !t.OnRoot:
		t.bound = true
		s.release(t)
	default:
		s.fail(a, e)
	}
}

func (s *scheduler) record(a *attempt, e *ending, how status.Ending) *status.Attempt {
	t := a.task
	record := &status.Attempt{Phase: s.phase.Name, Name: secret.Hide(t.Name), Slot: t.slot, ID: t.id, Token: a.token, Ending: how,
		Number: 1 + len(t.failedOn), Rank: a.rank.index, Start: s.began.Sub(s.run.started) + e.Start, Wall: e.Wall, CPU: e.CPU,
		Staging: e.Staging, LocalBytes: e.LocalBytes, RemoteBytes: e.RemoteBytes, Outputs: digest(e.Outputs), Data: e.Data, Streams: e.Streams, Parts: a.parts}
	if e.Fault != nil {
		record.Error, record.Status = e.Fault.Text, e.Fault.Status
	}
	t.offset = s.run.ledger.add(record)
	s.stats.Count(record)
	return record
}

func (s *scheduler) succeed(a *attempt, e *ending) {
	t, node := a.task, a.rank.node
	s.record(a, e, status.Succeeded)
	for i, stamp := range e.Outputs {
		s.run.guard.record(s.run.absolute(t.Outputs[i]), stamp, e.Members[i], t.Transfer)
	}
	s.offer(a, e.Outputs)
	t.state = succeeded
	clear(t.former)
	s.callOff(t)
	s.stats.Done++
	s.weightLeft -= t.weight()
	s.forecast.add(t.weight(), e.Wall.Seconds())
	if !t.Transfer {
		s.meanWall = cmp.Or(s.meanWall, e.Wall) + (e.Wall-cmp.Or(s.meanWall, e.Wall))/8
	}
	s.noteSuccess(t, node)
	s.tasks.retire(t)
	s.wakeWaiters(t.index)
}

// offer lets the tasks that need an attempt's outputs go ahead, and another take its slot.
func (s *scheduler) offer(a *attempt, outputs []stamp) {
	t := a.task
	s.vacate(a)
	for i, stamp := range outputs {
		t.made[i] = location{stamp: stamp, nodes: s.sharers()}
		if s.run.scratch.holds(t.Outputs[i]) {
			t.made[i].nodes = []int{a.rank.node.index}
		}
	}
	for _, dependent := range t.dependents {
		if dependent.unmet--; dependent.unmet == 0 && dependent.state == waiting {
			s.release(dependent)
		}
	}
	t.dependents = nil
}

func (s *scheduler) fail(a *attempt, e *ending) {
	t, node := a.task, a.rank.node
	willRetry := e.Fault.Severity != permanent && !e.TooLarge && len(t.failedOn) < cmp.Or(s.phase.Retries, defaultRetries)
	if s.noteFailure(t, node, willRetry); !willRetry {
		s.giveUp(t, s.record(a, e, status.GaveUp))
		return
	}
	s.record(a, e, status.Retried)
	pause := min(firstBackoff<<min(len(t.failedOn), 16), longestBackoff)
	pause += rand.N(1 + pause/4) // so that tasks which failed together do not return together
	t.state, t.failedOn = paused, append(t.failedOn, node.index)
	s.stats.Retries++
	time.AfterFunc(pause, func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		if t.state == paused && !s.over {
			s.release(t)
			s.advance()
		}
	})
}

// block fails a task that cannot start.
func (s *scheduler) block(t *task, cause error) { s.giveUp(t, s.recordBlocked(t, cause)) }

func (s *scheduler) recordBlocked(t *task, cause error) *status.Attempt {
	record := &status.Attempt{Phase: s.phase.Name, Name: secret.Hide(t.Name), Slot: t.slot, ID: t.id, Ending: status.Blocked,
		Start: time.Since(s.run.started), Error: secret.Hide(cause.Error()), Status: exit.Status(cause)}
	t.offset = s.run.ledger.add(record)
	return record
}

// giveUp fails a task for good, and with it all that wait for it.
func (s *scheduler) giveUp(first *task, record *status.Attempt) {
	if s.phase.FailFast {
		s.abort(exit.With(record.Status, errors.New(blame(first.Name, record.Error))))
	}
	s.markFailed(first, record)
	for doomed := []*task{first}; len(doomed) > 0; doomed = doomed[1:] {
		for _, t := range doomed[0].dependents {
			if t.state == waiting {
				s.markFailed(t, s.recordBlocked(t, needsFailed(first)))
				doomed = append(doomed, t)
			}
		}
		doomed[0].dependents = nil
	}
}

func (s *scheduler) markFailed(t *task, record *status.Attempt) {
	t.state = failed
	s.stats.Failed++
	s.weightLeft -= t.weight()
	if len(s.failures) < status.MaxFailures {
		s.failures = append(s.failures, record.Failure(s.run.world.Nodes()[s.run.world.NodeOf(record.Rank)].Name))
	}
	s.wakeWaiters(t.index)
}
