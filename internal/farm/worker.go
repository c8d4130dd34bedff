package farm

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"sync"
	"sync/atomic"
	"time"

	"github.com/terasweep/terasweep/internal/user/command"
	"github.com/terasweep/terasweep/internal/user/exit"
	"github.com/terasweep/terasweep/internal/user/say"
	"github.com/terasweep/terasweep/internal/user/secret"
	"github.com/terasweep/terasweep/jobs"
	"github.com/terasweep/terasweep/mpi"
)

// A worker is one process of a farm.
type worker struct {
	claimant
	opts        Options
	engine      jobs.Options
	line        *command.Template
	name        string
	slots       int // files at once; 0 for a process that only submits workers
	box         inbox
	calibration *calibration // nil without snapshots
	scaler      *scaler      // nil unless elastic
	puller      *puller      // nil without --pull
	shipper     *shipper     // nil without --ship

	queue    *jobs.Queue
	attempts sync.Map // a task's name to the func(ctx, *jobs.Work) error that tries it once
	holding  sync.Map // each open *claim to the func that stops its command
	wake     chan struct{}
	retired  atomic.Bool
	abort    context.CancelCauseFunc

	recovery   sync.Mutex
	tally      tally
	lastSample Sample
	quietUntil time.Time
	warnings   struct {
		sync.Mutex
		given map[string]time.Time
	}
}

func (w *worker) live(ctx context.Context) error {
	if err := w.join(); err != nil {
		return exit.BadInputf("cannot join the farm: %w", err)
	}
	failedBefore := countIn(w.failed())
	err := w.work(ctx)
	if exit.IsFullDisk(err) {
		err = fmt.Errorf("%w; no input is lost", err)
	}
	w.leave(err)

	state := w.tally.state()
	closing := say.Closing{Report: filepath.Join(w.engine.Dir, reportName), Next: command.Quote("terasweep", "status", w.engine.Dir)}
	if w.scaler != nil {
		state.Failed = max(0, countIn(w.failed())-failedBefore)
	} else {
		closing.Wrote = fmt.Sprintf("%s in %s", say.Plural(state.Done, "result", "results"), w.results())
	}
	closing.Print(w.engine.Progress)
	if err == nil && state.Failed > 0 {
		return exit.With(exit.Partial, fmt.Errorf("%s failed; inputs and logs are in %s. Move an input back to the inbox to try it again", someFiles(state.Failed), w.failed()))
	}
	return err
}

func (w *worker) join() (err error) {
	if err := os.MkdirAll(w.inbox, 0o777); err != nil {
		return err
	}
	if err := w.create(marker{formatVersion, w.inbox, w.store.archive, secret.Hide(w.command)}); err != nil {
		return err
	}
	roles := []role{tending}
	if w.opts.Pull != "" {
		roles, w.puller = append(roles, pulling), newPuller(w)
	}
	if w.opts.Ship != "" {
		roles, w.shipper = append(roles, shipping), newShipper(w)
	}
	if w.scaler != nil {
		roles = append(roles, scaling)
	}
	w.wake = make(chan struct{}, 1)
	w.tally.start(w)
	w.lease, err = takeLease(w.claims(), w.name, w.opts.Lease, roles)
	return err
}

func (w *worker) leave(cause error) {
	w.lease.end()
	_ = os.Remove(filepath.Join(w.staging(), w.name))
	w.tally.end(cause)
	// These only describe the farm, and the reason for leaving may well be a full disk.
	_ = w.tally.save(w.layout)
	_ = w.recordHistory()
	if status, err := ReadStatus(w.out); err == nil {
		_ = status.Page().Write(filepath.Join(w.out, reportName))
	}
}

// work runs the worker's files and transfers as the tasks of one open-ended phase.
func (w *worker) work(parent context.Context) (err error) {
	ctx, abort := context.WithCancelCause(parent)
	defer abort(nil)
	w.abort = abort

	engine := w.engine
	engine.Kind, engine.Dir, engine.Progress = "farm", filepath.Join(w.workers(), w.name), io.Discard
	run, err := jobs.Open(mpi.Solo(), engine)
	if err != nil {
		return err
	}
	defer func() { err = run.Close(err) }()
	if w.calibration != nil && w.slots > 0 {
		w.calibration.scratch = run.Scratch()
	}
	if w.slots > 0 {
		w.logf("Worker %s takes files from %s, %d at a time.", w.name, w.inbox, w.slots)
	}

	// The lease must outlast the last claim.
	var heart sync.WaitGroup
	beating, stopHeart := context.WithCancel(context.WithoutCancel(ctx))
	heart.Go(func() { w.heartbeat(beating) })
	defer heart.Wait()
	defer stopHeart()

	_, err = run.Sweep(ctx, jobs.Phase{
		Name: "files", List: w.serve, Run: w.runTask,
		ThreadsPerTask: min(w.opts.CoresPerFile, engine.Threads),
		Retries:        cmp.Or(w.opts.Retries, jobs.NoRetries),
	})
	if ctx.Err() != nil && parent.Err() == nil {
		err = context.Cause(ctx)
	}
	for c := range w.holding.Range {
		err = cmp.Or(err, w.end(c.(*claim)))
	}
	return err
}

func (w *worker) runTask(ctx context.Context, work *jobs.Work) ([]byte, error) {
	attempt, found := w.attempts.Load(work.Name)
	if !found {
		return nil, jobs.Permanent(errors.New("the worker is stopping"))
	}
	return nil, attempt.(func(context.Context, *jobs.Work) error)(ctx, work)
}

// perform has the engine try a task until it succeeds or runs out of retries.
// The error is for a phase that was cut short.
func (w *worker) perform(ctx context.Context, task jobs.Task, attempt func(context.Context, *jobs.Work) error) (jobs.Result, error) {
	w.attempts.Store(task.Name, attempt)
	defer w.attempts.Delete(task.Name)
	return w.queue.Do(ctx, task)
}

// transfer is perform for a step that the worker cannot do without.
func (w *worker) transfer(ctx context.Context, what string, step func(context.Context) error) error {
	task := jobs.Task{Name: fmt.Sprintf("(%s %d)", what, w.serial.Add(1)), Transfer: true}
	result, err := w.perform(ctx, task, func(ctx context.Context, _ *jobs.Work) error { return step(ctx) })
	if err == nil && result.Err != nil {
		return fmt.Errorf("%w; nothing is lost, so mend that and run the same command", result.Err)
	}
	return err
}

func (w *worker) logf(format string, args ...any) {
	if w.engine.Progress != nil {
		fmt.Fprintf(w.engine.Progress, format+"\n", args...)
	}
}

// warn prints a message, but the same one only once an hour.
func (w *worker) warn(message string) {
	const remembered = 10_000
	message = secret.Hide(message)
	w.warnings.Lock()
	defer w.warnings.Unlock()
	if time.Since(w.warnings.given[message]) < time.Hour {
		return
	}
	if w.warnings.given == nil || len(w.warnings.given) > remembered {
		w.warnings.given = map[string]time.Time{}
	}
	w.warnings.given[message] = time.Now()
	if w.engine.Warnings != nil {
		fmt.Fprintln(w.engine.Warnings, "terasweep: warning:", message)
	}
}

// nudge makes the worker look at the inbox now.
func (w *worker) nudge() {
	select {
	case w.wake <- struct{}{}:
	default:
	}
}
