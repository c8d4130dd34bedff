package jobs

import (
	"context"
	"errors"
	"fmt"
	"runtime/debug"
	"strings"

	"github.com/terasweep/terasweep/internal/user/exit"
	"github.com/terasweep/terasweep/internal/user/say"
	"github.com/terasweep/terasweep/internal/user/secret"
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
}

func (e markedError) Unwrap() error { return e.error }

func mark(err error, s severity) error {
	if err == nil {
		return nil
	}
	return markedError{err, s}
}

// Permanent marks bad data: the task fails without a retry, and the others go on. Nil stays nil.
func Permanent(err error) error { return mark(err, permanent) }

// Fatal marks an error that ends the whole phase. Nil stays nil.
func Fatal(err error) error { return mark(err, fatal) }

// fault is an error in a form that can travel between ranks.
type fault struct {
	Text     string
	Status   int
	Severity severity
}

func faultOf(err error) *fault {
	if err == nil {
		return nil
	}
	f := &fault{Text: exit.Text(err), Status: exit.Status(err)}
	marked, isMarked := errors.AsType[markedError](err)
	switch {
	case exit.IsFullDisk(err):
		f.Status, f.Severity = exit.Failed, fatal
	case isMarked:
		f.Severity = marked.severity
	case f.Status == exit.BadInput:
		f.Severity = permanent
	}
	return f
}

func (f *fault) err() error {
	if f == nil {
		return nil
	}
	return mark(exit.With(f.Status, errors.New(f.Text)), f.Severity)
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
		text.WriteString("\n  " + say.Printable(blame(f.Name, f.Cause)))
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
