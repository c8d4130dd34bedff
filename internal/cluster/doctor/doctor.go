// Package doctor checks that a machine or an allocation is fit to run
// terasweep, and says how to mend what is not.
package doctor

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"github.com/terasweep/terasweep/internal/user/say"
	"github.com/terasweep/terasweep/jobs"
	"github.com/terasweep/terasweep/mpi"
)

// A Level says how much a finding matters.
type Level string

// The levels of a finding.
const (
	OK      Level = "ok"
	Warning Level = "warn" // runs work, but more slowly than they could
	Fault   Level = "FAIL" // runs will fail
)

// A Finding is the outcome of one check.
type Finding struct {
	Check  string `json:"check"`
	Level  Level  `json:"level"`
	Detail string `json:"detail"`
	Remedy string `json:"remedy,omitempty"`
}

// Options are the settings that a run would have.
type Options struct {
	jobs.Options
	Folders []string // of inputs and outputs; none means the current one
	NoTrial bool     // keeps a lone rank from examining two ranks under the mpirun on PATH
	JSON    bool
	Out     io.Writer
}

// Run prints the findings, and returns an error if runs would fail. It is collective.
func Run(ctx context.Context, world *mpi.World, o Options) error {
	if len(o.Folders) == 0 {
		o.Folders = []string{"."}
	}
	if o.Plan != nil {
		return say.Plan{Makes: "timed messages between ranks", Scratch: "16 MiB in " + o.Scratch, Disk: fmt.Sprintf("an empty file in each of %q, for a moment", o.Folders)}.Print(o.Plan)
	}
	findings := checkAll(ctx, world, o)
	if err := ctx.Err(); err != nil {
		return err
	}
	if o.JSON {
		return cmp.Or(json.NewEncoder(o.Out).Encode(findings), verdict(findings))
	}
	printFindings(o.Out, findings)
	return verdict(findings)
}

// checkAll runs every check. It is collective, and returns the findings on rank 0.
func checkAll(ctx context.Context, world *mpi.World, opts Options) []Finding {
	nodes := gatherNodes(world, opts)
	sharing := checkSharing(world, opts)
	links := measureLinks(world)
	if world.Rank() != 0 {
		return nil
	}
	findings := []Finding{checkLibrary(nodes)}
	if self, err := os.Executable(); err == nil && world.Size() == 1 && !opts.NoTrial {
		trial := []string{self, "doctor", "--json", "--no-launch", "--scratch", opts.Scratch}
		findings = append(findings, checkLaunchers(ctx, trial)...)
	}
	findings = append(findings, checkBinding(nodes), checkVectors(nodes), checkScratch(nodes))
	return slices.Concat(findings, sharing, checkLinks(links))
}

// printFindings writes findings as a table, each remedy under its finding.
func printFindings(w io.Writer, findings []Finding) {
	for _, f := range findings {
		fmt.Fprintf(w, "%-4s  %-8s  %s\n", f.Level, f.Check, f.Detail)
		if f.Remedy != "" {
			fmt.Fprintf(w, "%16sTo mend: %s\n", "", f.Remedy)
		}
	}
}

// verdict is an error if any finding is a fault.
func verdict(findings []Finding) error {
	var failed []string
	for _, f := range findings {
		if f.Level == Fault {
			failed = append(failed, f.Check)
		}
	}
	if failed == nil {
		return nil
	}
	return fmt.Errorf("runs would fail here; mend: %s", strings.Join(slices.Compact(failed), ", "))
}

// some names the first few of many nodes.
func some(nodes []string) string { return say.Some(nodes, 4) }

func count(n int, noun string) string { return say.Plural(n, noun, noun+"s") }
