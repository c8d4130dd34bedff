package status

import (
	"fmt"
	"slices"

	"github.com/terasweep/terasweep/internal/page"
	"github.com/terasweep/terasweep/internal/user/say"
)

const (
	timeBins = 270
	// With more attempts than this, the timeline shows how busy each rank was and not each task.
	mostSpans = 2000
	// More ranks than this share lanes.
	mostLanes = 64
)

// An episode is the latest session that did work, and those cut short before it. Its clock leaves
// out the pauses between them.
type episode struct {
	sessions []*SessionIndex
	wall     float64
	ranks    int
	phases   []string // in order of first appearance, for their colours

	reads             Reads
	attempts, retries int
	spans             [][]page.Span       // by lane, up to mostSpans
	busy              [][timeBins]float64 // task-seconds by lane
	phaseAt           [timeBins]int
	finished          [timeBins]float64
}

func (h *History) episode() (*episode, error) {
	index := Index{sessionsOnly: true}
	if err := h.Scan(index.Visit); err != nil {
		return nil, err
	}
	index.session()
	last := len(index.Sessions) - 1
	for last > 0 && !index.Sessions[last].Worked {
		last--
	}
	first := last
	for first > 0 && !index.Sessions[first-1].State.Finished() {
		first--
	}
	e := &episode{sessions: index.Sessions[first : last+1], ranks: 1}
	starts := map[*SessionIndex]float64{}
	for _, s := range e.sessions {
		starts[s] = e.wall
		e.wall += max(s.Wall, 1e-3)
		e.ranks = max(e.ranks, s.ranks())
	}
	lanes := min(e.ranks, mostLanes)
	e.spans, e.busy = make([][]page.Span, lanes), make([][timeBins]float64, lanes)
	return e, h.Scan(func(offset int64, data []byte) error {
		session := index.SessionAt(offset)
		if start, included := starts[session]; included {
			e.add(start, session, Decode(data))
		}
		return nil
	})
}

func (s *Session) ranks() (n int) {
	for _, node := range s.Nodes {
		n += len(node.Ranks)
	}
	return n
}

func (s *Session) threads() (n int) {
	for _, node := range s.Nodes {
		n += node.Threads
	}
	return n
}

func (e *episode) add(start float64, session *SessionIndex, record Record) {
	switch r := record.(type) {
	case *Phase:
		if r.Lockstep && !r.Skipped {
			for rank := range session.ranks() {
				e.addSpan(rank, r.Name, page.Span{From: start + r.Start, To: start + r.Start + r.Wall, Label: r.Name},
					float64(session.threads())/float64(session.ranks()))
			}
		}
	case *Attempt:
		if r.Token == 0 { // a step, or a task that never started
			return
		}
		span := page.Span{From: start + r.Start.Seconds(), To: start + (r.Start + r.Wall).Seconds()}
		if e.attempts++; e.attempts <= mostSpans {
			span.Label = r.Name + ", " + say.Seconds(r.Wall.Seconds())
		}
		if r.Ending != Succeeded {
			span.Color = page.Red
		}
		if r.Ending == Retried {
			e.retries++
		} else {
			e.finished[e.bin(span.To)]++
		}
		e.reads.Count(r)
		e.addSpan(r.Rank, r.Phase, span, 1)
	}
}

func (e *episode) bin(t float64) int { return min(max(int(t/e.wall*timeBins), 0), timeBins-1) }

func (e *episode) addSpan(rank int, phase string, span page.Span, threads float64) {
	number := slices.Index(e.phases, phase)
	if number < 0 {
		number, e.phases = len(e.phases), append(e.phases, phase)
	}
	if span.Color == "" {
		span.Color = page.Color(number)
	}
	lane := min(rank, e.ranks-1) * len(e.spans) / e.ranks
	if e.attempts <= mostSpans {
		e.spans[lane] = append(e.spans[lane], span)
	}
	width := e.wall / timeBins
	for bin := e.bin(span.From); bin <= e.bin(span.To); bin++ {
		e.busy[lane][bin] += threads * max(0, min(span.To, float64(bin+1)*width)-max(span.From, float64(bin)*width))
		e.phaseAt[bin] = number
	}
}

func (e *episode) timeAxis() page.Axis { return page.Axis{Label: "seconds", Max: e.wall} }

func (e *episode) timeline() page.HTML {
	t := page.Timeline{Title: "Tasks on each rank", X: e.timeAxis()}
	if e.attempts > mostSpans {
		t.Title = "How busy each rank was"
	}
	last := e.sessions[len(e.sessions)-1]
	for lane, spans := range e.spans {
		rank := (lane*e.ranks + len(e.spans) - 1) / len(e.spans)
		if e.attempts > mostSpans {
			spans = e.load(lane)
		}
		t.Lanes = append(t.Lanes, page.Lane{Name: fmt.Sprintf("%s rank %d", last.NodeOf(rank), rank), Spans: spans})
	}
	for i, phase := range e.phases {
		t.Legend = append(t.Legend, page.Key{Name: phase, Color: page.Color(i)})
	}
	if e.attempts <= mostSpans && slices.ContainsFunc(slices.Concat(e.spans...), func(s page.Span) bool { return s.Color == page.Red }) {
		t.Legend = append(t.Legend, page.Key{Name: "failed attempt", Color: page.Red})
	}
	return t.HTML()
}

// load returns spans whose height is how busy the lane was.
func (e *episode) load(lane int) (spans []page.Span) {
	const levels = 10
	width := e.wall / timeBins
	capacity := width * float64(max(1, e.sessions[len(e.sessions)-1].threads())) / float64(len(e.spans))
	for bin, busy := range e.busy[lane] {
		if busy <= 0 {
			continue
		}
		fill := max(1, float64(int(min(1, busy/capacity)*levels+0.5))) / levels
		span := page.Span{From: float64(bin) * width, To: float64(bin+1) * width, Color: page.Color(e.phaseAt[bin]), Fill: fill, Label: say.Percent(fill, 1)}
		if last := len(spans) - 1; last >= 0 && spans[last].To == span.From && spans[last].Fill == fill && spans[last].Color == span.Color {
			spans[last].To = span.To
		} else {
			spans = append(spans, span)
		}
	}
	return spans
}

func (e *episode) charts() []page.HTML {
	width := e.wall / timeBins
	edges, running, finished := make([]float64, timeBins+1), make([]float64, timeBins), make([]float64, timeBins+1)
	for bin := range timeBins {
		edges[bin+1], finished[bin+1] = float64(bin+1)*width, finished[bin]+e.finished[bin]
		for lane := range e.busy {
			running[bin] += e.busy[lane][bin] / width
		}
	}
	return []page.HTML{
		page.Chart{Title: "Running tasks", X: e.timeAxis(), Series: []page.Series{{Style: page.Filled, X: edges, Y: running}}}.HTML(),
		page.Chart{Title: "Finished tasks", X: e.timeAxis(), Series: []page.Series{{X: edges, Y: finished}}}.HTML(),
	}
}
