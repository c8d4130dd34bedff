package coadd

import (
	"math"

	"github.com/terasweep/terasweep/gradient"
)

// A polynomial is the coefficients of 1, x, y, x², xy and y², for a place in a frame from -1 to 1.
type polynomial [6]float64

func (m *matcher) basis(i int) polynomial {
	s := &m.samples[i]
	f := &m.stack.Frames[s.Frame].Footprint
	x, y := 2*float64(s.X)/float64(f.Width)-1, 2*float64(s.Y)/float64(f.Height)-1
	return polynomial{1, x, y, x * x, x * y, y * y}
}

func (p *polynomial) dot(q *polynomial) (sum float64) {
	for k := range p {
		sum += float64(p[k] * q[k])
	}
	return sum
}

func (p *polynomial) add(factor float64, q *polynomial) {
	for k := range p {
		p[k] += float64(factor * q[k])
	}
}

// A block couples the polynomials of two frames, or that of one with itself.
type block struct {
	row, column uint32
	matrix      [len(polynomial{})]polynomial
}

func (b *block) addOuter(weight float64, p, q *polynomial) {
	for k := range p {
		b.matrix[k].add(weight*p[k], q)
	}
}

// normalEquations are those of the frames' polynomials. The first blocks are the diagonal.
type normalEquations struct {
	blocks  []block
	rhs     []polynomial
	penalty []polynomial
}

// fitPolynomials returns each frame's polynomial P at its samples, and the sets of frames that are joined. It minimises
//
//	Σ weight (excess + P - the same of the next frame in the cell)² + Σ penalty coefficient²
//
// A frame that others cover may tilt and bend almost freely. One that mostly lies alone is stiff, or tilts would add
// up along a chain of frames. The fit is then reweighted, as for the norm L^1.5, so that a frame with a strong
// glow takes more of its own correction, and shares less among its neighbours.
func (m *matcher) fitPolynomials(excesses []float64) (values []float64, pieces []uint32) {
	const rounds, freeTilt, freeBend = 4, 0.003, 0.02
	x, pieces := m.fitConstants(excesses)
	e := m.normalEquations(excesses)
	cells, alone := m.countCells()
	sizes := make([]float64, len(x))
	for range rounds {
		typical := 0.0
		for frame, p := range x {
			p[0] = 0
			sizes[frame] = math.Sqrt(p.dot(&p))
			typical += sizes[frame] / float64(len(x))
		}
		for frame := range x {
			share := alone[frame] / max(cells[frame], 1)
			stiffness := float64(share * share * share * share)
			if typical > 0 {
				stiffness = float64(stiffness * math.Sqrt(typical/max(sizes[frame], typical/100)))
			}
			tilt, bend := cells[frame]*(freeTilt+stiffness), cells[frame]*(freeBend+2*stiffness)
			e.penalty[frame] = polynomial{0, tilt, tilt, bend, bend, bend}
		}
		e.improve(x)
	}
	values = make([]float64, len(m.samples))
	for i := range values {
		basis := m.basis(i)
		values[i] = x[m.samples[i].Frame].dot(&basis)
	}
	return values, pieces
}

// countCells gives each frame's cells, and those that it has to itself.
func (m *matcher) countCells() (cells, alone []float64) {
	cells, alone = make([]float64, len(m.byFrame)), make([]float64, len(m.byFrame))
	for _, span := range m.cells {
		for i := span[0]; i < span[1]; i++ {
			cells[m.samples[i].Frame] += m.weight(i)
		}
		if span[1]-span[0] == 1 {
			alone[m.samples[span[0]].Frame] += m.weight(span[0])
		}
	}
	return cells, alone
}

