package compile

import (
	"errors"
	"math"
	"slices"
	"strings"

	"github.com/terasweep/terasweep/internal/events/lang"
	"github.com/terasweep/terasweep/internal/format/root"
)

// step stops an analysis whose functions expand without end.
func (c *compiler) step(at lang.Pos) {
	if c.steps++; c.steps > maxSteps || c.depth > maxDepth || c.graph.Size() > maxNodes {
		panic(at.Errorf("the analysis is too large: with its functions and variations written out, it has over %d operations or %d levels", maxNodes, maxDepth))
	}
}

func (c *compiler) expression(x *lang.Expr, e env) value {
	c.depth++
	defer func() { c.depth-- }()
	c.step(x.Pos)
	switch x.Kind {
	case lang.Number:
		return c.literal(x.Number, x.Low)
	case lang.Unit:
		return real(c.graph.Constant(c.units[x.Text]))
	case lang.String:
		return text{literal: x.Text}
	case lang.Name:
		return c.name(x, e)
	case lang.Field:
		if b := c.dottedBranch(x, e); b != nil {
			return c.lift(c.stored(x.Pos, b), c.events, e.frame)
		}
		return c.each(x.Pos, e.frame, []value{c.owner(x, e)}, func(_ *frame, v []value) value { return c.member(x, v[0]) })
	case lang.Index:
		return c.index(x, e)
	case lang.Call:
		return c.call(x, e)
	case lang.Unary:
		return c.each(x.Pos, e.frame, c.arguments(x, e), func(_ *frame, v []value) value { return c.unary(x, v[0]) })
	case lang.Binary:
		return c.binary(x, e)
	case lang.If:
		return c.conditional(x, e)
	case lang.Binding:
		l := c.list(x.Args[0], e)
		l.names = x.Names
		return l
	case lang.For:
		l := c.list(x.Args[1], e)
		return c.listOf(l.rows, c.expression(x.Args[0], c.enter(x.Pos, e, l)))
	}
	if len(x.Args) == 0 {
		panic(x.Errorf("a list needs at least one item"))
	}
	return c.asList(x.Pos, e.frame, tuple{c.arguments(x, e)})
}

// owner compiles what stands before a dot. A branch "met" does not hide the collection "met_*" there.
func (c *compiler) owner(x *lang.Expr, e env) value {
	owner := x.Args[0]
	if name := dottedName(owner); owner.Kind == lang.Field && name != "" { // a name with several dots
		isShallow := func(b *root.Branch) bool { return b.Depth() < 2 }
		top, _, _ := strings.Cut(name, ".")
		if prefix := c.tree.spelling(name + "."); prefix != "" && !c.isDefined(top, e.scope) && slices.ContainsFunc(c.tree.withPrefix(prefix), isShallow) {
			owner = &lang.Expr{Pos: owner.Pos, Kind: lang.Name, Text: name}
		}
	}
	if owner.Kind == lang.Name && !c.isDefined(owner.Text, e.scope) {
		if k := c.collectionNamed(owner); k != nil {
			return c.lift(c.wholeCollection(k), c.events, e.frame)
		}
	}
	return c.expression(owner, e)
}

func (c *compiler) arguments(x *lang.Expr, e env) []value {
	values := make([]value, len(x.Args))
	for i, arg := range x.Args {
		values[i] = c.expression(arg, e)
	}
	return values
}

func (c *compiler) number(x *lang.Expr, e env) number { return c.asNumber(x.Pos, c.expression(x, e)) }

func (c *compiler) asNumber(at lang.Pos, v value) number {
	n, ok := v.(number)
	if _, isList := v.(list); isList {
		panic(at.Errorf("expected one value, found %s; reduce it with any, all, count, sum or max, or pick an item with [0]", v.describe()))
	} else if !ok {
		panic(at.Errorf("expected a number, found %s", v.describe()))
	}
	return n
}

