package main

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/terasweep/terasweep/internal/sky/plates"
	"github.com/terasweep/terasweep/internal/user/exit"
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

// plateCommand makes cmd run a stage.
func plateCommand(cmd *cobra.Command, stage *plates.Stage) *cobra.Command {
	options := addPlateFlags(cmd)
	cmd.Flags().BoolVar(&stage.SkipBad, "skip-bad", false, "leave out bad plates, list them and exit 3")
	cmd.Args = func(_ *cobra.Command, args []string) error {
		if len(args) > 0 {
			return exit.BadInputf("%s: name plates with --plates, --red or --blue, and put each glob in quotes", args[0])
		}
		return nil
	}
	return launched(cmd, "output `folder`", func(ctx context.Context, l *launch, _ []string) error {
		stage.Options = *options
		return stage.Run(ctx, l.World, l.Options)
	})
}
