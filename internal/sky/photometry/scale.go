// Package photometry reads the scale of an image's values from its header, and brings images to a common one.
package photometry

import (
	"cmp"
	"math"
	"strings"

	"github.com/terasweep/terasweep/internal/format/fits"
	"github.com/terasweep/terasweep/internal/format/wcs"
)

// Scale is what an image's values mean. A zero field is one that is not known.
type Scale struct {
	Unit string `json:"unit,omitempty"`
	// ZeroPoint is the magnitude of a source whose values, as stored, add up to 1.
	ZeroPoint float64 `json:"zero_point,omitempty"`
	// FluxScale is SCAMP's and SWarp's factor to a scale that a set of images shares.
	FluxScale float64 `json:"flux_scale,omitempty"`
	Exposure  float64 `json:"exposure,omitempty"`   // seconds
	Gain      float64 `json:"gain,omitempty"`       // electrons for a count
	PixelArea float64 `json:"pixel_area,omitempty"` // steradians, at the centre
	// Beam is the major and minor width at half maximum, and the position angle, in degrees.
	Beam [3]float64 `json:"beam,omitzero"`
	Band Band       `json:"band,omitzero"`
	// Observed is when the first exposure began and the last one ended, as modified Julian dates.
	Observed [2]float64 `json:"observed,omitzero"`
	// Camera names the instrument of an image that still has its distortion.
	Camera string `json:"camera,omitempty"`
}

// Read takes a header with the cards that it inherits. It leaves PixelArea to the caller.
func Read(h fits.Header) Scale {
	s := Scale{Unit: h.Text("BUNIT"), FluxScale: h.Positive("FLXSCALE"), Gain: h.Positive("GAIN", "EGAIN", "CCDGAIN"),
		Band: readBand(h), Observed: readDates(h)}
	if h.Text("A_ORDER")+h.Text("PV2_1")+h.Text("WAT1_001") != "" {
		s.Camera = h.Text("INSTRUME")
	}
	// A plate's density is not in proportion to its exposure, and SWarp sums the times of the images that it averages.
	if !wcs.IsPlate(h) && h.Text("COMBINET") == "" {
		s.Exposure = h.Positive("EXPTIME", "XPOSURE", "EXPOSURE")
	}
	if major := h.Positive("BMAJ"); major > 0 {
		angle, _ := h.Number("BPA")
		s.Beam = [3]float64{major, cmp.Or(h.Positive("BMIN"), major), angle}
	}
	if u := parseUnit(s.Unit); !u.has("jy", "k", "w", "erg") {
		s.ZeroPoint = readZeroPoint(h, u, s.Exposure)
	}
	return s
}

func readZeroPoint(h fits.Header, u unit, exposure float64) float64 {
	const placeholder = 90 // such as 99, for a night that was not calibrated
	if zero := h.Positive("MAGZP", "MAGZERO", "PHOTZP", "ZEROPT", "ZP"); zero > 0 && zero < placeholder {
		return zero
	}
	if flux := h.Positive("FLUXMAG0"); flux > 0 {
		return magnitudes(flux)
	}
	// The rest are for a count in a second.
	seconds := 0.0
	if exposure > 0 && !u.has("s") {
		seconds = magnitudes(exposure)
	}
	if flam := h.Positive("PHOTFLAM"); flam > 0 {
		const stZero = -21.1
		return stZero - magnitudes(flam) + seconds
	}
	if zero := h.Positive("MAGZPT", "PHOT_C", "FPA.ZP"); zero > 0 && zero < placeholder {
		return zero + seconds
	}
	return 0
}

// Calibrated reports whether the values are fluxes, or have a zero point, and are not a detector's bare counts.
func (s Scale) Calibrated() bool {
	u := parseUnit(s.Unit)
	return s.ZeroPoint != 0 || !u.counted() || u.multiplied
}

func magnitudes(ratio float64) float64 { return 2.5 * math.Log10(ratio) }

// beamArea is that of a Gaussian, in steradians.
func (s Scale) beamArea() float64 {
	return math.Pi / (4 * math.Ln2) * s.Beam[0] * s.Beam[1] * degree * degree
}

// Resampled describes the same values on pixels of another area. It returns the header's cards, and the factor
// that makes the values agree with them.
func (s Scale) Resampled(pixelArea float64) (cards fits.Header, factor float64) {
	u, ratio := parseUnit(s.Unit), pixelArea/s.PixelArea
	factor = 1
	switch {
	case u.perPixel() && s.PixelArea == 0:
		s.Unit = "" // it was true of pixels of an unknown size
	case u.perPixel():
		factor = ratio
	case s.ZeroPoint != 0 && !u.has("rad", "beam"):
		s.ZeroPoint -= magnitudes(ratio)
	}
	add := func(keyword string, value any, known bool) {
		if known {
			cards = append(cards, fits.Card(keyword, value))
		}
	}
	add("BUNIT", s.Unit, s.Unit != "")
	add("MAGZP", s.ZeroPoint, s.ZeroPoint != 0)
	add("EXPTIME", s.Exposure, s.Exposure > 0 && s.Unit != "" && u.counted() && !u.has("s"))
	add("FILTER", s.Band.Filter, s.Band.Filter != "")
	for i, keyword := range strings.Fields("BMAJ BMIN BPA") {
		add(keyword, s.Beam[i], s.Beam[0] > 0)
	}
	add("WAVELNTH", s.Band.Wavelength, s.Band.Wavelength > 0)
	add("RESTFRQ", s.Band.Frequency, s.Band.Frequency > 0)
	return append(cards, dateCards(s.Observed)...), factor
}
