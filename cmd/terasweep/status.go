package main

import (
	"fmt"
	"os"
	"os/signal"
	"path/filepath"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/terasweep/terasweep/internal/farm"
	"github.com/terasweep/terasweep/internal/page"
	"github.com/terasweep/terasweep/internal/record/export"
	"github.com/terasweep/terasweep/internal/record/status"
	"github.com/terasweep/terasweep/internal/user/exit"
	"github.com/terasweep/terasweep/mpi"
)

type statusFlags struct {
	export.Query
	json, watch bool
	listen      string
}

func statusCommand() *cobra.Command {
	var f statusFlags
	cmd := &cobra.Command{
		Use:   "status DIR",
		Short: "Show how a run or a farm is doing",
		Long: `Status shows the progress, finish estimate, load per node and failures of the run or farm
in DIR. It only reads, so it never holds up the work, and it runs on any machine that sees DIR.`,
		Example: `  terasweep sweep --run 'expr {} % 7' --range 1..6 -o run
  terasweep status run
  terasweep status run --task 3
  terasweep status run --csv tasks.csv --sqlite tasks.db`,
		Args: cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			if mpi.LaunchedRank() != 0 {
				return nil
			}
			if f.Query != (export.Query{}) {
				return f.showTasks(args[0])
			}
			return f.showRun(cmd, args[0])
		},
	}
	flags := cmd.Flags()
	flags.BoolVar(&f.json, "json", false, "print one JSON object; with --watch, one a line")
	flags.BoolVar(&f.watch, "watch", false, "keep showing the status until the run ends")
	flags.StringVar(&f.listen, "listen", "", "serve a live page on this `address`, such as 127.0.0.1:8361")
	flags.BoolVar(&f.Failed, "failed", false, "list every failed task, with its cause and the end of its output")
	flags.StringVar(&f.Task, "task", "", "print the stdout and stderr of the task with this `name`")
	flags.StringVar(&f.CSV, "csv", "", "write the table of tasks to this CSV `file`; - is stdout")
	flags.StringVar(&f.SQLite, "sqlite", "", "write the table of tasks, with what they printed, to this SQLite `file`")
	return cmd
}

func readStatus(dir string) (status.View, error) {
	if farm.Is(dir) {
		return farm.ReadStatus(dir)
	}
	return status.Read(dir)
}

func (f statusFlags) showRun(cmd *cobra.Command, dir string) error {
	ctx, stop := signal.NotifyContext(cmd.Context(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	read := status.Source(func() (status.View, error) { return readStatus(dir) })
	view, err := read()
	switch {
	case err != nil:
		return err
	case f.listen != "":
		server, err := page.Listen(f.listen)
		if err != nil {
			return err
		}
		fmt.Fprintf(os.Stderr, "Open %s to follow %s. Ctrl-C stops the server.\n%s", server.URL(), dir, server.Hint())
		return server.Serve(ctx, read)
	case f.watch:
		return read.Watch(ctx, os.Stdout, f.json)
	}
	return status.Show(os.Stdout, view, f.json)
}

func (f statusFlags) showTasks(dir string) error {
	if f.json || f.watch || f.listen != "" {
		return exit.BadInputf("--failed, --task, --csv and --sqlite do not go with --json, --watch or --listen")
	}
	if farm.Is(dir) {
		return exit.BadInputf("%s is a farm, in which each worker has a table of tasks; name a folder in %s", dir, filepath.Join(dir, "workers"))
	}
	return f.Run(dir)
}
