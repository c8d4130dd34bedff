package columnar

import (
	"cmp"
	"maps"
	"slices"
)

// Narrow spares functions the rows that no output depends on. A calibration is written for the jets of all
// events, and often used only in those that have passed some cuts. It is then computed from their values, in
// place of being gathered afterwards. Every node keeps its value.
func (g *Graph) Narrow(outputs []*Node) {
	nodes := slices.SortedFunc(maps.Values(g.nodes), func(a, b *Node) int { return cmp.Compare(a.id, b.id) })
	w := narrower{g, demandsOf(nodes, outputs), map[*Node]*Node{}}
	isCostly := map[*Node]bool{}
	for _, n := range nodes {
		selection, isUsed := w.demands[n]
		switch source := n.args[0]; {
		case selection != nil && n.isRowByRow():
			isCostly[n] = n.op == opApply || slices.ContainsFunc(n.args[:], func(arg *Node) bool { return isCostly[arg] })
		case isUsed && n.op == opGather && isCostly[source]:
			n.args[0], n.args[1] = w.narrowed(source, w.demands[source]), g.withoutLastStep(n.args[1])
		}
	}
}

// demandsOf returns, for each node in use, the one selection of its rows that is used, or else nil.
// The nodes come after their arguments.
func demandsOf(nodes, outputs []*Node) map[*Node]*Node {
	demands := map[*Node]*Node{}
	demand := func(n, selection *Node) {
		if earlier, ok := demands[n]; ok && earlier != selection {
			selection = nil
		}
		demands[n] = selection
	}
	for _, n := range outputs {
		demand(n, nil)
	}
	for _, n := range slices.Backward(nodes) {
		selection, isUsed := demands[n]
		for i, arg := range n.args {
			switch {
			case !isUsed || arg == nil:
			case n.op == opGather && i == 0 && isSelection(n.args[1].lastStep()):
				demand(arg, n.args[1].lastStep())
			case n.isRowByRow():
				demand(arg, selection)
			default:
				demand(arg, nil)
			}
		}
	}
	return demands
}

type narrower struct {
	*Graph
	demands, done map[*Node]*Node
}

// narrowed is a column's value in the rows of a selection.
func (w narrower) narrowed(n, selection *Node) *Node {
	switch {
	case n.op == opSpread:
		return w.Spread(n.args[0], selection.Rows)
	case n.Rows == n:
		return selection.Rows
	case n.op != opArgument && (!n.isRowByRow() || w.demands[n] != selection):
		return w.Gather(n, selection, nil)
	case n.op != opArgument && w.done[n] != nil:
		return w.done[n]
	}
	d := n.definition
	for i, arg := range d.args {
		if arg != nil {
			d.args[i] = w.narrowed(arg, selection)
		}
	}
	w.done[n] = w.column(d, selection.Rows)
	return w.done[n]
}

// withoutLastStep returns the indexes that lead to the rows of a route's last step.
func (g *Graph) withoutLastStep(route *Node) *Node {
	if route == route.lastStep() {
		return g.Identity(route.Rows)
	}
	return g.Gather(g.withoutLastStep(route.args[0]), route.args[1], nil)
}

func (n *Node) isRowByRow() bool {
	switch n.op {
	case opUnary, opBinary, opChoose, opApply, opArgument, opDirections, opPolar, opCartesian, opAddVectors, opScaleVector, opMeasure:
		return true
	}
	return false
}

// isSelection reports whether indexes lead to each row at most once, and never to none.
func isSelection(indexes *Node) bool {
	switch indexes.op {
	case opRepeat:
		return isSelection(indexes.args[1])
	case opGather:
		return indexes.args[2] == nil && isSelection(indexes.args[0]) && isSelection(indexes.args[1])
	}
	return indexes.op == opKeep
}
