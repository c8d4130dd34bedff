package granule

import (
	"math"
	"slices"
	"strings"
	"time"

	"github.com/terasweep/terasweep/internal/earth/calendar"
)

// modisCode is a MODIS product's name without its platform, such as "13A2", or "" for other products.
func modisCode(product string) string {
	for _, platform := range []string{"MOD", "MYD", "MCD"} {
		if code, ok := strings.CutPrefix(strings.ToUpper(product), platform); ok && !strings.HasPrefix(code, "IS") && !strings.HasPrefix(code, "EL") {
			return code
		}
	}
	return ""
}

// HasCode reports whether a product of MODIS, or of VIIRS, which keeps its numbers, starts with one of the codes.
func HasCode(product string, prefixes ...string) bool {
	code := modisCode(product)
	for _, platform := range []string{"VNP", "VJ1", "VJ2"} {
		if rest, ok := strings.CutPrefix(strings.ToUpper(product), platform); ok {
			code = rest
		}
	}
	return slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(code, prefix) })
}

// IsMODIS reports whether a product's name is one of the MODIS series.
func IsMODIS(product string) bool { return modisCode(product) != "" }

// PeriodOf is how long a granule of a product lasts: a day, unless it is a known composite.
func PeriodOf(product string) calendar.Period {
	switch {
	case HasDayLayers(product):
		return 8
	case HasCode(product, "15A3"):
		return 4
	case HasCode(product, "08_E3", "09A1", "09Q1", "09H1", "10A2", "10C2", "11A2", "11B2", "11C2", "14A2", "15A2", "16A2", "17A2", "21A2", "21C2"):
		return 8
	case HasCode(product, "13A1", "13A2", "13Q1", "13C1"):
		return 16
	case HasCode(product, "08_M3", "10CM", "11B3", "11C3", "13A3", "13C2", "21C3", "46A3", "64A1"):
		return calendar.Month
	case HasCode(product, "12", "16A3", "17A3", "22Q2", "22C2", "44B", "44W", "46A4"):
		return calendar.Year
	}
	return 1
}

// EndsWithYear reports whether a product's last composite of a year stops at 31 December.
func EndsWithYear(product string) bool { return HasCode(product, "15", "16", "17") }

// HasDayLayers reports whether a product's granules hold a layer for each of their days.
func HasDayLayers(product string) bool { return IsMODIS(product) && HasCode(product, "14A1") }

// isCompositeSum reports whether a variable is a sum over its composite's days. MOD16's latent heat is a mean.
func isCompositeSum(product, variable string) bool {
	quantity, _, _ := strings.Cut(strings.ToLower(variable), "_")
	return HasCode(product, "16") && (quantity == "et" || quantity == "pet") ||
		HasCode(product, "17") && (quantity == "gpp" || quantity == "npp" || quantity == "psnnet")
}

// IsFPAR reports whether a variable is MOD15's absorbed share of light, or its standard deviation.
func IsFPAR(product, variable string) bool {
	quantity, _, _ := strings.Cut(strings.ToLower(baseName(variable)), "_")
	return HasCode(product, "15") && (quantity == "fpar" || quantity == "fparstddev")
}

// NeedsDaylight reports whether a product is made from reflected sunlight.
func NeedsDaylight(product string) bool {
	return HasCode(product, "04", "09", "10", "13", "15", "16A2", "17A2", "19", "43")
}

// ruleOf is how an HDF4 product means its scale_factor and add_offset.
func ruleOf(product string, scale float64) Rule {
	switch {
	case HasCode(product, "02", "03", "04", "05", "06", "07", "08", "16", "35", "ATM"):
		return OffsetFirst
	case HasCode(product, "11", "21"):
		return ScaleFirst
	case HasCode(product, "13") && scale > 1:
		return Divide
	case scale >= 1000: // reflectance in MOD09GA and its kin, whose other data sets multiply
		return Divide
	}
	return OffsetFirst // HDF4's own convention
}

// convertedRuleOf is how a netCDF copy of a product means them. Some converters restate the
// attributes for CF, and some keep the product's own, which then shows in their values.
func convertedRuleOf(product string, scale, offset float64) Rule {
	const temperatureOffset = 15000 // of the atmosphere products, in stored numbers
	restated := offset != math.Trunc(offset) || math.Abs(offset/scale-temperatureOffset) < 1
	switch {
	case HasCode(product, "09", "13") && ruleOf(product, scale) == Divide:
		return Divide
	case IsMODIS(product) && HasCode(product, "04", "05", "06", "07", "08", "ATM") && offset != 0 && !restated:
		return OffsetFirst
	}
	return ScaleFirst
}

// granuleLength is how long a swath lasts.
func granuleLength(product string) time.Duration {
	if IsMODIS(product) {
		return 5 * time.Minute
	}
	return 6 * time.Minute
}
