package shell

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// MaxNesting limits brackets and blocks inside each other, and calls of functions, eval and source.
const MaxNesting = 1000

// A Script is parsed shell text.
type Script struct {
	Name string
	// NeedsBash is the first thing in the script that only bash itself can do, or nil.
	NeedsBash *UnsupportedError

	statements   []*syntax.Stmt
	declarations map[*syntax.CallExpr][]*syntax.Word
	names        map[string]bool
}

// UnsupportedError reports valid bash that this package does not interpret.
type UnsupportedError struct {
	File string
	Line int
	What string
}

func (e *UnsupportedError) Error() string {
	return fmt.Sprintf("%s:%d: %s needs bash itself", e.File, e.Line, e.What)
}

var (
	identifier   = regexp.MustCompile(`[A-Za-z_]\w*`)
	foreignShell = regexp.MustCompile(`^#!.*\b(t?csh|fish|zsh|python[\d.]*|perl)\b`)
)

// Parse reads a script. A syntax error names its line.
func Parse(name, text string) (*Script, error) {
	if match := foreignShell.FindStringSubmatch(text); match != nil {
		return nil, fmt.Errorf("%s:1: this is a %s script; only bash and sh scripts can run", name, match[1])
	}
	file, err := syntax.NewParser(syntax.KeepComments(true)).Parse(&shallowReader{text: text}, name)
	if errors.Is(err, errTooDeep) {
		return nil, fmt.Errorf("%s: %w", name, err)
	} else if err != nil {
		return nil, err
	}
	s := &Script{Name: name, statements: file.Stmts, declarations: map[*syntax.CallExpr][]*syntax.Word{}, names: map[string]bool{}}
	syntax.Walk(file, func(node syntax.Node) bool {
		if what := unsupported(node); what != "" && s.NeedsBash == nil {
			s.NeedsBash = &UnsupportedError{name, int(node.Pos().Line()), what}
		}
		switch node := node.(type) {
		case *syntax.Stmt:
			err = errors.Join(err, s.readDeclaration(node))
		case *syntax.FuncDecl:
			if node.Name == nil {
				err = errors.Join(err, fmt.Errorf("%s:%d: a function needs a name", name, node.Pos().Line()))
			}
		case *syntax.Lit:
			if syntax.ValidName(node.Value) {
				s.names[node.Value] = true
			}
		case *syntax.SglQuoted:
			for _, word := range identifier.FindAllString(node.Value, -1) {
				s.names[word] = true
			}
		}
		return true
	})
	return s, err
}

// Mentions reports whether the script may use the variable with that name.
func (s *Script) Mentions(name string) bool { return s.names[name] }

// readDeclaration notes a comment such as "# terasweep: reads a.nc writes b.png" above or after a command.
func (s *Script) readDeclaration(statement *syntax.Stmt) error {
	for _, comment := range statement.Comments {
		label, text, _ := strings.Cut(comment.Text, ":")
		if !strings.EqualFold(strings.TrimSpace(label), "terasweep") {
			continue
		}
		var words []*syntax.Word
		for word, err := range syntax.NewParser().WordsSeq(&shallowReader{text: text}) {
			if err != nil {
				return fmt.Errorf("%s:%d: in the declaration: %w", s.Name, comment.Pos().Line(), err)
			}
			words = append(words, word)
		}
		if len(words) == 0 || declarationKeyword(words[0]) == "" {
			continue // an ordinary comment that happens to start so
		}
		command := statement.Cmd
		for list, ok := command.(*syntax.BinaryCmd); ok; list, ok = command.(*syntax.BinaryCmd) {
			command = list.X.Cmd
		}
		call, ok := command.(*syntax.CallExpr)
		if !ok {
			return fmt.Errorf("%s:%d: a declaration must stand directly above the command that it describes", s.Name, comment.Pos().Line())
		}
		s.declarations[call] = append(s.declarations[call], words...)
	}
	return nil
}

func declarationKeyword(word *syntax.Word) string {
	if keyword := strings.ToLower(word.Lit()); keyword == "reads" || keyword == "writes" {
		return keyword
	}
	return ""
}

// bashOnly are commands that need real processes behind the shell's own jobs, or an interactive shell.
var bashOnly = strings.Fields("bg bind caller compgen complete disown enable fc fg history jobs kill mkfifo suspend times")

var bashOnlyVariables = strings.Fields("BASHPID BASH_COMMAND BASH_LINENO BASH_SUBSHELL CDPATH DIRSTACK GLOBIGNORE SHELLOPTS TIMEFORMAT")

// unsupported names what a node needs bash for, or returns "".
func unsupported(node syntax.Node) string {
	switch node := node.(type) {
	case *syntax.CoprocClause:
		return "coproc"
	case *syntax.ExtGlob:
		return "an extended pattern"
	case *syntax.ForClause:
		if node.Select {
			return "select"
		}
	case *syntax.Lit:
		if slices.Contains(bashOnlyVariables, node.Value) {
			return node.Value
		}
	case *syntax.ParamExp:
		if node.Param == nil || node.Exp != nil && node.Exp.Op == syntax.OtherParamOps {
			return "${name@operator}"
		}
	case *syntax.Redirect:
		if node.Op == syntax.RdrInOut || node.N != nil && strings.HasPrefix(node.N.Value, "{") {
			return "this redirection"
		}
		if substitution(node.Word) != nil && node.Op != syntax.RdrIn {
			return "output to a process substitution"
		}
	case *syntax.DeclClause:
		for _, arg := range node.Args {
			if arg.Name == nil && strings.HasPrefix(arg.Value.Lit(), "-") && strings.Trim(arg.Value.Lit(), "-"+declareFlags) != "" {
				return node.Variant.Value + " " + arg.Value.Lit()
			}
		}
	case *syntax.CallExpr:
		return unsupportedCall(node)
	}
	return ""
}

func unsupportedCall(call *syntax.CallExpr) string {
	var args []string
	for _, word := range call.Args {
		if substitution(word) != nil {
			return "process substitution as an argument"
		}
		args = append(args, word.Lit())
	}
	if len(args) == 0 {
		return ""
	}
	switch args[0] {
	case "shopt":
		for _, arg := range args[1:] {
			if arg != "-s" && arg != "-u" && !slices.Contains(globOptions, arg) {
				return "shopt " + arg
			}
		}
	case "set":
		if _, _, bad := parseSet(args[1:], map[string]bool{}); bad != "" || len(args) == 1 {
			return "set " + bad
		}
	case "trap":
		if slices.Contains(args, "DEBUG") || slices.Contains(args, "RETURN") {
			return "this trap"
		}
	case "read":
		if _, _, bad := options(args[1:], readFlags); bad != "" {
			return "read " + bad
		}
	}
	if slices.Contains(bashOnly, args[0]) {
		return args[0]
	}
	return ""
}

// substitution returns the <(...) or >(...) that a word consists of, or nil.
func substitution(word *syntax.Word) *syntax.ProcSubst {
	if word == nil || len(word.Parts) != 1 {
		return nil
	}
	process, _ := word.Parts[0].(*syntax.ProcSubst)
	return process
}
