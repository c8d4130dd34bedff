package status

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/terasweep/terasweep/internal/page"
	"github.com/terasweep/terasweep/internal/user/command"
	"github.com/terasweep/terasweep/internal/user/say"
)

// Report returns the page for a run that has ended, with the run's own sections before the engine's.
func (h *History) Report(s Snapshot, warnings, inputs []string, sections []page.Section) (page.Page, error) {
	e, err := h.episode()
	if err != nil {
		return page.Page{}, err
	}
	var head page.Section
	if s.Error != "" && s.Failed == 0 || s.State == Failed {
		head.Body = append(head.Body, page.Warning(s.Error))
	}
	for _, warning := range warnings {
		head.Body = append(head.Body, page.Warning(warning))
	}
	document := page.Page{Title: s.title(), Subtitle: s.headline()}
	document.Sections = slices.Concat([]page.Section{head}, sections, s.failureSection(), e.retrySection(), []page.Section{
		{Title: "Tasks and time", Body: append([]page.HTML{e.facts(s)}, e.timeSection(s)...)},
		{Title: "To repeat this run", Body: e.recipeSection(s, inputs)},
	})
	return document, nil
}

func (s Snapshot) title() string {
	absolute, _ := filepath.Abs(s.Dir) // a title can do without
	return strings.TrimSpace("terasweep "+s.Kind) + ": " + filepath.Base(absolute)
}

func (e *episode) facts(s Snapshot) page.HTML {
	coreSeconds := 0.0
	for _, session := range e.sessions {
		coreSeconds += session.Wall * float64(session.threads())
	}
	facts := append(s.doneFacts(), []page.Fact{
		{Label: "Failed", Value: say.Count(s.Failed)},
		{Label: "Retries", Value: say.Count(e.retries)},
		{Label: "Wall time", Value: say.Seconds(e.wall)},
		{Label: "Core-hours", Value: coreHours(coreSeconds / 3600)},
	}...)
	if r := e.reads; r.LocalTasks+r.RemoteTasks > 0 {
		facts = append(facts,
			page.Fact{Label: "Tasks that read locally", Value: say.Percent(float64(r.LocalTasks), float64(r.LocalTasks+r.RemoteTasks))},
			page.Fact{Label: "Bytes read locally", Value: say.Percent(float64(r.LocalBytes), float64(r.LocalBytes+r.RemoteBytes))},
			page.Fact{Label: "Staging time", Value: say.Seconds(r.Staging)})
	}
	return page.Facts(facts...)
}

func coreHours(hours float64) string {
	switch {
	case hours < 0.001:
		return "< 0.001"
	case hours < 100:
		return fmt.Sprintf("%.3g", hours)
	}
	return say.Count(int(hours + 0.5))
}

func (e *episode) retrySection() []page.Section {
	if e.retries == 0 {
		return nil
	}
	section := page.Section{Title: "Failed attempts that were tried again"}
	if e.retries > len(e.retried) {
		section.Body = append(section.Body, page.Text(fmt.Sprintf("These are the last %d of %s.", len(e.retried), say.Count(e.retries))))
	}
	var attempts []page.HTML
	for _, r := range e.retried {
		summary := fmt.Sprintf("%s: %s (run %d, attempt %d, on %s)", r.Name, strings.TrimPrefix(r.Cause, r.Name+": "), r.session, r.Attempts, r.Node)
		attempts = append(attempts, page.Details(summary, r.output()))
	}
	section.Body = append(section.Body, page.Scroll(attempts...))
	return []page.Section{section}
}

func (e *episode) runTable(latest Snapshot) page.HTML {
	var rows [][]string
	for _, s := range e.sessions {
		state := s.State
		if s.Started.Equal(latest.Started) { // its end is not yet in the journal
			state = latest.State
		}
		rows = append(rows, []string{say.Count(s.number), s.Started.Local().Format(time.DateTime), string(state), say.Seconds(s.Wall),
			say.Count(s.ranks()), say.Count(s.succeeded), say.Count(s.failed)})
	}
	return page.Table([]string{"Run", "Started", "Ended as", "Wall time", "Ranks", "Tasks done", "Failed attempts"}, rows)
}

