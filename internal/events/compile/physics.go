package compile

import (
	"slices"

	"github.com/terasweep/terasweep/internal/events/columnar"
	"github.com/terasweep/terasweep/internal/events/lang"
)

func isParticle(v value) bool {
	switch v := v.(type) {
	case object, vector:
		return true
	case tuple:
		return !slices.ContainsFunc(v.members, func(member value) bool { return !isParticle(member) })
	}
	return false
}

// momentum returns the four-momentum of a particle, or the sum over a combination.
func (c *compiler) momentum(at lang.Pos, v value) (total *node) {
	switch v := v.(type) {
	case vector:
		return v.node
	case object:
		return c.fromSources(v, func(k *collection) *node { return c.momenta(at, k) })
	case tuple:
		total = c.momentum(at, v.members[0])
		for _, member := range v.members[1:] {
			total = c.graph.AddVectors(total, c.momentum(at, member))
		}
		return total
	}
	panic(at.Errorf("expected a particle or a four-vector, found %s", v.describe()))
}

func (c *compiler) fromSources(o object, column func(*collection) *node) (gathered *node) {
	for _, s := range o.sources {
		gathered = c.graph.Gather(column(s.collection), s.index, gathered)
	}
	return gathered
}

// fieldsOf returns a function that gives a collection's field, or nil if it has none of that name.
func (c *compiler) fieldsOf(at lang.Pos, k *collection) func(name string) *node {
	return func(name string) *node {
		if found, ok := c.findField(k, name); ok {
			return c.column(at, k, found).node
		}
		return nil
	}
}

// momenta builds a collection's four-momenta from whichever fields it has. With no eta or pz they
// are transverse, and with no mass or energy they are massless.
func (c *compiler) momenta(at lang.Pos, k *collection) *node {
	g, field := c.graph, c.fieldsOf(at, k)
	orZero := func(n *node) *node {
		if n == nil {
			return g.Constant(0)
		}
		return n
	}
	fourth, is := field("mass"), columnar.Mass
	if fourth == nil && field("energy") != nil {
		fourth, is = field("energy"), columnar.Energy
	}
	switch {
	case field("pt") != nil && field("phi") != nil && (field("eta") != nil || field("pz") == nil):
		return g.Polar(field("pt"), orZero(field("eta")), field("phi"), orZero(fourth), is)
	case field("px") != nil && field("py") != nil:
		return g.Cartesian(field("px"), field("py"), orZero(field("pz")), orZero(fourth), is)
	case field("qOverP") != nil && field("theta") != nil && field("phi") != nil:
		pt := g.Binary("/", g.Unary("sin", field("theta")), g.Unary("abs", field("qOverP")))
		return g.Polar(pt, c.pseudorapidity(field("theta")), field("phi"), orZero(fourth), is)
	}
	panic(at.Errorf("%s has no momentum: that takes the fields pt, eta and phi, or px, py and pz; add them with define %[1]s.pt = ...", k))
}

func (c *compiler) pseudorapidity(theta *node) *node {
	g := c.graph
	return g.Unary("-", g.Unary("log", g.Unary("tan", g.Binary("/", theta, g.Constant(2)))))
}

// origins returns a point on each track of a collection.
func (c *compiler) origins(at lang.Pos, k *collection) *node {
	g, field := c.graph, c.fieldsOf(at, k)
	for _, prefix := range []string{"", "v"} {
		// ATLAS tracks have both a perigee and vx, vy and vz, which there are the beam spot.
		if x, y, z := field(prefix+"x"), field(prefix+"y"), field(prefix+"z"); x != nil && y != nil && z != nil && (prefix == "" || field("d0") == nil) {
			return g.Cartesian(x, y, z, g.Constant(0), columnar.Energy)
		}
	}
	if d0, z0, phi := field("d0"), field("z0"), field("phi"); d0 != nil && z0 != nil && phi != nil {
		x, y := g.Binary("*", g.Unary("-", d0), g.Unary("sin", phi)), g.Binary("*", d0, g.Unary("cos", phi))
		return g.Cartesian(x, y, z0, g.Constant(0), columnar.Energy)
	}
	panic(at.Errorf("%s has no position: that takes the fields x, y and z, or d0, z0 and phi", k))
}

