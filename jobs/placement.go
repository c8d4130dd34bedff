package jobs

import (
	"cmp"
	"container/heap"
	"slices"
)

// A pile is ready tasks, the most urgent on top. A task may lie in several piles, and is dropped
// from the rest when it comes up there.
type pile []ticket

// A ticket is good for one release of a task, since the next may be meant for other ranks.
type ticket struct {
	*task
	release int32
}

func (t ticket) isValid() bool { return t.state == ready && t.release == t.releases }

// before puts the later stages of a pipeline first, which keeps few intermediate files alive, and
// then the costliest.
func (t *task) before(other *task) bool {
	switch {
	case t.depth != other.depth:
		return t.depth > other.depth
	case t.Cost != other.Cost:
		return t.Cost > other.Cost
	}
	return t.index < other.index
}

func (p pile) Len() int           { return len(p) }
func (p pile) Less(i, j int) bool { return p[i].before(p[j].task) }
func (p pile) Swap(i, j int)      { p[i], p[j] = p[j], p[i] }
func (p *pile) Push(t any)        { *p = append(*p, ticket{t.(*task), t.(*task).releases}) }

func (p *pile) Pop() any {
	last := len(*p) - 1
	t := (*p)[last].task
	(*p)[last], *p = ticket{}, (*p)[:last]
	return t
}

func (p *pile) add(t *task) { heap.Push(p, t) }

// top returns the most urgent task, or nil.
func (p *pile) top() *task {
	for len(*p) > 0 {
		if t := (*p)[0]; t.isValid() {
			return t.task
		}
		heap.Pop(p)
	}
	return nil
}

// A group is the tasks that share a Task.Group.
type group struct {
	tasks pile
	owner *rankState
}

// release makes a task ready, in the piles of the places that suit it.
func (s *scheduler) release(t *task) {
	t.state = ready
	t.releases++
	s.readyCount++
	homes := s.homes(t)
	switch {
	case t.Transfer:
		s.transfers.add(t)
	case t.OnRoot:
		s.ranks[0].bound.add(t)
	case t.bound && homes != nil:
		for _, node := range homes {
			s.nodes[node].bound.add(t)
		}
	case len(t.failedOn) > 0:
		s.retries = append(s.retries, ticket{t, t.releases})
	default:
		if homes == nil {
			s.anywhere.add(t)
		}
		for _, node := range homes {
			s.nodes[node].local.add(t)
		}
		if t.Group != 0 && len(s.ranks) > 1 {
			if s.groups[t.Group] == nil {
				s.groups[t.Group] = &group{}
			}
			s.groups[t.Group].tasks.add(t)
		}
	}
}

// homes returns the nodes that hold the most of a task's inputs, or nil if all hold as much.
func (s *scheduler) homes(t *task) (homes []int) {
	if len(s.nodes) == 1 {
		return nil
	}
	for _, rank := range t.Near {
		homes = append(homes, s.run.world.NodeOf(rank))
	}
	if homes != nil {
		return homes
	}
	held, most := map[int]int64{}, int64(0)
	for i, at := range t.sources {
		if at == nil || at.nodes == nil || !at.Exists {
			continue
		}
		if !at.Mode.IsRegular() { // a folder does not travel
			t.bound = true
			return at.nodes
		}
		for _, node := range at.nodes {
			held[node] += 1 + source{Input: t.Inputs[i], Stamp: at.stamp}.bytes()
			most = max(most, held[node])
		}
	}
	for node, bytes := range held {
		if bytes == most {
			homes = append(homes, node)
		}
	}
	return homes
}

// pickOwn returns the next task that is meant for a rank, its node or anyone.
func (s *scheduler) pickOwn(r *rankState) *task {
	if t := cmp.Or(r.bound.top(), r.node.bound.top()); t != nil || !s.takesWork(r.node) {
		return t
	}
	if t := s.pickRetry(r.node); t != nil {
		return t
	}
	if r.group != nil {
		if t := r.group.tasks.top(); t != nil && s.isAtHome(t, r.node) {
			return t
		}
	}
	if t := r.adopted.top(); t != nil {
		return t
	}
	for _, p := range [...]*pile{&r.node.local, &s.anywhere} {
		for t := p.top(); t != nil; t = p.top() {
			g := s.groups[t.Group]
			if g == nil || g.owner == nil || g.owner == r || !s.isAtHome(t, g.owner.node) {
				return t
			}
			g.owner.adopted.add(heap.Pop(p).(*task))
		}
	}
	return nil
}

func (s *scheduler) isAtHome(t *task, n *nodeState) bool {
	homes := s.homes(t)
	return homes == nil || slices.Contains(homes, n.index)
}

// pickRetry returns a task that has not failed on this node, or has failed on all.
func (s *scheduler) pickRetry(n *nodeState) *task {
	const window = 64
	for len(s.retries) > 0 && !s.retries[0].isValid() {
		s.retries = s.retries[1:]
	}
	for _, t := range s.retries[:min(window, len(s.retries))] {
		untried := func(other *nodeState) bool { return s.takesWork(other) && !slices.Contains(t.failedOn, other.index) }
		if t.isValid() && (untried(n) || !slices.ContainsFunc(s.nodes, untried)) {
			return t.task
		}
	}
	return nil
}

// steal returns a task that was meant for others: for a rank of the same node if there is one,
// and otherwise from the longest pile.
func (s *scheduler) steal(r *rankState) *task {
	if !s.takesWork(r.node) {
		return nil
	}
	var longest *pile
	consider := func(p *pile) {
		if p.top() != nil && (longest == nil || len(*p) > len(*longest)) {
			longest = p
		}
	}
	for _, neighbour := range r.node.ranks {
		consider(&neighbour.adopted)
	}
	if longest == nil {
		for _, n := range s.nodes {
			consider(&n.local)
		}
		for _, other := range s.ranks {
			consider(&other.adopted)
		}
	}
	if longest == nil {
		return nil
	}
	return longest.top()
}
