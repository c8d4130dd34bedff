package earth

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"syscall"
	"time"

	"github.com/terasweep/terasweep/internal/earth/calendar"
	"github.com/terasweep/terasweep/internal/earth/grids"
	"github.com/terasweep/terasweep/internal/earth/isolate"
	"github.com/terasweep/terasweep/internal/earth/summary"
	"github.com/terasweep/terasweep/internal/files"
	"github.com/terasweep/terasweep/internal/user/command"
	"github.com/terasweep/terasweep/jobs"
)

// tileList is the table, in the summary folder, that the user's summary command reads.
const tileList = "tiles.csv"

// A userCommand is a line of the job file.
type userCommand struct {
	Line, Folder  string
	TokenVariable string // which it does not get, since its output is kept
	Timeout       time.Duration
	Stamps        []string // of the files that the line names, so that editing a script redoes its tasks
}

func (p *pipeline) userCommand(line string) *userCommand {
	c := &userCommand{Line: line, Folder: p.file.Folder, TokenVariable: p.file.Collect.TokenVariable, Timeout: p.file.Timeout}
	template, err := command.Parse(line, append(p.file.ProductNames(), "out", "list", "tile", "date")...)
	if err != nil {
		return c // its tasks say why
	}
	for _, file := range template.Files(c.Folder) {
		if info, err := os.Stat(file.Path); err == nil {
			c.Stamps = append(c.Stamps, fmt.Sprint(file.Name, info.Size(), info.ModTime().UnixNano()))
		}
	}
	return c
}

func (c userCommand) run(ctx context.Context, values command.Values, stdout, stderr io.Writer) (command.Usage, error) {
	template, err := command.Parse(c.Line, slices.Collect(maps.Keys(values))...)
	if err != nil {
		return command.Usage{}, err
	}
	args, err := template.Args(values)
	if err != nil {
		return command.Usage{}, err
	}
	if c.Timeout > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeoutCause(ctx, c.Timeout, fmt.Errorf("timed out after %v", c.Timeout))
		defer cancel()
	}
	cmd := command.Cmd{Args: args, Dir: c.Folder, Env: command.Environment(c.TokenVariable + "="), Stdout: stdout, Stderr: stderr}
	if out := values["out"]; out != "" {
		cmd.Output = filepath.Dir(out)
	}
	return command.Run(ctx, cmd)
}

// runTask runs a Draft task's command, with its output as {out}.
func (c userCommand) runTask(ctx context.Context, w *jobs.Work, values command.Values) (err error) {
	if values["out"], err = filepath.Abs(w.Outputs[0]); err != nil {
		return err
	}
	usage, err := c.run(ctx, values, w.Stdout, w.Stderr)
	w.AddCPU(usage.CPU)
	if failed, ok := errors.AsType[*command.ExitError](err); ok && failed.DiskFull {
		return fmt.Errorf("the command could not write: %w", syscall.ENOSPC)
	}
	return err
}

func (c userCommand) summarise(ctx context.Context, w *jobs.Work, runDir string) error {
	list, err := filepath.Abs(filepath.Join(runDir, summary.Folder, tileList))
	if err := cmp.Or(err, os.Mkdir(w.Outputs[0], 0o777)); err != nil {
		return err
	}
	return c.runTask(ctx, w, command.Values{"list": list})
}

// A deriveCommand is the user's command for one tile-day.
type deriveCommand struct {
	Command         userCommand
	Grid            grids.Grid
	Day             calendar.Day
	Present, Absent []string // products; the first are the task's inputs
}

// derive reports whether the command wrote a file.
func (d deriveCommand) derive(ctx context.Context, w *jobs.Work, r *readers) (written bool, err error) {
	values := command.Values{"tile": d.Grid.String(), "date": d.Day.String()}
	for i, product := range slices.Concat(d.Present, d.Absent) {
		if values[product] = ""; i < len(d.Present) {
			if values[product], err = filepath.Abs(w.Inputs[i]); err != nil {
				return false, err
			}
		}
	}
	if err := d.Command.runTask(ctx, w, values); err != nil || !files.Exists(w.Outputs[0]) {
		return false, err
	}
	_, err = r.call(ctx, request{Order: order{CheckOutput: &d.Grid}.data(), Inputs: w.Outputs[:1]})
	if bad, ok := errors.AsType[*isolate.FileError](err); ok {
		return false, jobs.Permanent(errors.New("the command's output: " + bad.Cause))
	}
	return true, err
}
