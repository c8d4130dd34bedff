package main

import (
	"context"
	"fmt"
	"math"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/terasweep/terasweep/internal/ranks"
	"github.com/terasweep/terasweep/internal/synth/mosaic"
	"github.com/terasweep/terasweep/internal/user/exit"
	"github.com/terasweep/terasweep/internal/user/say"
	"github.com/terasweep/terasweep/jobs"
)

func init() { registerSynth(newSynthMosaicCommand) }

func newSynthMosaicCommand() *cobra.Command {
	const maxSize = 1 << 20
	cmd := &cobra.Command{
		Use:   "mosaic -o DIR",
		Short: "Make a synthetic image with seams, for solve",
		Long: `Make DIR/pixels.npy, an 8-bit star field in which each source has a level and a tilt of its own,
and DIR/labels.npy, which gives each pixel's source.`,
		Example: "  terasweep synth mosaic --size 512 --sources 12 -o mosaic",
		Args:    cobra.NoArgs,
	}
	size := cmd.Flags().Int("size", 1024, "width and height in `pixels`")
	sources := cmd.Flags().Int("sources", 40, "number of sources")
	seed := cmd.Flags().Uint64("seed", 1, "the same seed gives the same files")
	return launched(cmd, "output `folder`", func(ctx context.Context, l *launch, _ []string) (err error) {
		if *size < 1 || *size > maxSize || *sources < 2 || *sources > math.MaxUint16 {
			return exit.Shared(exit.BadInputf("--size must be from 1 to %d, and --sources from 2 to %d", maxSize, math.MaxUint16))
		}
		if l.DryRun {
			fmt.Fprintf(l.Stdout, "Would write %s in %s.\n", say.Bytes(3*int64(*size**size)), l.Dir)
			return nil
		}
		options := l.Options
		options.Kind = "synth mosaic"
		run, err := jobs.Open(l.World, options)
		if err != nil {
			return err
		}
		pixels, labels := filepath.Join(l.Dir, "pixels.npy"), filepath.Join(l.Dir, "labels.npy")
		step := jobs.Step{Name: "mosaic", Key: jobs.Key(*size, *sources, *seed), Outputs: []string{pixels, labels}}
		_, err = run.Step(ctx, step, func(ctx context.Context) (_ []byte, err error) {
			if l.World.Rank() == 0 {
				err = mosaic.New(*size, *size, *sources, *seed).Write(ctx, l.Dir)
			}
			return nil, ranks.Agree(l.World, err)
		})
		if err = run.Close(err); err == nil {
			fmt.Fprintf(l.Log, "Next: terasweep solve %s --labels %s -o seamless.png\n", pixels, labels)
		}
		return err
	})
}
