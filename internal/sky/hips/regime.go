package hips

import (
	"slices"
	"strings"

	"github.com/terasweep/terasweep/internal/sky/photometry"
)

const lightSpeed = 299792458 // m/s

// regimeOf names a band's part of the spectrum in the standard's words, or is "" if the header leaves it open.
func regimeOf(band photometry.Band) string {
	if band.Frequency > 0 {
		wavelength := lightSpeed / band.Frequency
		switch {
		case wavelength >= 1e-2:
			return "Radio"
		case wavelength >= 1e-4:
			return "Millimeter"
		case wavelength >= 1e-6:
			return "Infrared"
		}
		return ""
	}
	name, _, _ := strings.Cut(strings.ToLower(band.Filter), " ")
	switch {
	case slices.Contains([]string{"u", "b", "v", "g", "r", "i", "z"}, name):
		return "Optical"
	case slices.Contains([]string{"j", "h", "k", "ks"}, name):
		return "Infrared"
	}
	return ""
}
