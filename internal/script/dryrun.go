package script

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strconv"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/terasweep/terasweep/internal/script/shell"
	"github.com/terasweep/terasweep/internal/user/say"
)

// maxPlannedCalls ends a dry run of a loop that only a real result would end.
const maxPlannedCalls = 2_000_000

var errEndless = errors.New("the plan is cut short here, perhaps in a loop that waits for a command's result")

// A plan is the graph of a script's commands, grouped by line.
type plan struct {
	rows    map[rowKey]*row
	vertex  map[*task]*vertex
	widths  map[int]int // by depth
	deepest *vertex
	barrier *vertex // that all later commands wait for
	tally   Tally
	blind   bool // a command that is not understood may have made any file
}

type rowKey struct {
	line    int
	program string
}

type row struct {
	rowKey
	count int
	needs map[int]bool // lines
	why   string       // it makes the script wait
	waits int
}

type vertex struct {
	row    *row
	depth  int
	before *vertex // on the longest path to it
}

func (v *vertex) level() int {
	if v == nil {
		return 0
	}
	return v.depth
}

func (p *plan) rowOf(line int, program string) *row {
	key := rowKey{line, program}
	if p.rows[key] == nil {
		p.rows[key] = &row{rowKey: key, needs: map[int]bool{}}
	}
	return p.rows[key]
}

func (p *plan) add(r *row, before *vertex) *vertex {
	v := &vertex{r, before.level() + 1, before}
	r.count++
	if p.widths[v.depth]++; v.depth > p.deepest.level() {
		p.deepest = v
	}
	return v
}

func (p *plan) addTask(t *task) {
	program := "(download)"
	if len(t.spec.Stages) > 0 {
		program = t.spec.Stages[0].Args[0]
	}
	r, before := p.rowOf(t.line, program), p.barrier
	for _, s := range t.sources {
		if s.version != nil && s.version.maker != nil {
			maker := p.vertex[s.version.maker]
			if r.needs[maker.row.line] = true; maker.depth > before.level() {
				before = maker
			}
		}
	}
	p.vertex[t] = p.add(r, before)
	p.tally.Parallel++
	p.tally.count(t.sources)
}

func (p *plan) addWait(line int, why string) {
	if p.barrier != p.deepest {
		r := p.rowOf(line, "")
		r.why, p.barrier = why, p.deepest
		r.waits++
	}
}

func (p *plan) addInOrder(c shell.Command, why string) {
	r := p.rowOf(c.Line, c.Args[0])
	r.why, p.barrier, p.blind = why, p.add(r, p.deepest), true
	r.waits++
	p.tally.InOrder++
}

func (p *plan) check(calls int) error {
	if calls > maxPlannedCalls {
		return errEndless
	}
	return nil
}

// dryRun interprets the script as if every command succeeded in silence, and prints its graph.
func (h *host) dryRun() error {
	if h.script.NeedsBash != nil {
		return say.Plan{Details: fmt.Sprintf("%v, so bash would run the whole script, in order.\n", h.script.NeedsBash)}.Print(h.Plan)
	}
	h.plan, h.state = &plan{rows: map[rowKey]*row{}, vertex: map[*task]*vertex{}, widths: map[int]int{}}, newState()
	h.sinks, h.nextSink = map[shell.Sink]*sink{}, shell.FirstSink
	status, err := h.script.Run(h.ctx, h, h.shell)
	if h.ctx.Err() != nil {
		return err
	}
	var details strings.Builder
	h.plan.print(&details, h.File)
	results := 0
	for _, path := range h.ahead.paths() {
		if kind := h.ahead.get(path).kind; kind == made || kind == written {
			results++
		}
	}
	fmt.Fprintf(&details, "Analysis: %.3f s.\n", time.Since(h.shell.Start).Seconds())
	if err != nil {
		fmt.Fprintf(&details, "Note: %v.\n", err)
	} else if status != 0 {
		fmt.Fprintf(&details, "Note: the script would end with status %d.\n", status)
	}
	return say.Plan{Makes: say.Plural(results, "file", "files"), Reads: say.Bytes(h.plan.tally.InputBytes), Details: details.String()}.Print(h.Plan)
}

func (p *plan) print(out io.Writer, file string) {
	rows := slices.SortedFunc(maps.Values(p.rows), func(a, b *row) int { return cmp.Or(a.line-b.line, cmp.Compare(a.program, b.program)) })
	table := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "line\tcommand\ttimes\twaits for")
	for _, r := range rows {
		var needs []string
		for _, line := range slices.Sorted(maps.Keys(r.needs)) {
			needs = append(needs, "line "+strconv.Itoa(line))
		}
		if r.why != "" {
			needs = []string{"all before it"}
		}
		if r.count > 0 {
			fmt.Fprintf(table, "%d\t%s\t%s\t%s\n", r.line, r.program, say.Count(r.count), cmp.Or(strings.Join(needs, ", "), "nothing"))
		}
	}
	table.Flush()
	width := slices.Max(append(slices.Collect(maps.Values(p.widths)), 0))
	fmt.Fprintf(out, "\nCommands: %s, of which %s in order.\n", say.Count(p.tally.Parallel+p.tally.InOrder), say.Count(p.tally.InOrder))
	fmt.Fprintf(out, "Width: %s at once.\n", say.Plural(width, "command", "commands"))
	onPath := map[*row]int{}
	for v := p.deepest; v != nil; v = v.before {
		onPath[v.row]++
	}
	var steps, serial []string
	for _, r := range rows {
		if n := onPath[r]; n > 0 {
			steps = append(steps, fmt.Sprintf("line %d (%s %s)", r.line, say.Count(n), r.program))
		}
		if r.why != "" {
			serial = append(serial, fmt.Sprintf("%s: line %d makes the script serial %s: %s.\n", file, r.line, say.Plural(r.waits, "time", "times"), r.why))
		} else if onPath[r] > 2 && onPath[r] > r.count/2 && len(r.needs) > 0 && slices.Max(slices.Collect(maps.Keys(r.needs))) >= r.line {
			serial = append(serial, fmt.Sprintf("%s: line %d is serial: each run reads what the one before led to.\n", file, r.line))
		}
	}
	fmt.Fprintf(out, "Critical path: %s%s.\n", say.Plural(p.deepest.level(), "command", "commands"), strings.Join(append([]string{""}, steps...), ", "))
	fmt.Fprint(out, strings.Join(serial, ""))
	if p.blind {
		fmt.Fprintln(out, `To run a command in parallel, put "# terasweep: reads FILE... writes FILE..." above it.`)
	}
	if p.barrier != nil {
		fmt.Fprintln(out, "The plan assumes that commands succeed and print nothing.")
	}
}
