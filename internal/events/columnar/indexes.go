package columnar

import (
	"errors"
	"math"
	"slices"
	"unsafe"
)

// Identity leads from each row of a set to itself.
func (g *Graph) Identity(set *Node) *Node { return g.column(define(opIdentity, Indexes, set), set) }

// Match leads from the rows of a list to those of another that must have the same lengths.
// If it has not, Evaluate fails with the given message.
func (g *Graph) Match(list, other *Node, message string) *Node {
	if list == other {
		return g.Identity(list)
	}
	return g.column(define(opMatch, Indexes, list, other).named(message), list)
}

// MatchOrEmpty is Match that leads to none where the other list is empty.
func (g *Graph) MatchOrEmpty(list, other *Node, message string) *Node {
	if list == other {
		return g.Identity(list)
	}
	return g.column(define(opMatchOrEmpty, Indexes, list, other).named(message), list)
}

// Owners leads from each row of a list to its parent.
func (g *Graph) Owners(list *Node) *Node { return g.column(define(opParent, Indexes, list), list) }

// Member leads from each row of Combinations, Product or Concat to its i'th member.
func (g *Graph) Member(set *Node, i int) *Node {
	return g.column(define(opMember, Indexes, set).with(i), set)
}

// Mask leads from each row of a set to itself if it meets a condition, and else to none.
func (g *Graph) Mask(set, condition *Node) *Node {
	return g.column(define(opMask, Indexes, g.Spread(condition, set)), set)
}

// Same tells whether two indexes lead to the same row.
func (g *Graph) Same(a, b *Node) *Node { return g.over(define(opSame, Numbers, a, b)) }

// Nth leads to the row at a position in each list: from 0, or backwards from -1.
func (g *Graph) Nth(list, position *Node) *Node {
	return g.column(define(opNth, Indexes, list, g.Spread(position, list.Parent)), list.Parent)
}

// ArgMin leads to the first row with the least key in each list. Missing keys are passed over.
func (g *Graph) ArgMin(list, key *Node) *Node {
	return g.column(define(opArgMin, Indexes, list, g.Spread(key, list)), list.Parent)
}

// Position numbers the rows of each list from 0.
func (g *Graph) Position(list *Node) *Node { return g.column(define(opPosition, Numbers, list), list) }

// Count is the length of each list.
func (g *Graph) Count(list *Node) *Node { return g.column(define(opCount, Numbers, list), list.Parent) }

// Sum adds the values in each list, in order.
func (g *Graph) Sum(list, values *Node) *Node {
	return g.column(define(opSum, Numbers, list, g.Spread(values, list), g.Owners(list)), list.Parent)
}

// Multiply multiplies the values in each list, in order.
func (g *Graph) Multiply(list, values *Node) *Node {
	return g.column(define(opMultiply, Numbers, list, g.Spread(values, list)), list.Parent)
}

// Gather is a column's value at each index. Where there is none it is that of otherwise, or
// missing if that is nil.
func (g *Graph) Gather(column, indexes, otherwise *Node) *Node {
	switch {
	case indexes.op == opIdentity:
		return column
	case column.op == opIdentity && otherwise == nil:
		return indexes
	case column.op == opMember && column.Rows.op == opConcat && indexes.op == opRepeat && otherwise == nil:
		return g.column(define(opRepeatedMember, Indexes, indexes).with(column.whole), indexes)
	case column.op == opGather && column.args[2] == nil && otherwise == nil && !indexes.leadsToMembers():
		// Going straight to the source lets all fields of an object share one column of indexes.
		return g.Gather(column.args[0], g.Gather(column.args[1], indexes, nil), nil)
	}
	return g.column(define(opGather, column.Kind, column, indexes, otherwise), indexes.Rows)
}

// leadsToMembers reports whether indexes end in the members of combinations. There are more of those than of
// the rows that they lead to, so the steps from there on are better taken once for each row.
func (n *Node) leadsToMembers() bool {
	n = n.lastStep()
	return n.op == opMember && n.Rows.op != opConcat
}

