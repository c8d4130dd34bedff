package sky

import (
	"cmp"
	"slices"

	"github.com/terasweep/terasweep/reproject"
)

// fields groups the images that are joined by tiles of the array, and returns a cap around each
// group, the largest first.
func (p *plan) fields() []reproject.Cap {
	leader := p.everySource()
	find := func(i int) int {
		for leader[i] != i {
			leader[i], i = leader[leader[i]], leader[leader[i]]
		}
		return i
	}
	for _, u := range p.units {
		for _, source := range u.candidates {
			leader[find(source)] = find(u.candidates[0])
		}
	}
	groups := make([][]reproject.Cap, len(p.frames))
	for i, f := range p.frames {
		groups[find(i)] = append(groups[find(i)], f.Footprint.Pieces...)
	}
	var fields []reproject.Cap
	for _, pieces := range groups {
		if len(pieces) > 0 {
			fields = append(fields, reproject.Enclose(pieces))
		}
	}
	slices.SortStableFunc(fields, func(a, b reproject.Cap) int { return cmp.Compare(b.Chord, a.Chord) })
	return fields
}
