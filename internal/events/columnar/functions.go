package columnar

import (
	"math"
	"slices"
)

// A Function computes a column from any number of others. It must be comparable, and safe for concurrent use.
type Function interface {
	// Apply fills out. An argument is nil where its node is.
	Apply(out []float64, args [][]float64) error
}

// Apply is a function of columns over rows, or of constants.
func (g *Graph) Apply(f Function, rows *Node, args ...*Node) *Node {
	d := define(opApply, Numbers, g.chain(rows, args), rows)
	d.function = f
	return g.column(d, rows)
}

// chain links any number of arguments, since a node has room for only a few.
func (g *Graph) chain(rows *Node, args []*Node) (first *Node) {
	for _, arg := range slices.Backward(args) {
		if arg != nil {
			arg = g.Spread(arg, rows)
		}
		first = g.column(define(opArgument, Numbers, arg, first), rows)
	}
	return first
}

func (n *Node) chained() (args []*Node) {
	for link := n.args[0]; link != nil; link = link.args[1] {
		args = append(args, link.args[0])
	}
	return args
}

func (m *Machine) apply(n *Node, out []float64) {
	var args [][]float64
	for _, arg := range n.chained() {
		args = append(args, m.Numbers(arg))
	}
	if err := n.function.Apply(out, args); err != nil {
		panic(fault{err})
	}
}

// Random is the Function of random numbers that depend on nothing but its arguments, which are the High and Low of pairs.
type Random struct{ IsNormal bool }

// Apply stirs the bits of each argument into a state with the steps of SplitMix64 (Steele et al. 2014).
func (r Random) Apply(out []float64, args [][]float64) error {
	states := bitsOf(out)
	clear(states)
	for i, arg := range args {
		isLow := i%2 == 1
		for row, v := range arg {
			if isLow && v == 0 {
				continue // so that a number's type does not matter
			}
			z := (uint64(states[row]) ^ math.Float64bits(v+0)) + 0x9e3779b97f4a7c15
			z = (z ^ z>>30) * 0xbf58476d1ce4e5b9
			z = (z ^ z>>27) * 0x94d049bb133111eb
			states[row] = int64(z ^ z>>31)
		}
	}
	for row, state := range states {
		out[row] = (float64(int64(uint64(state)>>12)) + 0.5) * 0x1p-52
	}
	if r.IsNormal {
		for row, u := range out {
			out[row] = math.Sqrt2 * math.Copysign(math.Erfinv(math.Abs(2*u-1)), 2*u-1) // which saves a jump on the sign
		}
	}
	for _, arg := range args {
		for row := finiteVector(arg); row < len(arg); row++ {
			if math.IsNaN(arg[row]) {
				out[row] = math.NaN()
			}
		}
	}
	return nil
}
