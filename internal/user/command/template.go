package command

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/terasweep/terasweep/internal/user/exit"
)

const shell = "/bin/sh"

// MaxLineBytes limits a command line. Linux passes at most 128 KiB in one argument.
const MaxLineBytes = 64 << 10

// While a line is parsed, its i-th placeholder is the character firstMark+i, from a private plane.
const firstMark, lastMark = 0x100000, 0x10FFFD

func isMark(r rune) bool { return r >= firstMark && r <= lastMark }

// A Template is a /bin/sh command line with placeholders.
//
// Values never become part of the shell's program. They are passed as arguments, and each
// placeholder turns into a reference that is quoted to suit the place where it stands.
type Template struct {
	marked  string    // the line with marks for its placeholders
	names   []string  // by mark
	quoting []quoting // by mark
	script  string
	program string   // the line's first word, if it is literal
	words   []string // the marked words of a line that needs no shell

	endsInArgument bool // the first placeholder is the last argument of a command
}

type quoting int

const (
	bare quoting = iota
	inDouble
	inSingle
	inArithmetic
)

// Parse reads a line that may use the placeholders of [PathValues] and those in extra. Other
// braces, as in an awk program, are left alone.
func Parse(line string, extra ...string) (*Template, error) {
	if len(line) > MaxLineBytes {
		return nil, exit.BadInputf("the command is longer than %d bytes; put it in a script", MaxLineBytes)
	}
	if strings.ContainsFunc(line, isMark) {
		return nil, exit.BadInputf("the command has a private-use character; put it in a script")
	}
	t := &Template{}
	t.marked = replacePlaceholders(line, func(name string) (string, bool) {
		if !IsPathPlaceholder(name) && !slices.Contains(extra, name) {
			return "", false
		}
		t.names = append(t.names, name)
		return string(rune(firstMark + len(t.names) - 1)), true
	})
	file, err := syntax.NewParser().Parse(strings.NewReader(t.marked), "")
	if parseErr, ok := errors.AsType[syntax.ParseError](err); ok {
		err = errors.New(parseErr.Text) // its columns count marks, not placeholders
	}
	if err != nil {
		return nil, exit.BadInputf("the command %s is not valid shell: %w", Quote(line), err)
	}
	if len(file.Stmts) == 0 {
		return nil, exit.BadInputf("the command is empty")
	}
	t.quoting = make([]quoting, len(t.names))
	t.classify(file, bare)
	t.endsInArgument = endsInArgument(file)
	t.words, t.script, t.program = plainWords(file), t.shellScript(), firstWord(file)
	return t, nil
}

// Uses reports whether the line has the placeholder.
func (t *Template) Uses(name string) bool { return slices.Contains(t.names, name) }

// HasPlaceholders reports whether the line has any.
func (t *Template) HasPlaceholders() bool { return len(t.names) > 0 }

// WithInput returns a line that has no placeholders with {} as its last argument. A line that
// cannot take one stays as it is: after a semicolon, say, the input would be run as a program.
func (t *Template) WithInput() *Template {
	longer, err := Parse(strings.TrimSpace(t.marked) + " {}")
	if t.HasPlaceholders() || err != nil || !longer.endsInArgument {
		return t
	}
	return longer
}

func endsInArgument(file *syntax.File) (found bool) {
	syntax.Walk(file, func(node syntax.Node) bool {
		if call, ok := node.(*syntax.CallExpr); ok && len(call.Args) > 1 {
			found = found || call.Args[len(call.Args)-1].Lit() == string(rune(firstMark))
		}
		return true
	})
	return found
}

// CheckProgram refuses a line that starts with a program which the shell cannot find.
func (t *Template) CheckProgram() error {
	if t.program == "" || exec.Command(shell, "-c", `command -v -- "$1"`, "sh", t.program).Run() == nil {
		if info, err := os.Stat(t.program); err == nil && strings.Contains(t.program, "/") && info.Mode()&0o111 == 0 {
			return exit.BadInputf("%s: not executable; run %s", t.program, Quote("chmod", "+x", t.program))
		}
		return nil
	}
	if _, err := os.Stat(t.program); err == nil {
		return exit.BadInputf("%s: no such program in PATH; for the file in this folder write ./%[1]s", t.program)
	}
	return exit.BadInputf("%s: no such program; check its name and PATH", t.program)
}

