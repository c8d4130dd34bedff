package lang

import "strings"

// Habits from C++ and Python get a hint where they do not parse, and are refused where they would mean something else.

const (
	howToChoose         = `to choose, write "if condition then a else b"`
	howToTestMembership = `"in" names the items of a list for "where", "for" or a key; to test a value, write "any(x == [11, 13])"`
)

// hint says how to write what the next token would mean in C++ or Python, or is empty.
func (p *parser) hint() string {
	switch before, t, after := p.ahead(-1), p.peek(), p.ahead(1); {
	case t.is(",") && before.kind == number && after.kind == number:
		return "write decimals with a point"
	case t.is("="):
		return "to compare, write =="
	case t.is("if"):
		return howToChoose
	case t.is("in"):
		return howToTestMembership
	case t.is("/") && before.is("/"):
		return "a comment starts with #, and floor(a / b) divides whole numbers"
	case t.is(":") && (before.is(":") || after.is(":")), t.is("(") && p.ahead(-2).is("."):
		return "a function has no prefix and comes first, as in abs(x) or count(Jet)"
	case t.is(":") && (before.is("[") || p.ahead(-2).is("[")):
		return "there are no slices; write jets[0] or first(jets, 2)"
	}
	return ""
}

// refuseMembership stops Python's "x in [11, 13]", which here would be the list itself. It lets names pass that a key,
// a "where" or an "except" goes on to use.
func (p *parser) refuseMembership(e *Expr) {
	if e.Kind != Binding || e.Args[0].Kind != List {
		return
	}
	hasKey := p.peek().is(",", ";")
	isSelected := p.peek().is(")") && p.ahead(1).is("where", "except")
	if !hasKey && !isSelected {
		panic(e.Errorf("%s", howToTestMembership))
	}
}

// refuseComparedConditions stops a chain that ends like "a > 0 == b > 0", which C++ reads as two conditions.
func refuseComparedConditions(operators []token) {
	isEquality := func(back int) bool { return operators[len(operators)-back].is("==", "!=") }
	if len(operators) >= 3 && !isEquality(3) && isEquality(2) && !isEquality(1) {
		panic(operators[len(operators)-2].Errorf(`comparisons chain; to compare two conditions, write "(a > 0) == (b > 0)", and otherwise "and"`))
	}
}

// otherNames are what ROOT, awkward and Python call the functions.
var otherNames = map[string]string{
	"len": "count", "size": "count", "num": "count", "length": "count", "take": "first", "concatenate": "concat", "cartesian": "product",
	"deltar": "dR", "deltaphi": "dphi", "deltaeta": "deta", "invariantmass": "mass", "ln": "log", "power": "pow",
}

// SuggestFunction is Suggest for a function, which may be known by another name.
func SuggestFunction(name string, candidates []string) string {
	if own, ok := otherNames[strings.ReplaceAll(strings.ToLower(name), "_", "")]; ok {
		return "; did you mean " + own + "?"
	}
	return Suggest(name, candidates)
}
