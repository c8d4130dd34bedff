package earth

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/terasweep/terasweep/internal/atomicfile"
	"github.com/terasweep/terasweep/internal/command"
	"github.com/terasweep/terasweep/internal/earth/calendar"
	"github.com/terasweep/terasweep/internal/earth/isolate"
	"github.com/terasweep/terasweep/internal/earth/summary"
	"github.com/terasweep/terasweep/jobs"
	"github.com/terasweep/terasweep/reproject/sinusoidal"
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
	previous := ""
	for word := range strings.FieldsSeq(line) {
		path := strings.Trim(word, `"';`)
		if !filepath.IsAbs(path) {
			path = filepath.Join(c.Folder, path)
		}
		if info, err := os.Stat(path); err == nil && info.Mode().IsRegular() && !strings.HasSuffix(previous, ">") {
			c.Stamps = append(c.Stamps, fmt.Sprint(word, info.Size(), info.ModTime().UnixNano()))
		}
		previous = word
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
	return command.Run(ctx, command.Cmd{Args: args, Dir: c.Folder, Env: command.Environment(c.TokenVariable + "="), Stdout: stdout, Stderr: stderr})
}

// runTask gives the command a temporary name as {out}, and renames what it leaves there if check passes it.
func (c userCommand) runTask(ctx context.Context, w *jobs.Work, values command.Values, prepare, check func(out string) error) error {
	final, err := filepath.Abs(w.Outputs[0])
	if err != nil {
		return err
	}
	// A folder of its own lets the output keep its name, by which many programs choose a format.
	folder := atomicfile.TempName(final)
	defer os.RemoveAll(folder)
	values["out"] = filepath.Join(folder, filepath.Base(final))
	if err := errors.Join(os.Mkdir(folder, 0o777), prepare(values["out"])); err != nil {
		return err
	}
	usage, err := c.run(ctx, values, w.Stdout, w.Stderr)
	if w.AddCPU(usage.CPU); err != nil {
		return err
	}
	if err := os.RemoveAll(final); err != nil {
		return err
	} else if err := check(values["out"]); err != nil {
		return err
	}
	return os.Rename(values["out"], final)
}

func (c userCommand) summarise(ctx context.Context, w *jobs.Work) error {
	list := filepath.Join(filepath.Dir(w.Outputs[0]), summary.Folder, tileList)
	values := command.Values{"list": list}
	return c.runTask(ctx, w, values, func(out string) error { return os.Mkdir(out, 0o777) }, func(string) error { return nil })
}

// A deriveCommand is the user's command for one tile-day.
type deriveCommand struct {
	Command         userCommand
	Grid            sinusoidal.Grid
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
	errNothing := errors.New("no output")
	err = d.Command.runTask(ctx, w, values, func(string) error { return nil }, func(out string) error {
		if _, err := os.Stat(out); errors.Is(err, fs.ErrNotExist) {
			return errNothing
		}
		_, err := r.call(ctx, request{Order: order{CheckOutput: &d.Grid}.data(), Inputs: []string{out}})
		if bad, ok := errors.AsType[*isolate.FileError](err); ok {
			return jobs.Permanent(errors.New("the command's output: " + bad.Cause))
		}
		return err
	})
	if errors.Is(err, errNothing) {
		return false, nil
	}
	return true, err
}
