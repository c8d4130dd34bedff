package columnar

import (
	"errors"
	"math"
)

// Constant is the same number for every row of any set.
func (g *Graph) Constant(v float64) *Node {
	return g.column(definition{op: opConstant, bits: math.Float64bits(v)}, nil)
}

// Value returns the value of a constant.
func (n *Node) Value() (v float64, isConstant bool) {
	return math.Float64frombits(n.bits), n.op == opConstant
}

// spreadValue returns the value of a column that is a constant.
func (n *Node) spreadValue() (v float64, isSpread bool) {
	if n.op != opSpread {
		return 0, false
	}
	return n.args[0].Value()
}

// Spread turns a constant into a column over rows. It leaves a column as it is.
func (g *Graph) Spread(n, rows *Node) *Node {
	if n.Rows != nil {
		return n
	}
	return g.column(define(opSpread, Numbers, n, rows), rows)
}

// Load is a branch's values over the events, or over the Stored list that they form.
func (g *Graph) Load(branch string, rows *Node) *Node {
	return g.column(define(opLoad, Numbers, rows).named(branch), rows)
}

// LoadLow is what Load rounds off whole numbers of 64 bits.
func (g *Graph) LoadLow(branch string, rows *Node) *Node {
	return g.column(define(opLoadLow, Numbers, rows).named(branch), rows)
}

// TextRow numbers the strings of a branch, which lie over rows, for [Machine.Text].
func (g *Graph) TextRow(branch string, rows *Node) *Node {
	return g.column(define(opTextRow, Numbers, rows).named(branch), rows)
}

// Text returns the string of a branch that TextRow gave the number row. A missing one is empty.
func (m *Machine) Text(branch string, row float64) []byte {
	if math.IsNaN(row) {
		return nil
	}
	c := &m.columns[m.slots[branch]]
	offsets := c.Level(len(c.Inner))
	return c.Raw[offsets[int(row)]:offsets[int(row)+1]]
}

// Finite is the column x, and fails with a message if a value is missing or infinite. Rows in which
// the column unless is missing are exempt. It may be nil.
func (g *Graph) Finite(x, unless *Node, message string) *Node {
	return g.column(define(opFinite, Numbers, x, unless).named(message), x.Rows)
}

func (m *Machine) finite(n *Node) []float64 {
	values := m.Numbers(n.args[0])
	if !areFinite(values, m.Numbers(n.args[1])) {
		panic(fault{errors.New(n.name)})
	}
	return values
}

func areFinite(values, unless []float64) bool {
	for i := finiteVector(values); i < len(values); i++ {
		if v := values[i]; math.IsNaN(v-v) && (unless == nil || !math.IsNaN(unless[i])) {
			return false
		}
	}
	return true
}

// Factors calls visit with each factor of a product, and with whether it divides. It looks through
// whatever only hands an event's value to other rows.
func (g *Graph) Factors(product *Node, visit func(factor *Node, divides bool)) {
	var walk func(n *Node, divides bool)
	walk = func(n *Node, divides bool) {
		switch {
		case n.op == opBinary && (n.name == "*" || n.name == "/"):
			walk(n.args[0], divides)
			walk(n.args[1], divides != (n.name == "/"))
		case n.op == opGather && n.args[2] == nil && n.args[0].Rows == g.Events:
			walk(n.args[0], divides)
		default:
			visit(n, divides)
		}
	}
	walk(product, false)
}

// TextIs tells whether each string of a branch, which lie over rows, is text.
func (g *Graph) TextIs(branch string, rows *Node, text string) *Node {
	d := define(opTextIs, Numbers, g.TextRow(branch, rows)).named(branch)
	d.text = text
	return g.column(d, rows)
}

// Unary applies "-", "not", "exists" or one of the Functions.
func (g *Graph) Unary(name string, x *Node) *Node {
	if v, ok := x.Value(); ok {
		out := []float64{0}
		unary(name, out, []float64{v})
		return g.Constant(out[0])
	}
	return g.column(define(opUnary, Numbers, x).named(name), x.Rows)
}

// Binary applies an operator, or one of min, max, atan2, hypot, dphi, bit and default.
func (g *Graph) Binary(name string, x, y *Node) *Node {
	a, isConstant := x.Value()
	if b, ok := y.Value(); ok && isConstant {
		out := []float64{0}
		binaryOp(name, out, []float64{a}, []float64{b})
		return g.Constant(out[0])
	}
	return g.over(define(opBinary, Numbers, x, y).named(name).with(vectorOperators[name]))
}

// over makes a column over the rows of its arguments, at least one of which is not constant.
func (g *Graph) over(d definition) *Node {
	var rows *Node
	for _, arg := range d.args {
		if arg != nil && arg.Rows != nil {
			rows = arg.Rows
		}
	}
	for i, arg := range d.args {
		if arg != nil {
			d.args[i] = g.Spread(arg, rows)
		}
	}
	return g.column(d, rows)
}

// Choose is x where the condition holds, and y elsewhere.
func (g *Graph) Choose(condition, x, y *Node) *Node {
	if v, ok := condition.Value(); ok && x.Rows == nil && y.Rows == nil {
		if v > 0 {
			return x
		}
		return y
	}
	return g.over(define(opChoose, Numbers, condition, x, y))
}

func (m *Machine) fillNumbers(n *Node, out []float64) {
	x, y := n.args[0], n.args[1]
	switch n.op {
	case opSpread:
		v, _ := x.Value()
		fill(out, v)
	case opLoad, opLoadLow:
		m.load(n, out)
	case opExact:
		m.exact(n, out)
	case opTextRow:
		_, start := m.locate(n.name, n.Rows)
		for i := range out {
			out[i] = float64(start + i)
		}
	case opTextIs:
		for i, row := range m.Numbers(x) {
			out[i] = truth(string(m.Text(n.name, row)) == n.text)
		}
	case opApply:
		m.apply(n, out)
	case opUnary:
		unary(n.name, out, m.Numbers(x))
	case opBinary:
		m.binary(n, out)
	case opChoose:
		results := [2][]float64{m.Numbers(n.args[2]), m.Numbers(y)}
		for i, condition := range m.Numbers(x) {
			out[i] = results[bit(condition > 0)][i]
		}
	case opMeasure:
		m.measure(n.name, x, out)
	case opSame:
		others := m.Indexes(y)
		for i, index := range m.Indexes(x) {
			out[i] = float64(bit(index >= 0) & bit(index == others[i]))
		}
	default:
		m.reduce(n, out)
	}
}

func (m *Machine) load(n *Node, out []float64) {
	c, start := m.locate(n.name, n.Rows)
	raw := c.Raw[start*c.Type.Size():]
	if n.op == opLoad {
		c.Type.Decode(out, raw)
		return
	}
	c.Type.DecodeLow(out, raw)
}
