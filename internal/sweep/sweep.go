// Package sweep runs a user's command once for each input file, number or table row.
package sweep

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/terasweep/terasweep/internal/ranks"
	"github.com/terasweep/terasweep/internal/user/command"
	"github.com/terasweep/terasweep/internal/user/exit"
	"github.com/terasweep/terasweep/jobs"
	"github.com/terasweep/terasweep/mpi"
)

// Options describe a sweep. It has exactly one of Inputs, Range and Rows.
type Options struct {
	Command string
	Inputs  []string // files, folders, globs and @lists
	Range   string   // such as "1..100"
	Rows    string   // the path of a table

	Out   string   // the pattern for each task's output, below the run folder; may be empty
	Needs []string // files whose change makes every task run again

	CoresPerTask    int
	Retries         int // 0 gives each task one attempt
	Timeout         time.Duration
	BadData         []int // the exit statuses that are not worth a retry
	FailFast        bool
	Stage, InPlace  bool
	RerunStragglers bool
}

// Check refuses options that contradict each other, given the input files.
func (o Options) Check(args []string) error {
	given := slices.DeleteFunc([]bool{len(args) > 0, o.Range != "", o.Rows != ""}, func(is bool) bool { return !is })
	switch {
	case o.Command == "":
		return exit.BadInputf("give the command with --run, as in --run 'gzip -k {}'; see terasweep sweep --help")
	case len(given) != 1:
		return exit.BadInputf("say what to run over, with one of input files, --range and --rows; see terasweep sweep --help")
	case o.Retries < 0 || o.Timeout < 0:
		return exit.BadInputf("--retries and --timeout cannot be negative")
	case o.CoresPerTask < 1:
		return exit.BadInputf("--cores-per-task %d: give at least 1", o.CoresPerTask)
	case o.RerunStragglers && o.Out != "":
		return exit.BadInputf("--rerun-stragglers would let two commands write one --out; leave out one of the two flags")
	case o.Stage && o.InPlace:
		return exit.BadInputf("--stage copies the inputs and --in-place forbids that; leave out one of the two flags")
	}
	return nil
}

// A sweep has been checked and is ready to run.
type sweep struct {
	Options
	world    *mpi.World
	engine   jobs.Options
	template *command.Template
	columns  []string // the placeholders that name a table's columns

	// Only rank 0 has the rest.
	items items
	key   string
	edits editLog
}

// Run runs the tasks that are not done yet. It is collective.
func Run(ctx context.Context, world *mpi.World, engine jobs.Options, options Options) error {
	s, err := prepare(world, engine, options)
	if err != nil {
		return err
	}
	if engine.Plan != nil {
		return ranks.Do(world, s.plan)
	}
	run, err := jobs.Open(s.world, s.engine)
	if err != nil {
		return err
	}
	return run.Close(s.runIn(ctx, run))
}

func (s *sweep) runIn(ctx context.Context, run *jobs.Run) error {
	if err := ranks.Do(s.world, func() error { return s.edits.save(run.Dir()) }); err != nil {
		return err
	}
	log := newTranscript(run.Dir())
	defer log.discard()
	summary, err := run.Sweep(ctx, jobs.Phase{
		Name: "sweep", Key: s.key, List: s.list, Run: s.perform, Merge: log.add,
		ThreadsPerTask: s.CoresPerTask, Retries: cmp.Or(s.Retries, jobs.NoRetries),
		Timeout: s.Timeout, FailFast: s.FailFast, Stage: s.Stage, Foreign: true,
	})
	if err != nil {
		return err
	}
	if err := ranks.Agree(s.world, log.keep()); err != nil {
		return err
	}
	var wrote, next []string
	if s.Out != "" {
		wrote = append(wrote, filepath.Join(run.Dir(), s.Out))
	}
	for _, part := range log.parts {
		if part.file != nil {
			wrote = append(wrote, part.path)
		}
	}
	if summary.Failed > 0 {
		next = []string{"status", run.Dir(), "--failed"}
	}
	run.Conclude(strings.Join(wrote, ", "), next...)
	return summary.Err()
}

func (s *sweep) list(ctx context.Context, q *jobs.Queue) error {
	// A command that uses these reaches for its input's neighbours, which a copy does not have.
	stay := s.InPlace || s.template.Uses(".") || s.template.Uses("//")
	for i := 0; i < s.items.count && ctx.Err() == nil; i++ {
		task := jobs.Task{Pure: s.RerunStragglers, Stay: stay, Draft: true}
		if task.Name, task.Data = s.items.at(i); s.Inputs != nil {
			task.Inputs = jobs.Files(task.Name)
		}
		if s.template.Uses("#") {
			task.Key = fmt.Sprint(i)
		}
		if s.Out != "" {
			task.Outputs = []string{s.outputOf(s.values(i, task.Name, task.Data))}
		}
		q.Add(task)
	}
	return ctx.Err()
}

func (s *sweep) outputOf(values command.Values) string {
	return filepath.Join(s.engine.Dir, values.Fill(s.Out))
}
