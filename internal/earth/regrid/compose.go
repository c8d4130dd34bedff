package regrid

import (
	"cmp"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/terasweep/terasweep/internal/earth/calendar"
	"github.com/terasweep/terasweep/internal/earth/granule"
	"github.com/terasweep/terasweep/internal/earth/grids"
	"github.com/terasweep/terasweep/internal/earth/tilefile"
	"github.com/terasweep/terasweep/internal/format/array"
	"github.com/terasweep/terasweep/reproject/sinusoidal"
)

// A TileDay is one tile to make.
type TileDay struct {
	Recipe
	Product string
	Tile    sinusoidal.Tile
	Day     calendar.Day
	Days    int `json:",omitempty"` // how long the granules last, if they have sums over a period
	// Parts is set unless each input is one granule.
	Parts []Part `json:",omitempty"`
}

// A Part is a [granule.Part] with the numbers of a task's inputs for its paths.
type Part struct {
	Input  int
	Member string `json:",omitempty"`
	Others []int  `json:",omitempty"` // its geolocation or sidecars
}

// Grid is the cells to make.
func (t TileDay) Grid() grids.Grid { return grids.Grid{Tile: t.Tile, Size: t.Size, Map: t.Map} }

func (t TileDay) granules(inputs []string) (parts []granule.Part) {
	for i := 0; i < len(inputs) && t.Parts == nil; i++ {
		parts = append(parts, granule.Part{Path: inputs[i]})
	}
	for _, p := range t.Parts {
		var others []string
		for _, i := range p.Others {
			others = append(others, inputs[i])
		}
		part := granule.PartOf(inputs[p.Input], others)
		part.Member = p.Member
		parts = append(parts, part)
	}
	return parts
}

// An Outcome is what came of a tile-day.
type Outcome struct {
	Written bool
	Gaps    string         // says which variables have only a part of the day
	Lacks   []string       // those of them that are sums, and so are left out
	Scale   tilefile.Scale // of the quick look
}

// Compose resamples granules, one at a time, and writes the outputs that [tilefile.Paths] lists.
// If no granule reaches the tile, it writes nothing.
func (r *Reader) Compose(t TileDay, inputs, outputs []string) (made Outcome, err error) {
	granules := t.granules(inputs)
	c := composition{TileDay: t, granules: granules, grid: t.Grid(), canvases: make([]*canvas, len(t.Variables)), alone: len(granules) == 1}
	if err := c.plan(r); err != nil {
		return made, err
	}
	var used, gaps []string
	for number, part := range granules {
		file, err := r.open(part, t.Radius)
		if err != nil {
			return made, err
		}
		if reached, err := c.add(file, int32(number+1)); err != nil {
			return made, err
		} else if reached {
			used = append(used, part.Name())
		}
	}
	r.Reading("")
	tile := tilefile.Tile{Grid: c.grid, Day: t.Day, Attributes: array.Attributes{
		array.Text("product", t.Product), array.Text("granules", strings.Join(slices.Compact(slices.Clone(used)), " ")), array.Text("overlap", string(cmp.Or(t.Overlap, Nearest))),
	}}
	for i, name := range t.Names() {
		v := tilefile.Variable{Name: name}
		if c.canvases[i] != nil {
			c.canvases[i].requireSteps(c.schedules[i].needed)
			v = c.canvases[i].Variable
		}
		if s := c.schedules[i]; s.gap != "" && len(s.shares) == 0 {
			gaps, made.Lacks = append(gaps, s.gap), append(made.Lacks, name)
		} else if s.gap != "" && len(used) > 0 {
			gaps = append(gaps, s.gap)
		}
		tile.Variables = append(tile.Variables, v)
	}
	if c.times != nil {
		tile.Variables = append(tile.Variables, c.times.Variable)
	}
	if t.choosesOverpass() {
		tile.Attributes = append(tile.Attributes, array.Text("overpass", t.Overpass.String()))
	}
	made.Written, made.Gaps = len(used) > 0, strings.Join(gaps, "; ")
	if !made.Written {
		for _, path := range outputs { // an earlier run may have had other granules
			os.Remove(path)
		}
		return made, nil
	}
	if held := slices.Concat(c.held...); held[0].steps[0].Days() > 1 {
		span := held[0].steps[0].Span
		tile.Attributes = append(tile.Attributes, array.Text("time_coverage_start", span.First.String()), array.Text("time_coverage_end", span.Last.String()))
	}
	made.Scale, err = tile.Write(outputs, t.Formats)
	return made, err
}

type composition struct {
	TileDay
	granules  []granule.Part
	grid      grids.Grid
	held      [][]holding // by variable
	schedules []schedule  // by variable
	canvases  []*canvas   // by variable; nil until a granule has it
	lead      *canvas     // the first measured variable, which flags follow
	times     *canvas     // of observation, if they are kept
	costs     []float64
	values    int

	hasFlags, hasMeasures bool // among the variables
	alone                 bool // there is one granule, so nothing overlaps
}

