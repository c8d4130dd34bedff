package status

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/terasweep/terasweep/internal/command"
	"github.com/terasweep/terasweep/internal/report"
)

// Report returns the page for a run that has ended, with the run's own sections before the engine's.
func (h *History) Report(s Snapshot, warnings, inputs []string, sections []report.Section) (report.Page, error) {
	e, err := h.episode()
	if err != nil {
		return report.Page{}, err
	}
	var head report.Section
	if s.Error != "" && s.Failed == 0 || s.State == Failed {
		head.Body = append(head.Body, report.Warning(s.Error))
	}
	for _, warning := range warnings {
		head.Body = append(head.Body, report.Warning(warning))
	}
	page := report.Page{Title: s.title(), Subtitle: s.headline()}
	page.Sections = slices.Concat([]report.Section{head}, sections, s.failureSection(), []report.Section{
		{Title: "Tasks and time", Body: append([]report.HTML{e.facts(s)}, e.timeSection()...)},
		{Title: "To repeat this run", Body: e.recipeSection(s, inputs)},
	})
	return page, nil
}

func (s Snapshot) title() string {
	absolute, _ := filepath.Abs(s.Dir) // a title can do without
	return strings.TrimSpace("terasweep "+s.Kind) + ": " + filepath.Base(absolute)
}

func (e *episode) facts(s Snapshot) report.HTML {
	coreSeconds := 0.0
	for _, session := range e.sessions {
		coreSeconds += session.Wall * float64(session.threads())
	}
	facts := []report.Fact{
		{Label: "Tasks done", Value: report.Count(s.Done) + " of " + report.Count(s.Total)},
		{Label: "Failed", Value: report.Count(s.Failed)},
		{Label: "Retries", Value: report.Count(e.retries)},
		{Label: "Wall time", Value: report.Seconds(e.wall)},
		{Label: "Core-hours", Value: coreHours(coreSeconds / 3600)},
	}
	if r := e.reads; r.LocalTasks+r.RemoteTasks > 0 {
		facts = append(facts,
			report.Fact{Label: "Tasks that read locally", Value: report.Percent(float64(r.LocalTasks), float64(r.LocalTasks+r.RemoteTasks))},
			report.Fact{Label: "Bytes read locally", Value: report.Percent(float64(r.LocalBytes), float64(r.LocalBytes+r.RemoteBytes))},
			report.Fact{Label: "Staging time", Value: report.Seconds(r.Staging)})
	}
	return report.Facts(facts...)
}

func coreHours(hours float64) string {
	switch {
	case hours < 0.001:
		return "< 0.001"
	case hours < 100:
		return fmt.Sprintf("%.3g", hours)
	}
	return report.Count(int(hours + 0.5))
}

func (e *episode) timeSection() (body []report.HTML) {
	if len(e.sessions) > 1 {
		body = append(body, report.Text(fmt.Sprintf("The work took %d starts. The charts leave out the pauses between them.", len(e.sessions))))
	}
	var rows [][]string
	phases := report.Bars{Title: "Time per phase, mean over ranks", X: report.Axis{Label: "seconds"}, Parts: []string{"compute", "wait", "I/O"}}
	nodes := report.Bars{Title: "CPU time over wall time, per node", X: report.Axis{Label: "busy cores"}}
	cpu, wall := map[string]float64{}, map[string]float64{}
	for _, session := range e.sessions {
		for _, p := range session.Phases {
			if p.Skipped {
				continue
			}
			tasks := ""
			if !p.Lockstep {
				tasks = report.Count(p.Done - p.Reused)
			}
			rows = append(rows, []string{p.Name, tasks, report.Seconds(p.Wall), report.Seconds(p.CPU), report.Percent(p.Wait, p.Wall), report.Bytes(p.SentBytes), report.Bytes(p.PeakBytes)})
			phases.Bars = append(phases.Bars, report.Bar{Name: p.Name, Values: []float64{p.Compute, p.Wait, p.IO}})
			for i, node := range session.Nodes[:min(len(session.Nodes), len(p.NodeCPU))] {
				cpu[node.Name], wall[node.Name] = cpu[node.Name]+p.NodeCPU[i], wall[node.Name]+p.Wall
			}
		}
	}
	for _, node := range e.sessions[len(e.sessions)-1].Nodes {
		nodes.X.Max = max(nodes.X.Max, float64(node.Threads))
		if wall[node.Name] > 0 {
			load := cpu[node.Name] / wall[node.Name]
			nodes.Bars, nodes.X.Max = append(nodes.Bars, report.Bar{Name: node.Name, Values: []float64{load}}), max(nodes.X.Max, load)
		}
	}
	return append(body, e.timeline(), report.Grid(append(e.charts(), phases.HTML(), nodes.HTML())...),
		report.Table([]string{"Phase", "Tasks run", "Wall time", "CPU time", "Waiting", "Sent", "Peak memory of a rank"}, rows))
}

func (e *episode) recipeSection(s Snapshot, inputs []string) []report.HTML {
	const inputsShown = 200
	last := e.sessions[len(e.sessions)-1]
	body := []report.HTML{
		report.Pre(command.Quote("cd", last.Folder) + "\n" + command.Quote(s.Command...)),
		report.Text(fmt.Sprintf("Version %s, on %s with %s and %s.", cmp.Or(last.Version, "unknown"), report.Plural(len(last.Nodes), "node", "nodes"),
			report.Plural(last.ranks(), "rank", "ranks"), report.Plural(last.threads(), "thread", "threads"))),
	}
	if len(inputs) > 0 {
		list := strings.Join(inputs[:min(len(inputs), inputsShown)], "\n")
		if len(inputs) > inputsShown {
			list += "\n... " + RecipePath(s.Dir) + " lists them all"
		}
		body = append(body, report.Details(report.Plural(len(inputs), "input", "inputs"), report.Pre(list)))
	}
	return append(body, report.Text("For the table of tasks:"),
		report.Pre(command.Quote("terasweep", "status", s.Dir, "--csv", "tasks.csv", "--sqlite", "tasks.db")))
}
