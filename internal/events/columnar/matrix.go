package columnar

import "math"

// Matrix holds columns over the events side by side: first all values of the first event, then of the next.
func (g *Graph) Matrix(columns []*Node) *Node {
	return g.column(define(opMatrix, Numbers, g.chain(g.Events, columns)), g.Events)
}

func (m *Machine) matrix(n *Node) []float64 {
	columns := n.chained()
	width := len(columns)
	out := take[float64](m, m.Count(n.Rows)*width+sumsAtOnce)[:m.Count(n.Rows)*width]
	for i := 0; i < width; {
		if run := runOfItems(columns[i:]); run > 1 && m.loadItems(out[i:], width, columns[i], run) {
			i += run
			continue
		}
		for event, v := range m.Numbers(columns[i]) {
			out[event*width+i] = v
		}
		i++
	}
	return out
}

// item returns the Load and the position of a column such as Finite(weights[3]), or else nil.
func (n *Node) item() (load *Node, position int) {
	if n.op != opFinite || n.args[0].op != opGather {
		return nil, 0
	}
	load, nth := n.args[0].args[0], n.args[0].args[1]
	if load.op != opLoad || nth.op != opNth || nth.args[0] != load.Rows {
		return nil, 0
	}
	at, isFixed := nth.args[1].spreadValue()
	if !isFixed || !(0 <= at && at < math.MaxInt32) {
		return nil, 0
	}
	return load, int(at)
}

// runOfItems counts the first columns that are one item after another of a stored list, as a family of weights is.
func runOfItems(columns []*Node) int {
	load, first := columns[0].item()
	for i, column := range columns {
		if other, position := column.item(); load == nil || other != load || position != first+i {
			return i
		}
	}
	return len(columns)
}

// loadItems decodes a run of items straight into a matrix. It gives up at one that is missing or infinite.
func (m *Machine) loadItems(out []float64, width int, first *Node, run int) bool {
	load, position := first.item()
	c, start := m.locate(load.name, load.Rows)
	offsets := m.Offsets(load.Rows)
	for event, end := range offsets[1:] {
		at, values := int(offsets[event])+position, out[event*width:][:run]
		if at+run > int(end) {
			return false
		}
		if c.Type.Decode(values, c.Raw[(start+at)*c.Type.Size():]); !areFinite(values, nil) {
			return false
		}
	}
	return true
}

const sumsAtOnce = 8

// Sums are, in each of some cells, those of each column of a Matrix and of its squares.
type Sums struct {
	width, room int
	values      []float64 // by cell: room for the sums, and as much for the squares
}

// NewSums returns empty sums for a matrix of a width.
func NewSums(cells, width int) Sums {
	room := width
	if width > sumsAtOnce {
		room = (width + sumsAtOnce - 1) &^ (sumsAtOnce - 1)
	}
	return Sums{width, room, make([]float64, 2*cells*room)}
}

// Add adds some events of a Matrix to a cell, in order, each multiplied by its weight.
func (s *Sums) Add(cell int, matrix []float64, events []int32, weights []float64) {
	sums, squares := s.values[2*cell*s.room:][:s.room], s.values[(2*cell+1)*s.room:][:s.room]
	if len(events) == 0 || accumulateVector(sums, squares, matrix, s.width, events, weights) > 0 {
		return
	}
	for i := range s.width {
		sum, square := sums[i], squares[i]
		for row, event := range events {
			w := matrix[int(event)*s.width+i] * weights[row]
			sum, square = sum+w, square+w*w
		}
		sums[i], squares[i] = sum, square
	}
}

// At returns the sums of a column in a cell.
func (s *Sums) At(cell, column int) (sum, squares float64) {
	return s.values[2*cell*s.room+column], s.values[(2*cell+1)*s.room+column]
}