func (m *matcher) normalEquations(excesses []float64) *normalEquations {
	n := len(m.byFrame)
	e := &normalEquations{make([]block, n), make([]polynomial, n), make([]polynomial, n)}
	for frame := range uint32(n) {
		e.blocks[frame].row, e.blocks[frame].column = frame, frame
	}
	index := map[[2]uint32]int{}
	for _, span := range m.cells {
		// A ring links all the frames of a cell alike, with no more links than frames.
		last := span[1] - 1
		atLast := m.basis(last)
		for i := span[0]; i < span[1] && span[1]-span[0] > 1; i++ {
			a, b, basis := m.samples[i].Frame, m.samples[last].Frame, m.basis(i)
			pair, known := index[[2]uint32{a, b}]
			if !known {
				pair, index[[2]uint32{a, b}] = len(e.blocks), len(e.blocks)
				e.blocks = append(e.blocks, block{row: a, column: b})
			}
			weight, difference := min(m.weight(i), m.weight(last))/2, excesses[i]-excesses[last]
			e.blocks[pair].addOuter(-weight, &basis, &atLast)
			e.blocks[a].addOuter(weight, &basis, &basis)
			e.blocks[b].addOuter(weight, &atLast, &atLast)
			e.rhs[a].add(-weight*difference, &basis)
			e.rhs[b].add(weight*difference, &atLast)
			last, atLast = i, basis
		}
	}
	return e
}

func (e *normalEquations) multiply(product, x []polynomial) {
	for frame := range x {
		for k := range x[frame] {
			product[frame][k] = e.penalty[frame][k] * x[frame][k]
		}
	}
	for i := range e.blocks {
		b := &e.blocks[i]
		for k := range b.matrix {
			product[b.row][k] += b.matrix[k].dot(&x[b.column])
			if b.row != b.column {
				product[b.column].add(x[b.row][k], &b.matrix[k])
			}
		}
	}
}

// improve takes steps of conjugate gradients, preconditioned by the diagonal, at O(blocks) each. What they
// leave is only more for the Poisson solve.
func (e *normalEquations) improve(x []polynomial) {
	const steps = 100
	vector := func() []polynomial { return make([]polynomial, len(x)) }
	r, z, direction, product := vector(), vector(), vector(), vector()
	e.multiply(product, x)
	for frame := range r {
		r[frame] = e.rhs[frame]
		r[frame].add(-1, &product[frame])
	}
	var first, previous float64
	for step := range steps {
		var norm, carry, curvature float64
		for frame := range r {
			for k := range r[frame] {
				if diagonal := e.blocks[frame].matrix[k][k] + e.penalty[frame][k]; diagonal > 0 {
					z[frame][k] = r[frame][k] / diagonal
				}
			}
			norm += r[frame].dot(&z[frame])
		}
		if step == 0 {
			first = norm
		} else {
			carry = norm / previous
		}
		if norm <= 1e-9*first {
			return
		}
		previous = norm
		for frame := range direction {
			z[frame].add(carry, &direction[frame])
			direction[frame], z[frame] = z[frame], polynomial{}
		}
		e.multiply(product, direction)
		for frame := range direction {
			curvature += direction[frame].dot(&product[frame])
		}
		if !(curvature > 1e-9*norm) {
			return // only rounding is left, along the level that the overlaps leave open
		}
		for frame := range x {
			x[frame].add(norm/curvature, &direction[frame])
			r[frame].add(-norm/curvature, &product[frame])
		}
	}
}

// fitConstants gives the polynomials their start, however long the chains of frames are.
func (m *matcher) fitConstants(excesses []float64) (start []polynomial, pieces []uint32) {
	var pairs []gradient.Pair
	index := map[[2]uint32]int{}
	for _, span := range m.cells {
		for i := span[0] + 1; i < span[1]; i++ {
			ends := [2]uint32{m.samples[span[0]].Frame, m.samples[i].Frame}
			if _, known := index[ends]; !known {
				index[ends] = len(pairs)
				pairs = append(pairs, gradient.Pair{A: ends[0], B: ends[1]})
			}
			pair := &pairs[index[ends]]
			pair.Edges += int(m.samples[i].Pixels)
			pair.Sum[0] += float64(float64(m.samples[i].Pixels) * excesses[i])
		}
	}
	for _, constant := range gradient.Constants(len(m.byFrame), pairs, 0) {
		start = append(start, polynomial{float64(constant)})
	}
	return start, piecesOf(len(m.byFrame), pairs)
}
