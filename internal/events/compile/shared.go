package compile

import (
	"maps"
	"slices"

	"github.com/terasweep/terasweep/internal/format/root"
)

// Shared returns those of the columns that the skim has too, in types that hold the values of both,
// and the names of the columns that only one side has. It is a mistake to lose one that was asked
// for by name.
func (s Skim) Shared(columns []Column) (shared []Column, lost []string, err error) {
	own := map[string]Column{}
	for _, c := range s.Columns {
		own[c.Name] = c
	}
	for _, c := range columns {
		other, ok := own[c.Name]
		delete(own, c.Name)
		switch {
		case ok && other.Counter == c.Counter && (other.Type == root.Text) == (c.Type == root.Text):
			c.Type = widerType(c.Type, other.Type)
			shared = append(shared, c)
		case c.FromPattern:
			lost = append(lost, c.Name)
		default:
			return nil, nil, s.Errorf("the column %s is not of one kind in all files; give a list the default of a list, or write two skims", c.Name)
		}
	}
	if len(shared) == 0 {
		return nil, nil, s.Errorf("the files have no column of this skim in common")
	}
	return shared, append(lost, slices.Sorted(maps.Keys(own))...), nil
}

// widerType holds the values of both types. A skim refuses the few whole numbers that it does not.
func widerType(a, b root.Type) root.Type {
	switch {
	case a == b:
		return a
	case max(a, b) == root.Uint64 && isUnsignedType(min(a, b)):
		return root.Uint64
	case a <= root.Uint64 && b <= root.Uint64:
		return root.Int64
	}
	return root.Float64
}
