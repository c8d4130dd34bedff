package compile

import (
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/terasweep/terasweep/internal/events/columnar"
	"github.com/terasweep/terasweep/internal/events/lang"
	"github.com/terasweep/terasweep/internal/format/correction"
	"github.com/terasweep/terasweep/internal/format/root"
)

const many = 64

// MaxKey is the most branches that tell events apart.
const MaxKey = 4

// A signature is the least and the most arguments of a function, and the method that computes it.
type signature struct {
	least, most int
	family      family
}

type family int

const (
	ofNumbers family = iota
	ofParticles
	ofLists
	ofEvents
)

var signatures = map[string]signature{
	"atan2": {2, 2, ofNumbers}, "hypot": {2, 2, ofNumbers}, "pow": {2, 2, ofNumbers}, "bit": {2, 2, ofNumbers},
	"exists": {1, 1, ofNumbers},

	"dr": {1, 2, ofParticles}, "dphi": {1, 2, ofParticles}, "deta": {1, 2, ofParticles}, "mt": {1, 2, ofParticles},
	"approach": {1, 2, ofParticles}, "p4": {1, many, ofParticles}, "charge": {1, many, ofParticles},
	"ptetaphim": {4, 4, ofParticles}, "ptetaphie": {4, 4, ofParticles}, "pxpypzm": {4, 4, ofParticles}, "pxpypze": {4, 4, ofParticles},

	"count": {1, 1, ofLists}, "sum": {1, 2, ofLists}, "prod": {1, 2, ofLists}, "mean": {1, 2, ofLists},
	"any": {1, 2, ofLists}, "all": {1, 2, ofLists}, "min": {1, many, ofLists}, "max": {1, many, ofLists},
	"argmin": {2, 2, ofLists}, "argmax": {2, 2, ofLists}, "sort": {1, 2, ofLists}, "first": {2, 2, ofLists},
	"concat": {1, many, ofLists}, "combinations": {2, 2, ofLists}, "product": {2, 2, ofLists}, "flatten": {1, 1, ofLists},

	"certified": {3, 3, ofEvents}, "unique": {1, MaxKey, ofEvents}, "in_sample": {1, many, ofEvents},
	"random_uniform": {2, many, ofEvents}, "random_normal": {2, many, ofEvents},
}

func signatureOf(name string) (signature, bool) {
	if columnar.Functions[name] != nil {
		return signature{1, 1, ofNumbers}, true
	}
	if measureNamed(name) != "" {
		return signature{1, many, ofParticles}, true
	}
	s, ok := signatures[name]
	return s, ok
}

func checkArguments(x *lang.Expr, least, most int) {
	if n := len(x.Args); n < least || n > most {
		wanted := strconv.Itoa(least)
		if most > least {
			wanted += " to " + strconv.Itoa(most)
		}
		panic(x.Errorf("%s takes %s arguments, not %d", x.Text, wanted, n))
	}
}

func (c *compiler) call(x *lang.Expr, e env) value {
	if v := c.callDefined(x, e); v != nil {
		return v
	}
	name := strings.ToLower(x.Text)
	s, ok := signatureOf(name)
	if !ok {
		known := slices.Concat(slices.Collect(maps.Keys(signatures)), slices.Collect(maps.Keys(columnar.Functions)),
			slices.Collect(maps.Keys(c.defines)), slices.Collect(maps.Keys(c.tables)), slices.Collect(maps.Keys(c.corrections)), columnar.Measures)
		panic(x.Errorf("there is no function %s%s", x.Text, lang.SuggestFunction(x.Text, known)))
	}
	checkArguments(x, s.least, s.most)
	if s.family == ofEvents {
		return c.eventFunction(x, name, e)
	}
	if s.family == ofLists {
		return c.listFunction(x, name, e)
	}
	return c.each(x.Pos, e.frame, c.arguments(x, e), func(f *frame, args []value) value {
		if s.family == ofParticles {
			return c.physics(x, name, f, args)
		}
		return c.mathematics(x, name, args)
	})
}

