package main

import (
	"context"
	"fmt"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/terasweep/terasweep/internal/sky/frames"
	"github.com/terasweep/terasweep/internal/sky/plates"
	"github.com/terasweep/terasweep/internal/user/command"
	"github.com/terasweep/terasweep/internal/user/exit"
	"github.com/terasweep/terasweep/jobs"
)

// addPlateFlags gives a command the flags that name a survey's plates and say how to correct them.
func addPlateFlags(cmd *cobra.Command) *plates.Options {
	o, flags := &plates.Options{}, cmd.Flags()
	flags.StringVar(&o.Table, "plates", "", "`table` with the columns red, blue and optionally green and group")
	flags.StringArrayVar(&o.Red, "red", nil, "red plates: a file, folder, quoted `glob` or @list; they are paired by position")
	flags.StringArrayVar(&o.Green, "green", nil, "green plates: a file, folder, quoted `glob` or @list (default: the mean of red and blue)")
	flags.StringArrayVar(&o.Blue, "blue", nil, "blue plates: a file, folder, quoted `glob` or @list")
	flags.BoolVar(&o.NoFlat, "no-flat", false, "leave the plates' vignetting in")
	flags.BoolVar(&o.NoEven, "no-even", false, "leave each plate its own brightness, noise and saturation")
	return o
}

// A plateStage is what flat or color does.
type plateStage struct {
	makes, next string // what it writes, and the command that goes on from there
	pictures    bool
	prepare     func(context.Context, *jobs.Run, *plates.List, *frames.Opener, bool) (*plates.Survey, error)
	// finish returns a line on what was written.
	finish func(ctx context.Context, survey *plates.Survey, dir string) (string, error)
}

// plateCommand makes cmd run a stage in a folder that sky can go on from.
func plateCommand(cmd *cobra.Command, stage plateStage) *cobra.Command {
	options := addPlateFlags(cmd)
	skipBad := cmd.Flags().Bool("skip-bad", false, "leave out bad plates, list them and exit 3")
	cmd.Args = func(_ *cobra.Command, args []string) error {
		if len(args) > 0 {
			return exit.BadInputf("%s: name plates with --plates, --red or --blue, and put each glob in quotes", args[0])
		}
		return nil
	}
	return launched(cmd, "output `folder`", func(ctx context.Context, l *launch, _ []string) (err error) {
		list, err := plates.Find(l.World, *options)
		if err != nil {
			return err
		}
		opener := frames.NewOpener(l.Scratch, false, plates.CacheThreads)
		if l.DryRun {
			fmt.Fprintf(l.Stdout, "Makes:  %s, from %v\n%s\n", stage.makes, list, list.Needs(opener, stage.pictures))
			return nil
		}
		l.Kind, l.Inputs = "sky", list.Paths()
		l.Outputs = []string{plates.CorrectionsName}
		run, err := jobs.Open(l.World, l.Options)
		if err != nil {
			return err
		}
		defer func() { err = run.Close(err) }()
		survey, err := stage.prepare(ctx, run, list, opener, *skipBad)
		if err != nil {
			return err
		}
		written, err := stage.finish(ctx, survey, l.Dir)
		if err != nil {
			return err
		}
		next := append([]string{"terasweep", stage.next, "-o", l.Dir}, options.Args()...)
		if *skipBad {
			next = append(next, "--skip-bad")
		}
		run.Logf("%s\nReport: %s\nNext: %s", written, filepath.Join(l.Dir, "report.html"), command.Quote(next...))
		return survey.ReportSkipped()
	})
}
