package jobs

import (
	"cmp"
	"context"
	"errors"
	"math"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/terasweep/terasweep/internal/record/status"
	"github.com/terasweep/terasweep/internal/user/exit"
	"github.com/terasweep/terasweep/internal/user/secret"
)

const (
	tickInterval     = 250 * time.Millisecond
	snapshotInterval = time.Second
	activeShown      = 10
)

// A monitor keeps the snapshot in the run folder and the progress line fresh, on rank 0.
type monitor struct {
	run      *Run
	progress *progress
	share    atomic.Uint64 // of the current step that is done, as the bits of a float64
	quit     chan struct{}
	ticking  sync.WaitGroup

	mu       sync.Mutex
	snapshot status.Snapshot        // of the phases that have ended
	observe  func(*status.Snapshot) // adds the current one

	warningsMu sync.Mutex
	warnings   []string
}

func newMonitor(r *Run) *monitor {
	m := &monitor{run: r, progress: newProgress(r.options.Progress), quit: make(chan struct{})}
	m.snapshot = status.Snapshot{Dir: r.Dir(), Kind: r.options.Kind, State: status.Running, Command: r.options.Command, Started: r.started,
		Phases: []status.Phase{}, Failures: []status.Failure{}}
	for _, n := range r.world.Nodes() {
		node := status.Node{Name: n.Name, Ranks: n.Ranks}
		for _, rank := range n.Ranks {
			node.Threads += r.members[rank].Threads
		}
		m.snapshot.Nodes = append(m.snapshot.Nodes, node)
	}
	return m
}

func (m *monitor) start() error {
	written := m.look()
	if err := written.Write(); err != nil {
		return faultOf(err).err()
	}
	m.ticking.Go(func() {
		ticker := time.NewTicker(tickInterval)
		defer ticker.Stop()
		for first := true; ; first = false {
			select {
			case <-m.quit:
				return
			case <-ticker.C:
			}
			m.mu.Lock()
			now := m.view()
			if m.observe != nil {
				m.progress.show(now, math.Float64frombits(m.share.Load()))
			}
			m.mu.Unlock()
			age, changed := now.Updated.Sub(written.Updated), now.Counts != written.Counts || len(now.Phases) != len(written.Phases)
			if first || age >= status.Heartbeat || age >= snapshotInterval && (changed || now.Remaining > 0) {
				written = now
				_ = now.Write() // a full disk is for the journal to report
			}
		}
	})
	return nil
}

func (m *monitor) look() status.Snapshot {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.view()
}

func (m *monitor) view() status.Snapshot {
	s := m.snapshot
	s.Phases, s.Nodes, s.Failures = slices.Clone(s.Phases), slices.Clone(s.Nodes), slices.Clone(s.Failures)
	if m.observe != nil {
		m.observe(&s)
	}
	s.Updated, s.Counts = time.Now(), status.Counts{}
	for _, p := range s.Phases {
		s.Add(p.Counts)
	}
	slices.SortFunc(s.Active, func(a, b status.Active) int { return cmp.Compare(b.Elapsed, a.Elapsed) })
	s.Active = s.Active[:min(len(s.Active), activeShown)]
	return s
}

func (m *monitor) begin(observe func(*status.Snapshot)) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.observe = observe
	m.share.Store(0)
}

func (m *monitor) beginStep(name string, skipped bool) {
	began := time.Now()
	m.begin(func(s *status.Snapshot) {
		wall := time.Since(began).Seconds()
		s.Phases = append(s.Phases, status.Phase{Name: name, Lockstep: true, Skipped: skipped, Start: began.Sub(m.run.started).Seconds(), Wall: wall})
		if share := math.Float64frombits(m.share.Load()); share > 0 && share < 1 {
			s.Remaining = wall * (1 - share) / share
		}
	})
}

func (m *monitor) advance(share float64) { m.share.Store(math.Float64bits(share)) }

// end moves the current phase among those that have ended, once measure has filled in its times.
func (m *monitor) end(complete bool, measure func(*status.Phase, *status.Snapshot)) status.Phase {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.snapshot, m.observe = m.view(), nil
	m.snapshot.Remaining, m.snapshot.Active = 0, nil
	phase := &m.snapshot.Phases[len(m.snapshot.Phases)-1]
	phase.Skipped = phase.Skipped || phase.Total > 0 && phase.Reused == phase.Total
	measure(phase, &m.snapshot)
	m.progress.summarise(*phase, complete)
	return *phase
}

func (m *monitor) isRetired(node int) bool {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.snapshot.Nodes[node].Retired
}

func (m *monitor) warn(text string) {
	m.progress.println(m.run.options.Warnings, "warning: "+text)
	m.warningsMu.Lock()
	defer m.warningsMu.Unlock()
	if len(m.warnings) < status.MaxFailures {
		m.warnings = append(m.warnings, text)
	}
}

// finish returns the last snapshot of a run that ended with err.
func (m *monitor) finish(err error) status.Snapshot {
	close(m.quit)
	m.ticking.Wait()
	m.progress.clear()
	s := m.look()
	s.Remaining = 0
	switch code := exit.Status(err); {
	case code == exit.Partial || code == exit.Done && s.Failed > 0:
		s.State = status.Partial
	case code == exit.Done:
		s.State = status.Done
	case code == exit.Stopped || errors.Is(err, context.Canceled):
		s.State = status.Stopped
	default:
		s.State = status.Failed
	}
	if err != nil {
		s.Error = secret.Hide(err.Error())
	}
	return s
}
