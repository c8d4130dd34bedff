package batch

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"os/user"
	"slices"
	"strconv"
	"strings"
	"time"
)

// A Scheduler is a batch system.
type Scheduler string

// The schedulers that terasweep knows.
const (
	Slurm  Scheduler = "slurm"
	PBSPro Scheduler = "pbs"
	Torque Scheduler = "torque"
)

// commandTimeout outlasts sbatch's own retries against a busy controller.
const commandTimeout = 3 * time.Minute

// ParseScheduler reads a scheduler's name in any letter case.
func ParseScheduler(name string) (Scheduler, error) {
	switch strings.ToLower(name) {
	case "slurm":
		return Slurm, nil
	case "pbs", "pbspro", "openpbs":
		return PBSPro, nil
	case "torque":
		return Torque, nil
	}
	return "", fmt.Errorf("unknown scheduler %q; use slurm, pbs or torque", name)
}

// CurrentJob returns the id of the batch job that this process runs in, or "".
func CurrentJob() string {
	if id := os.Getenv("SLURM_JOB_ID"); id != "" {
		return id
	}
	return jobNumber(os.Getenv("PBS_JOBID"))
}

// jobNumber drops the server or cluster, which each command spells its own way.
func jobNumber(id string) string {
	if end := strings.IndexAny(id, ".;"); end >= 0 {
		return id[:end]
	}
	return id
}

func (s Scheduler) submitCommand() string {
	if s == Slurm {
		return "sbatch"
	}
	return "qsub"
}

func (s Scheduler) exampleDirective() string {
	if s == Slurm {
		return "--qos=debug"
	}
	return "'-l mem=64gb'"
}

// WatchCommand returns the command line that shows a job's state.
func (s Scheduler) WatchCommand(id string) string {
	if s == Slurm {
		return "squeue --job " + id
	}
	return "qstat " + id
}

// Check reports whether jobs can be submitted from this machine.
func (s Scheduler) Check() error {
	if _, err := exec.LookPath(s.submitCommand()); err != nil {
		return fmt.Errorf("%s is not on PATH, so no %s job can be submitted from here; use a login node, or load the scheduler's module",
			s.submitCommand(), s)
	}
	return nil
}

// LogIn returns the options for [Scheduler.Submit] that put a job's log in a folder.
func (s Scheduler) LogIn(dir string) []string {
	if s == Slurm {
		return []string{"--output=" + strings.ReplaceAll(dir, "%", "%%") + "/%j.log"}
	}
	return []string{"-o", dir + "/"}
}

// Submit queues a script, to start in the current folder, and returns its job id.
// The options override those in the script's header.
func (s Scheduler) Submit(ctx context.Context, script string, options ...string) (string, error) {
	if err := s.Check(); err != nil {
		return "", err
	}
	if s == Slurm {
		options = append([]string{"--parsable"}, options...)
	}
	lines, err := run(ctx, script, s.submitCommand(), options...)
	if err != nil {
		return "", err
	}
	if len(lines) == 0 {
		return "", fmt.Errorf("%s printed no job id; look in the queue before you submit again", s.submitCommand())
	}
	// A site's submit filter may print a banner first.
	return jobNumber(lines[len(lines)-1]), nil
}

// A Queued job is one that waits or runs.
type Queued struct {
	ID      string
	Running bool
}

// Jobs lists this user's unfinished jobs with the given name.
func (s Scheduler) Jobs(ctx context.Context, name string) ([]Queued, error) {
	var jobs []Queued
	for _, running := range []bool{false, true} {
		ids, err := s.selectJobs(ctx, name, running)
		if err != nil {
			return nil, err
		}
		// Waiting jobs are listed first, so one that starts in between is
		// seen twice rather than missed.
		for _, id := range ids {
			jobs = replaceOrAppend(jobs, Queued{ID: jobNumber(id), Running: running})
		}
	}
	return jobs, nil
}

func replaceOrAppend(jobs []Queued, job Queued) []Queued {
	for i := range jobs {
		if jobs[i].ID == job.ID {
			jobs[i] = job
			return jobs
		}
	}
	return append(jobs, job)
}

func (s Scheduler) selectJobs(ctx context.Context, name string, running bool) ([]string, error) {
	if s == Slurm {
		states := "PENDING,CONFIGURING"
		if running {
			states = "RUNNING,SUSPENDED"
		}
		// Without --all, squeue leaves out the jobs in hidden partitions.
		return run(ctx, "", "squeue", "--all", "--noheader", "--format=%i", "--user="+strconv.Itoa(os.Getuid()), "--name="+name, "--states="+states)
	}
	me, err := user.Current()
	if err != nil {
		return nil, err
	}
	states := "QHWT"
	if running {
		states = "R"
	}
	return run(ctx, "", "qselect", "-u", me.Username, "-N", name, "-s", states)
}

// Cancel removes a job from the queue, or ends it.
func (s Scheduler) Cancel(ctx context.Context, id string) error {
	command := "qdel"
	if s == Slurm {
		command = "scancel"
	}
	_, err := run(ctx, "", command, id)
	return err
}

// run returns the words that a scheduler's command prints.
func run(ctx context.Context, stdin, name string, args ...string) ([]string, error) {
	ctx, cancel := context.WithTimeout(ctx, commandTimeout)
	defer cancel()
	cmd := exec.CommandContext(ctx, name, args...)
	cmd.Stdin = strings.NewReader(stdin)
	// A user's defaults for squeue, such as SQUEUE_PARTITION, would hide jobs.
	cmd.Env = slices.DeleteFunc(os.Environ(), func(entry string) bool { return strings.HasPrefix(entry, "SQUEUE_") })
	cmd.WaitDelay = time.Second
	out, err := cmd.Output()
	if failed := (*exec.ExitError)(nil); errors.As(err, &failed) && len(failed.Stderr) > 0 {
		return nil, fmt.Errorf("%s failed: %s", name, bytes.TrimSpace(failed.Stderr))
	}
	if err != nil {
		return nil, fmt.Errorf("%s failed: %w", name, err)
	}
	return strings.Fields(string(out)), nil
}
