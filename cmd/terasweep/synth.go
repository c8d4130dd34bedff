package main

import "github.com/spf13/cobra"

func synthCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "synth",
		Short:   "Make seeded synthetic inputs with a known answer",
		Example: "  terasweep synth sky --level 5 --fields 16 --near 84,-5 -o survey",
	}
	cmd.AddCommand(synthEarthCommand(), synthEventsCommand(), synthMosaicCommand(), synthSkyCommand())
	return cmd
}
