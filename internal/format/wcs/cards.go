package wcs

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/terasweep/terasweep/internal/format/fits"
)

const (
	numberCards = `(CRVAL|CRPIX|CDELT|CROTA|CNPIX|PROJP|PPO|AMDX|AMDY)\d+|(CD|PC|PV)\d+_\d+|(CD|PC)\d{6}|` +
		`(A|B|AP|BP)_(ORDER|\d+_\d+)|EQUINOX|EPOCH|LONPOLE|LATPOLE|PLTRA[HMS]|PLTDEC[DMS]|[XY]PIXELSZ|PLTSCALE`
	otherCards = `(CTYPE|CUNIT)\d+|PS\d+_\d+|WAT\d+_\d+|RADESYS|RADECSYS|PLTDECSN|WCSAXES`
)

var (
	isNumberCard     = matcher(numberCards)
	isOtherCard      = matcher(otherCards)
	isPlateCard      = matcher(`(CNPIX|PPO|AMD[XY]|PLT|[XY]PIXELSZ).*`)
	isSIPCard        = matcher(`(A|B|AP|BP)_.*`)
	isMatrixCard     = matcher(`(CD|PC)(\d+_\d+|\d{6})`)
	isDistortionCard = matcher(`(CPDIS|CQDIS|DP|DQ|D2IMDIS|D2IM)\d`)
)

// matcher remembers its answers: a survey opens thousands of headers with the same keywords.
func matcher(pattern string) func(keyword string) bool {
	compiled := sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^(` + pattern + `)$`) })
	var answers sync.Map
	return func(keyword string) bool {
		answer, known := answers.Load(keyword)
		if !known {
			answer = compiled().MatchString(keyword)
			answers.Store(strings.Clone(keyword), answer)
		}
		return answer.(bool)
	}
}

// Cards are the cards of h that make up its primary WCS, with numbers in standard form.
func Cards(h fits.Header) fits.Header {
	var kept fits.Header
	for _, card := range h {
		keyword := fits.Keyword(card)
		if isOtherCard(keyword) {
			kept = append(kept, card)
		} else if isNumberCard(keyword) {
			// Real headers quote numbers, and write equinoxes such as 'J2000'.
			text := strings.Replace(strings.TrimLeft(strings.ToUpper(fits.Value(card)), "JB"), "D", "E", 1)
			if number, err := strconv.ParseFloat(text, 64); err == nil {
				kept = append(kept, numberCard(keyword, number))
			}
		}
	}
	return kept
}

func numberCard(keyword string, number float64) string {
	if strings.HasSuffix(keyword, "_ORDER") {
		return fits.Card(keyword, int(number))
	}
	return fits.Card(keyword, number)
}

// IsPlate reports whether h has a DSS plate solution.
func IsPlate(h fits.Header) bool { return h.Text("AMDX1") != "" && h.Text("PLTRAH") != "" }

// Plain is the WCS of h for an image with only its two sky axes: each distortion once, in the
// spelling that WCSLIB expects, and without lookup tables.
func Plain(h fits.Header) fits.Header {
	plain, _ := normalize(h)
	return plain
}

// normalize is Plain, and also reports whether it had to settle what the cards mean.
func normalize(full fits.Header) (h fits.Header, amended bool) {
	h = onSkyAxes(Cards(full))
	if IsPlate(h) {
		// Plate solutions are J2000, and EPOCH is the date of the exposure.
		h = h.Without(func(keyword string) bool { return keyword == "EPOCH" })
	} else {
		// WCSLIB would take what is left of a plate solution for a whole one.
		h = h.Without(isPlateCard)
	}
	// TAN has no parameters, so PV terms on its header date from before the name TPV.
	distorted := h.Text("PV1_1") != "" && h.Positive("PV2_1") > 0
	for _, keyword := range []string{"CTYPE1", "CTYPE2"} {
		ctype := strings.ToUpper(h.Text(keyword))
		if base, tangent := strings.CutSuffix(ctype, "-TAN"); tangent && distorted {
			ctype = base + "-TPV"
		}
		if ctype != "" {
			h = h.With(keyword, ctype)
		}
	}

	ctype, before := h.Text("CTYPE1"), len(h)
	switch projection := ctype[max(len(ctype)-3, 0):]; {
	case projection == "SIP" && distorted && strings.Contains(ctype, "-TAN"):
		h = h.Without(func(keyword string) bool { return strings.HasPrefix(keyword, "PV") })
	case projection == "SIP":
	case projection == "TPV", projection == "TNX", projection == "ZPX", IsPlate(h):
		h = h.Without(isSIPCard) // the same distortion, given twice
	case full.Text("NDRIZIM") != "" || full.Text("D001DATA") != "":
		h = h.Without(isSIPCard) // drizzling has applied it
	}
	amended = len(h) < before
	if polynomial := polynomialCards(full); polynomial != nil && h.Text("A_ORDER") == "" && !distorted {
		return append(h, polynomial...), true
	}
	return h, amended
}

// polynomialCards are those of a distortion in the form of the FITS distortion paper, which WCSLIB applies.
func polynomialCards(h fits.Header) fits.Header {
	if kind := strings.ToUpper(h.Text("CPDIS1") + h.Text("CPDIS2") + h.Text("CQDIS1") + h.Text("CQDIS2")); kind == "" || strings.Contains(kind, "LOOKUP") {
		return nil
	}
	return h.Without(func(keyword string) bool { return !isDistortionCard(keyword) })
}

// Inherit adds the WCS cards of a primary header to an extension's own, which win.
func Inherit(h, primary fits.Header) fits.Header {
	if slices.ContainsFunc(h, func(card string) bool { return isMatrixCard(fits.Keyword(card)) }) {
		// WCSLIB would prefer an inherited PC matrix to the extension's own CD.
		primary = primary.Without(isMatrixCard)
	}
	return h.Inheriting(primary)
}

// IsCard reports whether a keyword is part of a WCS.
func IsCard(keyword string) bool {
	return isNumberCard(keyword) || isOtherCard(keyword) || isDistortionCard(keyword)
}

// Tangent is the header of a north-up TAN image, centred on an ICRS position in degrees.
func Tangent(ra, dec, degreesPerPixel float64, width, height int) fits.Header {
	return fits.Header{
		fits.Card("CTYPE1", "RA---TAN"), fits.Card("CTYPE2", "DEC--TAN"),
		fits.Card("CRVAL1", ra), fits.Card("CRVAL2", dec),
		fits.Card("CRPIX1", float64(width+1)/2), fits.Card("CRPIX2", float64(height+1)/2),
		fits.Card("CDELT1", -degreesPerPixel), fits.Card("CDELT2", degreesPerPixel),
		fits.Card("CUNIT1", "deg"), fits.Card("CUNIT2", "deg"),
		fits.Card("LONPOLE", 180.0), fits.Card("RADESYS", "ICRS"),
	}
}
