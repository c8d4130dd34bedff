package correction

import (
	"fmt"
	"math"
	"strings"
)

type constant float64

func (c constant) evaluate(_ *evaluation, rows []int32, out []float64) {
	for _, row := range rows {
		out[row] = float64(c)
	}
}

// children are what a binning or a category chooses from. The last is for rows that match nothing.
type children struct {
	values   []float64 // NaN where the child is no constant
	nodes    []node    // nil where it is one, or where there is no child
	hasNodes bool
	// If all nodes are one formula, as in jet energy corrections, it runs once over all rows with each one's parameters.
	common     *term
	parameters [][]float64 // by number, and then by child
}

func (c *children) add(child node) {
	value, isConstant := child.(constant)
	if isConstant {
		child = nil
	} else {
		value = constant(math.NaN())
	}
	c.values, c.nodes, c.hasNodes = append(c.values, float64(value)), append(c.nodes, child), c.hasNodes || child != nil
}

// findCommon is called after the last add.
func (c *children) findCommon() {
	var common expression
	for _, child := range c.nodes {
		if f, ok := child.(*formula); ok && (common.term == nil || f.expression == common) {
			common = f.expression
		} else if child != nil {
			return
		}
	}
	c.common = common.term
	for number := range common.count {
		values := make([]float64, len(c.nodes))
		for i, child := range c.nodes {
			if child != nil {
				values[i] = child.(*formula).parameters[number]
			}
		}
		c.parameters = append(c.parameters, values)
	}
}

func (c *children) evaluateCommon(e *evaluation, rows, chosen []int32, out []float64) {
	results := c.common.values(e, rows, func(number int, values []float64) {
		byChild := c.parameters[number]
		for i, child := range chosen {
			values[i] = byChild[child]
		}
	})
	for i, child := range chosen {
		if out[rows[i]] = results[i]; c.nodes[child] == nil {
			out[rows[i]] = c.values[child]
		}
	}
}

// share gives each row to the child that chosen names.
func (c *children) share(e *evaluation, rows, chosen []int32, out []float64) {
	if c.common != nil {
		c.evaluateCommon(e, rows, chosen, out)
		return
	}
	for i, row := range rows {
		out[row] = c.values[chosen[i]]
	}
	if !c.hasNodes || len(rows) == 0 {
		return
	}
	first, last := chosen[0], chosen[0]
	for _, child := range chosen {
		first, last = min(first, child), max(last, child)
	}
	if first == last && c.nodes[first] != nil {
		c.nodes[first].evaluate(e, rows, out)
	}
	if first == last {
		return
	}
	ends, sorted := e.ints.push(int(last-first)+2), e.ints.push(len(rows))
	clear(ends)
	for _, child := range chosen {
		ends[child-first+1]++
	}
	for i := range ends[1:] {
		ends[i+1] += ends[i]
	}
	for i, child := range chosen {
		sorted[ends[child-first]] = rows[i]
		ends[child-first]++
	}
	start, floats, ints := int32(0), e.floats.used, e.ints.used
	for i, child := range c.nodes[first : last+1] {
		if child != nil && ends[i] > start {
			child.evaluate(e, sorted[start:ends[i]], out)
			e.floats.used, e.ints.used = floats, ints
		}
		start = ends[i]
	}
}

type axis struct {
	input, bins int
	edges       []float64 // only the first and the last, if the bins are uniform
	isUniform   bool
}

// A binning has one or more axes, of which the last runs fastest.
type binning struct {
	children
	axes []axis
	flow flow
}

// A flow is what becomes of a value outside the bins.
type flow int

const (
	lastChild flow = iota
	clamp
	wrap
	refuse
)

var flows = map[string]flow{"clamp": clamp, "wrap": wrap, "error": refuse}

func (b *binning) evaluate(e *evaluation, rows []int32, out []float64) {
	cells, xs, bins := e.ints.push(len(rows)), e.floats.push(len(rows)), e.ints.push(len(rows))
	var strays []int // among the rows
	for number, a := range b.axes {
		a.find(bins, e.pick(xs, a.input, rows))
		if b.flow != clamp {
			strays = b.placeStrays(e, &a, rows, xs, bins, strays)
		}
		if number == 0 {
			cells, bins = bins, cells
			continue
		}
		for i, bin := range bins {
			cells[i] = cells[i]*int32(a.bins) + bin
		}
	}
	for _, i := range strays {
		cells[i] = int32(len(b.values) - 1)
	}
	b.share(e, rows, cells, out)
}

