// Package regrid finds what granules cover, and makes one tile-day of them.
package regrid

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/terasweep/terasweep/internal/earth/granule"
	"github.com/terasweep/terasweep/internal/earth/grids"
	"github.com/terasweep/terasweep/internal/earth/tilefile"
	"github.com/terasweep/terasweep/reproject/sinusoidal"
)

// Limits on a recipe.
const (
	MaxSize   = 9600    // cells along a tile
	MaxRadius = 500_000 // metres
	MaxValues = 1 << 27 // the cells of a tile times the layers of its variables
)

// Methods lists those that a user may ask for.
var Methods = []sinusoidal.Method{sinusoidal.Nearest, sinusoidal.Mean, sinusoidal.Mode, sinusoidal.Bilinear}

// An Overlap says what a cell gets when several granules have a value for it.
type Overlap string

// The rules. Flags and classes are never averaged: they come from the granule that gave the
// first measured variable its value. The empty rule is Nearest.
const (
	Nearest Overlap = "nearest" // the valid pixel nearest to the cell's centre; in a tie, the earlier granule's
	Average Overlap = "mean"
)

// Overlaps lists the rules.
var Overlaps = []Overlap{Nearest, Average}

// A Variable is what to read and how to resample it.
type Variable struct {
	granule.Request
	As     string            `json:",omitempty"` // its name in the tile, if not its own
	Units  string            `json:",omitempty"` // in place of those that the file gives
	Method sinusoidal.Method `json:",omitempty"`
}

// Name is the variable's name in the tile.
func (v Variable) Name() string { return cmp.Or(v.As, v.Variable.OutputName()) }

// methodFor keeps flags and classes from being blended.
func (v Variable) methodFor(m *granule.Image) sinusoidal.Method {
	switch {
	case v.Method == sinusoidal.Mean && m.Categorical():
		return sinusoidal.Mode
	case v.Method == "" || v.Method == sinusoidal.Bilinear && m.Categorical():
		return sinusoidal.Nearest
	}
	return v.Method
}

// A Recipe says how the granules of a product become tiles.
type Recipe struct {
	Variables []Variable
	Size      int
	Radius    float64 // for swaths; 0 fits it to the pixels
	Overlap   Overlap
	Formats   []tilefile.Format
	Map       *grids.Map       `json:",omitempty"` // if set, the tiles are its blocks
	Overpass  granule.Overpass `json:",omitzero"`
}

// Names lists the variables as a tile has them.
func (r Recipe) Names() (names []string) {
	for _, v := range r.Variables {
		names = append(names, v.Name())
	}
	return names
}

// Written lists them with the time of observation, if that is kept.
func (r Recipe) Written() []string {
	if r.keepsTime() {
		return append(r.Names(), TimeName)
	}
	return r.Names()
}

// CheckNames reports a variable whose name a tile cannot hold.
func (r Recipe) CheckNames() error {
	names := r.Written()
	for i, name := range names {
		switch {
		case name == "" || strings.ContainsAny(name, `/\`):
			return fmt.Errorf("%q cannot be the name of a variable", name)
		case slices.Contains(tilefile.Reserved, name):
			return fmt.Errorf("a tile keeps the name %s for a coordinate of its own", name)
		case slices.Contains(names[:i], name):
			return fmt.Errorf("two variables would be called %s", name)
		}
	}
	return nil
}

// Choose sets *setting to the option that text names, in any letter case. Empty text leaves it alone.
func Choose[T ~string](setting *T, text string, options []T) error {
	names := make([]string, len(options))
	for i, option := range options {
		if names[i] = string(option); strings.EqualFold(names[i], strings.TrimSpace(text)) {
			*setting = option
			return nil
		}
	}
	if text == "" {
		return nil
	}
	return fmt.Errorf("%q is not one of %s", text, strings.Join(names, ", "))
}
