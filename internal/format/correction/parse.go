package correction

import (
	"encoding/json"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
)

// A refusal is a panic that Parse returns.
type refusal struct{ error }

func refusef(format string, args ...any) { panic(refusal{fmt.Errorf(format, args...)}) }

type object = map[string]any

// as returns a JSON value that must be of a type. what names it.
func as[T any](value any, what string) T {
	typed, ok := value.(T)
	if !ok {
		refusef("%q is missing, or of the wrong type", what)
	}
	return typed
}

func get[T any](o object, key string) T { return as[T](o[key], key) }

// optional returns a list that may be left out.
func optional(o object, key string) []any {
	if o[key] == nil {
		return nil
	}
	return get[[]any](o, key)
}

func number(value any, what string) float64 {
	if text, isText := value.(string); isText {
		if v, err := strconv.ParseFloat(text, 64); err == nil && math.IsNaN(v-v) {
			return v
		}
	}
	return as[float64](value, what)
}

func numbers(o object, key string) (all []float64) {
	for _, value := range optional(o, key) {
		all = append(all, number(value, key))
	}
	return all
}

type parser struct {
	*Correction
	set         Set
	tokenizer   *regexp.Regexp
	generic     []expression
	expressions map[string]expression
	depth       int
}

// Parse checks and builds one correction of the set.
func (s Set) Parse(name string) (c *Correction, err error) {
	defer func() {
		if cause := recover(); cause != nil {
			r, ok := cause.(refusal)
			if !ok {
				panic(cause)
			}
			c, err = nil, fmt.Errorf("the correction %s: %w", name, r.error)
		}
	}()
	p := parser{Correction: &Correction{Name: name}, set: s, tokenizer: regexp.MustCompile(tokenPattern), expressions: map[string]expression{}}
	o := p.named(name)
	for _, item := range get[[]any](o, "inputs") {
		input := as[object](item, "inputs")
		p.Inputs = append(p.Inputs, Input{Name: get[string](input, "name"), Type: get[string](input, "type")})
		if kind := input["type"]; kind != Real && kind != Int && kind != String {
			refusef("an input has the type %q", kind)
		}
	}
	if o["stack"] != nil {
		p.root = p.compound(o)
	} else {
		p.root = p.plain(o)
	}
	return p.Correction, nil
}

func (p *parser) named(name string) (o object) {
	if p.set[name] == nil {
		refusef("the file lacks %q", name)
	}
	if err := json.Unmarshal(p.set[name], &o); err != nil {
		refusef("%w", err)
	}
	return o
}

// input finds an input by name. It must have one of the types.
func (p *parser) input(name any, types ...string) int {
	wanted := as[string](name, "input")
	i := slices.IndexFunc(p.Inputs, func(input Input) bool { return input.Name == wanted })
	if i < 0 || !slices.Contains(types, p.Inputs[i].Type) {
		refusef("it has no input %q of the types %v", wanted, types)
	}
	return i
}

func (p *parser) inputs(o object, key string, types ...string) (all []int) {
	for _, name := range get[[]any](o, key) {
		all = append(all, p.input(name, types...))
	}
	return all
}

func (p *parser) compound(o object) node {
	operation := func(key string, allowed ...string) func(a, b float64) float64 {
		name := get[string](o, key)
		if !slices.Contains(allowed, name) {
			refusef("its %s is %q", key, name)
		}
		if name == "last" {
			return func(_, b float64) float64 { return b }
		}
		return binaries[name]
	}
	c := &compound{updated: p.inputs(o, "inputs_update", Real), inputOp: operation("input_op", "+", "*", "/"), outputOp: operation("output_op", "+", "*", "/", "last")}
	stack := get[[]any](o, "stack")
	if len(stack) == 0 || len(stack) > MaxNesting {
		refusef("its stack must have 1 to %d corrections", MaxNesting)
	}
	for _, name := range stack {
		c.stack = append(c.stack, p.plain(p.named(as[string](name, "stack"))))
	}
	return c
}

func (p *parser) plain(o object) node {
	p.generic = nil
	for _, item := range optional(o, "generic_formulas") {
		p.generic = append(p.generic, p.expression(as[object](item, "generic_formulas")))
	}
	return p.node(o["data"])
}

