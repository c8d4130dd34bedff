// Package catalogue accounts for every tile-day of a run.
package catalogue

import (
	"cmp"
	"os"
	"slices"

	"github.com/terasweep/terasweep/internal/earth/calendar"
	"github.com/terasweep/terasweep/internal/earth/grids"
	"github.com/terasweep/terasweep/internal/files"
	"github.com/terasweep/terasweep/internal/user/table"
	"github.com/terasweep/terasweep/reproject/sinusoidal"
)

// A State is done, failed, or the reason why a tile-day is missing.
type State string

// The states.
const (
	Done       State = "done"
	Failed     State = "failed"
	NoGranule  State = "no granule"
	PolarNight State = "polar night"
	Outage     State = "declared outage"
	PartOfDay  State = "part of the day" // the granules have too few of its hours for a sum
	NoOutput   State = "no output"       // the user's command succeeded, and wrote nothing
)

// An Entry is one product on one tile and day.
type Entry struct {
	Product string
	Day     calendar.Day
	Tile    sinusoidal.Tile
	State   State
	File    string // from the run folder, if it is done
	Note    string
	Lacks   []string // the variables that the file is without, for want of a whole day
}

// A Catalogue is entries in any order.
type Catalogue []Entry

// Count is the number of entries in a state.
func (c Catalogue) Count(state State) (n int) {
	for _, e := range c {
		if e.State == state {
			n++
		}
	}
	return n
}

func (c Catalogue) sort() {
	slices.SortFunc(c, func(a, b Entry) int {
		return cmp.Or(cmp.Compare(a.Product, b.Product), cmp.Compare(a.Day, b.Day), a.Tile.Compare(b.Tile))
	})
}

// Write saves the entries as a table, by product, date and tile.
func (c Catalogue) Write(path string) error {
	c.sort()
	return files.Write(path, func(f *os.File) error {
		w := table.NewWriter(f, "product", "date", "tile", "status", "reason", "file", "note")
		for _, e := range c {
			status, reason := string(e.State), ""
			if e.State != Done && e.State != Failed {
				status, reason = "missing", status
			}
			w.Row(e.Product, e.Day.String(), grids.Name(e.Tile), status, reason, e.File, e.Note)
		}
		return w.Flush()
	})
}
