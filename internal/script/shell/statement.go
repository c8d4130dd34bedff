package shell

import (
	"context"
	"fmt"
	"slices"

	"mvdan.cc/sh/v3/syntax"
)

func (sh *shell) statements(list []*syntax.Stmt) {
	if len(list) == 0 {
		sh.status = 0
	}
	for _, statement := range list {
		if sh.statement(statement); sh.jump != noJump {
			return
		}
	}
}

func (sh *shell) statement(s *syntax.Stmt) {
	if sh.ctx.Err() != nil {
		Halt(context.Cause(sh.ctx))
	}
	sh.line = int(s.Pos().Line())
	switch {
	case s.Background:
		// Running a job to its end at once is one of the orders that bash allows.
		job := *s
		job.Background = false
		sh.jobs = append(sh.jobs, sh.subshell(func() {
			sh.replace(with(sh.files, 0, descriptor{source: &source{}}))
			sh.statement(&job)
		}))
		sh.status = 0
	case s.Negated:
		sh.test(func() { sh.redirected(s) })
		if sh.jump == noJump {
			sh.status = statusOf(sh.status != 0)
		}
	default:
		if counts := sh.redirected(s); counts && sh.status != 0 && sh.tested == 0 && sh.jump == noJump {
			sh.failed()
		}
	}
}

func (sh *shell) failed() {
	if trap := sh.traps["ERR"]; trap != "" && (len(sh.callers) == 0 || sh.option["errtrace"]) {
		sh.trap(trap)
	}
	if sh.option["errexit"] {
		panic(exited{sh.status})
	}
}

// test runs body as a condition.
func (sh *shell) test(body func()) {
	sh.tested++
	body()
	sh.tested--
}

// redirected runs a statement's command, and reports whether its status is one that set -e looks at.
func (sh *shell) redirected(s *syntax.Stmt) bool {
	if call, ok := s.Cmd.(*syntax.CallExpr); ok {
		sh.status = sh.call(call, s.Redirs)
		sh.pipeStatus = append(sh.pipeStatus[:0], sh.status)
		return true
	}
	restore, ok := sh.redirect(s.Redirs)
	defer restore()
	if !ok || s.Cmd == nil {
		sh.status = statusOf(ok)
		return true
	}
	return sh.compound(s.Cmd)
}

func (sh *shell) compound(command syntax.Command) (counts bool) {
	switch c := command.(type) {
	case *syntax.Block:
		sh.statements(c.Stmts)
	case *syntax.IfClause:
		sh.ifClause(c)
	case *syntax.WhileClause:
		sh.loop(c.Do, func() bool {
			sh.test(func() { sh.statements(c.Cond) })
			return (sh.status == 0) != c.Until
		})
	case *syntax.ForClause:
		sh.forClause(c)
	case *syntax.CaseClause:
		sh.caseClause(c)
	case *syntax.FuncDecl:
		sh.functions = with(sh.functions, c.Name.Value, function{c.Body, sh.script})
		sh.status = 0
	case *syntax.TimeClause:
		sh.timeClause(c)
	case *syntax.BinaryCmd:
		if c.Op == syntax.Pipe || c.Op == syntax.PipeAll {
			sh.status = sh.pipeline(c)
			return true
		}
		sh.test(func() { sh.statement(c.X) })
		if sh.jump == noJump && (sh.status == 0) == (c.Op == syntax.AndStmt) {
			sh.statement(c.Y)
		}
	case *syntax.Subshell:
		sh.status = sh.subshell(func() { sh.statements(c.Stmts) })
		return true
	case *syntax.ArithmCmd:
		sh.status = sh.arithmeticStatus(c.X)
		return true
	case *syntax.LetClause:
		sh.status = sh.arithmeticStatus(c.Exprs...)
		return true
	case *syntax.TestClause:
		sh.status = statusOf(sh.condition(c.X))
		return true
	case *syntax.DeclClause:
		sh.status = sh.declare(c.Variant.Value, c.Args)
		return true
	default:
		sh.needBash("this command")
	}
	return false
}

func (sh *shell) ifClause(c *syntax.IfClause) {
	for ; c != nil; c = c.Else {
		if len(c.Cond) > 0 {
			sh.test(func() { sh.statements(c.Cond) })
		}
		if sh.jump != noJump {
			return
		}
		if len(c.Cond) == 0 || sh.status == 0 {
			sh.statements(c.Then)
			return
		}
	}
	sh.status = 0
}

// loop runs body for as long as next says so.
func (sh *shell) loop(body []*syntax.Stmt, next func() bool) {
	status := 0
	sh.loops++
	for next() || sh.jump != noJump {
		if sh.jump == noJump {
			sh.statements(body)
		}
		status = sh.status
		if sh.jump == noJump {
			continue
		}
		if sh.levels--; sh.jump == returning || sh.levels > 0 {
			break
		}
		jump := sh.jump
		if sh.jump = noJump; jump == breaking {
			break
		}
	}
	sh.loops--
	sh.status = status
}

func (sh *shell) forClause(c *syntax.ForClause) {
	switch header := c.Loop.(type) {
	case *syntax.WordIter:
		items := sh.args
		if header.InPos.IsValid() {
			items = sh.fields(header.Items...)
		}
		sh.loop(c.Do, func() bool {
			if len(items) == 0 {
				return false
			}
			sh.set(header.Name.Value, items[0])
			items = items[1:]
			return true
		})
	case *syntax.CStyleLoop:
		step := header.Init
		sh.loop(c.Do, func() bool {
			sh.arithmetic(step)
			step = header.Post
			return header.Cond == nil || sh.arithmetic(header.Cond) != 0
		})
	}
}

func (sh *shell) caseClause(c *syntax.CaseClause) {
	text := sh.literal(c.Word)
	matches := func(word *syntax.Word) bool { return sh.matches(sh.pattern(word), text) }
	ran, falling := false, false
	for _, item := range c.Items {
		if !falling && !slices.ContainsFunc(item.Patterns, matches) {
			continue
		}
		sh.statements(item.Stmts)
		ran, falling = true, item.Op == syntax.Fallthrough
		if item.Op == syntax.Break || sh.jump != noJump {
			break
		}
	}
	if !ran {
		sh.status = 0
	}
}

// timeClause reports wall time alone, since other lines' commands share the processors.
func (sh *shell) timeClause(c *syntax.TimeClause) {
	line := sh.line
	start := sh.host.Now(line)
	if c.Stmt != nil {
		sh.statement(c.Stmt)
	}
	seconds := sh.host.Now(-line).Sub(start).Seconds()
	minutes := int(seconds / 60)
	sh.print(2, fmt.Sprintf("\nreal\t%dm%.3fs\n", minutes, seconds-60*float64(minutes)))
}
