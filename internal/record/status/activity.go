package status

import (
	"cmp"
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
	// The latest of the failed attempts that were tried again are listed.
	mostRetries = 100
	runColor    = "#59616e"
)

// An episode is all the sessions that did work. Its clock leaves out the pauses between them.
type episode struct {
	sessions []*sessionWork
	wall     float64
	ranks    int
	phases   []string // in order of first appearance, for their colours

	reads             Reads
	attempts, retries int
	spans             [][]page.Span       // by lane, up to mostSpans
	busy              [][timeBins]float64 // task-seconds by lane
	failedAt          [][timeBins]int     // failed attempts by lane, where they ended
	retried           []retry
	phaseAt           [timeBins]int
	finished          [timeBins]float64
}

// sessionWork is a session's part of an episode.
type sessionWork struct {
	*SessionIndex
	number            int // from 1
	start             float64
	succeeded, failed int // attempts
}

// A retry is a failed attempt that was not the task's last.
type retry struct {
	Failure
	session int
}

func (h *History) episode() (*episode, error) {
	index := Index{sessionsOnly: true}
	if err := h.Scan(index.Visit); err != nil {
		return nil, err
	}
	last := index.session()
	worked := slices.DeleteFunc(slices.Clone(index.Sessions), func(s *SessionIndex) bool { return !s.Worked })
	if len(worked) == 0 {
		worked = append(worked, last)
	}
	e := &episode{ranks: 1}
	included := map[*SessionIndex]*sessionWork{}
	for i, s := range worked {
		included[s] = &sessionWork{SessionIndex: s, number: i + 1, start: e.wall}
		e.sessions = append(e.sessions, included[s])
		e.wall += max(s.Wall, 1e-3)
		e.ranks = max(e.ranks, s.ranks())
	}
	lanes := min(e.ranks, mostLanes)
	e.spans, e.busy, e.failedAt = make([][]page.Span, lanes), make([][timeBins]float64, lanes), make([][timeBins]int, lanes)
	return e, h.Scan(func(offset int64, data []byte) error {
		if session := included[index.SessionAt(offset)]; session != nil {
			e.add(session, Decode(data))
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

func (e *episode) add(session *sessionWork, record Record) {
	start := session.start
	switch r := record.(type) {
	case *Phase:
		if r.Lockstep && !r.Skipped {
			for rank := range session.ranks() {
				e.addSpan(rank, r.Name, page.Span{From: start + r.Start, To: start + r.Start + r.Wall, Label: r.Name, Fill: 1},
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
		if r.Ending == Succeeded {
			session.succeeded++
			e.finished[e.bin(span.To)]++
		} else {
			session.failed++
			span.Color, span.Label = page.Red, span.Label+", failed"
			e.failedAt[e.lane(r.Rank)][e.bin(span.To)]++
		}
		if r.Ending == Retried {
			e.retries++
			e.retried = append(e.retried[max(0, len(e.retried)+1-mostRetries):], retry{r.Failure(session.NodeOf(r.Rank)), session.number})
		}
		e.reads.Count(r)
		e.addSpan(r.Rank, r.Phase, span, 1)
	}
}

func (e *episode) bin(t float64) int { return min(max(int(t/e.wall*timeBins), 0), timeBins-1) }

func (e *episode) lane(rank int) int { return min(rank, e.ranks-1) * len(e.spans) / e.ranks }

func (e *episode) addSpan(rank int, phase string, span page.Span, threads float64) {
	number := slices.Index(e.phases, phase)
	if number < 0 {
		number, e.phases = len(e.phases), append(e.phases, phase)
	}
	if span.Color == "" {
		span.Color = page.Color(number)
	}
	lane := e.lane(rank)
	if e.showsTasks() {
		e.spans[lane] = append(e.spans[lane], span)
	}
	width := e.wall / timeBins
	for bin := e.bin(span.From); bin <= e.bin(span.To); bin++ {
		e.busy[lane][bin] += threads * max(0, min(span.To, float64(bin+1)*width)-max(span.From, float64(bin)*width))
		e.phaseAt[bin] = number
	}
}

func (e *episode) timeAxis() page.Axis { return page.Axis{Label: "seconds", Max: e.wall} }

func (e *episode) showsTasks() bool { return e.attempts <= mostSpans && e.ranks <= mostLanes }

func (e *episode) timeline() page.HTML {
	t := page.Timeline{Title: "Tasks on each rank", X: e.timeAxis()}
	if !e.showsTasks() {
		t.Title = "How busy each rank was"
	}
	if len(e.sessions) > 1 {
		t.Lanes = append(t.Lanes, e.runLane())
	}
	widest := slices.MaxFunc(e.sessions, func(a, b *sessionWork) int { return cmp.Or(a.ranks()-b.ranks(), a.number-b.number) })
	for lane, spans := range e.spans {
		rank := (lane*e.ranks + len(e.spans) - 1) / len(e.spans)
		if e.showsTasks() {
			spreadOut(spans)
		} else {
			spans = append(e.load(lane), e.failureMarks(lane)...)
		}
		t.Lanes = append(t.Lanes, page.Lane{Name: fmt.Sprintf("%s rank %d", widest.NodeOf(rank), rank), Spans: spans})
	}
	for i, phase := range e.phases {
		t.Legend = append(t.Legend, page.Key{Name: phase, Color: page.Color(i)})
	}
	if slices.ContainsFunc(e.sessions, func(s *sessionWork) bool { return s.failed > 0 }) {
		t.Legend = append(t.Legend, page.Key{Name: "failed attempt", Color: page.Red})
	}
	return t.HTML()
}

// runLane has a bar for each session, by turns high and low.
func (e *episode) runLane() page.Lane {
	lane := page.Lane{Name: "runs"}
	for _, s := range e.sessions {
		lane.Spans = append(lane.Spans, page.Span{From: s.start, To: s.start + s.Wall, Color: runColor,
			Label: fmt.Sprint("run ", s.number), Fill: 0.25, Base: 0.25 + 0.25*float64(s.number%2)})
	}
	return lane
}

// spreadOut gives tasks that ran at the same time rows of their own, so that none hides another.
// Spans that have a height already keep it.
func spreadOut(spans []page.Span) {
	slices.SortStableFunc(spans, func(a, b page.Span) int { return cmp.Compare(a.From, b.From) })
	var freeFrom []float64 // by row
	rows := map[int]int{}  // by span
	for i, span := range spans {
		if span.Fill > 0 {
			continue
		}
		row := slices.IndexFunc(freeFrom, func(t float64) bool { return t <= span.From })
		if row < 0 {
			row, freeFrom = len(freeFrom), append(freeFrom, 0)
		}
		rows[i], freeFrom[row] = row, span.To
	}
	for i, row := range rows {
		spans[i].Fill, spans[i].Base = 0.9/float64(len(freeFrom)), float64(row)/float64(len(freeFrom))
	}
}

func (e *episode) failureMarks(lane int) (spans []page.Span) {
	width := e.wall / timeBins
	for bin, count := range e.failedAt[lane] {
		if count > 0 {
			spans = append(spans, page.Span{From: float64(bin) * width, To: float64(bin+1) * width, Color: page.Red,
				Fill: 0.3, Label: say.Plural(count, "failed attempt", "failed attempts")})
		}
	}
	return spans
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
	tasks := page.Axis{Label: "tasks", Whole: true}
	return []page.HTML{
		page.Chart{Title: "Running tasks", X: e.timeAxis(), Y: tasks, Series: []page.Series{{Style: page.Filled, X: edges, Y: running}}}.HTML(),
		page.Chart{Title: "Finished tasks", X: e.timeAxis(), Y: tasks, Series: []page.Series{{X: edges, Y: finished}}}.HTML(),
	}
}
