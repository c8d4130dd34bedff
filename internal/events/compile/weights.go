package compile

import (
	"fmt"
	"slices"
	"strings"

	"github.com/terasweep/terasweep/internal/events/lang"
)

// What to do about a missing weight.
const (
	adviceForLine = `cut such events before that line, or write "(FACTOR) default 1"`
	adviceForAll  = `it applies to every event, before any cut, so write "(FACTOR) default 1"`
)

// weigh multiplies or divides the weight by a factor.
func (c *compiler) weigh(s selection, operator string, factor *lang.Expr, advice string) selection {
	if c.sample.IsData {
		c.requireUse(factor)
		if factor = c.partForData(factor); factor == nil {
			return s
		}
	}
	weight := c.number(factor, s.env).node
	if before := c.writtenWeight(s, s.frame); before != nil {
		weight = c.graph.Binary(operator, before, weight)
	} else if operator == "/" {
		weight = c.graph.Binary("/", c.graph.Constant(1), weight)
	}
	s.weight = &binding{value: real(c.finiteWeight(factor.Pos, c.graph.Spread(weight, s.rows), nil, advice)), frame: s.frame}
	s.hasGenerator = s.hasGenerator || c.generator.lines[factor]
	return s
}

// finiteWeight stops at an event without a weight, which would drop out of every yield. Rows in which
// the column value is missing need none.
func (c *compiler) finiteWeight(at lang.Pos, weight, value *node, advice string) *node {
	message := fmt.Sprintf("the weight on line %d is missing or not finite; %s", at.Line, advice)
	return c.graph.Finite(weight, value, message)
}

// writtenWeight returns what the lines so far give each row of f, or nil if that is 1.
func (c *compiler) writtenWeight(s selection, f *frame) *node {
	if s.weight == nil {
		return nil
	}
	return c.lift(s.weight.value, s.weight.frame, f).(number).node
}

// weightOf returns the weight of each row of f, or nil if all are 1. A sample that is divided by the
// sum of the generator's weights has them from its first line on.
func (c *compiler) weightOf(s selection, f *frame) *node {
	weight := c.writtenWeight(s, f)
	if s.hasGenerator || c.generator.weight == nil || c.sample.CrossSection == nil {
		return weight
	}
	return c.times(weight, c.lift(real(c.generator.weight), c.events, f).(number).node)
}

// times takes a nil weight for 1.
func (c *compiler) times(weight, factor *node) *node {
	if weight == nil {
		return factor
	}
	return c.graph.Binary("*", weight, factor)
}

// partForData returns the factors of a weight that speak of is_data or name the sample, or nil. The rest is for simulation.
func (c *compiler) partForData(x *lang.Expr) *lang.Expr {
	c.step(x.Pos)
	namesSample := func(x *lang.Expr) bool { return c.isInSample(x) && slices.ContainsFunc(x.Args, c.sample.Is) }
	if !c.mentions(x, "is_data") && !c.has(x, namesSample) {
		return nil
	}
	if d := c.definitionOf(x); d != nil && d == c.defines[x.Text] && !c.underway[d] {
		c.underway[d] = true
		defer delete(c.underway, d)
		return c.partForData(d.Value)
	}
	if x.Kind != lang.Binary || x.Text != "*" && x.Text != "/" {
		return x
	}
	product := &lang.Expr{Pos: x.Pos, Kind: lang.Binary, Text: x.Text}
	for _, arg := range x.Args {
		part := c.partForData(arg)
		if part == nil {
			part = &lang.Expr{Pos: arg.Pos, Kind: lang.Number, Number: 1}
		}
		product.Args = append(product.Args, part)
	}
	return product
}

// requireUse refuses a weight that no sample would get, unless it is plainly that of a generator.
func (c *compiler) requireUse(factor *lang.Expr) {
	hasSimulation := slices.ContainsFunc(c.analysis.Samples, func(s lang.Sample) bool { return !s.IsData })
	if !hasSimulation && !c.mentions(factor, "is_data", "in_sample") && !c.mentions(factor, generatorBranches...) {
		panic(factor.Errorf(`only simulation is weighted, and every sample is data; to weight data, write "if is_data then FACTOR else 1"`))
	}
}

// definitionOf returns the only definition of a name, in a region or not, or nil.
func (c *compiler) definitionOf(x *lang.Expr) *lang.Define {
	if found := definitions(c.analysis.Body, x.Text); x.Kind == lang.Name && len(found) == 1 && found[0].Parameters == nil {
		return found[0]
	}
	return nil
}

func definitions(statements []lang.Statement, name string) (found []*lang.Define) {
	for _, statement := range statements {
		switch x := statement.(type) {
		case *lang.Define:
			if x.Name == name {
				found = append(found, x)
			}
		case *lang.Region:
			found = append(found, definitions(x.Body, name)...)
		}
	}
	return found
}

// mentions reports whether an expression, or a definition that it uses, has one of the names.
func (c *compiler) mentions(x *lang.Expr, names ...string) bool {
	return c.has(x, func(x *lang.Expr) bool {
		return slices.ContainsFunc(names, func(name string) bool { return strings.EqualFold(name, x.Text) })
	})
}

// has reports whether an expression, or a definition that it uses, has a name or a call that is wanted.
func (c *compiler) has(x *lang.Expr, wanted func(*lang.Expr) bool) bool {
	seen := map[string]bool{}
	for pending := []*lang.Expr{x}; len(pending) > 0; pending = pending[1:] {
		x := pending[0]
		pending = append(pending, x.Args...)
		if x.Kind != lang.Name && x.Kind != lang.Call {
			continue
		}
		if wanted(x) {
			return true
		}
		if seen[x.Text] {
			continue
		}
		seen[x.Text] = true
		for _, d := range definitions(c.analysis.Body, x.Text) {
			pending = append(pending, d.Value)
		}
	}
	return false
}
