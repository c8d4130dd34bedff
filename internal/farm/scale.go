package farm

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/terasweep/terasweep/internal/cluster/batch"
	"github.com/terasweep/terasweep/internal/files"
)

const (
	mostWorkers = 10_000
	// hopelessJobs is how many jobs in a row may fail before no more are submitted.
	hopelessJobs = 3
)

// Elastic says how to keep the number of worker jobs in step with the backlog.
type Elastic struct {
	Job        batch.Job // its Args start one worker
	Min, Max   int
	Turnaround time.Duration // within which the backlog should be cleared
}

// A scaler submits and retires worker jobs. The queue is its memory, so a new
// scaler adopts the jobs of an old one.
type scaler struct {
	*worker
	Elastic
	script string

	peak      int // the most workers wanted since peakTime
	peakTime  time.Time
	lastBusy  time.Time
	busySince time.Time       // since when some file has always been running
	submitted map[string]bool // jobs whose end is yet to be seen
	failures  int             // in a row
	pace      pace
}

// pace is what has been measured of the workers.
type pace struct {
	taskSeconds float64
	slots       int
}

func newScaler(w *worker, e Elastic) (*scaler, error) {
	switch {
	case e.Min < 0 || e.Max < max(1, e.Min) || e.Max > mostWorkers:
		return nil, fmt.Errorf("--min-workers is %d and --max-workers %d; give 0 <= min <= max, and a max from 1 to %d", e.Min, e.Max, mostWorkers)
	case e.Turnaround < time.Second:
		return nil, fmt.Errorf("--turnaround is %v; give at least 1s", e.Turnaround)
	}
	e.Job.Name = "farm-" + digest(w.out)[:8]
	e.Job.Nodes, e.Job.NoRequeue = 1, true
	e.Job.Launcher = cmp.Or(e.Job.Launcher, batch.NoLauncher)
	script, err := e.Job.Script()
	if err != nil {
		return nil, err
	}
	s := &scaler{worker: w, Elastic: e, script: script, submitted: map[string]bool{}}
	s.pace.slots = max(1, e.Job.Threads/w.opts.CoresPerFile)
	return s, nil
}

func (s *scaler) interval() time.Duration {
	return min(max(s.Turnaround/20, 500*time.Millisecond), time.Minute)
}

// needed is the number of workers that clears the files within the turnaround.
func (p pace) needed(files int, turnaround time.Duration) int {
	if files == 0 {
		return 0
	}
	rounds := max(1, math.Floor(turnaround.Seconds()/p.taskSeconds)) // that one core gets through
	return max(1, int(math.Ceil(float64(files)/(rounds*float64(p.slots)))))
}

// target holds a peak for one turnaround, or the tail of a burst would be left
// to ever fewer workers. Once nothing waits, it falls to the busy workers.
func (s *scaler) target(waiting, running, busyWorkers int, now time.Time) int {
	if waiting > 0 {
		s.lastBusy = now
		if want := s.pace.needed(waiting+running, s.Turnaround); want >= s.peak || now.Sub(s.peakTime) > s.Turnaround {
			s.peak, s.peakTime = want, now
		}
	} else if now.Sub(s.lastBusy) > min(s.Turnaround/4, 5*time.Minute) {
		s.peak = min(s.peak, busyWorkers)
	}
	return min(max(s.peak, s.Min), s.Max)
}

func (s *scaler) adjust(ctx context.Context) error {
	queued, err := s.Job.Scheduler.Jobs(ctx, s.Job.Name)
	if err != nil {
		return err
	}
	arrivals, err := s.box.scan()
	if err != nil {
		return err
	}
	if s.calibration != nil {
		arrivals = slices.DeleteFunc(arrivals, func(a arrival) bool { return !s.calibration.covers(a) })
	}
	claims, running := s.observe()
	s.reviewEnded(queued)
	staying := s.notRetiring(queued)
	want := s.target(len(arrivals), running, len(claims), time.Now())

	// Jobs that are retiring still hold their nodes, and count towards the maximum.
	for n := min(want-len(staying), s.Max-len(queued)); n > 0 && ctx.Err() == nil; n-- {
		if err := s.submit(ctx, len(arrivals)); err != nil {
			s.giveUpAfter(err)
			return err
		}
	}
	// Those that have not started go first, then the least busy.
	rank := func(job batch.Queued) int {
		if !job.Running {
			return -1
		}
		return claims[job.ID]
	}
	slices.SortStableFunc(staying, func(a, b batch.Queued) int { return cmp.Compare(rank(a), rank(b)) })
	return s.dismiss(ctx, staying[:max(0, len(staying)-want)])
}

