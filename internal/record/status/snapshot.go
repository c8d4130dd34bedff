// Package status is what a run folder says about its run: the snapshot that rank 0 keeps fresh,
// the records of the journal, and the tables and pages made from the two.
package status

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/terasweep/terasweep/internal/files"
	"github.com/terasweep/terasweep/internal/record/journal"
	"github.com/terasweep/terasweep/internal/user/exit"
)

// StateDir is the folder, inside a run folder, that holds the engine's files.
const StateDir = ".terasweep"

const snapshotVersion = 1

// Heartbeat is the longest time between two snapshots of a live run.
const Heartbeat = 10 * time.Second

// JournalPath is the journal of the run folder dir.
func JournalPath(dir string) string { return filepath.Join(dir, StateDir, "journal") }

func snapshotPath(dir string) string { return filepath.Join(dir, StateDir, "status.json") }

// A State is how a run stands.
type State string

// The states.
const (
	Running     State = "running"
	Done        State = "done"
	Partial     State = "partial" // finished, but tasks failed or inputs were skipped
	Failed      State = "failed"
	Stopped     State = "stopped"     // on a signal
	Interrupted State = "interrupted" // it died without a word
)

// Finished reports whether the run got through all its work.
func (s State) Finished() bool { return s == Done || s == Partial }

// Counts are numbers of tasks. Done includes Reused, and not Failed.
type Counts struct {
	Total   int `json:"total"`
	Done    int `json:"done"`
	Failed  int `json:"failed"`
	Running int `json:"running"`
	Reused  int `json:"reused"`
	Retries int `json:"retries"`
}

// Add adds other to c.
func (c *Counts) Add(other Counts) {
	*c = Counts{c.Total + other.Total, c.Done + other.Done, c.Failed + other.Failed,
		c.Running + other.Running, c.Reused + other.Reused, c.Retries + other.Retries}
}

// A Snapshot is the latest run in a folder, at one moment. Times are in seconds.
type Snapshot struct {
	Dir     string `json:"-"` // the run folder
	Version int    `json:"format_version"`
	Kind    string `json:"kind"`
	State   State  `json:"state"`
	Error   string `json:"error,omitempty"`
	Counts         // over the phases so far

	Command   []string  `json:"command"`
	Started   time.Time `json:"started"`
	Updated   time.Time `json:"updated"`
	Remaining float64   `json:"remaining_seconds,omitempty"` // an estimate for the current phase
	// Silent is the time since Updated, if a run that is alive has missed its heartbeat.
	Silent float64 `json:"silent_seconds,omitempty"`

	// Busiest has the most that any one rank has used, in the phases that have ended.
	Busiest RankTotals `json:"busiest_rank"`

	Phases   []Phase   `json:"phases"`
	Nodes    []Node    `json:"nodes"`
	Active   []Active  `json:"longest_running,omitempty"`
	Failures []Failure `json:"failures"` // the first MaxFailures; the journal has all
}

// RankTotals are what one rank has used.
type RankTotals struct {
	CPU       float64 `json:"cpu_seconds"`
	SentBytes int64   `json:"sent_bytes"`
	PeakBytes int64   `json:"peak_bytes"`
}

// MaxFailures is how many failures a snapshot lists.
const MaxFailures = 100

// A Phase is one sweep or lockstep step.
type Phase struct {
	Name     string `json:"name"`
	Lockstep bool   `json:"lockstep,omitempty"`
	Skipped  bool   `json:"skipped,omitempty"` // an earlier run had done all of it
	Counts

	Start float64 `json:"start_seconds"` // from the start of the run
	Wall  float64 `json:"wall_seconds"`
	// Compute, Wait and IO are means over the ranks, and add up to Wall. Wait is time in messages
	// for a lockstep step, and idle threads for a sweep.
	Compute float64 `json:"compute_seconds"`
	Wait    float64 `json:"wait_seconds"`
	IO      float64 `json:"io_seconds"`
	// CPU, which includes child processes, and the bytes are sums over the ranks.
	CPU       float64   `json:"cpu_seconds"`
	NodeCPU   []float64 `json:"node_cpu_seconds,omitempty"` // in the order of Snapshot.Nodes
	SentBytes int64     `json:"sent_bytes"`
	PeakBytes int64     `json:"peak_bytes"` // the largest resident memory of any rank so far
	Reads
}

