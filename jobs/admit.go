package jobs

import (
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"path/filepath"
	"slices"

	"github.com/terasweep/terasweep/internal/record/status"
	"github.com/terasweep/terasweep/internal/user/exit"
	"github.com/terasweep/terasweep/internal/user/inputs"
)

// admitBatch is how many tasks have their files looked up together.
const admitBatch = 16384

type state uint8

const (
	waiting state = iota // for other tasks
	ready
	paused // before a retry
	running
	succeeded
	failed
	forgotten
)

// A task is what the scheduler keeps of a Task. Its size sets rank 0's memory.
type task struct {
	*ties
	Name string
	Data []byte
	Cost float64

	index  int
	slot   status.Slot
	id     status.ID
	offset int64 // of its last attempt in the journal

	dependents []*task
	failedOn   []int // the node of each failed attempt
	attempts   []*attempt

	unmet, depth, releases int32
	state                  state
	Pure, OnRoot, Transfer bool
	Temporary, Draft       bool
	reused                 bool
	dormant                bool // it succeeded, but its outputs are gone
	bound                  bool // it must run on a node that has its inputs
}

// ties link a task to files, places and other tasks.
type ties struct {
	Inputs  []Input
	Outputs []string
	Near    []int
	Group   int

	sources []*location // by input; nil for a URL
	made    []location  // by output
	former  [][]string  // by output, the files that it replaces
	needs   []*task
}

// noTies is shared by the tasks that have none.
var noTies = &ties{}

// An applicant is a task that has been listed, with the settings that only its admission needs.
type applicant struct {
	*task
	key    string
	after  []int
	always bool
}

func newApplicant(t Task, index int, slot status.Slot) applicant {
	kept := &task{ties: noTies, Name: t.Name, Data: t.Data, Cost: t.Cost, index: index, slot: slot,
		Pure: t.Pure, OnRoot: t.OnRoot, Transfer: t.Transfer, Temporary: t.Temporary, Draft: t.Draft, bound: t.Stay}
	if len(t.Inputs)+len(t.Outputs)+len(t.Near)+len(t.After) > 0 || t.Group != 0 {
		kept.ties = &ties{Inputs: t.Inputs, Outputs: t.Outputs, Near: t.Near, Group: t.Group,
			sources: make([]*location, len(t.Inputs)), made: make([]location, len(t.Outputs)), former: make([][]string, len(t.Outputs))}
	}
	return applicant{kept, t.Key, t.After, t.Always}
}

// A product is a declared output.
type product struct {
	maker  *task
	output int
}

func (p product) location() *location { return &p.maker.made[p.output] }

func slotOf(name string) status.Slot {
	sum := sha256.Sum256([]byte(name))
	return status.Slot(binary.LittleEndian.Uint64(sum[:]))
}

// admit works out which of the pending tasks are done already, and hands all to the scheduler.
func (q *Queue) admit() {
	s, batch := q.s, q.pending
	q.pending = nil
	found := s.findFiles(batch)
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, t := range batch {
		s.admit(t, found)
	}
	s.started = q.started
	s.advance()
}

// findFiles looks up the inputs that no task makes, and the outputs.
func (s *scheduler) findFiles(batch []applicant) map[string]*location {
	r := s.run
	found := map[string]*location{}
	var anywhere, onRoot []string
	want := func(path string, list *[]string) {
		if _, wanted := found[path]; !wanted {
			found[path], *list = nil, append(*list, path)
		}
	}
	for _, t := range batch {
		for _, input := range t.Inputs {
			if path := r.absolute(input.Path); !inputs.IsURL(input.Path) && r.products[path].maker == nil {
				want(path, &anywhere)
			}
		}
		if len(t.Outputs) == 0 {
			continue
		}
		done := r.ledger.entry(s.phase.Name, t.slot).Succeeded()
		for _, path := range t.Outputs {
			if path = r.absolute(path); !r.scratch.holds(path) {
				want(path, &onRoot)
			} else if done {
				want(path, &anywhere)
			}
		}
	}
	for i, l := range r.locate(anywhere) {
		found[anywhere[i]] = &l
	}
	for i, stamp := range stampsOf(onRoot) {
		found[onRoot[i]] = &location{stamp: stamp, nodes: s.sharers()}
	}
	return found
}

// sharers returns the nodes that see the run folder, as a location has them.
func (s *scheduler) sharers() []int {
	if len(s.run.sharers) == len(s.nodes) {
		return nil
	}
	return s.run.sharers
}

func (s *scheduler) admit(listed applicant, found map[string]*location) {
	t := listed.task
	s.tasks.add(t)
	s.stats.Total++
	problem := s.identify(listed, found)
	for i, path := range t.Outputs {
		path = s.run.absolute(path)
		s.run.products[path] = product{t, i}
		if err := s.run.guard.declare(t.Name, path); err != nil {
			s.abort(err)
		}
	}
	if problem == nil && s.reuse(listed, found) {
		s.tasks.retire(t)
		return
	}
	s.clearOutputs(t, found)
	if t.Cost == 0 {
		for i, at := range t.sources {
			if at != nil {
				t.Cost += float64(source{Input: t.Inputs[i], Stamp: at.stamp}.bytes())
			}
		}
	}
	if problem != nil {
		s.weightLeft += t.weight()
		s.block(t, problem)
		return
	}
	s.account(t)
	if !s.park(t) {
		s.schedule(t)
	}
}

