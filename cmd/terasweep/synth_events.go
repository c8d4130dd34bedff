package main

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/terasweep/terasweep/internal/synth/collisions"
)

func synthEventsCommand() *cobra.Command {
	var o collisions.Options
	cmd := &cobra.Command{
		Use:   "events -o DIR",
		Short: "Make ROOT files of toy collisions, laid out like NanoAOD",
		Long: `Synth events writes "data" that mixes W, Z, top-pair and single-top events, and a weighted
simulation of each process. Some events hold the two tracks of a neutral particle's decay.`,
		Example: "  terasweep synth events --events 20000 -o collisions",
		Args:    cobra.NoArgs,
	}
	flags := cmd.Flags()
	flags.Uint64Var(&o.Seed, "seed", 1, "the same `N` gives the same files")
	flags.Int64Var(&o.Events, "events", 100_000, "events of data; each simulated sample has a quarter as many")
	flags.IntVar(&o.Files, "files", 1, "files to spread the data over")
	flags.IntVar(&o.Cluster, "cluster", 10_000, "events in each cluster of baskets")
	flags.BoolVar(&o.DataOnly, "data-only", false, "make no simulated samples")
	flags.BoolVar(&o.Challenge, "challenge", false, "make two overlapping data streams, weights of theory, and top pairs with other showers")
	flags.Float64Var(&o.NeutralMass, "neutral-mass", 0.4976, "mass of the neutral particle, in `GeV`")
	flags.StringVar(&o.Compression, "compression", "zlib", "zlib or zstd")
	return launched(cmd, "`folder` for the files", func(ctx context.Context, l *launch, _ []string) error {
		o.Options = l.Options
		return collisions.Run(ctx, l.World, o)
	})
}
