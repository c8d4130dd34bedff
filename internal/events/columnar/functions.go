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
	var chain *Node // of the arguments, since a node has room for only a few
	for _, arg := range slices.Backward(args) {
		if arg != nil {
			arg = g.Spread(arg, rows)
		}
		chain = g.column(define(opArgument, Numbers, arg, chain), rows)
	}
	d := define(opApply, Numbers, chain, rows)
	d.function = f
	return g.column(d, rows)
}

func (m *Machine) apply(n *Node, out []float64) {
	var args [][]float64
	for chain := n.args[0]; chain != nil; chain = chain.args[1] {
		args = append(args, m.Numbers(chain.args[0]))
	}
	if err := n.function.Apply(out, args); err != nil {
		panic(fault{err})
	}
}

// Random is the Function of random numbers that depend on nothing but its arguments, which are the High and Low of pairs.
type Random struct{ IsNormal bool }

// Apply stirs the bits of each argument into a state with the steps of SplitMix64 (Steele et al. 2014).
func (r Random) Apply(out []float64, args [][]float64) error {
	states, isMissing := bitsOf(out), make([]bool, len(out))
	clear(states)
	for i, arg := range args {
		for row, v := range arg {
			if isMissing[row] = isMissing[row] || math.IsNaN(v); i%2 == 1 && v == 0 {
				continue // so that a number's type does not matter
			}
			z := (uint64(states[row]) ^ math.Float64bits(v+0)) + 0x9e3779b97f4a7c15
			z = (z ^ z>>30) * 0xbf58476d1ce4e5b9
			z = (z ^ z>>27) * 0x94d049bb133111eb
			states[row] = int64(z ^ z>>31)
		}
	}
	for row, state := range states {
		switch u := (float64(int64(uint64(state)>>12)) + 0.5) * 0x1p-52; {
		case isMissing[row]:
			out[row] = math.NaN()
		case r.IsNormal:
			out[row] = math.Sqrt2 * math.Erfinv(2*u-1)
		default:
			out[row] = u
		}
	}
	return nil
}
