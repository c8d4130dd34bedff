package main

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/terasweep/terasweep/internal/cluster/doctor"
)

func doctorCommand() *cobra.Command {
	var o doctor.Options
	cmd := &cobra.Command{
		Use:   "doctor [FOLDER...]",
		Short: "Check MPI, binding, scratch and the network, and say how to mend them",
		Long: `Check that this machine, or the job that it is started in, is fit for a run.

Start it the way you would start the run. Alone, it also tries the mpirun on
PATH with two ranks. Each FOLDER (default: the current one) is checked for which
nodes share it. The status is 1 if runs would fail, and 0 if there are only warnings.`,
		Example: `  terasweep doctor
  mpirun -n 2 terasweep doctor --scratch /var/tmp .`,
	}
	cmd.Flags().BoolVar(&o.JSON, "json", false, "print the findings as JSON")
	cmd.Flags().BoolVar(&o.NoTrial, "no-launch", false, "when alone, do not try the launchers")
	return launched(cmd, "", func(ctx context.Context, l *launch, folders []string) error {
		o.Options, o.Folders, o.Out = l.Options, folders, l.Stdout
		return doctor.Run(ctx, l.World, o)
	})
}