// asCondition also takes a whole number, as flags are often stored so.
func (c *compiler) asCondition(at lang.Pos, v value) *node {
	n := c.asNumber(at, v)
	if n.stored.IsInteger() {
		return c.graph.Binary("!=", n.node, c.graph.Constant(0))
	} else if n.stored != root.Bool {
		panic(at.Errorf("expected a condition, found a number; compare it with something"))
	}
	return n.node
}

func (c *compiler) condition(x *lang.Expr, e env) *node {
	return c.asCondition(x.Pos, c.expression(x, e))
}

func (c *compiler) list(x *lang.Expr, e env) list {
	v := c.expression(x, e)
	switch v.(type) {
	case list, tuple:
		return c.asList(x.Pos, e.frame, v)
	}
	panic(x.Errorf("expected a list, found %s", v.describe()))
}

// fixed returns a value that must be known before any event is read.
func (c *compiler) fixed(x *lang.Expr, e env) float64 {
	v, ok := c.number(x, e).Value()
	if !ok || math.IsNaN(v) {
		panic(x.Errorf("expected a fixed number, not one that is missing or differs between events"))
	}
	return v
}

func (c *compiler) unary(x *lang.Expr, v value) value {
	if x.Text == "not" {
		return condition(c.graph.Unary("not", c.asCondition(x.Args[0].Pos, v)))
	}
	if isParticle(v) {
		return vector{c.graph.ScaleVector(c.momentum(x.Pos, v), c.graph.Constant(-1))}
	}
	return c.negated(c.asNumber(x.Args[0].Pos, v))
}

func (c *compiler) binary(x *lang.Expr, e env) value {
	switch x.Text {
	case "where":
		l := c.list(x.Args[0], e)
		passes := c.ofItem(x.Args[1], c.enter(x.Pos, e, l))
		return c.rearranged(l, c.graph.Keep(l.rows, c.asCondition(x.Args[1].Pos, passes)))
	case "except":
		l := c.list(x.Args[0], e)
		inner := c.inside(e.frame, l.rows)
		others := c.take(c.expression(x.Args[1], e), inner.toOuter)
		return c.rearranged(l, c.graph.Keep(l.rows, c.graph.Unary("not", c.among(x.Pos, inner, l.item, others))))
	case "default":
		return c.withDefault(x, e)
	}
	var args []value
	if x.Text == "and" || x.Text == "or" {
		left := c.expression(x.Args[0], e)
		args = []value{left, c.guarded(x.Args[1], e, guard{left, x.Text == "and"})}
	} else {
		args = c.arguments(x, e)
	}
	return c.each(x.Pos, e.frame, args, func(_ *frame, v []value) value { return c.operate(x, v[0], v[1]) })
}

// ofItem compiles a condition or a key. A list here is most often meant as a mask, which "any" would not mend.
func (c *compiler) ofItem(x *lang.Expr, e env) value {
	v := c.expression(x, e)
	if _, isList := v.(list); isList {
		panic(x.Errorf(`this is a whole list for each item; name the item's own field without its collection, as in "Jet where pt > 30", ` +
			"and reduce another list with any, all, count, sum or max"))
	}
	return v
}

// among tells whether an object, or any member of a combination, is one of others.
func (c *compiler) among(at lang.Pos, f *frame, v, others value) *node {
	g := c.graph
	anyOf := func(members []value, test func(value) *node) *node {
		found := test(members[0])
		for _, member := range members[1:] {
			found = g.Binary("or", found, test(member))
		}
		return found
	}
	if t, ok := v.(tuple); ok {
		return anyOf(t.members, func(member value) *node { return c.among(at, f, member, others) })
	}
	if o, ok := v.(object); ok {
		switch others := others.(type) {
		case object:
			return c.same(o, others)
		case tuple:
			return anyOf(others.members, func(other value) *node { return c.among(at, f, o, other) })
		case list:
			inner := c.inside(f, others.rows)
			return g.Binary(">", g.Sum(others.rows, c.among(at, inner, c.take(o, inner.toOuter), others.item)), g.Constant(0))
		}
	}
	panic(at.Errorf("except removes objects from a list of objects; it cannot compare %s with %s", v.describe(), others.describe()))
}