// lastStep returns the indexes that a route leads through last.
func (n *Node) lastStep() *Node {
	for n.op == opGather && n.args[2] == nil {
		n = n.args[0]
	}
	return n
}

func (m *Machine) gather(n *Node, r *result) {
	source, indexes, otherwise := n.args[0], m.Indexes(n.args[1]), n.args[2]
	switch {
	case n.Kind == Numbers && n.args[1].op == opIdentity: // as Narrow leaves it
		r.numbers = m.Numbers(source)
	case n.Kind == Numbers:
		r.numbers = take[float64](m, len(indexes))
		gather(bitsOf(r.numbers), bitsOf(m.Numbers(source)), indexes, bitsOf(m.Numbers(otherwise)))
	case n.Kind == Indexes:
		r.indexes = take[int32](m, len(indexes))
		gather(r.indexes, m.Indexes(source), indexes, m.Indexes(otherwise))
	default:
		r.vectors = take[Vector](m, len(indexes))
		gatherVectors(r.vectors, m.vectorsAt(source, indexes), indexes, m.vectors(otherwise))
	}
}

func bitsOf(numbers []float64) []int64 {
	return unsafe.Slice((*int64)(unsafe.Pointer(unsafe.SliceData(numbers))), len(numbers))
}

// gather has no jump for an index of -1, which comes at random. Without otherwise, it then sets
// every bit, which is both the index of none and a NaN.
func gather[T int32 | int64](out, source []T, indexes []int32, otherwise []T) {
	if out = out[:len(indexes)]; len(source) == 0 {
		source = []T{0}
	}
	to, from, size, done := unsafe.SliceData(out), unsafe.Pointer(&source[0]), int(unsafe.Sizeof(source[0])), 0
	if otherwise == nil {
		done = gatherVector(unsafe.Pointer(to), from, size, len(source), indexes)
	}
	if size == 8 && done < len(out) {
		done += gatherOrVector(unsafe.Pointer(&out[done]), from, unsafe.Pointer(unsafe.SliceData(otherwise)), len(source), indexes[done:])
	}
	for i := done; i < len(indexes); i++ {
		none := indexes[i] >> 31
		if out[i] = source[indexes[i]&^none] | T(none); otherwise != nil {
			out[i] &= otherwise[i] | ^T(none)
		}
	}
}

func gatherVectors(out, source []Vector, indexes []int32, otherwise []Vector) {
	for i, index := range indexes {
		switch {
		case index >= 0:
			out[i] = source[index]
		case otherwise != nil:
			out[i] = otherwise[i]
		default:
			out[i] = missingVector()
		}
	}
}

// ascending returns the numbers from 0 up to n, which must not be changed.
func (m *Machine) ascending(n int) []int32 {
	for a := m.memory; len(a.ascending) < n; {
		a.ascending = append(a.ascending, int32(len(a.ascending)))
	}
	return m.memory.ascending[:n]
}

func (m *Machine) identity(n int) []int32 {
	out := take[int32](m, n)
	copy(out, m.ascending(n))
	return out
}

// parents marks where each list starts and then sums the marks, so that no loop depends on a length.
func (m *Machine) parents(offsets []int32) []int32 {
	total := offsets[len(offsets)-1]
	out := take[int32](m, int(total)+1)
	clear(out)
	for i, offset := range offsets {
		out[offset] = int32(i)
	}
	parent := int32(0)
	for i, mark := range out {
		parent = max(parent, mark)
		out[i] = parent
	}
	return out[:total]
}

