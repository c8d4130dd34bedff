package main

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/terasweep/terasweep/internal/ranks"
	"github.com/terasweep/terasweep/internal/sky/cutout"
	"github.com/terasweep/terasweep/internal/sky/template"
)

func cutoutCommand() *cobra.Command {
	var o cutout.Options
	cmd := &cobra.Command{
		Use:   "cutout DIR (--like FRAME.fits|GRID.hdr | --center RA,DEC --size DEG) -o OUT",
		Short: "Cut a flat image out of a seamless sky",
		Long: `Cutout resamples the seamless sky in DIR onto the grid of a FITS image or a text header, or onto a north-up
tangent plane. A .fits or .npy file is in the sky's linear unit, with NaN for no-data; a
.png has the pyramid's stretch.`,
		Example: `  terasweep synth sky --level 5 --fields 16 --near 84,-5 -o survey
  terasweep sky --plates survey/plates.csv -o sky
  terasweep cutout sky --center 84,-5 --size 12 -o nebula.png`,
		Args: cobra.ExactArgs(1),
	}
	addGridFlags(cmd, &o.Grid, "the sky's resolution, up to 8192")
	return launched(cmd, "output `file`: .fits, .npy or .png", func(ctx context.Context, l *launch, args []string) error {
		o.Dir, o.Job = args[0], l.Options
		return ranks.Do(l.World, func() error { return cutout.Run(ctx, o) })
	})
}

func addGridFlags(cmd *cobra.Command, o *template.Options, resolution string) {
	flags := cmd.Flags()
	flags.StringVar(&o.Like, "like", "", "FITS `file` whose first sky image gives the grid, or a text header")
	flags.StringVar(&o.Center, "center", "", "`RA,DEC` in degrees, or as 05:35:17,-05:23:28")
	flags.Float64Var(&o.Size, "size", 0, "width in `degrees`")
	flags.IntVar(&o.Pixels, "pixels", 0, "width in pixels (default: "+resolution+")")
}
