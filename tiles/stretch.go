package tiles

import (
	"fmt"
	"math"
	"strconv"
	"strings"

	"github.com/terasweep/terasweep/internal/planes"
)

// Stretch turns linear values into grey levels.
type Stretch struct {
	// channels has one item if all are stretched alike, and else red, green and blue.
	channels []channelStretch
	// gains is Lupton's f(I)/I for the steps of I from 0 to 1. It is nil if each channel follows a curve of its own.
	gains *[steps + 1]float32
}

type channelStretch struct {
	lo, scale float32 // scale is in steps for a unit
	curve     *planes.Curve
	identity  bool // as for a picture that keeps its levels
}

const (
	steps  = math.MaxUint16
	lupton = "lupton"
)

// curves have a default strength a, or 0 if they take none.
var curves = map[string]struct {
	shape    func(x, a float64) float64
	strength float64
}{
	"linear": {func(x, _ float64) float64 { return x }, 0},
	"sqrt":   {func(x, _ float64) float64 { return math.Sqrt(x) }, 0},
	"asinh":  {func(x, a float64) float64 { return math.Asinh(a * x) }, 10},
	lupton:   {func(x, a float64) float64 { return math.Asinh(a * x) }, 10},
	"log":    {func(x, a float64) float64 { return math.Log1p(a * x) }, 1000},
}

// parseCurve reads NAME or NAME:A. The shape that it returns goes from 0 to 1.
func parseCurve(text string) (name string, shape func(float64) float64, err error) {
	const strongest = 1e4 // beyond it, one step spans many grey levels
	name, number, given := strings.Cut(strings.TrimSpace(text), ":")
	curve, known := curves[name]
	if !known {
		return "", nil, fmt.Errorf("no stretch is called %q; choose asinh, linear, log, sqrt or lupton", name)
	}
	a := curve.strength
	if given {
		a, err = strconv.ParseFloat(number, 64)
		if err != nil || curve.strength == 0 || !(a >= 1/strongest && a <= strongest) {
			return "", nil, fmt.Errorf("the stretch %s is not usable; only asinh, log and lupton take a strength, from %g to %g", text, 1/strongest, strongest)
		}
	}
	white := curve.shape(1, a)
	return name, func(x float64) float64 { return curve.shape(x, a) / white }, nil
}

// CheckStretch returns the error that NewStretch would.
func CheckStretch(curve string, limits ...float64) error {
	each := strings.Split(curve, ",")
	for _, text := range each {
		name, _, err := parseCurve(text)
		if err != nil {
			return err
		}
		if len(each) != 1 && (len(each) != 3 || name == lupton) {
			return fmt.Errorf("the stretch %s is not usable; give one curve, or three other than lupton for red, green and blue", curve)
		}
	}
	if len(limits) != 2 && len(limits) != 6 {
		return fmt.Errorf("a range of %d numbers is not usable; give LO,HI, or three such pairs for red, green and blue", len(limits))
	}
	for i := 0; i < len(limits); i += 2 {
		lo, hi := limits[i], limits[i+1]
		if scale := steps / (hi - lo); !(scale > math.SmallestNonzeroFloat32 && scale < math.MaxFloat32) {
			return fmt.Errorf("the range %g to %g is not usable; LO must be less than HI", lo, hi)
		}
	}
	return nil
}

// NewStretch maps the limits, lo and hi, to black and white along a curve. For colour there may be three pairs of
// limits, and three curves with commas between them.
//
// With x = (value - lo) / (hi - lo), the curves are linear, sqrt, asinh(ax)/asinh(a), log(1+ax)/log(1+a), and lupton,
// which is asinh with the hue kept. The strength a follows a colon; its defaults are astropy's, 10 and for log 1000.
func NewStretch(curve string, limits ...float64) (*Stretch, error) {
	if err := CheckStretch(curve, limits...); err != nil {
		return nil, err
	}
	each := strings.Split(curve, ",")
	s := &Stretch{channels: make([]channelStretch, max(len(each), len(limits)/2))}
	for i := range s.channels {
		name, shape, _ := parseCurve(each[i%len(each)])
		lo, hi := limits[2*i%len(limits)], limits[(2*i+1)%len(limits)]
		s.channels[i] = channelStretch{float32(lo), float32(steps / (hi - lo)), levelsOf(shape), name == "linear" && lo == 0 && hi == math.MaxUint8}
		if name == lupton && i == 0 {
			s.gains = gainsOf(shape)
		}
	}
	return s, nil
}

func levelsOf(shape func(float64) float64) *planes.Curve {
	return planes.NewCurve(func(step int) uint8 { return uint8(shape(float64(step)/steps)*255 + 0.5) })
}

// gainsOf are taken at the middle of each step, in grey levels for a step.
func gainsOf(shape func(float64) float64) *[steps + 1]float32 {
	var gains [steps + 1]float32
	for i := range gains {
		middle := float64(i) + 0.5
		gains[i] = float32(shape(middle/steps) * 255 / middle)
	}
	return &gains
}

// Apply fills dst with the grey level of each value of one channel. NaN is black.
func (s *Stretch) Apply(dst []uint8, values []float32) { s.channels[0].apply(dst, values) }

// ApplyChannels is Apply for the first count pixels of one or three channels, which start a stride apart in each slice.
func (s *Stretch) ApplyChannels(dst []uint8, dstStride int, values []float32, stride, channels, count int) {
	if s.gains != nil && channels == 3 {
		s.applyLupton(dst, dstStride, values, stride, count)
		return
	}
	for c := range channels {
		s.channels[c%len(s.channels)].apply(dst[c*dstStride:][:count], values[c*stride:][:count])
	}
}

func (c *channelStretch) apply(dst []uint8, values []float32) {
	if c.identity {
		planes.ToUint8(dst, values)
		return
	}
	c.curve.LookUp(dst, values, c.lo, c.scale)
}

// applyLupton gives a source one colour from its wings to its core (Lupton et al. 2004, PASP 116, 133):
//
//	I = (r + g + b) / 3,  (R, G, B) = (r, g, b) * min(f(I) / I, 1 / max(r, g, b))
//
// It costs a look-up for each pixel, and a division for those that saturate.
func (s *Stretch) applyLupton(dst []uint8, dstStride int, values []float32, stride, count int) {
	const third, brightest = 1.0 / 3, 1e30
	red, green, blue := s.channels[0], s.channels[1%len(s.channels)], s.channels[2%len(s.channels)]
	for i := range count {
		r := min(float32((values[i]-red.lo)*red.scale), brightest)
		g := min(float32((values[stride+i]-green.lo)*green.scale), brightest)
		b := min(float32((values[2*stride+i]-blue.lo)*blue.scale), brightest)
		var gain float32
		if intensity := (r + g + b) * third; intensity > 0 {
			gain = s.gains[int(min(intensity, steps))]
		}
		if peak := max(r, g, b); peak*gain > 255 {
			gain = 255 / peak
		}
		dst[i] = uint8(planes.Round(r*gain, 0, 255))
		dst[dstStride+i] = uint8(planes.Round(g*gain, 0, 255))
		dst[2*dstStride+i] = uint8(planes.Round(b*gain, 0, 255))
	}
}