// placeStrays wraps the values outside an axis, or adds their positions to strays.
func (b *binning) placeStrays(e *evaluation, a *axis, rows []int32, xs []float64, bins []int32, strays []int) []int {
	low, high, wrapsAll := a.edges[0], a.edges[len(a.edges)-1], b.flow == wrap && !a.isUniform
	for i, x := range xs {
		switch {
		case low <= x && x < high && !wrapsAll:
		case b.flow == wrap:
			bins[i] = a.wrapped(x)
		default:
			if strays = append(strays, i); b.flow == refuse && e.matters(rows[i]) {
				e.fail(rows[i], a.input, fmt.Sprintf("outside its bins from %v up to %v", low, high))
			}
		}
	}
	return strays
}

// find gives each value its bin, from 0, or else the nearest. The order of the arithmetic settles values on an edge as
// correctionlib does. The search takes one step for all values at a time, without a jump.
func (a *axis) find(bins []int32, xs []float64) {
	if bins = bins[:len(xs)]; a.isUniform {
		for i, x := range xs {
			bins[i] = a.uniformBin((x - a.edges[0]) / (a.edges[1] - a.edges[0]))
		}
		return
	}
	const few = 5
	if clear(bins); a.bins <= few {
		for _, edge := range a.edges[1:a.bins] {
			for i, x := range xs {
				bins[i] += passes(x, edge)
			}
		}
		return
	}
	for n := int32(a.bins); n > 1; n -= n / 2 {
		half, edges := n/2, a.edges[n/2:]
		for i, x := range xs {
			bins[i] += half & -passes(x, edges[bins[i]])
		}
	}
}

func passes(x, edge float64) int32 {
	if x >= edge {
		return 1
	}
	return 0
}

func (a *axis) uniformBin(share float64) int32 {
	if !(share > 0) {
		return 0
	}
	return int32(min(float64(a.bins)*share, float64(a.bins-1)))
}

func (a *axis) wrapped(x float64) int32 {
	low, high := a.edges[0], a.edges[len(a.edges)-1]
	share := (x - low) / (high - low)
	share -= math.Floor(share)
	if a.isUniform {
		return a.uniformBin(share)
	}
	var bin [1]int32
	a.find(bin[:], []float64{low + float64(share*(high-low))})
	return bin[0]
}

type category struct {
	children
	input      int
	byString   map[string]int32
	byWhole    map[int64]int32
	keys       []string // for messages
	hasDefault bool
}

func (c *category) evaluate(e *evaluation, rows []int32, out []float64) {
	column, chosen, other := e.columns[c.input], e.ints.push(len(rows)), int32(len(c.values)-1)
	previous, child, found := math.NaN(), other, false
	for i, row := range rows {
		if v := column.Values[row]; v != previous || column.Low != nil {
			if previous = v; c.byString != nil {
				child, found = c.byString[column.Strings[int(v)]]
			} else {
				child, found = c.byWhole[column.whole(row)]
			}
		}
		if chosen[i] = child; found {
			continue
		}
		if chosen[i] = other; !c.hasDefault && e.matters(row) {
			e.fail(row, c.input, fmt.Sprintf("and its categories are %.300s", strings.Join(c.keys, ", ")))
		}
	}
	c.share(e, rows, chosen, out)
}

// A transform replaces one input for its content.
type transform struct {
	input         int
	rule, content node
}

func (t *transform) evaluate(e *evaluation, rows []int32, out []float64) {
	before, values := e.columns[t.input], e.floats.push(len(out))
	t.rule.evaluate(e, rows, values)
	if e.Inputs[t.input].Type == Int {
		for _, row := range rows {
			values[row] = math.Round(values[row])
		}
	}
	e.columns[t.input] = Column{Values: values}
	t.content.evaluate(e, rows, out)
	e.columns[t.input] = before
}

// A compound applies corrections in turn. Each may change the inputs of the next.
type compound struct {
	stack             []node
	updated           []int
	inputOp, outputOp func(a, b float64) float64
}

func (c *compound) evaluate(e *evaluation, rows []int32, out []float64) {
	for _, input := range c.updated {
		own := e.floats.push(len(out))
		copy(own, e.columns[input].Values)
		e.columns[input].Values = own
	}
	factors := e.floats.push(len(out))
	for i, step := range c.stack {
		step.evaluate(e, rows, factors)
		for _, input := range c.updated {
			values := e.columns[input].Values
			for _, row := range rows {
				values[row] = c.inputOp(values[row], factors[row])
			}
		}
		for _, row := range rows {
			if i == 0 {
				out[row] = factors[row]
			} else {
				out[row] = c.outputOp(out[row], factors[row])
			}
		}
	}
}
