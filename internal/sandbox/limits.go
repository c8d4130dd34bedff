package sandbox

import (
	"context"
	"fmt"
	"io"
	"os"
	"sync/atomic"
	"time"

	"golang.org/x/sys/unix"

	"github.com/terasweep/terasweep/internal/user/say"
)

// Limits are for a command with all its descendants. Zero means none.
type Limits struct {
	Time      time.Duration
	Memory    int64
	Processes int
	Space     int64  // for the files in Folder, and open files that have no name
	Folder    string // outside the sandbox
}

// A LimitError says which limit ended a command.
type LimitError struct {
	Limit   string // as in "2.0 GiB of memory"
	OfSpace bool
}

func (e *LimitError) Error() string { return "stopped at this server's limit of " + e.Limit }

// prlimit starts a command line with the kernel's limits, which hold between two measurements. They
// count address space and threads, so they are looser than the measured ones.
func (l Limits) prlimit() []string {
	const threadStacks, threadsPerProcess = 4 << 30, 16
	line := []string{"prlimit", "--core=0"}
	lower := func(option string, resource int, most int64) {
		held := unix.Rlimit{Max: unix.RLIM_INFINITY}
		_ = unix.Getrlimit(resource, &held) // it knows these resources
		line = append(line, fmt.Sprint(option, min(uint64(most), held.Max)))
	}
	if l.Memory > 0 {
		lower("--data=", unix.RLIMIT_DATA, 2*l.Memory+threadStacks)
	}
	if l.Processes > 0 {
		lower("--nproc=", unix.RLIMIT_NPROC, int64(max(1024, threadsPerProcess*l.Processes)))
	}
	if l.Space > 0 {
		lower("--fsize=", unix.RLIMIT_FSIZE, l.Space)
	}
	return append(line, "--")
}

// Run runs args to their end. The error is a *LimitError, the context's cause, or that of exec.
func (b Box) Run(ctx context.Context, stdout, stderr io.Writer, args ...string) error {
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	cmd, err := b.Start(ctx, nil, stdout, stderr, args...)
	if err != nil {
		return err
	}
	w := &watch{Limits: b.Limits, bwrap: process(cmd.Process.Pid), stop: stop}
	if b.Time > 0 {
		timer := time.AfterFunc(b.Time, func() { stop(&LimitError{Limit: b.Time.Round(time.Second).String()}) })
		defer timer.Stop()
	}
	go repeat(ctx, 50*time.Millisecond, w.checkProcesses)
	go repeat(ctx, 200*time.Millisecond, w.checkSpace)
	err = cmd.Wait()
	w.checkSpace()
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	return err
}

// repeat spends at most a tenth of a core on check.
func repeat(ctx context.Context, least time.Duration, check func()) {
	for pause := least; ; {
		select {
		case <-ctx.Done():
			return
		case <-time.After(pause):
		}
		began := time.Now()
		check()
		pause = max(least, 10*time.Since(began))
	}
}

type watch struct {
	Limits
	bwrap   process
	stop    context.CancelCauseFunc
	unnamed atomic.Int64 // bytes on disk
	wasOver bool         // the memory limit, at the last check
}

func (w *watch) checkProcesses() {
	family := w.bwrap.descendants()
	if w.Processes > 0 && len(family) > w.Processes {
		w.stop(&LimitError{Limit: say.Plural(w.Processes, "process", "processes")})
		return
	}
	memory, disk := unnamedFiles(family)
	w.unnamed.Store(disk)
	for _, p := range family {
		memory += p.memory()
		// If the machine runs out all the same, the kernel should kill these, and not their server.
		_ = os.WriteFile(p.path("oom_score_adj"), []byte("1000"), 0)
	}
	// Between fork and exec a child shows its parent's memory, so one reading is not enough.
	over := w.Memory > 0 && memory > w.Memory
	if over && w.wasOver {
		w.stop(&LimitError{Limit: say.Bytes(w.Memory) + " of memory"})
	}
	w.wasOver = over
}

func (w *watch) checkSpace() {
	if w.Space > 0 && SpaceIn(w.Folder)+w.unnamed.Load() > w.Space {
		w.stop(&LimitError{Limit: say.Bytes(w.Space) + " of files", OfSpace: true})
	}
}