// operate applies an operator to values that are not lists.
func (c *compiler) operate(x *lang.Expr, a, b value) value {
	g, operator := c.graph, x.Text
	if operator == "and" || operator == "or" {
		return condition(g.Binary(operator, c.asCondition(x.Args[0].Pos, a), c.asCondition(x.Args[1].Pos, b)))
	}
	m, aIsNumber := a.(number)
	n, bIsNumber := b.(number)
	switch {
	case aIsNumber && bIsNumber && strings.ContainsAny(operator, "<>="):
		return condition(c.compare(operator, m, n))
	case operator == "^" && aIsNumber && bIsNumber && m.stored == root.Bool && n.stored == root.Bool:
		panic(x.Errorf("^ is a power; to ask that just one of two conditions holds, write !="))
	case aIsNumber && bIsNumber:
		return c.arithmetic(operator, m, n)
	case operator == "==" || operator == "!=":
		if equal := c.equal(a, b); equal != nil && operator == "==" {
			return condition(equal)
		} else if equal != nil {
			return condition(g.Binary("==", equal, g.Constant(0)))
		}
	case operator == "+" && isParticle(a) && isParticle(b):
		return vector{c.momentum(x.Pos, tuple{[]value{a, b}})}
	case operator == "-" && isParticle(a) && isParticle(b):
		return vector{g.AddVectors(c.momentum(x.Pos, a), g.ScaleVector(c.momentum(x.Pos, b), g.Constant(-1)))}
	case operator == "*" && isParticle(a) && bIsNumber:
		return vector{g.ScaleVector(c.momentum(x.Pos, a), n.node)}
	case operator == "*" && aIsNumber && isParticle(b):
		return vector{g.ScaleVector(c.momentum(x.Pos, b), m.node)}
	}
	panic(x.Errorf("%s does not apply to %s and %s", operator, a.describe(), b.describe()))
}

// equal compares two objects, two strings that are literals or choices, or a string branch and a literal. It returns nil for anything else.
func (c *compiler) equal(a, b value) *node {
	if o, ok := a.(object); ok {
		if other, ok := b.(object); ok {
			return c.same(o, other)
		}
	}
	if s, ok := c.choiceOf(a); ok {
		if t, ok := c.choiceOf(b); ok {
			return c.graph.Binary("==", c.positionAmong(s, s.options), c.positionAmong(t, s.options))
		}
	}
	s, _ := a.(text)
	t, isText := b.(text)
	if _, ok := a.(text); !ok || !isText || (s.index == nil) == (t.index == nil) {
		return nil
	}
	if s.index == nil {
		s, t = t, s
	}
	return c.graph.Gather(c.graph.TextIs(s.branch, s.rows, t.literal), s.index, nil)
}

// positionAmong is where the string that a choice picks first stands among options, or -1.
func (c *compiler) positionAmong(s choice, options []string) *node {
	g, position := c.graph, c.graph.Constant(math.NaN())
	for i, option := range s.options {
		isPicked := g.Binary("==", s.picked.node, g.Constant(float64(i)))
		position = g.Choose(isPicked, g.Constant(float64(slices.Index(options, option))), position)
	}
	return position
}

// withDefault stands in for a branch that the file lacks, and for missing values.
func (c *compiler) withDefault(x *lang.Expr, e env) value {
	otherwise := c.expression(x.Args[1], e)
	var v value
	err := func() (err error) {
		defer lang.Catch(&err)
		v = c.expression(x.Args[0], e)
		return nil
	}()
	if mistake, ok := errors.AsType[*lang.Error](err); ok {
		if !mistake.Absent {
			panic(mistake)
		}
		if !slices.Contains(c.program.Absent, *mistake) {
			c.program.Absent = append(c.program.Absent, *mistake)
		}
		return otherwise
	}
	return c.each(x.Pos, e.frame, []value{v, otherwise}, func(f *frame, v []value) value {
		if a, ok := v[0].(number); ok {
			b := c.asNumber(x.Args[1].Pos, v[1])
			either := c.chosen(c.exists(x.Pos, a), a, b)
			either.node = c.graph.Binary("default", a.node, b.node)
			return either
		}
		return c.choose(x.Pos, f, c.exists(x.Pos, v[0]), v[0], v[1])
	})
}

