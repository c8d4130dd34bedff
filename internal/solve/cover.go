package solve

import (
	"image"
	"slices"
	"sort"

	"github.com/terasweep/terasweep/gradient"
	"github.com/terasweep/terasweep/multigrid"
	"github.com/terasweep/terasweep/toast"
)

const noData = -1

// run is the pixels from lo up to hi of one row, which have one label or no data.
type run struct {
	lo, hi int32
	source int32  // an index into cover.pieces, or noData
	index  uint32 // in cover.runs
	label  uint64
}

// source is the pixels of one label in one piece, so that pieces can shift apart.
type source struct {
	piece uint32
	label uint64
}

// cover says which source each pixel of the image comes from.
type cover struct {
	width, height int
	topology      multigrid.Topology
	runs          []run
	starts        []int    // each row's first run, and the number of runs
	pieces        []uint32 // by source: the first source of its piece
	gaps          bool     // some pixels have no data
}

// newCover numbers the sources of runs, which tile the image in order.
func newCover(runs []run, width int, topology multigrid.Topology) *cover {
	c := &cover{width: width, topology: topology, runs: runs}
	for i, r := range runs {
		runs[i].index = uint32(i)
		if r.lo == 0 {
			c.starts = append(c.starts, i)
		}
	}
	c.height, c.starts = len(c.starts), append(c.starts, len(runs))
	c.gaps = slices.ContainsFunc(runs, func(r run) bool { return r.source == noData })
	var pieces []uint32
	if c.gaps {
		pieces = c.findPieces()
	}
	numbers := map[source]int32{}
	for i := range runs {
		if r := &runs[i]; r.source != noData {
			s := source{label: r.label}
			if c.gaps {
				s.piece = pieces[i]
			}
			number, known := numbers[s]
			if !known {
				number = int32(len(c.pieces))
				numbers[s], r.source = number, number
				c.pieces = append(c.pieces, uint32(runs[s.piece].source))
			}
			r.source = number
		}
	}
	return c
}

// findPieces gives each run the first run of the connected piece of data that holds it.
func (c *cover) findPieces() []uint32 {
	return gradient.Pieces(len(c.runs), func(link func(a, b uint32)) {
		for y := range c.height {
			c.contacts(y, func(k contact) { link(k.from.index, k.to.index) })
		}
	})
}

func (c *cover) row(y int) []run { return c.runs[c.starts[y]:c.starts[y+1]] }

func (c *cover) at(p image.Point) *run {
	row := c.row(p.Y)
	return &row[sort.Search(len(row), func(i int) bool { return int(row[i].hi) > p.X })]
}

// contact is where the pixels from lo up to hi of a row meet their neighbours in one direction. All have data.
type contact struct {
	from, to *run
	lo, hi   int
	dir      gradient.Direction
}

// contacts lists where a row's runs meet others. Over all rows, each pair of pixels comes once.
func (c *cover) contacts(y int, visit func(contact)) {
	row := c.row(y)
	meet := func(k contact) {
		if k.from.source != noData && k.to.source != noData {
			visit(k)
		}
	}
	for i := range row[1:] {
		meet(contact{&row[i], &row[i+1], int(row[i].hi) - 1, int(row[i].hi), gradient.Right})
	}
	if y+1 < c.height {
		c.overlaps(y, func(upper, lower *run, lo, hi int) { meet(contact{upper, lower, lo, hi, gradient.Down}) })
	}
	c.joins(y, func(p, q image.Point, dir gradient.Direction) {
		if c.topology == multigrid.Cylinder || p.X+p.Y < q.X+q.Y {
			meet(contact{c.at(p), c.at(q), p.X, p.X + 1, dir})
		}
	})
}

// overlaps lists the stretches in which neither row y nor the next one changes its run.
func (c *cover) overlaps(y int, visit func(upper, lower *run, lo, hi int)) {
	upper, lower := c.row(y), c.row(y+1)
	for x := int32(0); len(upper) > 0; {
		end := min(upper[0].hi, lower[0].hi)
		visit(&upper[0], &lower[0], int(x), int(end))
		if x = end; upper[0].hi == x {
			upper = upper[1:]
		}
		if lower[0].hi == x {
			lower = lower[1:]
		}
	}
}

// joins lists the steps from row y over the image's sides: rightwards on a cylinder, and all ways on the sphere.
func (c *cover) joins(y int, visit func(p, q image.Point, dir gradient.Direction)) {
	step := func(x int, dir gradient.Direction) { visit(image.Pt(x, y), c.neighbour(image.Pt(x, y), dir), dir) }
	if c.topology != multigrid.Plane {
		step(c.width-1, gradient.Right)
	}
	if c.topology != multigrid.Toast {
		return
	}
	step(0, gradient.Left)
	for x := 0; y == 0 && x < c.width; x++ {
		step(x, gradient.Up)
	}
	for x := 0; y == c.height-1 && x < c.width; x++ {
		step(x, gradient.Down)
	}
}

// neighbour steps in the image, and over a side where that joins another.
func (c *cover) neighbour(p image.Point, dir gradient.Direction) image.Point {
	q := p.Add(dir.Step())
	if c.topology != multigrid.Toast {
		return image.Pt(q.X%c.width, q.Y)
	}
	strip := toast.Strip{Side: c.width}
	q, _ = strip.Fold(q)
	return strip.ToSquare(q)
}
