package granule

import (
	"fmt"
	"slices"

	"github.com/terasweep/terasweep/reproject/sinusoidal"
)

// OpenTile opens a file that is known to hold one day of a tile, with row 0 in the north.
// It need not say where it lies.
func OpenTile(path string, grid sinusoidal.Grid) (*File, error) {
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

// ReadWhole reads a variable that has values for one day only, and does not keep it.
func (f *File) ReadWhole(name string) (*Field, error) {
	m, err := f.Image(Selector(name))
	if err != nil {
		return nil, err
	}
	day := f.Day
	if len(m.Days) > 1 {
		return nil, fmt.Errorf("%s has %d time steps, and should have one", name, len(m.Days))
	} else if len(m.Days) == 1 {
		day = m.Days[0]
	}
	defer clear(f.fields)
	return f.Read(Request{Variable: Selector(name)}, day)
}
