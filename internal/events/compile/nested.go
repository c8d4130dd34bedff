package compile

import (
	"fmt"
	"slices"

	"github.com/terasweep/terasweep/internal/events/lang"
	"github.com/terasweep/terasweep/internal/format/root"
)

// stored returns a branch's value for each event, as calibrated and varied so far: a number or a
// string, within the branch's lists.
func (c *compiler) stored(at lang.Pos, b *root.Branch) value {
	if b.Type == root.Unsupported {
		panic(at.Errorf("branch %s has the type %s, which cannot be read", b.Name, b.TypeName()))
	}
	g := c.graph
	rows := []*node{g.Events}
	for level := range b.Levels {
		name := b.Name
		if level == 0 && b.Counter != "" {
			if counter := c.tree.find(b.Counter); counter == nil || !counter.Counts {
				panic(at.Errorf("the counter of branch %s cannot be read", b.Name))
			}
			name = b.Counter
		}
		rows = append(rows, g.Stored(name, rows[level]))
	}
	innermost := rows[len(b.Levels)]
	var v value = text{branch: b.Name, rows: innermost, index: g.Identity(innermost)}
	if b.Type != root.Text {
		n := number{node: g.Load(b.Name, innermost), stored: b.Type}
		if n.isWide() {
			n.low = g.LoadLow(b.Name, innermost)
		}
		v = n
	}
	for level, kind := range slices.Backward(b.Levels) {
		if kind.Optional {
			v = c.take(v, g.Nth(rows[level+1], g.Constant(0)))
		} else {
			v = list{rows: rows[level+1], item: v}
		}
	}
	if n, isChanged := c.changedColumns[b.Name]; isChanged {
		return withItems(v, n)
	}
	return v
}

// withItems puts a number in place of what the innermost lists hold.
func withItems(v value, n number) value {
	if l, ok := v.(list); ok {
		l.item = withItems(l.item, n)
		return l
	}
	return n
}

// within steps into some levels of lists, and returns their items.
func (c *compiler) within(v value, depth int) (rows *node, item value) {
	rows = c.graph.Events
	for range depth {
		rows, v = v.(list).rows, v.(list).item
	}
	return rows, v
}

// branch returns the numbers of a branch, over the rows of its innermost list.
func (c *compiler) branch(at lang.Pos, b *root.Branch) number {
	_, item := c.within(c.stored(at, b), b.Depth())
	return c.asNumber(at, item)
}

// dottedName returns "a.b.c" for that expression, and "" for one that is not made of names and dots.
func dottedName(x *lang.Expr) string {
	if x.Kind == lang.Name {
		return x.Text
	}
	if x.Kind != lang.Field || dottedName(x.Args[0]) == "" {
		return ""
	}
	return dottedName(x.Args[0]) + "." + x.Text
}

// dottedBranch returns the branch that "a.b" names where b is no field of a collection a, or nil.
func (c *compiler) dottedBranch(x *lang.Expr, e env) *root.Branch {
	top := x
	for top.Kind == lang.Field {
		top = top.Args[0]
	}
	if top.Kind != lang.Name || c.isDefined(top.Text, e.scope) || c.analysis.Collections[top.Text] != nil {
		return nil
	}
	b := c.tree.find(dottedName(x))
	if b == nil || b.Type == root.Unsupported || b.Counts && len(c.tree.matching(b.Name+".")) > 0 {
		return nil
	}
	if b.Type == root.Text || b.Depth() > 1 || len(b.Name) <= len(x.Text) {
		return b
	}
	if k := c.collectionAt(x.Pos, b.Name[:len(b.Name)-len(x.Text)]); k.depth != b.Depth() {
		return b
	}
	return nil
}

