package jobs

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"sync"
	"time"

	"github.com/terasweep/terasweep/internal/ranks"
)

const (
	// abandonAfter is how long a task gets to return once its context has ended.
	abandonAfter = 2 * time.Second
	// maxAhead is the most tasks that wait at a rank for each one that runs.
	maxAhead = 32
)

var errCalledOff = errors.New("the task is no longer needed")

// A worker runs one phase's tasks on one rank.
type worker struct {
	run            *Run
	phase          *Phase
	tell           func(notice)
	syncer         syncer
	began          time.Time
	slots          int
	threadsPerTask int

	ctx            context.Context
	cancel         context.CancelCauseFunc
	toStage, toRun chan *job // with room for all that the scheduler may send, so that it never blocks
	unreported     sync.WaitGroup

	mu   sync.Mutex
	jobs map[uint64]*job
	busy time.Duration
}

func (p *Phase) slots(threads int) int { return max(1, threads/max(1, p.ThreadsPerTask)) }

func newWorker(ctx context.Context, r *Run, p *Phase, tell func(notice)) *worker {
	w := &worker{run: r, phase: p, tell: tell, began: time.Now(), slots: p.slots(r.Threads()), jobs: map[uint64]*job{}}
	w.syncer.send = w.send
	w.threadsPerTask = min(max(1, p.ThreadsPerTask), r.Threads())
	w.ctx, w.cancel = context.WithCancelCause(ctx)
	w.toStage, w.toRun = make(chan *job, w.slots*(1+maxAhead)), make(chan *job, w.slots*(1+maxAhead))
	for range w.slots {
		go w.runJobs()
	}
	go func() {
		defer close(w.toRun)
		for j := range w.toStage {
			j.stage()
			w.toRun <- j
		}
	}()
	return w
}

// obey carries out orders without blocking, since on rank 0 the scheduler itself calls it.
func (w *worker) obey(o orders) {
	for _, a := range o.Start {
		w.accept(newJob(w, a))
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	for _, token := range o.Cancel {
		if j := w.jobs[token]; j != nil {
			w.callOff(j)
		}
	}
	for _, token := range o.Withdraw {
		if j := w.jobs[token]; j != nil && !j.begun {
			w.callOff(j)
		}
	}
	for _, path := range o.Discard {
		os.RemoveAll(path)
	}
}

func (w *worker) accept(j *job) {
	w.unreported.Add(1)
	w.mu.Lock()
	w.jobs[j.Token] = j
	w.mu.Unlock()
	next := w.toRun
	if slices.ContainsFunc(j.Inputs, j.wantsCopy) {
		next = w.toStage
	}
	if j.Transfer {
		go func() {
			if next == w.toStage {
				j.stage()
			}
			w.runJob(j)
		}()
		return
	}
	select {
	case next <- j:
	default: // jobs that were called off still take up places
		w.unreported.Go(func() { next <- j })
	}
}

// callOff cancels a job. One that has not begun is reported at once, for others may be idle.
func (w *worker) callOff(j *job) {
	j.cancel(errCalledOff)
	if !j.begun {
		delete(w.jobs, j.Token)
		go w.send(&ending{Token: j.Token, Returned: true})
	}
}

func (w *worker) send(e *ending) {
	w.tell(notice{Ended: e})
	w.unreported.Done()
}

func (w *worker) runJobs() {
	for j := range w.toRun {
		if !w.runJob(j) {
			return // another goroutine has taken over
		}
	}
}

// runJob returns false if the job was given up for lost before it returned.
func (w *worker) runJob(j *job) bool {
	defer j.cancel(nil)
	w.mu.Lock()
	j.begun = w.jobs[j.Token] != nil
	w.mu.Unlock()
	if !j.begun {
		w.run.cache.release(j.held)
		return true
	}
	ctx, began := j.ctx, time.Now()
	if limit := w.phase.Timeout; limit > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeoutCause(ctx, limit, fmt.Errorf("timed out after %v", limit))
		defer cancel()
	}
	defer context.AfterFunc(ctx, func() {
		time.AfterFunc(abandonAfter, func() {
			j.abandoned.Store(true)
			if w.report(ctx, j, began, new(ending), ctx.Err()) && !j.Transfer {
				w.runJobs()
			}
		})
	})()
	e, err := new(ending), ctx.Err()
	if err == nil {
		err = j.perform(ctx, e)
	}
	return w.report(ctx, j, began, e, err)
}

// report tells the scheduler how a job ended, and returns false if that has been done before.
func (w *worker) report(ctx context.Context, j *job, began time.Time, e *ending, err error) bool {
	e.Token, e.Start, e.Wall, e.CPU = j.Token, began.Sub(w.began), time.Since(began), time.Duration(j.cpu.Load())
	w.mu.Lock()
	first := w.jobs[j.Token] != nil
	delete(w.jobs, j.Token)
	if first && !j.Transfer {
		w.busy += e.Wall
	}
	beside := j.beside
	j.beside = nil
	w.mu.Unlock()
	w.run.cache.release(beside)
	if !first {
		return false
	}
	w.run.cache.release(j.held)
	if err != nil && ctx.Err() != nil {
		err, e.Returned = context.Cause(ctx), j.ctx.Err() != nil
	}
	e.Fault, e.Streams = faultOf(err), [2][]byte{j.streams[0].rest(), j.streams[1].rest()}
	if err != nil || len(j.unsynced)+len(j.put) == 0 {
		w.send(e)
	} else {
		w.tell(notice{Made: &made{j.Token, e.Outputs}})
		w.syncer.add(e, j)
	}
	w.hurryIfIdle()
	return true
}

// hurryIfIdle spares the tasks that wait for this rank's results the syncer's pause.
func (w *worker) hurryIfIdle() {
	w.mu.Lock()
	idle := len(w.jobs) < w.slots
	w.mu.Unlock()
	if idle {
		w.syncer.hurry()
	}
}

// finish calls off what is left, and returns when every job has been reported.
func (w *worker) finish() {
	w.cancel(errCalledOff)
	w.mu.Lock()
	for _, j := range w.jobs {
		w.callOff(j)
	}
	w.mu.Unlock()
	w.unreported.Wait()
	close(w.toStage)
}

// follow works for the scheduler on rank 0 until the phase ends, and returns the mean time that a slot was busy.
func (r *Run) follow(ctx context.Context, p *Phase) time.Duration {
	outbox, left := make(chan notice, 4*maxAhead), make(chan struct{})
	tell := func(n notice) {
		select {
		case outbox <- n:
		case <-left: // only an abandoned task is so late
		}
	}
	go func() {
		defer close(left)
		var out ranks.Stream
		for last := false; !last; {
			batch := []notice{<-outbox}
			for range len(outbox) {
				batch = append(batch, <-outbox)
			}
			last = slices.ContainsFunc(batch, func(n notice) bool { return n.Left })
			<-r.world.Isend(0, tagNotices, out.Pack(notices{batch, cpuTime() - r.baseCPU})).Done()
		}
	}()
	w := newWorker(ctx, r, p, tell)
	defer context.AfterFunc(ctx, func() { tell(notice{Stop: faultOf(stopped(ctx))}) })()
	var in ranks.Stream
	for o := (orders{}); !o.End; w.obey(o) {
		data, _, _ := r.world.Listen(context.Background(), 0, tagOrders) // only its context could end it
		o = orders{}
		in.Unpack(data, &o)
	}
	w.finish()
	tell(notice{Left: true})
	<-left
	return w.busy / time.Duration(w.slots)
}