// two returns the two particles of a call, given apart or as a pair.
func two(x *lang.Expr, args []value) (a, b value) {
	if pair, ok := args[0].(tuple); ok && len(args) == 1 {
		args = pair.members
	}
	if len(args) != 2 {
		panic(x.Errorf("%s takes two particles, or one pair", x.Text))
	}
	return args[0], args[1]
}

func (c *compiler) measure(at lang.Pos, name string, v value) *node {
	return c.field(&lang.Expr{Pos: at, Text: name}, v).node
}

// difference is that of an angle of two particles, or of two numbers.
func (c *compiler) difference(x *lang.Expr, angle string, args []value) *node {
	a, b := two(x, args)
	of := func(v value) *node {
		if n, ok := v.(number); ok {
			return n.node
		}
		return c.measure(x.Pos, angle, v)
	}
	return c.graph.Binary(map[string]string{"eta": "-", "phi": "dphi"}[angle], of(a), of(b))
}

// physics computes a function of particles. A measure of several is that of their sum.
func (c *compiler) physics(x *lang.Expr, name string, f *frame, args []value) value {
	g := c.graph
	switch name {
	case "dphi":
		return real(c.difference(x, "phi", args))
	case "deta":
		return real(c.difference(x, "eta", args))
	case "dr":
		a, b := two(x, args)
		if !isParticle(a) || !isParticle(b) {
			panic(x.Errorf("dR takes two particles"))
		}
		return real(g.Binary("hypot", c.difference(x, "eta", args), c.difference(x, "phi", args)))
	case "mt":
		a, b := two(x, args)
		product := g.Binary("*", g.Binary("*", g.Constant(2), c.measure(x.Pos, "pt", a)), c.measure(x.Pos, "pt", b))
		angle, zero := g.Binary("-", c.measure(x.Pos, "phi", a), c.measure(x.Pos, "phi", b)), g.Constant(0)
		opening := g.Measure("px", g.Polar(g.Constant(1), zero, g.Spread(angle, f.rows), zero, columnar.Mass)) // a faster cosine
		return real(g.Unary("sqrt", g.Binary("*", product, g.Binary("-", g.Constant(1), opening))))
	case "approach":
		a, b := two(x, args)
		origin := func(v value) *node {
			track, ok := v.(object)
			if !ok {
				panic(x.Errorf("approach takes two tracks, not %s", v.describe()))
			}
			return c.fromSources(track, func(k *collection) *node { return c.origins(x.Pos, k) })
		}
		return point{g.Approach(origin(a), c.momentum(x.Pos, a), origin(b), c.momentum(x.Pos, b))}
	case "p4":
		return vector{c.momentum(x.Pos, tuple{args})}
	case "ptetaphim", "ptetaphie", "pxpypzm", "pxpypze":
		var n [4]*node
		for i := range n {
			n[i] = g.Spread(c.asNumber(x.Args[i].Pos, args[i]).node, f.rows)
		}
		is := map[byte]columnar.Fourth{'m': columnar.Mass, 'e': columnar.Energy}[name[len(name)-1]]
		if name[1] == 't' {
			return vector{g.Polar(n[0], n[1], n[2], n[3], is)}
		}
		return vector{g.Cartesian(n[0], n[1], n[2], n[3], is)}
	}
	if len(args) == 1 {
		return c.field(x, args[0])
	}
	return c.field(x, tuple{args})
}

// sumOfMomenta adds the four-momenta of a list.
func (c *compiler) sumOfMomenta(at lang.Pos, l list) vector {
	g, momenta := c.graph, c.momentum(at, l.item)
	sum := func(component string) *node { return g.Sum(l.rows, g.Measure(component, momenta)) }
	return vector{g.Cartesian(sum("px"), sum("py"), sum("pz"), sum("energy"), columnar.Energy)}
}
