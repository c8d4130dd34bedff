package columnar

import (
	"math"
	"unsafe"
)

// A Vector is a four-momentum, a point, or a direction.
type Vector struct{ X, Y, Z, T float64 }

func missingVector() Vector { return Vector{math.NaN(), math.NaN(), math.NaN(), math.NaN()} }

// Fourth says what the fourth column of a vector is.
type Fourth int

// The choices.
const (
	Energy Fourth = iota
	Mass
)

// Polar makes four-momenta from pt, eta and phi. Only the rows that something gathers are computed,
// each once, and a variation of pt or mass reuses the trigonometry.
func (g *Graph) Polar(pt, eta, phi, fourth *Node, is Fourth) *Node {
	directions := g.over(define(opDirections, Vectors, eta, phi))
	return g.over(define(opPolar, Vectors, pt, directions, fourth).with(int(is)))
}

// Cartesian makes vectors from their components.
func (g *Graph) Cartesian(x, y, z, fourth *Node, is Fourth) *Node {
	return g.over(define(opCartesian, Vectors, x, y, z, fourth).with(int(is)))
}

// AddVectors adds two columns of vectors.
func (g *Graph) AddVectors(a, b *Node) *Node { return g.over(define(opAddVectors, Vectors, a, b)) }

// ScaleVector multiplies vectors by numbers.
func (g *Graph) ScaleVector(v, factor *Node) *Node {
	return g.over(define(opScaleVector, Vectors, v, factor))
}

// Measures are the names that Measure takes.
var Measures = []string{"pt", "eta", "phi", "mass", "energy", "px", "py", "pz", "p", "rapidity", "theta"}

// Measure is one of the Measures of four-momenta.
func (g *Graph) Measure(name string, v *Node) *Node {
	return g.over(define(opMeasure, Numbers, v).named(name))
}

// Approach is where two straight lines, each a point and a direction, come closest: the point
// midway between them, with their distance as T. It is missing for parallel lines.
func (g *Graph) Approach(point1, direction1, point2, direction2 *Node) *Node {
	return g.over(define(opApproach, Vectors, point1, direction1, point2, direction2))
}

func (m *Machine) makeVectors(n *Node, r *result) {
	out := take[Vector](m, m.Count(n.Rows))
	r.vectors = out
	switch n.op {
	case opDirections, opPolar:
		r.done = take[bool](m, len(out))
		clear(r.done)
	case opCartesian:
		x, y, z, fourth := m.Numbers(n.args[0]), m.Numbers(n.args[1]), m.Numbers(n.args[2]), m.Numbers(n.args[3])
		for i := range out {
			out[i] = momentum(x[i], y[i], z[i], fourth[i], Fourth(n.whole))
		}
	case opAddVectors:
		others := m.vectors(n.args[1])[:len(out)]
		for i, a := range m.vectors(n.args[0])[:len(out)] {
			out[i] = add(a, others[i])
		}
	case opScaleVector:
		factors := m.Numbers(n.args[1])
		for i, v := range m.vectors(n.args[0]) {
			out[i] = Vector{v.X * factors[i], v.Y * factors[i], v.Z * factors[i], v.T * factors[i]}
		}
	case opApproach:
		p, u, q, v := m.vectors(n.args[0]), m.vectors(n.args[1]), m.vectors(n.args[2]), m.vectors(n.args[3])
		for i := range out {
			out[i] = approach(p[i], u[i], q[i], v[i])
		}
	}
}

func (m *Machine) vectors(n *Node) []Vector {
	r := m.get(n)
	if r.done != nil {
		m.computeVectors(n, r.vectors, m.ascending(len(r.vectors)))
		r.done = nil
	}
	return r.vectors
}

// notDone returns those of the rows that are not yet done, each once, and marks them as done.
func (m *Machine) notDone(done []bool, rows []int32) []int32 {
	wanted, count := take[int32](m, len(rows)), int32(0)
	for _, row := range rows {
		exists := bit(row >= 0)
		row &= -exists
		isDone := bit(done[row])
		wanted[count], done[row] = row, isDone|exists != 0
		count += exists &^ isDone
	}
	return wanted[:count]
}

// vectorsAt returns a column in which at least the given rows are computed.
func (m *Machine) vectorsAt(n *Node, rows []int32) []Vector {
	r := m.get(n)
	if r.done == nil {
		return r.vectors
	}
	if 2*len(rows) > len(r.done) { // choosing would cost more than it saves
		return m.vectors(n)
	}
	m.computeVectors(n, r.vectors, m.notDone(r.done, rows))
	return r.vectors
}

func (m *Machine) computeVectors(n *Node, out []Vector, rows []int32) {
	if n.op == opDirections {
		directions(out, m.Numbers(n.args[0]), m.Numbers(n.args[1]), rows)
	} else {
		polar(out, m.vectorsAt(n.args[1], rows), m.Numbers(n.args[0]), m.Numbers(n.args[2]), Fourth(n.whole), rows)
	}
}

func directions(out []Vector, eta, phi []float64, rows []int32) {
	for i := 0; i < len(rows); i++ {
		if i += directionsVector(out, eta, phi, rows[i:]); i < len(rows) {
			sin, cos := sincos(phi[rows[i]])
			out[rows[i]] = Vector{X: cos, Y: sin, Z: sinh(eta[rows[i]])}
		}
	}
}

func polar(out, directions []Vector, pt, fourth []float64, is Fourth, rows []int32) {
	if is == Mass {
		rows = rows[polarVector(out, directions, pt, fourth, rows):]
	}
	for _, i := range rows {
		d := directions[i]
		out[i] = momentum(pt[i]*d.X, pt[i]*d.Y, pt[i]*d.Z, fourth[i], is)
	}
}