// member returns the field that x names, which may be a string, a list or an object too.
func (c *compiler) member(x *lang.Expr, v value) value {
	o, isObject := v.(object)
	if !isObject {
		return c.field(x, v)
	}
	var whole value
	for _, s := range o.sources {
		part := c.compoundField(x.Pos, s.collection, x.Text)
		if part == nil {
			return c.field(x, v)
		}
		part = c.take(part, s.index)
		lists, areLists := whole.(list)
		if l, isList := part.(list); isList && areLists { // an object is from one source, so the other's list is empty
			part = c.concat(x.Pos, lists, l)
		} else if whole != nil {
			panic(x.Errorf("%s cannot be taken from objects of several collections; take it from each", x.Text))
		}
		whole = part
	}
	return whole
}

// compoundField returns a field that is no number for every row of its collection, or nil if there is none.
func (c *compiler) compoundField(at lang.Pos, k *collection, name string) value {
	if found, ok := c.findField(k, name); ok && (found.branch == nil || found.branch.Type != root.Unsupported) && !c.isRecord(k, name) {
		return nil
	}
	var rows *node
	var item value
	if inner := c.innerCollection(at, k, name); inner != nil {
		rows, item = inner.rows, object{[]source{{inner, c.graph.Identity(inner.rows)}}}
		if inner.depth > k.depth {
			rows, item = inner.rows.Parent, list{rows: inner.rows, item: item}
		}
	} else if b := c.tree.field(k.prefix, name); b != nil && b.Type != root.Unsupported && b.Depth() >= k.depth {
		rows, item = c.within(c.stored(at, b), k.depth)
	} else {
		return nil
	}
	return c.take(item, c.aligned(k, rows, k.prefix+name))
}

// isRecord tells the counter of a collection within another from a plain number.
func (c *compiler) isRecord(k *collection, name string) bool {
	b := c.tree.field(k.prefix, name)
	return b != nil && b.Counts && len(c.tree.withPrefix(b.Name+".")) > 0
}

// innerCollection returns the record, or list of records, that a collection's objects have as a field, or nil.
func (c *compiler) innerCollection(at lang.Pos, k *collection, name string) *collection {
	prefix := c.tree.spelling(k.prefix + name + ".")
	if prefix == "" {
		return nil
	}
	shape := slices.MinFunc(c.tree.withPrefix(prefix), func(a, b *root.Branch) int { return a.Depth() - b.Depth() })
	if shape.Depth() < k.depth {
		return nil
	}
	depth := min(shape.Depth(), k.depth+1)
	key := fmt.Sprint(prefix, "\x00", depth)
	if c.byPrefix[key] == nil {
		rows, _ := c.within(c.stored(at, c.tree.find(shape.Name)), depth)
		c.byPrefix[key] = &collection{prefix, rows, depth}
	}
	return c.byPrefix[key]
}

// aligned leads from the rows of a collection to those of one of its fields.
func (c *compiler) aligned(k *collection, rows *node, field string) *node {
	// Files of data often keep the branches of simulation, and leave them empty.
	return c.graph.MatchOrEmpty(k.rows, rows, fmt.Sprintf("branch %s has another length than the rest of %s*", field, k.prefix))
}

// isTabular reports whether a branch fits a skim: one string, or numbers in at most one list. Arrays within that are joined.
func isTabular(b *root.Branch) bool {
	if b.Type == root.Unsupported || b.Type == root.Text {
		return b.Type == root.Text && !b.IsList()
	}
	if slices.ContainsFunc(b.Levels, func(l root.Level) bool { return l.Optional }) { // only floats can be missing there
		return b.Depth() < 2 && (b.Type == root.Float32 || b.Type == root.Float64)
	}
	return b.Depth() < 2 || !slices.ContainsFunc(b.Levels[1:], func(l root.Level) bool { return l.Size == 0 })
}

// flattened joins lists within lists.
func (c *compiler) flattened(v value) value {
	l, isList := v.(list)
	if !isList {
		return v
	}
	if inner, ok := c.flattened(l.item).(list); ok {
		return c.rearranged(inner, c.graph.Flatten(inner.rows))
	}
	return l
}
