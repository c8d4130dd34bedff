package scale

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/terasweep/terasweep/internal/files"
	"github.com/terasweep/terasweep/internal/user/command"
	"github.com/terasweep/terasweep/internal/user/exit"
	"github.com/terasweep/terasweep/mpi"
)

const (
	stopPatience = 15 * time.Second
	shownLines   = 12 // of a failed run's output
)

// launcher is the command that starts a trial's ranks on this machine.
func (s Study) launcher(t trial) []string {
	count := []string{"-n", strconv.Itoa(t.Ranks)}
	if s.Launcher != nil {
		return slices.Concat(s.Launcher, count)
	}
	words := append([]string{"mpirun"}, count...)
	if strings.HasPrefix(mpi.Library(), "Open MPI") {
		// Left alone, mpirun binds small runs to single cores and larger ones to sockets.
		words = append(words, "--bind-to", "none", "--oversubscribe")
		if t.crowded {
			words = append(words, "--mca", "mpi_yield_when_idle", "1")
		}
	}
	return words
}

// runHere runs a trial to its end.
func (s Study) runHere(ctx context.Context, t trial, scratch string) error {
	self, err := os.Executable()
	if err != nil {
		return err
	}
	log, err := os.Create(t.path(logName))
	if err != nil {
		return err
	}
	defer log.Close()
	words := append(s.launcher(t), self, TrialCommand, "--scratch", scratch, t.dir)
	cmd := exec.CommandContext(ctx, words[0], words[1:]...)
	// Whoever runs a study as root has already chosen to run its ranks as root.
	cmd.Env = command.Environment("OMPI_ALLOW_RUN_AS_ROOT=1", "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1")
	if s.Launcher == nil {
		cmd.Env = append(cmd.Env, mpi.OwnSession())
	}
	cmd.Stdout, cmd.Stderr = log, log
	// A launcher that is killed outright leaves its ranks behind.
	cmd.Cancel, cmd.WaitDelay = func() error { return cmd.Process.Signal(syscall.SIGTERM) }, stopPatience
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true, Pdeathsig: syscall.SIGTERM}

	var ended *exec.ExitError
	switch err := cmd.Run(); {
	case ctx.Err() != nil:
		return context.Cause(ctx)
	case errors.As(err, &ended):
		status := exit.Failed
		if ended.ExitCode() == exit.BadInput {
			status = exit.BadInput
		}
		return exit.With(status, fmt.Errorf("the run on %s failed (%w); its output is in %s:\n%s", ranksText(t.Ranks), err, log.Name(), complaint(log.Name())))
	case err != nil:
		return exit.BadInputf("cannot start the ranks: %w; install MPI, or name the launcher with --mpirun", err)
	}
	return nil
}

// complaint is terasweep's own error in a log, or else the log's last lines.
func complaint(path string) string {
	content, _ := os.ReadFile(path)
	lines := strings.Split(strings.TrimSpace(string(content)), "\n")
	for _, line := range slices.Backward(lines) {
		if message, ours := strings.CutPrefix(line, "terasweep: "); ours {
			return message
		}
	}
	return strings.Join(lines[max(0, len(lines)-shownLines):], "\n")
}

// script is the batch job that runs a trial.
func (s Study) script(t trial) (string, error) {
	job := s.Batch
	job.RanksPerNode = min(job.RanksPerNode, t.Ranks)
	if job.RanksPerNode < 1 {
		return "", exit.BadInputf("--batch needs --ranks-per-node: how many ranks fit one node of the cluster")
	}
	job.Nodes = (t.Ranks + job.RanksPerNode - 1) / job.RanksPerNode
	job.Ranks, job.Threads, job.Name = t.Ranks, t.Threads, fmt.Sprintf("terasweep-scale-%d", t.Ranks)
	job.Args = []string{TrialCommand, t.dir}
	job.NoRequeue = true // a resumed run has no meaningful time
	script, err := job.Script()
	return script, exit.With(exit.BadInput, err)
}

// queue writes a trial's job, submits it once if asked to, and says where it stands.
func (s Study) queue(ctx context.Context, t trial) (string, error) {
	script, err := s.script(t)
	if err == nil {
		err = files.WriteBytes(t.path(jobName), []byte(script))
	}
	if err != nil {
		return "", err
	}
	if id, err := os.ReadFile(t.path(jobIDName)); err == nil {
		return fmt.Sprintf("job %s has not finished; if it failed, submit %s again", id, t.path(jobName)), nil
	}
	if !s.Submit {
		return "submit " + t.path(jobName), nil
	}
	id, err := s.Batch.Scheduler.Submit(ctx, script)
	if err != nil {
		return "", err
	}
	return "submitted as job " + id, files.WriteBytes(t.path(jobIDName), []byte(id))
}

func ranksText(ranks int) string {
	if ranks == 1 {
		return "1 rank"
	}
	return strconv.Itoa(ranks) + " ranks"
}
