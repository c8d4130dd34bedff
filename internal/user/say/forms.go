// Package say words what commands tell people: quantities, the plan of --dry-run, and the closing lines.
package say

import (
	"fmt"
	"io"
	"strings"

	"github.com/terasweep/terasweep/internal/user/secret"
)

// A Plan is what --dry-run prints. Empty fields are left out.
type Plan struct {
	Makes, Reads, Time, Memory, Scratch, Disk string
	// Details are whole lines of the command's own, such as a table of stages.
	Details string
}

// Print writes a line for each field, and then the details.
func (p Plan) Print(out io.Writer) error {
	text := labelled("Makes", p.Makes, "Reads", p.Reads, "Time", p.Time, "Memory", p.Memory, "Scratch", p.Scratch, "Disk", p.Disk)
	if p.Details != "" {
		text += "\n" + p.Details
	}
	_, err := io.WriteString(out, secret.Hide(text))
	return err
}

// A Closing is the last lines of a command. Empty fields are left out.
type Closing struct {
	Wrote  string // what, and where
	Report string // its path
	Next   string // a command line
}

// Print writes a line for each field.
func (c Closing) Print(out io.Writer) {
	fmt.Fprint(out, secret.Hide(labelled("Wrote", c.Wrote, "Report", c.Report, "Next", c.Next)))
}

func labelled(pairs ...string) string {
	var text strings.Builder
	for i := 0; i < len(pairs); i += 2 {
		if pairs[i+1] != "" {
			fmt.Fprintf(&text, "%s: %s\n", pairs[i], pairs[i+1])
		}
	}
	return text.String()
}
