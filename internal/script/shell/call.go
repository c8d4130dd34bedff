package shell

import (
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// call runs a simple command.
func (sh *shell) call(c *syntax.CallExpr, redirects []*syntax.Redirect) int {
	line := sh.line
	sh.substituted = 0
	args := sh.fields(c.Args...)
	if len(args) == 0 {
		for _, assignment := range c.Assigns {
			sh.assign(assignment)
		}
	}
	sh.line = line
	sh.trace(args)
	if len(args) == 1 && args[0] == "exec" {
		return statusOf(sh.applyRedirects(redirects, new([]int)))
	}
	restore, ok := sh.redirect(redirects)
	defer restore()
	if !ok {
		return 1
	}
	if len(args) == 0 {
		return sh.substituted
	}
	if len(c.Assigns) > 0 {
		defer sh.enterFrame()()
		sh.assignForCommand(c.Assigns)
	}
	if f, ok := sh.functions[args[0]]; ok {
		return sh.callFunction(f, args)
	}
	if builtin := builtin(args[0]); builtin != nil {
		return builtin(sh, args[1:])
	}
	return sh.run(sh.command(args, c))[0]
}

func (sh *shell) assignForCommand(assignments []*syntax.Assign) {
	for _, assignment := range assignments {
		name, value := assignment.Name.Value, sh.assigned(assignment.Value)
		if assignment.Append {
			value = sh.get(name) + value
		}
		sh.makeLocal(name)
		sh.store(name, &variable{exported: true, values: []string{value}})
	}
}

func (sh *shell) callFunction(f function, args []string) int {
	if f.script.NeedsBash != nil {
		Halt(f.script.NeedsBash)
	}
	defer sh.nest(f.script)()
	defer sh.enterFrame()()
	outerArgs, callers, loops := sh.args, sh.callers, sh.loops
	defer func() { sh.args, sh.callers, sh.loops = outerArgs, callers, loops }()
	sh.args, sh.callers, sh.loops = args[1:], pushed(callers, args[0]), 0
	sh.statement(f.body)
	sh.jump = noJump
	return sh.status
}

func (sh *shell) trace(args []string) {
	if sh.option["xtrace"] && len(args) > 0 {
		sh.print(2, "+ "+Join(args)+"\n")
	}
}

// Join writes words as a command line, quoting those that need it.
func Join(words []string) string {
	quoted := slices.Clone(words)
	for i, word := range words {
		if word == "" || word[0] == '#' || word[0] == '~' || strings.ContainsAny(word, " \t\n'\"\\|&;()<>!{}*[?]^$`") {
			quoted[i] = "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
		}
	}
	return strings.Join(quoted, " ")
}

// command describes a program to the host. The call may be nil.
func (sh *shell) command(args []string, call *syntax.CallExpr) Command {
	if slices.Contains(bashOnly, args[0]) {
		sh.needBash(args[0])
	}
	c := Command{
		Line: sh.line, Args: args, Dir: sh.dir, Env: sh.environment(), Setup: sh.setup, Tested: sh.tested > 0,
		Stdin: sh.files[0].source.rest(), Stdout: sh.files[1].sink, Stderr: sh.files[2].sink,
	}
	if words := sh.script.declarations[call]; words != nil {
		c.Declared = &Declaration{}
		var list *[]string
		for _, word := range words {
			switch declarationKeyword(word) {
			case "reads":
				list = &c.Declared.Reads
			case "writes":
				list = &c.Declared.Writes
			default:
				*list = append(*list, sh.fields(word)...)
			}
		}
	}
	return c
}

func (sh *shell) run(pipeline ...Command) []int {
	statuses, read := sh.host.Run(pipeline)
	sh.files[0].source.skip(read)
	return statuses
}
