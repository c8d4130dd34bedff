package main

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/terasweep/terasweep/internal/cluster/batch"
	"github.com/terasweep/terasweep/internal/cluster/scale"
	"github.com/terasweep/terasweep/internal/ranks"
	"github.com/terasweep/terasweep/internal/sky/frames"
	"github.com/terasweep/terasweep/internal/user/exit"
	"github.com/terasweep/terasweep/internal/user/inputs"
)

func scaleCommand() *cobra.Command {
	var study scale.Study
	var scheduler, launcher string
	cmd := &cobra.Command{
		Use:   "scale --ranks 1,2,4 [--weak] -o DIR -- COMMAND [ARG...]",
		Short: "Measure how any command speeds up with more ranks",
		Long: `Run a terasweep command from nothing on each count of ranks, and write its speed-up,
its efficiency and each phase's time in compute, waiting and I/O, as CSV files and plots.

With --weak the work grows with the ranks: each rank gets as many of the input files,
or {ranks} and {size} in the command are filled in. Runs with more ranks than cores are
marked, or with --batch become jobs for a cluster.`,
		Example: `  terasweep scale --ranks 1,2 -o study -- sweep --run 'sha256sum {}' docs/examples`,
	}
	flags := cmd.Flags()
	flags.IntSliceVar(&study.Ranks, "ranks", nil, "the `counts` of ranks, as in 1,2,4")
	flags.BoolVar(&study.Weak, "weak", false, "make the work grow with the ranks")
	flags.StringSliceVar(&study.Sizes, "sizes", nil, "the `values` of {size} in the command, one for each count")
	flags.IntVar(&study.Repeats, "repeat", 1, "runs for each count; the fastest is used")
	flags.BoolVar(&study.Keep, "keep", false, "keep each run's output")
	flags.IntVar(&study.Cores, "cores", runtime.GOMAXPROCS(0), "cores at hand; 0 with --batch makes a job of every count")
	flags.StringVar(&launcher, "mpirun", "", "`command` that starts the ranks, given -n, as in 'srun --mpi=pmix'")
	flags.StringVar(&scheduler, "batch", "", "write jobs for the counts beyond --cores, for this `scheduler`: slurm, pbs or torque")
	flags.IntVar(&study.Batch.RanksPerNode, "ranks-per-node", 0, "ranks on each node of a job")
	flags.BoolVar(&study.Submit, "submit", false, "submit the jobs")
	study.Batch.AddSiteFlags(flags)

	launched(cmd, "`folder` for the study", func(ctx context.Context, l *launch, args []string) (err error) {
		study.Threads = 1
		if flags.Changed("threads") {
			study.Threads = l.Threads
		}
		if flags.Changed("scratch") {
			study.Batch.Scratch = l.Scratch
		}
		if launcher != "" {
			study.Launcher = strings.Fields(launcher)
		}
		if scheduler != "" {
			if study.Batch.Scheduler, err = batch.ParseScheduler(scheduler); err != nil {
				return exit.With(exit.BadInput, err)
			}
		}
		if err := studyCommand(&study, args); err != nil {
			return exit.With(exit.BadInput, err)
		}
		return ranks.Do(l.World, func() error { return study.Run(ctx, l.Options) })
	})
	flags.Lookup("threads").Usage = "threads per rank (default 1)"
	return cmd
}

// inputLists has the commands that take a list of files: how many arguments come before it, and
// which of a folder's files they take.
var inputLists = map[string]struct {
	after  int
	wanted func(path string) bool
}{
	"sky":       {0, frames.IsImageName},
	"stitch":    {0, frames.IsImageName},
	"sweep":     {0, nil},
	"reproject": {0, nil},
	"events":    {1, inputs.HasSuffix(".root")},
}

// studyCommand takes apart the command line after "--".
func studyCommand(study *scale.Study, args []string) error {
	if len(args) > 0 && filepath.Base(args[0]) == "terasweep" {
		args = args[1:]
	}
	cmd, rest, err := newRoot().Find(args)
	if err != nil || cmd.HasSubCommands() {
		return fmt.Errorf("name a terasweep command after --, as in: scale --ranks 1,2 -o study -- sky frames")
	}
	flags := cmd.Flags()
	if flags.Lookup("output") == nil || cmd.Name() == "scale" {
		return fmt.Errorf("%s has no output of its own to make afresh, so it cannot be measured", cmd.Name())
	}
	c := scale.Command{Words: strings.Fields(cmd.CommandPath())[1:], Output: "out", Report: flags.Lookup("report") != nil}
	err = flags.ParseAll(rest, func(flag *pflag.Flag, value string) (err error) {
		switch flag.Name {
		case "output":
			c.Output = "out" + filepath.Ext(value) // the ending may choose the format
		case "report":
		case "threads":
			study.Threads, err = strconv.Atoi(value)
		case "dry-run", "help":
			err = fmt.Errorf("with --%s the command does no work to measure; put it before the --", flag.Name)
		default:
			c.Words = append(c.Words, "--"+flag.Name+"="+value)
		}
		return err
	})
	if err != nil {
		return fmt.Errorf("%w; see %s --help", err, cmd.CommandPath())
	}
	c.Operands = flags.Args()
	if list, ok := inputLists[cmd.Name()]; ok && list.after <= len(c.Operands) {
		c.Operands, c.Inputs, c.IsInput = c.Operands[:list.after], c.Operands[list.after:], list.wanted
	}
	study.Command = c
	return nil
}

func scaleTrialCommand() *cobra.Command {
	var scratch string
	cmd := &cobra.Command{
		Use:    scale.TrialCommand + " DIR",
		Short:  "Run and time one run of a scaling study",
		Hidden: true,
		Args:   cobra.ExactArgs(1),
		RunE: func(_ *cobra.Command, args []string) error {
			return scale.RunTrial(args[0], scratch, func(args []string) error {
				os.Args = append(os.Args[:1], args...)
				return newRoot().Execute()
			})
		},
	}
	cmd.Flags().StringVar(&scratch, "scratch", "", "node-local folder")
	cmd.Flags().Int("threads", 0, "ignored; job scripts pass it to every command")
	return cmd
}
