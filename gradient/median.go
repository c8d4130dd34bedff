package gradient

import (
	"cmp"
	"image"
	"math"
	"slices"

	"github.com/terasweep/terasweep/internal/planes"
	"github.com/terasweep/terasweep/multigrid"
)

const (
	// cellsPerRadius sets the squares in which edges share a median. The window slides a square at a time.
	cellsPerRadius = 12
	// enoughOverlap is how many overlap samples in a window make it ignore the others.
	enoughOverlap = 8
)

// MedianReach is how far from an edge the edges that affect its [Median] can be.
func MedianReach(radius int) int { return radius + 2*cellSide(radius) }

func cellSide(radius int) int { return max(radius/cellsPerRadius, 1) }

// stretch is the edges of one pair of labels in one square.
type stretch struct {
	pair        uint64
	column, row int32
	x, y        float64 // their centre
	own         bool
	members     []int32
	samples     [2][]float32 // of one channel: those with no overlap, and those with
}

// Jumps turns the raw steps of edges[:own] into the mode's jumps, and returns their [Tally].
// The arguments are those of [Median].
func (m Mode) Jumps(g multigrid.Grid, edges []Edge, own, channels, radius int) []Pair {
	if m != Zero {
		Median(g, edges, own, channels, radius)
	}
	return Tally(edges[:own])
}

// Median replaces the jumps of edges[:own] by the median of those of the same two labels
// within about radius pixels, across wraps and folds too. The rest of edges only lend their
// jumps: for a part of an image, they are those within [MedianReach] of it.
func Median(g multigrid.Grid, edges []Edge, own, channels, radius int) {
	stretches := findStretches(edges, own, cellSide(radius))
	store := make([]float32, len(edges))
	var window []float32
	var near []*stretch
	for channel := range channels {
		collect(stretches, edges, channel, store[:0])
		first := 0
		for _, s := range stretches {
			if !s.own {
				continue
			}
			// Wraps and folds keep a row's distance from the side, so near stretches are in near rows.
			rows := int32(radius/cellSide(radius)) + 1
			for stretches[first].pair != s.pair || stretches[first].row < s.row-rows {
				first++
			}
			near = near[:0]
			for _, t := range stretches[first:] {
				if t.pair != s.pair || t.row > s.row+rows {
					break
				}
				if within(g, s, t, float64(radius)) {
					near = append(near, t)
				}
			}
			window = gather(window[:0], near)
			middle := median(window)
			for _, i := range s.members {
				if _, sign := pairOf(&edges[i]); int(i) < own {
					edges[i].Jump[channel] = sign * middle
				}
			}
		}
	}
}

// findStretches groups the edges, and sorts the groups by pair, row and column.
func findStretches(edges []Edge, own, side int) []*stretch {
	type key struct {
		pair        uint64
		column, row int32
	}
	byKey := map[key]*stretch{}
	var stretches []*stretch
	// Successive edges mostly belong to the few stretches that cross one row.
	var recent [64]*stretch
	for i := range edges {
		e := &edges[i]
		pair, _ := pairOf(e)
		k := key{pair, e.X / int32(side), e.Y / int32(side)}
		slot := &recent[(uint32(k.column)+5*(e.From+e.To))%uint32(len(recent))]
		s := *slot
		if s == nil || k != (key{s.pair, s.column, s.row}) {
			if s = byKey[k]; s == nil {
				s = &stretch{pair: pair, column: k.column, row: k.row, own: i < own, members: make([]int32, 0, side)}
				byKey[k], stretches = s, append(stretches, s)
			}
			*slot = s
		}
		s.members = append(s.members, int32(i))
		s.x, s.y = s.x+float64(e.X), s.y+float64(e.Y)
	}
	for _, s := range stretches {
		s.x, s.y = s.x/float64(len(s.members))+0.5, s.y/float64(len(s.members))+0.5
	}
	slices.SortFunc(stretches, func(a, b *stretch) int {
		return cmp.Or(cmp.Compare(a.pair, b.pair), cmp.Compare(a.row, b.row), cmp.Compare(a.column, b.column))
	})
	return stretches
}

// collect copies one channel's jumps, turned towards the higher label, to the stretches.
func collect(stretches []*stretch, edges []Edge, channel int, store []float32) {
	for _, s := range stretches {
		for kind, overlap := range [2]bool{false, true} {
			start := len(store)
			for _, i := range s.members {
				if e := &edges[i]; e.Overlap == overlap {
					_, sign := pairOf(e)
					store = append(store, sign*e.Jump[channel])
				}
			}
			s.samples[kind] = store[start:]
		}
	}
}

func gather(window []float32, near []*stretch) []float32 {
	for _, t := range near {
		window = append(window, t.samples[1]...)
	}
	if len(window) < enoughOverlap {
		for _, t := range near {
			window = append(window, t.samples[0]...)
		}
	}
	return window
}

func within(g multigrid.Grid, s, t *stretch, radius float64) bool {
	width := float64(g.Width)
	reaches := func(dx, dy float64) bool {
		if dx = math.Abs(dx); g.Topology != multigrid.Plane {
			dx = min(dx, math.Abs(width-dx), math.Abs(2*width-dx))
		}
		return float64(dx*dx)+float64(dy*dy) <= float64(radius*radius)
	}
	if direct := reaches(s.x-t.x, s.y-t.y); direct || g.Topology != multigrid.Toast {
		return direct
	}
	// Over a fold, t appears at 2 pivot - t.
	over := func(pivot image.Point) bool { return reaches(s.x+t.x-float64(2*pivot.X), float64(2*pivot.Y)-s.y-t.y) }
	top, bottom := g.Strip().Pivots()
	return over(top) || over(bottom)
}

// median reorders values, which must be finite.
func median(values []float32) float32 {
	half := len(values) / 2
	upper := planes.Nth(values, half)
	if len(values)%2 == 1 {
		return upper
	}
	return (slices.Max(values[:half]) + upper) / 2
}
