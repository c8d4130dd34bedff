package shell

import (
	"slices"

	"mvdan.cc/sh/v3/syntax"
)

// A stage is one command of a pipeline.
type stage struct {
	*syntax.Stmt
	withErrors bool // it is followed by |&
}

func stagesOf(s *syntax.Stmt, withErrors bool) []stage {
	if c, ok := s.Cmd.(*syntax.BinaryCmd); ok && (c.Op == syntax.Pipe || c.Op == syntax.PipeAll) {
		return append(stagesOf(c.X, c.Op == syntax.PipeAll), stagesOf(c.Y, withErrors)...)
	}
	return []stage{{s, withErrors}}
}

// pipeline gives each run of programs to the host, which joins them with real pipes.
// A stage that the shell itself runs starts when the stage before it has ended.
func (sh *shell) pipeline(c *syntax.BinaryCmd) int {
	stages := stagesOf(&syntax.Stmt{Cmd: c}, false)
	var statuses []int
	input := sh.files[0]
	for len(stages) > 0 {
		programs := 0
		for programs < len(stages) && sh.isProgram(stages[programs]) {
			programs++
		}
		group := stages[:max(programs, 1)]
		stages = stages[len(group):]
		run := func() {
			sh.replace(with(sh.files, 0, input))
			if programs > 0 {
				statuses = append(statuses, sh.runPrograms(group, len(stages) == 0)...)
				return
			}
			statuses = append(statuses, sh.subshell(func() {
				if group[0].withErrors {
					sh.replace(with(sh.files, 2, sh.files[1]))
				}
				sh.statement(group[0].Stmt)
			}))
		}
		if len(stages) == 0 {
			sh.subshell(run)
		} else {
			text, _ := sh.capture(run)
			input = descriptor{source: &source{Input: Input{Text: text}}}
		}
	}
	sh.pipeStatus = statuses
	for _, status := range slices.Backward(statuses) {
		if status != 0 || !sh.option["pipefail"] {
			return status
		}
	}
	return 0
}

// isProgram reports whether a stage is sure to be an external program, before its words are expanded.
func (sh *shell) isProgram(s stage) bool {
	call, ok := s.Cmd.(*syntax.CallExpr)
	if !ok || len(call.Args) == 0 {
		return false
	}
	name := call.Args[0].Lit()
	if parameter, ok := call.Args[0].Parts[0].(*syntax.ParamExp); ok && len(call.Args[0].Parts) == 1 && isPlain(parameter) {
		if words := splitBlanks(sh.get(parameter.Param.Value)); len(words) > 0 {
			name = words[0]
		}
	}
	_, isFunction := sh.functions[name]
	return name != "" && !isFunction && builtin(name) == nil
}

func (sh *shell) runPrograms(stages []stage, endsPipeline bool) []int {
	commands := make([]Command, len(stages))
	var held []descriptors
	for i, s := range stages {
		last := i == len(stages)-1
		commands[i] = Command{Line: sh.line, Args: []string{"false"}, Dir: sh.dir, Env: sh.environment()}
		sh.subshell(func() {
			call := s.Cmd.(*syntax.CallExpr)
			args := sh.fields(call.Args...)
			sh.trace(args)
			if i > 0 {
				sh.replace(with(sh.files, 0, descriptor{source: &source{Input: Input{Piped: true}}}))
			}
			if !last {
				sh.replace(with(sh.files, 1, descriptor{sink: Pipe}))
			}
			restore, ok := sh.redirect(s.Redirs)
			defer restore()
			if sh.status = statusOf(ok && len(args) > 0); sh.status != 0 {
				return
			}
			if s.withErrors {
				sh.replace(with(sh.files, 2, sh.files[1]))
			}
			defer sh.enterFrame()()
			sh.assignForCommand(call.Assigns)
			commands[i] = sh.command(args, call)
			commands[i].Unwatched = (!last || !endsPipeline) && !sh.option["pipefail"] && !sh.watchesPipes
			sh.hold(sh.files)
			held = append(held, sh.files)
		})
	}
	statuses, read := sh.host.Run(commands)
	if !slices.ContainsFunc(stages[0].Redirs, isInput) {
		sh.files[0].source.skip(read)
	}
	for _, files := range held {
		sh.release(files)
	}
	return statuses
}

// capture runs body in a subshell and returns its output and status.
func (sh *shell) capture(body func()) (string, int) {
	line, sink := sh.line, sh.host.Capture()
	sh.references[sink]++
	status := sh.subshell(func() {
		sh.replace(with(sh.files, 1, descriptor{sink: sink}))
		body()
	})
	delete(sh.references, sink)
	sh.line = line
	return sh.host.Close(line, sink), status
}
