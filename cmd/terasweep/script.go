package main

import (
	"context"
	"os"

	"github.com/spf13/cobra"

	"github.com/terasweep/terasweep/internal/disk"
	"github.com/terasweep/terasweep/internal/exit"
	"github.com/terasweep/terasweep/internal/script"
)

func init() { register(scriptCommand) }

func scriptCommand() *cobra.Command {
	var o script.Options
	cmd := &cobra.Command{
		Use:   "script FILE [ARG...] [--on SSH_HOST]",
		Short: "Run an unchanged NCO shell script in parallel, here or next to its data",
		Long: `Script runs a bash script in the current folder, and leaves the files, output and exit status
that bash would. NCO operators and file commands run in parallel as far as their files allow;
any other command runs in order. A rerun redoes only what has changed.

Put -- before the script's arguments if any starts with a dash.`,
		Example: `  echo 'for y in 2001 2002; do ncap2 -O -s "year=$y" $y.nc; done' > years.sh
  terasweep script years.sh --dry-run
  terasweep script years.sh`,
	}
	flags := cmd.Flags()
	flags.BoolVar(&o.Restart, "restart", false, "run every command from the top, whatever earlier runs have done")
	return launched(cmd, "", func(ctx context.Context, l *launch, args []string) error {
		if len(args) == 0 {
			return exit.Shared(exit.BadInputf("name a script; see %s --help", cmd.CommandPath()))
		}
		const memory, enough = "/dev/shm", 1 << 30
		if d, _ := disk.Of(memory); !flags.Changed("scratch") && os.Getenv("TMPDIR") == "" && d.InMemory && d.Free > enough {
			l.Scratch = memory
		}
		o.Options, o.File, o.Args, o.DryRun, o.Stdout, o.Stderr = l.Options, args[0], args[1:], l.DryRun, l.Stdout, os.Stderr
		status, err := script.Run(ctx, l.World, o)
		if err == nil && status != 0 {
			err = exit.Shared(silently(status))
		}
		return err
	})
}
