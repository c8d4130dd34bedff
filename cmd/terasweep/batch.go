package main

import (
	"fmt"
	"os"
	"slices"

	"github.com/spf13/cobra"

	"github.com/terasweep/terasweep/internal/cluster/batch"
	"github.com/terasweep/terasweep/internal/user/exit"
)

func batchCommand() *cobra.Command {
	var job batch.Job
	var submit bool
	cmd := &cobra.Command{
		Use:   "batch slurm|pbs|torque --nodes N [flags] -- COMMAND [ARG...]",
		Short: "Write a Slurm, PBS Pro or Torque job script for any command",
		Long: `Write a job script that runs a terasweep command on a cluster.

The script sets the binding, the threads, the host file and node-local scratch.
Shortly before the time limit it stops the run cleanly and requeues itself, and
the run then resumes. It goes to stdout, or with --submit to the scheduler.`,
		Example: `  terasweep batch slurm --nodes 4 --time 4h -- sky frames -o run > sky.sh
  terasweep batch pbs --nodes 2 --ranks-per-node 8 --queue long -- sweep --run 'gzip -t {}' raw -o checked`,
		ValidArgs: []string{"slurm", "pbs", "torque"},
		RunE: func(cmd *cobra.Command, args []string) error {
			script, err := writeJob(&job, cmd, args)
			if err != nil {
				return exit.With(exit.BadInput, err)
			}
			// The cluster may hold another release, so only a submission is refused.
			if err := checkCommandLine(job.Args); err != nil && submit && job.Image == "" && job.Binary == "" {
				return exit.BadInputf("the job would fail: %w", err)
			} else if err != nil {
				fmt.Fprintln(os.Stderr, "terasweep: warning: the job may fail:", err)
			}
			if !submit {
				_, err := fmt.Print(script)
				return err
			}
			return submitJob(cmd, job.Scheduler, script)
		},
	}
	flags := cmd.Flags()
	flags.IntVar(&job.Nodes, "nodes", 1, "number of nodes")
	flags.IntVar(&job.RanksPerNode, "ranks-per-node", 1, "ranks on each node")
	flags.IntVar(&job.Threads, "threads", 0, "cores to ask for per rank (default: whole nodes, shared out among their ranks)")
	flags.StringVar(&job.Scratch, "scratch", "", "node-local folder (default: see --scratch-env)")
	flags.StringVar(&job.Name, "name", "", "the job's name (default: terasweep-COMMAND)")
	flags.IntVar(&job.MaxRequeues, "max-requeues", 20, "how often the job may requeue itself at its time limit")
	flags.BoolVar(&submit, "submit", false, "submit the script and print the job's id")
	job.AddSiteFlags(flags)
	return cmd
}

// writeJob completes job from the arguments around "--" and returns its script.
func writeJob(job *batch.Job, cmd *cobra.Command, args []string) (script string, err error) {
	if dash := cmd.ArgsLenAtDash(); len(args) == 0 || dash == 0 || dash > 1 || dash < 0 && len(args) > 1 {
		return "", fmt.Errorf("name one scheduler, then -- and the command, as in: batch slurm --nodes 2 -- sky frames -o run")
	}
	if job.Scheduler, err = batch.ParseScheduler(args[0]); err != nil {
		return "", err
	}
	job.Args = args[1:]
	if len(job.Args) > 0 && job.Args[0] == "terasweep" {
		job.Args = job.Args[1:]
	}
	if job.RanksPerNode == 0 {
		return "", fmt.Errorf("--ranks-per-node is 0; give 1 or more")
	}
	job.NoRequeue = job.MaxRequeues == 0
	if target, rest, err := newRoot().Find(job.Args); err == nil && (target.HasParent() || slices.Contains(rest, "--version")) {
		job.NoCommonFlags = target.Flags().Lookup("scratch") == nil
	}
	return job.Script()
}

// checkCommandLine finds a mistyped command or flag now, rather than after hours in the queue.
func checkCommandLine(args []string) error {
	cmd, rest, err := newRoot().Find(args)
	if err != nil {
		return err
	}
	cmd.InitDefaultHelpFlag()
	cmd.InitDefaultVersionFlag()
	if err := cmd.ParseFlags(rest); err != nil {
		return usageError(cmd, err)
	}
	return cmd.ValidateArgs(cmd.Flags().Args())
}

func submitJob(cmd *cobra.Command, scheduler batch.Scheduler, script string) error {
	if err := scheduler.Check(); err != nil {
		return exit.BadInputf("%w; without --submit the script is printed", err)
	}
	id, err := scheduler.Submit(cmd.Context(), script)
	if err != nil {
		return err
	}
	fmt.Println(id)
	fmt.Fprintf(os.Stderr, "Submitted job %s. Next: %s\n", id, scheduler.WatchCommand(id))
	return nil
}
