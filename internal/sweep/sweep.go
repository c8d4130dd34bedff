// Package sweep runs a user's command once for each input file, number or table row.
package sweep

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	"time"

	"github.com/terasweep/terasweep/internal/ranks"
	"github.com/terasweep/terasweep/internal/user/command"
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

// A Sweep has been checked and is ready to run.
type Sweep struct {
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
func (s *Sweep) Run(ctx context.Context) error {
	run, err := jobs.Open(s.world, s.engine)
	if err != nil {
		return err
	}
	return run.Close(s.runIn(ctx, run))
}

func (s *Sweep) runIn(ctx context.Context, run *jobs.Run) error {
	if err := ranks.Agree(s.world, s.edits.save(run.Dir())); err != nil {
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
	for _, part := range log.parts {
		if part.file != nil {
			run.Logf("The commands' %s is in %s, in the order of the tasks.", part.stream, part.path)
		}
	}
	run.Logf("Report: %s", filepath.Join(run.Dir(), "report.html"))
	if summary.Failed > 0 {
		run.Logf("See what failed with %s; the same command tries those tasks again.", command.Quote("terasweep", "status", run.Dir(), "--failed"))
	}
	return summary.Err()
}

func (s *Sweep) list(ctx context.Context, q *jobs.Queue) error {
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

func (s *Sweep) outputOf(values command.Values) string {
	return filepath.Join(s.engine.Dir, values.Fill(s.Out))
}
