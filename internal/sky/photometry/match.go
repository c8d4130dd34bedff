package photometry

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
)

// Source is an image to bring to a common scale.
type Source struct {
	Name string
	Scale
}

const (
	// negligible is a difference in scale that is below the error of any zero point.
	negligible = 0.005
	// sameOptics is how far distortion changes the pixels' area across a camera. Its flat field has undone that.
	sameOptics = 0.1
)

// Match returns the factors that bring sources to the scale of the first that states one, and what is then
// true of them all. Fluxes in a pixel become fluxes in a pixel of that source.
func Match(sources []Source) (factors []float64, common Scale, err error) {
	if err := checkBands(sources); err != nil {
		return nil, common, err
	}
	first := max(slices.IndexFunc(sources, func(s Source) bool { return s.Unit != "" || s.ZeroPoint != 0 }), 0)
	reference := sources[first]
	sensitivity := sensitivityOf(sources)
	calibrated := slices.IndexFunc(sources, func(s Source) bool { return sensitivity(s) > 0 })
	if sensitivity(reference) > 0 {
		calibrated = first
	}

	factors = make([]float64, len(sources))
	factors[first], common = 1, reference.Scale
	common.Observed = spanOfDates(sources)
	for i, s := range sources {
		switch {
		case i == first:
		case sensitivity(s) > 0 && i != calibrated:
			anchor := sources[calibrated]
			factors[i] = factors[calibrated] * sensitivity(anchor) / sensitivity(s) * areaFactor(s, anchor)
		default:
			if factors[i], err = convert(s, reference); err != nil {
				return nil, common, fmt.Errorf("%s is in %s and %s in %s: %w", reference.Name, reference.unitText(), s.Name, s.unitText(), err)
			}
			common.ZeroPoint = 0
			if s.Unit == "" {
				common.Unit = ""
			}
		}
		if s.Band.Filter == "" && (reference.Band.Filter != "" || s.Band == Band{}) {
			common.Band = Band{}
		}
	}
	if !slices.ContainsFunc(factors, func(f float64) bool { return math.Abs(f-1) > negligible }) {
		factors = slices.Repeat([]float64{1}, len(factors))
	}
	return factors, common, nil
}

func (s Scale) unitText() string { return cmp.Or(s.Unit, "counts with a zero point") }

func checkBands(sources []Source) error {
	var distinct []Source
	for _, s := range sources {
		if slices.ContainsFunc(distinct, func(other Source) bool { return other.Band == s.Band }) {
			continue
		}
		for _, other := range distinct {
			if s.Band.differs(other.Band) {
				return fmt.Errorf("%s (%s) and %s (%s) are of different bands, and one sky cannot be both; "+
					"choose one with --filter, or make colour with --red, --green and --blue", other.Name, other.Band, s.Name, s.Band)
			}
		}
		distinct = append(distinct, s)
	}
	return nil
}

// sensitivityOf chooses how to tell the values that a given flux makes in a source; 0 if its header does not say.
// Flux scales that are all the same are a program's default, and say nothing.
func sensitivityOf(sources []Source) func(Source) float64 {
	scaled := slices.DeleteFunc(slices.Clone(sources), func(s Source) bool { return s.FluxScale == 0 })
	fitted := slices.ContainsFunc(scaled, func(s Source) bool { return s.FluxScale != scaled[0].FluxScale })
	return func(s Source) float64 {
		switch {
		case fitted && s.FluxScale > 0:
			return 1 / s.FluxScale
		case !fitted && s.ZeroPoint != 0:
			return math.Pow(10, 0.4*s.ZeroPoint)
		}
		return 0
	}
}

// area is the solid angle that one of the source's values is the flux in; 0 for a beam of unknown size.
func (s Scale) area() float64 {
	switch u := parseUnit(s.Unit); {
	case u.has("beam"):
		return s.beamArea()
	case u.perPixel(), s.Unit == "":
		return s.PixelArea
	}
	return 1
}

// areaFactor turns a flux in the area of one source into that in the area of another.
func areaFactor(from, to Source) float64 {
	ratio := to.area() / from.area()
	pixels := from.area() == from.PixelArea && to.area() == to.PixelArea
	switch {
	case from.area() == 0 || to.area() == 0:
		return 1
	case pixels && from.Camera != "" && from.Camera == to.Camera && math.Abs(ratio-1) < sameOptics:
		return 1
	}
	return ratio
}

// convert is the factor from one source's unit and exposure to another's.
func convert(from, to Source) (float64, error) {
	have, want := parseUnit(from.Unit), parseUnit(to.Unit)
	exposures := 1.0
	if from.Exposure > 0 && to.Exposure > 0 {
		exposures = to.Exposure / from.Exposure
	}
	switch unitless := from.Unit == "" || to.Unit == ""; {
	case unitless && have.counted() && want.counted() && !have.has("s") && !want.has("s"):
		return exposures, nil
	case from.Unit == "" && from.ZeroPoint == 0:
		return 1, nil // nothing is known of it
	case have.has("beam") != want.has("beam") && from.area()*to.area() == 0:
		return 0, errors.New("the beam's size is not given; add BMAJ and BMIN to the header")
	case have.quantity() == want.quantity() && !unitless:
		if !have.counted() || have.has("s") {
			exposures = 1
		}
		return have.factor / want.factor * areaFactor(from, to) * exposures, nil
	case unitless || !have.counted() || !want.counted() || have.quantity(detector...) != want.quantity(detector...):
		return 0, errors.New("no header tells how these units compare; convert the images to one unit, or stitch each kind by itself")
	}

	// One is a rate and the other not, or one is in electrons and the other not.
	sameCounts := have.has("electron") == want.has("electron")
	mine, theirs := from.rate(have, sameCounts), to.rate(want, sameCounts)
	if mine == 0 || theirs == 0 {
		return 0, errors.New("comparing these units takes the exposure and the gain; add EXPTIME and GAIN to the headers")
	}
	return mine / theirs * areaFactor(from, to), nil
}

var detector = []string{"count", "electron", "photon", "s"}

// rate is the counts, or else electrons, in a second for a value of 1; 0 if that is not known.
func (s Scale) rate(u unit, inCounts bool) float64 {
	rate := u.factor
	if !inCounts && !u.has("electron") {
		rate *= s.Gain
	}
	switch {
	case u.has("s"):
		return rate
	case s.Exposure > 0:
		return rate / s.Exposure
	}
	return 0
}
