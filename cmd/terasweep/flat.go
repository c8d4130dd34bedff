package main

import (
	"github.com/spf13/cobra"

	"github.com/terasweep/terasweep/internal/sky/plates"
)

func flatCommand() *cobra.Command {
	cmd := plateCommand(&cobra.Command{
		Use:   "flat (--plates TABLE | --red GLOB --blue GLOB) -o DIR",
		Short: "Find the vignetting that each group of plates shares",
		Long: `Measure every plate and write a flat field for each group and colour, as DIR/flats/GROUP.fits.
color and sky do this themselves; given the same DIR, they go on from here.`,
		Example: `  terasweep synth sky --level 4 --fields 60 --near 190,30 -o survey
  terasweep flat --plates survey/plates.csv -o sky`,
	}, &plates.Stage{})
	cmd.Flag("no-flat").Hidden, cmd.Flag("no-even").Hidden = true, true
	return cmd
}
