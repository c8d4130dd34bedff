// Package command runs users' command lines: it fills in their placeholders so that values stay
// text, and runs them so that no process outlives its task.
package command

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"runtime"
	"slices"
	"strings"
	"sync"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"github.com/terasweep/terasweep/mpi"
)

// killDelay is the time from SIGTERM to SIGKILL. mpirun gives this process itself only a second.
const killDelay = 500 * time.Millisecond

// idleLimit is how long a process that a command has left behind gets to open the output, or to end.
const idleLimit = 2 * time.Second

// A Cmd is a program to run.
type Cmd struct {
	Args           []string  // Args[0] is looked up in this process's PATH unless it has a slash
	Dir            string    // empty means the current folder
	Env            []string  // the whole environment; nil means Environment()
	Stdin          *os.File  // nil means /dev/null
	Stdout, Stderr io.Writer // nil discards; both are written by the calling goroutine
	Output         string    // the folder in which it writes its result, if there is one
}

// Usage is what a command and the children that it waited for used.
type Usage struct {
	CPU       time.Duration
	PeakBytes int64
}

// An ExitError is a command that ran and failed.
type ExitError struct {
	Code     int            // as a shell would give it: 128 + Signal if there is one
	Signal   syscall.Signal // 0 if it exited
	DiskFull bool           // its stderr says so
}

func (e *ExitError) Error() string {
	if e.Signal != 0 {
		return fmt.Sprintf("killed by %s (%v)", unix.SignalName(e.Signal), e.Signal)
	}
	if e.DiskFull {
		return fmt.Sprintf("exit status %d, on a full disk", e.Code)
	}
	return fmt.Sprintf("exit status %d", e.Code)
}

var environment = sync.OnceValue(func() []string {
	return slices.DeleteFunc(mpi.WithoutLauncher(os.Environ()), func(entry string) bool { return strings.HasPrefix(entry, markName+"=") })
})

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

// Run runs c, and ends all its descendants with it: when it exits, when ctx ends, in which case the error
// is the context's cause, and even if this process is killed. If it succeeds, those that are still
// working on its output get to finish.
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
	defer place.release()
	output, err := newCapture(c.Stdout, c.Stderr)
	if err != nil {
		return Usage{}, err
	}
	defer output.close()
	f := newFamily(c.Output)
	if err := c.startFamily(f, output); err != nil {
		return Usage{}, fmt.Errorf("cannot run %s: %w", c.Args[0], err)
	}
	place.watch(f.leader)
	forget := context.AfterFunc(ctx, f.terminate)
	left := f.await(ctx, output)
	cancelled := !forget()
	killed := f.finish(left)
	output.drain()
	place.watch(0)
	usage, err := f.reap()
	if failed, ok := errors.AsType[*ExitError](err); ok {
		failed.DiskFull = output.sawFullDisk
	}
	if err == nil && len(killed) > 0 && c.Stderr != nil {
		fmt.Fprintf(c.Stderr, "terasweep: killed %s, which the command left running; end it with wait to keep what they do\n", strings.Join(killed, ", "))
	}
	if cancelled {
		return usage, context.Cause(ctx)
	}
	return usage, cmp.Or(output.err, err)
}

// await copies what the family prints until its work is over, and returns the processes that remain.
func (f *family) await(ctx context.Context, output *capture) []process {
	exited := false
	for !exited && output.copy(250*time.Millisecond) {
		exited, _ = f.leaderExited(unix.WNOHANG)
	}
	_, succeeded := f.leaderExited(0)
	left := f.strays()
	for lastWork := time.Now(); succeeded && len(left) > 0 && ctx.Err() == nil; left = f.strays() {
		if f.isWorking(left) {
			lastWork = time.Now()
		} else if time.Since(lastWork) > idleLimit || !output.isOpen() && f.output() == "" {
			break
		}
		const pause = 10 * time.Millisecond
		if !output.copy(pause) {
			time.Sleep(pause)
		}
	}
	return left
}

func (c Cmd) startFamily(f *family, output *capture) (err error) {
	defer output.closeChildEnds()
	if c.Env == nil {
		c.Env = environment()
	}
	c.Env, f.pipes = append(slices.Clip(c.Env), f.mark), output.names()
	leaders.forking.RLock()
	defer leaders.forking.RUnlock()
	if f.leader, err = c.start(output); err == nil {
		leaders.Store(f.leader, nil)
	}
	return err
}

func (c Cmd) start(output *capture) (pid int, err error) {
	if c.Stdin == nil {
		if c.Stdin, err = devNull(); err != nil {
			return 0, err
		}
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
