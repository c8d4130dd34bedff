// Package exit ties errors to the exit statuses that every command shares.
package exit

import (
	"errors"
	"fmt"
	"syscall"

	"github.com/terasweep/terasweep/internal/user/secret"
)

// The exit statuses.
const (
	Done     = 0
	Failed   = 1
	BadInput = 2  // bad usage or input, found before any work
	Partial  = 3  // finished, but tasks failed or inputs were skipped
	Stopped  = 75 // stopped on a signal, and resumable
)

type statusError struct {
	error
	status int
}

func (e statusError) Unwrap() error { return e.error }

// With makes err end the program with the given status. A nil err stays nil.
func With(status int, err error) error {
	if err == nil {
		return nil
	}
	return statusError{err, status}
}

// BadInputf formats an error that ends the program with status BadInput.
func BadInputf(format string, args ...any) error {
	return With(BadInput, fmt.Errorf(format, args...))
}

// Silently ends the program with a status and no message.
func Silently(status int) error { return With(status, errors.New("")) }

// Status is the exit status for err: the outermost one set by With, or else Failed.
func Status(err error) int {
	if err == nil {
		return Done
	}
	if e, ok := errors.AsType[statusError](err); ok {
		return e.status
	}
	return Failed
}

// IsFullDisk reports whether err comes from a full disk or quota.
func IsFullDisk(err error) bool {
	return errors.Is(err, syscall.ENOSPC) || errors.Is(err, syscall.EDQUOT)
}

// Text is how err reads to a user: without secrets, and with the way out of a full disk.
func Text(err error) string {
	if IsFullDisk(err) {
		return secret.Hide(err.Error()) + "; the disk is full, so free some space, then run the same command to resume"
	}
	return secret.Hide(err.Error())
}

type sharedError struct{ error }

func (e sharedError) Unwrap() error { return e.error }

// Shared marks an error that every rank has, so that none is left waiting. A nil err stays nil.
func Shared(err error) error {
	if err == nil {
		return nil
	}
	return sharedError{err}
}

// IsShared reports whether err was marked by Shared.
func IsShared(err error) bool {
	_, ok := errors.AsType[sharedError](err)
	return ok
}
