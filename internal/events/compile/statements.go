package compile

import "github.com/terasweep/terasweep/internal/events/lang"

// normalise works out the sample's scale, from uncalibrated values.
func (c *compiler) normalise() {
	s, e, p := c.sample, env{frame: c.events}, c.program
	if s.Scale != nil {
		p.Scale = c.fixed(s.Scale, e)
	}
	if s.CrossSection == nil {
		if s.SumW != nil {
			panic(s.Errorf("sumw goes with xsec"))
		}
		return
	}
	if c.analysis.Luminosity == nil || s.IsData {
		panic(s.Errorf(`xsec is for a simulated sample, and needs a line such as "luminosity 10 / fb"`))
	}
	p.Scale *= c.fixed(s.CrossSection, e) * c.fixed(c.analysis.Luminosity, e)
	sumW := s.SumW
	if sumW == nil {
		sumW = c.generatorWeight()
	}
	each := c.graph.Constant(1)
	if sumW != nil {
		each = c.number(sumW, e).node
	}
	if total, isGiven := each.Value(); !isGiven || s.SumW == nil {
		p.SumW = c.graph.Spread(each, c.graph.Events)
	} else if p.Scale /= total; total == 0 {
		panic(sumW.Errorf("the sum of weights cannot be 0"))
	}
}

// generatorWeight is the first weight of the analysis, if no cut comes before it.
func (c *compiler) generatorWeight() *lang.Expr {
	for _, statement := range c.analysis.Body {
		switch statement := statement.(type) {
		case *lang.Weight:
			return statement.Factor
		case *lang.Cut:
			return nil
		}
	}
	return nil
}

func (c *compiler) weigh(s selection, operator string, factor *lang.Expr) selection {
	if c.sample.IsData {
		return s
	}
	weight := c.number(factor, s.env).node
	if before := c.weightOf(s, s.frame); before != nil {
		weight = c.graph.Binary(operator, before, weight)
	} else if operator == "/" {
		weight = c.graph.Binary("/", c.graph.Constant(1), weight)
	}
	s.weight = &binding{value: real(c.graph.Spread(weight, s.rows)), frame: s.frame}
	return s
}

// weightOf returns the weight of each row of f, or nil if all are 1.
func (c *compiler) weightOf(s selection, f *frame) *node {
	if s.weight == nil {
		return nil
	}
	return c.lift(s.weight.value, s.weight.frame, f).(number).node
}

// block compiles statements in order. A step of the cutflow is counted just before the next cut, or
// at the end, so that it has the weights that follow its own cut.
func (c *compiler) block(statements []lang.Statement, s selection, isTop bool) selection {
	open := -1 // the step that is yet to be counted
	begin := func(label string) {
		if open = len(c.pass.Counts); c.isNominal() {
			c.program.Steps = append(c.program.Steps, Step{s.region, label})
		}
		c.pass.Counts = append(c.pass.Counts, Count{})
	}
	count := func() {
		if open >= 0 {
			c.pass.Counts[open] = Count{s.rows, c.weightOf(s, s.frame)}
		}
	}
	if isTop {
		begin("all events")
	}
	for _, statement := range statements {
		switch x := statement.(type) {
		case *lang.Define:
			if x.Parameters != nil {
				s.scope = &binding{name: x.Name, function: x, next: s.scope}
			} else {
				s.env = s.with(x.Name, c.define(x, s.env))
			}
		case *lang.Table:
			c.table(x)
		case *lang.Cut:
			count()
			kept := c.graph.Keep(s.rows, c.condition(x.Condition, s.env))
			s.frame = &frame{kept, s.frame, kept}
			begin(x.Label)
		case *lang.Weight:
			s = c.weigh(s, "*", x.Factor)
		case *lang.Hist:
			c.histogram(x, s)
		case *lang.Output:
			c.output(x, s)
		case *lang.Region:
			c.region(x, s)
		}
	}
	count()
	return s
}

func (c *compiler) region(r *lang.Region, s selection) {
	if _, ok := c.regions[r.Name]; ok {
		panic(r.Errorf("there is already a region %s", r.Name))
	}
	if r.From != "" {
		var ok bool
		if s, ok = c.regions[r.From]; !ok {
			panic(r.Errorf("there is no region %s above this one", r.From))
		}
	}
	s.region = r.Name
	c.regions[r.Name] = c.block(r.Body, s, false)
}
