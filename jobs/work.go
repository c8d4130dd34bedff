package jobs

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/terasweep/terasweep/internal/record/status"
	"github.com/terasweep/terasweep/internal/user/inputs"
	"github.com/terasweep/terasweep/internal/user/secret"
)

// Work is one attempt at a task, as [Phase.Run] sees it.
type Work struct {
	Index   int // in the order of listing, from 0
	Name    string
	Data    []byte
	Attempt int // from 1
	Threads int // how many it may keep busy

	// Inputs are the paths of the task's inputs on this node. A whole file from another node has
	// been copied to scratch, where files keep their names and their neighbours.
	Inputs []string
	// Outputs are the paths at which to write the task's outputs, under a temporary name first unless the
	// task is a Draft. Their folders exist. On a node that cannot see the run folder they lie in scratch,
	// and are copied back.
	Outputs []string
	// What is written to Stdout and Stderr is kept in the journal.
	Stdout, Stderr io.Writer

	job *job
}

// A File is an input that is open for reading, on this node or another.
type File interface {
	io.ReaderAt
	io.Closer
}

// Open opens the i-th input, all of it, wherever it is. Only the bytes that are read move between nodes.
func (w *Work) Open(i int) (File, error) {
	s := w.job.Inputs[i]
	if w.Inputs[i] != s.Path {
		s.Path, s.Remote = w.Inputs[i], false
	}
	return w.job.open(s)
}

// IsCopy reports whether the i-th input has been copied to scratch.
func (w *Work) IsCopy(i int) bool { return w.Inputs[i] != w.job.Inputs[i].Path }

// FetchBeside puts files from the folder of the i-th input beside its copy. It is for formats that have too many
// files to declare. Those that are not there are passed over.
func (w *Work) FetchBeside(i int, names ...string) error {
	j, head := w.job, w.job.Inputs[i]
	paths := make([]string, len(names))
	for k, name := range names {
		paths[k] = filepath.Join(filepath.Dir(head.Path), name)
	}
	stamps := stampsOf
	if head.Remote {
		stamps = func(paths []string) []stamp { return j.worker.run.files.stamps(head.Holder, paths) }
	}
	var sources []source
	for k, found := range stamps(paths) {
		if found.Exists {
			sources = append(sources, source{Input{Path: paths[k]}, found, head.Remote, head.Holder})
		}
	}
	// The task holds room already, so it must not wait for more.
	ended, cancel := context.WithCancelCause(j.ctx)
	cancel(errTooLarge)
	held, fetched, err := j.worker.run.cache.bring(ended, sources, j.open)
	j.fetchedLater.Add(fetched)
	j.worker.mu.Lock()
	defer j.worker.mu.Unlock()
	j.beside = append(j.beside, held...)
	return err
}

// Size returns the length of the file that the i-th input belongs to.
func (w *Work) Size(i int) int64 { return w.job.Inputs[i].Stamp.Size }

// AddCPU counts processor time for the task table, such as that of a child process.
func (w *Work) AddCPU(d time.Duration) { w.job.cpu.Add(int64(d)) }

// Sync has files synced, before the task counts as done, that it wrote besides its outputs.
func (w *Work) Sync(paths ...string) { w.job.unsynced = append(w.job.unsynced, paths...) }

// A job is an assignment on its way through a worker.
type job struct {
	assignment
	worker *worker
	ctx    context.Context
	cancel context.CancelCauseFunc
	begun  bool // under the worker's lock

	work     Work
	streams  [2]stream
	cpu      atomic.Int64
	held     []*cached
	stageErr error
	staging  time.Duration
	fetched  int64
	unsynced []string
	put      []string // by PutFile, and not yet synced
	shipment shipment

	beside       []*cached // under the worker's lock
	fetchedLater atomic.Int64

	abandoned atomic.Bool // it has been reported while it still ran
}

func newJob(w *worker, a assignment) *job {
	j := &job{assignment: a, worker: w}
	j.ctx, j.cancel = context.WithCancelCause(w.ctx)
	for i := range j.streams {
		j.streams[i].job, j.streams[i].number = j, i
	}
	j.work = Work{Index: a.Index, Name: a.Name, Data: a.Data, Attempt: a.Attempt, Threads: w.threadsPerTask,
		Inputs: make([]string, len(a.Inputs)), Outputs: slices.Clone(a.Outputs),
		Stdout: &j.streams[status.Stdout], Stderr: &j.streams[status.Stderr], job: j}
	for i, s := range a.Inputs {
		j.work.Inputs[i] = s.Path
	}
	return j
}

