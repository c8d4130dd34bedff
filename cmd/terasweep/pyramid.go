package main

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/terasweep/terasweep/internal/sky"
)

func pyramidCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "pyramid DIR",
		Short: "Stretch a stitched sky and write its tiles",
		Long: `Pyramid is the last stage of sky. It adds the solved offsets to the stitch in DIR, stretches
it, and writes DIR/pyramid, the preview and the report. It needs none of the input images, and
runs solve first if that has not been done.`,
		Example: `  terasweep synth sky --level 5 --fields 16 --near 84,-5 -o survey
  terasweep stitch --plates survey/plates.csv -o sky
  terasweep pyramid sky --stretch sqrt`,
		Args: cobra.ExactArgs(1),
	}
	options := addPyramidFlags(cmd)
	return launched(cmd, "", func(ctx context.Context, l *launch, args []string) error {
		l.Dir = args[0]
		return sky.Pyramid(ctx, skyJob(l), *options)
	})
}

func addPyramidFlags(cmd *cobra.Command) *sky.PyramidOptions {
	var o sky.PyramidOptions
	cmd.Flags().StringVar(&o.Stretch, "stretch", "", "`curve` from values to grey levels: asinh, linear, log or sqrt (default: asinh; linear for 8 bits)")
	cmd.Flags().StringVar(&o.Range, "range", "", "`LO,HI` for black and white (default: percentiles 0.5 and 99.5; 0,255 for 8 bits)")
	return &o
}