func (p *parser) node(value any) node {
	o, isObject := value.(object)
	if !isObject {
		return constant(number(value, "content"))
	}
	if p.depth++; p.depth > MaxNesting {
		refusef("its nodes are nested over %d deep", MaxNesting)
	}
	defer func() { p.depth-- }()
	switch kind := get[string](o, "nodetype"); kind {
	case "binning":
		return p.binning(o, []int{p.input(o["input"], Real, Int)}, []any{o["edges"]})
	case "multibinning":
		return p.binning(o, p.inputs(o, "inputs", Real, Int), get[[]any](o, "edges"))
	case "category":
		return p.category(o)
	case "formula":
		return withParameters(p.expression(o), o)
	case "formularef":
		index := get[float64](o, "index")
		if index < 0 || index >= float64(len(p.generic)) {
			refusef("it has no generic formula %v", index)
		}
		return withParameters(p.generic[int(index)], o)
	case "transform":
		return &transform{p.input(o["input"], Real, Int), p.node(o["rule"]), p.node(o["content"])}
	case "hashprng":
		draw := distributions[get[string](o, "distribution")]
		if draw == nil {
			refusef("it has the distribution %q", o["distribution"])
		}
		return &hashedRandom{p.inputs(o, "inputs", Real, Int), draw}
	default:
		refusef("nodes of the type %q cannot be evaluated", kind)
		return nil
	}
}

func (p *parser) expression(o object) expression {
	if o["parser"] != "TFormula" {
		refusef("a formula is for the parser %q, not TFormula", o["parser"])
	}
	text, variables := get[string](o, "expression"), p.inputs(o, "variables", Real)
	key := fmt.Sprint(variables, text)
	if _, isKnown := p.expressions[key]; !isKnown {
		p.expressions[key] = parseFormula(p.tokenizer, text, variables)
	}
	return p.expressions[key]
}

func withParameters(e expression, o object) node {
	f := &formula{e, numbers(o, "parameters")}
	if len(f.parameters) < e.count {
		refusef("a formula needs %d parameters, and has %d", e.count, len(f.parameters))
	}
	return f
}

func isRising(edges []float64) bool {
	for i, edge := range edges[1:] {
		if !(edges[i] < edge) {
			return false
		}
	}
	return true
}

func (p *parser) binning(o object, inputs []int, edges []any) node {
	b, content, cells := &binning{}, get[[]any](o, "content"), 1.0
	if len(edges) != len(inputs) || len(inputs) == 0 {
		refusef("a binning has %d inputs and %d axes", len(inputs), len(edges))
	}
	for i, input := range inputs {
		a := axis{input: input}
		if uniform, ok := edges[i].(object); ok {
			a.isUniform, a.edges = true, []float64{get[float64](uniform, "low"), get[float64](uniform, "high")}
			a.bins = int(min(get[float64](uniform, "n"), math.MaxInt32))
		} else {
			a.edges = numbers(object{"edges": edges[i]}, "edges")
			a.bins = len(a.edges) - 1
		}
		if a.bins < 1 || !isRising(a.edges) {
			refusef("the edges of %s do not rise", p.Inputs[input].Name)
		}
		b.axes, cells = append(b.axes, a), cells*float64(a.bins)
	}
	if cells != float64(len(content)) {
		refusef("a binning has %v bins and %d contents", cells, len(content))
	}
	for _, child := range content {
		b.add(p.node(child))
	}
	if name, _ := o["flow"].(string); flows[name] != lastChild {
		b.flow = flows[name]
		b.add(nil)
	} else if _, isObject := o["flow"].(object); isObject {
		b.add(p.node(o["flow"]))
	} else {
		b.add(constant(number(o["flow"], "flow")))
	}
	b.findCommon()
	return b
}

func (p *parser) category(o object) node {
	c := &category{input: p.input(o["input"], String, Int), hasDefault: o["default"] != nil, byWhole: map[int64]int32{}}
	input := &p.Inputs[c.input]
	if input.Type == String {
		c.byString = map[string]int32{}
	}
	content := get[[]any](o, "content")
	for _, item := range content {
		item := as[object](item, "content")
		c.keys = append(c.keys, fmt.Sprint(item["key"]))
		c.add(p.node(item["value"]))
	}
	for i, item := range slices.Backward(content) { // so that the first of equal keys counts
		if input.Type == String {
			c.byString[get[string](item.(object), "key")] = int32(i)
		} else {
			c.byWhole[int64(get[float64](item.(object), "key"))] = int32(i)
		}
	}
	if input.Type == String {
		input.Keys = append(input.Keys, c.keys...)
	}
	if c.hasDefault {
		c.add(p.node(o["default"]))
	} else {
		c.add(nil)
	}
	c.findCommon()
	return c
}