// identify finds the task's inputs and the tasks that it needs, and hashes all that it depends on.
// Paths count from the run folder, so that a project can be moved.
func (s *scheduler) identify(t applicant, found map[string]*location) (problem error) {
	r := s.run
	text := s.idText[:0]
	addText := func(field string) { text = append(binary.AppendUvarint(text, uint64(len(field))), field...) }
	addPath := func(path string) {
		if r.scratch.holds(path) {
			addText("scratch:" + path[len(r.scratch.dir):])
		} else {
			relative, _ := filepath.Rel(s.dir, path) // both are absolute
			addText(relative)
		}
	}
	for _, field := range [...]string{s.phase.Name, s.phase.Key, t.Name, t.key, string(t.Data)} {
		addText(field)
	}
	for _, index := range t.after {
		needed := s.task(index)
		t.needs = append(t.needs, needed)
		text = append(append(text, 'a'), needed.id[:]...)
	}
	for i, input := range t.Inputs {
		text = binary.AppendVarint(binary.AppendVarint(append(text, 'i'), input.Offset), input.Length)
		if inputs.IsURL(input.Path) {
			addText(input.Path)
			continue
		}
		path := r.absolute(input.Path)
		addPath(path)
		if p, ok := r.products[path]; ok {
			t.sources[i], t.needs, text = p.location(), append(t.needs, p.maker), append(text, p.maker.id[:]...)
			continue
		}
		at := found[path]
		if t.sources[i], text = at, at.appendTo(text); !at.Exists {
			problem = fmt.Errorf("%s: no such file on any node", input.Path)
		} else if at.conflict != nil {
			problem = at.conflict
		}
	}
	for _, path := range t.Outputs {
		text = append(text, 'o')
		addPath(r.absolute(path))
	}
	sum := sha256.Sum256(text)
	t.id, s.idText = status.ID(sum[:len(t.id)]), text
	return exit.With(exit.BadInput, problem)
}

// reuse takes the task's result from an earlier run, if that still holds.
func (s *scheduler) reuse(t applicant, found map[string]*location) bool {
	earlier, offset, done := s.run.ledger.earlier(s.phase.Name, t.slot, t.id)
	if !done || t.always {
		return false
	}
	stamps := make([]stamp, len(t.Outputs))
	for i, path := range t.Outputs {
		t.made[i] = *found[s.run.absolute(path)]
		stamps[i] = t.made[i].stamp
	}
	lost := digest(stamps) != earlier.Outputs || slices.ContainsFunc(t.Outputs, func(path string) bool {
		return !s.run.guard.isWhole(s.run.absolute(path))
	})
	if lost && !t.Temporary {
		return false
	}
	for i, path := range t.Outputs {
		s.run.guard.reuse(s.run.absolute(path), stamps[i], t.Transfer)
	}
	t.state, t.reused, t.dormant, t.offset = succeeded, true, lost, offset
	s.stats.Done++
	s.stats.Reused++
	return true
}

// clearOutputs ends the phase if a task that must run would replace what it may not.
func (s *scheduler) clearOutputs(t *task, found map[string]*location) {
	if len(t.Outputs) == 0 {
		return
	}
	_, _, done := s.run.ledger.earlier(s.phase.Name, t.slot, t.id)
	for i, path := range t.Outputs {
		path = s.run.absolute(path)
		at := found[path]
		var err error
		t.former[i], err = s.run.guard.clear(path, at == nil || at.Exists, done)
		if err != nil {
			s.abort(err)
		}
	}
}

// account withdraws the earlier result of a task that must run.
func (s *scheduler) account(t *task) {
	if s.run.ledger.entry(s.phase.Name, t.slot).Succeeded() {
		s.run.ledger.void(s.phase.Name, t.slot)
		s.mustFlush = true
	}
	s.weightLeft += t.weight()
}

// schedule has a task run once those that it needs have succeeded.
func (s *scheduler) schedule(t *task) {
	t.state, t.unmet = waiting, 0
	for _, needed := range t.needs {
		if needed.dormant && s.owns(needed) {
			s.revive(needed)
		}
	}
	if i := slices.IndexFunc(t.needs, func(needed *task) bool { return needed.state > succeeded }); i >= 0 {
		s.block(t, needsFailed(t.needs[i]))
		return
	}
	for _, needed := range t.needs {
		if t.depth = max(t.depth, needed.depth+1); needed.state != succeeded {
			needed.dependents = append(needed.dependents, t)
			t.unmet++
		}
	}
	if t.unmet == 0 {
		s.release(t)
	}
}

// owns reports whether t belongs to this phase.
func (s *scheduler) owns(t *task) bool {
	return t.index < len(s.tasks.held) && s.tasks.held[t.index] == t
}

func (s *scheduler) revive(t *task) {
	if s.stats.Done--; t.reused {
		s.stats.Reused--
	}
	t.dormant, t.reused, t.failedOn = false, false, nil
	s.clearOutputs(t, nil)
	s.account(t)
	s.schedule(t)
}

func needsFailed(needed *task) error { return fmt.Errorf("needs %s, which failed", needed.Name) }

// weight is the task's share in the estimate of the time left.
func (t *task) weight() float64 {
	if t.Cost > 0 {
		return t.Cost
	}
	return 1
}
