package farm

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/terasweep/terasweep/internal/files"
	"github.com/terasweep/terasweep/internal/user/command"
	"github.com/terasweep/terasweep/internal/user/exit"
	"github.com/terasweep/terasweep/internal/user/secret"
	"github.com/terasweep/terasweep/jobs"
)

const (
	// logBytes is how much of a failed command's stdout and stderr its log keeps.
	logBytes = 64 << 10
	// fullDisk is the free space below which a command's failure is put down to the disk.
	fullDisk = 256 << 10
)

// A job is the work on one claim, over all of its attempts.
type job struct {
	*claim
	number   int
	attempts atomic.Int64
	lostTo   context.Context // ends if the claim is taken over
}

// process takes a claim to its end. It calls yield when the file no longer
// needs its core. An error means that the worker cannot go on.
func (w *worker) process(ctx context.Context, c *claim, yield func()) error {
	if w.store.has(c) {
		return w.end(c) // the same file has arrived again
	}
	lostTo, lose := context.WithCancel(context.Background())
	defer lose()
	w.holding.Store(c, lose)
	j := &job{claim: c, number: w.tally.next(), lostTo: lostTo}

	task := jobs.Task{Name: c.name, Key: c.key}
	// A name may arrive many times, but the engine tells tasks by their names.
	task.Name += fmt.Sprintf(" #%d", j.number)
	result, err := w.perform(ctx, task, func(ctx context.Context, work *jobs.Work) error {
		defer yield()
		err := w.attempt(ctx, j, work)
		if exit.IsFullDisk(err) {
			w.abort(err)
		}
		return err
	})
	if err != nil || result.Err != nil && ctx.Err() != nil {
		return nil // the command may still run, so the claim is ended after the phase
	}
	w.holding.Delete(c)
	if result.Err == nil || c.lost() || w.store.has(c) {
		return w.end(c)
	}
	return w.setAside(c, result.Err, failureLog(w.command, j, result))
}

// setAside ends a claim as failed.
func (w *worker) setAside(c *claim, why error, log string) error {
	if err := w.store.fail(c, secret.Hide(log)); err != nil {
		return cmp.Or(w.end(c), err)
	}
	w.tally.fail()
	w.warn(fmt.Sprintf("%s failed: %v", c.name, why))
	return nil
}

// attempt runs the command once and publishes its result.
func (w *worker) attempt(ctx context.Context, j *job, work *jobs.Work) error {
	if j.attempts.Add(1) > 1 {
		if err := j.reset(); err != nil && !j.lost() {
			return err
		}
	}
	if j.lost() {
		return jobs.Permanent(errLost)
	}
	r := receipt{
		Version: formatVersion, Key: j.key, Input: j.name, Size: j.size, Modified: j.modified.UTC(),
		Command: secret.Hide(w.command), Worker: w.name, Attempts: int(j.attempts.Load()),
	}
	values := command.PathValues(j.path(), j.number)
	values["out"] = j.stage
	if w.calibration != nil {
		var err error
		if r.FileTime, err = w.calibration.timeOf(j.arrival); err != nil {
			return jobs.Permanent(err)
		}
		s, done := w.calibration.use()
		defer done()
		r.Snapshot, r.SnapshotValidUntil, values["snapshot"] = s.name, s.validUntil, s.path()
	}

	started := time.Now()
	err := w.runCommand(ctx, j, values, work)
	if err == nil {
		r.Finished, r.Seconds = time.Now().UTC(), time.Since(started).Seconds()
		if err = w.store.publish(j.claim, r); err == nil {
			w.tally.succeed(time.Since(started))
			return nil
		}
		err = fmt.Errorf("%s: cannot publish its result: %w", j.name, err)
	}
	return w.diagnose(j, err)
}

// diagnose tells the failures that another attempt cannot mend.
func (w *worker) diagnose(j *job, err error) error {
	if errors.Is(err, errLost) || j.lost() {
		return jobs.Permanent(errLost)
	}
	if failed, ok := errors.AsType[*command.ExitError](err); ok && failed.DiskFull {
		return fmt.Errorf("%s: the command could not write: %w", j.name, syscall.ENOSPC)
	}
	for _, dir := range []string{w.out, w.inbox} {
		if on, statErr := files.DiskOf(dir); statErr == nil && on.Size > 0 && on.Free < fullDisk {
			return fmt.Errorf("%s: %w", dir, syscall.ENOSPC)
		}
	}
	if missing(j.path()) {
		return jobs.Permanent(fmt.Errorf("%w, and its input is gone, so it cannot be tried again", err))
	}
	return err
}

func (w *worker) runCommand(ctx context.Context, j *job, values command.Values, work *jobs.Work) error {
	args, err := w.line.Args(values)
	if err != nil {
		return err
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(j.lostTo, cancel)()
	// Not the phase's time-out, which would also cut transfers short.
	if w.opts.Timeout > 0 {
		ctx, cancel = context.WithTimeoutCause(ctx, w.opts.Timeout, fmt.Errorf("timed out after %v", w.opts.Timeout))
		defer cancel()
	}
	stdout, stderr := &stream{path: filepath.Join(j.stage, "stdout")}, &stream{path: filepath.Join(j.stage, "stderr")}
	usage, err := command.Run(ctx, command.Cmd{Args: args, Stdout: stdout, Stderr: stderr, Output: j.stage, Env: command.Environment(
		"TERASWEEP_OUT="+values["out"], "TERASWEEP_SNAPSHOT="+values["snapshot"], "TERASWEEP_NAME="+j.name)})
	work.AddCPU(usage.CPU)
	if err != nil {
		stdout.copyTail(work.Stdout)
		stderr.copyTail(work.Stderr)
	}
	return cmp.Or(err, stdout.close(), stderr.close())
}

// A stream is a file that is created by the first write to it.
type stream struct {
	path string
	file *os.File
	size int64
}

func (s *stream) Write(p []byte) (n int, err error) {
	if s.file == nil {
		if s.file, err = os.Create(s.path); err != nil {
			return 0, err
		}
	}
	n, err = s.file.Write(p)
	s.size += int64(n)
	return n, err
}

func (s *stream) copyTail(to io.Writer) {
	if s.file != nil {
		_, _ = io.Copy(to, io.NewSectionReader(s.file, max(0, s.size-logBytes), logBytes)) // the failure is reported even without it
	}
}

func (s *stream) close() error {
	if s.file == nil {
		return nil
	}
	return s.file.Close()
}

func failureLog(line string, j *job, result jobs.Result) string {
	var log strings.Builder
	fmt.Fprintf(&log, "%v\ncommand: %s\nattempts: %d\nnode: %s\ntime: %s\n", result.Err, line, j.attempts.Load(), hostName(), time.Now().UTC().Format(time.RFC3339))
	for i, output := range []io.Reader{result.Stdout, result.Stderr} {
		if text, _ := io.ReadAll(output); len(text) > 0 { // the cause is logged even without it
			fmt.Fprintf(&log, "--- %s ---\n%s\n", [...]string{"stdout", "stderr"}[i], strings.TrimRight(string(text), "\n"))
		}
	}
	return strings.TrimSuffix(log.String(), "\n")
}
