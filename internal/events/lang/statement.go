package lang

import (
	"cmp"
	"maps"
	"slices"
	"strconv"
	"strings"
)

var (
	regionWords = []string{"define", "object", "cut", "weight", "hist", "skim", "emit"}
	globalWords = []string{"param", "units", "luminosity", "sample", "collection", "calibrate", "vary", "table", "region", "correction", "group", "friend", "fit"}
)

// Parse parses an analysis. Settings replace the values of its params. Any error is an *Error.
func Parse(source string, settings map[string]string) (_ *Analysis, err error) {
	defer Catch(&err)
	if len(source) > MaxSourceBytes {
		return nil, Pos{1, 1}.Errorf("an analysis may have at most %d MiB", MaxSourceBytes>>20)
	}
	p, a := newParser(source, 1), &Analysis{Collections: map[string]*Expr{}}
	for p.skipSeparators(); p.peek().kind != endOfText; p.skipSeparators() {
		p.global(a)
	}
	p.link(a)
	a.Outline, a.Certified = p.outline(), p.certified
	for _, name := range slices.Sorted(maps.Keys(settings)) {
		a.set(name, settings[name])
	}
	return a, nil
}

// Catch, when deferred, turns a panic with an *Error into an error.
func Catch(err *error) {
	if cause := recover(); cause != nil {
		mistake, ok := cause.(*Error)
		if !ok {
			panic(cause)
		}
		*err = mistake
	}
}

func newParser(source string, firstLine int) *parser {
	tokens, runes := scan(source, firstLine)
	return &parser{tokens: tokens, source: runes}
}

func (a *Analysis) set(name, value string) {
	var params []string
	for _, statement := range a.Body {
		if d, ok := statement.(*Define); ok && d.IsParam {
			if params = append(params, d.Name); d.Name == name {
				p := newParser(strings.ReplaceAll(value, "\n", " "), 0)
				d.Value = p.expression()
				p.skipSeparators()
				if p.peek().kind != endOfText {
					panic(p.unexpected("the end of the line"))
				}
				a.Certified = append(a.Certified, p.certified...)
				a.Outline += name + "=" + p.outline()
				return
			}
		}
	}
	panic(Pos{}.Errorf("the analysis has no param %s%s", name, Suggest(name, params)))
}

func (p *parser) outline() string {
	var out strings.Builder
	for i, t := range p.tokens {
		isPosition := i > 0 && p.tokens[i-1].is("[") || i > 1 && p.tokens[i-2].is("[")
		if t.kind != number || isPosition {
			out.WriteString(t.text)
		}
		out.WriteByte(byte(t.kind))
		if i == 0 || p.tokens[i-1].kind == endOfLine { // the indent says what a region holds
			out.WriteString(strconv.Itoa(t.Column))
		}
		if t.is("default") { // a warning may give its place
			out.WriteString(strconv.Itoa(t.Line))
		}
	}
	return out.String()
}

func (p *parser) atSeparator() bool { return p.peek().kind == endOfLine || p.peek().is(";") }

func (p *parser) skipSeparators() {
	for p.atSeparator() {
		p.take()
	}
}

func (p *parser) endStatement() {
	if !p.atSeparator() {
		panic(p.unexpected("the end of the line"))
	}
}

// within moves on to the next statement if that belongs to the block that header began.
func (p *parser) within(header token) bool {
	start := p.at
	p.skipSeparators()
	if t := p.peek(); t.kind != endOfText && t.Column > header.Column {
		return true
	}
	p.at = start
	return false
}

func (p *parser) global(a *Analysis) {
	switch t := p.peek(); {
	case t.is("define") && p.ahead(2).is("."):
		p.take()
		field := p.change()
		if field.Operator != "" {
			panic(t.Errorf("define gives a field its first value; to change one, write calibrate"))
		}
		for _, earlier := range a.Fields {
			if isSameField(earlier.Target, field.Target) {
				panic(t.Errorf("this field is already defined on line %d; to change it, write calibrate", earlier.Target.Line))
			}
		}
		a.Fields = append(a.Fields, field)
	case p.accept("param"):
		d := p.define(t)
		d.IsParam, a.Body = true, append(a.Body, d)
	case p.accept("units"):
		for more := true; more; more = p.accept(",") {
			a.Units = append(a.Units, &Expr{Pos: p.peek().Pos, Kind: Name, Text: p.name("a unit")})
		}
	case p.accept("luminosity"):
		p.accept("=")
		p.once(&a.Luminosity, t)
		if x := a.Luminosity; x.Kind == Binary && x.Text == "*" && isBarn(x.Args[1]) {
			panic(x.Args[1].Errorf("a luminosity is an inverse cross section; write %s^-1", x.Args[1].Text))
		}
	case p.accept("sample"):
		a.Samples = append(a.Samples, p.sample(t))
	case p.accept("collection"):
		name := p.name("the collection's name")
		p.expect("=")
		if earlier := a.Collections[name]; earlier != nil {
			panic(t.Errorf("the collection %s is already named on line %d", name, earlier.Line))
		}
		if a.Collections[name] = p.wildcard(); a.Collections[name] == nil {
			panic(p.unexpected("the start of branch names and a star, such as Jet_*"))
		}
	case p.accept("calibrate"):
		for more := true; more; more = p.accept(",") {
			a.Calibrations = append(a.Calibrations, p.change())
		}
	case p.accept("vary"):
		p.variations(a, t)
	case p.accept("group"):
		name := p.name("the group's name")
		p.expect("=")
		p.groups = append(p.groups, group{t.Pos, name, p.sampleNames()})
	case p.accept("friend"):
		a.Friends = append(a.Friends, p.friend(t))
	case p.accept("fit"):
		if a.Fit != nil {
			panic(t.Errorf("an analysis has one fit, and there is one on line %d", a.Fit.Line))
		}
		a.Fit = p.fit(t)
	case p.accept("correction"):
		a.Corrections = append(a.Corrections, p.correction(t))
	case p.accept("table"):
		a.Body = append(a.Body, p.table(t))
	case p.accept("region"):
		a.Body = append(a.Body, p.region(t))
	default:
		a.Body = append(a.Body, p.local())
	}
	p.endStatement()
}

