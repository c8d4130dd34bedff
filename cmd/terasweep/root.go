package main

import (
	"github.com/spf13/cobra"

	"github.com/terasweep/terasweep/internal/exit"
)

// subcommands is filled by each subcommand's file, through register.
var subcommands []func() *cobra.Command

func register(build func() *cobra.Command) { subcommands = append(subcommands, build) }

func newRoot() *cobra.Command {
	root := &cobra.Command{
		Use:           "terasweep",
		Short:         "Data-heavy science under MPI, on a laptop or a cluster",
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	root.SetFlagErrorFunc(func(cmd *cobra.Command, err error) error {
		return exit.BadInputf("%w; see %s --help", err, cmd.CommandPath())
	})
	for _, build := range subcommands {
		root.AddCommand(build())
	}
	return root
}
