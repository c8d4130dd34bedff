// Package queue runs the portal's jobs in a fair order, here or through a batch system, and sees each to one end.
//
// The database says which jobs are running. A job's folder says whether a supervisor has it, and how it ended.
// Nothing else is remembered, so a new server takes up where a killed one stopped.
package queue

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"log"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"github.com/terasweep/terasweep/internal/cluster/batch"
	"github.com/terasweep/terasweep/internal/files"
	"github.com/terasweep/terasweep/internal/portal/job"
	"github.com/terasweep/terasweep/internal/portal/store"
	"github.com/terasweep/terasweep/internal/sandbox"
	"github.com/terasweep/terasweep/internal/user/say"
)

// Options are the operator's settings.
type Options struct {
	Work string
	job.Site
	Slots, SlotsPerUser int
	Quota               int64         // bytes for each user
	Keep                time.Duration // how long results stay
	Batch               batch.Job     // with no Scheduler, jobs run here
	Mail                Mail
}

// A Queue is safe for concurrent use.
type Queue struct {
	Options
	Store *store.Store
	log   *log.Logger

	mu      sync.Mutex
	changed chan struct{} // closed and replaced when any job's state changes
}

// New removes the folders that a killed server left without a job.
func New(o Options, s *store.Store, log *log.Logger) (*Queue, error) {
	q := &Queue{Options: o, Store: s, log: log, changed: make(chan struct{})}
	dir := filepath.Join(o.Work, "jobs")
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, err
	}
	entries, err := os.ReadDir(dir)
	for _, e := range entries {
		if _, err := s.Job(e.Name()); errors.Is(err, store.ErrNotFound) && isID(e.Name()) {
			q.report(sandbox.RemoveAll(string(q.Folder(e.Name()))))
		}
	}
	return q, err
}

const idLength = 16

// NewID returns the name of a new job.
func NewID() string { return strings.ToLower(rand.Text()[:idLength]) }

func isID(name string) bool {
	return len(name) == idLength && strings.Trim(name, "abcdefghijklmnopqrstuvwxyz234567") == ""
}

// Folder is that of the job with an id.
func (q *Queue) Folder(id string) job.Folder { return job.Folder(filepath.Join(q.Work, "jobs", id)) }

func (q *Queue) report(err error) {
	if err != nil {
		q.log.Print("warning: ", err)
	}
}

func (q *Queue) nextChange() <-chan struct{} {
	q.mu.Lock()
	defer q.mu.Unlock()
	return q.changed
}

func (q *Queue) notify() {
	q.mu.Lock()
	defer q.mu.Unlock()
	close(q.changed)
	q.changed = make(chan struct{})
}

// Add queues a job whose folder is ready. If the user has one with the same key, it returns that instead.
func (q *Queue) Add(j store.Job) (store.Job, error) {
	err := q.Store.Add(j)
	if errors.Is(err, store.ErrNotFound) {
		return q.Store.JobByKey(j.User, j.Key)
	} else if err != nil {
		return j, err
	}
	q.log.Printf("job %s: %s's %s is queued", j.ID, j.User, j.Kind)
	q.notify()
	return q.Store.Job(j.ID)
}

// Await returns a job once it has ended, or as it stands when ctx ends.
func (q *Queue) Await(ctx context.Context, id string) (store.Job, error) {
	for {
		changed := q.nextChange()
		j, err := q.Store.Job(id)
		if err != nil || j.State.Ended() || ctx.Err() != nil {
			return j, err
		}
		select {
		case <-changed:
		case <-ctx.Done():
		}
	}
}

// Cancel ends a queued job, or has a running one ended.
func (q *Queue) Cancel(j store.Job) error {
	if err := q.Folder(j.ID).Cancel(); err != nil {
		return err
	}
	return q.end(j, store.Queued, job.Ending{Cancelled: true, Bytes: j.Bytes})
}

