package compile

import (
	"cmp"
	"math"
	"strings"

	"github.com/terasweep/terasweep/internal/events/columnar"
	"github.com/terasweep/terasweep/internal/format/root"
)

// Whole numbers are floats while they are known to fit one. Wider ones carry a second column, with
// what the first has rounded off, which is computed only where a result depends on it.

// spareBits is what a whole number of 32 bits may grow by, and still fit a float.
const spareBits = columnar.ExactBits - 32

func (n number) pair() columnar.Pair { return columnar.Pair{High: n.node, Low: n.low} }

// wholeBits bounds the bits of a whole number. It is 0 for a number that may have a fraction.
func (n number) wholeBits() int {
	if v, isConstant := n.Value(); isConstant {
		if math.IsNaN(v) {
			return 1
		}
		if v != math.Trunc(v) || math.Abs(v) > 1<<64 {
			return 0
		}
		_, exponent := math.Frexp(v)
		return max(exponent, 1)
	}
	if n.bits == 0 && n.stored <= root.Uint64 {
		return 8 * n.stored.Size()
	}
	return n.bits
}

func (n number) isWide() bool { return n.stored == root.Int64 || n.stored == root.Uint64 }

func (c *compiler) lowOf(n number) *node { return cmp.Or(n.low, c.graph.Constant(0)) }

// literal gives a number the narrowest of int32, int64, uint64 and float64 that keeps its digits.
func (c *compiler) literal(high, low float64) number {
	n := real(c.graph.Constant(high))
	switch {
	case high == math.Trunc(high) && high <= math.MaxInt32:
		n.stored = root.Int32
	case low != 0 && high <= 1<<64:
		n.low, n.stored = c.graph.Constant(low), root.Uint64
	}
	return n
}

// compare orders by the rounded values, and by the rest where those are equal.
func (c *compiler) compare(operator string, a, b number) *node {
	isSmall := func(n number) bool {
		v, isConstant := n.Value()
		return isConstant && math.Abs(v) < 1<<columnar.ExactBits
	}
	g := c.graph
	rounded := g.Binary(operator, a.node, b.node)
	if a.low == nil && b.low == nil || isSmall(a) || isSmall(b) {
		return rounded
	}
	return g.Choose(g.Binary("==", a.node, b.node), g.Binary(operator, c.lowOf(a), c.lowOf(b)), rounded)
}

// arithmetic applies one of + - * / % ^.
func (c *compiler) arithmetic(operator string, a, b number) number {
	m, n := a.wholeBits(), b.wholeBits()
	bits := 0
	switch power, isConstant := b.Value(); {
	case m == 0 || n == 0:
	case operator == "+" || operator == "-":
		bits = max(m, n) + 1
	case operator == "*":
		bits = m + n
	case operator == "%":
		bits = min(m, n)
	case operator == "^" && isConstant && 0 <= power && power <= 64:
		bits = max(m*int(power), 1)
	case operator == "/" && (a.low != nil || b.low != nil): // so that its floor is exact
		quotient := c.graph.Exact(operator, a.pair(), b.pair())
		return number{node: quotient.High, low: quotient.Low, stored: root.Float64}
	}
	if bits == 0 || bits <= columnar.ExactBits && a.low == nil && b.low == nil {
		return number{node: c.graph.Binary(operator, a.node, b.node), stored: root.Float64, bits: bits}
	}
	exact := c.graph.Exact(operator, a.pair(), b.pair())
	result := number{node: exact.High, stored: root.Float64, bits: min(bits, 128)}
	if result.wholeBits() > columnar.ExactBits {
		result.low, result.stored = exact.Low, wideType(operator, a, b)
	}
	return result
}

// wideType is how a skim stores a result that may not fit a float. A product of charges stays a
// float, which can be missing.
func wideType(operator string, a, b number) root.Type {
	isLarge := func(n number) bool { return n.isWide() || n.Rows == nil && n.wholeBits() > spareBits }
	isUnsigned := func(n number) bool {
		v, isConstant := n.Value()
		return isConstant && v >= 0 || !isConstant && isUnsignedType(n.stored)
	}
	switch {
	case !isLarge(a) && !isLarge(b):
		return root.Float64
	case operator != "-" && isUnsigned(a) && isUnsigned(b):
		return root.Uint64
	}
	return root.Int64
}

func isUnsignedType(t root.Type) bool {
	return t == root.Bool || t == root.Uint8 || t == root.Uint16 || t == root.Uint32 || t == root.Uint64
}

