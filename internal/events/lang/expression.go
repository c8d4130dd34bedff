package lang

import (
	"math/big"
	"slices"
	"strings"
)

// Units gives the size of each unit in GeV, mm or pb.
var Units = map[string]float64{
	"keV": 1e-6, "MeV": 1e-3, "GeV": 1, "TeV": 1e3, "um": 1e-3, "mm": 1, "cm": 10, "metre": 1e3, "fb": 1e-3, "pb": 1, "nb": 1e3,
}

type parser struct {
	tokens []token
	source []rune
	at     int
	terms  int // nesting so far in this expression, with each chained operator as a level
	copies int // of expressions, made for families

	certified, mentioned []*Expr // paths of lists of runs, and names of samples
	groups               []group
}

func (p *parser) peek() token { return p.ahead(0) }

func (p *parser) ahead(n int) token { return p.tokens[min(max(p.at+n, 0), len(p.tokens)-1)] }

func (p *parser) take() token {
	t := p.peek()
	p.at = min(p.at+1, len(p.tokens)-1)
	return t
}

func (p *parser) accept(options ...string) bool {
	if !p.peek().is(options...) {
		return false
	}
	p.take()
	return true
}

func (p *parser) unexpected(wanted string) *Error {
	t := p.peek()
	if hint := p.hint(); hint != "" {
		return t.Errorf("expected %s, found %s; %s", wanted, t, hint)
	}
	return t.Errorf("expected %s, found %s", wanted, t)
}

func (p *parser) expect(what string) {
	if !p.accept(what) {
		panic(p.unexpected(`"` + what + `"`))
	}
}

func (p *parser) name(of string) string {
	if t := p.peek(); t.kind != quotedName && (t.kind != word || t.is(joiningWords...)) || t.text == "" {
		panic(p.unexpected(of))
	}
	return p.take().text
}

func (p *parser) text(of string) string {
	if p.peek().kind != text || p.peek().text == "" {
		panic(p.unexpected(of))
	}
	return p.take().text
}

func (p *parser) node(at token, kind Kind, args ...*Expr) *Expr {
	return &Expr{Pos: at.Pos, Kind: kind, Text: strings.ToLower(at.text), Args: args}
}

// deeper counts a level of nesting, which lasts until the enclosing expression ends.
func (p *parser) deeper() {
	if p.terms++; p.terms > MaxNesting {
		panic(p.peek().Errorf("this expression has more than %d terms or levels; split it with define", MaxNesting))
	}
}

// expression parses the loosest level. The levels below it bind ever tighter.
func (p *parser) expression() *Expr {
	defer func(terms int) { p.terms = terms }(p.terms)
	p.deeper()
	e := p.selection()
	if t := p.peek(); p.accept("for") {
		if !p.atBinding() {
			panic(p.unexpected(`"name in list"`))
		}
		e = p.node(t, For, e, p.selection())
	}
	p.refuseMembership(e)
	return e
}

// atBinding looks ahead for "x in" or "(a, b) in".
func (p *parser) atBinding() bool {
	n := 1
	if p.peek().is("(") {
		for p.ahead(n).kind == word && p.ahead(n+1).is(",") {
			n += 2
		}
		return n > 1 && p.ahead(n+1).is(")") && p.ahead(n+2).is("in")
	}
	return p.peek().kind == word && p.ahead(n).is("in")
}

func (p *parser) names(closer string) (names []string) {
	for more := true; more; more = p.accept(",") {
		if t := p.peek(); t.text != "_" && slices.Contains(names, t.text) {
			panic(t.Errorf("the name %s is here twice", t.text))
		}
		names = append(names, p.name("a name"))
	}
	p.expect(closer)
	return names
}

func (p *parser) selection() *Expr {
	var e *Expr
	if t := p.peek(); p.atBinding() {
		e = p.node(t, Binding)
		if p.accept("(") {
			e.Names = p.names(")")
		} else {
			e.Names = []string{p.name("a name")}
		}
		p.expect("in")
		e.Args = []*Expr{p.or()}
	} else {
		e = p.or()
	}
	return p.chain(e, p.or, "where", "except")
}

func (p *parser) chain(left *Expr, operand func() *Expr, operators ...string) *Expr {
	for t := p.peek(); p.accept(operators...); t = p.peek() {
		p.deeper()
		left = p.node(t, Binary, left, operand())
	}
	return left
}

func (p *parser) or() *Expr      { return p.chain(p.and(), p.and, "or") }
func (p *parser) and() *Expr     { return p.chain(p.not(), p.not, "and") }
func (p *parser) sum() *Expr     { return p.chain(p.product(), p.product, "+", "-") }
func (p *parser) product() *Expr { return p.chain(p.fallback(), p.fallback, "*", "/", "%") }

// fallback refuses "a * 2 default 0", whose default would never apply.
func (p *parser) fallback() *Expr {
	isOperand := p.ahead(-1).is("+", "-", "*", "/", "%")
	left := p.signed()
	if t := p.peek(); t.is("default") && isOperand && left.IsLiteral() {
		panic(t.Errorf(`default applies to the number just before it, which is never missing; write brackets, as in "(a * 2) default 0"`))
	}
	return p.chain(left, p.signed, "default")
}

func (p *parser) not() *Expr {
	if t := p.peek(); p.accept("not") {
		p.deeper()
		return p.node(t, Unary, p.not())
	}
	return p.comparison()
}

