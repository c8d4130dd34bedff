package main

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/terasweep/terasweep/internal/synth/mosaic"
)

func synthMosaicCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "mosaic -o DIR",
		Short: "Make a synthetic image with seams, for solve",
		Long: `Make DIR/pixels.npy, an 8-bit star field in which each source has a level and a tilt of its own,
and DIR/labels.npy, which gives each pixel's source.`,
		Example: "  terasweep synth mosaic --size 512 --sources 12 -o mosaic",
		Args:    cobra.NoArgs,
	}
	var o mosaic.Options
	cmd.Flags().IntVar(&o.Size, "size", 1024, "width and height in `pixels`")
	cmd.Flags().IntVar(&o.Sources, "sources", 40, "number of sources")
	cmd.Flags().Uint64Var(&o.Seed, "seed", 1, "the same seed gives the same files")
	return launched(cmd, "output `folder`", func(ctx context.Context, l *launch, _ []string) error {
		o.Options = l.Options
		return mosaic.Run(ctx, l.World, o)
	})
}
