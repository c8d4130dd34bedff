package shell

import (
	"math/rand/v2"
	"strconv"
	"strings"
	"time"

	"mvdan.cc/sh/v3/syntax"
)

func (sh *shell) set(name, value string) { sh.setAt(name, "0", value, false) }

// changing returns a variable that is about to get a new value.
func (sh *shell) changing(name string) *variable {
	v := sh.writable(name)
	if v.readOnly {
		sh.abandon("%s: readonly variable", name)
	}
	if sh.option["allexport"] {
		v.exported, sh.env = true, nil
	}
	return v
}

func (sh *shell) setAt(name, key, value string, appending bool) {
	if len(value) > maxText {
		sh.die("%s: the value is longer than %d MiB", name, maxText>>20)
	}
	switch name {
	case "RANDOM":
		sh.random = rand.New(rand.NewPCG(uint64(sh.arithmeticText(value)), 0))
	case "SECONDS":
		sh.opts.Start = sh.host.Now(sh.line).Add(-time.Duration(sh.arithmeticText(value)) * time.Second)
	case "OPTIND":
		sh.optionAt = 0
	}
	old, _ := sh.table[name].at(key)
	if !appending {
		old = ""
	}
	if v := sh.table[name]; v != nil && v.integer {
		value = strconv.FormatInt(sh.arithmeticText(old)+sh.arithmeticText(value), 10)
	} else {
		value = old + value
	}
	v := sh.changing(name)
	v.array = v.array || key != "0"
	v.setAt(key, value)
}

func (sh *shell) setArray(name string, values []string) {
	v := sh.changing(name)
	v.values, v.indexes, v.array = values, nil, true
}

// key evaluates a subscript of the named array.
func (sh *shell) key(name string, index syntax.ArithmExpr) string {
	if index == nil {
		return "0"
	}
	v := sh.lookup(name)
	if v != nil && v.associative {
		return sh.subscriptText(index)
	}
	n := sh.arithmetic(index)
	if n < 0 {
		if n += int64(v.end()); n < 0 {
			sh.abandon("%s: bad array subscript", name)
		}
	}
	return strconv.FormatInt(n, 10)
}

// subscriptText undoes the parser's reading of a key such as 2005-01 as arithmetic.
func (sh *shell) subscriptText(index syntax.ArithmExpr) string {
	switch index := index.(type) {
	case *syntax.Word:
		return sh.literal(index)
	case *syntax.BinaryArithm:
		return sh.subscriptText(index.X) + index.Op.String() + sh.subscriptText(index.Y)
	case *syntax.UnaryArithm:
		return index.Op.String() + sh.subscriptText(index.X)
	}
	sh.needBash("this subscript")
	return ""
}

// element splits text such as name[3] into a name and a key.
func (sh *shell) element(text string) (name, key string) {
	name, subscript, ok := strings.Cut(strings.TrimSuffix(text, "]"), "[")
	if !ok {
		return name, "0"
	}
	return name, sh.key(name, sh.parseArithmetic(subscript))
}

func (sh *shell) assign(a *syntax.Assign) {
	if a.Array != nil {
		sh.assignArray(a)
		return
	}
	value := sh.assigned(a.Value)
	if sh.option["xtrace"] {
		sh.print(2, "+ "+a.Name.Value+"="+Join([]string{value})+"\n")
	}
	sh.setAt(a.Name.Value, sh.key(a.Name.Value, a.Index), value, a.Append)
}

func (sh *shell) assignArray(a *syntax.Assign) {
	name := a.Name.Value
	type element struct{ key, value string }
	var elements []element
	for _, e := range a.Array.Elems {
		if e.Index != nil {
			elements = append(elements, element{sh.key(name, e.Index), sh.assigned(e.Value)})
			continue
		}
		for _, field := range sh.fields(e.Value) {
			elements = append(elements, element{"", field})
		}
	}
	v := sh.changing(name)
	if v.array = true; !a.Append {
		v.values, v.indexes = nil, nil
		clear(v.entries)
	}
	next := v.end()
	for _, e := range elements {
		if e.key == "" {
			if v.associative {
				sh.needBash("a list of keys and values without brackets")
			}
			e.key = strconv.Itoa(next)
		}
		sh.setAt(name, e.key, e.value, false)
		next, _ = strconv.Atoi(e.key)
		next++
	}
}

const declareFlags = "aAgirx"

// declare is also local, export, readonly and typeset.
func (sh *shell) declare(variant string, args []*syntax.Assign) int {
	flags := map[string]string{"export": "gx", "readonly": "gr"}[variant]
	if variant == "local" && len(sh.callers) == 0 {
		return sh.fail(1, "local: can only be used in a function")
	}
	if len(args) == 0 {
		sh.needBash(variant + " without a name")
	}
	status := 0
	for _, arg := range args {
		if arg.Name != nil {
			sh.declareOne(arg, flags)
			continue
		}
		for _, field := range sh.fields(arg.Value) {
			name, value, assigns := strings.Cut(field, "=")
			switch {
			case strings.HasPrefix(field, "-") && strings.Trim(field, "-"+declareFlags) == "":
				flags += field
			case strings.HasPrefix(field, "-") || strings.HasPrefix(field, "+"):
				sh.needBash(variant + " " + field)
			case !syntax.ValidName(name):
				status = sh.fail(1, "%s: `%s': not a valid identifier", variant, field)
			default:
				sh.declareOne(&syntax.Assign{Name: &syntax.Lit{Value: name}, Naked: !assigns, Value: quotedWord(value)}, flags)
			}
		}
	}
	return status
}

func (sh *shell) declareOne(a *syntax.Assign, flags string) {
	name := a.Name.Value
	has := func(flag string) bool { return strings.Contains(flags, flag) }
	if len(sh.callers) > 0 && !has("g") {
		a = sh.expandedNow(a)
		sh.makeLocal(name)
	}
	v := sh.writable(name)
	v.array = v.array || has("a") || has("A")
	v.integer = v.integer || has("i")
	if has("A") && !v.associative {
		v.associative, v.entries, v.values = true, map[string]entry{}, nil
	}
	if !a.Naked {
		sh.assign(a)
	}
	v = sh.writable(name)
	v.readOnly = v.readOnly || has("r")
	if has("x") {
		v.exported, sh.env = true, nil
	}
}

// expandedNow expands an assignment's value, which may use the outer variable that a local is about to hide.
func (sh *shell) expandedNow(a *syntax.Assign) *syntax.Assign {
	expanded := *a
	if a.Array == nil {
		expanded.Value = quotedWord(sh.assigned(a.Value))
		return &expanded
	}
	expanded.Array = &syntax.ArrayExpr{}
	for _, e := range a.Array.Elems {
		values := []string{""}
		if e.Index != nil {
			values[0] = sh.assigned(e.Value)
		} else {
			values = sh.fields(e.Value)
		}
		for _, value := range values {
			expanded.Array.Elems = append(expanded.Array.Elems, &syntax.ArrayElem{Index: e.Index, Value: quotedWord(value)})
		}
	}
	return &expanded
}

func quotedWord(text string) *syntax.Word {
	return &syntax.Word{Parts: []syntax.WordPart{&syntax.SglQuoted{Value: text}}}
}

// importFunction defines a function from the environment. One that needs bash says so when it is called.
func (sh *shell) importFunction(name, text string) {
	script, err := Parse("function "+name, name+" "+text)
	if err != nil || len(script.statements) != 1 {
		return
	}
	if declaration, ok := script.statements[0].Cmd.(*syntax.FuncDecl); ok {
		sh.functions = with(sh.functions, name, function{declaration.Body, script})
	}
}
