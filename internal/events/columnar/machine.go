package columnar

import (
	"errors"
	"math"
	"sync"
	"unsafe"

	"github.com/terasweep/terasweep/internal/format/root"
)

// ErrTooLarge means that a batch needs more memory than it was allowed. Fewer events may fit.
var ErrTooLarge = errors.New("too much memory")

// A fault is a panic that Evaluate turns into an error.
type fault struct{ error }

// A result is a node's value for the current batch.
type result struct {
	ready   bool
	numbers []float64
	indexes []int32
	vectors []Vector
	done    []bool  // of a lazy column: the rows computed so far
	rows    int     // of a set
	offsets []int32 // of a list
	stride  int     // between the indexes of one member and those of the next
}

// A Machine evaluates the nodes of a graph. It is for one goroutine.
type Machine struct {
	results    []result
	nothing    result // of a nil node
	slots      map[string]int
	columns    []root.Column
	first, end int
	memory     *arena
}

var arenas = sync.Pool{New: func() any { return new(arena) }}

// NewMachine returns a machine for batches that hold the given branches, in that order.
func NewMachine(g *Graph, branches []*root.Branch) *Machine {
	m := &Machine{results: make([]result, g.Size()), slots: map[string]int{}, memory: arenas.Get().(*arena)}
	for i, b := range branches {
		m.slots[b.Name] = i
	}
	return m
}

// Close gives the machine's memory to the next one.
func (m *Machine) Close() { arenas.Put(m.memory) }

// Evaluate computes nodes for the events from first up to end of a batch, in at most limit bytes.
// It returns the bytes it took. Results last until the next call.
func (m *Machine) Evaluate(nodes []*Node, columns []root.Column, first, end, limit int) (used int, err error) {
	defer func() {
		if cause := recover(); cause != nil {
			f, ok := cause.(fault)
			if !ok {
				panic(cause)
			}
			err = f.error
		}
	}()
	clear(m.results)
	m.columns, m.first, m.end = columns, first, end
	m.memory.reset(limit)
	for _, n := range nodes {
		m.get(n)
	}
	return m.memory.used, nil
}

// Numbers returns a column that was given to Evaluate, or nil for a nil node.
func (m *Machine) Numbers(n *Node) []float64 { return m.get(n).numbers }

// Count returns the number of rows in a set.
func (m *Machine) Count(set *Node) int { return m.get(set).rows }

// Offsets returns where each parent's rows start in a list, and where the last one's end.
func (m *Machine) Offsets(list *Node) []int32 { return m.get(list).offsets }

// Indexes returns a column of indexes that was given to Evaluate.
func (m *Machine) Indexes(n *Node) []int32 { return m.get(n).indexes }

func (m *Machine) get(n *Node) *result {
	if n == nil {
		return &m.nothing
	}
	r := &m.results[n.id]
	if !r.ready {
		switch {
		case n.Rows == n:
			m.makeSet(n, r)
		case n.op == opGather:
			m.gather(n, r)
		case n.op == opFinite:
			r.numbers = m.finite(n)
		case n.op == opMatrix:
			r.numbers = m.matrix(n)
		case n.Kind == Vectors:
			m.makeVectors(n, r)
		case n.Kind == Indexes:
			r.indexes = m.makeIndexes(n)
		default:
			r.numbers = take[float64](m, m.Count(n.Rows))
			m.fillNumbers(n, r.numbers)
		}
		r.ready = true
	}
	return r
}

// An arena hands out memory that lasts for one batch. Each batch reuses the same, warm, bytes.
type arena struct {
	block       []uint64
	free        []uint64
	used, limit int
	ascending   []int32
}

func (a *arena) reset(limit int) {
	const largestKept = 4 << 20
	if words := min(a.used/8, largestKept); words > len(a.block) {
		a.block = make([]uint64, words+words/4)
	}
	a.free, a.used, a.limit = a.block, 0, limit
}

// take returns n values that are not cleared. There is room after them for one vector register.
func take[T float64 | int32 | bool | Vector](m *Machine, n int) []T {
	a := m.memory
	words := (n*int(unsafe.Sizeof(*new(T))))/8 + 5
	if n > math.MaxInt32 || a.used+8*words > a.limit {
		panic(fault{ErrTooLarge})
	}
	a.used += 8 * words
	if words > len(a.free) {
		a.free = make([]uint64, max(words, 1<<14))
	}
	out := unsafe.Slice((*T)(unsafe.Pointer(&a.free[0])), n)
	a.free = a.free[words:]
	return out
}

// fill doubles what is done, since copy is much faster than a loop.
func fill[T any](out []T, v T) {
	for done := copy(out, []T{v}); done < len(out); done *= 2 {
		copy(out[done:], out[:done])
	}
}
