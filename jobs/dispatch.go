package jobs

import (
	"cmp"
	"slices"
	"time"
)

const (
	// A rank holds enough waiting tasks to stay busy while a message goes to rank 0 and back.
	remoteHorizon, localHorizon = 20 * time.Millisecond, time.Millisecond
	// A task straggles when it has run this many times longer than its cost suggests.
	stragglerFactor, stragglerFloor = 3, time.Second
)

// An attempt is a task that a rank has been given.
type attempt struct {
	token     uint64
	task      *task
	rank      *rankState
	began     time.Time // zero while it waits its turn at the rank
	withdrawn bool
	parts     int // its Output records so far
}

// dispatch fills idle slots, first with each rank's own tasks and then with those of others, and
// then sends tasks ahead.
func (s *scheduler) dispatch() {
	s.dispatchTransfers()
	idle := func(r *rankState) bool { return len(r.queue) < r.slots }
	s.deal(&s.idle, idle, s.pickOwn)
	s.deal(&s.idle, idle, s.steal)
	if s.idle.any(idle, func(r *rankState) bool { return s.takesWork(r.node) }) {
		s.withdraw()
		return
	}
	// Near the end, a task that waits at one rank could have started on another.
	hasRoom := func(r *rankState) bool { return len(r.queue) < r.slots*(1+s.ahead(r)) }
	beyond := func(reserve int, pick func(*rankState) *task) func(*rankState) *task {
		return func(r *rankState) *task {
			if s.readyCount <= reserve {
				return nil
			}
			return pick(r)
		}
	}
	if s.readyCount > s.slots {
		s.deal(&s.roomy, hasRoom, beyond(s.slots, s.pickOwn))
	}
	if s.readyCount > 4*s.slots {
		s.deal(&s.roomy, hasRoom, beyond(4*s.slots, s.steal))
	}
}

// deal gives out tasks one at a time in turn, so that the costliest go to different ranks.
// A rank that wants none leaves the set.
func (s *scheduler) deal(set *rankSet, wants func(*rankState) bool, pick func(*rankState) *task) {
	if s.readyCount == 0 {
		return
	}
	set.keep(wants)
	for s.takers = append(s.takers[:0], set.members...); len(s.takers) > 0; {
		s.takers = slices.DeleteFunc(s.takers, func(r *rankState) bool {
			if s.readyCount == 0 || !wants(r) {
				return true
			}
			t := pick(r)
			if t != nil {
				s.assign(t, r)
			}
			return t == nil
		})
	}
}

// ahead is how many tasks should wait at a rank for each that runs.
func (s *scheduler) ahead(r *rankState) int {
	tasks := 0
	switch mean := s.meanWall; {
	case mean == 0:
	case r.index == 0:
		tasks = int(localHorizon / mean)
	case mean < 10*remoteHorizon:
		tasks = 1 + int(remoteHorizon/mean)
	}
	if s.phase.Stage || r.fetches {
		tasks = max(tasks, 1)
	}
	return min(tasks, maxAhead)
}

// withdraw asks for the tasks that wait at busy ranks, because others are idle.
func (s *scheduler) withdraw() {
	s.backlogged.keep(func(r *rankState) bool {
		for _, a := range r.queue[min(r.slots, len(r.queue)):] {
			if t := a.task; !a.withdrawn && !t.bound && !t.OnRoot {
				a.withdrawn = true
				o := s.ordersFor(r)
				o.Withdraw = append(o.Withdraw, a.token)
			}
		}
		return false
	})
}

func (s *scheduler) dispatchTransfers() {
	for t := s.transfers.top(); t != nil && s.transferring < cmp.Or(s.phase.Transfers, 4); t = s.transfers.top() {
		best := s.ranks[0]
		// Ties go to each rank in turn, which spreads what is fetched over the nodes.
		burden := func(r *rankState) int {
			n := r.transfersGiven
			if r.node.retired || slices.Contains(t.failedOn, r.node.index) || !s.isAtHome(t, r.node) {
				n += MaxTasks
			}
			return n
		}
		if !t.OnRoot {
			best = slices.MinFunc(s.ranks, func(a, b *rankState) int { return cmp.Compare(burden(a), burden(b)) })
		}
		best.transfersGiven++
		s.assign(t, best)
	}
}

