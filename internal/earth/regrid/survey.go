package regrid

import (
	"cmp"
	"maps"
	"slices"

	"github.com/terasweep/terasweep/internal/earth/calendar"
	"github.com/terasweep/terasweep/internal/earth/granule"
	"github.com/terasweep/terasweep/reproject/sinusoidal"
)

// A Survey is what one granule has of a recipe's variables.
type Survey struct {
	Product  string
	Days     []calendar.Day  // sorted; empty if the file gives no date
	Spans    []calendar.Span // of the days for which the file states its own period
	Tiles    []sinusoidal.Tile
	Findings []Finding // by variable
}

// A Finding is how one variable will be treated, or the Problem that keeps it from being read.
type Finding struct {
	Problem          string
	Unpacking, Units string
	Method           sinusoidal.Method
	Radius           float64 // 0 unless it is a swath
	Layered          bool
	Summed           bool // it holds amounts
	Daily            granule.Daily
	Timing           string
	Timed, SubDaily  bool             // it has a time coordinate, and steps shorter than a day
	Start            calendar.Instant // the first stamp, if Timed
}

// Usable reports whether any variable can be read.
func (s *Survey) Usable() bool {
	return slices.ContainsFunc(s.Findings, func(f Finding) bool { return f.Problem == "" })
}

// Survey reads a granule's header and geolocation.
func (r *Reader) Survey(path string, recipe Recipe) (*Survey, error) {
	file, err := r.open(path, recipe.Radius)
	if err != nil {
		return nil, err
	}
	s := &Survey{Product: file.Product}
	sources, tiles := map[sinusoidal.Source]bool{}, map[sinusoidal.Tile]bool{}
	for _, v := range recipe.Variables {
		m, err := imageFor(file, v)
		if err != nil {
			s.Findings = append(s.Findings, Finding{Problem: err.Error()})
			continue
		}
		source, err := sourceOf(m, recipe.Radius)
		if err != nil {
			return nil, err
		}
		f := Finding{Unpacking: m.Unpacking(v.Unpack), Units: cmp.Or(v.Units, m.UnitsBy(v.Unpack)), Method: v.methodFor(m), Layered: m.Layered()}
		f.Summed, f.Daily, f.Timing, f.Timed = m.Summed(), m.Daily(v.Request), m.Timing, m.Timed
		if m.Timed {
			f.Start = m.Steps[0].At
		}
		for _, step := range m.Steps {
			f.SubDaily = f.SubDaily || step.Seconds > 0 && step.Seconds <= calendar.SecondsPerDay/2
			s.Days = append(s.Days, step.Day)
			if step.Days() > 1 || m.Stated && !m.Timed {
				s.Spans = append(s.Spans, step.Span)
			}
		}
		if swath, ok := source.(*sinusoidal.Swath); ok {
			f.Radius = swath.Radius
		}
		s.Findings, sources[source] = append(s.Findings, f), true
	}
	for source := range sources {
		for _, tile := range source.Tiles() {
			tiles[tile] = true
		}
	}
	slices.Sort(s.Days)
	s.Days, s.Tiles = slices.Compact(s.Days), slices.SortedFunc(maps.Keys(tiles), sinusoidal.Tile.Compare)
	return s, nil
}

func imageFor(file *granule.File, v Variable) (*granule.Image, error) {
	m, err := file.Image(v.Variable)
	if err == nil {
		err = m.CheckDaily(m.Daily(v.Request))
	}
	for i := 0; err == nil && i < len(v.Keep); i++ {
		err = m.Check(v.Keep[i])
	}
	return m, err
}
