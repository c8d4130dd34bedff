package shell

import (
	"context"
	"fmt"
	"io/fs"
	"maps"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"time"

	"mvdan.cc/sh/v3/syntax"
)

// Options are all that a run of a script depends on, besides its host.
type Options struct {
	Dir   string
	Args  []string
	Env   []string
	PID   int       // for $$; it also seeds $RANDOM
	Start time.Time // for $SECONDS
}

// shell is a running script.
type shell struct {
	state
	variables
	ctx   context.Context
	host  Host
	opts  Options
	name  string
	line  int
	depth int // of functions, eval and source

	status       int
	pipeStatus   []int
	substituted  int // the status of the last $(...)
	watchesPipes bool
	jobs         []int // the statuses of background commands
	random       *rand.Rand
	references   map[Sink]int
	patterns     map[string]*regexp.Regexp
}

// state is what a subshell can change without its parent seeing, besides variables.
// Its maps and slices are copied before they are written.
type state struct {
	script    *Script // that the current line is from
	dir       string
	dirStack  []string
	args      []string
	files     descriptors
	functions map[string]function
	callers   []string
	option    map[string]bool
	traps     map[string]string
	setup     string
	perm      fs.FileMode
	optionAt  int // how far getopts is into a cluster such as -abc

	tested   int // above 0 where a failure does not trigger set -e
	loops    int
	sourcing int
	jump     jump
	levels   int // of loops that a break or continue has yet to leave
}

type function struct {
	body   *syntax.Stmt
	script *Script
}

type jump int

const (
	noJump jump = iota
	breaking
	continuing
	returning
)

type (
	// exited ends the current shell or subshell.
	exited struct{ status int }
	// abandoned drops the rest of the current top-level command, as bash does after an error in arithmetic.
	abandoned struct{}
)

// Run interprets the script and returns its exit status.
func (s *Script) Run(ctx context.Context, host Host, opts Options) (status int, err error) {
	defer func() {
		switch reason := recover().(type) {
		case nil:
		case halted:
			err = reason.err
		default:
			panic(reason)
		}
	}()
	sh := &shell{
		ctx: ctx, host: host, opts: opts, name: s.Name, watchesPipes: s.Mentions("PIPESTATUS"),
		random:     rand.New(rand.NewPCG(uint64(opts.PID), uint64(opts.Start.UnixNano()))),
		references: map[Sink]int{}, patterns: map[string]*regexp.Regexp{},
		state: state{
			script: s, dir: opts.Dir, args: opts.Args,
			files: descriptors{0: {source: &source{Input: Input{Inherited: true}}}, 1: {sink: Stdout}, 2: {sink: Stderr}},
		},
	}
	sh.importEnvironment(opts.Env)
	return sh.subshell(func() {
		for _, statement := range s.statements {
			sh.topLevel(statement)
		}
	}), nil
}

func (sh *shell) topLevel(statement *syntax.Stmt) {
	defer func() {
		switch reason := recover().(type) {
		case nil:
		case abandoned:
			sh.status, sh.loops, sh.tested = 1, 0, 0
			if sh.option["errexit"] {
				panic(exited{1})
			}
		default:
			panic(reason)
		}
	}()
	sh.statement(statement)
}

// subshell runs body, undoes what it did to the shell's state, and returns its status.
func (sh *shell) subshell(body func()) int {
	outer, status := sh.state, sh.status
	mark := sh.enterScope()
	sh.hold(sh.files)
	sh.traps, sh.loops = nil, 0
	if sh.option["errtrace"] {
		sh.traps = map[string]string{"ERR": outer.traps["ERR"]}
	}
	sh.untilExit(body)
	if trap := sh.traps["EXIT"]; trap != "" {
		sh.untilExit(func() { sh.trap(trap) })
	}
	sh.release(sh.files)
	sh.leaveScope(mark)
	sh.state = outer
	status, sh.status = sh.status, status
	return status
}

func (sh *shell) untilExit(body func()) {
	defer func() {
		switch reason := recover().(type) {
		case nil:
		case exited:
			sh.status = reason.status
		case abandoned:
			sh.status = 1
		default:
			panic(reason)
		}
		sh.jump = noJump
	}()
	body()
}

// trap runs a trap's text, and keeps $?.
func (sh *shell) trap(text string) {
	status, line, traps := sh.status, sh.line, sh.traps
	sh.traps = nil
	sh.evaluate(text)
	sh.status, sh.line, sh.traps = status, line, traps
}

// evaluate runs text as if it stood on the current line.
func (sh *shell) evaluate(text string) int {
	return sh.include(sh.script.Name, strings.Repeat("\n", max(sh.line-1, 0))+text)
}

func (sh *shell) include(name, text string) int {
	script, err := Parse(name, text)
	if err != nil {
		return sh.fail(2, "%v", err)
	}
	if script.NeedsBash != nil {
		Halt(script.NeedsBash)
	}
	defer sh.nest(script)()
	sh.statements(script.statements)
	return sh.status
}

// nest enters a function or an included text, and returns the way back.
func (sh *shell) nest(script *Script) func() {
	if sh.depth >= MaxNesting {
		Halt(fmt.Errorf("%s:%d: functions, eval or source are nested more than %d deep", sh.script.Name, sh.line, MaxNesting))
	}
	outer := sh.script
	sh.script = script
	sh.depth++
	return func() { sh.script = outer; sh.depth-- }
}

func (sh *shell) print(descriptor int, text string) {
	if sink := sh.files[descriptor].sink; sink != Null && text != "" {
		sh.host.Write(sink, text)
	}
}

// fail prints a message as bash would, and returns status.
func (sh *shell) fail(status int, format string, args ...any) int {
	sh.print(2, fmt.Sprintf("%s: line %d: %s\n", sh.script.Name, sh.line, fmt.Sprintf(format, args...)))
	return status
}

// die is fail for errors that end the shell.
func (sh *shell) die(format string, args ...any) { panic(exited{sh.fail(1, format, args...)}) }

// abandon is fail for errors that end the top-level command.
func (sh *shell) abandon(format string, args ...any) {
	sh.fail(1, format, args...)
	panic(abandoned{})
}

func (sh *shell) needBash(what string) { Halt(&UnsupportedError{sh.script.Name, sh.line, what}) }

func (sh *shell) path(name string) string {
	if name == "" || name[0] == '/' {
		return name
	}
	return sh.dir + "/" + name
}

// with returns a copy of m that has one more entry.
func with[K comparable, V any](m map[K]V, key K, value V) map[K]V {
	changed := make(map[K]V, len(m)+1)
	maps.Copy(changed, m)
	changed[key] = value
	return changed
}

func pushed(stack []string, top string) []string { return slices.Concat([]string{top}, stack) }

func statusOf(ok bool) int {
	if ok {
		return 0
	}
	return 1
}
