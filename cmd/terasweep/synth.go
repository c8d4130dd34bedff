package main

import "github.com/spf13/cobra"

// synthCommands is filled by each generator's file, through registerSynth.
var synthCommands []func() *cobra.Command

func registerSynth(build func() *cobra.Command) { synthCommands = append(synthCommands, build) }

func init() { register(newSynthCommand) }

func newSynthCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "synth",
		Short:   "Make seeded synthetic inputs with a known answer",
		Example: "  terasweep synth sky --level 5 --fields 16 --near 84,-5 -o survey",
	}
	for _, build := range synthCommands {
		cmd.AddCommand(build())
	}
	return cmd
}