// addTimes adds a phase to the bar of its name.
func addTimes(bars []page.Bar, p Phase) []page.Bar {
	i := slices.IndexFunc(bars, func(bar page.Bar) bool { return bar.Name == p.Name })
	if i < 0 {
		i, bars = len(bars), append(bars, page.Bar{Name: p.Name, Values: make([]float64, 3)})
	}
	for part, seconds := range []float64{p.Compute, p.Wait, p.IO} {
		bars[i].Values[part] += seconds
	}
	return bars
}

func (e *episode) timeSection(s Snapshot) (body []page.HTML) {
	if len(e.sessions) > 1 {
		body = append(body, page.Text(fmt.Sprintf("The work took %d starts. The retries, times and charts cover them all, without the pauses between them.",
			len(e.sessions))), e.runTable(s))
	}
	var rows [][]string
	phases := page.Bars{Title: "Time per phase, mean over ranks", X: page.Axis{Label: "seconds"}, Parts: []string{"compute", "wait", "I/O"}}
	nodes := page.Bars{Title: "CPU time over wall time, per node", X: page.Axis{Label: "busy cores"}}
	cpu, wall := map[string]float64{}, map[string]float64{}
	for _, session := range e.sessions {
		for _, p := range session.Phases {
			if p.Skipped {
				continue
			}
			tasks := ""
			if !p.Lockstep {
				tasks = say.Count(p.Done - p.Reused)
			}
			rows = append(rows, []string{say.Count(session.number), p.Name, tasks, say.Seconds(p.Wall), say.Seconds(p.CPU), say.Percent(p.Wait, p.Wall), say.Bytes(p.SentBytes), say.Bytes(p.PeakBytes)})
			phases.Bars = addTimes(phases.Bars, p)
			for i, node := range session.Nodes[:min(len(session.Nodes), len(p.NodeCPU))] {
				cpu[node.Name], wall[node.Name] = cpu[node.Name]+p.NodeCPU[i], wall[node.Name]+p.Wall
			}
		}
	}
	for _, node := range e.sessions[len(e.sessions)-1].Nodes {
		nodes.X.Max = max(nodes.X.Max, float64(node.Threads))
		if wall[node.Name] > 0 {
			load := cpu[node.Name] / wall[node.Name]
			nodes.Bars, nodes.X.Max = append(nodes.Bars, page.Bar{Name: node.Name, Values: []float64{load}}), max(nodes.X.Max, load)
		}
	}
	return append(body, e.timeline(), page.Grid(append(e.charts(), phases.HTML(), nodes.HTML())...),
		page.Table([]string{"Run", "Phase", "Tasks done", "Wall time", "CPU time", "Waiting", "Sent", "Peak memory of a rank"}, rows))
}

func (e *episode) recipeSection(s Snapshot, inputs []string) []page.HTML {
	const inputsShown = 200
	last := e.sessions[len(e.sessions)-1]
	body := []page.HTML{
		page.Pre(command.Quote("cd", last.Folder) + "\n" + command.Quote(s.Command...)),
		page.Text(fmt.Sprintf("Version %s, on %s with %s and %s.", cmp.Or(last.Version, "unknown"), say.Plural(len(last.Nodes), "node", "nodes"),
			say.Plural(last.ranks(), "rank", "ranks"), say.Plural(last.threads(), "thread", "threads"))),
	}
	if len(inputs) > 0 {
		list := strings.Join(inputs[:min(len(inputs), inputsShown)], "\n")
		if len(inputs) > inputsShown {
			list += "\n... " + RecipePath(s.Dir) + " lists them all"
		}
		body = append(body, page.Details(say.Plural(len(inputs), "input", "inputs"), page.Pre(list)))
	}
	return append(body, page.Text("For the table of tasks:"),
		page.Pre(command.Quote("terasweep", "status", s.Dir, "--csv", "tasks.csv", "--sqlite", "tasks.db")))
}
