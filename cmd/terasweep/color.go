package main

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/terasweep/terasweep/internal/sky/plates"
	"github.com/terasweep/terasweep/internal/user/exit"
	"github.com/terasweep/terasweep/internal/user/say"
	"github.com/terasweep/terasweep/tiles"
)

func init() { register(newColorCommand) }

func newColorCommand() *cobra.Command {
	var curve string
	var limits []float64
	cmd := plateCommand(&cobra.Command{
		Use:     "color (--plates TABLE | --red GLOB --blue GLOB) -o DIR",
		Aliases: []string{"colour"},
		Short:   "Make a colour picture from each pair of red and blue plates",
		Long: `Correct each plate's vignetting, even out brightness, noise and saturation between plates,
align blue to red through both plate solutions, and make green their mean.
Each pair becomes DIR/color/NAME.png, with its sky position in AVM tags.`,
		Example: `  terasweep synth sky --level 5 --fields 16 --near 84,-5 -o survey
  terasweep color --red survey/red --blue survey/blue -o pictures`,
	}, plateStage{
		makes: "a PNG for each pair", next: "sky", pictures: true, prepare: plates.Prepare,
		finish: func(ctx context.Context, survey *plates.Survey, dir string) (string, error) {
			look := survey.Look()
			if look.Curve = cmp.Or(curve, look.Curve); limits != nil {
				look.Lo, look.Hi = limits[0], limits[1]
			}
			count, err := survey.WritePictures(ctx, look)
			return fmt.Sprintf("Wrote %s to %s, with --stretch %s --range %.6g,%.6g.",
				say.Plural(count, "picture", "pictures"), filepath.Join(dir, plates.PictureFolder), look.Curve, look.Lo, look.Hi), err
		},
	})
	cmd.Flags().StringVar(&curve, "stretch", "", "asinh, linear, log or sqrt (default: linear if stars saturate, or else asinh)")
	cmd.Flags().Float64SliceVar(&limits, "range", nil, "`LO,HI`: the values shown as black and white (default: from the dark sky to the brightest stars)")
	cmd.Flag("range").DefValue = ""
	cmd.PreRunE = func(*cobra.Command, []string) error {
		lo, hi := 0.0, 1.0
		if len(limits) == 2 {
			lo, hi = limits[0], limits[1]
		} else if limits != nil {
			return exit.BadInputf("--range needs two numbers, such as 0,25500")
		}
		_, err := tiles.NewStretch(cmp.Or(curve, "linear"), lo, hi)
		return exit.With(exit.BadInput, err)
	}
	return cmd
}
