package scale

import (
	"fmt"
	"io"
	"math"
	"slices"
	"strings"
	"text/tabwriter"

	"github.com/terasweep/terasweep/internal/page"
	"github.com/terasweep/terasweep/internal/user/say"
)

// worthwhile is the lowest efficiency at which a count of ranks is recommended.
const worthwhile = 0.7

// summary is the table of totals, for people.
func (c curve) summary() (header []string, rows [][]string) {
	header = []string{"Ranks", "Time", "Speed-up", "Efficiency", "Core-hours", "Notes"}
	for _, p := range c.points {
		rows = append(rows, []string{say.Count(p.Ranks), fmt.Sprintf("%.2f s", p.Wall), times(c.totalSpeedUp(p)),
			say.Percent(c.efficiency(p), 1), fmt.Sprintf("%.3g", p.coreHours()), p.notes()})
	}
	return header, rows
}

func times(ratio float64) string {
	if math.IsNaN(ratio) {
		return "-"
	}
	return fmt.Sprintf("%.2fx", ratio)
}

func (p point) notes() string {
	var notes []string
	add := func(applies bool, note string) {
		if applies {
			notes = append(notes, note)
		}
	}
	add(p.Size != "", "size "+p.Size)
	add(p.crowded, "oversubscribed")
	add(p.Queued, "batch job on "+p.Host)
	add(p.Partial, "some tasks failed")
	add(p.runs > 1, fmt.Sprintf("slowest of %d: %.2f s", p.runs, p.slowest))
	return strings.Join(notes, "; ")
}

func (c curve) print(w io.Writer) {
	header, rows := c.summary()
	columns := tabwriter.NewWriter(w, 0, 0, 2, ' ', tabwriter.AlignRight)
	for _, row := range append([][]string{header}, rows...) {
		last := len(row) - 1
		fmt.Fprintf(columns, "%s\t  %s\n", strings.Join(row[:last], "\t"), row[last])
	}
	_ = columns.Flush()
}

// sections is the report. pending has a line for each run that is still to come from the queue.
func (c curve) sections(pending []string) []page.Section {
	overview := page.Section{Title: "Strong scaling"}
	if c.weak {
		overview.Title = "Weak scaling"
	}
	if len(pending) > 0 {
		overview.Body = append(overview.Body, page.Warning("Still to run:\n"+strings.Join(pending, "\n")))
	}
	if len(c.points) == 0 {
		return []page.Section{overview}
	}
	var charts, links []page.HTML
	for _, plot := range c.plots() {
		charts, links = append(charts, plot.chart.HTML()), append(links, " · ", page.Link(plot.file, plot.file))
	}
	overview.Body = slices.Concat([]page.HTML{c.facts()}, overview.Body, c.caveats(), []page.HTML{
		page.Grid(charts...), page.Table(c.summary()),
		page.Markup("<p>%s · %s%s</p>", page.Link(totalsName, totalsName), page.Link(phasesName, phasesName), page.Join(links...)),
	})
	if len(c.phaseNames()) == 0 {
		return []page.Section{overview}
	}
	return []page.Section{overview, {Title: "Scaling of each phase", Body: []page.HTML{c.phaseTable()}}}
}

func (c curve) facts() page.HTML {
	best := c.points[0]
	for _, p := range c.points {
		if !p.crowded && c.efficiency(p) >= worthwhile {
			best = p
		}
	}
	return page.Facts(
		page.Fact{Label: fmt.Sprintf("Most ranks at %.0f%% efficiency or more", 100*worthwhile), Value: say.Count(best.Ranks)},
		page.Fact{Label: "Speed-up there", Value: times(c.totalSpeedUp(best))},
		page.Fact{Label: "Time there", Value: say.Seconds(best.Wall)},
		page.Fact{Label: "Threads per rank", Value: say.Count(best.Threads)},
	)
}

func (c curve) caveats() (caveats []page.HTML) {
	some := func(is func(point) bool) bool { return slices.ContainsFunc(c.points, is) }
	if some(func(p point) bool { return p.crowded }) {
		caveats = append(caveats, page.Warning("Runs marked oversubscribed had "+crowdedNote+". They show that the command works, not how it scales."))
	}
	if some(func(p point) bool { return p.Queued != c.points[0].Queued }) {
		caveats = append(caveats, page.Warning("Some runs were on this machine and some in batch jobs. If the two differ in speed, use --cores 0 to queue them all."))
	}
	return caveats
}

func (c curve) phaseTable() page.HTML {
	var rows [][]string
	for _, name := range c.phaseNames() {
		for i, p := range c.points {
			ph, speedUp := p.phase(name), c.phaseSpeedUp(p, name)
			row := []string{"", say.Count(p.Ranks), say.Seconds(ph.Wall), times(speedUp),
				say.Seconds(ph.Compute), say.Seconds(ph.Wait), say.Seconds(ph.IO), ""}
			if i == 0 {
				row[0] = name
			}
			if p.crowded {
				row[len(row)-1] = "oversubscribed"
			}
			rows = append(rows, row)
		}
	}
	return page.Table([]string{"Phase", "Ranks", "Time", "Speed-up", "Compute", "Wait", "I/O", ""}, rows)
}
