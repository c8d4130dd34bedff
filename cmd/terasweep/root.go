package main

import (
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/terasweep/terasweep/internal/earth"
	"github.com/terasweep/terasweep/internal/user/exit"
	"github.com/terasweep/terasweep/internal/user/say"
)

const rootHelp = `terasweep turns telescope images into one seamless, zoomable sky, and runs other
data-heavy jobs with the same launcher.

A command uses all the cores of this machine, or many machines when started as
"mpirun -n N terasweep ...". Run it again to resume it.

Exit status: 0 done, 1 failed, 2 bad usage or input, 3 done but some tasks failed or
inputs were skipped, 75 stopped by a signal.`

func newRoot() *cobra.Command {
	cobra.EnableCommandSorting = false
	root := &cobra.Command{
		Use:   "terasweep",
		Short: "Data-heavy science under MPI, on a laptop or a cluster",
		Long:  rootHelp,
		Example: `  terasweep synth sky --level 5 --fields 16 --near 84,-5 -o survey
  terasweep sky --plates survey/plates.csv -o sky
  terasweep view sky`,
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	addVersion(root)
	root.SetFlagErrorFunc(usageError)

	group := func(title string, commands ...*cobra.Command) {
		root.AddGroup(&cobra.Group{ID: title, Title: title})
		for _, cmd := range commands {
			cmd.GroupID = title
			root.AddCommand(cmd)
		}
	}
	const others = "Others:"
	reader := &cobra.Command{Use: earth.ReaderCommand, Hidden: true, Run: func(*cobra.Command, []string) { earth.ServeReads() }}
	group("Make a sky:", skyCommand(), mosaicCommand(), viewCommand(), cutoutCommand())
	group("Run one stage of a sky:", flatCommand(), colorCommand(), stitchCommand(), solveCommand(), pyramidCommand())
	group("Earth and physics:", reprojectCommand(), earthCommand(), scriptCommand(), eventsCommand(), branchesCommand())
	group("Run any command on many files:", sweepCommand(), farmCommand(), statusCommand())
	group("Share a machine and its data:", serveCommand())
	group("Clusters:", batchCommand(), scaleCommand(), doctorCommand())
	group(others, synthCommand(), manCommand(), scaleTrialCommand(), reader)
	root.AddCommand(portalCommands()...)
	root.SetHelpCommandGroupID(others)
	root.SetCompletionCommandGroupID(others)
	root.InitDefaultCompletionCmd()
	markUsageErrors(root)
	arrangeHelp(root)
	return root
}

// usageError ends the program with status 2, and says how the command is called.
func usageError(cmd *cobra.Command, err error) error {
	// The flags that follow a mistyped command are not the mistake.
	if words := cmd.Flags().Args(); cmd.HasSubCommands() && len(words) > 0 {
		err = noSuchCommand(cmd, words)
	}
	return exit.BadInputf("%w; see %s --help", err, cmd.CommandPath())
}

func noSuchCommand(cmd *cobra.Command, args []string) error {
	if len(args) == 0 {
		return nil
	}
	if near := cmd.SuggestionsFor(args[0]); len(near) > 0 {
		return fmt.Errorf("no command %q (did you mean %s?)", args[0], strings.Join(near, " or "))
	}
	return fmt.Errorf("no command %q", args[0])
}

// markUsageErrors sends wrong arguments and mistyped commands, at any depth, through usageError.
func markUsageErrors(cmd *cobra.Command) {
	if !cmd.Runnable() {
		cmd.Args, cmd.SuggestionsMinimumDistance = noSuchCommand, 2
		cmd.RunE = func(cmd *cobra.Command, _ []string) error { return cmd.Help() }
	}
	if check := cmd.Args; check != nil {
		cmd.Args = func(cmd *cobra.Command, args []string) error {
			err := check(cmd, args)
			if err == nil || exit.Status(err) == exit.BadInput {
				return err
			}
			if !cmd.HasSubCommands() {
				err = fmt.Errorf("got %s; call it as %s", say.Plural(len(args), "argument", "arguments"), strings.TrimSuffix(cmd.UseLine(), " [flags]"))
			}
			return usageError(cmd, err)
		}
	}
	for _, child := range cmd.Commands() {
		markUsageErrors(child)
	}
}
