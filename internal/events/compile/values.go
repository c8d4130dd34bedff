package compile

import (
	"fmt"
	"slices"

	"github.com/terasweep/terasweep/internal/events/columnar"
	"github.com/terasweep/terasweep/internal/events/lang"
	"github.com/terasweep/terasweep/internal/format/root"
)

type node = columnar.Node

// A value is what an expression stands for in each row of a frame: one of the types below.
type value interface{ describe() string }

// A number is also a condition, if its type is Bool.
type number struct {
	*node
	stored root.Type // how a skim stores it
	low    *node     // if not nil, what node has rounded off; see [columnar.Pair]
	bits   int       // of a computed whole number, at most
}

// A vector is a four-momentum that belongs to no object.
type vector struct{ *node }

// An object is a row of one of several collections. Its fields are fetched only when they are used.
type object struct{ sources []source }

type source struct {
	*collection
	index *node // none where the object is from another source, or is missing
}

// A tuple is a combination of values. A tuple of particles acts as their sum.
type tuple struct{ members []value }

// A point is the closest approach of two tracks.
type point struct{ *node }

// A list has an item for each of its rows.
type list struct {
	rows  *node
	item  value
	names []string // what "x in list" calls the item, or its members
}

// A text is a literal, or else a string branch and the way to its rows.
type text struct {
	literal, branch string
	rows, index     *node
}

// A choice is one of some literal strings, which may differ between rows.
type choice struct {
	options []string
	picked  number
}

func (c *compiler) choiceOf(v value) (s choice, ok bool) {
	if t, isText := v.(text); isText && t.index == nil {
		return choice{[]string{t.literal}, real(c.graph.Constant(0))}, true
	}
	s, ok = v.(choice)
	return s, ok
}

func (n number) describe() string {
	if n.stored == root.Bool {
		return "a condition"
	}
	return "a number"
}
func (vector) describe() string  { return "a four-vector" }
func (object) describe() string  { return "an object" }
func (t tuple) describe() string { return fmt.Sprintf("a combination of %d", len(t.members)) }
func (point) describe() string   { return "a closest approach" }
func (l list) describe() string  { return "a list, each item " + l.item.describe() }
func (choice) describe() string  { return "a choice of strings" }
func (text) describe() string    { return "a string" }

func real(n *node) number      { return number{node: n, stored: root.Float64} }
func condition(n *node) number { return number{node: n, stored: root.Bool} }
func whole(n *node) number     { return number{node: n, stored: root.Int32} }

// take returns a value as seen from other rows, through indexes into its own.
func (c *compiler) take(v value, indexes *node) value {
	c.step(lang.Pos{Line: 1, Column: 1})
	g := c.graph
	switch v := v.(type) {
	case number:
		if v.Rows != nil {
			v.node = g.Gather(v.node, indexes, nil)
		}
		if v.low != nil && v.low.Rows != nil {
			v.low = g.Gather(v.low, indexes, nil)
		}
		return v
	case choice:
		return choice{v.options, c.take(v.picked, indexes).(number)}
	case vector:
		return vector{g.Gather(v.node, indexes, nil)}
	case point:
		return point{g.Gather(v.node, indexes, nil)}
	case object:
		sources := slices.Clone(v.sources)
		for i := range sources {
			sources[i].index = g.Gather(sources[i].index, indexes, nil)
		}
		return object{sources}
	case tuple:
		members := make([]value, len(v.members))
		for i, member := range v.members {
			members[i] = c.take(member, indexes)
		}
		return tuple{members}
	case list:
		if indexes == g.Identity(v.rows.Parent) {
			return v
		}
		return c.rearranged(v, g.Repeat(v.rows, indexes))
	case text:
		if v.index != nil {
			v.index = g.Gather(v.index, indexes, nil)
		}
		return v
	}
	return v
}

// rearranged is a list over rows that were made from those of l.
func (c *compiler) rearranged(l list, rows *node) list {
	return list{rows, c.take(l.item, rows), l.names}
}

// listOf makes a list. No item is a bare constant, so that the item of an empty list is missing.
func (c *compiler) listOf(rows *node, item value) list {
	return list{rows: rows, item: c.spread(item, rows)}
}

func (c *compiler) spread(v value, rows *node) value {
	if n, ok := v.(number); ok {
		n.bits = n.wholeBits()
		n.node = c.graph.Spread(n.node, rows)
		if n.low != nil {
			n.low = c.graph.Spread(n.low, rows)
		}
		return n
	}
	return v
}

// either is a at the rows where inA leads somewhere, and b at those where inB does.
func (c *compiler) either(at lang.Pos, a value, inA *node, b value, inB *node) value {
	g := c.graph
	merged := func(x, y *node) *node { return g.Gather(x, inA, g.Gather(y, inB, nil)) }
	switch a := a.(type) {
	case number:
		if b, ok := b.(number); ok {
			return c.merged(a, b, merged)
		}
	case point:
		if b, ok := b.(point); ok {
			return point{merged(a.node, b.node)}
		}
	case tuple:
		if b, ok := b.(tuple); ok && len(a.members) == len(b.members) {
			members := make([]value, len(a.members))
			for i := range members {
				members[i] = c.either(at, a.members[i], inA, b.members[i], inB)
			}
			return tuple{members}
		}
	case object:
		if b, ok := b.(object); ok {
			return c.eitherObject(a, inA, b, inB)
		}
	}
	if isParticle(a) && isParticle(b) {
		return vector{merged(c.momentum(at, a), c.momentum(at, b))}
	}
	panic(at.Errorf("cannot mix %s with %s", a.describe(), b.describe()))
}

