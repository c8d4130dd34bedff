package columnar

import (
	"cmp"
	"math"
	"slices"
	"sync"
	"unsafe"

	"github.com/terasweep/terasweep/internal/format/root"
)

// Stored is the list that a branch, or its counter, gives to each row of parent: the events, or the
// Stored list of the level before.
func (g *Graph) Stored(branch string, parent *Node) *Node {
	return g.set(define(opStored, Indexes, parent).named(branch).with(levelWithin(parent)), parent)
}

// levelWithin counts the Stored lists from the events down to rows.
func levelWithin(rows *Node) int {
	if rows.op == opStored {
		return rows.whole + 1
	}
	return 0
}

// locate returns a branch's column, and where the batch's share of rows starts in it.
func (m *Machine) locate(branch string, rows *Node) (c *root.Column, start int) {
	c, start = &m.columns[m.slots[branch]], m.first
	for level := range levelWithin(rows) {
		start = int(c.Level(level)[start])
	}
	return c, start
}

// Keep is the rows of a set that meet a condition.
func (g *Graph) Keep(set, condition *Node) *Node {
	return g.set(define(opKeep, Indexes, set, g.Spread(condition, set)), set.Parent)
}

// Repeat gives each row of owners' set a copy of the list that belongs to the row it points to.
func (g *Graph) Repeat(list, owners *Node) *Node {
	return g.set(define(opRepeat, Indexes, list, owners), owners.Rows)
}

// Sort is a list in rising order of key. Ties keep their order, and missing keys come last.
func (g *Graph) Sort(list, key *Node) *Node {
	return g.set(define(opSort, Indexes, list, g.Spread(key, list)), list.Parent)
}

// Single gives each row of a set a list of one.
func (g *Graph) Single(set *Node) *Node { return g.set(define(opSingle, Indexes, set), set) }

// Interleave gives each row a list with one item for each of up to four columns of indexes, and returns that with their indexes.
func (g *Graph) Interleave(columns ...*Node) (list, indexes *Node) {
	set := columns[0].Rows
	list = g.set(define(opSeveral, Indexes, set).with(len(columns)), set)
	return list, g.column(define(opInterleave, Indexes, columns...).with(len(columns)), list)
}

// MaxInterleaved is the most columns that Interleave takes.
const MaxInterleaved = len(definition{}.args)

// Flatten joins the lists within each list.
func (g *Graph) Flatten(inner *Node) *Node {
	return g.set(define(opFlatten, Indexes, inner), inner.Parent.Parent)
}

// Combinations is every choice of k rows from each list, in lexicographic order. See Member.
func (g *Graph) Combinations(list *Node, k int) *Node {
	return g.set(define(opCombinations, Indexes, list).with(k), list.Parent)
}

// Product pairs each row of one list with each of another. See Member.
func (g *Graph) Product(a, b *Node) *Node { return g.set(define(opProduct, Indexes, a, b), a.Parent) }

// Concat is the rows of one list and then of another. A row has one Member, and none for the other.
func (g *Graph) Concat(a, b *Node) *Node { return g.set(define(opConcat, Indexes, a, b), a.Parent) }

func (m *Machine) makeSet(n *Node, r *result) {
	x, y := n.args[0], n.args[1]
	switch n.op {
	case opEvents:
		r.rows = m.end - m.first
		return
	case opStored:
		c, start := m.locate(n.name, x)
		stored := c.Level(n.whole)[start:][:m.Count(x)+1]
		if stored[0] == 0 {
			r.offsets = stored
			break
		}
		r.offsets = take[int32](m, len(stored))
		for i, offset := range stored {
			r.offsets[i] = offset - stored[0]
		}
	case opKeep:
		m.keep(r, m.Offsets(x), m.Numbers(y))
		return
	case opRepeat:
		m.repeat(r, m.Offsets(x), m.Indexes(y))
	case opSort:
		r.offsets, r.indexes = m.Offsets(x), m.identity(m.Count(x))
		sortLists(r.indexes, r.offsets, m.Numbers(y))
	case opSingle:
		r.offsets = m.ascending(m.Count(x) + 1)
		r.indexes = r.offsets[:m.Count(x)]
	case opSeveral:
		m.layOut(r, m.Count(x), func(int) int { return n.whole })
	case opFlatten:
		r.offsets, r.indexes = take[int32](m, len(m.Offsets(x.Parent))), m.identity(m.Count(x))
		gather(r.offsets, m.Offsets(x), m.Offsets(x.Parent), nil)
	case opCombinations:
		m.combinations(r, m.Offsets(x), n.whole)
	case opProduct:
		m.product(r, m.Offsets(x), m.Offsets(y))
	case opConcat:
		m.concat(r, m.Offsets(x), m.Offsets(y))
	}
	r.rows = int(r.offsets[len(r.offsets)-1])
}

