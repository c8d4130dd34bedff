package sweep

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"syscall"

	"github.com/terasweep/terasweep/internal/files"
	"github.com/terasweep/terasweep/internal/user/command"
	"github.com/terasweep/terasweep/jobs"
)

func (s *sweep) perform(ctx context.Context, w *jobs.Work) ([]byte, error) {
	values := s.values(w.Index, w.Name, w.Data)
	if len(w.Inputs) > 0 && w.Inputs[0] != w.Name {
		values[""] = w.Inputs[0]
	}
	if s.Out == "" {
		return nil, s.runCommand(ctx, w, values, "")
	}
	draft := w.Outputs[0]
	values[outName] = command.NotAnOption(draft)
	if err := s.runCommand(ctx, w, values, filepath.Dir(draft)); err != nil {
		return nil, s.blameFullDisk(draft, err)
	}
	if !files.Exists(draft) {
		return nil, jobs.Permanent(fmt.Errorf("the command ended without writing {out}, which is %s", filepath.Base(draft)))
	}
	return nil, nil
}

// blameFullDisk ends the sweep if a command failed with no room left, since all others would too.
func (s *sweep) blameFullDisk(draft string, err error) error {
	const nearlyNone = 64 << 10
	d, _ := files.DiskOf(filepath.Dir(draft))
	failed, _ := errors.AsType[*command.ExitError](err)
	// With several nodes, the command may mean one node's own disk.
	if d.Size > 0 && d.Free < nearlyNone || failed != nil && failed.DiskFull && len(s.world.Nodes()) == 1 {
		return fmt.Errorf("%s: %w", filepath.Join(s.engine.Dir, filepath.Base(draft)), syscall.ENOSPC)
	}
	return err
}

func (s *sweep) runCommand(ctx context.Context, w *jobs.Work, values command.Values, output string) error {
	args, err := s.template.Args(values)
	if err != nil {
		return err
	}
	threads := strconv.Itoa(w.Threads)
	settings := []string{"TERASWEEP_RANK=" + strconv.Itoa(s.world.Rank()), "TERASWEEP_ATTEMPT=" + strconv.Itoa(w.Attempt), "TERASWEEP_THREADS=" + threads}
	// OpenMP and BLAS would each take every core of the node.
	if os.Getenv("OMP_NUM_THREADS") == "" {
		settings = append(settings, "OMP_NUM_THREADS="+threads)
	}
	usage, err := command.Run(ctx, command.Cmd{Args: args, Env: command.Environment(settings...), Stdout: w.Stdout, Stderr: w.Stderr, Output: output})
	w.AddCPU(usage.CPU)
	if ended, ok := errors.AsType[*command.ExitError](err); ok && !ended.DiskFull && slices.Contains(s.BadData, ended.Code) {
		return jobs.Permanent(err)
	}
	return err
}