// plan reads the granules' times, and schedules each variable.
func (c *composition) plan(r *Reader) error {
	c.held = make([][]holding, len(c.Variables))
	for number, part := range c.granules {
		file, err := r.open(part, c.Radius)
		if err != nil {
			return err
		}
		for i, v := range c.Variables {
			if !file.Has(v.Variable.Name()) {
				continue // a product may have a file for each variable
			}
			m, err := imageFor(file, v)
			if err != nil {
				return err
			}
			place, err := m.Place()
			if err != nil {
				return err
			}
			c.hasFlags, c.hasMeasures = c.hasFlags || m.Categorical(), c.hasMeasures || !m.Categorical()
			if steps := m.StepsOn(c.Day); steps != nil {
				c.held[i] = append(c.held[i], holding{number + 1, steps, traits{m.Daily(v.Request), place, file.Minute, m.Timed, m.Running, m.Categorical(), file.IsAnonymous()}})
			}
		}
	}
	for i, v := range c.Variables {
		if err := c.checkDistinct(v, c.held[i]); err != nil {
			return err
		}
		s, err := newSchedule(v, c.Overlap, c.Day, slices.Clone(c.held[i]))
		if err != nil {
			return err
		}
		c.schedules = append(c.schedules, s)
	}
	return nil
}

// checkDistinct keeps the bands of a scene, or the years of a series, from being averaged as if they were times of one day.
func (c *composition) checkDistinct(v Variable, held []holding) error {
	for i, h := range held {
		twin := slices.IndexFunc(held[:i], func(o holding) bool { return o.anonymous && o.place == h.place })
		if twin >= 0 && !v.DailyGiven && c.Overlap != Average {
			return fmt.Errorf("%s and %s have %s on one grid, and no dates that tell them apart; if they are times of a day, set daily or overlap to mean, "+
				"and otherwise take them one at a time, or put dates such as 2016-07-19 in their names", c.granules[held[twin].number-1].Name(), c.granules[h.number-1].Name(), v.Name())
		}
	}
	return nil
}

// A stroke is one share of one variable of one granule.
type stroke struct {
	*granule.Field
	repeat *repeat
	canvas *canvas
	method sinusoidal.Method
	source sinusoidal.Source
	direct bool              // its stored numbers can be copied to the cells as they are
	step   granule.Step      // the first
	costs  sinusoidal.Values // of its pixels, if an overpass is chosen
}

// add paints a granule, and reports whether any of its pixels reach the tile.
func (c *composition) add(file *granule.File, number int32) (reached bool, err error) {
	if near, err := c.mayReach(file); err != nil || !near {
		return false, err
	}
	var measures, flags []stroke
	for i, schedule := range c.schedules {
		for _, share := range schedule.shares[int(number)] {
			s, err := c.prepare(file, i, share)
			if err != nil {
				return false, err
			}
			if s.Categorical() {
				flags = append(flags, s)
			} else {
				measures, c.lead = append(measures, s), cmp.Or(c.lead, s.canvas)
			}
		}
	}
	strokes := slices.Concat(measures, flags)
	if c.choosesOverpass() {
		if strokes, err = c.withSightings(strokes); err != nil {
			return false, err
		}
	}
	for len(strokes) > 0 {
		source := strokes[0].source
		strips, err := c.grid.Strips(source, c.byArea())
		if err != nil {
			return false, err
		}
		for strip := range strips {
			reached = true
			for _, s := range strokes {
				if s.source == source {
					c.paint(s, strip, number)
				}
			}
		}
		strokes = slices.DeleteFunc(strokes, func(s stroke) bool { return s.source == source })
	}
	for _, s := range measures {
		if s.repeat != nil {
			s.repeat.release()
		}
	}
	return reached, nil
}

func (r Recipe) byArea() bool {
	return slices.ContainsFunc(r.Variables, func(v Variable) bool { return v.Method == sinusoidal.Mean || v.Method == sinusoidal.Mode })
}

// mayReach spares a map's block the reading of granules that only share a MODIS tile with it.
func (c *composition) mayReach(file *granule.File) (bool, error) {
	for i := 0; i < len(c.Variables) && c.Map != nil; i++ {
		m, err := file.Image(c.Variables[i].Variable)
		if err != nil {
			continue // plan has reported those that matter
		}
		source, err := sourceOf(m, c.Radius)
		if err != nil {
			return false, err
		}
		strips, err := c.grid.Strips(source, c.byArea())
		if err != nil {
			return false, err
		}
		for range strips {
			return true, nil
		}
	}
	return c.Map == nil, nil
}

