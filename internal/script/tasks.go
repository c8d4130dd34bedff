package script

import (
	"context"
	"os"
	"path/filepath"
	"slices"

	"github.com/terasweep/terasweep/internal/ranks"
	"github.com/terasweep/terasweep/jobs"
)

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
	title, dir          string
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

func (a *attempt) hasEnded() bool {
	select {
	case <-a.done:
		return true
	default:
		return false
	}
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
	job := jobs.Task{Name: t.title, Data: ranks.Encode(t.spec), Always: true, Cost: 1, Transfer: t.spec.Download != ""}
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
				a.outcome, a.err = ranks.Decode[outcome](result.Data)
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

func (h *host) release(v *version) {
	if v.users--; v.users == 0 && v.maker != nil {
		h.unused = append(h.unused, v)
	}
}

// discardUnused removes the versions whose last user has gone. The journal must know of what was made
// from them, or a kill would lose a whole chain.
func (h *host) discardUnused() {
	for _, v := range h.unused {
		if v.users == 0 && v.path != "" {
			h.queue.Discard(v.path)
			v.path = ""
			h.resize(v, v.size)
		}
	}
	h.unused = nil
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

// dropTasks ends a stretch's dealings with the engine, so that its paths can be used again.
func (h *host) dropTasks() {
	for _, index := range slices.Backward(h.started) {
		h.queue.Forget(index)
	}
	h.started = nil
}
