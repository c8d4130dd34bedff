package main

import (
	"context"
	"fmt"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/terasweep/terasweep/internal/sky/plates"
	"github.com/terasweep/terasweep/internal/user/say"
)

func init() { register(newFlatCommand) }

func newFlatCommand() *cobra.Command {
	cmd := plateCommand(&cobra.Command{
		Use:   "flat (--plates TABLE | --red GLOB --blue GLOB) -o DIR",
		Short: "Find the vignetting that each group of plates shares",
		Long: `Measure every plate and write a flat field for each group and colour, as DIR/flats/GROUP.fits.
color and sky do this themselves; given the same DIR, they go on from here.`,
		Example: `  terasweep synth sky --level 4 --fields 60 --near 190,30 -o survey
  terasweep flat --plates survey/plates.csv -o sky`,
	}, plateStage{
		makes: "a flat field for each group", next: "color", prepare: plates.Flats,
		finish: func(_ context.Context, survey *plates.Survey, dir string) (string, error) {
			return fmt.Sprintf("Wrote %s to %s.", say.Plural(survey.FlatCount(), "flat field", "flat fields"), filepath.Join(dir, plates.FlatFolder)), nil
		},
	})
	cmd.Flag("no-flat").Hidden, cmd.Flag("no-even").Hidden = true, true
	return cmd
}
