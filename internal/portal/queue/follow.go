package queue

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"syscall"
	"time"

	"github.com/terasweep/terasweep/internal/portal/job"
	"github.com/terasweep/terasweep/internal/portal/store"
	"github.com/terasweep/terasweep/internal/sandbox"
	"github.com/terasweep/terasweep/internal/user/exit"
)

const (
	// maxStarts is how often one server starts a job that keeps dying without a word.
	maxStarts = 5
	// glance is the time between two looks at a job's folder.
	glance = 100 * time.Millisecond
	// schedulerPause is the time between two questions to a batch system about a job.
	schedulerPause = 20 * time.Second
)

// follow sees a running job to its end.
func (q *Queue) follow(ctx context.Context, j store.Job) {
	f := q.Folder(j.ID)
	err := q.drive(ctx, j)
	end, ended := f.Ending()
	if !ended && ctx.Err() != nil {
		return
	}
	if !ended {
		end = job.Ending{Status: exit.Failed, Message: fmt.Sprint(err), Cancelled: f.IsCancelled(), Bytes: sandbox.SpaceIn(string(f))}
	}
	for {
		err := q.end(j, store.Running, end)
		q.report(err)
		if err == nil || !sleep(ctx, 10*time.Second) { // the disk may have room by then
			return
		}
	}
}

// drive starts supervisors until the job has an ending, or else returns why not.
func (q *Queue) drive(ctx context.Context, j store.Job) error {
	f := q.Folder(j.ID)
	if _, ended := f.Ending(); ended {
		return nil
	}
	// The job may have been on its way in while its user was revoked.
	if _, err := q.Store.User(j.User); errors.Is(err, store.ErrNotFound) {
		q.report(f.Cancel())
	}
	order, err := f.Order()
	if err == nil {
		order.Site, err = q.siteFor(j, order.Site.Limits.Space)
	}
	if err == nil {
		err = f.Assign(order)
	}
	if err != nil {
		return err
	}
	for range maxStarts {
		if _, ended := f.Ending(); ended || ctx.Err() != nil {
			return ctx.Err()
		}
		if q.Batch.Scheduler == "" || f.WantsDownload(order) {
			err = runHere(ctx, f)
		} else {
			err = q.runInBatch(ctx, j.ID)
		}
		if err != nil {
			return err
		}
	}
	return fmt.Errorf("the job was started %d times, and was killed each time; tell the operator", maxStarts)
}

// runHere returns once a supervisor has come and gone. It may be an earlier server's.
func runHere(ctx context.Context, f job.Folder) error {
	self, err := os.Executable()
	if err != nil {
		return err
	}
	if !f.IsSupervised() {
		cmd := exec.CommandContext(ctx, self, job.SuperviseCommand, string(f))
		cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
		cmd.Cancel = func() error { return cmd.Process.Signal(syscall.SIGTERM) }
		if err := cmd.Start(); err != nil {
			return err
		}
		_ = cmd.Wait() // the folder says how it went
	}
	for f.IsSupervised() {
		if !sleep(ctx, glance) {
			return f.Stop()
		}
	}
	return nil
}

// runInBatch submits the job, unless an earlier server has, and returns once it has ended or left the scheduler.
func (q *Queue) runInBatch(ctx context.Context, id string) error {
	f, scheduler := q.Folder(id), q.Batch.Scheduler
	// Old PBS takes names of up to 15 characters.
	name := "ts-" + id[:12]
	for submitted := false; ; {
		listed, err := scheduler.Jobs(ctx, name)
		_, ended := f.Ending()
		switch {
		case ended || ctx.Err() != nil:
			return ctx.Err()
		case err != nil:
			q.report(err) // the scheduler may be back later
		case f.IsCancelled() && len(listed) == 0:
			return errors.New("cancelled")
		case f.IsCancelled():
			for _, queued := range listed {
				q.report(scheduler.Cancel(ctx, queued.ID))
			}
		case len(listed) == 0 && submitted:
			return nil
		case len(listed) == 0:
			if err := q.submit(ctx, name, f); err != nil {
				return err
			}
			submitted = true
		}
		awaitNews(ctx, f)
	}
}

func (q *Queue) submit(ctx context.Context, name string, f job.Folder) error {
	script, err := q.BatchScript(name, f)
	if err != nil {
		return err
	}
	_, err = q.Batch.Scheduler.Submit(ctx, script, q.Batch.Scheduler.LogIn(string(f))...)
	return err
}

// BatchScript runs a job's supervisor on one node.
func (o Options) BatchScript(name string, f job.Folder) (string, error) {
	b := o.Batch
	b.Name, b.Args = name, []string{job.SuperviseCommand, string(f)}
	return b.Script()
}

// awaitNews returns when the job ends or is cancelled, or it is time to ask the scheduler again.
func awaitNews(ctx context.Context, f job.Folder) {
	pause, wasCancelled := schedulerPause, f.IsCancelled()
	if wasCancelled {
		pause = time.Second
	}
	for began := time.Now(); time.Since(began) < pause && sleep(ctx, 2*glance); {
		if _, ended := f.Ending(); ended || f.IsCancelled() != wasCancelled {
			return
		}
	}
}

// sleep reports whether ctx lasted.
func sleep(ctx context.Context, d time.Duration) bool {
	select {
	case <-ctx.Done():
		return false
	case <-time.After(d):
		return true
	}
}
