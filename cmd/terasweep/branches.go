package main

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/terasweep/terasweep/internal/events"
	"github.com/terasweep/terasweep/internal/ranks"
)

func branchesCommand() *cobra.Command {
	var tree string
	cmd := &cobra.Command{
		Use:   "branches FILE...",
		Short: "List the trees of ROOT files, with their branches and types",
		Example: `  terasweep synth events --events 20000 -o collisions
  terasweep branches collisions/ttbar.root`,
		Args: cobra.MinimumNArgs(1),
	}
	cmd.Flags().StringVar(&tree, "tree", "", "list only the tree `NAME`")
	return launched(cmd, "", func(ctx context.Context, l *launch, args []string) error {
		return ranks.Do(l.World, func() error { return events.ListBranches(ctx, l.Stdout, args, tree) })
	})
}