func (m *Machine) makeIndexes(n *Node) []int32 {
	x, y := n.args[0], n.args[1]
	switch n.op {
	case opMatch, opMatchOrEmpty:
		out, a, b := m.identity(m.Count(x)), m.Offsets(x), m.Offsets(y)
		if !slices.Equal(a, b) && (n.op == opMatch || !matchOrEmpty(out, a, b)) {
			panic(fault{errors.New(n.name)})
		}
		return out
	case opIdentity:
		return m.ascending(m.Count(x))
	case opParent:
		return m.parents(m.Offsets(x))
	case opMember:
		if x.op != opConcat {
			return m.Indexes(x)[n.whole*m.get(x).stride:][:m.Count(x)]
		}
	}
	out := take[int32](m, m.Count(n.Rows))
	switch n.op {
	case opMember:
		m.concatMember(out, x, n.whole, m.Offsets(x), m.ascending(len(m.Offsets(x))-1))
	case opRepeatedMember:
		m.concatMember(out, x.args[0], n.whole, m.Offsets(x), m.Indexes(x.args[1]))
	case opMask:
		for i, v := range m.Numbers(x) {
			out[i] = int32(i) | (bit(v > 0) - 1)
		}
	case opInterleave:
		for member, column := range n.args[:n.whole] {
			for i, index := range m.Indexes(column) {
				out[i*n.whole+member] = index
			}
		}
	case opNth:
		if position, ok := y.spreadValue(); ok && 0 <= position && position < math.MaxInt32 {
			nthFixed(out, m.Offsets(x), int32(position))
		} else {
			nth(out, m.Offsets(x), m.Numbers(y))
		}
	case opArgMin:
		argMin(out, m.Offsets(x), m.Numbers(y))
	}
	return out
}

func matchOrEmpty(out, offsets, others []int32) bool {
	if len(offsets) != len(others) {
		return false
	}
	for i, end := range offsets[1:] {
		rows, length := out[offsets[i]:end], int(others[i+1]-others[i])
		if length != 0 && length != len(rows) {
			return false
		}
		for j := range rows {
			rows[j] = (others[i] + int32(j)) | -bit(length == 0)
		}
	}
	return true
}

func nth(out, offsets []int32, positions []float64) {
	for i, position := range positions {
		length := float64(offsets[i+1] - offsets[i])
		if position < 0 {
			position += length
		}
		if out[i] = -1; position >= 0 && position < length {
			out[i] = offsets[i] + int32(position)
		}
	}
}

func nthFixed(out, offsets []int32, position int32) {
	starts, ends := offsets[:len(out)], offsets[1:][:len(out)]
	for i := nthVector(out, offsets, position); i < len(out); i++ {
		out[i] = (starts[i] + position) | -bit(position >= ends[i]-starts[i])
	}
}

// argMin compares keys as integers, which takes no jump.
func argMin(out, offsets []int32, keys []float64) {
	done := argMinVector(out, offsets, keys)
	for i := range out {
		if i < done && out[i] >= 0 { // the assembly passes over infinite keys too
			continue
		}
		best, least := -1, int64(math.MaxInt64)
		for j, key := range keys[offsets[i]:offsets[i+1]] {
			rank := int64(math.Float64bits(key + 0)) // the sum turns -0 into 0
			rank ^= rank >> 63 & math.MaxInt64
			if math.IsNaN(key) {
				rank = math.MaxInt64
			}
			if rank < least {
				best = j
			}
			least = min(least, rank)
		}
		out[i] = (offsets[i] + int32(best)) | int32(best>>63)
	}
}

func (m *Machine) reduce(n *Node, out []float64) {
	list := n.args[0]
	offsets := m.Offsets(list)
	switch n.op {
	case opCount:
		for i := countVector(out, offsets); i < len(out); i++ {
			out[i] = float64(offsets[i+1] - offsets[i])
		}
	case opPosition:
		for i, parent := range m.parents(offsets) {
			out[i] = float64(int32(i) - offsets[parent])
		}
	case opSum:
		clear(out)
		values := m.Numbers(n.args[1])
		for i, parent := range m.Indexes(n.args[2]) {
			out[parent] += values[i]
		}
	case opMultiply:
		fill(out, 1)
		values := m.Numbers(n.args[1])
		for i, parent := range m.parents(offsets) {
			out[parent] *= values[i]
		}
	}
}