func (c *composition) prepare(file *granule.File, i int, share share) (s stroke, err error) {
	v, statistic := c.Variables[i], c.schedules[i].statistic
	s.repeat, s.step = share.repeat, share.steps[0]
	if s.Field, err = c.read(file, v, share.steps); err != nil {
		return s, err
	}
	if s.source, err = sourceOf(s.Image, c.Radius); err != nil {
		return s, err
	}
	s.method = v.methodFor(s.Image)
	_, isSwath := s.source.(*sinusoidal.Swath)
	firstStays := !isSwath && statistic == "" && s.repeat == nil && (!c.hasFlags || !c.hasMeasures)
	s.direct = c.Map != nil && s.Overlay != nil && s.method == sinusoidal.Nearest && !c.choosesOverpass() && (c.alone || firstStays)
	encoding := s.Encoding
	if s.method == sinusoidal.Mean || s.method == sinusoidal.Bilinear || !c.alone && statistic != "" {
		encoding = unpacked(encoding)
	}
	if c.canvases[i] == nil {
		if c.values += len(s.Layers) * c.grid.Cells(); c.values > MaxValues {
			return s, fmt.Errorf("with the %d layers of %s a tile would pass the limit of %d values; choose a layer, as in %s[0], or a smaller size",
				len(s.Layers), v.Name(), MaxValues, v.Variable.Name())
		}
		c.canvases[i] = newCanvas(c.grid, v, s, encoding, statistic)
		if s.Daily(v.Request) == granule.Sum && !s.Categorical() {
			c.canvases[i].Attributes = append(c.canvases[i].Attributes, array.Text("cell_methods", "time: sum"))
		}
		if c.Days > 0 && (s.Summed() || granule.IsPer(cmp.Or(v.Units, s.Units()), c.Days)) {
			c.canvases[i].Attributes = append(c.canvases[i].Attributes, array.Numbers(tilefile.DaysSummed, array.Int32, float64(c.Days)))
		}
	}
	s.canvas = c.canvases[i]
	if len(s.Layers) != len(s.canvas.Layers) {
		return s, fmt.Errorf("%s has %d layers here, and %d in an earlier granule", v.Name(), len(s.Layers), len(s.canvas.Layers))
	}
	if !s.direct || encoding != s.canvas.Encoding {
		s.canvas.decode()
	}
	if encoding != s.canvas.Encoding {
		s.canvas.Encoding = tilefile.Encoding{Kind: max(unpacked(encoding).Kind, unpacked(s.canvas.Encoding).Kind)}
	}
	return s, nil
}

// read finds a vector's second component in any granule that lies alike.
func (c *composition) read(file *granule.File, v Variable, steps []granule.Step) (*granule.Field, error) {
	m, err := file.Image(v.Variable)
	if err != nil {
		return nil, err
	} else if v.With == "" {
		return m.Read(v.Request, c.Day, steps)
	} else if other, err := file.Image(v.With); err == nil {
		return m.Read(v.Request, c.Day, steps, other)
	}
	place, err := m.Place()
	if err != nil {
		return nil, err
	}
	var others []*granule.Image
	for _, h := range c.held[slices.IndexFunc(c.Variables, func(o Variable) bool { return o.Variable == v.With })] {
		if h.place != place || !slices.ContainsFunc(h.steps, func(s granule.Step) bool { return s.At >= steps[0].At && s.At <= steps[len(steps)-1].At }) {
			continue
		}
		second, err := c.granules[h.number-1].Open() // not through the Reader, which might close the first
		if err != nil {
			return nil, err
		}
		defer second.Close()
		other, err := second.Image(v.With)
		if err != nil {
			return nil, err
		}
		others = append(others, other)
	}
	return m.Read(v.Request, c.Day, steps, others...)
}

func unpacked(e tilefile.Encoding) tilefile.Encoding {
	return tilefile.Encoding{Kind: max(e.Kind, array.Float32)}
}

func (c *composition) paint(s stroke, strip *sinusoidal.Strip, number int32) {
	for layer, values := range s.Layers {
		if s.canvas.Stored != nil {
			s.Overlay(layer, strip.Pixel, s.canvas.Stored[layer], strip.Start)
			continue
		}
		out := s.canvas.Layers[layer][strip.Start:][:len(strip.Pixel)]
		if c.alone && !c.choosesOverpass() {
			strip.Sample(s.method, values, out)
			continue
		}
		sampled := s.canvas.scratch(len(out))
		strip.Sample(s.method, values, sampled)
		if c.choosesOverpass() {
			c.paintSighting(s, layer, strip, sampled, number)
			continue
		}
		if s.repeat != nil {
			s.repeat.take(layer, strip.Start, c.grid.Cells(), sampled)
		}
		switch {
		case s.canvas.statistic != "":
			s.canvas.combine(layer, strip, sampled, float32(s.Steps))
		case strip.Cover != nil && strip.Regular() && (s.method == sinusoidal.Mean || s.method == sinusoidal.Mode):
			s.canvas.share(layer, strip, sampled, s.method)
			continue
		case s.Categorical():
			s.canvas.choose(layer, strip, sampled, c.lead, number)
		default:
			s.canvas.choose(layer, strip, sampled, nil, number)
		}
		if layer == 0 && s.canvas == c.lead && c.hasFlags {
			s.canvas.claim(strip, sampled, number)
		}
	}
}
