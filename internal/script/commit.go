package script

import (
	"io"
	"path/filepath"
	"slices"
	"time"

	"golang.org/x/sys/unix"

	"github.com/terasweep/terasweep/internal/script/shell"
)

const (
	// lookahead is how many events the script may be ahead of those committed.
	lookahead = 200_000
	// tasksPerSlot is how many tasks are given to the engine for each that can run. It must exceed the
	// length of a loop's body.
	tasksPerSlot = 256
	// maxTextHeld is how much redirected text may wait in memory.
	maxTextHeld = 64 << 20
	// patience is how long the script may run ahead before tasks start, and results may stay unsaved.
	patience = 250 * time.Millisecond
)

// A stretch is the part of a run since the real folders were last up to date.
type stretch struct {
	view
	committed tree
	pending   []*event
	offered   int // how many of pending have been looked at for a task to start

	started      []int // the engine's indexes
	running      int
	scratchBytes int64
	textBytes    int
	repeats      map[string]int  // of each command
	moved        map[string]bool // real files that mv has given another name
	programs     map[string]program
	fresh        []change // committed, and perhaps final
	unused       []*version
	clock        int64
}

func (h *host) startStretch() {
	h.stretch = stretch{view: newView(), committed: tree{}, repeats: map[string]int{}, moved: map[string]bool{}, programs: map[string]program{}}
}

// An event is a task and its outputs, other changes, or output.
type event struct {
	task    *task
	changes []change
	sink    shell.Sink
	output  *chunk
}

type change struct {
	path  string
	entry *entry
}

// tick returns a time that is later than the last, on the clock that stamps files.
func (h *host) tick() int64 {
	var now unix.Timespec
	_ = unix.ClockGettime(unix.CLOCK_REALTIME_COARSE, &now) // it cannot fail on Linux
	h.clock = max(h.clock+1, now.Nano())
	return h.clock
}

// enqueue shows an event's changes to the script, and has it committed later.
func (h *host) enqueue(e *event) {
	for _, c := range e.changes {
		if c.entry.modified == 0 || c.entry.kind == written {
			c.entry.modified = h.tick()
		}
		if old := h.change(c.path, c.entry); old != nil && old.version != nil {
			old.version.named = false
		}
		if v := c.entry.version; v != nil {
			v.named = true
			v.users++
		}
	}
	if h.plan == nil {
		h.pending = append(h.pending, e)
	} else if e.task != nil {
		h.plan.addTask(e.task)
	}
}

// keepUp keeps the cores busy and memory bounded while the script runs ahead.
func (h *host) keepUp() error {
	switch {
	case h.plan != nil:
		return h.plan.check(h.calls)
	case h.textBytes > maxTextHeld:
		return h.publish()
	case len(h.pending) > lookahead:
		return h.commitUntil(lookahead / 2)
	case time.Since(h.lastPump) < patience:
		return nil
	}
	for h.offer(); len(h.pending) > 0 && h.pending[0].isReady(); h.offer() {
		if err := h.commitUntil(len(h.pending) - 1); err != nil {
			return err
		}
	}
	h.lastPump = time.Now()
	return nil
}

func (e *event) isReady() bool {
	return e.task == nil || e.task.attempt == nil || e.task.attempt.hasEnded()
}

func (e *event) awaitReady(limit time.Duration) bool {
	if !e.isReady() {
		select {
		case <-e.task.attempt.done:
		case <-time.After(limit):
		}
	}
	return e.isReady()
}

// settle commits every event. The line and the reason are for a dry run.
func (h *host) settle(line int, why string) error {
	if h.plan != nil {
		h.plan.addWait(line, why)
		return nil
	}
	return h.commitUntil(0)
}

func (h *host) commitUntil(left int) error {
	for len(h.pending) > left {
		h.offer()
		if first := h.pending[0]; first.awaitReady(patience) {
			if err := h.commit(first); err != nil {
				return err
			}
			h.pending[0], h.pending, h.offered = nil, h.pending[1:], h.offered-1
		}
		if time.Since(h.lastSave) > patience || len(h.unused) > 0 && h.scratchBytes > h.ScratchLimit/2 {
			if err := h.save(); err != nil {
				return err
			}
		}
	}
	h.lastPump = time.Now()
	return nil
}

func (h *host) commit(e *event) error {
	h.acted = true
	if t := e.task; t != nil {
		if h.missesGrid(t) {
			return h.rollBack(t)
		}
		if t.outcome != nil {
			h.tally.Reused++
		} else if err := h.finish(t); h.ctx.Err() != nil {
			return err
		} else if err != nil {
			return h.rollBack(t)
		}
		h.state.remember(t.key, t.outcome)
		h.tally.count(t.sources)
		for _, stream := range t.outcome.Streams {
			h.textBytes += len(stream)
		}
	}
	for _, c := range e.changes {
		if old := h.committed.put(c.path, c.entry); old != nil && old.version != nil {
			h.release(old.version)
		}
		if c.entry.kind == folder || c.entry.kind == made {
			h.fresh = append(h.fresh, c)
		}
	}
	if c := e.output; c != nil {
		if c.from != nil {
			c.text = c.from.outcome.Streams[c.stream]
		}
		_, _ = io.WriteString(h.writerOf(e.sink), c.text) // as in bash, a script outlives a failed write
	}
	return nil
}

func (h *host) writerOf(number shell.Sink) io.Writer {
	switch number {
	case shell.Stdout:
		return h.Stdout
	case shell.Stderr:
		return h.Stderr
	}
	return h.direct[number]
}

// rollBack drops a task that failed and all after it, so that the script can be replayed to run it in order.
func (h *host) rollBack(t *task) error {
	h.recordOf(t.line).failed++
	for _, e := range slices.Backward(h.pending) {
		if e.task != nil && e.task.attempt != nil {
			h.queue.Forget(e.task.attempt.index)
			for _, v := range e.task.outputs {
				h.queue.Discard(filepath.Join(h.scratch, v.id))
			}
		}
	}
	h.pending, h.offered, h.fresh = nil, 0, nil
	h.answers, h.replayTo, h.inOrderAt = h.answers[:t.answers], t.call-1, t.call
	return errReplay
}
