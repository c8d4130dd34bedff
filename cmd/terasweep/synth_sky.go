package main

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/terasweep/terasweep/internal/synth/survey"
	"github.com/terasweep/terasweep/internal/user/exit"
	"github.com/terasweep/terasweep/toast"
)

func synthSkyCommand() *cobra.Command {
	var o survey.Options
	var near []float64
	cmd := &cobra.Command{
		Use:   "sky -o DIR",
		Short: "Make a synthetic survey of red and blue plates",
		Long: `Make red and blue plates of a synthetic sky with stars and a Milky Way. Each plate has
vignetting, its own gain, sky glow, noise and saturation, and a DSS plate solution.
DIR/plates.csv lists them, and DIR/truth holds the right answers.`,
		Example: `  terasweep synth sky --level 5 --fields 16 --near 84,-5 -o survey
  terasweep synth sky --plate-size 1000 --fields 2 --raw -o raw`,
		Args: cobra.NoArgs,
	}
	flags := cmd.Flags()
	flags.Uint64Var(&o.Seed, "seed", 1, "the same seed gives the same files")
	flags.IntVar(&o.Level, "level", 4, "give plates the resolution of this TOAST level, 0 to 12")
	flags.IntVar(&o.PlateWidth, "plate-size", 0, "plate width in `pixels`, in place of --level; real ones are 14000 and 23040")
	flags.StringVar(&o.Layout, "layout", "", "`table` of plate centres, such as dss-plate-centres.csv (default: the survey's 5-degree scheme of fields)")
	flags.IntVar(&o.Fields, "fields", 0, "keep only this many fields, around --near (default: all)")
	flags.Float64SliceVar(&near, "near", nil, "`RA,DEC` in degrees (default: the galactic centre)")
	flags.Lookup("near").DefValue = ""
	flags.BoolVar(&o.Raw, "raw", false, "write raw H-compressed tiles in place of FITS files")
	flags.IntVar(&o.TruthEvery, "truth-every", 20, "write the true sky of every `N`th field: 1 for all, 0 for none")
	flags.Float64Var(&o.Vignetting, "vignetting", 0.3, "share of the light lost in the corners")
	flags.Float64Var(&o.Gain, "gain", 0.2, "largest departure of a plate's gain from 1")
	flags.Float64Var(&o.Noise, "noise", 2, "typical noise in grey levels, of 100 counts each")

	return launched(cmd, "output `folder`", func(ctx context.Context, l *launch, _ []string) error {
		if near == nil {
			near = []float64{266.4, -28.9}
		}
		if len(near) != 2 || !(near[0] >= 0 && near[0] <= 360 && near[1] >= -90 && near[1] <= 90) {
			return exit.Shared(exit.BadInputf("--near needs RA,DEC in degrees, such as 83.8,-5.4"))
		}
		o.Near = toast.FromLonLat(near[0], near[1])
		return survey.Run(ctx, l.World, l.Options, o)
	})
}
