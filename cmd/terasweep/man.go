package main

import (
	"fmt"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/terasweep/terasweep/internal/files"
)

func manCommand() *cobra.Command {
	return &cobra.Command{
		Use:    "man DIR",
		Short:  "Write a man page for every command",
		Hidden: true,
		Args:   cobra.ExactArgs(1),
		RunE:   func(cmd *cobra.Command, args []string) error { return writeManPages(cmd.Root(), args[0]) },
	}
}

func writeManPages(cmd *cobra.Command, dir string) error {
	for _, child := range cmd.Commands() {
		if child.IsAvailableCommand() {
			if err := writeManPages(child, dir); err != nil {
				return err
			}
		}
	}
	return files.WriteBytes(filepath.Join(dir, manName(cmd)+".1"), []byte(manPage(cmd)))
}

func manName(cmd *cobra.Command) string { return strings.ReplaceAll(cmd.CommandPath(), " ", "-") }

// manPage writes roff directly: cobra's generator goes through Markdown, which eats globs and tables.
func manPage(cmd *cobra.Command) string {
	var page strings.Builder
	fmt.Fprintf(&page, ".TH %s 1 \"\" \"terasweep %s\" \"terasweep manual\"\n.nh\n.ad l\n", strings.ToUpper(manName(cmd)), release)
	fmt.Fprintf(&page, ".SH NAME\n%s \\- %s\n.SH SYNOPSIS\n%s\n", manName(cmd), roff(cmd.Short), roff(cmd.UseLine()))
	if cmd.Long != "" {
		page.WriteString(".SH DESCRIPTION\n")
		for paragraph := range strings.SplitSeq(cmd.Long, "\n\n") {
			layout := ".PP\n%s\n"
			if strings.Contains(paragraph, "  ") || strings.Contains(paragraph, "\t") {
				layout = ".PP\n.nf\n%s\n.fi\n"
			}
			fmt.Fprintf(&page, layout, roff(paragraph))
		}
	}
	if cmd.HasAvailableSubCommands() {
		page.WriteString(".SH COMMANDS\n")
		for _, child := range cmd.Commands() {
			if child.IsAvailableCommand() {
				fmt.Fprintf(&page, ".TP\n.BR %s (1)\n%s\n", manName(child), roff(child.Short))
			}
		}
	}
	if cmd.HasAvailableFlags() {
		page.WriteString(".SH OPTIONS\n")
		cmd.Flags().VisitAll(func(flag *pflag.Flag) {
			alone := pflag.NewFlagSet("", pflag.ContinueOnError)
			alone.AddFlag(flag)
			if call, help, shown := strings.Cut(strings.TrimSpace(alone.FlagUsages()), "   "); shown {
				fmt.Fprintf(&page, ".TP\n\\fB%s\\fR\n%s\n", roff(call), roff(strings.Join(strings.Fields(help), " ")))
			}
		})
	}
	if cmd.Example != "" {
		fmt.Fprintf(&page, ".SH EXAMPLES\n.nf\n%s\n.fi\n", roff(cmd.Example))
	}
	if cmd.HasParent() {
		fmt.Fprintf(&page, ".SH SEE ALSO\n.BR %s (1)\n", manName(cmd.Parent()))
	}
	return page.String()
}

// roff keeps text from being read as requests, and its dashes and quotes fit to paste into a shell.
func roff(text string) string {
	return `\&` + strings.NewReplacer(`\`, `\e`, "-", `\-`, "'", `\(aq`, "`", `\(ga`, "\n", "\n\\&").Replace(text)
}
