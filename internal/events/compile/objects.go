package compile

import (
	"fmt"
	"slices"
	"strings"

	"github.com/terasweep/terasweep/internal/events/columnar"
	"github.com/terasweep/terasweep/internal/events/lang"
	"github.com/terasweep/terasweep/internal/format/root"
)

// A collection is the branches whose names start alike. If any is a list, it is a list of objects
// with those branches as fields. Otherwise it is one object for each event, such as MET.
type collection struct {
	prefix string
	rows   *node
	depth  int // how many lists lie around an object
}

func (k *collection) String() string { return strings.TrimRight(k.prefix, "._:") }

// fieldAliases holds what other formats, and ROOT's four-vectors, call a field.
var fieldAliases = map[string][]string{
	"pt": {"et", "met", "fCoordinates.fPt"}, "eta": {"fCoordinates.fEta"}, "phi": {"fCoordinates.fPhi"},
	"mass": {"m", "fCoordinates.fM"}, "m": {"mass"}, "energy": {"e", "fE", "fCoordinates.fE", "fCoordinates.fT"}, "e": {"energy"},
	"px": {"fP.fX", "fCoordinates.fX"}, "py": {"fP.fY", "fCoordinates.fY"}, "pz": {"fP.fZ", "fCoordinates.fZ"},
}

// collectionNamed returns the collection that was declared with a name or whose branches start with it, or nil.
func (c *compiler) collectionNamed(x *lang.Expr) *collection {
	if k, ok := c.collections[x.Text]; ok {
		return k
	}
	var prefix string
	if pattern := c.analysis.Collections[x.Text]; pattern != nil {
		if prefix = c.tree.spelling(pattern.Text); prefix == "" {
			hint := lang.Suggest(strings.TrimRight(pattern.Text, "._"), c.tree.names())
			panic(absent(pattern.Errorf("no branch matches %s*%s", pattern.Text, hint)))
		}
	} else if prefix = c.tree.spelling(x.Text + "."); prefix == "" {
		prefix = c.tree.spelling(x.Text + "_")
	}
	c.collections[x.Text] = c.collectionAt(x.Pos, prefix)
	return c.collections[x.Text]
}

// collectionAt returns the collection of a prefix that some branch has, or nil for an empty one.
func (c *compiler) collectionAt(at lang.Pos, prefix string) *collection {
	if prefix != "" && c.byPrefix[prefix] == nil {
		shape := c.shapeOf(prefix)
		depth := min(shape.Depth(), 1)
		rows, _ := c.within(c.stored(at, shape), depth)
		c.byPrefix[prefix] = &collection{prefix, rows, depth}
	}
	return c.byPrefix[prefix]
}

// shapeOf picks the branch that says how many objects there are: pt if it can, as that is read anyway.
func (c *compiler) shapeOf(prefix string) *root.Branch {
	members := c.tree.withPrefix(prefix)
	rank := func(b *root.Branch) int {
		switch isNumber := b.Type != root.Text; {
		case isNumber && b.Depth() == 1 && strings.EqualFold(b.Name, prefix+"pt"):
			return 0
		case isNumber && b.Depth() == 1:
			return 1
		case isNumber && b.Depth() == 0:
			return 2
		case b.Depth() == 1:
			return 3
		}
		return 4
	}
	return c.tree.find(slices.MinFunc(members, func(a, b *root.Branch) int { return rank(a) - rank(b) }).Name)
}

func (c *compiler) wholeCollection(k *collection) value {
	item := object{[]source{{k, c.graph.Identity(k.rows)}}}
	if k.rows == c.graph.Events {
		return item
	}
	return list{rows: k.rows, item: item}
}

// A fieldSource is where a field comes from: a definition or a branch.
type fieldSource struct {
	key        string
	definition *lang.Change
	branch     *root.Branch
}

func (c *compiler) findField(k *collection, name string) (fieldSource, bool) {
	for i, name := range append([]string{name}, fieldAliases[strings.ToLower(name)]...) {
		if i > 0 && name == "et" && k.rows != c.graph.Events && c.tree.field(k.prefix, "px") != nil {
			continue // ET is not the pt of a massive particle, and px and py give that
		}
		for i := range c.analysis.Fields {
			d := &c.analysis.Fields[i]
			if strings.EqualFold(d.Target.Text, name) && !c.underway[d] && c.ownerOf(d) == k {
				return fieldSource{key: k.prefix + d.Target.Text, definition: d}, true
			}
		}
		if b := c.tree.field(k.prefix, name); b != nil && (b.Type == root.Unsupported || b.Type != root.Text && b.Depth() == k.depth) {
			return fieldSource{key: b.Name, branch: b}, true
		}
	}
	return fieldSource{}, false
}

// ownerOf returns the collection whose field a change names.
func (c *compiler) ownerOf(change *lang.Change) *collection {
	owner := change.Target.Args[0]
	if owner.Kind != lang.Name {
		panic(owner.Errorf("expected the name of a collection, as in Jet.pt"))
	}
	k := c.collectionNamed(owner)
	if k == nil {
		panic(owner.Errorf("%s is not a collection of the file's branches%s", owner.Text, lang.Suggest(owner.Text, c.tree.names())))
	}
	return k
}

// column returns a field for every row of its collection.
func (c *compiler) column(at lang.Pos, k *collection, s fieldSource) number {
	n, isChanged := c.changedColumns[s.key]
	switch {
	case isChanged:
	case s.branch != nil:
		n = c.branch(at, s.branch)
	default:
		if c.cache[s.definition] == nil {
			c.underway[s.definition] = true
			defer delete(c.underway, s.definition)
			c.cache[s.definition] = c.perObject(k, s.definition)
		}
		n = c.cache[s.definition].(number)
	}
	return c.take(n, c.aligned(k, n.Rows, s.key)).(number)
}

