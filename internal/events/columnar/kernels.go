package columnar

import (
	"math"
	"unsafe"
)

// Functions are the functions of one number.
var Functions = map[string]func(float64) float64{
	"abs": math.Abs, "sqrt": math.Sqrt, "exp": math.Exp, "log": math.Log, "log10": math.Log10,
	"sin": math.Sin, "cos": math.Cos, "tan": math.Tan, "asin": math.Asin, "acos": math.Acos, "atan": math.Atan,
	"sinh": math.Sinh, "cosh": math.Cosh, "tanh": math.Tanh, "floor": math.Floor, "ceil": math.Ceil,
	"round": math.Round, "erf": math.Erf, "sign": sign,
	"int": math.Trunc, "float32": func(x float64) float64 { return float64(float32(x)) },
}

func sign(x float64) float64 {
	if x == 0 || math.IsNaN(x) {
		return x
	}
	return math.Copysign(1, x)
}

// bit compiles to a flag, not a jump: cuts go either way at random, and a jump would be mispredicted.
func bit(b bool) int32 {
	if b {
		return 1
	}
	return 0
}

func truth(b bool) float64 { return float64(bit(b)) }

func unary(name string, out, x []float64) {
	out = out[:len(x)]
	switch name {
	case "-":
		for i, v := range x {
			out[i] = -v
		}
	case "not":
		for i, v := range x {
			out[i] = 1 - truth(v > 0)
		}
	case "exists":
		for i, v := range x {
			out[i] = truth(!math.IsNaN(v))
		}
	case "abs":
		for i := operateVector(vectorAbs, out, unsafe.SliceData(x), 8, nil, 0); i < len(x); i++ {
			out[i] = math.Abs(x[i])
		}
	case "sqrt":
		for i, v := range x {
			out[i] = math.Sqrt(v)
		}
	default:
		f := Functions[name]
		for i, v := range x {
			out[i] = f(v)
		}
	}
}

// The operators of operateVector.
const (
	vectorPlus = 1 + iota
	vectorMinus
	vectorTimes
	vectorOver
	vectorLess
	vectorAtMost
	vectorGreater
	vectorAtLeast
	vectorEqual
	vectorUnequal
	vectorAnd
	vectorOr
	vectorHypot
	vectorDphi
	vectorAbs
)

var vectorOperators = map[string]int{
	"+": vectorPlus, "-": vectorMinus, "*": vectorTimes, "/": vectorOver, "<": vectorLess, "<=": vectorAtMost, ">": vectorGreater,
	">=": vectorAtLeast, "==": vectorEqual, "!=": vectorUnequal, "and": vectorAnd, "or": vectorOr, "hypot": vectorHypot, "dphi": vectorDphi,
}

// binary spreads no constant where it has assembly. Columns have room to fill their last vector.
func (m *Machine) binary(n *Node, out []float64) {
	var constants [2][4]float64
	operand := func(i int) (first *float64, step int) {
		v, isSpread := n.args[i].spreadValue()
		if !isSpread {
			return unsafe.SliceData(m.Numbers(n.args[i])), 8
		}
		constants[i] = [4]float64{v, v, v, v}
		return &constants[i][0], 0
	}
	x, xStep := operand(0)
	y, yStep := operand(1)
	if operateVector(n.whole, unsafe.Slice(unsafe.SliceData(out), (len(out)+3)&^3), x, xStep, y, yStep) == 0 {
		binaryOp(n.name, out, m.Numbers(n.args[0]), m.Numbers(n.args[1]))
	}
}

func binaryOp(name string, out, x, y []float64) {
	out, y = out[:len(x)], y[:len(x)]
	switch name {
	case "+":
		for i, v := range x {
			out[i] = v + y[i]
		}
	case "-":
		for i, v := range x {
			out[i] = v - y[i]
		}
	case "*":
		for i, v := range x {
			out[i] = v * y[i]
		}
	case "/":
		for i, v := range x {
			out[i] = v / y[i]
		}
	case "min":
		for i, v := range x {
			out[i] = min(v, y[i])
		}
	case "max":
		for i, v := range x {
			out[i] = max(v, y[i])
		}
	case "dphi":
		for i, v := range x {
			d := v - y[i]
			out[i] = d - 2*math.Pi*math.Floor((d+math.Pi)/(2*math.Pi))
		}
	case "hypot":
		for i, v := range x {
			out[i] = math.Sqrt(v*v + y[i]*y[i])
		}
	case "<", "<=", "==", "!=", "and", "or":
		compare(name, out, x, y)
	case ">":
		compare("<", out, y, x)
	case ">=":
		compare("<=", out, y, x)
	default:
		f := rareOperators[name]
		for i, v := range x {
			out[i] = f(v, y[i])
		}
	}
}

// compare gives false wherever an operand is missing, even for !=.
func compare(name string, out, x, y []float64) {
	out, y = out[:len(x)], y[:len(x)]
	switch name {
	case "<":
		for i, v := range x {
			out[i] = truth(v < y[i])
		}
	case "<=":
		for i, v := range x {
			out[i] = truth(v <= y[i])
		}
	case "==":
		for i, v := range x {
			out[i] = truth(v == y[i])
		}
	case "!=":
		for i, v := range x {
			out[i] = float64(bit(v < y[i]) | bit(v > y[i]))
		}
	case "and":
		for i, v := range x {
			out[i] = float64(bit(v > 0) & bit(y[i] > 0))
		}
	case "or":
		for i, v := range x {
			out[i] = float64(bit(v > 0) | bit(y[i] > 0))
		}
	}
}

var rareOperators = map[string]func(x, y float64) float64{
	"atan2": math.Atan2, "%": math.Mod,
	"^": func(x, y float64) float64 {
		if y == 2 {
			return x * x
		}
		return math.Pow(x, y)
	},
	"bit": func(x, n float64) float64 {
		return truth(!math.IsNaN(x) && 0 <= n && n < 64 && int64(x)>>uint(n)&1 != 0)
	},
	"default": func(x, y float64) float64 {
		if math.IsNaN(x) {
			return y
		}
		return x
	},
}
