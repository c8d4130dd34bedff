package shell

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"mvdan.cc/sh/v3/pattern"
	"mvdan.cc/sh/v3/syntax"
)

func isPlain(p *syntax.ParamExp) bool {
	return !p.Excl && !p.Length && p.Index == nil && p.Slice == nil && p.Repl == nil && p.Exp == nil
}

// A selection is what a parameter stands for, before any operator.
type selection struct {
	name, key string
	values    []string
	spread    string // "@" or "*" for a whole array
}

func (sh *shell) selection(p *syntax.ParamExp) selection {
	s := selection{name: p.Param.Value, key: "0"}
	if word, ok := p.Index.(*syntax.Word); ok && (word.Lit() == "@" || word.Lit() == "*") {
		s.spread = word.Lit()
	} else if s.name == "@" || s.name == "*" {
		s.spread = s.name
	} else {
		s.key = sh.key(s.name, p.Index)
	}
	switch {
	case p.Names != 0:
		s.spread = p.Names.String()
		for name := range sh.table {
			if strings.HasPrefix(name, s.name) {
				s.values = append(s.values, name)
			}
		}
		slices.Sort(s.values)
		return s
	case p.Excl && s.spread != "":
		s.values = sh.lookup(s.name).keys()
		return s
	case p.Excl:
		target, _ := sh.lookup(s.name).at(s.key)
		if name, ok := strings.CutSuffix(target, "[@]"); ok {
			s.name, s.spread = name, "@"
		} else {
			s.name, s.key = sh.element(target)
		}
	}
	if s.spread != "" {
		s.values = sh.lookup(s.name).all()
	} else if value, ok := sh.lookup(s.name).at(s.key); ok {
		s.values = []string{value}
	}
	return s
}

// parameter appends the expansion of $name or ${...}, as pieces of the given kind.
func (sh *shell) parameter(out []piece, p *syntax.ParamExp, kind pieceKind) []piece {
	s := sh.selection(p)
	missing, guarded := len(s.values) == 0, false
	if p.Exp != nil {
		op := p.Exp.Op.String()
		missing = missing || op[0] == ':' && len(s.values) == 1 && s.values[0] == ""
		op = strings.TrimPrefix(op, ":")
		guarded = strings.ContainsAny(op, "-+=?")
		switch {
		case op == "-" && missing, op == "+" && !missing:
			if kind == quoted {
				out = append(out, piece{"", quoted})
			}
			if p.Exp.Word == nil {
				return out
			}
			return sh.pieces(out, p.Exp.Word.Parts, kind)
		case op == "+":
			s.values = nil
		case op == "=" && missing:
			s.values = []string{sh.literal(p.Exp.Word)}
			sh.setAt(s.name, s.key, s.values[0], false)
		case op == "?" && missing && p.Exp.Word == nil:
			sh.die("%s: parameter null or not set", s.name)
		case op == "?" && missing:
			sh.die("%s: %s", s.name, sh.literal(p.Exp.Word))
		}
	}
	if s.spread == "" && len(s.values) == 0 {
		if !guarded && sh.option["nounset"] {
			sh.die("%s: unbound variable", s.name)
		}
		s.values = []string{""}
	}
	switch {
	case p.Length && s.spread != "":
		return append(out, piece{itoa(len(s.values)), kind})
	case p.Length:
		return append(out, piece{itoa(utf8.RuneCountInString(s.values[0])), kind})
	case p.Slice != nil:
		s.values = sh.slice(s, p.Slice)
	case p.Repl != nil:
		s.values = mapped(s.values, sh.replacer(p.Repl))
	case p.Exp != nil && !guarded:
		s.values = mapped(s.values, sh.trimmer(p.Exp))
	}
	if s.spread == "*" && kind == quoted {
		separators := sh.separators()
		return append(out, piece{strings.Join(s.values, separators[:min(1, len(separators))]), kind})
	}
	for i, value := range s.values {
		if i > 0 {
			out = append(out, piece{" ", boundary})
		}
		out = append(out, piece{value, kind})
	}
	return out
}