func (j *job) open(s source) (File, error) {
	if s.Remote {
		return remoteFile{j.ctx, j.worker.run.files, s}, nil
	}
	file, err := os.Open(s.Path)
	if err != nil {
		return nil, inputs.Unreadable(s.Path, err)
	}
	return file, nil
}

func (s source) isWholeFile() bool {
	return s.Length == 0 && s.Stamp.Exists && s.Stamp.Mode.IsRegular()
}

func (j *job) wantsCopy(s source) bool {
	return s.isWholeFile() && (s.Remote || j.worker.phase.Stage && !j.InPlace && !j.worker.run.scratch.holds(s.Path))
}

// stage copies inputs to scratch. If they do not fit, those that can be read in place are.
func (j *job) stage() {
	began := time.Now()
	if j.stageOnly(j.wantsCopy); errors.Is(j.stageErr, errTooLarge) {
		j.stageOnly(func(s source) bool { return s.Remote && s.isWholeFile() })
	}
	j.staging = time.Since(began)
}

func (j *job) stageOnly(wanted func(source) bool) {
	sources := slices.DeleteFunc(slices.Clone(j.Inputs), func(s source) bool { return !wanted(s) })
	if j.held, j.fetched, j.stageErr = j.worker.run.cache.stage(j.ctx, sources, j.open); j.stageErr != nil {
		return
	}
	next := 0
	for i, s := range j.Inputs {
		if wanted(s) {
			j.work.Inputs[i] = j.held[next].path
			next++
		}
	}
}

// perform runs the task and brings its outputs to where they belong.
func (j *job) perform(ctx context.Context, e *ending) (err error) {
	defer recovered(&err)
	if j.stageErr != nil {
		e.TooLarge = errors.Is(j.stageErr, errTooLarge)
		return j.stageErr
	}
	e.Staging, e.RemoteBytes = j.staging, j.fetched
	for _, s := range j.Inputs {
		if e.LocalBytes += s.bytes(); s.Remote && s.Length > 0 {
			e.RemoteBytes += s.Length
		}
	}
	e.LocalBytes -= e.RemoteBytes
	temporary, err := j.prepareOutputs()
	for _, folder := range temporary {
		defer os.RemoveAll(folder)
	}
	if err != nil {
		return err
	}
	if e.Data, err = j.worker.phase.Run(ctx, &j.work); len(e.Data) > MaxResultBytes {
		e.Data, err = nil, Permanent(fmt.Errorf("its result has %d bytes, and the limit is %d", len(e.Data), MaxResultBytes))
	}
	e.TooLarge = errors.Is(err, errTooLarge)
	e.RemoteBytes += j.fetchedLater.Load()
	e.NeedsOriginal = j.worker.phase.Foreign && len(j.held) > 0 && (j.streams[status.Stdout].namedCopy || j.worker.run.cache.wasWrittenIn(j.held))
	if err != nil || e.NeedsOriginal {
		return err
	}
	if j.abandoned.Load() {
		return ctx.Err()
	}
	if err := j.finishShipment(); err != nil {
		return err
	}
	return j.settleOutputs(ctx, e)
}

// A stream keeps the end of what a task writes, and passes the rest on as it comes.
type stream struct {
	job    *job
	number int
	mu     sync.Mutex
	kept   []byte

	namedCopy bool // it has held the path of a staged input
}

func (s *stream) Write(p []byte) (int, error) {
	const chunkBytes, tailBytes = 256 << 10, 4 << 10
	s.mu.Lock()
	defer s.mu.Unlock()
	s.kept = append(s.kept, p...)
	for _, entry := range s.job.held {
		s.namedCopy = s.namedCopy || bytes.Contains(s.kept[max(0, len(s.kept)-len(p)-len(entry.path)):], []byte(entry.path))
	}
	if len(s.kept) >= chunkBytes+tailBytes {
		s.hideSecrets()
	}
	for ; len(s.kept) >= chunkBytes+tailBytes; s.kept = s.kept[chunkBytes:] {
		s.job.worker.tell(notice{Output: &status.Output{Token: s.job.Token, Stream: s.number, Data: s.kept[:chunkBytes]}})
	}
	return len(p), nil
}

func (s *stream) rest() []byte {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.hideSecrets()
	return s.kept
}

// hideSecrets leaves stdout alone, which is a result.
func (s *stream) hideSecrets() {
	if s.number == status.Stderr && len(s.kept) > 0 {
		s.kept = []byte(secret.HideQuoted(string(s.kept)))
	}
}
