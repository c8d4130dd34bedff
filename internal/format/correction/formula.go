package correction

import (
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"gonum.org/v1/gonum/floats"
)

// A term is a part of a formula. It is a function of its arguments, or else an input, a parameter or a number.
type term struct {
	name             string // of an operator
	unary            func(x float64) float64
	binary           func(x, y float64) float64
	args             []*term
	input, parameter int // -1 if it is none
	number           float64
}

// An expression is a parsed formula, which many bins share.
type expression struct {
	*term
	count int // of the parameters that it needs
}

type formula struct {
	expression
	parameters []float64
}

func (f *formula) evaluate(e *evaluation, rows []int32, out []float64) {
	for i, v := range f.values(e, rows, func(number int, values []float64) { fill(values, f.parameters[number]) }) {
		out[rows[i]] = v
	}
}

func fill(values []float64, v float64) {
	for i := range values {
		values[i] = v
	}
}

// values leaves a term's value for each of the rows on the stack. parameter gives the values of a parameter.
func (t *term) values(e *evaluation, rows []int32, parameter func(number int, values []float64)) []float64 {
	if len(t.args) == 0 {
		values := e.floats.push(len(rows))
		switch {
		case t.input >= 0:
			e.pick(values, t.input, rows)
		case t.parameter >= 0:
			parameter(t.parameter, values)
		default:
			fill(values, t.number)
		}
		return values
	}
	values := t.args[0].values(e, rows, parameter)
	if t.unary != nil {
		for i, x := range values {
			values[i] = t.unary(x)
		}
		return values
	}
	switch others := t.args[1].values(e, rows, parameter); t.name {
	case "+":
		floats.Add(values, others)
	case "-":
		floats.Sub(values, others)
	case "*":
		floats.Mul(values, others)
	case "/":
		floats.Div(values, others)
	default:
		for i, y := range others {
			values[i] = t.binary(values[i], y)
		}
	}
	e.floats.used -= len(rows)
	return values
}

func truth(b bool) float64 {
	if b {
		return 1
	}
	return 0
}

var (
	unaries = map[string]func(float64) float64{
		"log": math.Log, "log10": math.Log10, "exp": math.Exp, "erf": math.Erf, "sqrt": math.Sqrt, "abs": math.Abs,
		"cos": math.Cos, "sin": math.Sin, "tan": math.Tan, "acos": math.Acos, "asin": math.Asin, "atan": math.Atan,
		"cosh": math.Cosh, "sinh": math.Sinh, "tanh": math.Tanh, "acosh": math.Acosh, "asinh": math.Asinh, "atanh": math.Atanh,
	}
	binaries = map[string]func(x, y float64) float64{
		"atan2": math.Atan2, "pow": math.Pow, "^": math.Pow,
		// As in C++, these keep their first argument if either is NaN.
		"max": func(x, y float64) float64 { return [2]float64{x, y}[int(truth(x < y))] },
		"min": func(x, y float64) float64 { return [2]float64{x, y}[int(truth(y < x))] },
		"+":   func(x, y float64) float64 { return x + y },
		"-":   func(x, y float64) float64 { return x - y },
		"*":   func(x, y float64) float64 { return x * y },
		"/":   func(x, y float64) float64 { return x / y },
		"==":  func(x, y float64) float64 { return truth(x == y) },
		"!=":  func(x, y float64) float64 { return truth(x != y) },
		"<":   func(x, y float64) float64 { return truth(x < y) },
		"<=":  func(x, y float64) float64 { return truth(x <= y) },
		">":   func(x, y float64) float64 { return truth(x > y) },
		">=":  func(x, y float64) float64 { return truth(x >= y) },
		"&&":  func(x, y float64) float64 { return truth(x != 0 && y != 0) },
		"||":  func(x, y float64) float64 { return truth(x != 0 || y != 0) },
	}
	precedences = map[string]int{"||": 1, "&&": 2, "==": 3, "!=": 3, "<": 4, "<=": 4, ">": 4, ">=": 4, "+": 5, "-": 5, "*": 6, "/": 6, "^": 7}
)

const tokenPattern = `(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?|x?\[\s*\d+\s*\]|\w+|[<>=!]=|&&|\|\||\S`

// A formulaParser reads the part of ROOT's TFormula that correctionlib does.
type formulaParser struct {
	tokens            []string
	variables         []int
	parameters, depth int
}

func parseFormula(tokenizer *regexp.Regexp, text string, variables []int) expression {
	if len(text) > MaxFormulaBytes {
		refusef("a formula has over %d bytes", MaxFormulaBytes)
	}
	p := formulaParser{tokens: append(tokenizer.FindAllString(text, -1), ""), variables: variables}
	t := p.binary(1)
	p.expect("")
	return expression{t, p.parameters}
}

func (p *formulaParser) take() string {
	token := p.tokens[0]
	if token != "" {
		p.tokens = p.tokens[1:]
	}
	return token
}

func (p *formulaParser) expect(wanted string) {
	if token := p.take(); token != wanted {
		refusef("a formula has %s where %s should be", describe(token), describe(wanted))
	}
}

func describe(token string) string {
	if token == "" {
		return "its end"
	}
	return fmt.Sprintf("%.40q", token)
}

// binary parses operators of at least the given precedence.
func (p *formulaParser) binary(least int) *term {
	if p.depth++; p.depth > MaxNesting {
		refusef("a formula is nested over %d deep", MaxNesting)
	}
	left := p.atom()
	for precedences[p.tokens[0]] >= least {
		operator := p.take()
		tighter := precedences[operator] + 1
		if operator == "^" { // which groups from the right
			tighter--
		}
		left = &term{name: operator, binary: binaries[operator], args: []*term{left, p.binary(tighter)}}
	}
	p.depth--
	return left
}

// atom takes a minus sign with it, so that -x^2 is (-x)^2, as in correctionlib.
func (p *formulaParser) atom() *term {
	token := p.take()
	if token != "-" {
		return p.unsigned(token)
	}
	return &term{unary: func(x float64) float64 { return -x }, args: []*term{p.unsigned(p.take())}}
}

func (p *formulaParser) unsigned(token string) *term {
	t := &term{input: -1, parameter: -1}
	inBrackets, _ := strconv.ParseUint(strings.Trim(token, "x[] \t"), 10, 16) // too large a number gives the largest
	variable := slices.Index([]string{"x", "y", "z", "t"}, token)
	if strings.HasPrefix(token, "x[") {
		variable = int(inBrackets)
	}
	var err error
	switch {
	case token == "(":
		t = p.binary(1)
		p.expect(")")
	case variable >= len(p.variables):
		refusef("a formula uses %s, and has %d variables", token, len(p.variables))
	case variable >= 0:
		t.input = p.variables[variable]
	case len(token) > 1 && token[0] == '[':
		t.parameter = int(inBrackets)
		p.parameters = max(p.parameters, t.parameter+1)
	case unaries[token] != nil || binaries[token] != nil && precedences[token] == 0:
		p.expect("(")
		t = &term{unary: unaries[token], binary: binaries[token], args: []*term{p.binary(1)}}
		if t.binary != nil {
			p.expect(",")
			t.args = append(t.args, p.binary(1))
		}
		p.expect(")")
	default:
		if t.number, err = strconv.ParseFloat(token, 64); err != nil {
			refusef("a formula has %s where a value should be", describe(token))
		}
	}
	return t
}
