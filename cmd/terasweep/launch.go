package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"runtime"
	"runtime/debug"
	"syscall"
	"time"

	"github.com/spf13/cobra"
	"golang.org/x/sys/unix"

	"github.com/terasweep/terasweep/internal/user/exit"
	"github.com/terasweep/terasweep/jobs"
	"github.com/terasweep/terasweep/mpi"
)

// stopLimit is how long a command gets to end after a signal. The journal is whole at any moment.
const stopLimit = 20 * time.Second

// A launch is what every command starts from: the ranks and the common flags.
type launch struct {
	World *mpi.World
	// Options is ready for jobs.Open once its Kind is set. Dir is -o, Threads is at least 1, and
	// Progress is Log.
	jobs.Options
	DryRun, Quiet bool
	// Log takes summaries and hints. It is stderr on rank 0, and discards elsewhere or with --quiet.
	Log io.Writer
	// Stdout is stdout on rank 0, and discards elsewhere.
	Stdout io.Writer
}

// A launchFunc is a command's body, called on every rank. Its context ends on SIGTERM, SIGINT or
// SIGUSR1. An error or panic on any rank ends all of them, and is printed once.
type launchFunc func(ctx context.Context, l *launch, args []string) error

// launched gives cmd the common flags and makes it call run. If outputHelp is not empty, the
// command also requires -o, which outputHelp describes.
func launched(cmd *cobra.Command, outputHelp string, run launchFunc) *cobra.Command {
	l := &launch{}
	flags := cmd.Flags()
	if outputHelp != "" {
		flags.StringVarP(&l.Dir, "output", "o", "", outputHelp)
		flags.BoolVar(&l.Force, "force", false, "write to the output even if it holds other files, all of which are kept")
	}
	flags.IntVar(&l.Threads, "threads", 0, "threads per rank (default: the rank's share of its node's cores)")
	flags.StringVar(&l.Scratch, "scratch", "", "node-local `folder` for temporary files (default $TMPDIR)")
	sizeVar(flags, &l.ScratchLimit, "scratch-limit", "most `size` of staged inputs on a node, such as 20GiB (default: half the free space)")
	flags.BoolVar(&l.DryRun, "dry-run", false, "print the plan and what it needs, and do nothing")
	flags.BoolVarP(&l.Quiet, "quiet", "q", false, "print only errors and warnings")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if outputHelp != "" && l.Dir == "" {
			return exit.BadInputf("name the output with -o; see %s --help", cmd.CommandPath())
		}
		if l.Threads < 0 || l.Threads > maxThreads {
			return exit.BadInputf("--threads %d: give a number from 1 to %d", l.Threads, maxThreads)
		}
		l.Command, l.Version = os.Args, cmd.Root().Version
		return l.start(run, args)
	}
	return cmd
}

const maxThreads = 4096

func (l *launch) start(run launchFunc, args []string) error {
	ctx := untilSignal()
	world, err := mpi.Start()
	if err != nil {
		return exit.With(exit.BadInput, err)
	}
	l.join(world)
	outcome := world.Conclude(outcomeOf(ctx, l.guarded(ctx, run, args)))
	if world.Rank() == 0 && outcome.Message != "" {
		fmt.Fprintln(os.Stderr, outcome.Message)
	}
	world.Close()
	if outcome.Status == exit.Done {
		return nil
	}
	return exit.Silently(outcome.Status)
}

func (l *launch) join(world *mpi.World) {
	l.World, l.Log, l.Stdout = world, io.Discard, io.Discard
	if world.Rank() == 0 {
		l.Stdout, l.Warnings = os.Stdout, os.Stderr
		if !l.Quiet {
			l.Log = os.Stderr
		}
	}
	l.Progress = l.Log
	if l.DryRun {
		l.Plan = l.Stdout
	}
	if l.Threads == 0 {
		l.Threads = world.Cores()
	}
	if l.Scratch == "" {
		l.Scratch = os.TempDir()
	}
	// Ranks that share a node would otherwise each collect garbage on all of its cores. Of the two
	// spare threads one polls MPI, and one keeps the scheduler and the journal moving while tasks compute.
	if world.Size() > 1 {
		runtime.GOMAXPROCS(min(runtime.GOMAXPROCS(0), l.Threads) + 2)
	}
}

func (l *launch) guarded(ctx context.Context, run launchFunc, args []string) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("internal error on rank %d: %v\n%s", l.World.Rank(), cause, debug.Stack())
		}
	}()
	return run(ctx, l, args)
}

func outcomeOf(ctx context.Context, err error) mpi.Outcome {
	if err == nil {
		return mpi.Outcome{}
	}
	if ctx.Err() != nil && exit.Status(err) != exit.Stopped && (errors.Is(err, ctx.Err()) || errors.Is(err, context.Cause(ctx))) {
		err = exit.With(exit.Stopped, errors.New(stoppedMessage(ctx)))
	}
	status := exit.Status(err)
	return mpi.Outcome{Status: status, Message: errorLine(err), Fatal: status != exit.Partial && !exit.IsShared(err)}
}

// errorLine is what to print for err, if anything.
func errorLine(err error) string {
	if err == nil || err.Error() == "" {
		return ""
	}
	return "terasweep: " + exit.Text(err)
}

func stoppedMessage(ctx context.Context) string {
	return fmt.Sprintf("stopped (%v); run the same command to resume", context.Cause(ctx))
}

// untilSignal returns a context that ends on a request to stop. If the command then does not end
// in time, or the user presses Ctrl-C again, the process exits.
func untilSignal() context.Context {
	ctx, cancel := context.WithCancelCause(context.Background())
	signals := make(chan os.Signal, 4)
	signal.Notify(signals, syscall.SIGTERM, syscall.SIGINT, syscall.SIGUSR1)
	go func() {
		cancel(errors.New(unix.SignalName((<-signals).(syscall.Signal))))
		time.AfterFunc(stopLimit, func() { signals <- syscall.SIGINT })
		for <-signals != syscall.SIGINT {
		}
		if mpi.LaunchedRank() == 0 {
			fmt.Fprintln(os.Stderr, "terasweep:", stoppedMessage(ctx))
		}
		os.Exit(exit.Stopped)
	}()
	return ctx
}