// perObject computes the right side of "Jet.pt = ...". There, Jet is one jet, and its fields need no prefix.
func (c *compiler) perObject(k *collection, change *lang.Change) number {
	defer c.unguarded()()
	e, item := env{frame: c.events}, c.wholeCollection(k)
	if l, ok := item.(list); ok {
		e.frame, item = c.inside(c.events, l.rows), l.item
	}
	e = e.with(change.Target.Args[0].Text, item).with("it", item).with("", item)
	v := c.expression(change.Value, e)
	if _, ok := v.(list); ok && e.frame != c.events { // such as the branch Jet_btag: each jet takes its own
		if l, ok := c.expression(change.Value, env{frame: c.events}).(list); ok {
			v = c.take(l.item, c.graph.Match(k.rows, l.rows, fmt.Sprintf("line %d gives %s a list of another length", change.Value.Line, k)))
		}
	}
	return c.spread(c.asNumber(change.Value.Pos, v), k.rows).(number)
}

// storedField returns a field that every source of an object has.
func (c *compiler) storedField(at lang.Pos, o object, name string) (n number, ok bool) {
	for i, s := range o.sources {
		found, ok := c.findField(s.collection, name)
		if !ok {
			return number{}, false
		}
		column := c.column(at, s.collection, found)
		if i == 0 {
			n = c.take(column, s.index).(number)
		} else {
			n = c.merged(column, n, func(column, others *node) *node { return c.graph.Gather(column, s.index, others) })
		}
	}
	return n, true
}

// measureNamed returns the measure of a four-vector that a field name stands for, or "".
func measureNamed(name string) string {
	name = strings.ToLower(name)
	if name == "m" || name == "e" {
		return fieldAliases[name][0]
	}
	if slices.Contains(columnar.Measures, name) {
		return name
	}
	return ""
}

var pointFields = map[string]string{"x": "px", "y": "py", "z": "pz", "radius": "pt", "distance": "energy"}

func (c *compiler) hasField(v value, name string) bool {
	switch v := v.(type) {
	case object:
		// One source is enough here, so that the error for a field that another lacks is about that.
		return measureNamed(name) != "" || slices.ContainsFunc(v.sources, func(s source) bool {
			_, ok := c.findField(s.collection, name)
			b := c.tree.field(s.prefix, name)
			return ok || b != nil && b.Depth() >= s.depth || c.innerCollection(lang.Pos{}, s.collection, name) != nil
		})
	case tuple:
		return isParticle(v) && (measureNamed(name) != "" || strings.EqualFold(name, "charge"))
	case vector:
		return measureNamed(name) != ""
	case point:
		return pointFields[strings.ToLower(name)] != ""
	}
	return false
}

// storesField tells a field that an object has by this name from one that is an alias, or is computed.
func (c *compiler) storesField(v value, name string) bool {
	o, isObject := v.(object)
	return isObject && slices.ContainsFunc(o.sources, func(s source) bool {
		found, ok := c.findField(s.collection, name)
		return ok && strings.EqualFold(found.key, s.prefix+name)
	})
}

// field returns the field that x names, of a value that is not a list.
func (c *compiler) field(x *lang.Expr, v value) number {
	name := x.Text
	switch v := v.(type) {
	case object:
		if n, ok := c.storedField(x.Pos, v, name); ok {
			return n
		}
		for _, s := range v.sources {
			if _, ok := c.findField(s.collection, name); !ok && measureNamed(name) == "" {
				hint := lang.Suggest(name, c.fieldNames(object{[]source{s}}))
				panic(absent(x.Errorf("%s has no field %s (no branch %s%[2]s)%[4]s", s.collection, name, s.prefix, hint)))
			}
		}
	case point:
		if measure := pointFields[strings.ToLower(name)]; measure != "" {
			return real(c.graph.Measure(measure, v.node))
		}
		panic(x.Errorf("a closest approach has x, y, z, radius and distance, not %s", name))
	case tuple:
		if strings.EqualFold(name, "charge") {
			total := c.field(x, v.members[0]).node
			for _, member := range v.members[1:] {
				total = c.graph.Binary("+", total, c.field(x, member).node)
			}
			return real(total)
		}
	}
	if !isParticle(v) || measureNamed(name) == "" {
		panic(x.Errorf("%s has no field %s%s", v.describe(), name, lang.Suggest(name, c.fieldNames(v))))
	}
	return real(c.graph.Measure(measureNamed(name), c.momentum(x.Pos, v)))
}

// storedNames lists the fields that every source of an object has as a branch or a definition.
func (c *compiler) storedNames(o object) (names []string) {
	first := o.sources[0].collection
	for _, b := range c.tree.withPrefix(first.prefix) {
		names = append(names, b.Name[len(first.prefix):])
	}
	for _, d := range c.analysis.Fields {
		if !slices.Contains(names, d.Target.Text) {
			names = append(names, d.Target.Text)
		}
	}
	return slices.DeleteFunc(names, func(name string) bool {
		return slices.ContainsFunc(o.sources, func(s source) bool {
			found, ok := c.findField(s.collection, name)
			return !ok || found.branch != nil && !isTabular(found.branch)
		})
	})
}

func (c *compiler) fieldNames(v value) []string {
	if o, ok := v.(object); ok {
		return append(c.storedNames(o), columnar.Measures...)
	} else if isParticle(v) {
		return columnar.Measures
	}
	return nil
}