// comparison reads "a < b < c" as "a < b and b < c".
func (p *parser) comparison() *Expr {
	left := p.sum()
	all := left
	var operators []token
	for t, first := p.peek(), true; p.accept("<", "<=", ">", ">=", "==", "!="); t, first = p.peek(), false {
		operators = append(operators, t)
		refuseComparedConditions(operators)
		p.deeper()
		right := p.sum()
		if one := p.node(t, Binary, left, right); first {
			all = one
		} else {
			all = &Expr{Pos: t.Pos, Kind: Binary, Text: "and", Args: []*Expr{all, one}}
		}
		left = right
	}
	return all
}

// signed parses a power and its unit. In "10^3 GeV^2" each exponent belongs to what it follows.
func (p *parser) signed() *Expr {
	p.accept("+")
	if t := p.peek(); p.accept("-") {
		p.deeper()
		return p.node(t, Unary, p.signed())
	}
	e := p.power()
	if t := p.peek(); p.ahead(-1).kind == number && t.kind == word && IsUnit(t.text) != "" {
		return &Expr{Pos: e.Pos, Kind: Binary, Text: "*", Args: []*Expr{e, p.unit()}}
	}
	return e
}

func (p *parser) power() *Expr { return p.chain(p.postfix(), p.exponent, "^") }

func (p *parser) exponent() *Expr {
	p.accept("+")
	if t := p.peek(); p.accept("-") {
		p.deeper()
		return p.node(t, Unary, p.exponent())
	}
	return p.power()
}

// unit parses a unit and its power. Plain text writes an inverse cross section as "fb-1".
func (p *parser) unit() *Expr {
	t := p.take()
	unit := &Expr{Pos: t.Pos, Kind: Unit, Text: IsUnit(t.text)}
	if isBarn(unit) && p.peek().is("-") && p.ahead(1).text == "1" && p.ahead(1).start == t.end+1 {
		return &Expr{Pos: t.Pos, Kind: Binary, Text: "^", Args: []*Expr{unit, p.exponent()}}
	}
	return p.chain(unit, p.exponent, "^")
}

func isBarn(x *Expr) bool { return x.Kind == Unit && strings.HasSuffix(x.Text, "b") }

// literal keeps all digits of a whole number.
func literal(t token) *Expr {
	e := &Expr{Pos: t.Pos, Kind: Number, Number: t.value}
	if exact, ok := new(big.Int).SetString(strings.ReplaceAll(t.text, "_", ""), 10); ok {
		rounded, _ := big.NewFloat(t.value).Int(nil)
		e.Low, _ = exact.Sub(exact, rounded).Float64()
	}
	return e
}

func (p *parser) postfix() *Expr {
	e := p.primary()
	for {
		switch t := p.peek(); {
		case p.accept("."):
			if e = p.node(p.peek(), Field, e); p.peek().kind != word && p.peek().kind != quotedName {
				panic(p.unexpected("the name of a field"))
			}
			e.Text = p.take().text
		case p.accept("["):
			e = p.node(t, Index, e, p.expression())
			p.expect("]")
		default:
			return e
		}
		p.deeper()
	}
}

func (p *parser) primary() *Expr {
	switch t := p.peek(); {
	case t.kind == number:
		return literal(p.take())
	case t.kind == text:
		return &Expr{Pos: p.take().Pos, Kind: String, Text: t.text}
	case p.accept("("):
		e := p.expression()
		p.expect(")")
		return e
	case p.accept("["):
		return p.node(t, List, p.arguments("]")...)
	case p.accept("if"):
		condition := p.expression()
		p.expect("then")
		then := p.expression()
		p.expect("else")
		p.deeper()
		return p.node(t, If, condition, then, p.or())
	}
	e := &Expr{Pos: p.peek().Pos, Kind: Name, Quoted: p.peek().kind == quotedName}
	e.Text = p.name("a value")
	if p.accept("(") {
		e.Kind, e.Args = Call, p.arguments(")")
	}
	if strings.EqualFold(e.Text, "certified") && len(e.Args) > 0 && e.Args[0].Kind == String {
		p.certified = append(p.certified, e.Args[0])
	}
	return e
}

func (p *parser) arguments(closer string) (args []*Expr) {
	for !p.peek().is(closer) {
		if args = append(args, p.expression()); !p.accept(",", ";") {
			break
		}
	}
	p.expect(closer)
	return args
}

// IsUnit returns the proper spelling of a unit in any letter case, or "" if name is none.
func IsUnit(name string) string {
	for unit := range Units {
		if strings.EqualFold(unit, name) {
			return unit
		}
	}
	return ""
}

// wildcard parses "Jet_*", "jets.*" or "*" if that is what comes next.
func (p *parser) wildcard() *Expr {
	n, prefix := 0, ""
	for ; slices.Contains([]tokenKind{word, quotedName}, p.ahead(n).kind) || p.ahead(n).is("."); n++ {
		prefix += p.ahead(n).text
	}
	if p.ahead(n).kind != star {
		return nil
	}
	e := &Expr{Pos: p.peek().Pos, Kind: Wildcard, Text: prefix}
	p.at += n + 1
	return e
}

// item parses "expression" or "name = expression".
func (p *parser) item() (item Item) {
	if p.ahead(1).is("=") {
		item.Name = p.name("a name")
		p.take()
	}
	start := p.at
	item.Value = p.expression()
	item.Source = p.since(start)
	return item
}

// since returns the text of the tokens from start on, on one line and without comments.
func (p *parser) since(start int) string {
	var out strings.Builder
	for i, t := range p.tokens[start:p.at] {
		if i > 0 && t.start > p.tokens[start+i-1].end {
			out.WriteByte(' ')
		}
		out.WriteString(string(p.source[t.start:t.end]))
	}
	return out.String()
}
