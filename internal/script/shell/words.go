package shell

import (
	"os/user"
	"slices"
	"strconv"
	"strings"

	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/pattern"
	"mvdan.cc/sh/v3/syntax"
)

// maxText limits a variable's value, in bytes.
const maxText = 256 << 20

// A piece is part of an expanded word, before it is split into fields.
type piece struct {
	text string
	kind pieceKind
}

type pieceKind uint8

const (
	bare       pieceKind = iota // typed without quotes: it may be a pattern
	quoted                      // taken as it is
	splittable                  // from an unquoted expansion: it is split, and may be a pattern
	boundary                    // between the elements of $@ or an array
)

// fields expands words into arguments.
func (sh *shell) fields(words ...*syntax.Word) []string {
	fields := make([]string, 0, len(words))
	for _, word := range words {
		if text := word.Lit(); text != "" && !strings.ContainsAny(text, `*?[{\~`) {
			fields = append(fields, text)
			continue
		}
		braced := *word
		if !syntax.SplitBraces(&braced) {
			fields = sh.split(fields, sh.pieces(nil, word.Parts, bare))
			continue
		}
		for alternative, err := range expand.BracesSeq(nil, &braced) {
			if err != nil {
				sh.needBash("so long a brace expansion")
			}
			fields = sh.split(fields, sh.pieces(nil, alternative.Parts, bare))
		}
	}
	return fields
}

// literal expands a word without splitting it or matching files.
func (sh *shell) literal(word *syntax.Word) string {
	return sh.joined(word, func(text string) string { return text })
}

// pattern expands a word into a pattern, in which quoted text matches only itself.
func (sh *shell) pattern(word *syntax.Word) string { return sh.joined(word, quotePattern) }

func quotePattern(text string) string { return pattern.QuoteMeta(text, 0) }

// assigned expands the value of an assignment, where a tilde may also follow a colon.
func (sh *shell) assigned(word *syntax.Word) string {
	if word != nil {
		word = &syntax.Word{Parts: slices.Clone(word.Parts)}
		for i, part := range word.Parts {
			if literal, ok := part.(*syntax.Lit); ok && strings.Contains(literal.Value, ":~/") {
				word.Parts[i] = &syntax.Lit{Value: strings.ReplaceAll(literal.Value, ":~/", ":"+sh.get("HOME")+"/")}
			}
		}
	}
	return sh.literal(word)
}

func (sh *shell) joined(word *syntax.Word, quote func(string) string) string {
	if word == nil {
		return ""
	}
	return join(sh.pieces(nil, word.Parts, bare), quote)
}

func join(pieces []piece, quote func(string) string) string {
	var text strings.Builder
	for _, p := range pieces {
		if p.kind == quoted {
			p.text = quote(p.text)
		}
		text.WriteString(p.text)
	}
	return text.String()
}

