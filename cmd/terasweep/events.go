package main

import (
	"context"
	"strings"

	"github.com/spf13/cobra"

	"github.com/terasweep/terasweep/internal/events"
	"github.com/terasweep/terasweep/internal/user/exit"
)

func eventsCommand() *cobra.Command {
	var o events.Options
	var settings []string
	var splitMiB float64
	cmd := &cobra.Command{
		Use:   "events ANALYSIS FILE... -o DIR",
		Short: "Run cuts, histograms and skims over the events in ROOT files",
		Long: `Events checks an analysis against the branches of each file, reads only those that it uses, and
fills the histograms of every systematic variation in one pass. It writes histograms.root,
histograms.json, cutflow.csv, report.html and any skims, as ROOT or Parquet.
It reads TTrees and RNTuples.

Files are paths, folders, quoted globs, @lists, or http://, https:// and root:// URLs. An analysis
is a text file such as:

  object muons = Muon where pt > 20 and abs(eta) < 2.4
  cut count(muons) >= 2
  hist dimuon(60, 60, 120) = mass(muons[0], muons[1])
  skim "pairs.root": run, event, muons.*`,
		Example: `  terasweep synth events --events 20000 -o collisions
  echo 'hist met(100, 0, 200) = MET_pt' > met.events
  terasweep events met.events collisions -o met`,
		Args: cobra.MinimumNArgs(2),
	}
	flags := cmd.Flags()
	flags.StringVar(&o.Tree, "tree", "", "`NAME` of the TTree or RNTuple (default: the only one, or the usual name for events)")
	flags.StringArrayVar(&settings, "set", nil, "`NAME=VALUE` for a param of the analysis; may be repeated")
	flags.BoolVar(&o.SkipBad, "skip-bad", false, "leave out whole files that cannot be read, and end with status 3")
	flags.Float64Var(&splitMiB, "split-size", 0, "`MiB` of compressed baskets for each task (default: 4 to 128, by the size of the job)")
	flags.StringVar(&o.Mapper, "mapper", "", "`command` that gets each split's emitted lines, or {} {tree} {first} {end}")
	flags.StringVar(&o.Reducer, "reducer", "", "`command` that gets the mapper's or the emitted lines, sorted by their first column")
	flags.IntVar(&o.Reducers, "reducers", 1, "how many reducers share the keys")
	return launched(cmd, "`folder` for the results", func(ctx context.Context, l *launch, args []string) error {
		o.Settings = map[string]string{}
		for _, setting := range settings {
			name, value, ok := strings.Cut(setting, "=")
			if !ok {
				return exit.Shared(exit.BadInputf("--set %s: write NAME=VALUE", setting))
			}
			o.Settings[strings.TrimSpace(name)] = value
		}
		if !(splitMiB >= 0 && splitMiB <= 1<<20) {
			return exit.Shared(exit.BadInputf("--split-size %g: give a number of MiB up to %d", splitMiB, 1<<20))
		}
		o.Options, o.Analysis, o.Files, o.SplitBytes = l.Options, args[0], args[1:], int64(splitMiB*(1<<20))
		return events.Run(ctx, l.World, o)
	})
}
