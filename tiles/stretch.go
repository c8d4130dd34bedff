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
	identity  bool // as for a picture that keeps its levels
}

var curves = map[string]func(float64) float64{
	"linear": func(x float64) float64 { return x },
	"sqrt":   math.Sqrt,
	"asinh":  func(x float64) float64 { return math.Asinh(10 * x) },
	"log":    func(x float64) float64 { return math.Log1p(1000 * x) },
}

// CheckStretch returns the error that NewStretch would.
func CheckStretch(curve string, lo, hi float64) error {
	if curves[curve] == nil {
		return fmt.Errorf("no stretch is called %q; choose asinh, linear, log or sqrt", curve)
	}
	if scale := math.MaxUint16 / (hi - lo); !(scale > math.SmallestNonzeroFloat32 && scale < math.MaxFloat32) {
		return fmt.Errorf("the range %g to %g is not usable; LO must be less than HI", lo, hi)
	}
	return nil
}

// NewStretch maps lo to black and hi to white along a curve: linear, sqrt, asinh or log.
// The last two have astropy's default shapes, asinh(10x)/asinh(10) and log(1+1000x)/log(1001).
func NewStretch(curve string, lo, hi float64) (*Stretch, error) {
	if err := CheckStretch(curve, lo, hi); err != nil {
		return nil, err
	}
	s, shape := &Stretch{lo: float32(lo), scale: float32(math.MaxUint16 / (hi - lo))}, curves[curve]
	s.identity = curve == "linear" && lo == 0 && hi == math.MaxUint8
	white := shape(1)
	for i := range math.MaxUint16 + 1 {
		s.curve[i] = uint8(shape(float64(i)/math.MaxUint16)/white*255 + 0.5)
	}
	return s, nil
}

// Apply fills dst with the grey level of each value. NaN is black.
func (s *Stretch) Apply(dst []uint8, values []float32) {
	if s.identity {
		planes.ToUint8(dst, values)
		return
	}
	planes.LookUp(dst, values, s.lo, s.scale, &s.curve)
}