// CancelAll cancels a user's jobs from outside the server, which may be running.
func CancelAll(work string, s *store.Store, user string) error {
	q := &Queue{Options: Options{Work: work}, Store: s, log: log.New(io.Discard, "", 0), changed: make(chan struct{})}
	jobs, err := s.JobsOf(user)
	for _, j := range jobs {
		if !j.State.Ended() {
			err = errors.Join(err, q.Cancel(j))
		}
	}
	return err
}

// Remove deletes a job that has ended, with its results.
func (q *Queue) Remove(j store.Job) error {
	if err := q.Store.Remove(j.ID); err != nil {
		return err
	}
	return sandbox.RemoveAll(string(q.Folder(j.ID)))
}

// end records an ending, unless the job has left the state from.
func (q *Queue) end(j store.Job, from store.State, end job.Ending) error {
	j.State, j.Message, j.ExitStatus, j.Bytes = store.Done, end.Message, end.Status, end.Bytes
	if end.Cancelled {
		j.State, j.Message = store.Cancelled, ""
	} else if end.Status != 0 {
		j.State = store.Failed
	}
	if err := q.Store.End(j, from); errors.Is(err, store.ErrNotFound) {
		return nil
	} else if err != nil {
		return err
	}
	q.log.Printf("job %s: %s", j.ID, j.State)
	q.notify()
	return nil
}

// Run works until ctx ends. The jobs on this machine are then stopped, for the next server to resume.
func (q *Queue) Run(ctx context.Context) error {
	running, err := q.Store.JobsIn(store.Running)
	if err != nil {
		return err
	}
	var workers sync.WaitGroup
	defer workers.Wait()
	for _, j := range running {
		workers.Go(func() { q.follow(ctx, j) })
	}
	workers.Go(func() { q.onEachChange(ctx, func() error { return q.announce(ctx) }) })
	workers.Go(func() { q.onEachChange(ctx, q.expire) })
	q.onEachChange(ctx, func() error {
		for {
			j, err := q.startNext()
			if errors.Is(err, store.ErrNotFound) {
				return nil
			} else if err != nil {
				return err
			}
			workers.Go(func() { q.follow(ctx, j) })
		}
	})
	return nil
}

// onEachChange also calls work now and then, to try again after an error and to notice the time.
func (q *Queue) onEachChange(ctx context.Context, work func() error) {
	for ctx.Err() == nil {
		changed := q.nextChange()
		q.report(work())
		select {
		case <-changed:
		case <-ctx.Done():
		case <-time.After(min(30*time.Second, q.Keep)):
		}
	}
}

func (q *Queue) startNext() (store.Job, error) {
	running, err := q.Store.JobsIn(store.Running)
	if err != nil {
		return store.Job{}, err
	}
	if len(running) >= q.Slots {
		return store.Job{}, store.ErrNotFound
	}
	j, err := q.Store.Next(q.SlotsPerUser)
	if err != nil {
		return j, err
	}
	return j, q.Store.Start(j.ID)
}

func (q *Queue) expire() error {
	expired, err := q.Store.Expired(q.Keep)
	for _, j := range expired {
		q.log.Printf("job %s: expired", j.ID)
		err = errors.Join(err, q.Remove(j))
	}
	return err
}

// siteFor limits a job's files to what is left of its user's quota, and to a share of the disk that leaves room for the other jobs.
// A job that resumes keeps the space that it was granted, since past its limit it would lose all that it has made.
func (q *Queue) siteFor(j store.Job, granted int64) (job.Site, error) {
	site := q.Site
	if granted > 0 {
		site.Limits.Space = granted
		return site, nil
	}
	usage, err := q.Store.UsageOf(j.User)
	disk, diskErr := files.DiskOf(q.Work)
	if err := errors.Join(err, diskErr); err != nil {
		return site, err
	}
	if usage.Bytes >= q.Quota {
		return site, fmt.Errorf("it was not started, since your jobs hold %s, and your quota is %s; remove some, and run it again", say.Bytes(usage.Bytes), say.Bytes(q.Quota))
	}
	site.Limits.Space = min(site.Limits.Space, j.Bytes+min(q.Quota-usage.Bytes, disk.Free/int64(q.Slots+1)))
	return site, nil
}
