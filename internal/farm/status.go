package farm

import (
	"cmp"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/terasweep/terasweep/internal/files"
	"github.com/terasweep/terasweep/internal/user/say"
)

const (
	// overloadedFor is how long a high load may last: shorter spells are usual.
	overloadedFor = 10 * time.Minute
	silentAfter   = 6 * longestBeat
	// remembered is how long a worker that has gone is still shown.
	remembered    = 24 * time.Hour
	shownFailures = 20
	shownLogBytes = 4 << 10
	// throughputWindow is how far back the current throughput looks.
	throughputWindow = 10 * time.Minute
)

// Status is a farm at one moment. Reading it takes no lock, and so delays no worker.
type Status struct {
	Kind    string `json:"kind"`
	Dir     string `json:"dir"`
	Inbox   string `json:"inbox"`
	Command string `json:"command"`
	Total   int    `json:"total"`
	Sample
	PerMinute float64        `json:"files_per_minute"`
	Workers   []WorkerStatus `json:"workers"`
	Warnings  []string       `json:"warnings"`
	Failures  []Failure      `json:"failures"` // the first few by name
	History   []Sample       `json:"history"`
}

// WorkerStatus is a worker's own account, and what others can see of it.
type WorkerStatus struct {
	WorkerState
	Running int    `json:"running"`
	State   string `json:"state"` // busy, idle, scaling, overloaded, silent or ended
}

// A Failure is a file that ran out of attempts.
type Failure struct {
	Name string `json:"name"`
	Log  string `json:"log"`
}

// ReadStatus describes the farm whose output folder is dir.
func ReadStatus(dir string) (*Status, error) {
	m, err := readMarker(dir)
	if err != nil {
		return nil, err
	}
	l := layout{inbox: m.Inbox, out: files.Resolved(dir)}
	s := &Status{Kind: "farm", Dir: dir, Inbox: m.Inbox, Command: m.Command, Workers: []WorkerStatus{}, Warnings: []string{}}
	if s.Sample, err = l.sample(inbox{dir: l.inbox, ignore: []string{l.out, m.Archive}, warn: func(string) {}}); err != nil {
		s.Warnings = append(s.Warnings, err.Error())
	}
	s.Total = s.Waiting + s.Running + s.Done + s.Failed
	s.History, s.Failures = append(l.readHistory(), s.Sample), l.readFailures()
	s.PerMinute = perMinute(s.History[s.windowStart()], s.Sample)
	for _, state := range l.readStates() {
		if w := (WorkerStatus{WorkerState: state, Running: claimsOf(l.claims(), state.Name)}); w.Running > 0 || s.Time.Sub(w.Updated) < remembered {
			s.Warnings = append(s.Warnings, w.judge(s.Time)...)
			s.Workers = append(s.Workers, w)
		}
	}
	slices.SortStableFunc(s.Workers, func(a, b WorkerStatus) int {
		return cmp.Or(cmp.Compare(a.order(), b.order()), a.Started.Compare(b.Started))
	})
	if s.Waiting+s.Running > 0 && s.Living() == 0 {
		s.Warnings = append(s.Warnings, fmt.Sprintf("no worker is running, with %s to be done", someFiles(s.Waiting+s.Running)))
	}
	return s, nil
}

// windowStart is the index of the last sample before the throughput's window.
func (s *Status) windowStart() int {
	return max(0, slices.IndexFunc(s.History, func(then Sample) bool { return s.Time.Sub(then.Time) < throughputWindow })-1)
}

func perMinute(from, to Sample) float64 {
	if !to.Time.After(from.Time) {
		return 0
	}
	return float64(max(0, to.Done-from.Done)) / to.Time.Sub(from.Time).Minutes()
}

// Living counts the workers that take files.
func (s *Status) Living() (n int) {
	for _, w := range s.Workers {
		if w.order() == 0 && w.Slots > 0 {
			n++
		}
	}
	return n
}

func (w WorkerStatus) order() int { return slices.Index([]string{"silent", "ended"}, w.State) + 1 }

// judge sets the worker's State and returns its warnings.
func (w *WorkerStatus) judge(now time.Time) (warnings []string) {
	warn := func(format string, args ...any) {
		warnings = append(warnings, "worker "+w.Name+" "+fmt.Sprintf(format, args...))
	}
	switch silence := now.Sub(w.Updated).Seconds(); {
	case w.Ended:
		if w.State = "ended"; w.Error != "" {
			warn("gave up: %s", w.Error)
		}
		return warnings
	case silence > min(w.LeaseSeconds, silentAfter.Seconds()):
		if w.State = "silent"; w.Running > 0 {
			warn("has been silent for %s; once its lease has run out, another takes its %s", say.Seconds(silence), someFiles(w.Running))
		} else {
			warn("has been silent for %s; it holds no files", say.Seconds(silence))
		}
		return warnings
	case w.Slots == 0:
		w.State = "scaling"
	case !w.OverloadedSince.IsZero() && now.Sub(w.OverloadedSince) > overloadedFor:
		w.State = "overloaded"
		warn("has been overloaded for %s: load %.1f on %d cores; lower --threads or raise --cores-per-file",
			say.Seconds(now.Sub(w.OverloadedSince).Seconds()), w.Load, w.NodeCores)
	case w.Running > 0:
		w.State = "busy"
	default:
		w.State = "idle"
	}
	for _, step := range slices.Sorted(maps.Keys(w.Troubles)) {
		warn("keeps trying: %s", w.Troubles[step])
	}
	return warnings
}

func (l layout) readFailures() []Failure {
	entries, _ := os.ReadDir(l.failed()) // made by the first failure
	failures := []Failure{}
	for _, entry := range entries[:min(len(entries), shownFailures)] {
		if file, err := os.Open(filepath.Join(l.failed(), entry.Name(), failureName)); err == nil {
			log, _ := io.ReadAll(io.LimitReader(file, shownLogBytes))
			_ = file.Close()
			failures = append(failures, Failure{entry.Name(), strings.ToValidUTF8(string(log), "?")})
		}
	}
	return failures
}
