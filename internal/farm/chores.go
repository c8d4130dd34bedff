package farm

import (
	"context"
	"fmt"
	"math/rand/v2"
	"path/filepath"
	"sync"
	"time"

	"github.com/terasweep/terasweep/internal/cluster/batch"
	"github.com/terasweep/terasweep/internal/files"
	"github.com/terasweep/terasweep/internal/ranks/rusage"
)

const (
	longestBeat = 5 * time.Second
	// idleFactor is how many times its own CPU time a periodic step rests, so
	// that even huge folders cost a waiting worker well under 1% of a core.
	idleFactor = 400
)

func sleep(ctx context.Context, length time.Duration) (awake bool) {
	select {
	case <-ctx.Done():
		return false
	case <-time.After(length):
		return true
	}
}

// heartbeat keeps the lease and the worker's state fresh.
func (w *worker) heartbeat(ctx context.Context) {
	for {
		if err := w.lease.renew(); err != nil {
			w.warn(fmt.Sprintf("%s: cannot renew the lease, so others may take this worker's files: %v", w.inbox, cause(err)))
		}
		for c, stop := range w.holding.Range {
			if c.(*claim).lost() {
				stop.(context.CancelFunc)()
			}
		}
		if job := batch.CurrentJob(); job != "" && w.scaler == nil && files.Exists(filepath.Join(w.retiring(), job)) {
			w.retired.Store(true)
			w.nudge()
		}
		w.tally.observeLoad()
		if err := w.tally.save(w.layout); err != nil {
			w.warn(err.Error())
		}
		if !sleep(ctx, w.beat()) {
			return
		}
	}
}

func (w *worker) beat() time.Duration { return min(w.opts.Lease/4, longestBeat) }

// startChores starts the duties that recur, and returns the func that ends them.
func (w *worker) startChores(ctx context.Context) (stop func()) {
	ctx, cancel := context.WithCancel(ctx)
	var chores sync.WaitGroup
	// A chore that fails is simply due again.
	every := func(first, interval time.Duration, what string, r role, chore func(context.Context) error) {
		chores.Go(func() {
			for pause := first; sleep(ctx, pause); {
				var err error
				pause = max(interval, idleFactor*rusage.TimeOf(func() {
					if r == "" || w.lease.leads(r) {
						err = chore(ctx)
					}
				}))
				if ctx.Err() == nil {
					w.note(what, err)
				}
			}
		})
	}
	every(w.beat(), w.beat(), "recovery", tending, func(context.Context) error {
		_, err := w.recoverLapsed()
		if err != nil {
			w.abort(err)
		}
		return err
	})
	every(0, sampleInterval, "history", tending, func(context.Context) error { return w.recordHistory() })
	if w.calibration != nil {
		// A random phase spares the source, and gives some worker a new snapshot soon.
		every(rand.N(w.opts.Refresh), w.opts.Refresh, "snapshot", "", w.refreshSnapshot)
	}
	if w.puller != nil {
		every(0, w.opts.Poll, "pull", pulling, func(ctx context.Context) error {
			_, err := w.puller.pull(ctx, w.fetchedSoFar())
			return err
		})
	}
	if w.shipper != nil {
		every(0, w.opts.Poll, "ship", shipping, w.shipper.ship)
	}
	if w.scaler != nil {
		every(0, w.scaler.interval(), "scale", scaling, w.scaler.adjust)
	}
	return func() {
		cancel()
		chores.Wait()
	}
}

// note shows a recurring step's error to the user and in status, until the step succeeds.
func (w *worker) note(what string, err error) {
	w.tally.trouble(what, err)
	if err != nil {
		w.warn(err.Error() + "; it will be tried again")
	}
}

func (w *worker) refreshSnapshot(ctx context.Context) error {
	before := w.calibration.validUntil()
	err := w.calibration.refresh(ctx)
	if now := w.calibration.validUntil(); !now.Equal(before) {
		w.tally.calibrated(now)
		w.nudge()
	}
	return err
}

// recoverLapsed takes back the files of dead and silent workers.
func (w *worker) recoverLapsed() (taken int, err error) {
	w.recovery.Lock()
	defer w.recovery.Unlock()
	for p := range w.lease.peers {
		if p.alive || !w.lease.steady() {
			continue
		}
		n, err := w.recoverFrom(p.name)
		if err != nil {
			return taken, fmt.Errorf("cannot take back the files of worker %s: %w", p.name, err)
		}
		if taken += n; n > 0 {
			w.warn(fmt.Sprintf("worker %s is dead or silent; took back %s", p.name, someFiles(n)))
			w.nudge()
		}
	}
	return taken, nil
}
