// Package doctor checks that a machine or an allocation is fit to run
// terasweep, and says how to mend what is not.
package doctor

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/terasweep/terasweep/internal/user/say"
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
	Threads int
	Scratch string
	Folders []string // of inputs and outputs
	// Trial is the command line with which a lone rank examines two ranks under
	// the mpirun on PATH. It must print findings as JSON. Nil leaves that out.
	Trial []string
}

// Examine runs every check. It is collective, and returns the findings on rank 0.
func Examine(ctx context.Context, world *mpi.World, opts Options) []Finding {
	nodes := gatherNodes(world, opts)
	sharing := checkSharing(world, opts)
	links := measureLinks(world)
	if world.Rank() != 0 {
		return nil
	}
	findings := []Finding{checkLibrary(nodes)}
	if world.Size() == 1 && opts.Trial != nil {
		findings = append(findings, checkLaunchers(ctx, opts.Trial)...)
	}
	findings = append(findings, checkBinding(nodes), checkVectors(nodes), checkScratch(nodes))
	return slices.Concat(findings, sharing, checkLinks(links))
}

// Print writes findings as a table, each remedy under its finding.
func Print(w io.Writer, findings []Finding) {
	for _, f := range findings {
		fmt.Fprintf(w, "%-4s  %-8s  %s\n", f.Level, f.Check, f.Detail)
		if f.Remedy != "" {
			fmt.Fprintf(w, "%16sTo mend: %s\n", "", f.Remedy)
		}
	}
}

// Verdict is an error if any finding is a fault.
func Verdict(findings []Finding) error {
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

// gather returns every rank's value on rank 0. The values are this package's
// own plain types, whose encoding cannot fail.
func gather[T any](world *mpi.World, mine T) []T {
	encoded, _ := json.Marshal(mine)
	parts := world.Gather(0, encoded)
	all := make([]T, len(parts))
	for rank, part := range parts {
		_ = json.Unmarshal(part, &all[rank])
	}
	return all
}

// some names the first few of many nodes.
func some(names []string) string {
	const shown = 4
	if len(names) <= shown {
		return strings.Join(names, ", ")
	}
	return fmt.Sprintf("%s and %d more", strings.Join(names[:shown], ", "), len(names)-shown)
}

func count(n int, noun string) string { return say.Plural(n, noun, noun+"s") }