func (s *scheduler) assign(t *task, r *rankState) {
	s.leaveQueue(t, running)
	s.lastToken++
	a := &attempt{token: s.lastToken, task: t, rank: r}
	s.attempts[a.token], t.attempts = a, append(t.attempts, a)
	if t.Transfer {
		s.transferring++
		a.began = time.Now()
	} else if r.queue = append(r.queue, a); len(r.queue) <= r.slots {
		a.began = time.Now()
	} else {
		s.backlogged.add(r)
	}
	if g := s.groups[t.Group]; g != nil {
		if r.group = g; g.owner == nil {
			g.owner = r
		}
	}
	sources := make([]source, len(t.Inputs))
	r.fetches = false
	for i, at := range t.sources {
		if sources[i].Input = t.Inputs[i]; at == nil {
			continue
		}
		if sources[i].Stamp = at.stamp; at.Exists && !at.isOn(r.node.index) {
			holders := s.nodes[at.nodes[t.index%len(at.nodes)]].ranks
			sources[i].Remote, sources[i].Holder, r.fetches = true, holders[t.index%len(holders)].index, true
		}
	}
	o := s.ordersFor(r)
	o.Start = append(o.Start, assignment{
		Token: a.token, Index: t.index, Attempt: 1 + len(t.failedOn), Name: t.Name, Data: t.Data, Inputs: sources,
		Outputs: t.Outputs, Former: t.former, Transfer: t.Transfer, Temporary: t.Temporary, Draft: t.Draft, InPlace: s.inPlace,
	})
}

func (s *scheduler) leaveQueue(t *task, next state) {
	if t.state == ready {
		s.readyCount--
	}
	t.state = next
}

// retract forgets an attempt that has ended.
func (s *scheduler) retract(a *attempt) {
	isIt := func(other *attempt) bool { return other == a }
	delete(s.attempts, a.token)
	if a.task.attempts = slices.DeleteFunc(a.task.attempts, isIt); len(a.task.attempts) == 0 {
		a.task.attempts = nil
	}
	if a.task.Transfer {
		s.transferring--
	}
	s.vacate(a)
}

// vacate gives an attempt's slot to the next that waits at its rank.
func (s *scheduler) vacate(a *attempt) {
	r := a.rank
	r.queue = slices.DeleteFunc(r.queue, func(other *attempt) bool { return other == a })
	s.idle.add(r)
	s.roomy.add(r)
	if len(r.queue) >= r.slots && r.queue[r.slots-1].began.IsZero() {
		r.queue[r.slots-1].began = time.Now()
	}
}

func (s *scheduler) callOff(t *task) {
	for _, a := range t.attempts {
		o := s.ordersFor(a.rank)
		o.Cancel = append(o.Cancel, a.token)
	}
}

// rerunStragglers gives idle ranks a second copy of overdue tasks that have no side effects.
func (s *scheduler) rerunStragglers() {
	if s.readyCount > 0 || !s.forecast.isReady() {
		return
	}
	var overdue []*attempt
	for _, a := range s.attempts {
		t := a.task
		expected := time.Duration(s.forecast.seconds(1, t.weight()) * float64(time.Second))
		repeatable := t.Pure && len(t.Outputs) == 0 && !t.Transfer && !t.OnRoot && !t.bound
		if repeatable && t.state == running && len(t.attempts) == 1 && !a.began.IsZero() && time.Since(a.began) > max(stragglerFloor, stragglerFactor*expected) {
			overdue = append(overdue, a)
		}
	}
	slices.SortFunc(overdue, func(a, b *attempt) int { return a.began.Compare(b.began) })
	for _, a := range overdue {
		var best *rankState
		for _, r := range s.idle.members {
			if r != a.rank && len(r.queue) < r.slots && s.takesWork(r.node) && (best == nil || best.node == a.rank.node) {
				best = r
			}
		}
		if best != nil {
			s.assign(a.task, best)
		}
	}
}