func (m *Machine) keep(r *result, offsets []int32, condition []float64) {
	kept, before := take[int32](m, len(condition)+1), take[int32](m, len(condition)+1)
	before[0] = 0
	done := keepVector(kept, before, condition)
	count := before[done]
	for i := done; i < len(condition); i++ {
		kept[count], before[i] = int32(i), count
		count += bit(condition[i] > 0)
	}
	before[len(condition)] = count
	r.rows, r.indexes = int(count), kept[:count]
	if offsets != nil {
		r.offsets = take[int32](m, len(offsets))
		gather(r.offsets, before, offsets, nil)
	}
}

// layOut sets the offsets of a list with the given lengths, and returns their sum. If that is too large, take will say so.
func (m *Machine) layOut(r *result, parents int, length func(parent int) int) (total int) {
	r.offsets = m.newOffsets(parents)
	for i := range parents {
		total += min(length(i), math.MaxInt32)
		r.offsets[i+1] = int32(total)
	}
	return total
}

func (m *Machine) newOffsets(parents int) []int32 {
	offsets := take[int32](m, parents+1)
	offsets[0] = 0
	return offsets
}

func (m *Machine) repeat(r *result, offsets, owners []int32) {
	r.offsets = m.newOffsets(len(owners))
	ends, total := r.offsets[1:][:len(owners)], 0
	for i, owner := range owners {
		if owner >= 0 {
			total += int(offsets[owner+1] - offsets[owner])
		}
		ends[i] = int32(total)
	}
	r.indexes = take[int32](m, total)
	for i := repeatVector(r.indexes, r.offsets, offsets, owners); i < len(owners); i++ {
		for j := range ends[i] - r.offsets[i] {
			r.indexes[r.offsets[i]+j] = offsets[owners[i]] + j
		}
	}
}

func sortLists(order, offsets []int32, keys []float64) {
	byKey := func(a, b int32) int { return cmp.Compare(-keys[b], -keys[a]) } // Compare puts NaN first
	for i, end := range offsets[1:] {
		slices.SortStableFunc(order[offsets[i]:end], byKey)
	}
}

// MaxCombination is the most members of a combination.
const MaxCombination = 8

func choose(n, k int) int {
	switch {
	case n < k:
		return 0
	case k == 2:
		return n * (n - 1) / 2
	case k == 3 && n < 1<<20:
		return n * (n - 1) * (n - 2) / 6
	}
	ways := 1
	for i := range min(k, n-k) {
		if ways = ways * (n - i) / (i + 1); ways > math.MaxInt32 {
			break
		}
	}
	return ways
}

// overrun is the room after each member's indexes, for loops that write more than a short list has.
const overrun = 8

func (m *Machine) combinations(r *result, offsets []int32, k int) {
	var ways [32]int // for short lists
	for n := range ways {
		ways[n] = choose(n, k)
	}
	total := m.layOut(r, len(offsets)-1, func(i int) int {
		if n := int(offsets[i+1] - offsets[i]); n < len(ways) {
			return ways[n]
		}
		return choose(int(offsets[i+1]-offsets[i]), k)
	})
	stride := total + overrun
	r.indexes, r.stride = take[int32](m, k*stride), stride
	if total == 0 {
		return
	}
	switch k {
	case 2:
		pairs(r.indexes, r.indexes[stride:], offsets)
	case 3:
		triples(&[3][]int32{r.indexes, r.indexes[stride:], r.indexes[2*stride:]}, offsets)
	default:
		anyCombinations(r, offsets, k, stride)
	}
}

