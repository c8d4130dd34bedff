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

	"github.com/terasweep/terasweep/internal/atomicfile"
	"github.com/terasweep/terasweep/internal/command"
	"github.com/terasweep/terasweep/internal/disk"
	"github.com/terasweep/terasweep/jobs"
)

func (s *Sweep) perform(ctx context.Context, w *jobs.Work) ([]byte, error) {
	values := s.values(w.Index, w.Name, w.Data)
	if len(w.Inputs) > 0 && w.Inputs[0] != w.Name {
		values[""] = w.Inputs[0]
	}
	if s.Out == "" {
		return nil, s.runCommand(ctx, w, values)
	}
	return nil, atomicfile.WriteBeside(w.Outputs[0], func(draft string) error {
		values[outName] = command.NotAnOption(draft)
		if err := s.runCommand(ctx, w, values); err != nil {
			return blameFullDisk(w.Outputs[0], err)
		}
		if _, err := os.Lstat(draft); err != nil {
			return jobs.Permanent(fmt.Errorf("the command ended without writing {out}, which is %s", filepath.Base(draft)))
		}
		return nil
	})
}

// blameFullDisk ends the sweep if a command failed with no room left, since all others would too.
func blameFullDisk(output string, err error) error {
	const nearlyNone = 64 << 10
	if d, _ := disk.Of(filepath.Dir(output)); d.Size > 0 && d.Free < nearlyNone {
		return fmt.Errorf("%s: %w", output, syscall.ENOSPC)
	}
	return err
}

func (s *Sweep) runCommand(ctx context.Context, w *jobs.Work, values command.Values) error {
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
	usage, err := command.Run(ctx, command.Cmd{Args: args, Env: command.Environment(settings...), Stdout: w.Stdout, Stderr: w.Stderr})
	w.AddCPU(usage.CPU)
	if ended, ok := errors.AsType[*command.ExitError](err); ok && slices.Contains(s.BadData, ended.Code) {
		return jobs.Permanent(err)
	}
	return err
}
