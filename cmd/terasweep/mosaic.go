package main

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/terasweep/terasweep/internal/sky"
)

func mosaicCommand() *cobra.Command {
	var o sky.MosaicOptions
	cmd := &cobra.Command{
		Use:   "mosaic IMAGE... -o OUT.fits",
		Short: "Co-add images into one FITS mosaic, with its weights",
		Long: `Mosaic brings images to one scale and one background, resamples them with a Lanczos kernel, and
takes their weighted mean without cosmic rays and trails. The extension WEIGHT holds the inverse
variance. With no grid given, it chooses a north-up one that holds all the images.

An IMAGE is a FITS file, some of its HDUs as in file.fits[SCI,2], or a folder, quoted glob or @list.`,
		Example: `  terasweep synth sky --level 5 --fields 4 --near 84,-5 -o survey
  terasweep mosaic survey/red --combine mean -o field.fits
  # With your own files:
  mpirun -n 8 terasweep mosaic night/ --filter r --like grid.hdr --zero-point 25 -o stack.fits`,
	}
	addInputFlags(cmd, &o.InputOptions)
	addGridFlags(cmd, &o.Grid, "the finest input's resolution")
	flags := cmd.Flags()
	zeroPoint := flags.Float64("zero-point", 0, "the `MAG` of a source whose pixels add up to 1 (default: from the inputs)")
	flags.BoolVar(&o.KeepBackground, "keep-background", false, "do not match the images' backgrounds")
	flags.StringVar(&o.Report, "report", "", "`folder` for the report and the journal (default: OUT.report)")
	return launched(cmd, "output `file`", func(ctx context.Context, l *launch, args []string) error {
		o.Images = args
		if flags.Changed("zero-point") {
			o.ZeroPoint = zeroPoint
		}
		return sky.Mosaic(ctx, skyJob(l), o)
	})
}