func pairs(first, second, offsets []int32) {
	row := 0
	for parent, end := range offsets[1:] {
		if start := offsets[parent]; end-start <= 2 { // most lists of leptons, without a jump on their length
			first[row], second[row] = start, start+1
			row += int(bit(end-start == 2))
			continue
		}
		for i := offsets[parent]; i < end-1; i++ {
			for j := i + 1; j < end; j++ {
				first[row], second[row] = i, j
				row++
			}
		}
	}
}

// tabled is the longest list whose triples are copied from a table.
const tabled = 24

// tripleTable counts from the end of the list, since the triples of n items are then the last of those of any longer list.
var tripleTable = sync.OnceValue(func() *[3][]int32 {
	var table [3][]int32
	for i := range table {
		table[i] = make([]int32, choose(tabled, 3)+overrun)
	}
	listTriples(&table, 0, -tabled, 0)
	return &table
})

func triples(out *[3][]int32, offsets []int32) {
	table, row := tripleTable(), 0
	for parent, end := range offsets[1:] {
		start := offsets[parent]
		n := choose(int(end-start), 3)
		if end-start > tabled || n > 0 && shiftedVector(out, table, row, choose(tabled, 3)-n, n, end) == 0 {
			listTriples(out, row, start, end)
		}
		row += n
	}
}

func listTriples(out *[3][]int32, row int, start, end int32) {
	first, second, third := out[0], out[1], out[2]
	for i := start; i < end; i++ {
		for j := i + 1; j < end; j++ {
			for k := j + 1; k < end; k++ {
				first[row], second[row], third[row] = i, j, k
				row++
			}
		}
	}
}

func anyCombinations(r *result, offsets []int32, k, stride int) {
	var members [MaxCombination]int32
	for parent, end := range offsets[1:] {
		row, lastRow := int(r.offsets[parent]), int(r.offsets[parent+1])
		if row == lastRow {
			continue
		}
		for j := range k {
			members[j] = offsets[parent] + int32(j)
		}
		for {
			for j, member := range members[:k] {
				r.indexes[j*stride+row] = member
			}
			if row++; row == lastRow {
				break
			}
			j := k - 1
			for members[j] == end-int32(k-j) {
				j--
			}
			for members[j]++; j+1 < k; j++ {
				members[j+1] = members[j] + 1
			}
		}
	}
}

func (m *Machine) product(r *result, a, b []int32) {
	total := m.layOut(r, len(a)-1, func(i int) int { return int(a[i+1]-a[i]) * int(b[i+1]-b[i]) })
	r.indexes, r.stride = take[int32](m, 2*total), total
	row := 0
	for parent := range len(a) - 1 {
		for i := a[parent]; i < a[parent+1]; i++ {
			for j := b[parent]; j < b[parent+1]; j++ {
				r.indexes[row], r.indexes[total+row] = i, j
				row++
			}
		}
	}
}

// concat leaves the members until they are asked for, since a cut may come first.
func (m *Machine) concat(r *result, a, b []int32) {
	r.offsets, b = take[int32](m, len(a)), b[:len(a)]
	for i, offset := range a {
		r.offsets[i] = offset + b[i]
	}
}

// shortList is how many rows are written for every list, however few it has. The next list writes
// over the excess. That costs less than a loop whose length cannot be predicted.
const shortList = 4

// concatMember leads from copies of a Concat's lists, which have offsets and owners as in a Repeat, to the rows of one of its members.
func (m *Machine) concatMember(out []int32, concat *Node, member int, offsets, owners []int32) {
	first, own := m.Offsets(concat.args[0]), m.Offsets(concat.args[member])
	fill(out, -1)
	out = unsafe.Slice(unsafe.SliceData(out), len(out)+shortList) // which take has left room for
	for i, owner := range owners {
		if owner < 0 {
			continue
		}
		at, start, end := offsets[i]+int32(member)*(first[owner+1]-first[owner]), own[owner], own[owner+1]
		row := func(j int32) int32 { return (start + j) | (end-1-start-j)>>31 }
		short := (*[shortList]int32)(out[at:])
		short[0], short[1], short[2], short[3] = row(0), row(1), row(2), row(3)
		for j := int32(shortList); j < end-start; j++ {
			out[at+j] = start + j
		}
	}
}
