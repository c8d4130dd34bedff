// Package command runs users' command lines: it fills in their placeholders so that values stay
// text, and runs them so that no process outlives its task.
package command

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"runtime"
	"strings"
	"sync"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"github.com/terasweep/terasweep/mpi"
)

// killDelay is the time from SIGTERM to SIGKILL. mpirun gives this process itself only a second.
const killDelay = 500 * time.Millisecond

// A Cmd is a program to run.
type Cmd struct {
	Args           []string  // Args[0] is looked up in this process's PATH unless it has a slash
	Dir            string    // empty means the current folder
	Env            []string  // the whole environment; nil means Environment()
	Stdin          *os.File  // nil means /dev/null
	Stdout, Stderr io.Writer // nil discards; both are written by the calling goroutine
}

// Usage is what a command and the children that it waited for used.
type Usage struct {
	CPU       time.Duration
	PeakBytes int64
}

// An ExitError is a command that ran and failed.
type ExitError struct {
	Code   int            // as a shell would give it: 128 + Signal if there is one
	Signal syscall.Signal // 0 if it exited
}

func (e *ExitError) Error() string {
	if e.Signal != 0 {
		return fmt.Sprintf("killed by %s (%v)", unix.SignalName(e.Signal), e.Signal)
	}
	return fmt.Sprintf("exit status %d", e.Code)
}

var environment = sync.OnceValue(func() []string { return mpi.WithoutLauncher(os.Environ()) })

// Environment returns this process's environment without the launcher's variables, and with the
// given NAME=VALUE settings in place of any that it has.
func Environment(settings ...string) []string {
	env := make([]string, 0, len(environment())+len(settings))
entries:
	for _, entry := range environment() {
		for _, setting := range settings {
			if strings.HasPrefix(entry, setting[:strings.IndexByte(setting, '=')+1]) {
				continue entries
			}
		}
		env = append(env, entry)
	}
	return append(env, settings...)
}

var devNull = sync.OnceValues(func() (*os.File, error) { return os.Open(os.DevNull) })

// Run runs c in a process group of its own. The group is killed when the program exits, when ctx
// ends, in which case the error is the context's cause, and even if this process is killed.
//
// It does without os/exec, whose goroutines and descriptors cost as much as a short command does.
func Run(ctx context.Context, c Cmd) (Usage, error) {
	if ctx.Err() != nil {
		return Usage{}, context.Cause(ctx)
	}
	// The parent-death signal is sent when the forking thread ends, not the process.
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	place, err := reaper.reserve()
	if err != nil {
		return Usage{}, err
	}
	output, err := newCapture(c.Stdout, c.Stderr)
	if err != nil {
		place.release()
		return Usage{}, err
	}
	defer output.close()
	pid, err := c.start(output)
	output.closeChildEnds()
	if err != nil {
		place.release()
		return Usage{}, fmt.Errorf("cannot run %s: %w", c.Args[0], err)
	}
	place.watch(pid)
	g := &group{pid: pid}
	forget := context.AfterFunc(ctx, g.terminate)
	writeErr := output.copyUntil(g.leaderExited)
	g.leaderExited(0)
	cancelled := !forget()
	g.finish()
	place.release()
	usage, err := g.reap()
	switch {
	case cancelled:
		return usage, context.Cause(ctx)
	case writeErr != nil:
		return usage, writeErr
	}
	return usage, err
}

func (c Cmd) start(output *capture) (pid int, err error) {
	if c.Stdin == nil {
		if c.Stdin, err = devNull(); err != nil {
			return 0, err
		}
	}
	if c.Env == nil {
		c.Env = environment()
	}
	path, err := lookPath(c.Args[0])
	if err != nil {
		return 0, err
	}
	attributes := &syscall.ProcAttr{
		Dir: c.Dir, Env: c.Env,
		Files: []uintptr{c.Stdin.Fd(), uintptr(output.childEnds[0]), uintptr(output.childEnds[1])},
		Sys:   &syscall.SysProcAttr{Setpgid: true, Pdeathsig: syscall.SIGKILL},
	}
	defer runtime.KeepAlive(c.Stdin)
	pid, err = syscall.ForkExec(path, c.Args, attributes)
	if errors.Is(err, syscall.ENOEXEC) { // a script with no #! line, which a shell would run
		return syscall.ForkExec(shell, append([]string{shell, path}, c.Args[1:]...), attributes)
	}
	return pid, err
}

var foundPrograms sync.Map

func lookPath(name string) (string, error) {
	if strings.Contains(name, "/") {
		return name, nil
	}
	if path, ok := foundPrograms.Load(name); ok {
		return path.(string), nil
	}
	path, err := exec.LookPath(name)
	if err != nil && !errors.Is(err, exec.ErrDot) {
		return "", exec.ErrNotFound
	}
	foundPrograms.Store(name, path)
	return path, nil
}

// group is a child and its descendants. Its number cannot be reused until the child is reaped.
type group struct {
	pid      int
	mu       sync.Mutex
	finished bool
}

func (g *group) signal(signal syscall.Signal) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if !g.finished {
		_ = syscall.Kill(-g.pid, signal) // fails only if the group has gone
	}
}

func (g *group) terminate() {
	g.signal(syscall.SIGTERM)
	time.AfterFunc(killDelay, func() { g.signal(syscall.SIGKILL) })
}

func (g *group) finish() {
	g.signal(syscall.SIGKILL)
	g.mu.Lock()
	defer g.mu.Unlock()
	g.finished = true
}

// leaderExited waits, unless options says not to, and leaves the child to be reaped.
func (g *group) leaderExited(options int) bool {
	for {
		var info unix.Siginfo
		if err := unix.Waitid(unix.P_PID, g.pid, &info, unix.WEXITED|unix.WNOWAIT|options, nil); !errors.Is(err, unix.EINTR) {
			return err != nil || info.Signo != 0
		}
	}
}

func (g *group) reap() (Usage, error) {
	var status syscall.WaitStatus
	var used syscall.Rusage
	if _, err := syscall.Wait4(g.pid, &status, syscall.WNOHANG, &used); err != nil {
		return Usage{}, os.NewSyscallError("wait4", err)
	}
	usage := Usage{CPU: time.Duration(used.Utime.Nano() + used.Stime.Nano()), PeakBytes: used.Maxrss << 10}
	switch {
	case status.Signaled():
		return usage, &ExitError{Code: 128 + int(status.Signal()), Signal: status.Signal()}
	case status.ExitStatus() != 0:
		return usage, &ExitError{Code: status.ExitStatus()}
	}
	return usage, nil
}
