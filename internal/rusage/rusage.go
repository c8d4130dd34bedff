// Package rusage says how much CPU time and memory this process has used.
package rusage

import (
	"syscall"
	"time"
)

// Usage is what has been used so far.
type Usage struct {
	CPU       time.Duration
	PeakBytes int64 // of resident memory
}

// Own leaves out the process's children.
func Own() Usage { return of(syscall.RUSAGE_SELF) }

// Children covers those that have ended and been waited for.
func Children() Usage { return of(syscall.RUSAGE_CHILDREN) }

func of(who int) Usage {
	var used syscall.Rusage
	_ = syscall.Getrusage(who, &used) // fails only for a bad argument
	return Usage{CPU: time.Duration(used.Utime.Nano() + used.Stime.Nano()), PeakBytes: used.Maxrss << 10}
}
