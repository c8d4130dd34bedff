package farm

import (
	"maps"
	"os"
	"path/filepath"
	"runtime"
	"sync"
	"time"

	"golang.org/x/sys/unix"

	"github.com/terasweep/terasweep/internal/cluster/batch"
	"github.com/terasweep/terasweep/internal/user/exit"
	"github.com/terasweep/terasweep/internal/user/secret"
)

const (
	// overload is the load per core above which commands slow each other down.
	overload = 1.25
	// recentFiles is about how many files the mean task time looks back over.
	recentFiles = 50
)

// WorkerState is what a worker says of itself, in OUT/workers/NAME.json.
type WorkerState struct {
	Name         string    `json:"name"`
	Node         string    `json:"node"`
	Job          string    `json:"job,omitempty"`
	Slots        int       `json:"slots"`
	LeaseSeconds float64   `json:"lease_seconds"`
	Started      time.Time `json:"started"`
	Updated      time.Time `json:"updated"`
	Ended        bool      `json:"ended"`
	Error        string    `json:"error,omitempty"` // why it ended, unless it was told to

	Done        int     `json:"done"`
	Failed      int     `json:"failed"`
	TaskSeconds float64 `json:"task_seconds"`

	Load            float64   `json:"load"` // of the node, over a minute
	NodeCores       int       `json:"node_cores"`
	OverloadedSince time.Time `json:"overloaded_since,omitzero"`

	SnapshotValidUntil time.Time         `json:"snapshot_valid_until,omitzero"`
	Troubles           map[string]string `json:"troubles,omitempty"` // by the step that keeps failing
}

func (l layout) statePath(worker string) string { return filepath.Join(l.workers(), worker+".json") }

// A tally is a WorkerState that goroutines can share.
type tally struct {
	mu      sync.Mutex
	now     WorkerState
	started int // files
}

func (t *tally) change(edit func(*WorkerState)) {
	t.mu.Lock()
	defer t.mu.Unlock()
	edit(&t.now)
}

func (t *tally) state() (s WorkerState) {
	t.change(func(now *WorkerState) {
		s = *now
		s.Troubles = maps.Clone(now.Troubles)
	})
	return s
}

func (t *tally) start(w *worker) {
	// The load counts the whole node, of which a job may have only a part.
	cores, _ := filepath.Glob("/sys/devices/system/cpu/cpu[0-9]*")
	t.now = WorkerState{
		Name: w.name, Node: hostName(), Job: batch.CurrentJob(), Slots: w.slots, LeaseSeconds: w.opts.Lease.Seconds(),
		Started: time.Now().UTC(), NodeCores: max(len(cores), runtime.NumCPU()), Troubles: map[string]string{},
	}
}

// next numbers a file.
func (t *tally) next() (number int) {
	t.change(func(*WorkerState) {
		t.started++
		number = t.started
	})
	return number
}

func (t *tally) succeed(took time.Duration) {
	t.change(func(s *WorkerState) {
		s.Done++
		s.TaskSeconds += (took.Seconds() - s.TaskSeconds) / float64(min(s.Done, recentFiles))
	})
}

func (t *tally) fail() { t.change(func(s *WorkerState) { s.Failed++ }) }

func (t *tally) calibrated(until time.Time) {
	t.change(func(s *WorkerState) { s.SnapshotValidUntil = until })
}

func (t *tally) trouble(what string, err error) {
	t.change(func(s *WorkerState) {
		if delete(s.Troubles, what); err != nil {
			s.Troubles[what] = secret.Hide(err.Error())
		}
	})
}

func (t *tally) end(cause error) {
	t.change(func(s *WorkerState) {
		if s.Ended = true; cause != nil && exit.Status(cause) != exit.Stopped {
			s.Error = secret.Hide(cause.Error())
		}
	})
}

func (t *tally) observeLoad() {
	var system unix.Sysinfo_t
	if unix.Sysinfo(&system) == nil {
		t.change(func(s *WorkerState) { s.setLoad(float64(system.Loads[0])/(1<<unix.SI_LOAD_SHIFT), time.Now().UTC()) })
	}
}

func (s *WorkerState) setLoad(load float64, now time.Time) {
	s.Load = load
	if load <= overload*float64(s.NodeCores) {
		s.OverloadedSince = time.Time{}
	} else if s.OverloadedSince.IsZero() {
		s.OverloadedSince = now
	}
}

func (t *tally) save(l layout) error {
	s := t.state()
	s.Updated = time.Now().UTC()
	return writeJSON(l.statePath(s.Name), s)
}

// readStates returns the state of every worker that there has been.
func (l layout) readStates() []WorkerState {
	entries, _ := os.ReadDir(l.workers()) // none before the first worker's heartbeat
	var states []WorkerState
	for _, entry := range entries {
		var s WorkerState
		if filepath.Ext(entry.Name()) == ".json" && readJSON(filepath.Join(l.workers(), entry.Name()), &s) == nil {
			states = append(states, s)
		}
	}
	return states
}
