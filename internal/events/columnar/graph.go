// Package columnar evaluates expressions over batches of events, a whole column at a time.
//
// Every node of a Graph is a column over some set of rows: the events of the batch, the jets of
// those events, the pairs of the jets that passed a cut, and so on. A set of rows is a node too.
// A list is a set of rows that knows which of them belong to each row of its parent. Values move
// between sets through columns of indexes, in which -1 means "none" and fetches a missing value.
//
// A Graph makes each distinct node once. So whatever a systematic variation leaves unchanged is
// the very node that the nominal analysis uses, and is computed once.
package columnar

// A Kind is what a column holds.
type Kind uint8

// The kinds. A condition is a number that is true if above 0. A missing number is NaN.
const (
	Numbers Kind = iota
	Indexes
	Vectors
)

type op uint8

const (
	opConstant op = iota
	opSpread
	opLoad
	opLoadLow
	opTextIs
	opTextRow
	opExact
	opFinite
	opUnary
	opBinary
	opChoose
	opApply
	opArgument
	opMatrix
	opGather

	opEvents
	opStored
	opKeep
	opRepeat
	opCombinations
	opProduct
	opConcat
	opSort
	opSingle
	opSeveral
	opFlatten

	opIdentity
	opMatch
	opMatchOrEmpty
	opParent
	opMember
	opRepeatedMember
	opMask
	opInterleave
	opSame
	opPosition
	opNth
	opArgMin
	opCount
	opSum
	opMultiply

	opDirections
	opPolar
	opCartesian
	opAddVectors
	opScaleVector
	opMeasure
	opApproach
)

// A Node is a column, or a set of rows. A set made from another is also the column of indexes that
// leads from its rows to the other's.
type Node struct {
	definition
	id int
	// Rows is the set that the column runs over: itself for a set, and nil for a constant.
	Rows *Node
	// Parent is, for a list, the set whose rows own its rows.
	Parent *Node
}

type definition struct {
	op       op
	Kind     Kind
	args     [4]*Node
	name     string // of a function, a branch or an error
	text     string
	whole    int
	bits     uint64 // of a constant
	function Function
}

// A Graph holds the nodes of one analysis. Its methods trust their caller to match rows and kinds.
type Graph struct {
	nodes  map[definition]*Node
	Events *Node
}

// NewGraph returns a graph with only the set of events.
func NewGraph() *Graph {
	g := &Graph{nodes: map[definition]*Node{}}
	g.Events = g.set(definition{op: opEvents}, nil)
	return g
}

// Size is the number of nodes.
func (g *Graph) Size() int { return len(g.nodes) }

func (g *Graph) column(d definition, rows *Node) *Node {
	n := g.nodes[d]
	if n == nil {
		n = &Node{definition: d, id: len(g.nodes), Rows: rows}
		g.nodes[d] = n
	}
	return n
}

func (g *Graph) set(d definition, parent *Node) *Node {
	d.Kind = Indexes
	n := g.column(d, nil)
	n.Rows, n.Parent = n, parent
	return n
}

func define(o op, kind Kind, args ...*Node) definition {
	d := definition{op: o, Kind: kind}
	copy(d.args[:], args)
	return d
}

func (d definition) named(name string) definition { d.name = name; return d }
func (d definition) with(whole int) definition    { d.whole = whole; return d }

// Branches returns the names of the branches that the given nodes need. Nil nodes are passed over.
func Branches(nodes []*Node) map[string]bool {
	names, seen := map[string]bool{}, map[*Node]bool{}
	for pending := append([]*Node(nil), nodes...); len(pending) > 0; {
		n := pending[len(pending)-1]
		if pending = pending[:len(pending)-1]; n == nil || seen[n] {
			continue
		}
		seen[n], pending = true, append(pending, n.args[:]...)
		if n.op == opLoad || n.op == opLoadLow || n.op == opTextIs || n.op == opTextRow || n.op == opStored {
			names[n.name] = true
		}
	}
	return names
}
