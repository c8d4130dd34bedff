package regrid

import (
	"fmt"
	"maps"
	"math"
	"slices"

	"github.com/terasweep/terasweep/internal/earth/calendar"
	"github.com/terasweep/terasweep/internal/earth/granule"
)

// A holding is what one granule has of a variable on a day.
type holding struct {
	number int // of the granule, from 1
	steps  []granule.Step
	traits
}

type traits struct {
	daily                       granule.Daily
	place                       granule.Place
	minute                      int // of the day, at which a MODIS swath starts; otherwise -1
	timed, running, categorical bool
	anonymous                   bool
}

// A schedule says which time steps of which granules make a variable's day.
type schedule struct {
	statistic granule.Daily   // joins the shares; if "", one of them is chosen for each cell
	shares    map[int][]share // by granule
	needed    int             // the steps that a cell must have, for a sum
	gap       string          // what the day lacks; if it is a sum, there are no shares
}

// A share is steps of one granule that are reduced together.
type share struct {
	steps []granule.Step
	// repeat is set if other granules have the same times. Each cell takes them from the first with a value.
	repeat *repeat
}

type repeat struct {
	left  int      // shares that are still to be painted
	taken [][]bool // by layer and cell
}

func newSchedule(v Variable, overlap Overlap, day calendar.Day, held []holding) (schedule, error) {
	s := schedule{shares: map[int][]share{}}
	if len(held) == 0 {
		return s, nil
	}
	series := isSeries(held)
	switch first := held[0]; {
	case first.categorical:
	case series || v.DailyGiven:
		s.statistic = first.daily
	case overlap == Average:
		s.statistic = granule.Mean
	}
	timed := series && !slices.ContainsFunc(held, func(h holding) bool { return !h.timed })
	switch {
	case s.statistic != "" && timed:
		return s, s.byTime(v.Name(), day, held)
	case s.statistic != "" && v.DailyGiven:
		s.byPass(held)
	default:
		for _, h := range held {
			s.shares[h.number] = []share{{steps: h.steps}}
		}
	}
	return s, nil
}

// isSeries reports whether the granules are times of a grid, and not the overpasses of a satellite.
func isSeries(held []holding) bool {
	for i, h := range held {
		again := h.place.Digest != 0 && slices.ContainsFunc(held[:i], func(o holding) bool { return o.place == h.place })
		if again || h.place.LatLon || h.timed && (len(h.steps) > 1 || h.steps[0].Seconds > 0 || h.running) {
			return true
		}
	}
	return false
}

// byTime counts each time once, however many granules have it.
func (s *schedule) byTime(name string, day calendar.Day, held []holding) error {
	running := slices.ContainsFunc(held, func(h holding) bool { return h.running })
	holders, distinct := map[calendar.Instant][]int{}, map[calendar.Instant]granule.Step{}
	for i, h := range held {
		held[i].steps = nil
		for _, step := range h.steps {
			if running {
				step.Seconds = int64(step.At - day.Start())
			}
			// A running amount's last step holds the whole day.
			if running && step.Seconds != calendar.SecondsPerDay || slices.Contains(holders[step.At], h.number) {
				continue
			}
			holders[step.At] = append(holders[step.At], h.number)
			distinct[step.At] = step
			held[i].steps = append(held[i].steps, step)
		}
	}
	seconds := covered(slices.Collect(maps.Values(distinct)))
	if seconds < calendar.SecondsPerDay-60 {
		s.gap = fmt.Sprintf("the %s of %s has only %.3g of the day's 24 hours", s.statistic, name, float64(seconds)/3600)
	}
	if s.statistic == granule.Sum {
		s.needed = len(distinct)
		switch {
		case running && len(distinct) == 0:
			s.gap = fmt.Sprintf("the sum of %s needs the step at 00:00 on %s", name, day+1)
		case len(distinct) > 1 && seconds > calendar.SecondsPerDay*3/2:
			return fmt.Errorf("the steps of %s on %s overlap, and add up to %d hours; give files of one kind", name, day, seconds/3600)
		}
		if s.gap != "" {
			return nil
		}
	}
	repeats := map[string]*repeat{}
	for _, h := range held {
		places := map[string]int{}
		for _, step := range h.steps {
			key := fmt.Sprint(holders[step.At])
			if n := len(holders[step.At]); n > 1 && repeats[key] == nil {
				repeats[key] = &repeat{left: n}
			}
			if _, ok := places[key]; !ok {
				places[key] = len(s.shares[h.number])
				s.shares[h.number] = append(s.shares[h.number], share{repeat: repeats[key]})
			}
			mine := &s.shares[h.number][places[key]]
			mine.steps = append(mine.steps, step)
		}
	}
	return nil
}

// covered is how many seconds some steps stand for. Where the files do not tell, steps last until the next.
func covered(steps []granule.Step) (seconds int64) {
	// The bounds of a daily sum may be its first and last stamp.
	if len(steps) == 1 && (steps[0].Seconds == 0 || steps[0].Seconds >= 18*3600) {
		return calendar.SecondsPerDay
	}
	gap := granule.ShortestGap(steps)
	for _, step := range steps {
		if seconds += step.Seconds; step.Seconds == 0 {
			seconds += gap
		}
	}
	return seconds
}

// byPass counts an overpass once, though its successive granules both reach the cells at their seam.
func (s *schedule) byPass(held []holding) {
	const granuleMinutes = 6
	var pass *repeat
	for i, h := range held {
		if i == 0 || h.minute < 0 || held[i-1].minute < 0 || h.minute-held[i-1].minute > granuleMinutes {
			pass = &repeat{}
		}
		pass.left++
		s.shares[h.number] = []share{{h.steps, pass}}
	}
}

// take empties the cells from start on that an earlier share has given a value.
func (r *repeat) take(layer, start, cells int, sampled []float64) {
	for len(r.taken) <= layer {
		r.taken = append(r.taken, make([]bool, cells))
	}
	taken := r.taken[layer][start:]
	for i, v := range sampled {
		if taken[i] {
			sampled[i] = math.NaN()
		} else {
			taken[i] = !math.IsNaN(v)
		}
	}
}

func (r *repeat) release() {
	if r.left--; r.left == 0 {
		r.taken = nil
	}
}
