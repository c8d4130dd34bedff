package columnar

import (
	"math"
	"math/big"
)

// ExactBits is how many bits of a whole number a float64 holds.
const ExactBits = 53

// A Pair holds a number as the sum of two floats (Dekker 1971), which is exact for whole numbers of
// 64 bits and more. High is the nearest float, so whatever needs no more than that ignores Low.
type Pair struct{ High, Low *Node }

const highPart, lowPart = 0, 1

// Exact applies one of + - * / % ^ and bit to pairs, or floor, ceil, round or int to x alone. A nil Low is 0.
func (g *Graph) Exact(name string, x, y Pair) Pair {
	args := []*Node{x.High, x.Low, y.High, y.Low}
	var values [4]float64
	allConstant := true
	for i := range args {
		if args[i] == nil {
			args[i] = g.Constant(0)
		}
		v, isConstant := args[i].Value()
		values[i], allConstant = v, allConstant && isConstant
	}
	if allConstant {
		rounded := []float64{0}
		roundedOp(name, rounded, values[:1], values[2:3])
		parts := exactOp(name, rounded[0], values)
		return Pair{g.Constant(parts[highPart]), g.Constant(parts[lowPart])}
	}
	d := define(opExact, Numbers, args...).named(name)
	result := Pair{g.over(d.with(highPart)), g.over(d.with(lowPart))}
	if x.Low == nil && y.Low == nil && (name == "+" || name == "-" || name == "*") {
		result.High = g.Binary(name, x.High, y.High) // IEEE 754 gives the nearest float
	}
	return result
}

func (m *Machine) exact(n *Node, out []float64) {
	x, xLow, y, yLow := m.Numbers(n.args[0]), m.Numbers(n.args[1]), m.Numbers(n.args[2]), m.Numbers(n.args[3])
	roundedOp(n.name, out, x, y)
	for i, rounded := range out {
		switch {
		case !fitFloats(rounded, x[i], y[i]):
			out[i] = exactOp(n.name, rounded, [4]float64{x[i], xLow[i], y[i], yLow[i]})[n.whole]
		case n.whole == lowPart:
			out[i] = 0
		}
	}
}

func roundedOp(name string, out, x, y []float64) {
	if Functions[name] != nil {
		unary(name, out, x)
	} else {
		binaryOp(name, out, x, y)
	}
}

// fitFloats leaves a bit to spare, for the halves of a quotient.
func fitFloats(a, b, c float64) bool {
	const limit = 1 << (ExactBits - 1)
	return math.Abs(a) < limit && math.Abs(b) < limit && math.Abs(c) < limit
}

// exactOp computes with fractions where floats, which gave rounded, may not do.
func exactOp(name string, rounded float64, args [4]float64) [2]float64 {
	total := rounded + args[0] + args[1] + args[2] + args[3]
	if fitFloats(rounded, args[0], args[2]) || math.IsNaN(total-total) {
		return [2]float64{rounded, 0}
	}
	x, y := fraction(args[0], args[1]), fraction(args[2], args[3])
	switch name {
	case "+":
		x.Add(x, y)
	case "-":
		x.Sub(x, y)
	case "*":
		x.Mul(x, y)
	case "/":
		x.Quo(x, y)
	case "%":
		x.SetInt(new(big.Int).Rem(x.Num(), y.Num()))
	case "^":
		x.SetInt(new(big.Int).Exp(x.Num(), y.Num(), nil))
	case "bit":
		n := args[2]
		return [2]float64{truth(0 <= n && n < 64 && x.Num().Bit(int(n)) == 1), 0}
	default:
		x.SetInt(toWhole(name, x))
	}
	high, _ := x.Float64()
	if math.IsInf(high, 0) {
		return [2]float64{high, 0}
	}
	low, _ := x.Sub(x, fraction(high, 0)).Float64()
	return [2]float64{high, low}
}

func fraction(high, low float64) *big.Rat {
	sum := new(big.Rat).SetFloat64(high)
	return sum.Add(sum, new(big.Rat).SetFloat64(low))
}

func toWhole(name string, x *big.Rat) *big.Int {
	if name == "round" {
		x.Add(x, big.NewRat(int64(x.Sign()), 2))
	}
	whole, rest := new(big.Int).QuoRem(x.Num(), x.Denom(), new(big.Int))
	if name == "floor" && rest.Sign() < 0 || name == "ceil" && rest.Sign() > 0 {
		whole.Add(whole, big.NewInt(int64(rest.Sign())))
	}
	return whole
}
