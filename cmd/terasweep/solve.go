package main

import (
	"context"
	"os"

	"github.com/spf13/cobra"

	"github.com/terasweep/terasweep/gradient"
	"github.com/terasweep/terasweep/internal/sky"
	"github.com/terasweep/terasweep/internal/solve"
	"github.com/terasweep/terasweep/internal/user/exit"
)

func solveCommand() *cobra.Command {
	o := solve.Options{Seams: gradient.SlidingMedian}
	var noDataLabel int64
	var report string
	var force bool
	cmd := &cobra.Command{
		Use:   "solve PIXELS [--labels LABELS] -o OUT",
		Short: "Remove an image's seams, or edit its gradients, with the Poisson solver",
		Long: `Solve finds the image whose gradients are nearest to those of PIXELS, less the jumps between
the sources that LABELS marks. Files are .npy, PNG or TIFF, of any size. No-data is NaN, alpha 0
or --no-data-label.

Given a folder that stitch wrote, it is the middle stage of sky, and needs no -o.`,
		Example: `  terasweep synth mosaic -o mosaic
  terasweep solve mosaic/pixels.npy --labels mosaic/labels.npy -o seamless.png
  terasweep solve seamless.png --gradient-scale 2 --screen 0.05 -o sharp.png
  # With your own files:
  mpirun -n 4 terasweep solve sphere.npy --labels sources.npy --topology toast -o seamless.npy`,
	}
	flags := cmd.Flags()
	flags.StringVarP(&o.Output, "output", "o", "", "output `file`: .npy (float32), .png or .tif")
	flags.BoolVar(&force, "force", false, "if the output is a file that terasweep did not write, keep that as NAME.~1~")
	flags.StringVar(&report, "report", "", "`folder` for a report of the time that each step took")
	flags.StringVar(&o.Labels, "labels", "", "`file` that gives each pixel's source as a number or a colour")
	flags.Int64Var(&noDataLabel, "no-data-label", 0, "the label `N` that marks no-data (default: none)")
	flags.StringVar(&o.Topology, "topology", "plane", "how the sides join: plane, cylinder or toast")
	flags.Var(&o.Seams, "seams", "the jump to remove at a seam: median, zero or none; for a stitched sky, also overlap")
	flags.Float64Var(&o.Tolerance, "tolerance", 0.5, "largest error, in 1/255 of the range")
	flags.Float64SliceVar(&o.Range, "range", nil, "`LO,HI` for black and white (default: 0,255 for 8 bits, else percentiles 0.5 and 99.5)")
	flags.Float64Var(&o.Screen, "screen", 0, "`LAMBDA`, the pull towards the input; changes fade over 1/sqrt(LAMBDA) pixels")
	flags.Float64Var(&o.GradientScale, "gradient-scale", 1, "multiply the gradients within each source by `S`")
	flags.StringVar(&o.GX, "gx", "", "`file` of target differences from each pixel to the one on its right")
	flags.StringVar(&o.GY, "gy", "", "`file` of target differences from each pixel to the one below")
	flags.IntVar(&o.StoredLevel, "stored-level", solve.AutoLevel, "finest `level` that is stored: 0 is the pixels, and -1 chooses one")
	flags.IntVar(&o.MemoryMiB, "memory", 384, "`MiB` of solver arrays per rank; larger ones go to files in --scratch")
	return launched(cmd, "", func(ctx context.Context, l *launch, args []string) error {
		if len(args) != 1 {
			return exit.Shared(exit.BadInputf("name one image, or one folder that stitch wrote; see %s --help", cmd.CommandPath()))
		}
		l.Force = force
		if info, err := os.Stat(args[0]); err == nil && info.IsDir() {
			l.Dir = args[0]
			return solveFolder(ctx, l, cmd, o)
		}
		if o.Output == "" {
			return exit.Shared(exit.BadInputf("name the output with -o; see %s --help", cmd.CommandPath()))
		}
		if flags.Changed("no-data-label") {
			o.NoDataLabel = &noDataLabel
		}
		l.Dir = report
		o.Pixels, o.Job = args[0], l.Options
		return solve.Run(ctx, l.World, o)
	})
}

// solveFolder is the middle stage of sky, on the folder l.Dir.
func solveFolder(ctx context.Context, l *launch, cmd *cobra.Command, o solve.Options) error {
	for _, name := range []string{"output", "labels", "no-data-label", "topology", "tolerance", "range", "screen", "gradient-scale", "gx", "gy", "memory", "report"} {
		if cmd.Flags().Changed(name) {
			return exit.Shared(exit.BadInputf("--%s is for an image, and %s is a folder", name, l.Dir))
		}
	}
	options := sky.SolveOptions{StoredLevel: o.StoredLevel}
	if cmd.Flags().Changed("seams") {
		options.Seams = &o.Seams
	}
	return sky.Solve(ctx, skyJob(l), options)
}
