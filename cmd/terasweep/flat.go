package main

import (
	"context"
	"fmt"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/terasweep/terasweep/internal/sky/frames"
	"github.com/terasweep/terasweep/internal/sky/plates"
	"github.com/terasweep/terasweep/jobs"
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
	}, "a flat field for each group",
		func(ctx context.Context, l *launch, run *jobs.Run, list *plates.List, opener *frames.Opener, skipBad bool) (*plates.Survey, error) {
			survey, err := plates.Flats(ctx, run, list, opener, skipBad)
			if err == nil {
				fmt.Fprintf(l.Log, "Flat fields in %s: %d\nNext: terasweep color, or terasweep sky, with the same plates and -o %s\n",
					filepath.Join(l.Dir, "flats"), survey.FlatCount(), l.Dir)
			}
			return survey, err
		})
	cmd.Flag("no-flat").Hidden, cmd.Flag("no-even").Hidden = true, true
	return cmd
}
