package tiles

import (
	"fmt"
	"math"

	"github.com/terasweep/terasweep/internal/planes"
)

// Stretch turns linear values into grey levels.
type Stretch struct {
	lo, scale float32
	curve     planes.Curve
}

// NewStretch maps lo to black and hi to white along a curve: linear, sqrt, asinh or log.
// The last two have astropy's default shapes, asinh(10x)/asinh(10) and log(1+1000x)/log(1001).
func NewStretch(curve string, lo, hi float64) (*Stretch, error) {
	var shape func(float64) float64
	switch curve {
	case "linear":
		shape = func(x float64) float64 { return x }
	case "sqrt":
		shape = math.Sqrt
	case "asinh":
		shape = func(x float64) float64 { return math.Asinh(10 * x) }
	case "log":
		shape = func(x float64) float64 { return math.Log1p(1000 * x) }
	default:
		return nil, fmt.Errorf("no stretch is called %q; choose asinh, linear, log or sqrt", curve)
	}
	s := &Stretch{lo: float32(lo), scale: float32(math.MaxUint16 / (hi - lo))}
	if !(lo < hi) || s.scale == 0 || math.IsInf(float64(s.scale), 0) {
		return nil, fmt.Errorf("the range %g to %g is not usable; LO must be less than HI", lo, hi)
	}
	white := shape(1)
	for i := range math.MaxUint16 + 1 {
		s.curve[i] = uint8(shape(float64(i)/math.MaxUint16)/white*255 + 0.5)
	}
	return s, nil
}

// Apply fills dst with the grey level of each value. NaN is black.
func (s *Stretch) Apply(dst []uint8, values []float32) {
	planes.LookUp(dst, values, s.lo, s.scale, &s.curve)
}
