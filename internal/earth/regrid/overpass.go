package regrid

import (
	"cmp"
	"errors"
	"math"
	"slices"

	"github.com/terasweep/terasweep/internal/earth/granule"
	"github.com/terasweep/terasweep/internal/earth/tilefile"
	"github.com/terasweep/terasweep/internal/format/array"
	"github.com/terasweep/terasweep/reproject/sinusoidal"
)

// TimeName is the variable that says when each cell was seen.
const TimeName = "observation_time"

func (r Recipe) choosesOverpass() bool { return r.Overpass != granule.Overpass{} }

func (r Recipe) joinsOverpasses() bool {
	return r.Overlap == Average || slices.ContainsFunc(r.Variables, func(v Variable) bool { return v.DailyGiven })
}

func (r Recipe) keepsTime() bool { return r.choosesOverpass() && !r.joinsOverpasses() }

// CheckOverpass reports settings that contradict each other.
func (r Recipe) CheckOverpass() error {
	if r.Overpass.Ranks() && r.joinsOverpasses() {
		return errors.New("nadir and a time take one overpass, so they leave nothing for daily or a mean overlap to join")
	}
	return nil
}

// withSightings gives a granule's strokes their pixels' costs, and adds one for the time. The first stroke leads.
func (c *composition) withSightings(strokes []stroke) ([]stroke, error) {
	if len(strokes) == 0 {
		return nil, nil
	} else if len(strokes) < len(c.Variables) {
		return nil, errors.New("it lacks some of the variables, and a cell takes them all from one overpass; give each its own product or run")
	}
	c.lead = cmp.Or(c.lead, strokes[0].canvas)
	for i, s := range strokes {
		var err error
		if strokes[i].costs, err = s.Costs(c.Overpass, s.step); err != nil {
			return nil, err
		}
	}
	if !c.keepsTime() {
		return strokes, nil
	}
	times := stroke{method: sinusoidal.Nearest, source: strokes[0].source, Field: &granule.Field{
		Image: strokes[0].Image, Layers: []sinusoidal.Values{strokes[0].Times()}, Wide: true,
		Attributes: array.Attributes{array.Text("standard_name", "time"), array.Text("units", "seconds since 1970-01-01")},
	}}
	if c.times == nil {
		c.times = newCanvas(c.grid, Variable{As: TimeName}, times, tilefile.Encoding{Kind: array.Float64}, "")
	}
	times.canvas = c.times
	return append(strokes, times), nil
}

// paintSighting lets the lead's first layer choose each cell's granule, and all else follow it.
func (c *composition) paintSighting(s stroke, layer int, strip *sinusoidal.Strip, sampled []float64, number int32) {
	leads := s.canvas == c.lead && layer == 0
	if !leads && s.canvas.statistic == "" {
		s.canvas.follow(layer, strip, sampled, c.lead, number)
		return
	}
	c.costs = slices.Grow(c.costs[:0], len(sampled))[:len(sampled)]
	s.costs(strip.Pixel, c.costs)
	for i, cost := range c.costs {
		if math.IsNaN(cost) {
			sampled[i] = math.NaN()
		}
	}
	if s.canvas.statistic == "" {
		s.canvas.prefer(strip, sampled, c.costs, number)
		return
	}
	if s.repeat != nil {
		s.repeat.take(layer, strip.Start, c.grid.Cells(), sampled)
	}
	s.canvas.combine(layer, strip, sampled, float32(s.Steps))
	if leads {
		s.canvas.claim(strip, sampled, number)
	}
}

// prefer keeps the valid pixel of least cost.
func (c *canvas) prefer(strip *sinusoidal.Strip, sampled, costs []float64, number int32) {
	// Two granules of one overpass cost the same where they meet, and there the nearer pixel should win.
	const perMetre = 5e-5
	values, best := c.under(0, strip)
	owners := c.ownersUnder(strip)
	for i, v := range sampled {
		if cost := float32(costs[i] + perMetre*strip.Distance(i)); !math.IsNaN(v) && (owners[i] == 0 || cost < best[i]) {
			values[i], best[i], owners[i] = v, cost, number
		}
	}
}

// follow takes the cells that lead has from this granule.
func (c *canvas) follow(layer int, strip *sinusoidal.Strip, sampled []float64, lead *canvas, number int32) {
	values, owners := c.Layers[layer][strip.Start:], lead.ownersUnder(strip)
	for i, v := range sampled {
		if owners[i] == number {
			values[i] = v
		}
	}
}
