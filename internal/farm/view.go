package farm

import (
	"fmt"
	"io"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/terasweep/terasweep/internal/page"
	"github.com/terasweep/terasweep/internal/user/say"
)

// shownGone is how many silent and ended workers a table lists.
const shownGone = 10

func someFiles(n int) string { return say.Plural(n, "file", "files") }

func (s *Status) facts() []page.Fact {
	facts := []page.Fact{
		{Label: "waiting", Value: say.Count(s.Waiting)},
		{Label: "running", Value: say.Count(s.Running)},
		{Label: "done", Value: say.Count(s.Done)},
		{Label: "failed", Value: say.Count(s.Failed)},
		{Label: "workers", Value: say.Count(s.Living())},
		{Label: "files a minute", Value: fmt.Sprintf("%.1f", s.PerMinute)},
	}
	if s.Waiting > 0 && s.PerMinute > 0 && s.Living() > 0 {
		facts = append(facts, page.Fact{Label: "backlog cleared in", Value: say.Seconds(60 * float64(s.Waiting) / s.PerMinute)})
	}
	return facts
}

func (s *Status) workerTable() (header []string, rows [][]string) {
	gone := 0
	for _, w := range s.Workers {
		if w.order() > 0 {
			if gone++; gone > shownGone {
				break
			}
		}
		job, perFile, snapshot := "-", "-", "-"
		if w.Job != "" {
			job = w.Job
		}
		if w.Done > 0 {
			perFile = say.Seconds(w.TaskSeconds)
		}
		if !w.SnapshotValidUntil.IsZero() {
			snapshot = w.SnapshotValidUntil.Format(time.RFC3339)
		}
		rows = append(rows, []string{
			w.Name, w.State, job, fmt.Sprintf("%d/%d", w.Running, w.Slots), fmt.Sprintf("%.1f/%d", w.Load, w.NodeCores),
			say.Count(w.Done), say.Count(w.Failed), perFile, snapshot,
		})
	}
	return []string{"Worker", "State", "Job", "Running", "Load", "Done", "Failed", "Per file", "Snapshot"}, rows
}

// curves returns the history as columns, with its times in minutes from now.
func (s *Status) curves() (minutes, waiting, running, throughput []float64) {
	for i, sample := range s.History {
		minutes = append(minutes, sample.Time.Sub(s.Time).Minutes())
		waiting, running = append(waiting, float64(sample.Waiting)), append(running, float64(sample.Running))
		if i > 0 {
			throughput = append(throughput, perMinute(s.History[i-1], sample))
		}
	}
	return minutes, waiting, running, throughput
}

// Print writes the status for a terminal.
func (s *Status) Print(out io.Writer) {
	var facts []string
	for _, fact := range s.facts() {
		facts = append(facts, fact.Label+" "+fact.Value)
	}
	fmt.Fprintf(out, "Farm %s, inbox %s\n%s\n\n", say.Printable(s.Dir), say.Printable(s.Inbox), strings.Join(facts, ", "))
	table := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	header, rows := s.workerTable()
	for _, row := range append([][]string{header}, rows...) {
		fmt.Fprintln(table, strings.Join(row, "\t"))
	}
	fmt.Fprintln(table)
	s.printHistory(table)
	_ = table.Flush() // a closed stdout ends the program
	for _, failure := range s.Failures {
		cause, _, _ := strings.Cut(failure.Log, "\ncommand: ")
		fmt.Fprintln(out, "failed:", say.Printable(strings.TrimSpace(cause)))
	}
	for _, warning := range s.Warnings {
		fmt.Fprintln(out, "warning:", say.Printable(warning))
	}
}

func (s *Status) printHistory(table io.Writer) {
	const rows = 6
	if len(s.History) < 2 {
		return
	}
	fmt.Fprintln(table, "When\tWaiting\tRunning\tDone\tFiles a minute")
	last := len(s.History) - 1
	step := (last-1)/rows + 1
	for i := last % step; i <= last; i += step {
		sample, when := s.History[i], "now"
		if i < last {
			when = say.Seconds(s.Time.Sub(sample.Time).Seconds()) + " ago"
		}
		fmt.Fprintf(table, "%s\t%d\t%d\t%d\t%.1f\n", when, sample.Waiting, sample.Running, sample.Done, perMinute(s.History[max(0, i-step)], sample))
	}
	fmt.Fprintln(table)
}

// Page is the status with its charts.
func (s *Status) Page() page.Page {
	summary := []page.HTML{page.Facts(s.facts()...)}
	for _, warning := range s.Warnings {
		summary = append(summary, page.Warning(warning))
	}
	minutes, waiting, running, throughput := s.curves()
	since := page.Axis{Label: "minutes from now"}
	document := page.Page{Title: "Farm " + s.Dir, Subtitle: s.Command + " on " + s.Inbox + ", at " + s.Time.Format(time.RFC3339), Sections: []page.Section{
		{Body: summary},
		{Title: "Over time", Body: []page.HTML{page.Grid(
			page.Chart{Title: "Backlog", X: since, Y: page.Axis{Label: "files", Whole: true}, Series: []page.Series{
				{Name: "waiting", X: minutes, Y: waiting}, {Name: "running", X: minutes, Y: running},
			}}.HTML(),
			page.Chart{Title: "Throughput", X: since, Y: page.Axis{Label: "files a minute"}, Series: []page.Series{
				{Style: page.Filled, X: minutes, Y: throughput},
			}}.HTML(),
		)}},
		{Title: "Workers", Body: []page.HTML{page.Table(s.workerTable())}},
	}}
	if len(s.Failures) > 0 {
		section := page.Section{Title: "Failures"}
		for _, failure := range s.Failures {
			section.Body = append(section.Body, page.Details(failure.Name, page.Pre(failure.Log)))
		}
		document.Sections = append(document.Sections, section)
	}
	return document
}
