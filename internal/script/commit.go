package script

import (
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"time"

	"golang.org/x/sys/unix"

	"github.com/terasweep/terasweep/internal/script/shell"
	"github.com/terasweep/terasweep/jobs"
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

// A version is the content that one command gives one file.
type version struct {
	id     string
	maker  *task // nil for a real file that was moved
	netCDF bool  // so it is not empty
	named  bool  // the script has not replaced or removed it, so far as it has been read

	path     string // where it is or will be; empty if it would have to be found or made
	borrowed bool   // path is a link to the result of an earlier run
	size     int64
	counted  int64 // in scratchBytes
	users    int   // entries, committed or not, and tasks under way
}

// A task is a command that runs apart.
type task struct {
	line, call, answers int
	title               string
	spec                spec
	key                 string // empty if its outcome must not be kept
	sources             []source
	outputs             []*version

	outcome *outcome
	attempt *attempt
}

// A source is a version, or else a real file.
type source struct {
	version  *version
	path     string
	size     int64
	original bool // no script made it
}

// An attempt is a task that the engine has.
type attempt struct {
	index   int
	done    chan struct{}
	outcome outcome
	err     error
}

// A lineRecord is what has been learnt about a line's commands.
type lineRecord struct {
	succeeded, failed int
	outputBytes       int64
}

func (h *host) recordOf(line int) *lineRecord {
	if h.lines[line] == nil {
		h.lines[line] = &lineRecord{}
	}
	return h.lines[line]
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
		if old := h.ahead.put(c.path, c.entry); old != nil && old.version != nil {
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
	if e.task == nil || e.task.attempt == nil {
		return true
	}
	select {
	case <-e.task.attempt.done:
		return true
	default:
		return false
	}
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
		if err := h.commit(h.pending[0]); err != nil {
			return err
		}
		h.pending[0], h.pending, h.offered = nil, h.pending[1:], h.offered-1
		if time.Since(h.lastSave) > patience {
			if err := h.save(); err != nil {
				return err
			}
		}
	}
	h.lastPump = time.Now()
	return nil
}

// offer starts the next tasks that are not done already.
func (h *host) offer() {
	for ; h.offered < len(h.pending); h.offered++ {
		t := h.pending[h.offered].task
		if t == nil || t.outcome != nil {
			continue
		}
		crowded := h.scratchBytes+h.estimate(t) > h.ScratchLimit && h.running >= 16*h.slots
		if h.offered > 0 && (crowded || h.running >= tasksPerSlot*h.slots) {
			return
		}
		h.start(t)
	}
}

// estimate guesses the size of a task's output from the line's earlier ones, or else from its inputs.
func (h *host) estimate(t *task) (bytes int64) {
	if known := h.recordOf(t.line).outputBytes; known > 0 {
		return known
	}
	if t.spec.Download != "" {
		return h.ScratchLimit / int64(4*h.slots)
	}
	for _, s := range t.sources {
		if bytes += s.size; s.version != nil {
			bytes += s.version.size
		}
	}
	return bytes
}

// start hands a task to the engine, after any that must make its inputs again.
func (h *host) start(t *task) {
	job := jobs.Task{Name: t.title, Data: encode(t.spec), Always: true, Cost: 1, Transfer: t.spec.Download != ""}
	for _, s := range t.sources {
		if v := s.version; v != nil {
			h.need(v)
			v.users++
			s.path = v.path
		}
		job.Inputs = append(job.Inputs, jobs.Input{Path: s.path})
	}
	size, dir := h.estimate(t), h.scratch
	if slices.ContainsFunc(t.outputs, func(v *version) bool { return v.named }) || h.scratchBytes+size > h.ScratchLimit {
		dir = h.held
	}
	for _, v := range t.outputs {
		v.path, v.borrowed = filepath.Join(dir, v.id), false
		h.resize(v, size)
		job.Outputs = append(job.Outputs, v.path)
	}
	t.attempt = h.submit(job)
	h.running++
}

func (h *host) resize(v *version, size int64) {
	h.scratchBytes -= v.counted
	if v.size, v.counted = size, 0; filepath.Dir(v.path) == h.scratch {
		v.counted = size
	}
	h.scratchBytes += v.counted
}

func (h *host) submit(job jobs.Task) *attempt {
	a := &attempt{index: h.queue.Add(job), done: make(chan struct{})}
	h.started = append(h.started, a.index)
	go func() {
		defer close(a.done)
		var result jobs.Result
		if result, a.err = h.queue.Wait(h.ctx, a.index); a.err == nil {
			if a.err = result.Err; len(result.Data) > 0 && a.err == nil {
				a.err = decode(result.Data, &a.outcome)
			}
		}
	}()
	return a
}

// need makes sure that a version is, or will be, at its path.
func (h *host) need(v *version) {
	if v.path != "" {
		return
	}
	for _, dir := range []string{h.held, h.scratch} { // as a stopped run left them
		if path := filepath.Join(dir, v.id); isFile(path) {
			v.path = path
			h.resize(v, v.size)
			return
		}
	}
	if result, held := h.state.pathOf(v.id), filepath.Join(h.held, v.id); result != "" && os.Link(result, held) == nil {
		v.path, v.borrowed = held, true
		return
	}
	h.start(v.maker)
}

func isFile(path string) bool {
	info, err := os.Lstat(path)
	return err == nil && info.Mode().IsRegular()
}

// release removes a version when its last user has gone.
func (h *host) release(v *version) {
	if v.users--; v.users > 0 || v.path == "" || v.maker == nil {
		return
	}
	h.queue.Discard(v.path)
	v.path = ""
	h.resize(v, v.size)
}

// finish waits for a task, if it is under way.
func (h *host) finish(t *task) error {
	a := t.attempt
	if a == nil {
		return nil
	}
	if <-a.done; h.ctx.Err() != nil {
		return context.Cause(h.ctx)
	}
	t.attempt = nil
	h.running--
	for _, s := range t.sources {
		if v := s.version; v != nil && v.maker != nil {
			_ = h.finish(v.maker) // one that was made again; had it failed, so would t
		}
	}
	for _, s := range t.sources {
		if s.version != nil {
			h.release(s.version)
		}
	}
	if a.err != nil {
		for _, v := range t.outputs {
			v.path = ""
		}
		return a.err
	}
	if t.outcome != nil {
		h.tally.Reused--
	}
	h.tally.Parallel++
	t.outcome = &a.outcome
	record := h.recordOf(t.line)
	record.succeeded++
	for i, v := range t.outputs {
		h.resize(v, a.outcome.Sizes[i])
		record.outputBytes = max(record.outputBytes, v.size)
	}
	return nil
}

func (h *host) commit(e *event) error {
	h.acted = true
	if t := e.task; t != nil {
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
		if t.outcome.Warning != "" {
			fmt.Fprintf(h.Stderr, "terasweep: %s:%d: %s\n", h.File, t.line, t.outcome.Warning)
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

// dropTasks ends a stretch's dealings with the engine, so that its paths can be used again.
func (h *host) dropTasks() {
	for _, index := range slices.Backward(h.started) {
		h.queue.Forget(index)
	}
	h.started = nil
}
