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
	isNumberCard = matcher(numberCards)
	isOtherCard  = matcher(otherCards)
	isPlateCard  = matcher(`(CNPIX|PPO|AMD[XY]|PLT|[XY]PIXELSZ).*`)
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

// normalize gives WCSLIB what it needs of h, in the spelling that it expects.
func normalize(h fits.Header) fits.Header {
	h = Cards(h)
	if IsPlate(h) {
		// Plate solutions are J2000, and EPOCH is the date of the exposure.
		h = slices.DeleteFunc(h, func(card string) bool { return fits.Keyword(card) == "EPOCH" })
	} else {
		// WCSLIB would take what is left of a plate solution for a whole one.
		h = slices.DeleteFunc(h, func(card string) bool { return isPlateCard(fits.Keyword(card)) })
	}
	// PV terms on a TAN header date from before the name TPV.
	distorted := h.Text("PV2_1") != "" && h.Text("PV1_1") != "" && (h.Text("PV2_2") != "" || h.Text("PV2_0") != "")
	for _, keyword := range []string{"CTYPE1", "CTYPE2"} {
		ctype := strings.ToUpper(h.Text(keyword))
		if base, tangent := strings.CutSuffix(ctype, "-TAN"); tangent && distorted {
			ctype = base + "-TPV"
		}
		if ctype != "" {
			h = h.With(keyword, ctype)
		}
	}
	if strings.HasSuffix(h.Text("CTYPE1"), "-SIP") && distorted {
		// The same distortion, given twice.
		h = slices.DeleteFunc(h, func(card string) bool { return strings.HasPrefix(card, "PV") })
	}
	return append(fits.Header{fits.Card("NAXIS", 2)}, h...)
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
