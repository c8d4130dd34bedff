package remote

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"syscall"

	"github.com/terasweep/terasweep/internal/sandbox"
	"github.com/terasweep/terasweep/internal/user/exit"
)

// Supervise runs the job in a folder within the limits, and records how it ended.
func (s *Server) Supervise(ctx context.Context, dir string) error {
	const lock = 3
	syscall.CloseOnExec(lock)
	j := job(dir)
	err := s.runJob(ctx, j)
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	var end ending
	if exited, ok := errors.AsType[*exec.ExitError](err); ok && exited.Exited() {
		end.Status = exited.ExitCode()
	} else if err != nil {
		if _, ok := errors.AsType[*sandbox.LimitError](err); ok {
			err = errors.Join(fmt.Errorf("the script was %w", err), j.discard())
		}
		end.Status, end.Cause = exit.Failed, err.Error()
	}
	return errors.Join(sandbox.RemoveAll(j.path("scratch")), j.write(endingEntry, end))
}

// discard keeps nothing of what the script made, so that the next job has room.
func (j job) discard() error {
	return errors.Join(sandbox.RemoveAll(j.path("work")), os.Mkdir(j.path("work"), 0o777),
		os.Truncate(j.path(stdoutEntry), 0), os.Truncate(j.path(stderrEntry), 0))
}

func (s *Server) runJob(ctx context.Context, j job) error {
	var r request
	if err := j.read(requestEntry, &r); err != nil {
		return err
	}
	args := slices.Concat([]string{"script", "--threads", strconv.Itoa(s.Threads), "--dry-run=" + strconv.FormatBool(r.DryRun),
		"--sandboxed=" + strconv.FormatBool(s.Restricted), "--", "../script/" + r.Name}, r.Args)
	if s.Restricted {
		return s.runRestricted(ctx, j, args)
	}
	self, err := os.Executable()
	if err != nil {
		return err
	}
	cmd := exec.CommandContext(ctx, self, args...)
	cmd.Dir = j.path("work")
	cmd.Stdout, cmd.Stderr = os.Stdout, os.Stderr
	cmd.SysProcAttr = &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL}
	return cmd.Run()
}

func (s *Server) runRestricted(ctx context.Context, j job, args []string) error {
	box, err := s.box()
	if err != nil {
		return err
	}
	box.Dir = "/job/work"
	box.Mounts = append(box.Mounts,
		sandbox.Mount{From: j.path("work"), To: box.Dir, Writable: true},
		sandbox.Mount{From: j.path("scratch"), To: "/scratch", Writable: true},
		sandbox.Mount{From: j.path("script"), To: "/job/script"})
	return box.Run(ctx, os.Stdout, os.Stderr, append([]string{sandbox.Self}, args...)...)
}