// firstWord returns the program that a line is sure to run first, or "".
func firstWord(file *syntax.File) string {
	first := file.Stmts[0].Cmd
	for {
		chain, ok := first.(*syntax.BinaryCmd)
		if !ok || chain.Op == syntax.OrStmt {
			break
		}
		first = chain.X.Cmd
	}
	call, ok := first.(*syntax.CallExpr)
	if !ok || len(call.Assigns) > 0 || !isPlain(call.Args[0].Lit()) || strings.ContainsFunc(call.Args[0].Lit(), isMark) {
		return ""
	}
	return call.Args[0].Lit()
}

// isPlain reports whether the shell would leave a literal word as it is.
func isPlain(word string) bool { return word != "" && !strings.ContainsAny(word, `\*?[~{`) }

// classify finds the quoting around each mark below root.
func (t *Template) classify(root syntax.Node, around quoting) {
	note := func(text string, q quoting) {
		for _, r := range text {
			if isMark(r) {
				t.quoting[r-firstMark] = q
			}
		}
	}
	syntax.Walk(root, func(node syntax.Node) bool {
		inner := around
		switch node := node.(type) {
		case *syntax.Lit:
			note(node.Value, around)
		case *syntax.SglQuoted:
			note(node.Value, inSingle)
		case *syntax.DblQuoted:
			if around != inArithmetic {
				inner = inDouble
			}
		case *syntax.CmdSubst:
			inner = bare
		case *syntax.ArithmExp, *syntax.ArithmCmd:
			inner = inArithmetic
		case *syntax.Redirect:
			if node.Hdoc != nil {
				t.classify(node.Hdoc, inDouble)
				return false
			}
		}
		if inner != around {
			t.classify(node, inner)
		}
		return inner == around
	})
}

func (t *Template) shellScript() string {
	if len(t.names) == 0 {
		return t.marked
	}
	// Variables, since a function in the line has positional parameters of its own.
	var script strings.Builder
	for i := range t.names {
		fmt.Fprintf(&script, "_ts%d=${%d} ", i, i+1)
	}
	forms := [...]string{bare: `"${_ts%d}"`, inDouble: `${_ts%d}`, inSingle: `'"${_ts%d}"'`, inArithmetic: `${_ts%d}`}
	return script.String() + "; set --; " + unmark(t.marked, func(i int) string { return fmt.Sprintf(forms[t.quoting[i]], i) })
}

func unmark(text string, value func(mark int) string) string {
	var out strings.Builder
	for _, r := range text {
		if isMark(r) {
			out.WriteString(value(int(r - firstMark)))
		} else {
			out.WriteRune(r)
		}
	}
	return out.String()
}

// plainWords returns the words of a line that is one program and its literal arguments, or nil.
func plainWords(file *syntax.File) []string {
	stmt := file.Stmts[0]
	call, ok := stmt.Cmd.(*syntax.CallExpr)
	if !ok || len(file.Stmts) > 1 || stmt.Negated || stmt.Background || len(stmt.Redirs) > 0 || len(call.Assigns) > 0 {
		return nil
	}
	words := make([]string, len(call.Args))
	for i, word := range call.Args {
		if words[i] = word.Lit(); !isPlain(words[i]) {
			return nil
		}
	}
	// A built-in has no program, or one that behaves a little differently.
	if _, err := lookPath(words[0]); err != nil || slices.Contains([]string{"echo", "kill", "pwd", "cd", "command", "read", "umask", "wait"}, words[0]) {
		return nil
	}
	return words
}

// Args returns the program and arguments that run the line with the given values.
func (t *Template) Args(values Values) ([]string, error) {
	for i, name := range t.names {
		if _, err := strconv.Atoi(values[name]); t.quoting[i] == inArithmetic && err != nil {
			return nil, exit.BadInputf("{%s} stands in $((...)), but %q is not a whole number", name, values[name])
		}
	}
	if t.words != nil {
		args := make([]string, len(t.words))
		for i, word := range t.words {
			args[i] = unmark(word, func(mark int) string { return values[t.names[mark]] })
		}
		return args, nil
	}
	args := []string{shell, "-c", t.script, "sh"}
	for _, name := range t.names {
		args = append(args, values[name])
	}
	return args, nil
}

// Show returns the line with the values quoted in place, for people to read or paste.
func (t *Template) Show(values Values) string {
	return unmark(t.marked, func(mark int) string {
		value := values[t.names[mark]]
		switch t.quoting[mark] {
		case inSingle:
			return strings.ReplaceAll(value, "'", `'\''`)
		case inDouble:
			return strings.NewReplacer(`\`, `\\`, `"`, `\"`, `$`, `\$`, "`", "\\`").Replace(value)
		default:
			return Quote(value)
		}
	})
}
