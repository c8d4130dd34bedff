package tiles

import (
	"iter"
	"sort"

	"github.com/terasweep/terasweep/toast"
)

// Cover is a set of tiles of one level, as runs along the Z-order curve. A whole sphere is one run.
type Cover struct {
	Level int        `json:"level"`
	Runs  [][2]int64 `json:"runs"` // half open and ascending
}

// run is the places on the curve under a tile of the cover's level or a coarser one.
func (c Cover) run(t toast.Tile) [2]int64 {
	var place int64
	for bit := range t.Level {
		place |= int64(t.X>>bit&1+t.Y>>bit&1*2) << (2 * bit)
	}
	shift := 2 * (c.Level - t.Level)
	return [2]int64{place << shift, (place + 1) << shift}
}

// Add puts a tile, or all those under it, after the ones so far. They must come in Z order, which is
// that of a depth-first walk through Tile.Children.
func (c *Cover) Add(t toast.Tile) { c.Extend(Cover{Runs: [][2]int64{c.run(t)}}) }

// Extend adds the tiles of a cover of the same level that come after those so far.
func (c *Cover) Extend(later Cover) {
	for _, run := range later.Runs {
		if last := len(c.Runs) - 1; last >= 0 && c.Runs[last][1] == run[0] {
			c.Runs[last][1] = run[1]
		} else {
			c.Runs = append(c.Runs, run)
		}
	}
}

// Count is the number of tiles under t; Tile{} is the whole sphere.
func (c Cover) Count(t toast.Tile) int {
	under := c.run(t)
	var count int64
	for i := c.firstAfter(under[0]); i < len(c.Runs) && c.Runs[i][0] < under[1]; i++ {
		count += min(c.Runs[i][1], under[1]) - max(c.Runs[i][0], under[0])
	}
	return int(count)
}

// Has reports whether t, or any tile under it, is in the set.
func (c Cover) Has(t toast.Tile) bool {
	under := c.run(t)
	i := c.firstAfter(under[0])
	return i < len(c.Runs) && c.Runs[i][0] < under[1]
}

func (c Cover) firstAfter(place int64) int {
	return sort.Search(len(c.Runs), func(i int) bool { return c.Runs[i][1] > place })
}

// Under lists the tiles of a level under top for which Has is true, in Z order.
func (c Cover) Under(top toast.Tile, level int) iter.Seq[toast.Tile] {
	return func(yield func(toast.Tile) bool) { c.walk(top, level, yield) }
}

func (c Cover) walk(t toast.Tile, level int, yield func(toast.Tile) bool) bool {
	if !c.Has(t) {
		return true
	}
	if t.Level == level {
		return yield(t)
	}
	for _, child := range t.Children() {
		if !c.walk(child, level, yield) {
			return false
		}
	}
	return true
}