// Reads says where tasks found their inputs.
type Reads struct {
	LocalTasks  int     `json:"local_tasks"` // had all their inputs on their own node
	RemoteTasks int     `json:"remote_tasks"`
	LocalBytes  int64   `json:"local_bytes"`
	RemoteBytes int64   `json:"remote_bytes"`
	Staging     float64 `json:"staging_seconds"` // copying inputs and outputs, summed over tasks
}

// Count adds one attempt.
func (r *Reads) Count(a *Attempt) {
	if a.RemoteBytes > 0 {
		r.RemoteTasks++
	} else if a.LocalBytes > 0 {
		r.LocalTasks++
	}
	r.LocalBytes += a.LocalBytes
	r.RemoteBytes += a.RemoteBytes
	r.Staging += a.Staging.Seconds()
}

// A Node is one host's part in the run.
type Node struct {
	Name    string  `json:"name"`
	Ranks   []int   `json:"ranks"`
	Threads int     `json:"threads"` // over all its ranks
	Running int     `json:"running"`
	Done    int     `json:"done"`
	Errors  int     `json:"failed_attempts"`
	CPU     float64 `json:"cpu_seconds"`
	Retired bool    `json:"retired,omitempty"` // it kept failing, and gets no more work
}

// An Active task is running now.
type Active struct {
	Name    string  `json:"name"`
	Node    string  `json:"node"`
	Elapsed float64 `json:"elapsed_seconds"`
}

// A Failure is a task that failed for good.
type Failure struct {
	Phase    string `json:"phase"`
	Name     string `json:"name"`
	Node     string `json:"node,omitempty"`
	Attempts int    `json:"attempts"`
	Cause    string `json:"cause"`
	Stdout   string `json:"stdout,omitempty"` // the end of it
	Stderr   string `json:"stderr,omitempty"`
}

// Write replaces the snapshot in the run folder.
func (s Snapshot) Write() error {
	s.Version = snapshotVersion
	data, err := json.Marshal(s)
	if err != nil {
		return err
	}
	return files.WriteBytes(snapshotPath(s.Dir), data)
}

// Read returns the snapshot in the run folder dir. It takes no lock.
func Read(dir string) (Snapshot, error) {
	s, err := readSnapshot(dir)
	if err != nil || s.State != Running {
		return s, err
	}
	// Some filesystems keep locks within a node, so the lock's absence counts only on rank 0's.
	host, _ := os.Hostname()
	alive, err := journal.HasWriter(JournalPath(dir))
	if !alive && (err != nil || len(s.Nodes) == 0 || s.Nodes[0].Name != host) {
		alive = time.Since(s.Updated) < 6*Heartbeat
	}
	if alive {
		if silence := time.Since(s.Updated); silence > Heartbeat*3/2 {
			s.Silent, s.Remaining = silence.Round(time.Second).Seconds(), 0
		}
		return s, nil
	}
	if s, err = readSnapshot(dir); err == nil && s.State == Running { // it may have ended just now
		s.State, s.Running, s.Remaining, s.Active = Interrupted, 0, 0, nil
		for i := range s.Nodes {
			s.Nodes[i].Running = 0
		}
		err = s.catchUp()
	}
	return s, err
}

func readSnapshot(dir string) (s Snapshot, err error) {
	data, err := os.ReadFile(snapshotPath(dir))
	if errors.Is(err, fs.ErrNotExist) {
		return s, noRun(dir)
	}
	if err != nil {
		return s, exit.With(exit.BadInput, err)
	}
	s.Dir = dir
	err = json.Unmarshal(data, &s)
	if s.Version > snapshotVersion {
		return s, exit.BadInputf("%s: the status has version %d, and this program reads up to %d; use a newer terasweep",
			snapshotPath(dir), s.Version, snapshotVersion)
	}
	if err != nil {
		return s, fmt.Errorf("%s: damaged (%w); running the command again rewrites it", snapshotPath(dir), err)
	}
	return s, nil
}

func noRun(dir string) error {
	return exit.BadInputf("%s: no run here; name the folder that was given to -o", dir)
}
