package main

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/terasweep/terasweep/internal/sky"
	"github.com/terasweep/terasweep/internal/sky/seamless"
)

func skyCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "sky IMAGE... -o DIR",
		Short: "Turn overlapping images into one seamless, zoomable sky",
		Long: `Sky resamples images onto the TOAST sphere, removes the seams between them, and writes a
pyramid of PNG or JPEG tiles for WorldWide Telescope, with a preview and a report.

An IMAGE is a FITS file, a raw DSS plate (.hhh), a JPEG or PNG with AVM tags or in plate
carree, or a folder, quoted glob or @list of those. Survey plates given with --plates, or
with --red and --blue, are flat-fielded and combined into colour first.`,
		Example: `  terasweep synth sky --level 5 --fields 16 --near 84,-5 -o survey
  terasweep sky --plates survey/plates.csv -o sky
  # With your own files:
  mpirun -n 64 terasweep sky frames/ --level 12 -o orion`,
	}
	stitching, display := addStitchFlags(cmd), addPyramidFlags(cmd)
	storedLevel := cmd.Flags().Int("stored-level", seamless.AutoLevel, "finest `level` of the solve that is stored: 0 is the pixels, and -1 chooses one")
	store := sky.AutoStore
	cmd.Flags().Var(&store, "store", "whether to write the pixels to stitch.zarr: keep, none, or auto to keep up to 2 GiB")
	ranks := cmd.Flags().Int("ranks", 0, "with --dry-run, predict for `N` ranks (default: those of this run)")
	return launched(cmd, "output `folder`", func(ctx context.Context, l *launch, args []string) error {
		job := skyJob(l)
		job.Ranks = *ranks
		options := stitching(args)
		options.Store = store
		return sky.Make(ctx, job, options, *storedLevel, *display)
	})
}

func skyJob(l *launch) sky.Job {
	sky.PaceCollector()
	return sky.Job{World: l.World, Options: l.Options}
}
