package main

import (
	"fmt"
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/terasweep/terasweep/internal/page"
	"github.com/terasweep/terasweep/internal/sky"
	"github.com/terasweep/terasweep/internal/sky/manifest"
	"github.com/terasweep/terasweep/internal/sky/viewer"
)

func viewCommand() *cobra.Command {
	var options viewer.Options
	var listen string
	cmd := &cobra.Command{
		Use:   "view DIR",
		Short: "Fly through a sky in the browser",
		Long: `View serves the pyramid in DIR to the WorldWide Telescope engine, which runs in your
browser and needs no network. The page opens on the data, and has a before/after switch
for the seams, the inputs' outlines, coordinates and a go-to box.

DIR is the output of sky, a HiPS, or any folder with a TOAST pyramid and its index_rel.wtml.`,
		Example: `  terasweep synth sky --level 5 --fields 16 --near 84,-5 -o survey
  terasweep sky --plates survey/plates.csv -o sky
  terasweep view sky`,
		Args: cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			ctx, stop := signal.NotifyContext(cmd.Context(), os.Interrupt, syscall.SIGTERM)
			defer stop()
			options.Dir = args[0]
			var noBefore error
			options.Before, noBefore = sky.OpenBefore(options.Dir)
			handler, err := viewer.New(options)
			if err != nil {
				return err
			}
			server, err := page.Listen(listen)
			if err != nil && !cmd.Flags().Changed("listen") {
				server, err = page.Listen("127.0.0.1:0")
			}
			if err != nil {
				return err
			}
			fmt.Fprintf(os.Stderr, "Open %s to see %s. Ctrl-C stops the server.\n%s", server.URL(), options.Dir, server.Hint())
			// Another program's pyramid has no manifest, and no before to miss.
			if _, err := manifest.Read(options.Dir); err == nil && noBefore != nil {
				fmt.Fprintf(os.Stderr, "There is no before/after switch: %v\n", noBefore)
			}
			return server.Serve(ctx, handler)
		},
	}
	cmd.Flags().StringVar(&listen, "listen", "127.0.0.1:8360", "`address` to serve on; if the default is taken, any free port")
	cmd.Flags().StringVar(&options.Engine, "engine", "", "the engine's npm `archive`, for a binary that was built without it")
	return cmd
}
