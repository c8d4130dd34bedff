package compile

import (
	"slices"
	"strings"

	"github.com/terasweep/terasweep/internal/events/columnar"
	"github.com/terasweep/terasweep/internal/events/lang"
	"github.com/terasweep/terasweep/internal/format/correction"
	"github.com/terasweep/terasweep/internal/format/root"
)

// Lookups are what the files that an analysis names hold.
type Lookups struct {
	Corrections map[*lang.Correction]*correction.Correction
	Certified   map[string]correction.Certified // by the path as written
}

// Repeats is a column that no file has: it tells the events whose key an earlier event has.
var Repeats = &root.Branch{Name: "\x00repeats", Type: root.Bool}

// A guard is a condition under which the expression at hand is used, as in a side of an "if".
// Elsewhere, it is no error that a correction has no value.
type guard struct {
	condition value
	holds     bool
}

func (c *compiler) guarded(x *lang.Expr, e env, g guard) value {
	defer func(guards []guard) { c.guards = guards }(c.guards)
	c.guards = append(slices.Clip(c.guards), g)
	return c.expression(x, e)
}

// unguarded suspends the guards, for a value that other places share. It returns what restores them.
func (c *compiler) unguarded() (restore func()) {
	guards := c.guards
	c.guards = nil
	return func() { c.guards = guards }
}

// needed tells for each row of f whether all guards hold. It is nil if there are none.
func (c *compiler) needed(f *frame) (all *node) {
	for _, g := range c.guards {
		v := g.condition
		for l, isList := v.(list); isList; l, isList = v.(list) {
			v = l.item
		}
		n, isNumber := v.(number)
		outer := f
		for isNumber && n.Rows != nil && outer != nil && outer.rows != n.Rows {
			outer = outer.outer
		}
		if !isNumber || outer == nil || n.stored > root.Uint64 {
			continue
		}
		holds := c.asCondition(lang.Pos{}, c.lift(n, outer, f))
		if !g.holds {
			holds = c.graph.Unary("not", holds)
		}
		if all != nil {
			holds = c.graph.Binary("and", all, holds)
		}
		all = holds
	}
	return all
}

// A correctionCall takes what is needed, and then the High and Low of each input.
type correctionCall struct {
	*correction.Correction
	strings string // those that each input chooses from, joined so that calls compare equal
}

const inputSeparator, stringSeparator = "\n", "\x00"

func (call correctionCall) Apply(out []float64, args [][]float64) error {
	columns := make([]correction.Column, 0, len(call.Inputs))
	for options := range strings.Lines(call.strings) {
		i := len(columns)
		column := correction.Column{Values: args[1+2*i], Low: args[2+2*i]}
		if call.Inputs[i].Type == correction.String {
			column.Strings = strings.Split(strings.TrimSuffix(options, inputSeparator), stringSeparator)
		}
		columns = append(columns, column)
	}
	return call.Evaluate(out, columns, args[0])
}

func (c *compiler) correct(x *lang.Expr, k *correction.Correction, e env) value {
	if len(x.Args) != len(k.Inputs) {
		var names []string
		for _, input := range k.Inputs {
			names = append(names, input.Name)
		}
		panic(x.Errorf("%s takes %d arguments (%s), not %d", x.Text, len(names), strings.Join(names, ", "), len(x.Args)))
	}
	return c.each(x.Pos, e.frame, c.arguments(x, e), func(f *frame, args []value) value {
		call, nodes := correctionCall{Correction: k}, []*node{c.needed(f)}
		for i, input := range k.Inputs {
			at := x.Args[i].Pos
			if input.Type == correction.String {
				s := c.asChoice(at, args[i], input)
				call.strings += strings.Join(s.options, stringSeparator)
				nodes = append(nodes, s.picked.node, nil)
			} else if n := c.asNumber(at, args[i]); input.Type == correction.Int && n.wholeBits() > 0 {
				nodes = append(nodes, n.node, n.low)
			} else {
				nodes = append(nodes, n.node, nil)
			}
			call.strings += inputSeparator
		}
		return real(c.graph.Apply(call, f.rows, nodes...))
	})
}

