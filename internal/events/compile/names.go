package compile

import (
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/terasweep/terasweep/internal/events/lang"
	"github.com/terasweep/terasweep/internal/format/root"
)

// A frame is the rows that an expression is computed for, and the way back to the events.
type frame struct {
	rows    *node
	outer   *frame
	toOuter *node
}

func (c *compiler) inside(f *frame, list *node) *frame { return &frame{list, f, c.graph.Owners(list)} }

// lift brings a value from an outer frame into f.
func (c *compiler) lift(v value, from, f *frame) value {
	if f == from {
		return v
	}
	return c.take(v, c.path(from, f))
}

func (c *compiler) path(from, f *frame) *node {
	if f.outer == from {
		return f.toOuter
	}
	return c.graph.Gather(c.path(from, f.outer), f.toOuter, nil)
}

// eventsOf leads from the rows of a frame to their events.
func (c *compiler) eventsOf(f *frame) *node {
	if f == c.events {
		return c.graph.Identity(f.rows)
	}
	return c.path(c.events, f)
}

// A binding is a name in scope. One without a name offers the fields of its value.
type binding struct {
	name       string
	value      value
	frame      *frame
	function   *lang.Define
	definition *lang.Define // of value, if it has one
	next       *binding
}

// An env is where an expression stands.
type env struct {
	*frame
	scope *binding
}

func (e env) with(name string, v value) env {
	e.scope = &binding{name: name, value: v, frame: e.frame, next: e.scope}
	return e
}

// enter returns the env of a list's items.
func (c *compiler) enter(at lang.Pos, e env, l list) env {
	e.frame = c.inside(e.frame, l.rows)
	if len(l.names) == 0 {
		return e.with("it", l.item).with("", l.item)
	}
	if len(l.names) == 1 {
		return e.with(l.names[0], l.item)
	}
	t, ok := l.item.(tuple)
	if !ok || len(t.members) != len(l.names) {
		panic(at.Errorf("there are %d names, but each item is %s", len(l.names), l.item.describe()))
	}
	for i, name := range l.names {
		e = e.with(name, t.members[i])
	}
	return e
}

// name looks among the fields of the item at hand, the analysis's own names, the branches, the
// collections and the constants, in that order.
func (c *compiler) name(x *lang.Expr, e env) value {
	for b := e.scope; b != nil; b = b.next {
		switch {
		case b.name == "" && c.hasField(b.value, x.Text):
			if c.namesBranch(x) && x.Quoted {
				continue
			}
			if c.namesBranch(x) && !c.storesField(b.value, x.Text) {
				panic(x.Errorf("%s could be the item's field or the branch of that name; write it.%[1]s or `%[1]s`", x.Text))
			}
			if c.isDefined(x.Text, b.next) {
				panic(x.Errorf("%s could be the item's field or the name defined earlier; write it.%[1]s, or choose another name", x.Text))
			}
			return c.member(x, c.lift(b.value, b.frame, e.frame))
		case b.name == x.Text && b.function == nil:
			return c.lift(b.value, b.frame, e.frame)
		}
	}
	if v := c.global(x); v != nil {
		return c.lift(v, c.events, e.frame)
	}
	if c.underway[c.defines[x.Text]] {
		panic(x.Errorf("%s is defined in terms of itself", x.Text))
	}
	panic(absent(x.Errorf("there is no branch or name %s%s", x.Text, lang.Suggest(x.Text, c.namesIn(e)))))
}

// namesBranch reports whether a name is, letter for letter, that of a branch with values of its own.
// In Delphes files, "Jet" is both the counter and the start of "Jet.PT".
func (c *compiler) namesBranch(x *lang.Expr) bool {
	b := c.tree.exactly(x.Text)
	return b != nil && b.Type != root.Unsupported && (x.Quoted || !b.Counts)
}

func (c *compiler) isDefined(name string, scope *binding) bool {
	for b := scope; b != nil; b = b.next {
		if b.name == name && b.function == nil {
			return true
		}
	}
	d := c.defines[name]
	return d != nil && d.Parameters == nil && !c.underway[d]
}

// absent marks an error as one that "default" answers.
func absent(err *lang.Error) *lang.Error {
	err.Absent = true
	return err
}

func (c *compiler) namesIn(e env) []string {
	names := slices.Concat(c.tree.names(), slices.Collect(maps.Keys(c.defines)), slices.Collect(maps.Keys(c.analysis.Collections)))
	for b := e.scope; b != nil; b = b.next {
		if names = append(names, b.name); b.name == "" {
			names = append(names, c.fieldNames(b.value)...)
		}
	}
	return names
}

// global returns what a name means for all events, or nil.
func (c *compiler) global(x *lang.Expr) value {
	if d := c.defines[x.Text]; d != nil && d.Parameters == nil && !c.underway[d] {
		if c.cache[d] == nil {
			defer c.unguarded()()
			c.cache[d] = c.define(d, env{frame: c.events})
		}
		return c.cache[d]
	}
	if c.analysis.Collections[x.Text] != nil || !c.namesBranch(x) && c.tree.spelling(x.Text+".") != "" {
		return c.wholeCollection(c.collectionNamed(x))
	}
	if c.tree.byName[x.Text] == nil {
		if v, ok := c.constant(x.Text); ok && !x.Quoted {
			return v
		}
		if c.tree.spelling(x.Text+"_") == x.Text+"_" {
			return c.wholeCollection(c.collectionNamed(x))
		}
	}
	if b := c.tree.find(x.Text); b != nil {
		return c.stored(x.Pos, b)
	}
	if k := c.collectionNamed(x); k != nil {
		return c.wholeCollection(k)
	}
	return nil
}

// define computes a definition. Within it, its own name means the branch or collection of that name.
func (c *compiler) define(d *lang.Define, e env) value {
	if v := c.changedNames[d]; v != nil {
		return c.lift(v, c.events, e.frame)
	}
	c.underway[d] = true
	defer delete(c.underway, d)
	v := c.expression(d.Value, e)
	if l, ok := v.(list); ok {
		l.names = nil
		return l
	}
	return v
}

func (c *compiler) constant(name string) (number, bool) {
	g := c.graph
	switch strings.ToLower(name) {
	case "pi":
		return real(g.Constant(math.Pi)), true
	case "inf":
		return real(g.Constant(math.Inf(1))), true
	case "missing":
		return real(g.Constant(math.NaN())), true
	case "true":
		return condition(g.Constant(1)), true
	case "false":
		return condition(g.Constant(0)), true
	case "is_data":
		if c.sample.IsData {
			return c.constant("true")
		}
		return c.constant("false")
	}
	unit := lang.IsUnit(name)
	// A branch nB or MM that a file lacks is no unit.
	return real(g.Constant(c.units[unit])), unit == name || strings.HasSuffix(unit, "eV")
}
