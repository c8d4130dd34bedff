package lang

import (
	"slices"
	"strconv"
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"
)

type tokenKind int

const (
	endOfLine tokenKind = iota
	endOfText
	word
	quotedName
	number
	text
	symbol
	star // of a wildcard
)

type token struct {
	Pos
	kind       tokenKind
	text       string
	value      float64
	start, end int // in the source's runes
}

// is reports whether t is one of the given symbols, or of the given words in any letter case.
func (t token) is(options ...string) bool {
	return (t.kind == word || t.kind == symbol) && slices.Contains(options, strings.ToLower(t.text))
}

func (t token) String() string {
	if t.kind == endOfLine || t.kind == endOfText {
		return "the end of the line"
	}
	return strconv.Quote(t.text)
}

var (
	joiningWords = []string{"and", "or", "where", "except", "for", "in", "then", "else", "default"}
	symbols      = strings.Fields("** <= >= == != && || += -= *= /= + - * / % ^ < > = ! ( ) [ ] , : ; .")
	// What other languages and word processors write for the same thing.
	synonyms = map[string]string{"&&": "and", "||": "or", "!": "not", "**": "^", "−": "-", "–": "-", "×": "*", "≤": "<=", "≥": ">=", "≠": "!="}
)

type lexer struct {
	source    []rune
	at        int
	line      int
	lineStart int
	brackets  []token
	tokens    []token
	keyword   token // the first of the statement in hand
}

func scan(source string, firstLine int) ([]token, []rune) {
	l := lexer{source: []rune(norm.NFC.String(source)), line: firstLine}
	for l.at < len(l.source) {
		l.next()
	}
	if len(l.brackets) > 0 {
		open := l.brackets[len(l.brackets)-1]
		panic(open.Errorf("this %s is never closed", open.text))
	}
	end := token{Pos: l.pos(), start: l.at, end: l.at}
	l.tokens = append(l.tokens, end)
	end.kind = endOfText
	return append(l.tokens, end), l.source
}

func (l *lexer) pos() Pos { return Pos{l.line, l.at - l.lineStart + 1} }

func (l *lexer) peek(ahead int) rune {
	if l.at+ahead >= len(l.source) {
		return '\n'
	}
	return l.source[l.at+ahead]
}

func (l *lexer) while(accept func(rune) bool) string {
	start := l.at
	for l.peek(0) != '\n' && accept(l.peek(0)) {
		l.at++
	}
	return string(l.source[start:l.at])
}

func (l *lexer) last() token {
	if len(l.tokens) == 0 {
		return token{}
	}
	return l.tokens[len(l.tokens)-1]
}

func isNamePart(r rune) bool { return r == '_' || unicode.IsLetter(r) || unicode.IsDigit(r) }
func isDigit(r rune) bool    { return '0' <= r && r <= '9' }

func (l *lexer) next() {
	t := token{Pos: l.pos(), start: l.at}
	switch r := l.peek(0); {
	case r == '\n':
		last := l.last()
		unfinished := last.is(joiningWords...) || last.is("not", "if") || last.kind == symbol && !last.is(")", "]", ":", ";")
		if len(l.brackets) == 0 && last.kind != endOfLine && !unfinished {
			l.tokens = append(l.tokens, t)
		}
		l.at++
		l.line, l.lineStart = l.line+1, l.at
		return
	case unicode.IsSpace(r) || unicode.Is(unicode.Cf, r):
		l.at++
		return
	case r == '#':
		l.while(func(rune) bool { return true })
		return
	case isDigit(r) || r == '.' && isDigit(l.peek(1)):
		l.number(&t)
	case isNamePart(r):
		t.kind, t.text = word, l.while(isNamePart)
	case strings.ContainsRune("\"'“„‘`", r):
		l.quoted(&t)
	case r == '*' && l.endsWildcard():
		t.kind, t.text = star, "*"
		l.at++
	default:
		l.symbol(&t)
	}
	if t.end = l.at; len(l.tokens) > 0 && l.last().kind == endOfLine && t.is(joiningWords...) {
		l.tokens = l.tokens[:len(l.tokens)-1]
	}
	if l.startsStatement(t) {
		l.keyword = t
	}
	l.tokens = append(l.tokens, t)
}

// startsStatement allows for a skim's columns, which may stand on the line after its colon.
func (l *lexer) startsStatement(t token) bool {
	if len(l.brackets) > 0 || l.isBelowSkimHeader() {
		return false
	}
	last := l.last()
	follows := last.kind == endOfLine || last.is(";") || last.is(":") && l.keyword.is("region")
	return follows && (t.is(regionWords...) || t.is(globalWords...))
}

func (l *lexer) isBelowSkimHeader() bool {
	return l.keyword.is("skim") && l.last().kind == endOfLine && l.tokens[len(l.tokens)-2].is(":")
}

// endsWildcard tells the star of "Jet_*" from that of a product, which may end a line too.
func (l *lexer) endsWildcard() bool {
	if len(l.brackets) > 0 || !l.keyword.is("skim", "emit", "collection") {
		return false
	}
	ahead := 1
	for l.peek(ahead) != '\n' && unicode.IsSpace(l.peek(ahead)) {
		ahead++
	}
	return strings.ContainsRune("\n,;#", l.peek(ahead)) && (l.last().end == l.at || l.last().is(":", ",", "emit") || l.isBelowSkimHeader())
}

func (l *lexer) number(t *token) {
	l.while(func(r rune) bool { return isDigit(r) || r == '.' || r == '_' })
	if r := l.peek(1); unicode.ToLower(l.peek(0)) == 'e' && (isDigit(r) || (r == '-' || r == '+') && isDigit(l.peek(2))) {
		l.at += 2
		l.while(isDigit)
	}
	var err error
	t.kind, t.text = number, string(l.source[t.start:l.at])
	if t.value, err = strconv.ParseFloat(strings.ReplaceAll(t.text, "_", ""), 64); err != nil {
		panic(t.Errorf("%s is not a number", t.text))
	}
}

func (l *lexer) quoted(t *token) {
	closers := "\"”“"
	switch t.kind = text; l.peek(0) {
	case '`':
		t.kind, closers = quotedName, "`"
	case '\'', '‘':
		closers = "'’"
	}
	l.at++
	t.text = l.while(func(r rune) bool { return !strings.ContainsRune(closers, r) })
	if l.peek(0) == '\n' {
		panic(t.Errorf("this quote is never closed"))
	}
	l.at++
}

func (l *lexer) symbol(t *token) {
	t.kind, t.text = symbol, string([]rune{l.peek(0), l.peek(1)})
	if !slices.Contains(symbols, t.text) {
		t.text = string(l.peek(0))
	}
	l.at += len([]rune(t.text))
	switch plain, isSynonym := synonyms[t.text]; {
	case isSynonym:
		t.text = plain
	case t.is("&", "|", "~"):
		panic(t.Errorf(`write "and", "or" and "not" between conditions, and bit(x, n) to test a bit`))
	case t.is("?"):
		panic(t.Errorf("%s", howToChoose))
	case !slices.Contains(symbols, t.text):
		panic(t.Errorf("unexpected character %s; a comment starts with #", t))
	}
	if t.is("(", "[") {
		l.brackets = append(l.brackets, *t)
	} else if t.is(")", "]") && len(l.brackets) > 0 {
		l.brackets = l.brackets[:len(l.brackets)-1]
	}
}