func momentum(x, y, z, fourth float64, is Fourth) Vector {
	if is == Mass {
		fourth = math.Sqrt(x*x + y*y + z*z + fourth*fourth)
	}
	return Vector{x, y, z, fourth}
}

func dot(a, b Vector) float64 { return a.X*b.X + a.Y*b.Y + a.Z*b.Z }

func approach(p, u, q, v Vector) Vector {
	gap := Vector{X: q.X - p.X, Y: q.Y - p.Y, Z: q.Z - p.Z}
	uu, uv, vv := dot(u, u), dot(u, v), dot(v, v)
	determinant := uu*vv - uv*uv
	if determinant <= 1e-14*uu*vv {
		return missingVector()
	}
	s := (dot(gap, u)*vv - dot(gap, v)*uv) / determinant
	t := (dot(gap, u)*uv - dot(gap, v)*uu) / determinant
	a := Vector{X: p.X + s*u.X, Y: p.Y + s*u.Y, Z: p.Z + s*u.Z}
	across := Vector{X: q.X + t*v.X - a.X, Y: q.Y + t*v.Y - a.Y, Z: q.Z + t*v.Z - a.Z}
	return Vector{a.X + across.X/2, a.Y + across.Y/2, a.Z + across.Z/2, math.Sqrt(dot(across, across))}
}

func (m *Machine) measure(name string, n *Node, out []float64) {
	if (name == "mass" || name == "pt") && m.measureMembers(name == "pt", n, out) {
		return
	}
	f := measures[name]
	for i, v := range m.vectors(n) {
		out[i] = f(v)
	}
}

// measureMembers takes the mass or pt of a sum of two or three gathered vectors without storing any of
// them, since that is what runs over every combination. It reports whether n is such a sum.
func (m *Machine) measureMembers(isPt bool, n *Node, out []float64) bool {
	isMember := func(n *Node) bool { return n.op == opGather && n.args[2] == nil }
	isPair := func(n *Node) bool { return n.op == opAddVectors && isMember(n.args[0]) && isMember(n.args[1]) }
	lists := map[[2]*Node][]Vector{}
	member := func(n *Node) ([]Vector, []int32) {
		source, route := n.args[0], n.args[1]
		if !isMember(route) || m.Count(route.args[0].Rows) > len(out) {
			indexes := m.Indexes(route)
			return m.vectorsAt(source, indexes), indexes[:len(out)]
		}
		// The members come from a selection, whose vectors are fewer than the combinations' indexes.
		key := [2]*Node{source, route.args[0]}
		if lists[key] == nil {
			selected := m.Indexes(route.args[0])
			lists[key] = take[Vector](m, len(selected))
			gatherVectors(lists[key], m.vectorsAt(source, selected), selected, nil)
		}
		return lists[key], m.Indexes(route.args[1])[:len(out)]
	}
	switch {
	case isPair(n):
		a, inA := member(n.args[0])
		b, inB := member(n.args[1])
		measureSums(isPt, out, a, b, nil, inA, inB, inB)
	case n.op == opAddVectors && isPair(n.args[0]) && isMember(n.args[1]):
		a, inA := member(n.args[0].args[0])
		b, inB := member(n.args[0].args[1])
		c, inC := member(n.args[1])
		measureSums(isPt, out, a, b, c, inA, inB, inC)
	default:
		return false
	}
	return true
}

// measureSums adds up two members, or three if c is not nil.
func measureSums(isPt bool, out []float64, a, b, c []Vector, inA, inB, inC []int32) {
	measure := mass
	if isPt {
		measure = transverse
	}
	for i := 0; i < len(out); i++ {
		i += sumsVector(out[i:], unsafe.SliceData(a), unsafe.SliceData(b), unsafe.SliceData(c), &inA[i], &inB[i], &inC[i], isPt)
		switch {
		case i == len(out):
		case inA[i]|inB[i]|inC[i] < 0:
			out[i] = math.NaN()
		case c == nil:
			out[i] = measure(add(a[inA[i]], b[inB[i]]))
		default:
			out[i] = measure(add(add(a[inA[i]], b[inB[i]]), c[inC[i]]))
		}
	}
}

func add(a, b Vector) Vector { return Vector{a.X + b.X, a.Y + b.Y, a.Z + b.Z, a.T + b.T} }

// mass is 0 where rounding has made its square negative.
func mass(v Vector) float64 {
	square := v.T*v.T - v.X*v.X - v.Y*v.Y - v.Z*v.Z
	if square < 0 {
		return 0
	}
	return math.Sqrt(square)
}

func transverse(v Vector) float64 { return math.Sqrt(v.X*v.X + v.Y*v.Y) }

var measures = map[string]func(Vector) float64{
	"mass":     mass,
	"pt":       transverse,
	"eta":      func(v Vector) float64 { return math.Asinh(v.Z / transverse(v)) },
	"phi":      func(v Vector) float64 { return math.Atan2(v.Y, v.X) },
	"energy":   func(v Vector) float64 { return v.T },
	"px":       func(v Vector) float64 { return v.X },
	"py":       func(v Vector) float64 { return v.Y },
	"pz":       func(v Vector) float64 { return v.Z },
	"p":        func(v Vector) float64 { return math.Sqrt(dot(v, v)) },
	"rapidity": func(v Vector) float64 { return math.Atanh(v.Z / v.T) },
	"theta":    func(v Vector) float64 { return math.Atan2(transverse(v), v.Z) },
}
