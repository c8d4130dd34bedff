package shell

import (
	"strconv"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// guarded runs arithmetic whose errors fail a command without ending the line, and reports whether there was none.
func (sh *shell) guarded(body func()) (ok bool) {
	defer func() {
		switch reason := recover().(type) {
		case nil, abandoned:
		default:
			panic(reason)
		}
	}()
	body()
	return true
}

// arithmeticStatus is the status of ((...)) or let.
func (sh *shell) arithmeticStatus(expressions ...syntax.ArithmExpr) int {
	var last int64
	valid := sh.guarded(func() {
		for _, expression := range expressions {
			last = sh.arithmetic(expression)
		}
	})
	return statusOf(valid && last != 0)
}

func (sh *shell) arithmetic(expression syntax.ArithmExpr) int64 {
	switch e := expression.(type) {
	case *syntax.Word:
		return sh.arithmeticText(sh.literal(e))
	case *syntax.ParenArithm:
		return sh.arithmetic(e.X)
	case *syntax.UnaryArithm:
		return sh.unary(e)
	case *syntax.BinaryArithm:
		return sh.binary(e)
	}
	return 0
}

// arithmeticText evaluates a number, a variable's name or a whole expression.
func (sh *shell) arithmeticText(text string) int64 {
	text = strings.TrimSpace(text)
	if text == "" {
		return 0
	}
	if n, ok := parseInteger(text); ok {
		return n
	}
	if text[0] >= '0' && text[0] <= '9' && syntax.ValidName("_"+text) {
		sh.abandon("%s: value too great for base (error token is %q)", text, text)
	}
	defer sh.nest(sh.script)()
	if syntax.ValidName(text) {
		value, ok := sh.lookup(text).at("0")
		if !ok && sh.option["nounset"] {
			sh.die("%s: unbound variable", text)
		}
		return sh.arithmeticText(value)
	}
	expression := sh.parseArithmetic(text)
	if word, ok := expression.(*syntax.Word); ok && word.Lit() != "" {
		sh.abandon("%s: syntax error in expression", text)
	}
	return sh.arithmetic(expression)
}

func (sh *shell) parseArithmetic(text string) syntax.ArithmExpr {
	expression, err := syntax.NewParser().Arithmetic(&shallowReader{text: text})
	if err != nil || expression == nil || int(expression.End().Offset()) < len(strings.TrimSpace(text)) {
		sh.abandon("%s: syntax error in expression", text)
	}
	return expression
}

// parseInteger reads a decimal, octal, hexadecimal or base#digits constant.
func parseInteger(text string) (int64, bool) {
	base := 10
	if prefix, digits, ok := strings.Cut(text, "#"); ok {
		base, _ = strconv.Atoi(prefix)
		text = digits
	} else if strings.HasPrefix(text, "0x") || strings.HasPrefix(text, "0X") {
		base, text = 16, text[2:]
	} else if strings.HasPrefix(text, "0") {
		base = 8
	}
	n, err := strconv.ParseUint(text, max(base, 1), 64)
	return int64(n), err == nil
}

// target returns the variable and key that an expression assigns to.
func (sh *shell) target(expression syntax.ArithmExpr) (name, key string) {
	word, ok := expression.(*syntax.Word)
	if !ok {
		sh.abandon("attempted assignment to non-variable")
	}
	if p, ok := word.Parts[0].(*syntax.ParamExp); ok && p.Index != nil && !p.Dollar.IsValid() {
		return p.Param.Value, sh.key(p.Param.Value, p.Index)
	}
	return sh.element(sh.literal(word))
}

// update changes the variable that an expression names, and returns its old and new values.
func (sh *shell) update(expression syntax.ArithmExpr, op string, operand int64) (before, after int64) {
	name, key := sh.target(expression)
	after = operand
	if op != "" {
		text, _ := sh.lookup(name).at(key)
		before = sh.arithmeticText(text)
		after = sh.apply(op, before, operand)
	}
	sh.setAt(name, key, strconv.FormatInt(after, 10), false)
	return before, after
}

func (sh *shell) unary(e *syntax.UnaryArithm) int64 {
	switch e.Op {
	case syntax.Inc, syntax.Dec:
		before, after := sh.update(e.X, e.Op.String()[:1], 1)
		if e.Post {
			return before
		}
		return after
	case syntax.Not:
		return truth(sh.arithmetic(e.X) == 0)
	case syntax.BitNegation:
		return ^sh.arithmetic(e.X)
	case syntax.Minus:
		return -sh.arithmetic(e.X)
	}
	return sh.arithmetic(e.X)
}

func (sh *shell) binary(e *syntax.BinaryArithm) int64 {
	switch op := e.Op.String(); op {
	case "=", "+=", "-=", "*=", "/=", "%=", "&=", "|=", "^=", "<<=", ">>=":
		_, after := sh.update(e.X, op[:len(op)-1], sh.arithmetic(e.Y))
		return after
	case "&&":
		return truth(sh.arithmetic(e.X) != 0 && sh.arithmetic(e.Y) != 0)
	case "||":
		return truth(sh.arithmetic(e.X) != 0 || sh.arithmetic(e.Y) != 0)
	case "?":
		branches := e.Y.(*syntax.BinaryArithm)
		if sh.arithmetic(e.X) != 0 {
			return sh.arithmetic(branches.X)
		}
		return sh.arithmetic(branches.Y)
	default:
		return sh.apply(op, sh.arithmetic(e.X), sh.arithmetic(e.Y))
	}
}

func (sh *shell) apply(op string, x, y int64) int64 {
	if y == 0 && (op == "/" || op == "%") {
		sh.abandon("division by 0")
	}
	switch op {
	case "+":
		return x + y
	case "-":
		return x - y
	case "*":
		return x * y
	case "/":
		return x / y
	case "%":
		return x % y
	case "**":
		if y < 0 {
			sh.abandon("exponent less than 0")
		}
		power := int64(1)
		for ; y > 0; x, y = x*x, y/2 {
			if y%2 == 1 {
				power *= x
			}
		}
		return power
	case "<<":
		return x << (y & 63)
	case ">>":
		return x >> (y & 63)
	case "&":
		return x & y
	case "|":
		return x | y
	case "^":
		return x ^ y
	case ",":
		return y
	}
	return truth(compare(op, x, y))
}

func compare(op string, x, y int64) bool {
	switch op {
	case "==", "-eq":
		return x == y
	case "!=", "-ne":
		return x != y
	case "<", "-lt":
		return x < y
	case "<=", "-le":
		return x <= y
	case ">", "-gt":
		return x > y
	}
	return x >= y
}

func truth(b bool) int64 { return int64(1 - statusOf(b)) }
