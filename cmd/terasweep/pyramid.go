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
it, and writes DIR/pyramid (TOAST) or DIR/hips, the preview, the report and a page that any web
server can show. It runs solve first if that has not been done. The pyramids, formats and
properties that DIR already has are the defaults.`,
		Example: `  terasweep synth sky --level 5 --fields 16 --near 84,-5 -o survey
  terasweep stitch --plates survey/plates.csv -o sky
  terasweep pyramid sky --stretch sqrt
  terasweep pyramid sky --pyramid hips --tiles png,jpeg --stretch lupton`,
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
	flags := cmd.Flags()
	flags.StringSliceVar(&o.Pyramids, "pyramid", nil, "`kinds` of pyramid: toast, hips or toast,hips (default: toast)")
	flags.StringSliceVar(&o.Tiles, "tiles", nil, "`formats` of the tiles, from png, jpeg and, for a HiPS, fits (default: png)")
	flags.StringVar(&o.Stretch, "stretch", "", "`curve` from values to grey levels: asinh, linear, log or sqrt; for colour also lupton, or three (default: asinh; linear for 8 bits)")
	flags.StringVar(&o.Range, "range", "", "`LO,HI` for black and white; for colour also three pairs, or channels (default: percentiles 0.5 and 99.5; 0,255 for 8 bits)")
	flags.StringArrayVar(&o.Properties, "property", nil, "`KEYWORD=VALUE` for the HiPS's properties, such as obs_title; may be repeated")
	return &o
}
