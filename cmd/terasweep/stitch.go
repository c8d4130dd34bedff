package main

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/terasweep/terasweep/internal/sky"
)

func stitchCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "stitch IMAGE... -o DIR",
		Short: "Resample images onto the TOAST strip, with the seams left in",
		Long: `Stitch is the first stage of sky, and takes the same inputs. It writes DIR/stitch.zarr, with
each pixel in linear units and the label of its source, and lists the seams for solve.`,
		Example: `  terasweep synth sky --level 5 --fields 16 --near 84,-5 -o survey
  terasweep stitch --plates survey/plates.csv -o sky
  terasweep solve sky
  terasweep pyramid sky`,
	}
	options := addStitchFlags(cmd)
	return launched(cmd, "output `folder`", func(ctx context.Context, l *launch, args []string) error {
		return sky.Stitch(ctx, skyJob(l), options(args))
	})
}

func addInputFlags(cmd *cobra.Command, o *sky.InputOptions) {
	flags := cmd.Flags()
	flags.Var(&o.Combine, "combine", "clipped, mean, median or deepest (default: clipped; deepest for plates and pictures)")
	flags.StringVar(&o.Filter, "filter", "", "take only the images in the filter of this `name`")
	flags.IntVar(&o.Plane, "plane", 0, "take plane `N` of each cube, counted from 1")
	flags.BoolVar(&o.SkipBad, "skip-bad", false, "go on without inputs that cannot be used, and exit with status 3")
}

// addStitchFlags returns a function that gives the options once the flags are parsed.
func addStitchFlags(cmd *cobra.Command) func(images []string) sky.StitchOptions {
	var o sky.StitchOptions
	flags := cmd.Flags()
	flags.IntVar(&o.Level, "level", sky.AutoLevel, "the image is 256 * 2^`L` pixels square; -1 keeps the inputs' resolution")
	flags.StringVar(&o.Array, "array", "", "tiles across and down the strip, such as `256x64` (default: chosen from the data)")
	flags.Var(&o.Seams, "seams", "the jump to remove at a seam: overlap, median, zero or none")
	flags.BoolVar(&o.Planet, "planet", false, "make a globe, seen from outside, instead of a sky")
	addInputFlags(cmd, &o.InputOptions)
	plates := addPlateFlags(cmd)
	return func(images []string) sky.StitchOptions {
		o.Images, o.Plates = images, *plates
		return o
	}
}
