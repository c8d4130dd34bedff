package lang

import (
	"slices"
	"strconv"
)

// How the members of a family combine into one uncertainty.
const (
	Hessian  = "hessian"  // their shifts, added in quadrature
	Replicas = "replicas" // their standard deviation
	Envelope = "envelope" // the largest shift each way
)

// variations parses "name [family] [for samples] [label]: change, ... [; label: change, ...]", on one line or as a block.
func (p *parser) variations(a *Analysis, header token) {
	name := p.name("the variation's name")
	if p.accept("(") {
		p.family(a, header, name)
		return
	}
	only := p.only()
	if p.accept(":") {
		p.within(header)
	} else if !p.ahead(1).is(":") {
		panic(p.unexpected(`":", or a label such as "up:"`))
	}
	var all []Variation
	for more := true; more; more = p.accept(",") || p.atSeparator() && p.within(header) {
		if t := p.peek(); p.ahead(1).is(":") {
			all = append(all, Variation{Pos: t.Pos, Name: name + "_" + p.name("a label such as up"), Only: only})
			p.take()
			p.within(header)
		} else if len(all) == 0 {
			all = append(all, Variation{Pos: header.Pos, Name: name, Only: only})
		}
		last := &all[len(all)-1]
		last.Changes = append(last.Changes, p.change())
	}
	a.Variations = append(a.Variations, all...)
}

// family parses the rest of "name(i = 1 to 100) [rule] [for samples]: change, ...".
func (p *parser) family(a *Analysis, header token, name string) {
	index := p.name("a name for the member's number")
	p.expect("=")
	first := p.whole()
	p.expect("to")
	last := p.whole()
	p.expect(")")
	if last < first || len(a.Variations)+last-first >= MaxVariations {
		panic(header.Errorf("a family counts upwards, and an analysis may have at most %d variations", MaxVariations))
	}
	f := Family{Pos: header.Pos, Name: name, Rule: Hessian, First: len(a.Variations)}
	for _, rule := range []string{Hessian, Replicas, Envelope} {
		if p.accept(rule) {
			f.Rule = rule
		}
	}
	only := p.only()
	p.expect(":")
	p.within(header)
	var changes []Change
	for more := true; more; more = p.accept(",") || p.atSeparator() && p.within(header) {
		changes = append(changes, p.change())
	}
	for i := first; i <= last; i++ {
		member := Variation{Pos: header.Pos, Name: name + "_" + strconv.Itoa(i), Only: only}
		for _, c := range changes {
			member.Changes = append(member.Changes, Change{c.Target, c.Operator, p.substituted(c.Value, index, i)})
		}
		a.Variations = append(a.Variations, member)
	}
	f.End = len(a.Variations)
	a.Families = append(a.Families, f)
}

func (p *parser) whole() int {
	n, err := strconv.ParseUint(p.peek().text, 10, 31)
	if p.peek().kind != number || err != nil {
		panic(p.unexpected("a whole number"))
	}
	p.take()
	return int(n)
}

// substituted returns a copy of an expression with a number in place of a name.
func (p *parser) substituted(x *Expr, name string, value int) *Expr {
	if p.copies++; p.copies > MaxSourceBytes/4 {
		panic(x.Errorf("the analysis is too large with its families written out"))
	}
	if x.Kind == Name && x.Text == name && !x.Quoted {
		return &Expr{Pos: x.Pos, Kind: Number, Number: float64(value)}
	}
	own := *x
	own.Args = nil
	for _, arg := range x.Args {
		own.Args = append(own.Args, p.substituted(arg, name, value))
	}
	return &own
}

// only parses "for a, b" if that comes next.
func (p *parser) only() []*Expr {
	if !p.accept("for") {
		return nil
	}
	return p.sampleNames()
}

func (p *parser) sampleNames() (names []*Expr) {
	for more := true; more; more = p.accept(",") {
		names = append(names, p.sampleName())
	}
	return names
}

func (p *parser) sampleName() *Expr {
	name := &Expr{Pos: p.peek().Pos, Kind: Name, Text: p.name("the name of a sample or group")}
	p.mentioned = append(p.mentioned, name)
	return name
}

