package main

import (
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/terasweep/terasweep/internal/cluster/batch"
)

const helpWidth = 100

// commonFlags mean the same in every command, so its help lists them apart from its own.
var commonFlags = []string{"dry-run", "force", "help", "quiet", "scratch", "scratch-limit", "threads"}

// arrangeHelp sets out the help of root and every command below it.
func arrangeHelp(root *cobra.Command) {
	cobra.AddTemplateFunc("flagSections", flagSections)
	root.SetUsageTemplate(strings.NewReplacer(
		// A parent command runs only to complain or to show its help, so it needs no usage line of its own.
		"{{if .Runnable}}", "{{if not .HasSubCommands}}",
		"Flags:\n{{.LocalFlags.FlagUsages | trimTrailingWhitespaces}}", "{{flagSections .}}",
	).Replace(root.UsageTemplate()))
	polishFlags(root)
}

func flagSections(cmd *cobra.Command) string {
	var site pflag.FlagSet
	new(batch.Job).AddSiteFlags(&site)
	writesJobs := cmd.Flags().Lookup("partition") != nil
	var own, cluster, common pflag.FlagSet
	cmd.LocalFlags().VisitAll(func(flag *pflag.Flag) {
		switch {
		case writesJobs && site.Lookup(flag.Name) != nil:
			cluster.AddFlag(flag)
		case slices.Contains(commonFlags, flag.Name) && cmd.Flags().Lookup("threads") != nil:
			common.AddFlag(flag)
		default:
			own.AddFlag(flag)
		}
	})
	var sections []string
	add := func(title string, flags *pflag.FlagSet) {
		if flags.HasAvailableFlags() {
			sections = append(sections, title+"\n"+strings.TrimRight(flags.FlagUsagesWrapped(helpWidth), "\n"))
		}
	}
	add("Flags:", &own)
	add("Flags for batch jobs:", &cluster)
	add("Common flags:", &common)
	return strings.Join(sections, "\n\n")
}

// polishFlags hides empty lists as defaults, and has the shell offer only folders where one is wanted.
func polishFlags(cmd *cobra.Command) {
	cmd.Flags().VisitAll(func(flag *pflag.Flag) {
		if flag.DefValue == "[]" && flag.Value.Type() == "float64Slice" { // the one kind that pflag shows
			flag.DefValue = ""
		}
		if kind, _ := pflag.UnquoteUsage(flag); kind == "folder" {
			_ = cmd.MarkFlagDirname(flag.Name)
		}
	})
	for _, child := range cmd.Commands() {
		polishFlags(child)
	}
}
