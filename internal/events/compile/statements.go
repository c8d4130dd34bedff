package compile

import "github.com/terasweep/terasweep/internal/events/lang"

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
			c.pass.Counts[open] = Count{s.rows, c.weightOf(s, s.frame), c.eventsOf(s.frame)}
		}
	}
	if isTop {
		begin("all events")
	}
	for _, statement := range statements {
		switch x := statement.(type) {
		case *lang.Define:
			s.env = c.bind(x, s.env)
		case *lang.Table:
			c.table(x)
		case *lang.Cut:
			count()
			passes := c.condition(x.Condition, s.env)
			if v, isConstant := passes.Value(); !isConstant || !(v > 0) {
				kept := c.graph.Keep(s.rows, passes)
				s.frame = &frame{kept, s.frame, kept}
			}
			begin(x.Label)
		case *lang.Weight:
			s = c.weigh(s, "*", x.Factor, adviceForLine)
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

func (c *compiler) bind(d *lang.Define, e env) env {
	if d.Parameters == nil {
		e = e.with(d.Name, c.define(d, e))
		e.scope.definition = d
		return e
	}
	e.scope = &binding{name: d.Name, function: d, next: e.scope}
	return e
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
