package main

import (
	"context"
	"encoding/json"
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"github.com/terasweep/terasweep/internal/cluster/doctor"
)

func init() { register(newDoctor) }

func newDoctor() *cobra.Command {
	var asJSON, noTrial bool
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
	cmd.Flags().BoolVar(&asJSON, "json", false, "print the findings as JSON")
	cmd.Flags().BoolVar(&noTrial, "no-launch", false, "when alone, do not try the launchers")
	return launched(cmd, "", func(ctx context.Context, l *launch, folders []string) error {
		opts := doctor.Options{Threads: l.Threads, Scratch: l.Scratch, Folders: folders}
		if len(folders) == 0 {
			opts.Folders = []string{"."}
		}
		if l.DryRun {
			fmt.Fprintf(l.Stdout, "Would write and remove 16 MiB in %s and an empty file in each of %q, and time messages between ranks.\n", l.Scratch, opts.Folders)
			return nil
		}
		if self, err := os.Executable(); err == nil && !noTrial {
			opts.Trial = []string{self, "doctor", "--json", "--no-launch", "--scratch", l.Scratch}
		}
		findings := doctor.Examine(ctx, l.World, opts)
		if err := ctx.Err(); err != nil {
			return err
		}
		if !asJSON {
			doctor.Print(l.Stdout, findings)
		} else if err := json.NewEncoder(l.Stdout).Encode(findings); err != nil {
			return err
		}
		return doctor.Verdict(findings)
	})
}