func (c *compiler) eitherObject(a object, inA *node, b object, inB *node) object {
	sources := c.take(b, inB).(object).sources
	var ofA []source
	for _, s := range a.sources {
		var otherwise *node
		if i := slices.IndexFunc(sources, func(t source) bool { return t.collection == s.collection }); i >= 0 {
			otherwise, sources = sources[i].index, slices.Delete(slices.Clone(sources), i, i+1)
		}
		ofA = append(ofA, source{s.collection, c.graph.Gather(s.index, inA, otherwise)})
	}
	return object{append(ofA, sources...)}
}

// commonType is a type that holds both numbers.
func commonType(a, b number) root.Type {
	fits := func(n number, t root.Type) bool {
		v, isConstant := n.Value()
		stored := []float64{0}
		t.Decode(stored, t.Append(nil, v))
		return n.stored == t || isConstant && n.low == nil && stored[0] == v
	}
	switch {
	case fits(b, a.stored):
		return a.stored
	case fits(a, b.stored):
		return b.stored
	}
	return widerType(a.stored, b.stored)
}

// exists tells where a value is not missing.
func (c *compiler) exists(at lang.Pos, v value) *node {
	g := c.graph
	switch v := v.(type) {
	case number:
		return g.Unary("exists", v.node)
	case vector:
		return g.Unary("exists", g.Measure("px", v.node))
	case point:
		return g.Unary("exists", g.Measure("px", v.node))
	case object:
		return c.same(v, v)
	case text:
		if v.index != nil {
			return g.Same(v.index, v.index)
		}
	case tuple:
		all := c.exists(at, v.members[0])
		for _, member := range v.members[1:] {
			all = g.Binary("and", all, c.exists(at, member))
		}
		return all
	}
	panic(at.Errorf("%s is never missing", v.describe()))
}

// same tells where two objects are the same row of the same collection.
func (c *compiler) same(a, b object) *node {
	var found *node
	for _, s := range a.sources {
		for _, t := range b.sources {
			if s.collection != t.collection {
				continue
			}
			if same := c.graph.Same(s.index, t.index); found == nil {
				found = same
			} else {
				found = c.graph.Binary("or", found, same)
			}
		}
	}
	if found == nil {
		return c.graph.Constant(0)
	}
	return found
}

// asList also takes a tuple for the list of its members, and anything else for a list of one.
// What is missing is left out.
func (c *compiler) asList(at lang.Pos, f *frame, v value) list {
	switch v := v.(type) {
	case list:
		return v
	case tuple:
		if k, indexes := ofOneCollection(v); k != nil && len(indexes) <= columnar.MaxInterleaved {
			rows, index := c.graph.Interleave(indexes...)
			all := list{rows: rows, item: object{[]source{{k, index}}}}
			return c.rearranged(all, c.graph.Keep(rows, c.exists(at, all.item)))
		}
		all := c.single(at, f, v.members[0])
		for _, member := range v.members[1:] {
			all = c.concat(at, all, c.single(at, f, member))
		}
		return all
	}
	return c.single(at, f, v)
}

// ofOneCollection returns the collection that all members of a combination are from, if there is one, and their indexes.
func ofOneCollection(t tuple) (k *collection, indexes []*node) {
	for _, member := range t.members {
		o, ok := member.(object)
		if !ok || len(o.sources) > 1 || k != nil && o.sources[0].collection != k {
			return nil, nil
		}
		k, indexes = o.sources[0].collection, append(indexes, o.sources[0].index)
	}
	return k, indexes
}

func (c *compiler) single(at lang.Pos, f *frame, v value) list {
	rows := c.graph.Single(f.rows)
	one := c.listOf(rows, c.take(v, rows))
	return c.rearranged(one, c.graph.Keep(rows, c.exists(at, one.item)))
}

func (c *compiler) concat(at lang.Pos, a, b list) list {
	rows := c.graph.Concat(a.rows, b.rows)
	return list{rows: rows, item: c.either(at, a.item, c.graph.Member(rows, 0), b.item, c.graph.Member(rows, 1))}
}

// each applies a function to values or, if some are lists, to their items in step.
func (c *compiler) each(at lang.Pos, f *frame, args []value, apply func(f *frame, args []value) value) value {
	i := slices.IndexFunc(args, func(v value) bool { _, ok := v.(list); return ok })
	if i < 0 {
		return apply(f, args)
	}
	rows := args[i].(list).rows
	inner, items := c.inside(f, rows), make([]value, len(args))
	for i, arg := range args {
		if l, ok := arg.(list); ok {
			message := fmt.Sprintf("line %d of the analysis combines lists of different lengths; pair their items with product()", at.Line)
			items[i] = c.take(l.item, c.graph.Match(rows, l.rows, message))
		} else {
			items[i] = c.take(arg, inner.toOuter)
		}
	}
	return c.listOf(rows, c.each(at, inner, items, apply))
}
