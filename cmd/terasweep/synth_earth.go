package main

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/terasweep/terasweep/internal/synth/modis"
)

func synthEarthCommand() *cobra.Command {
	var o modis.Options
	cmd := &cobra.Command{
		Use:   "earth -o DIR",
		Short: "Make MODIS swaths and tiles, a reanalysis, and a job that turns them into evapotranspiration",
		Long: `Synth earth samples a made-up planet from 1 July 2016 on. It writes the granules under DIR/archive,
with clouds and an outage, a job in DIR/job.toml, and the answer at some sites in DIR/truth.csv.`,
		Example: "  terasweep synth earth --days 2 -o modis",
		Args:    cobra.NoArgs,
	}
	flags := cmd.Flags()
	flags.Uint64Var(&o.Seed, "seed", 1, "the same `N` gives the same values")
	flags.IntVar(&o.Days, "days", 31, "how many days")
	flags.IntVar(&o.Tiles, "tiles", 4, "how many tiles, up to 9")
	flags.IntVar(&o.Size, "size", 120, "cells along a tile in the job")
	return launched(cmd, "`folder` for the files", func(ctx context.Context, l *launch, _ []string) error {
		o.Options = l.Options
		return modis.Run(ctx, l.World, o)
	})
}
