package jobs

import (
	"runtime/debug"

	"github.com/terasweep/terasweep/internal/record/status"
	"github.com/terasweep/terasweep/internal/user/secret"
)

// heldTasks is how many tasks a phase holds in full before it starts to park and retire them.
const heldTasks = 1 << 16

// A taskTable finds a phase's tasks by index. Of one that is parked or retired it keeps three words.
type taskTable struct {
	held  []*task
	slots []status.Slot
	// offsets has a retired task's attempt in the journal, and a parked one's batch.
	offsets []int64
}

// These take the place of tasks that are not held.
var (
	gone          = &task{ties: noTies, state: forgotten}
	parked        = &task{ties: noTies, state: waiting}
	retired       = &task{ties: noTies, state: succeeded}
	retiredReused = &task{ties: noTies, state: succeeded, reused: true}
)

func (table *taskTable) add(t *task) {
	if len(table.held) == heldTasks {
		collectOften()
	}
	table.held = append(table.held, t)
	table.slots = append(table.slots, t.slot)
	table.offsets = append(table.offsets, 0)
}

// collectOften is for a heap of large tables, which are quick to scan. By default it would double between collections.
func collectOften() { debug.SetGCPercent(10) }

// retire lets go of a task that has succeeded, if the journal holds all that may still be asked of it.
func (table *taskTable) retire(t *task) {
	if t.index < heldTasks || len(t.Outputs) > 0 || secret.Hide(t.Name) != t.Name {
		return
	}
	table.held[t.index], table.offsets[t.index] = retired, t.offset
	if t.reused {
		table.held[t.index] = retiredReused
	}
}

// at gives a retired task without its name and id.
func (table *taskTable) at(index int) *task {
	t := table.held[index]
	if t != retired && t != retiredReused {
		return t
	}
	return &task{ties: noTies, index: index, slot: table.slots[index], offset: table.offsets[index], state: succeeded, reused: t.reused}
}

// task brings a task back from wherever it is.
func (s *scheduler) task(index int) *task {
	if s.tasks.held[index] == parked {
		s.unpark(int(s.tasks.offsets[index]))
	}
	t := s.tasks.at(index)
	if t == s.tasks.held[index] {
		return t
	}
	if a, err := status.ReadAttempt(s.run.ledger, t.offset); err != nil {
		s.abort(err)
	} else {
		t.Name, t.id = a.Name, a.ID
	}
	return t
}