// asChoice takes a string branch for a choice among the keys of an input.
func (c *compiler) asChoice(at lang.Pos, v value, input correction.Input) choice {
	if s, ok := c.choiceOf(v); ok {
		return s
	}
	t, ok := v.(text)
	if !ok {
		panic(at.Errorf("the input %s is a string, such as %q, and not %s", input.Name, append(input.Keys, "a")[0], v.describe()))
	}
	g, s := c.graph, choice{options: []string{"another string"}}
	picked := g.Constant(0)
	for _, key := range slices.Compact(slices.Sorted(slices.Values(input.Keys))) {
		if !strings.ContainsAny(key, inputSeparator+stringSeparator) {
			picked = g.Binary("+", picked, g.Binary("*", c.equal(t, text{literal: key}), g.Constant(float64(len(s.options)))))
			s.options = append(s.options, key)
		}
	}
	s.picked = real(picked)
	return s
}

type certifiedCall struct {
	file    string
	lookups *Lookups
}

func (call certifiedCall) Apply(out []float64, args [][]float64) error {
	runs, blocks, list := args[0], args[1], call.lookups.Certified[call.file]
	for i := range out {
		switch {
		case i > 0 && runs[i] == runs[i-1] && blocks[i] == blocks[i-1]:
			out[i] = out[i-1]
		case list.Has(runs[i], blocks[i]):
			out[i] = 1
		default:
			out[i] = 0
		}
	}
	return nil
}

// eventFunction computes the functions that speak of an event as a whole.
func (c *compiler) eventFunction(x *lang.Expr, name string, e env) value {
	g := c.graph
	isSimulation := len(c.analysis.Samples) > 0 && !c.sample.IsData
	switch name {
	case "in_sample":
		for _, arg := range x.Args {
			c.analysis.RequireSample(arg)
		}
		return c.truth(slices.ContainsFunc(x.Args, c.sample.Is))
	case "certified":
		if x.Args[0].Kind != lang.String {
			panic(x.Args[0].Errorf(`expected the path of a list of runs in quotes, such as "golden.json"`))
		}
		if isSimulation {
			return c.truth(true)
		}
		return condition(g.Apply(certifiedCall{x.Args[0].Text, c.lookups}, e.rows, c.number(x.Args[1], e).node, c.number(x.Args[2], e).node))
	case "unique":
		if isSimulation {
			return c.truth(true)
		}
		c.noteKey(x)
		return c.lift(condition(g.Unary("not", g.Load(Repeats.Name, g.Events))), c.events, e.frame)
	}
	return c.each(x.Pos, e.frame, c.arguments(x, e), func(f *frame, args []value) value {
		var nodes []*node
		for i, arg := range args {
			n := c.asNumber(x.Args[i].Pos, arg)
			nodes = append(nodes, n.node, n.low)
		}
		if !slices.ContainsFunc(nodes, func(n *node) bool { return n != nil && n.Rows != nil }) {
			panic(x.Errorf("this would be the same number in every event; write %s(seed, run, event)", name))
		}
		return real(g.Apply(columnar.Random{IsNormal: name == "random_normal"}, f.rows, nodes...))
	})
}

func (c *compiler) isInSample(x *lang.Expr) bool {
	return x.Kind == lang.Call && strings.EqualFold(x.Text, "in_sample") && len(definitions(c.analysis.Body, x.Text)) == 0
}

func (c *compiler) truth(holds bool) number {
	if holds {
		return condition(c.graph.Constant(1))
	}
	return condition(c.graph.Constant(0))
}

// noteKey notes the branches that tell events apart.
func (c *compiler) noteKey(x *lang.Expr) {
	var key []string
	for _, arg := range x.Args {
		b := c.tree.find(dottedName(arg))
		if b == nil {
			c.expression(arg, env{frame: c.events}) // for its suggestion
		}
		if b == nil || !b.Type.IsInteger() || len(b.Levels) > 0 {
			panic(arg.Errorf("expected the name of a branch with one whole number for each event"))
		}
		key = append(key, b.Name)
	}
	if c.program.Key != nil && !slices.Equal(key, c.program.Key) {
		panic(x.Errorf("events are already told apart by %s", strings.Join(c.program.Key, ", ")))
	}
	c.program.Key = key
}
