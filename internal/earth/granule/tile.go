package granule

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/terasweep/terasweep/internal/earth/grids"
	"github.com/terasweep/terasweep/internal/earth/tilefile"
)

// OpenTile opens a file that is known to hold one day of a tile, with row 0 in the north.
// It need not say where it lies.
func OpenTile(path string, grid grids.Grid) (*File, error) {
	f, err := Open(path)
	if err == nil {
		f.assumed = &grid
	}
	return f, err
}

// TileImages lists the variables of a file from [OpenTile] that have the tile's size.
func (f *File) TileImages() []string {
	return slices.DeleteFunc(f.Images(), func(name string) bool {
		v := f.header.Variable(name)
		l, _ := f.assumedLayout(v)
		return l == nil || isLatitude(v) || isLongitude(v)
	})
}

// ReadWhole reads one day of a variable that has no other, and does not keep it.
// Of a sum over several days it gives each day's share, and its units say so.
func (f *File) ReadWhole(name string) (field *Field, units string, err error) {
	m, err := f.Image(Selector(name))
	if err != nil {
		return nil, "", err
	}
	if len(m.Steps) > 1 {
		return nil, "", fmt.Errorf("%s has %d time steps, and should have one", name, len(m.Steps))
	}
	defer clear(f.fields)
	field, err = m.Read(Request{Variable: Selector(name)}, 0, []Step{{}})
	days := m.variable.Attributes.Number(tilefile.DaysSummed, 0)
	if err != nil || days < 1 {
		return field, m.Units(), err
	}
	for i, sum := range field.Layers {
		field.Layers[i] = func(pixels []int32, out []float64) {
			sum(pixels, out)
			for j := range out {
				out[j] /= days
			}
		}
	}
	perPeriod := regexp.MustCompile(`(?i)(/ ?(\d+ ?days?|month|mon|year|yr)| (month|mon|year|yr)-1)$`)
	return field, strings.TrimSpace(perPeriod.ReplaceAllString(m.Units(), "") + " day-1"), nil
}