func mapped(values []string, change func(string) string) []string {
	changed := make([]string, len(values))
	for i, value := range values {
		changed[i] = change(value)
	}
	return changed
}

func (sh *shell) slice(s selection, slice *syntax.Slice) []string {
	bounds := func(size int) (from, to int) {
		if from = int(sh.arithmetic(slice.Offset)); from < 0 {
			from += size
		}
		if from < 0 || from > size {
			return 0, 0
		}
		if slice.Length == nil {
			return from, size
		}
		length := int(sh.arithmetic(slice.Length))
		if length >= 0 {
			return from, from + min(length, size-from)
		}
		if size+length < from || s.spread != "" {
			sh.abandon("%d: substring expression < 0", length)
		}
		return from, size + length
	}
	if s.spread == "" {
		letters := []rune(s.values[0])
		from, to := bounds(len(letters))
		return []string{string(letters[from:to])}
	}
	if s.name == s.spread {
		s.values = pushed(s.values, sh.name)
	} else if v := sh.table[s.name]; v != nil && v.indexes != nil && slice.Offset != nil {
		from, _ := v.position(int(sh.arithmetic(slice.Offset)))
		slice = &syntax.Slice{Offset: quotedWord(itoa(from)), Length: slice.Length}
	}
	from, to := bounds(len(s.values))
	return s.values[from:to]
}

// replacer returns the operation of ${name/pattern/text}.
func (sh *shell) replacer(r *syntax.Replace) func(string) string {
	glob, before, after := sh.pattern(r.Orig), "", ""
	if r.Orig != nil && !r.All {
		if typed, ok := r.Orig.Parts[0].(*syntax.Lit); ok && strings.HasPrefix(typed.Value, "#") {
			glob, before = glob[1:], "^"
		} else if ok && strings.HasPrefix(typed.Value, "%") {
			glob, after = glob[1:], "$"
		}
	}
	var replacement []piece
	if r.With != nil {
		replacement = sh.pieces(nil, r.With.Parts, bare)
	}
	expression := sh.compile(before, glob, after, 0)
	return func(text string) string {
		done := glob == "" && before == after
		return expression.ReplaceAllStringFunc(text, func(match string) string {
			if done {
				return match
			}
			done = !r.All
			var out strings.Builder
			for _, p := range replacement {
				if p.kind != quoted {
					p.text = strings.ReplaceAll(p.text, "&", match)
				}
				out.WriteString(p.text)
			}
			return out.String()
		})
	}
}

// trimmer returns the operation of ${name#pattern} and its kin, or of ${name^^} and its kin.
func (sh *shell) trimmer(e *syntax.Expansion) func(string) string {
	glob, op := sh.pattern(e.Word), e.Op.String()
	if op[0] == '^' || op[0] == ',' {
		change := map[byte]func(rune) rune{'^': unicode.ToUpper, ',': unicode.ToLower}[op[0]]
		return func(text string) string {
			letters := []rune(text)
			for i, letter := range letters {
				if (i == 0 || len(op) == 2) && (glob == "" || sh.matches(glob, string(letter))) {
					letters[i] = change(letter)
				}
			}
			return string(letters)
		}
	}
	var before, after string
	var mode pattern.Mode
	switch op {
	case "#":
		before, after, mode = "^(", ")", pattern.Shortest
	case "##":
		before, after = "^(", ")"
	case "%":
		before, after = "^(?s:.*)(", ")$"
	default:
		before, after = "(", ")$"
	}
	expression := sh.compile(before, glob, after, mode)
	return func(text string) string {
		if at := expression.FindStringSubmatchIndex(text); len(at) >= 4 {
			return text[:at[2]] + text[at[3]:]
		}
		return text
	}
}
