package region

import (
	"cmp"
	"math"
	"slices"
)

// An outline is a ring in the columns and rows of a window, and the number of its polygon.
type outline struct {
	ring
	polygon int32
}

// A piece is the part of an edge that lies in one cell. Crossing it rightwards changes its polygon's winding number by sign.
type piece struct {
	row, col      int32
	polygon, sign int32
	top, bottom   point
}

func (p piece) xAt(y float64) float64 {
	return p.top.x + (p.bottom.x-p.top.x)*((y-p.top.y)/(p.bottom.y-p.top.y))
}

// A step is where, going down a cell's left side, a polygon's winding number changes.
type step struct {
	y               float64
	polygon, change int32
}

// rasterise gives the part of each cell that lies in any polygon, which is where its winding number is not 0.
func rasterise(outlines []outline, cols int) (shares []Share) {
	const least = 1e-7 // below this it is rounding, or an edge that two areas have in common
	var pieces []piece
	for _, o := range outlines {
		for i, a := range o.ring {
			pieces = cut(pieces, a, o.ring[(i+1)%len(o.ring)], o.polygon)
		}
	}
	slices.SortFunc(pieces, func(a, b piece) int {
		return cmp.Or(cmp.Compare(a.row, b.row), cmp.Compare(a.col, b.col), cmp.Compare(a.top.y, b.top.y))
	})
	add := func(row, from, to int32, part float64) {
		for col := from; col < min(to, int32(cols)) && part > least; col++ {
			shares = append(shares, Share{row*int32(cols) + col, float32(min(part, 1))})
		}
	}
	s := scan{windings: map[int32]int32{}}
	for len(pieces) > 0 {
		row, col, n := pieces[0].row, pieces[0].col, 1
		for n < len(pieces) && pieces[n].row == row && pieces[n].col == col {
			n++
		}
		add(row, col, col+1, s.area(col, pieces[:n]))
		s.pass(pieces[:n])
		if pieces = pieces[n:]; len(pieces) > 0 && pieces[0].row == row {
			add(row, col+1, pieces[0].col, s.area(col+1, nil)) // the cells between two with edges are all alike
		}
	}
	return shares
}

// cut appends an edge's pieces. Each starts at exactly the height at which the last one ends, so that their steps cancel.
func cut(pieces []piece, a, b point, polygon int32) []piece {
	edge := piece{polygon: polygon, sign: 1, top: a, bottom: b}
	if a.y > b.y {
		edge.sign, edge.top, edge.bottom = -1, b, a
	}
	for from := edge.top; from.y < edge.bottom.y; {
		to := edge.bottom
		if y := math.Floor(from.y) + 1; y < to.y {
			to = point{edge.xAt(y), y}
		}
		if x := min(max(to.x, math.Ceil(from.x)-1), math.Floor(from.x)+1); x != to.x {
			to = point{x, min(from.y+(to.y-from.y)*(x-from.x)/(to.x-from.x), to.y)}
		}
		if to.y > from.y {
			pieces = append(pieces, piece{int32(from.y), int32((from.x + to.x) / 2), polygon, edge.sign, from, to})
		}
		from = to
	}
	return pieces
}

// A scan goes along the rows of cells, from the left. At the end of a row all its steps have cancelled.
type scan struct {
	side     []step          // of the cell in hand, from the top
	windings map[int32]int32 // at the point in hand, of the polygons that hold it
	heights  []float64
	crossing []piece
}

func (s *scan) wind(polygon, change int32) {
	if s.windings[polygon] += change; s.windings[polygon] == 0 {
		delete(s.windings, polygon)
	}
}

// pass moves on from a cell's left side to its right.
func (s *scan) pass(pieces []piece) {
	for _, p := range pieces {
		s.side = append(s.side, step{p.top.y, p.polygon, p.sign}, step{p.bottom.y, p.polygon, -p.sign})
	}
	slices.SortFunc(s.side, func(a, b step) int { return cmp.Or(cmp.Compare(a.y, b.y), cmp.Compare(a.polygon, b.polygon)) })
	for i := 1; i < len(s.side); i++ {
		if before, this := &s.side[i-1], &s.side[i]; before.y == this.y && before.polygon == this.polygon {
			this.change += before.change
			before.change = 0
		}
	}
	s.side = slices.DeleteFunc(s.side, func(t step) bool { return t.change == 0 })
}

// area cuts a cell into bands, within which no piece starts or ends. The pieces are in the order of their tops.
func (s *scan) area(col int32, pieces []piece) (area float64) {
	s.heights = s.heights[:0]
	for _, t := range s.side {
		s.heights = append(s.heights, t.y)
	}
	for _, p := range pieces {
		s.heights = append(s.heights, p.top.y, p.bottom.y)
	}
	slices.Sort(s.heights)
	heights, side := slices.Compact(s.heights), s.side
	for i, y := range heights {
		for ; len(side) > 0 && side[0].y == y; side = side[1:] {
			s.wind(side[0].polygon, side[0].change)
		}
		s.crossing = slices.DeleteFunc(s.crossing, func(p piece) bool { return p.bottom.y == y })
		for ; len(pieces) > 0 && pieces[0].top.y == y; pieces = pieces[1:] {
			s.crossing = append(s.crossing, pieces[0])
		}
		if i+1 < len(heights) {
			area += s.band(float64(col), y, heights[i+1])
		}
	}
	return area
}

// band adds up the trapezia that lie in any polygon. It splits the band where two pieces cross.
func (s *scan) band(left, top, bottom float64) float64 {
	const negligible = 1e-12 // of a cell
	middle, height := (top+bottom)/2, bottom-top
	slices.SortFunc(s.crossing, func(a, b piece) int { return cmp.Compare(a.xAt(middle), b.xAt(middle)) })
	for i := 1; i < len(s.crossing); i++ {
		a, b := s.crossing[i-1], s.crossing[i]
		upperGap, lowerGap := b.xAt(top)-a.xAt(top), b.xAt(bottom)-a.xAt(bottom)
		if y := top + height*upperGap/(upperGap-lowerGap); min(upperGap, lowerGap)*height < -negligible && top < y && y < bottom {
			return s.band(left, top, y) + s.band(left, y, bottom)
		}
	}
	width, x := 0.0, left
	for _, p := range s.crossing {
		next := p.xAt(middle)
		if len(s.windings) > 0 {
			width += next - x
		}
		s.wind(p.polygon, p.sign)
		x = next
	}
	if len(s.windings) > 0 {
		width += left + 1 - x
	}
	for _, p := range s.crossing {
		s.wind(p.polygon, -p.sign)
	}
	return width * height
}