// callDefined calls one of the analysis's own functions, tables or corrections, or returns nil if x names none.
func (c *compiler) callDefined(x *lang.Expr, e env) value {
	d, inner := c.defines[x.Text], env{frame: e.frame}
	for b := e.scope; b != nil; b = b.next {
		if b.name == x.Text && b.function != nil {
			d, inner.scope = b.function, b.next
			break
		}
	}
	if d != nil && d.Parameters != nil {
		checkArguments(x, len(d.Parameters), len(d.Parameters))
		for i, arg := range c.arguments(x, e) {
			inner = inner.with(d.Parameters[i], arg)
		}
		if c.underway[d] {
			panic(x.Errorf("%s calls itself", d.Name))
		}
		return c.define(d, inner)
	}
	if k := c.corrections[x.Text]; k != nil {
		return c.correct(x, c.lookups.Corrections[k], e)
	}
	if c.tables[x.Text] == nil {
		return nil
	}
	table := c.table(c.tables[x.Text])
	checkArguments(x, len(table.Inputs), len(table.Inputs))
	return c.correct(x, table, e)
}

func (c *compiler) mathematics(x *lang.Expr, name string, args []value) value {
	if name == "exists" {
		return condition(c.exists(x.Pos, args[0]))
	}
	a := c.asNumber(x.Args[0].Pos, args[0])
	if len(args) == 1 {
		return c.function(name, a)
	}
	for i, arg := range args[1:] {
		a = c.functionOfTwo(name, a, c.asNumber(x.Args[i+1].Pos, arg))
	}
	return a
}

func (c *compiler) listFunction(x *lang.Expr, name string, e env) value {
	g := c.graph
	switch {
	case name == "concat":
		args := c.arguments(x, e)
		all := c.asList(x.Pos, e.frame, args[0])
		for _, arg := range args[1:] {
			all = c.concat(x.Pos, all, c.asList(x.Pos, e.frame, arg))
		}
		return all
	case (name == "min" || name == "max") && len(x.Args) > 1 && !c.isKeyed(x, e):
		return c.each(x.Pos, e.frame, c.arguments(x, e), func(_ *frame, args []value) value { return c.mathematics(x, name, args) })
	}
	l := c.list(x.Args[0], e)
	switch name {
	case "first":
		limit := c.take(c.number(x.Args[1], e), g.Owners(l.rows)).(number)
		return c.rearranged(l, g.Keep(l.rows, g.Binary("<", g.Position(l.rows), limit.node)))
	case "combinations":
		k := c.fixed(x.Args[1], e)
		if k < 2 || k > columnar.MaxCombination || k != float64(int(k)) {
			panic(x.Args[1].Errorf("a combination has 2 to %d members", columnar.MaxCombination))
		}
		return c.tuples(g.Combinations(l.rows, int(k)), slices.Repeat([]list{l}, int(k))...)
	case "product":
		other := c.list(x.Args[1], e)
		return c.tuples(g.Product(l.rows, other.rows), l, other)
	case "flatten":
		inner := c.asList(x.Pos, c.inside(e.frame, l.rows), l.item)
		return c.rearranged(inner, g.Flatten(inner.rows))
	}
	key, at := l.item, x.Args[len(x.Args)-1].Pos
	if len(x.Args) == 2 {
		// ROOT's Sum(v, 0) and awkward's sum(v, -1) would come to something else here.
		if _, ofNumbers := l.item.(number); ofNumbers && x.Args[1].IsLiteral() {
			panic(at.Errorf("the second argument of %s is computed for each item, and is no axis or first value; leave it out", x.Text))
		}
		key = c.spread(c.ofItem(x.Args[1], c.enter(x.Pos, e, l)), l.rows)
	}
	return c.reduction(at, name, l, key)
}

// isKeyed tells max(jets, pt) from max(a, b).
func (c *compiler) isKeyed(x *lang.Expr, e env) bool {
	switch first := c.expression(x.Args[0], e).(type) {
	case list:
		_, ofNumbers := first.item.(number)
		return len(x.Args) == 2 && (!ofNumbers || first.names != nil)
	case tuple:
		return len(x.Args) == 2
	}
	return false
}