func (p *parser) sample(t token) Sample {
	s := Sample{Pos: t.Pos, Name: p.name("the sample's name")}
	p.expect("=")
	for more := true; more; more = p.accept(",") {
		s.Patterns = append(s.Patterns, p.text(`a pattern of file names in quotes, such as "ttbar*.root"`))
	}
	for !p.atSeparator() {
		switch t := p.peek(); {
		case p.accept("data"):
			s.IsData = true
		case p.accept("xsec"):
			p.once(&s.CrossSection, t)
		case p.accept("sumw"):
			p.once(&s.SumW, t)
		case p.accept("scale"):
			p.once(&s.Scale, t)
		case s.Replaces == nil && p.accept("replaces"):
			s.Replaces = p.sampleName()
			p.expect("in")
			s.Variation = p.name("the name of a variation")
		default:
			panic(p.unexpected("data, xsec, sumw, scale or replaces"))
		}
	}
	return s
}

func (p *parser) friend(t token) Friend {
	f := Friend{Pos: t.Pos, Tree: p.text(`the name of a tree in quotes`)}
	if p.accept("in") {
		f.File = p.text(`a path in quotes, such as "{dir}/friends/{name}"`)
	}
	f.Only = p.only()
	return f
}

func (p *parser) fit(t token) *Fit {
	f := &Fit{Pos: t.Pos, Signal: p.sampleName()}
	p.expect("in")
	for more := true; more; more = p.accept(",") {
		f.Hists = append(f.Hists, &Expr{Pos: p.peek().Pos, Kind: Name, Text: p.name("the name of a histogram")})
	}
	return f
}

// link ties together the lines that name samples, wherever they stand.
func (p *parser) link(a *Analysis) {
	for _, g := range p.groups {
		a.join(g)
	}
	for _, name := range p.mentioned {
		a.RequireSample(name)
	}
	for _, v := range a.Variations {
		for _, name := range v.Only {
			if slices.ContainsFunc(a.Samples, func(s Sample) bool { return s.IsData && s.Is(name) }) {
				panic(name.Errorf("%s is data, which is never varied", name.Text))
			}
		}
	}
	for _, s := range a.Samples {
		if s.Replaces == nil {
			continue
		}
		if s.IsData || slices.ContainsFunc(a.Samples, func(other Sample) bool { return other.Is(s.Replaces) && (other.IsData || other.Replaces != nil) }) {
			panic(s.Replaces.Errorf("only simulation replaces simulation, and a replacement cannot be replaced"))
		}
		if !slices.ContainsFunc(a.Variations, func(v Variation) bool { return v.Name == s.Variation }) {
			a.Variations = append(a.Variations, Variation{Pos: s.Pos, Name: s.Variation})
		}
	}
	if a.Fit != nil && !slices.ContainsFunc(a.Samples, func(s Sample) bool { return s.Process() == a.Fit.Signal.Text && !s.IsData && s.Replaces == nil }) {
		panic(a.Fit.Signal.Errorf("the signal of a fit is a group of simulation, or a simulated sample that is in none"))
	}
}

type group struct {
	Pos
	name    string
	members []*Expr
}

func (a *Analysis) join(g group) {
	if slices.ContainsFunc(a.Samples, func(s Sample) bool { return s.Name == g.name || s.Group == g.name }) {
		panic(g.Errorf("there is already a sample or group %s", g.name))
	}
	var first *Sample
	for _, member := range g.members {
		a.RequireSample(member)
		i := slices.IndexFunc(a.Samples, func(s Sample) bool { return s.Name == member.Text })
		if i < 0 || a.Samples[i].Group != "" || a.Samples[i].Replaces != nil {
			panic(member.Errorf("a group is made of samples that are in no other group, and replace none"))
		}
		s := &a.Samples[i]
		if s.Group = g.name; first == nil {
			first = s
		}
		if s.IsData != first.IsData {
			panic(member.Errorf("a group is all data or all simulation"))
		}
	}
}

// RequireSample panics with an *Error unless a sample or group has the name.
func (a *Analysis) RequireSample(name *Expr) {
	var names []string
	for _, s := range a.Samples {
		if names = append(names, s.Name, s.Process()); s.Is(name) {
			return
		}
	}
	panic(name.Errorf("there is no sample or group %s%s", name.Text, Suggest(name.Text, names)))
}