func (c *compiler) negated(n number) number {
	result := number{node: c.graph.Unary("-", n.node), stored: root.Float64, bits: n.wholeBits()}
	if n.low != nil {
		result.low = c.graph.Unary("-", n.low)
	}
	if n.stored == root.Int32 {
		result.stored = root.Int32
	} else if n.isWide() {
		result.stored = root.Int64
	}
	return result
}

// merged is a number that takes each row from a or from b, as pick does for their columns.
func (c *compiler) merged(a, b number, pick func(a, b *node) *node) number {
	n := number{node: pick(a.node, b.node), stored: commonType(a, b)}
	if a.wholeBits() == 0 || b.wholeBits() == 0 {
		return n
	}
	n.bits = max(a.wholeBits(), b.wholeBits())
	if a.low != nil || b.low != nil {
		low := func(n number) *node {
			if n.Rows == nil {
				return c.lowOf(n)
			}
			return c.graph.Spread(c.lowOf(n), n.Rows)
		}
		n.low = pick(low(a), low(b))
	}
	return n
}

func (c *compiler) chosen(when *node, a, b number) number {
	return c.merged(a, b, func(a, b *node) *node { return c.graph.Choose(when, a, b) })
}

// function applies a function of one number.
func (c *compiler) function(name string, n number) number {
	g := c.graph
	result := real(g.Unary(name, n.node))
	switch name {
	case "float32":
		result.stored = root.Float32
	case "abs":
		result.bits = n.wholeBits()
		if n.low != nil {
			result.low, result.stored = g.Binary("*", g.Unary("sign", n.node), n.low), n.stored
		}
	case "floor", "ceil", "round", "int":
		result.bits = cmp.Or(n.wholeBits(), 64)
		if n.low != nil {
			exact := g.Exact(name, n.pair(), columnar.Pair{})
			result.node, result.low, result.stored = exact.High, exact.Low, root.Int64
		}
		if name == "int" {
			result.stored = root.Int64
		}
		if n.stored == root.Uint64 {
			result.stored = root.Uint64
		}
	}
	return result
}

// functionOfTwo applies one of pow, bit, min, max, atan2 and hypot.
func (c *compiler) functionOfTwo(name string, a, b number) number {
	g := c.graph
	switch {
	case name == "pow":
		return c.arithmetic("^", a, b)
	case name == "bit" && a.low != nil && a.wholeBits() > 0:
		return condition(g.Exact(name, a.pair(), b.pair()).High)
	case name == "bit":
		return condition(g.Binary(name, a.node, b.node))
	case name != "min" && name != "max":
		return real(g.Binary(name, a.node, b.node))
	}
	result := c.chosen(c.compare(map[string]string{"min": "<", "max": ">"}[name], a, b), a, b)
	result.node = g.Binary(name, a.node, b.node) // missing if either is
	if result.low == nil {
		result.stored = root.Float64
	}
	return result
}

// sum adds wide numbers in halves of 32 bits, whose sums are exact.
func (c *compiler) sum(rows *node, n number) number {
	g := c.graph
	if n.low == nil || n.wholeBits() == 0 {
		total := real(g.Sum(rows, n.node))
		if n.wholeBits() > 0 {
			total.bits = columnar.ExactBits
		}
		return total
	}
	half := g.Constant(1 << 32)
	upper := g.Binary("*", g.Unary("floor", g.Binary("/", n.node, half)), half)
	lower := g.Binary("+", g.Binary("-", n.node, upper), n.low)
	total := g.Exact("+", columnar.Pair{High: g.Sum(rows, upper)}, columnar.Pair{High: g.Sum(rows, lower)})
	return number{node: total.High, low: total.Low, stored: n.stored, bits: n.wholeBits() + spareBits}
}

// sorted orders wide keys by their low parts first, since a sort keeps the order of ties.
func (c *compiler) sorted(l list, key number) list {
	if key.low != nil {
		order := c.graph.Sort(l.rows, key.low)
		l, key = c.rearranged(l, order), c.take(key, order).(number)
	}
	return c.rearranged(l, c.graph.Sort(l.rows, key.node))
}

// extreme finds the least key of each list or, if name ends in "max", the greatest.
func (c *compiler) extreme(name string, rows *node, key number) *node {
	g := c.graph
	if strings.HasSuffix(name, "max") {
		key = c.negated(key)
	}
	least := g.ArgMin(rows, key.node)
	if key.low == nil {
		return least
	}
	floor := g.Gather(g.Gather(key.node, least, nil), g.Owners(rows), nil)
	return g.ArgMin(rows, g.Choose(g.Binary("==", key.node, floor), key.low, g.Constant(math.NaN())))
}
