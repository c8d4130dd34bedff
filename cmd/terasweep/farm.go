package main

import (
	"context"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/terasweep/terasweep/internal/cluster/batch"
	"github.com/terasweep/terasweep/internal/farm"
	"github.com/terasweep/terasweep/internal/user/exit"
)

const farmHelp = `Run a command on each file that arrives in an inbox.

Start any number of workers, on any nodes that share --inbox and -o. Each file
gets exactly one result, DIR/results/NAME, even if workers die. That holds what
the command prints, writes to {out} or writes beside its input. Inputs then go to
DIR/archive, and those that keep failing to DIR/failed, with a log.

In COMMAND, {} is the input, {/} its name, {.} and {/.} those without the
extension, {out} the result's folder and {snapshot} the calibration.

With --scale, this process runs no commands itself: it submits and retires
worker jobs as the backlog demands.`

func farmCommand() *cobra.Command {
	opts := farm.Options{MinFree: -1}
	var elastic farm.Elastic
	var scheduler string
	cmd := &cobra.Command{
		Use:   "farm --run 'COMMAND {}' --inbox DIR -o DIR",
		Short: "Process files as they arrive, on workers that come and go",
		Long:  farmHelp,
		Example: `  mkdir -p inbox && date > inbox/first.txt
  terasweep farm --run 'gzip -c {} > {out}/{/}.gz' --inbox inbox -o packed --drain`,
	}
	shared := workerFlags(&opts)
	flags := cmd.Flags()
	flags.AddFlagSet(shared)
	flags.BoolVar(&opts.Drain, "drain", false, "exit when nothing is left to claim")
	flags.StringVar(&opts.Pull, "pull", "", "feed the inbox from this remote `folder`")
	flags.StringVar(&opts.Ship, "ship", "", "copy results to this remote `folder`")
	flags.BoolVar(&opts.RemoveShipped, "remove-shipped", false, "keep only the receipt of a result that has been shipped")
	flags.DurationVar(&opts.Poll, "poll", 30*time.Second, "time between rounds of pulling and shipping")
	sizeVar(flags, &opts.MinFree, "min-free", "stop pulling at this free `size` (default: a tenth of the disk, at most 10GiB)")
	flags.StringVar(&scheduler, "scale", "", "submit workers through this `scheduler`: slurm, pbs or torque")
	flags.IntVar(&elastic.Min, "min-workers", 0, "with --scale: the jobs to keep when the inbox is empty")
	flags.IntVar(&elastic.Max, "max-workers", 10, "with --scale: the most jobs")
	flags.DurationVar(&elastic.Turnaround, "turnaround", 30*time.Minute, "with --scale: the time in which to clear the backlog")
	elastic.Job.AddSiteFlags(flags)

	return launched(cmd, "output `folder`, shared by all workers", func(ctx context.Context, l *launch, args []string) (err error) {
		if len(args) > 0 {
			return exit.BadInputf("farm takes its files from --inbox, not %q; if that is part of the command, put quotes around the whole of --run", args[0])
		}
		if !flags.Changed("settle") {
			opts.Settle = -1
		}
		if scheduler != "" {
			if elastic.Job.Scheduler, err = batch.ParseScheduler(scheduler); err != nil {
				return exit.With(exit.BadInput, err)
			}
			describeWorkerJob(&elastic.Job, l, flags, shared)
			opts.Elastic = &elastic
		}
		return farm.Run(ctx, l.Options, opts)
	})
}

// workerFlags are the flags that submitted workers inherit.
func workerFlags(opts *farm.Options) *pflag.FlagSet {
	flags := pflag.NewFlagSet("worker", pflag.ContinueOnError)
	flags.StringVar(&opts.Command, "run", "", "the shell `command` to run on each file")
	flags.StringVar(&opts.Inbox, "inbox", "", "the `folder` that files arrive in")
	flags.IntVar(&opts.CoresPerFile, "cores-per-file", 1, "cores that one command uses")
	flags.IntVar(&opts.Retries, "retries", 3, "further attempts at a file that fails")
	flags.DurationVar(&opts.Timeout, "timeout", 0, "time limit of one attempt (default: none)")
	flags.DurationVar(&opts.Lease, "lease", 2*time.Minute, "silence after which a worker's files are taken again")
	flags.DurationVar(&opts.Settle, "settle", 0, "time that a file must stay unchanged (default 3s, or 35s on a network filesystem)")
	flags.StringVar(&opts.Archive, "archive", "", "`folder` for finished inputs (default DIR/archive)")
	flags.BoolVar(&opts.Remove, "remove", false, "remove finished inputs instead of archiving them")
	flags.StringVar(&opts.Snapshots, "snapshots", "", "local or remote `folder` of calibrations, each named after the time up to which it is valid")
	flags.DurationVar(&opts.Refresh, "refresh", 10*time.Minute, "time between a worker's looks for a newer snapshot")
	flags.StringVar(&opts.FileTime, "file-time", "modified", "where a file's time comes from: modified or name")
	flags.StringVar((*string)(&opts.Via), "via", "rsync", "`tool` for remote folders: rsync or rclone")
	return flags
}

func describeWorkerJob(job *batch.Job, l *launch, all, inherited *pflag.FlagSet) {
	job.Args = []string{"farm", "--output=" + l.Dir}
	inherited.VisitAll(func(flag *pflag.Flag) {
		if flag.Changed {
			job.Args = append(job.Args, "--"+flag.Name+"="+flag.Value.String())
		}
	})
	if all.Changed("threads") {
		job.Threads = l.Threads
	}
	if all.Changed("scratch") {
		job.Scratch = l.Scratch
	}
}
