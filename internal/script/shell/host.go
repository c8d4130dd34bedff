// Package shell interprets bash scripts on one goroutine, and touches the world only through a Host.
//
// Given the same answers, a script makes the same calls in the same order. So a host can let it run ahead
// of the commands it starts, and replay it to any point. That is why pipelines and background jobs take
// turns here, and why only the parser and patterns of mvdan.cc/sh are used: its interpreter is concurrent,
// and differs from bash in loops, pipelines and set -e.
package shell

import (
	"io/fs"
	"syscall"
	"time"
)

// A Host does what a script asks for. Paths are absolute, but not cleaned.
// Any method may end the script by calling Halt.
type Host interface {
	// Run runs programs joined by pipes. It returns their statuses, and how much the first read of its input.
	Run(pipeline []Command) (statuses []int, read int)

	// Create opens a file for output. A new file gets perm, or the process's default if that is 0.
	Create(line int, path string, appending bool, perm fs.FileMode) (Sink, syscall.Errno)
	// Capture returns a sink that keeps what it is given.
	Capture() Sink
	Write(to Sink, text string)
	// Close ends a sink, and returns what it has kept.
	Close(line int, sink Sink) string

	Stat(line int, path string) Info
	// Empty reports whether a file that exists has no content.
	Empty(line int, path string) bool
	// List returns the names in a folder that start with prefix and match.
	List(folder, prefix string, match func(name string) bool) []string
	ReadFile(line int, path string) (string, syscall.Errno)
	// ReadInput reads the process's own standard input, through the next delimiter.
	ReadInput(line int, delimiter byte) string
	Now(line int) time.Time
}

// Halt, called from a Host method, makes Script.Run return err at once. No trap runs.
func Halt(err error) { panic(halted{err}) }

type halted struct{ err error }

// A Sink is somewhere to write. The host numbers those it opens from FirstSink up.
type Sink int

// The sinks that are always there.
const (
	Null Sink = iota
	Stdout
	Stderr
	Pipe // the next command of the pipeline
	FirstSink
)

// Input is a command's standard input. The zero value is empty.
type Input struct {
	Inherited bool   // the process's own
	Piped     bool   // from the previous command of the pipeline
	Path      string // a file that the shell has not read
	Offset    int    // where to start in Path
	Text      string
}

// A Command is a program to run, with its words expanded.
type Command struct {
	Line int
	Args []string
	Dir  string
	// Env is shared by commands until an exported variable changes.
	Env []string
	// Setup holds the umask and ulimit commands in force, as shell text.
	Setup          string
	Stdin          Input
	Stdout, Stderr Sink
	// Unwatched says that the script cannot see the status.
	Unwatched bool
	// Tested says that the script asks whether it failed, as with if or ||.
	Tested bool
	// Declared is what a comment says of the command's files, or nil.
	Declared *Declaration
}

// A Declaration lists all the files that a command reads and writes.
type Declaration struct{ Reads, Writes []string }

// Info describes a file, after following links.
type Info struct {
	Exists   bool
	Link     bool // the name itself is a symbolic link, perhaps a broken one
	Mode     fs.FileMode
	Modified int64  // Unix nanoseconds
	Access   uint32 // of R_OK, W_OK and X_OK, those that are granted
	Real     string // the path without links
}
