package main

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/terasweep/terasweep/internal/earth"
)

func earthCommand() *cobra.Command {
	var stages []string
	cmd := &cobra.Command{
		Use:   "earth JOB.toml -o DIR",
		Short: "Collect MODIS and VIIRS granules, reproject them, derive evapotranspiration and summarise it",
		Long: `Earth runs a job file that names products, dates and an area. It fetches the granules, puts them
on a map or on MODIS tiles, derives a quantity for each day, and summarises it. DIR/catalogue.csv
says of every tile-day whether it is done, has failed, or why it is missing.

A token for NASA's archives is taken from $EARTHDATA_TOKEN.`,
		Example: `  terasweep synth earth --days 2 --tiles 2 -o modis
  terasweep earth modis/job.toml -o et
  terasweep earth modis/job.toml --stage collect,reproject -o tiles`,
		Args: cobra.ExactArgs(1),
	}
	cmd.Flags().StringSliceVar(&stages, "stage", nil, "run only these of `collect,reproject,derive,summarise`; only the first needs the network")
	return launched(cmd, "output `folder`", func(ctx context.Context, l *launch, args []string) error {
		return earth.Run(ctx, l.World, l.Options, args[0], stages)
	})
}