// pieces appends the expansion of parts. Their typed text is of the given kind.
func (sh *shell) pieces(out []piece, parts []syntax.WordPart, kind pieceKind) []piece {
	expanded := splittable
	if kind == quoted {
		expanded = quoted
	}
	for i, part := range parts {
		switch part := part.(type) {
		case *syntax.Lit:
			if kind == quoted {
				out = append(out, piece{unescape(part.Value, "\\$`\""), quoted})
				continue
			}
			text := part.Value
			if i == 0 {
				out, text = sh.tilde(out, text, len(parts) == 1)
			}
			for text != "" {
				before, after, _ := strings.Cut(text, `\`)
				if before != "" {
					out = append(out, piece{before, kind})
				}
				if text = after; after != "" {
					out, text = append(out, piece{after[:1], quoted}), after[1:]
				}
			}
		case *syntax.SglQuoted:
			text := part.Value
			if part.Dollar {
				text, _ = escapes(text, false)
			} else if kind == quoted {
				text = "'" + text + "'"
			}
			out = append(out, piece{text, quoted})
		case *syntax.DblQuoted:
			if len(part.Parts) == 0 {
				out = append(out, piece{"", quoted})
			}
			out = sh.pieces(out, part.Parts, quoted)
		case *syntax.ParamExp:
			out = sh.parameter(out, part, expanded)
		case *syntax.CmdSubst:
			out = append(out, piece{sh.substitute(part), expanded})
		case *syntax.ArithmExp:
			out = append(out, piece{strconv.FormatInt(sh.arithmetic(part.X), 10), expanded})
		default:
			sh.needBash("this word")
		}
	}
	return out
}

// unescape removes the backslash before each of the special characters.
func unescape(text, special string) string {
	if !strings.Contains(text, `\`) {
		return text
	}
	var out strings.Builder
	for i := 0; i < len(text); i++ {
		if text[i] == '\\' && i+1 < len(text) && strings.IndexByte(special, text[i+1]) >= 0 {
			i++
		}
		out.WriteByte(text[i])
	}
	return out.String()
}

func (sh *shell) tilde(out []piece, text string, whole bool) ([]piece, string) {
	prefix, _, slash := strings.Cut(text, "/")
	if !strings.HasPrefix(prefix, "~") || !slash && !whole {
		return out, text
	}
	home := sh.get("HOME")
	if prefix != "~" {
		account, err := user.Lookup(prefix[1:])
		if err != nil {
			return out, text
		}
		home = account.HomeDir
	}
	return append(out, piece{home, quoted}), text[len(prefix):]
}

func (sh *shell) substitute(c *syntax.CmdSubst) string {
	text, status := sh.capture(func() {
		if sh.option["errexit"] && !sh.option["inherit_errexit"] {
			sh.option = with(sh.option, "errexit", false)
		}
		if len(c.Stmts) != 1 || c.Stmts[0].Cmd != nil { // not $(<file)
			sh.statements(c.Stmts)
			return
		}
		if sh.status = statusOf(sh.applyRedirects(c.Stmts[0].Redirs, new([]int))); sh.status == 0 {
			sh.print(1, sh.readThrough(sh.files[0].source, 0))
		}
	})
	sh.substituted, sh.status = status, status
	return strings.TrimRight(strings.ReplaceAll(text, "\x00", ""), "\n")
}

func (sh *shell) separators() string {
	if ifs, ok := sh.table["IFS"].at("0"); ok {
		return ifs
	}
	return " \t\n"
}

func isBlank(r rune) bool { return r == ' ' || r == '\t' || r == '\n' }

func splitBlanks(text string) []string { return strings.FieldsFunc(text, isBlank) }

// split appends the fields that pieces make, with wildcards matched.
func (sh *shell) split(fields []string, pieces []piece) []string {
	splitPieces(pieces, sh.separators(), func(field []piece, _, _ int) bool {
		text := plain(field)
		wild := func(p piece) bool { return p.kind != quoted && strings.ContainsAny(p.text, "*?[") }
		if !sh.option["noglob"] && slices.ContainsFunc(field, wild) {
			if glob := join(field, quotePattern); pattern.HasMeta(glob, 0) {
				if matches := sh.glob(glob); len(matches) > 0 || sh.option["nullglob"] {
					fields = append(fields, matches...)
					return true
				}
			}
		}
		fields = append(fields, text)
		return true
	})
	return fields
}

// splitPieces yields each field, with the piece and offset at which it starts.
// Blank separators run together, and with one other separator beside them.
func splitPieces(pieces []piece, separators string, yield func(field []piece, index, offset int) bool) {
	var field []piece
	index, offset, afterBlank := 0, 0, false
	add := func(p piece, i, at int) {
		if len(field) == 0 {
			index, offset = i, at
		}
		field, afterBlank = append(field, p), false
	}
	end := func() bool {
		done := field
		field = field[:0]
		return len(done) == 0 || yield(done, index, offset)
	}
	for i, p := range pieces {
		switch p.kind {
		case boundary:
			end()
		case splittable:
			for at := 0; at < len(p.text); {
				n := strings.IndexAny(p.text[at:], separators)
				if n < 0 {
					n = len(p.text) - at
				}
				if n > 0 {
					add(piece{p.text[at : at+n], bare}, i, at)
					at += n
					continue
				}
				blank := isBlank(rune(p.text[at]))
				if !blank && len(field) == 0 && !afterBlank {
					add(piece{"", quoted}, i, at)
				}
				afterBlank = blank && (afterBlank || len(field) > 0)
				if at++; !end() {
					return
				}
			}
		default:
			add(p, i, 0)
		}
	}
	end()
}
