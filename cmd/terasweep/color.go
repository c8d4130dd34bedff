package main

import (
	"github.com/spf13/cobra"

	"github.com/terasweep/terasweep/internal/sky/plates"
)

func colorCommand() *cobra.Command {
	stage := &plates.Stage{Pictures: true}
	cmd := plateCommand(&cobra.Command{
		Use:     "color (--plates TABLE | --red GLOB --blue GLOB) -o DIR",
		Aliases: []string{"colour"},
		Short:   "Make a colour picture from each pair of red and blue plates",
		Long: `Correct each plate's vignetting, even out brightness, noise and saturation between plates,
align blue to red through both plate solutions, and make green their mean.
Each pair becomes DIR/color/NAME.png, with its sky position in AVM tags.`,
		Example: `  terasweep synth sky --level 5 --fields 16 --near 84,-5 -o survey
  terasweep color --red survey/red --blue survey/blue -o pictures`,
	}, stage)
	cmd.Flags().StringVar(&stage.Curve, "stretch", "", "asinh, linear, log or sqrt (default: linear if stars saturate, or else asinh)")
	cmd.Flags().Float64SliceVar(&stage.Limits, "range", nil, "`LO,HI`: the values shown as black and white (default: from the dark sky to the brightest stars)")
	cmd.Flag("range").DefValue = ""
	return cmd
}
