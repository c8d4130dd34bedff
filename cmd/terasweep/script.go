package main

import (
	"context"
	"os"
	"time"

	"github.com/spf13/cobra"

	"github.com/terasweep/terasweep/internal/script"
	"github.com/terasweep/terasweep/internal/script/remote"
	"github.com/terasweep/terasweep/internal/user/exit"
)

func scriptCommand() *cobra.Command {
	var f remote.Roles
	var spaceMiB, memoryMiB uint32
	cmd := &cobra.Command{
		Use:   "script FILE [ARG...] [--on SSH_HOST|https://PORTAL]",
		Short: "Run an unchanged NCO or CDO shell script in parallel, here or next to its data",
		Long: `Script runs a bash script in the current folder, and leaves the files, output and exit status
that bash would. NCO, CDO and file commands run in parallel as far as their files allow;
any other command runs in order. A rerun redoes only what has changed.

Put -- before the script's arguments if any starts with a dash.`,
		Example: `  echo 'for y in 2001 2002; do ncap2 -O -s "year=$y" seed.nc $y.nc; done' > years.sh
  ncap2 -O -s 'year=0' seed.nc
  terasweep script years.sh --dry-run
  terasweep script years.sh
  # With your own files:
  terasweep script resample.sh 1979 --on datahost --send mask.nco`,
	}
	flags := cmd.Flags()
	flags.BoolVar(&f.Restart, "restart", false, "run every command from the top, whatever earlier runs have done")
	flags.StringVar(&f.Host, "on", "", "run on this ssh `host` or at this portal's address, and bring back the results")
	flags.StringArrayVar(&f.Send, "send", nil, "with --on: a `file` or folder that the script needs from here; may be repeated")
	flags.BoolVar(&f.Detach, "detach", false, "with --on: start the script and return; the same command without it collects")
	flags.StringVar(&f.SSH, "ssh", "ssh", "with --on: the ssh `command` and its options")
	flags.StringVar(&f.Program, "remote-program", "terasweep", "with --on: the `path` of terasweep on the host")
	flags.BoolVar(&f.Serve, "serve", false, "answer one --on request on standard input, as an ssh forced command")
	flags.StringVar(&f.Server.Work, "work", "", "with --serve: the private `folder` for jobs (default ~/.cache/terasweep/jobs)")
	flags.BoolVar(&f.Server.Restricted, "restricted", false, "with --serve: run only NCO and file commands, in a sandbox")
	flags.StringArrayVar(&f.Server.Data, "data", nil, "with --restricted: show `FOLDER[:NAME]` read-only; may be repeated")
	flags.DurationVar(&f.Server.Time, "time-limit", time.Hour, "with --restricted: the longest that a job may run")
	flags.Uint32Var(&spaceMiB, "space-limit", 10240, "with --restricted: `MiB` that the jobs in --work may hold")
	flags.Uint32Var(&memoryMiB, "memory-limit", 8192, "with --restricted: `MiB` of memory that a job may use")
	flags.StringVar(&f.Supervise, "supervise", "", "")
	flags.BoolVar(&f.Sandboxed, "sandboxed", false, "")
	flags.Lookup("supervise").Hidden, flags.Lookup("sandboxed").Hidden = true, true
	launched(cmd, "", func(ctx context.Context, l *launch, args []string) error {
		for _, pair := range [][2]string{{"send", "on"}, {"detach", "on"}, {"work", "serve"}, {"restricted", "serve"},
			{"data", "restricted"}, {"time-limit", "restricted"}, {"space-limit", "restricted"}, {"memory-limit", "restricted"}} {
			if flags.Changed(pair[0]) && !flags.Changed(pair[1]) {
				return exit.Shared(exit.BadInputf("--%s needs --%s; see %s --help", pair[0], pair[1], cmd.CommandPath()))
			}
		}
		if f.Serve != (len(args) == 0) {
			return exit.Shared(exit.BadInputf("name a script, or else pass --serve; see %s --help", cmd.CommandPath()))
		}
		f.Options.Options, f.Stdout, f.Stderr = l.Options, l.Stdout, os.Stderr
		f.Server.Space = int64(spaceMiB) << 20
		f.Server.Memory = int64(memoryMiB) << 20
		if !flags.Changed("scratch") {
			f.Scratch = script.DefaultScratch()
		}
		return f.Play(ctx, l.World, args)
	})
	flags.Lookup("scratch").Usage = "node-local `folder` for intermediate files (default $TMPDIR, or else /dev/shm)"
	flags.Lookup("scratch-limit").Usage = "most `size` of intermediate files in scratch, such as 20GiB; the rest go in .terasweep (default: by free space)"
	return cmd
}
