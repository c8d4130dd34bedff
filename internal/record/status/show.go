package status

import (
	"fmt"
	"io"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/terasweep/terasweep/internal/page"
	"github.com/terasweep/terasweep/internal/user/command"
	"github.com/terasweep/terasweep/internal/user/say"
)

// Estimate words the time that the current phase still needs, and when it should end if that is far off.
func (s Snapshot) Estimate() string {
	if s.Remaining < 10 {
		return fmt.Sprintf("about %.0f s left", max(1, s.Remaining))
	}
	text := "about " + say.Seconds(s.Remaining) + " left"
	if s.Remaining > 600 {
		text += s.Updated.Add(time.Duration(s.Remaining * float64(time.Second))).Local().Format(" (until Mon 15:04)")
	}
	return text
}

func (s Snapshot) headline() string {
	state := map[State]string{
		Running: "Running for", Done: "Done in", Partial: "Finished with failures in", Failed: "Failed after",
		Stopped: "Stopped after", Interrupted: "Interrupted after",
	}[s.State]
	if s.Silent > 0 {
		state = "Silent for " + say.Seconds(s.Silent) + ", after running for"
	}
	text := fmt.Sprintf("%s %s, started %s", state, say.Seconds(s.Updated.Sub(s.Started).Seconds()), s.Started.Local().Format("2006-01-02 15:04:05 MST"))
	switch {
	case s.Remaining > 0:
		text += "; " + s.Estimate()
	case s.State == Stopped || s.State == Interrupted:
		text += "; run the same command to resume"
	}
	return text
}

// trouble is why the run failed or what its silence means, or "".
func (s Snapshot) trouble() string {
	switch {
	case s.State == Failed:
		return s.Error
	case s.Silent > 0:
		return fmt.Sprintf("A healthy run reports at least every %s. This one hangs, is suspended or cannot write; the figures are from %s.",
			say.Seconds(Heartbeat.Seconds()), s.Updated.Local().Format(time.TimeOnly))
	}
	return ""
}

// A grid is a table with its headings in the first row.
type grid [][]string

// grids returns the tables that have rows.
func (s Snapshot) grids() (filled []grid) {
	phases := grid{{"Phase", "Tasks", "Done", "Running", "Failed", "Retries", "Time"}}
	if s.Reused > 0 {
		phases[0] = append(phases[0], "Done earlier")
	}
	for _, p := range s.Phases {
		row := []string{p.Name, "", "", "", "", "", say.Seconds(p.Wall)}
		if !p.Lockstep {
			for i, n := range []int{p.Total, p.Done, min(p.Running, s.Running), p.Failed, p.Retries} {
				row[1+i] = say.Count(n)
			}
		}
		if s.Reused > 0 {
			row = append(row, p.doneEarlier())
		}
		phases = append(phases, row)
	}
	nodes := grid{{"Node", "Ranks", "Threads", "Running", "Done", "Failed attempts", "CPU load"}}
	for _, n := range s.Nodes {
		if n.Retired {
			n.Name += " (retired)"
		}
		nodes = append(nodes, []string{n.Name, say.Count(len(n.Ranks)), say.Count(n.Threads), say.Count(n.Running), say.Count(n.Done),
			say.Count(n.Errors), say.Percent(n.CPU, float64(n.Threads)*s.Updated.Sub(s.Started).Seconds())})
	}
	active := grid{{"Running longest", "Node", "Time"}}
	for _, a := range s.Active {
		active = append(active, []string{a.Name, a.Node, say.Seconds(a.Elapsed)})
	}
	for _, g := range []grid{phases, nodes, active} {
		if len(g) > 1 {
			filled = append(filled, g)
		}
	}
	return filled
}

func (s Snapshot) doneFacts() []page.Fact {
	facts := []page.Fact{{Label: "Tasks done", Value: say.Count(s.Done) + " of " + say.Count(s.Total)}}
	if s.Reused > 0 {
		facts = append(facts, page.Fact{Label: "Done by earlier runs", Value: say.Count(s.Reused)})
	}
	return facts
}