// observe measures the living workers. It returns the claims of each busy job, and of all workers.
func (s *scaler) observe() (claims map[string]int, running int) {
	claims = map[string]int{}
	var seconds, weight float64
	for p := range s.lease.peers {
		var state WorkerState
		if !p.alive || readJSON(s.statePath(p.name), &state) != nil || state.Slots == 0 {
			continue
		}
		n := claimsOf(s.claims(), p.name)
		if running += n; state.Job != "" {
			s.pace.slots = state.Slots
		}
		if n > 0 && state.Job != "" {
			claims[state.Job] += n
		}
		files := float64(min(state.Done, recentFiles))
		seconds, weight = seconds+files*state.TaskSeconds, weight+files
	}
	if running == 0 || s.busySince.IsZero() {
		s.busySince = time.Now()
	}
	if weight > 0 {
		s.pace.taskSeconds = seconds / weight
	} else {
		// No file is finished yet, so each takes at least this long.
		s.pace.taskSeconds = max(s.pace.taskSeconds, time.Since(s.busySince).Seconds())
	}
	return claims, running
}

func (s *scaler) submit(ctx context.Context, waiting int) error {
	if err := os.MkdirAll(s.jobLogs(), 0o777); err != nil {
		return err
	}
	id, err := s.Job.Scheduler.Submit(ctx, s.script, s.Job.Scheduler.LogIn(s.jobLogs())...)
	if err == nil {
		s.submitted[id] = true
		s.logf("Submitted worker job %s, with %s waiting.", id, someFiles(waiting))
	}
	return err
}

// reviewEnded counts the jobs that ended without having worked as they should.
func (s *scaler) reviewEnded(queued []batch.Queued) {
	var states []WorkerState
	for id := range s.submitted {
		if slices.ContainsFunc(queued, func(job batch.Queued) bool { return job.ID == id }) {
			continue
		}
		delete(s.submitted, id)
		if states == nil {
			states = s.readStates()
		}
		switch i := slices.IndexFunc(states, func(state WorkerState) bool { return state.Job == id }); {
		case i < 0:
			s.giveUpAfter(fmt.Errorf("job %s ended before its worker had started; its log is in %s", id, s.jobLogs()))
		case states[i].Error != "":
			s.giveUpAfter(fmt.Errorf("job %s: %s", id, states[i].Error))
		default:
			s.failures = 0
		}
	}
}

// giveUpAfter ends the farm rather than flood the scheduler with jobs that cannot work.
func (s *scaler) giveUpAfter(err error) {
	s.failures++
	if s.failures >= hopelessJobs && len(s.submitted) == 0 {
		s.abort(fmt.Errorf("%d worker jobs in a row have failed; the last: %w", s.failures, err))
	}
}

// notRetiring also forgets the jobs that have retired.
func (s *scaler) notRetiring(queued []batch.Queued) []batch.Queued {
	asked, _ := namesIn(s.retiring()) // at worst a job is asked twice
	for _, id := range asked {
		if !slices.ContainsFunc(queued, func(job batch.Queued) bool { return job.ID == id }) {
			_ = os.Remove(filepath.Join(s.retiring(), id))
		}
	}
	return slices.DeleteFunc(slices.Clone(queued), func(job batch.Queued) bool { return slices.Contains(asked, job.ID) })
}

// dismiss cancels jobs that wait, and asks those that run to finish their files and leave.
func (s *scaler) dismiss(ctx context.Context, jobs []batch.Queued) error {
	for _, job := range jobs {
		var err error
		if job.Running {
			err = files.WriteBytes(filepath.Join(s.retiring(), job.ID), nil)
		} else {
			err = s.Job.Scheduler.Cancel(ctx, job.ID)
		}
		if err != nil {
			return err
		}
		delete(s.submitted, job.ID)
		s.logf("Retiring worker job %s.", job.ID)
	}
	return nil
}

func (s *scaler) dismissAll(ctx context.Context) error {
	queued, err := s.Job.Scheduler.Jobs(ctx, s.Job.Name)
	if err != nil {
		return err
	}
	return s.dismiss(ctx, s.notRetiring(queued))
}