// once parses the value of a setting that a second value would replace unseen.
func (p *parser) once(setting **Expr, keyword token) {
	if *setting != nil {
		panic(keyword.Errorf("%s is already given on line %d; keep one", keyword.text, (*setting).Line))
	}
	*setting = p.expression()
}

func isSameField(a, b *Expr) bool {
	return a.Kind == Field && b.Kind == Field && strings.EqualFold(a.Text, b.Text) && a.Args[0].Text == b.Args[0].Text
}

// local parses a statement that may stand in a region.
func (p *parser) local() Statement {
	t := p.take()
	switch {
	case t.is("define") && p.ahead(1).is("."):
		panic(t.Errorf("a field belongs to the whole analysis; define it outside the region, without indenting"))
	case t.is("define", "object"):
		return p.define(t)
	case t.is("cut"):
		label := ""
		if p.ahead(1).is(":") {
			label = p.take().text
			p.take()
		}
		start := p.at
		condition := p.expression()
		return &Cut{t.Pos, cmp.Or(label, p.since(start)), condition}
	case t.is("weight"):
		p.accept("=")
		return &Weight{t.Pos, p.expression()}
	case t.is("hist"):
		return p.hist(t)
	case t.is("skim", "emit"):
		return p.output(t)
	case t.is(globalWords...):
		panic(t.Errorf("%s applies to the whole analysis; write it outside the region, without indenting", t))
	}
	hint := Suggest(t.text, slices.Concat(regionWords, globalWords))
	if t.is("+", "-", "*", "/") && !p.peek().is("/", "*") {
		hint = "; to go on from the line above, end that with the operator"
	}
	panic(t.Errorf("a line starts with a word such as define, cut or hist, not %s%s", t, cmp.Or(hint, "; a comment starts with #")))
}

func (p *parser) define(t token) *Define {
	d := &Define{Pos: t.Pos, Name: p.name("a name")}
	if p.accept("(") {
		d.Parameters = p.names(")")
	}
	p.expect("=")
	d.Value = p.expression()
	return d
}

func (p *parser) change() (c Change) {
	c.Target = p.postfix()
	if !p.peek().is("=", "+=", "-=", "*=", "/=") {
		panic(p.unexpected("=, +=, -=, *= or /="))
	}
	c.Operator = strings.TrimSuffix(p.take().text, "=")
	c.Value = p.expression()
	return c
}

func (p *parser) correction(t token) *Correction {
	c := &Correction{Pos: t.Pos, Name: p.name("the correction's name")}
	p.expect("=")
	c.File = p.text(`a path in quotes, such as "muons.json.gz"`)
	c.Key = p.text("the name that it has in the file, in quotes")
	c.Errors = p.accept("errors")
	return c
}

func (p *parser) table(t token) *Table {
	table := &Table{Pos: t.Pos, Name: p.name("the table's name")}
	p.expect("(")
	for more := true; more; more = p.accept(",") {
		table.Axes = append(table.Axes, p.item().Value)
	}
	p.expect(")")
	p.expect("=")
	table.Values = p.expression()
	return table
}

func (p *parser) region(header token) *Region {
	r := &Region{Pos: header.Pos, Name: p.name("the region's name")}
	if p.accept("from") {
		r.From = p.name("the name of an earlier region")
	}
	p.expect(":")
	for p.within(header) {
		r.Body = append(r.Body, p.local())
		p.endStatement()
	}
	if len(r.Body) == 0 {
		panic(header.Errorf("region %s is empty; indent the lines that belong to it", r.Name))
	}
	return r
}

func (p *parser) hist(t token) *Hist {
	h := &Hist{Pos: t.Pos, Name: p.name("the histogram's name")}
	p.expect("(")
	h.Binning = p.arguments(")")
	if p.peek().kind == text {
		h.Title = p.take().text
	}
	p.expect("=")
	for more := true; more; more = p.accept(",") {
		h.Values = append(h.Values, p.item())
	}
	if p.accept("weight") {
		h.Weight = p.expression()
	}
	return h
}

func (p *parser) output(t token) *Output {
	o := &Output{Pos: t.Pos}
	if t.is("skim") {
		o.File = p.text(`a file name in quotes, such as "selected.root"`)
		p.expect(":")
		p.within(t)
	}
	for more := true; more; more = p.accept(",") {
		if pattern := p.wildcard(); pattern != nil {
			o.Items = append(o.Items, Item{Source: pattern.Text + "*", Value: pattern})
		} else {
			o.Items = append(o.Items, p.item())
		}
	}
	return o
}
