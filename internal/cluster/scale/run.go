package scale

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"

	"golang.org/x/sys/unix"

	"github.com/terasweep/terasweep/internal/page"
	"github.com/terasweep/terasweep/internal/user/command"
	"github.com/terasweep/terasweep/internal/user/exit"
	"github.com/terasweep/terasweep/internal/user/say"
	"github.com/terasweep/terasweep/internal/user/secret"
	"github.com/terasweep/terasweep/jobs"
	"github.com/terasweep/terasweep/mpi"
)

const reportName = "report.html"

func printPlan(trials []trial, out io.Writer) error {
	const each = "what the command's own --dry-run prints, for each run"
	plan := say.Plan{Makes: say.Plural(len(trials), "run", "runs"), Memory: each, Disk: each}
	for _, t := range trials {
		place := "here"
		if t.Queued {
			place = "as a batch job"
		} else if t.crowded {
			place = "here, oversubscribed"
		}
		plan.Details += fmt.Sprintf("%s, %s: %s\n", t.name(), place, t.shown())
	}
	return plan.Print(out)
}

// Run measures the runs that have no result yet, and writes the tables, the plots and the report.
func (s Study) Run(ctx context.Context, options jobs.Options) error {
	trials, err := s.trials(options.Dir)
	if err != nil {
		return err
	}
	if options.Plan != nil {
		return printPlan(trials, options.Plan)
	}
	options.Kind = "scale"
	options.Outputs = []string{totalsName, phasesName, speedUpName, efficiencyName, phaseBarsName, breakdownName}
	for _, t := range trials {
		options.Outputs = append(options.Outputs, filepath.Join(runsFolder, filepath.Base(t.dir)))
	}
	run, err := jobs.Open(mpi.Solo(), options)
	if err != nil {
		return err
	}
	if load := loadAverage(); s.Cores > 0 && load > float64(s.Cores) {
		run.Warnf("This machine is busy (its load is %.0f, on %s), so times measured now will be too long.", load, say.Plural(s.Cores, "core", "cores"))
	}
	c := curve{weak: s.Weak}
	var pending []string
	for _, t := range trials {
		var r *result
		if r, err = s.measure(ctx, run, t, options.Scratch); err != nil {
			break
		}
		if r != nil {
			c.add(t, *r)
			continue
		}
		var standing string
		if standing, err = s.queue(ctx, t); err != nil {
			break
		}
		pending = append(pending, t.name()+": "+standing)
	}
	// What was measured before a failure is still worth having.
	if len(c.points) > 0 {
		err = errors.Join(err, c.writeTables(options.Dir), c.writePlots(options.Dir))
	}
	if err == nil && slices.ContainsFunc(c.points, func(p point) bool { return p.Partial }) {
		err = exit.With(exit.Partial, fmt.Errorf("some runs had failed tasks or skipped inputs; their logs are in %s", filepath.Join(options.Dir, runsFolder)))
	}
	err = run.Close(err)
	// The report of the run itself would be about this process, which only waits.
	page := page.Page{Title: "terasweep scale: " + filepath.Base(options.Dir), Subtitle: command.Quote(secret.HideAll(options.Command)...), Sections: c.sections(pending)}
	if err = errors.Join(page.Write(filepath.Join(options.Dir, reportName)), err); err == nil || exit.Status(err) == exit.Partial {
		c.conclude(options.Progress, options.Dir, pending)
	}
	return err
}

// measure returns a trial's result, and runs it first if need be. A batch job that has not ended gives nil.
func (s Study) measure(ctx context.Context, run *jobs.Run, t trial, scratch string) (*result, error) {
	if err := t.prepare(); err != nil {
		return nil, err
	}
	if r, err := t.result(); r != nil {
		return r, t.withoutSecrets().store()
	} else if err != nil || t.Queued {
		return nil, err
	}
	_, err := run.Step(ctx, jobs.Step{Name: t.name()}, func(ctx context.Context) ([]byte, error) {
		return nil, errors.Join(s.runHere(ctx, t, scratch), t.withoutSecrets().store())
	})
	if err != nil {
		if !t.Keep {
			_ = os.RemoveAll(t.path(workName)) // the next attempt starts from nothing
		}
		return nil, err
	}
	r, err := t.result()
	if r == nil && err == nil {
		err = fmt.Errorf("the run on %s left no times; see %s, and check that --mpirun starts the program that it is given", ranksText(t.Ranks), t.path(logName))
	}
	return r, err
}

func (c curve) conclude(w io.Writer, dir string, pending []string) {
	if len(c.points) > 0 {
		c.print(w)
		say.Closing{Wrote: "tables and plots in " + dir, Report: filepath.Join(dir, reportName)}.Print(w)
	}
	for _, line := range pending {
		fmt.Fprintln(w, line)
	}
	if len(pending) > 0 {
		fmt.Fprintf(w, "Run the same command again to collect the times of %s.\n", say.Plural(len(pending), "job", "jobs"))
	}
}

// loadAverage is that of the last minute.
func loadAverage() float64 {
	var info unix.Sysinfo_t
	_ = unix.Sysinfo(&info) // fails only for a bad address
	return float64(info.Loads[0]) / (1 << unix.SI_LOAD_SHIFT)
}
