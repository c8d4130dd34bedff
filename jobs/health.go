package jobs

import "slices"

const (
	// A node is retired once this many tasks in a row have failed there and then succeeded
	// elsewhere. Failures alone would not do: they may be the data's fault.
	strikeLimit = 5
	// A broken node fails fast, and would run through the whole queue before the first long task had
	// succeeded elsewhere. So after this many failures in a row it rests until their retries tell more.
	doubtLimit = 2 * strikeLimit
)

// health is what a node's recent tasks say about it.
type health struct {
	doubts  int // failures in a row that have not been repeated elsewhere
	strikes int // tasks that failed here and succeeded elsewhere, since its last success
	retired bool
}

func (h health) isTrusted() bool { return !h.retired && h.doubts < doubtLimit }

// takesWork reports whether a node should get tasks that others could run. Some node always does.
func (s *scheduler) takesWork(n *nodeState) bool {
	return n.isTrusted() || !n.retired && !slices.ContainsFunc(s.nodes, (*nodeState).isTrusted)
}

// noteFailure clears the nodes where the task failed before, since it fails on others too.
func (s *scheduler) noteFailure(t *task, node *nodeState, willRetry bool) {
	node.errors++
	for _, index := range t.failedOn {
		s.nodes[index].doubts = 0
	}
	if willRetry && len(t.failedOn) == 0 && !t.bound && !t.OnRoot && !t.Transfer {
		node.doubts++
	}
}

// noteSuccess counts a strike against each other node where the task has failed.
func (s *scheduler) noteSuccess(t *task, good *nodeState) {
	good.done, good.doubts, good.strikes = good.done+1, 0, 0
	if len(t.failedOn) == 0 || good.retired {
		return
	}
	for _, index := range slices.Compact(slices.Sorted(slices.Values(t.failedOn))) {
		node := s.nodes[index]
		if node == good || node.retired {
			continue
		}
		if node.strikes++; node.strikes == strikeLimit {
			node.retired = true
			s.run.Warnf("%s gets no more work: %d tasks in a row failed there and then succeeded elsewhere", s.run.world.Nodes()[index].Name, strikeLimit)
		}
	}
}