func (p Phase) doneEarlier() string {
	switch {
	case !p.Lockstep:
		return say.Count(p.Reused)
	case p.Skipped:
		return "all"
	}
	return ""
}

func (f Failure) output() page.HTML {
	if f.Stdout+f.Stderr == "" {
		return page.Text("It printed nothing.")
	}
	return page.Pre(f.Stdout + f.Stderr)
}

func (f Failure) summary() string {
	where := ""
	if f.Node != "" {
		where = fmt.Sprintf(" (%s, last on %s)", say.Plural(f.Attempts, "attempt", "attempts"), f.Node)
	}
	return f.Name + ": " + strings.TrimPrefix(f.Cause, f.Name+": ") + where
}

func moreFailures(n int, dir string) string {
	return fmt.Sprintf("%s more; for all of them: %s", say.Count(n), command.Quote("terasweep", "status", dir, "--failed"))
}

// Print writes the snapshot as tables for a terminal.
func (s Snapshot) Print(out io.Writer) {
	const failuresShown = 10
	fmt.Fprintf(out, "%s\n%s\n", say.Printable(s.title()), s.headline())
	if trouble := s.trouble(); trouble != "" {
		fmt.Fprintln(out, say.Printable(trouble))
	}
	for _, g := range s.grids() {
		columns := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
		fmt.Fprintln(columns)
		for _, row := range g {
			for i := range row {
				row[i] = say.Printable(row[i])
			}
			fmt.Fprintln(columns, strings.Join(row, "\t"))
		}
		columns.Flush()
	}
	shown := s.Failures[:min(len(s.Failures), failuresShown)]
	if len(shown) > 0 {
		fmt.Fprintln(out, "\nFailed")
	}
	for _, f := range shown {
		f.WriteText(out)
	}
	if s.Failed > len(shown) {
		fmt.Fprintln(out, moreFailures(s.Failed-len(shown), s.Dir))
	}
}

// WriteText prints the failure and the last lines of its output.
func (f Failure) WriteText(out io.Writer) {
	const linesShown = 5
	fmt.Fprintln(out, say.Printable(f.summary()))
	for _, stream := range []string{f.Stdout, f.Stderr} {
		if stream == "" {
			continue
		}
		lines := strings.Split(strings.TrimRight(stream, "\r\n"), "\n")
		for _, line := range lines[max(0, len(lines)-linesShown):] {
			fmt.Fprintln(out, "    |", say.Printable(strings.TrimSuffix(line, "\r")))
		}
	}
}

// Page returns the snapshot as a page.
func (s Snapshot) Page() page.Page {
	body := []page.HTML{
		page.Facts(append(s.doneFacts(),
			page.Fact{Label: "Running", Value: say.Count(s.Running)},
			page.Fact{Label: "Failed", Value: say.Count(s.Failed)},
			page.Fact{Label: "Retries", Value: say.Count(s.Retries)})...),
		page.Progress(s.Done+s.Failed, s.Total),
	}
	if trouble := s.trouble(); trouble != "" {
		body = append(body, page.Warning(trouble))
	}
	for _, g := range s.grids() {
		body = append(body, page.Table(g[0], g[1:]))
	}
	return page.Page{Title: s.title(), Subtitle: s.headline(), Sections: append([]page.Section{{Body: body}}, s.failureSection()...)}
}

func (s Snapshot) failureSection() []page.Section {
	if s.Failed == 0 {
		return nil
	}
	var failures []page.HTML
	for _, f := range s.Failures {
		failures = append(failures, page.Details(f.summary(), f.output()))
	}
	section := page.Section{Title: "Failures", Body: []page.HTML{page.Scroll(failures...)}}
	if s.Failed > len(s.Failures) {
		section.Body = append(section.Body, page.Text(moreFailures(s.Failed-len(s.Failures), s.Dir)))
	}
	return []page.Section{section}
}
