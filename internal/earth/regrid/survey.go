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
	Days     []calendar.Day // sorted; empty if the file gives no date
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
		f := Finding{Unpacking: m.Unpacking(v.Unpack), Units: cmp.Or(v.Units, m.Units()), Method: v.methodFor(m), Layered: m.Layered()}
		if swath, ok := source.(*sinusoidal.Swath); ok {
			f.Radius = swath.Radius
		}
		s.Findings, s.Days, sources[source] = append(s.Findings, f), append(s.Days, m.Days...), true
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
	for i := 0; err == nil && i < len(v.Keep); i++ {
		err = m.Check(v.Keep[i])
	}
	return m, err
}