func (c *compiler) conditional(x *lang.Expr, e env) value {
	// Samples differ in their branches, so the side that does not apply is not checked.
	test, sides := x.Args[0], map[bool]*lang.Expr{true: x.Args[1], false: x.Args[2]}
	isNegated := test.Kind == lang.Unary && test.Text == "not"
	if isNegated {
		test = test.Args[0]
	}
	if test.Kind == lang.Name && test.Text == "is_data" {
		return c.expression(sides[c.sample.IsData != isNegated], e)
	}
	if c.isInSample(test) {
		return c.expression(sides[(c.fixed(test, e) > 0) != isNegated], e)
	}
	when := c.expression(x.Args[0], e)
	args := []value{when, c.guarded(x.Args[1], e, guard{when, true}), c.guarded(x.Args[2], e, guard{when, false})}
	a, aIsList := args[1].(list)
	b, bIsList := args[2].(list)
	if _, isPerItem := args[0].(list); aIsList && bIsList && !isPerItem {
		only := func(l list, when *node) list {
			return c.rearranged(l, c.graph.Keep(l.rows, c.take(condition(when), c.graph.Owners(l.rows)).(number).node))
		}
		when := c.asCondition(x.Args[0].Pos, args[0])
		return c.concat(x.Pos, only(a, when), only(b, c.graph.Unary("not", when)))
	}
	return c.each(x.Pos, e.frame, args, func(f *frame, v []value) value {
		return c.choose(x.Pos, f, c.asCondition(x.Args[0].Pos, v[0]), v[1], v[2])
	})
}

func (c *compiler) choose(at lang.Pos, f *frame, when *node, a, b value) value {
	g := c.graph
	if m, ok := a.(number); ok {
		return c.chosen(when, m, c.asNumber(at, b))
	}
	s, aIsString := c.choiceOf(a)
	if t, bIsString := c.choiceOf(b); aIsString && bIsString {
		later := g.Binary("+", t.picked.node, g.Constant(float64(len(s.options))))
		return choice{slices.Concat(s.options, t.options), real(g.Choose(when, s.picked.node, later))}
	}
	return c.either(at, a, g.Mask(f.rows, when), b, g.Mask(f.rows, g.Unary("not", when)))
}

func (c *compiler) index(x *lang.Expr, e env) value {
	v, position := c.expression(x.Args[0], e), x.Args[1]
	literal, sign := position, 1.0
	if position.Kind == lang.Unary && position.Text == "-" {
		literal, sign = position.Args[0], -1
	}
	if t, ok := v.(tuple); ok && literal.Kind == lang.Number {
		n := float64(len(t.members))
		if i := sign * literal.Number; i >= -n && i < n {
			return t.members[int(i+n)%len(t.members)]
		}
		panic(position.Errorf("%s has the positions 0 to %d", t.describe(), len(t.members)-1))
	}
	l, ok := v.(list)
	if !ok {
		panic(x.Errorf("only a list has items, or a combination at a literal position; this is %s", v.describe()))
	}
	return c.each(x.Pos, e.frame, []value{c.expression(position, e)}, func(f *frame, at []value) value {
		n := c.asNumber(position.Pos, at[0])
		if n.stored == root.Bool {
			panic(position.Errorf(`a position is a number; to select items, write "list where condition"`))
		}
		if n.Rows != nil { // a stored index of -1 means "none", not "the last"
			n.node = c.graph.Choose(c.graph.Binary(">=", n.node, c.graph.Constant(0)), n.node, c.graph.Constant(math.NaN()))
		}
		within := c.lift(l, e.frame, f).(list)
		return c.take(within.item, c.graph.Nth(within.rows, n.node))
	})
}
