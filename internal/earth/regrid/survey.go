package regrid

import (
	"cmp"
	"errors"
	"maps"
	"slices"
	"strings"

	"github.com/terasweep/terasweep/internal/earth/calendar"
	"github.com/terasweep/terasweep/internal/earth/granule"
	"github.com/terasweep/terasweep/internal/earth/grids"
	"github.com/terasweep/terasweep/reproject/sinusoidal"
)

// A Survey is what one granule has of a recipe's variables.
type Survey struct {
	Product  string
	Days     []calendar.Day  // sorted; empty if the file gives no date
	Spans    []calendar.Span // of the days for which the file states its own period
	Tiles    []sinusoidal.Tile
	Findings []Finding                 // by variable
	Extent   grids.Extent              // on the recipe's map, if it has one
	Members  map[calendar.Day][]string // see [granule.Part.Members]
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

// Survey reads the header and geolocation of a granule, or of each member of a file.
func (r *Reader) Survey(part granule.Part, recipe Recipe) (*Survey, error) {
	r.Reading(part.Path)
	members, err := part.Members()
	if err != nil {
		return nil, err
	} else if members == nil {
		return r.survey(part, recipe)
	}
	all := &Survey{Members: map[calendar.Day][]string{}}
	for _, part.Member = range members {
		s, err := r.survey(part, recipe)
		if err != nil {
			return nil, err
		}
		all.add(s, part.Member)
	}
	slices.Sort(all.Days)
	slices.SortFunc(all.Tiles, sinusoidal.Tile.Compare)
	all.Days, all.Tiles = slices.Compact(all.Days), slices.Compact(all.Tiles)
	return all, nil
}

func (s *Survey) add(more *Survey, member string) {
	const mostProblemBytes = 1000
	if s.Findings == nil {
		s.Product, s.Findings = more.Product, slices.Clone(more.Findings)
	}
	for i, f := range more.Findings {
		switch own := &s.Findings[i]; {
		case own.Problem != "" && f.Problem == "":
			*own = f
		case !strings.Contains(own.Problem, f.Problem) && own.Problem != "" && len(own.Problem) < mostProblemBytes:
			own.Problem += "; and in " + member + ", " + f.Problem
		case f.Problem == "":
			own.SubDaily = own.SubDaily || f.SubDaily || f.Timed && f.Start != own.Start && f.Start.Day() == own.Start.Day()
		}
	}
	s.Days, s.Spans, s.Tiles = append(s.Days, more.Days...), append(s.Spans, more.Spans...), append(s.Tiles, more.Tiles...)
	s.Extent.Add(more.Extent)
	for _, day := range more.Days {
		s.Members[day] = append(s.Members[day], member)
	}
	if len(more.Days) == 0 && more.Usable() {
		s.Members[calendar.Undated] = append(s.Members[calendar.Undated], member)
	}
}

// MembersOn lists the granules of a file that serve a day. Most files are one granule, without a name.
func (s *Survey) MembersOn(day calendar.Day) []string {
	if s.Members == nil {
		return []string{""}
	} else if day == calendar.Undated {
		return s.Members[day]
	}
	return slices.Concat(s.Members[day], s.Members[calendar.Undated])
}

func (r *Reader) survey(part granule.Part, recipe Recipe) (*Survey, error) {
	file, err := r.open(part, recipe.Radius)
	if err != nil {
		return nil, err
	}
	s := &Survey{Product: file.Product}
	sources, tiles := map[sinusoidal.Source]bool{}, map[sinusoidal.Tile]bool{}
	for _, v := range recipe.Variables {
		m, err := imageFor(file, v)
		if err == nil {
			err = m.CheckOverpass(recipe.Overpass)
		}
		if _, unplaced := errors.AsType[*granule.NoGeolocationError](err); unplaced {
			return nil, err
		} else if err != nil {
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
		if err := s.measure(source, recipe.Map); err != nil {
			return nil, err
		}
	}
	slices.Sort(s.Days)
	s.Days, s.Tiles = slices.Compact(s.Days), slices.SortedFunc(maps.Keys(tiles), sinusoidal.Tile.Compare)
	return s, nil
}

// measure widens the extent to hold a source.
func (s *Survey) measure(source sinusoidal.Source, m *grids.Map) error {
	if m == nil {
		return nil
	}
	margin := 0.0
	if swath, ok := source.(*sinusoidal.Swath); ok {
		margin = 3 * swath.Radius // the lattice passes over some rows
	}
	lons, lats := sinusoidal.Lattice(source, 129)
	extent, err := m.ExtentOf(lons, lats, margin)
	s.Extent.Add(extent)
	return err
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
