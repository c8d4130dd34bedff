package main

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/terasweep/terasweep/internal/sweep"
)

func sweepCommand() *cobra.Command {
	var options sweep.Options
	cmd := &cobra.Command{
		Use:   "sweep --run 'COMMAND {}' INPUT... -o DIR",
		Short: "Run a command once for each file, number or table row",
		Long: `Sweep runs a /bin/sh command once for each input, on all cores and nodes, near the data.
It retries what fails, and the same command line resumes after any interruption.

Placeholders always stand for plain text, whatever characters it holds:

  {}    the input's path, or the number     {/}    its last part
  {.}   the path without its extension      {/.}   its last part without the extension
  {//}  its folder                          {#}    the task's number, from 1
  {out} the output that --out declares      {NAME} a column of the --rows table

What the commands print is joined in DIR/stdout.txt and DIR/stderr.txt, in input order.`,
		Example: `  terasweep sweep --run 'seq {} > {out}' --range 1..20 --out 'count-{}.txt' -o counts
  terasweep sweep --run 'gzip -c {} > {out}' 'counts/count-*' --out '{/}.gz' -o packed
  terasweep sweep --run 'sha256sum {}' 'packed/*.gz' -o sums
  cat sums/stdout.txt`,
		Args: func(_ *cobra.Command, args []string) error { return options.Check(args) },
	}
	flags := cmd.Flags()
	flags.StringVar(&options.Command, "run", "", "the shell `command` to run for each task")
	flags.StringVar(&options.Range, "range", "", "run over the numbers `FIRST..LAST[..STEP]` instead of files")
	flags.StringVar(&options.Rows, "rows", "", "run over the rows of this `table` instead of files")
	flags.StringVar(&options.Out, "out", "", "`pattern` for each task's output below DIR, which the command writes to {out}")
	flags.StringArrayVar(&options.Needs, "needs", nil, "a `file`, such as your script, whose change makes all tasks run again; may be repeated")
	flags.IntVar(&options.CoresPerTask, "cores-per-task", 1, "cores that one command uses")
	flags.IntVar(&options.Retries, "retries", 3, "further attempts at a task that fails")
	flags.DurationVar(&options.Timeout, "timeout", 0, "time limit of one attempt, such as 10m (default: none)")
	flags.IntSliceVar(&options.BadData, "bad-data", []int{65}, "exit `statuses` that mean bad data, and get no retry")
	flags.BoolVar(&options.FailFast, "fail-fast", false, "stop at the first task that fails for good")
	flags.BoolVar(&options.Stage, "stage", false, "copy each input to --scratch ahead of its task")
	flags.BoolVar(&options.InPlace, "in-place", false, "run each task only on a node that has its input")
	flags.BoolVar(&options.RerunStragglers, "rerun-stragglers", false, "let idle ranks race overdue tasks; only for commands that just print")
	return launched(cmd, "the run `folder`", func(ctx context.Context, l *launch, args []string) error {
		if len(args) > 0 {
			options.Inputs = args
		}
		return sweep.Run(ctx, l.World, l.Options, options)
	})
}