func (c *compiler) tuples(rows *node, lists ...list) list {
	members := make([]value, len(lists))
	for i, l := range lists {
		members[i] = c.take(l.item, c.graph.Member(rows, i))
	}
	return list{rows: rows, item: tuple{members}}
}

// reduction computes a function of a list, given the key of each item.
func (c *compiler) reduction(at lang.Pos, name string, l list, key value) value {
	g := c.graph
	howMany := func(test *node) *node { return g.Sum(l.rows, g.Binary(">", test, g.Constant(0))) }
	switch name {
	case "count":
		if n, ok := key.(number); ok && n.stored == root.Bool {
			return whole(howMany(n.node))
		}
		return whole(g.Count(l.rows))
	case "any":
		return condition(g.Binary(">", howMany(c.asCondition(at, key)), g.Constant(0)))
	case "all":
		return condition(g.Binary("==", howMany(c.asCondition(at, key)), g.Count(l.rows)))
	case "sum":
		if isParticle(key) {
			return c.sumOfMomenta(at, list{rows: l.rows, item: key})
		}
	}
	n := c.asNumber(at, key)
	switch name {
	case "sum":
		return c.sum(l.rows, n)
	case "prod":
		return real(g.Multiply(l.rows, n.node))
	case "mean":
		return real(g.Binary("/", g.Sum(l.rows, n.node), g.Count(l.rows)))
	case "sort":
		return c.sorted(l, n)
	}
	if strings.HasPrefix(name, "arg") {
		key = l.item
	}
	return c.take(key, c.extreme(name, l.rows, n))
}

// table builds a table once, so that every variation has the same one.
func (c *compiler) table(t *lang.Table) *correction.Correction {
	if c.builtTables[t] != nil {
		return c.builtTables[t]
	}
	if len(t.Axes) > 4 || c.underway[t] {
		panic(t.Errorf("a table has at most four axes, and cannot refer to itself"))
	}
	c.underway[t] = true
	defer delete(c.underway, t)
	e := env{frame: c.events}
	var edges [][]float64
	var values []float64
	for _, axis := range t.Axes {
		edges = append(edges, c.edges(axis, e))
	}
	var read func(x *lang.Expr, axes [][]float64)
	read = func(x *lang.Expr, axes [][]float64) {
		if len(axes) == 0 {
			values = append(values, c.fixed(x, e))
			return
		}
		if bins := len(axes[0]) - 1; x.Kind != lang.List || len(x.Args) != bins {
			panic(x.Errorf("expected a list of %d in square brackets, one for each bin; write decimals with a point", bins))
		}
		for _, item := range x.Args {
			read(item, axes[1:])
		}
	}
	read(t.Values, edges)
	c.builtTables[t] = correction.Table(t.Name, edges, values)
	return c.builtTables[t]
}

// writtenOut returns what a name is defined as, and the env of that definition. Anything else stands for itself.
func (c *compiler) writtenOut(x *lang.Expr, e env) (*lang.Expr, env) {
	if x.Kind != lang.Name {
		return x, e
	}
	d, where := c.defines[x.Text], env{frame: c.events}
	for b := e.scope; b != nil; b = b.next {
		if b.name == x.Text && b.definition != nil {
			d, where = b.definition, env{b.frame, b.next}
			break
		}
	}
	if d == nil || d.Parameters != nil || c.changedNames[d] != nil {
		return x, e
	}
	return d.Value, where
}

func (c *compiler) isEdges(x *lang.Expr, e env) bool {
	x, _ = c.writtenOut(x, e)
	return x.Kind == lang.List
}

func (c *compiler) edges(x *lang.Expr, e env) (edges []float64) {
	if x, e = c.writtenOut(x, e); x.Kind != lang.List || len(x.Args) < 2 {
		panic(x.Errorf("expected the edges of the bins, such as [20, 30, 50]"))
	}
	for i, item := range x.Args {
		if edges = append(edges, c.fixed(item, e)); i > 0 && edges[i] <= edges[i-1] {
			panic(item.Errorf("each edge must be above the one before; write decimals with a point"))
		}
	}
	return edges
}
