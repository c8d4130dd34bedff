package farm

import (
	"context"
	"fmt"
	"path/filepath"
	"sync"
	"time"

	"github.com/terasweep/terasweep/internal/ranks/rusage"
	"github.com/terasweep/terasweep/internal/user/exit"
	"github.com/terasweep/terasweep/jobs"
)

const (
	shortestPoll = 50 * time.Millisecond
	longestPoll  = time.Second
	// A file that waits for its retry leaves its core to another, but a command
	// that always fails must not swallow the whole inbox.
	claimsPerSlot = 4
)

// A pass is what one look through the inbox found.
type pass struct {
	claimed      int
	ready        int // but left to others
	settling     int
	beingWritten int
	uncalibrated int
	refused      error // the last file that could not be claimed
	cost         time.Duration
}

// A dispatcher claims files as fast as cores come free, and no faster, so that
// the rest stay in the inbox for other workers.
type dispatcher struct {
	*worker
	cores, open chan struct{} // semaphores
	files       sync.WaitGroup
}

// serve lists the worker's tasks for as long as it lives.
func (w *worker) serve(ctx context.Context, queue *jobs.Queue) error {
	w.queue = queue
	queue.Start()
	if w.calibration != nil {
		if err := w.transfer(ctx, "snapshot", w.refreshSnapshot); err != nil {
			return err
		}
	}
	if _, err := w.recoverLapsed(); err != nil {
		return err
	}
	stopChores := w.startChores(ctx)
	d := &dispatcher{worker: w, cores: make(chan struct{}, w.slots), open: make(chan struct{}, claimsPerSlot*w.slots)}
	err := d.loop(ctx)
	if err != nil && ctx.Err() == nil {
		w.abort(err)
	}
	d.files.Wait()
	stopChores()
	if err == nil && w.scaler != nil {
		return w.scaler.dismissAll(ctx)
	}
	return err
}

func (d *dispatcher) loop(ctx context.Context) error {
	pause, woundDown := shortestPoll, false
	var idleSince time.Time
	for ctx.Err() == nil && !d.retired.Load() {
		wasIdle, fetched := len(d.open) == 0, d.fetchedSoFar()
		p, err := d.sweepInbox(ctx)
		if err != nil && (d.opts.Drain || exit.IsFullDisk(err)) {
			return err
		}
		d.note("inbox", err)
		quiet := wasIdle && p.claimed+p.ready+p.settling == 0
		switch {
		case !quiet:
			idleSince, woundDown = time.Time{}, false
		case woundDown:
			d.reportLeftovers(p)
			return p.refused
		case d.opts.Drain:
			if idleSince.IsZero() {
				idleSince = d.lease.now()
			}
			// Winding down can bring files back, so one more pass must find none.
			if woundDown, err = d.windDown(ctx, idleSince, fetched); err != nil {
				return err
			}
		}
		if p.claimed > 0 || woundDown {
			pause = shortestPoll
			continue
		}
		rest := idleFactor * p.cost
		if p.settling > 0 {
			pause, rest = min(pause, longestPoll/4), rest/10
		}
		select {
		case <-ctx.Done():
		case <-d.wake:
		case <-time.After(max(pause, rest)):
		}
		pause = min(2*pause, longestPoll)
	}
	return ctx.Err()
}

// sweepInbox starts work on every file that is ready, oldest first.
func (d *dispatcher) sweepInbox(ctx context.Context) (p pass, err error) {
	var arrivals []arrival
	p.cost = rusage.TimeOf(func() { arrivals, err = d.box.scan() })
	for _, a := range arrivals {
		if !d.isReady(a, &p) {
			continue
		}
		if d.slots == 0 {
			p.ready++
			continue
		}
		if !acquire(ctx, d.open) || !acquire(ctx, d.cores) {
			return p, nil
		}
		c, err := d.claimIfStillReady(a, &p)
		if c != nil {
			p.claimed++
			d.start(ctx, c)
			continue
		}
		<-d.cores
		<-d.open
		if exit.IsFullDisk(err) {
			return p, err
		}
		if err != nil {
			p.refused = err
			d.warn(err.Error())
		}
	}
	return p, err
}

func acquire(ctx context.Context, semaphore chan struct{}) bool {
	select {
	case semaphore <- struct{}{}:
		return ctx.Err() == nil
	case <-ctx.Done():
		return false
	}
}

func (d *dispatcher) isReady(a arrival, p *pass) bool {
	switch {
	case d.calibration != nil && !d.calibration.covers(a):
		p.uncalibrated++
	case d.lease.now().Sub(a.written) >= d.opts.Settle:
		return true
	case openForWriting(filepath.Join(d.inbox, a.name)):
		p.beingWritten++
	default:
		p.settling++
	}
	return false
}

// claimIfStillReady looks again, since the wait for a core may have taken hours.
func (d *dispatcher) claimIfStillReady(a arrival, p *pass) (*claim, error) {
	a, err := look(d.inbox, a.name)
	if err != nil || d.retired.Load() || !d.isReady(a, p) {
		return nil, nil
	}
	if openForWriting(filepath.Join(d.inbox, a.name)) {
		p.beingWritten++
		return nil, nil
	}
	c, err := d.take(a)
	if err != nil {
		return nil, fmt.Errorf("%s cannot be claimed: %w", filepath.Join(d.inbox, a.name), err)
	}
	return c, nil
}

func (d *dispatcher) start(ctx context.Context, c *claim) {
	freeCore := sync.OnceFunc(func() { <-d.cores })
	d.files.Go(func() {
		if err := d.process(ctx, c, freeCore); err != nil {
			d.abort(err)
		}
		freeCore()
		<-d.open
		if d.opts.Drain && len(d.open) == 0 {
			d.nudge()
		}
	})
}

// windDown reports whether a draining worker with an empty inbox may leave.
func (d *dispatcher) windDown(ctx context.Context, idleSince time.Time, workedOff int64) (bool, error) {
	if taken, err := d.recoverLapsed(); err != nil || taken > 0 {
		d.nudge()
		return false, err
	}
	for p := range d.lease.peers {
		// A worker that has not been heard from since may be dead, and its files ours to do.
		if (d.scaler != nil || !p.alive || !p.heard.After(idleSince)) && claimsOf(d.claims(), p.name) > 0 {
			return false, nil
		}
	}
	// Shipping comes first, as it may make room.
	if d.shipper != nil {
		if err := d.transfer(ctx, "ship", d.shipper.ship); err != nil {
			return false, err
		}
	}
	if d.puller == nil {
		return true, nil
	}
	var more bool
	err := d.transfer(ctx, "pull", func(ctx context.Context) (err error) {
		more, err = d.puller.pull(ctx, workedOff)
		return err
	})
	return !more, err
}

func (d *dispatcher) reportLeftovers(p pass) {
	if p.beingWritten > 0 {
		d.warn("still being written, so left in the inbox: " + someFiles(p.beingWritten))
	}
	if p.uncalibrated > 0 {
		d.warn(fmt.Sprintf("no snapshot in %s is valid past their time, so left in the inbox: %s", d.opts.Snapshots, someFiles(p.uncalibrated)))
	}
}
