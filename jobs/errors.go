package jobs

import (
	"context"
	"errors"
	"fmt"
	"runtime/debug"
	"strings"
	"syscall"
	"time"

	"github.com/terasweep/terasweep/internal/exit"
	"github.com/terasweep/terasweep/internal/report"
	"github.com/terasweep/terasweep/internal/secret"
	"github.com/terasweep/terasweep/mpi"
)

// severity says what a task's error leads to.
type severity int

const (
	retryable severity = iota
	permanent
	fatal
)

type markedError struct {
	error
	severity severity
	pause    time.Duration
}

func (e markedError) Unwrap() error { return e.error }

func mark(err error, s severity, pause time.Duration) error {
	if err == nil {
		return nil
	}
	return markedError{err, s, pause}
}

// Permanent marks bad data: the task fails without a retry, and the others go on. Nil stays nil.
func Permanent(err error) error { return mark(err, permanent, 0) }

// Fatal marks an error that ends the whole phase. Nil stays nil.
func Fatal(err error) error { return mark(err, fatal, 0) }

// RetryAfter asks for at least the given pause before the next attempt. Nil stays nil.
func RetryAfter(err error, pause time.Duration) error { return mark(err, retryable, pause) }

// fault is an error in a form that can travel between ranks.
type fault struct {
	Text     string
	Status   int
	Severity severity
	Pause    time.Duration
}

func faultOf(err error) *fault {
	if err == nil {
		return nil
	}
	f := &fault{Text: secret.Hide(err.Error()), Status: exit.Status(err)}
	marked, isMarked := errors.AsType[markedError](err)
	switch {
	case errors.Is(err, syscall.ENOSPC), errors.Is(err, syscall.EDQUOT):
		f.Text += "; the disk is full, so free some space, then run the same command to resume"
		f.Status, f.Severity = exit.Failed, fatal
	case isMarked:
		f.Severity, f.Pause = marked.severity, marked.pause
	case f.Status == exit.BadInput:
		f.Severity = permanent
	}
	return f
}

func (f *fault) err() error {
	if f == nil {
		return nil
	}
	return mark(exit.With(f.Status, errors.New(f.Text)), f.Severity, f.Pause)
}

// recovered turns a panic into a fatal error. Defer it.
func recovered(err *error) {
	if cause := recover(); cause != nil {
		*err = Fatal(fmt.Errorf("internal error: %v\n%s", cause, debug.Stack()))
	}
}

// stopped is the error for work that ctx cut short.
func stopped(ctx context.Context) error {
	return exit.With(exit.Stopped, fmt.Errorf("stopped (%w); run the same command to resume", context.Cause(ctx)))
}

// Agree returns on every rank the error of the lowest rank that has one. It is collective, and
// suits checks that only some ranks make.
func Agree(world *mpi.World, err error) error {
	var mine []byte
	if err != nil {
		mine = encode(faultOf(err))
	}
	var first []byte
	for _, theirs := range world.Gather(0, mine) {
		if len(first) == 0 {
			first = theirs
		}
	}
	if first = world.Bcast(0, first); len(first) == 0 {
		return nil
	}
	return exit.Shared(decode[*fault](first).err())
}

// Err returns nil if no task failed, and otherwise an error that lists the first few and ends the
// program with status 3.
func (s Summary) Err() error {
	if s.Failed == 0 {
		return nil
	}
	const shown = 5
	var text strings.Builder
	fmt.Fprintf(&text, "%d of %d tasks failed:", s.Failed, s.Total)
	for _, f := range s.Failures[:min(shown, len(s.Failures))] {
		text.WriteString("\n  " + report.Printable(blame(f.Name, f.Cause)))
	}
	if s.Failed > shown {
		fmt.Fprintf(&text, "\n  and %d more, which \"terasweep status\" lists", s.Failed-shown)
	}
	return exit.With(exit.Partial, errors.New(text.String()))
}

// blame puts a task's name before its error, unless the error has it already.
func blame(name, cause string) string {
	name = secret.Hide(name)
	if strings.Contains(cause, name+":") {
		return cause
	}
	return name + ": " + cause
}
