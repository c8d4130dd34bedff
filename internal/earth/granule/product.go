package granule

import (
	"slices"
	"strings"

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

func hasCode(product string, prefixes ...string) bool {
	code := modisCode(product)
	return slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(code, prefix) })
}

// IsMODIS reports whether a product's name is one of the MODIS series.
func IsMODIS(product string) bool { return modisCode(product) != "" }

// PeriodOf is how long a granule of a product lasts: a day, unless it is a known composite.
func PeriodOf(product string) calendar.Period {
	switch {
	case hasCode(product, "15A3"):
		return 4
	case hasCode(product, "08_E3", "09A1", "09Q1", "10A2", "10C2", "11A2", "11B2", "11C2", "14A2", "15A2", "16A2", "17A2", "21A2"):
		return 8
	case hasCode(product, "13A1", "13A2", "13Q1", "13C1"):
		return 16
	case hasCode(product, "08_M3", "10CM", "11B3", "11C3", "13A3", "13C2", "64A1"):
		return calendar.Month
	case hasCode(product, "12", "16A3", "17A3", "44B", "44W"):
		return calendar.Year
	}
	return 1
}

// NeedsDaylight reports whether a product is made from reflected sunlight.
func NeedsDaylight(product string) bool {
	return hasCode(product, "04", "09", "10", "13", "15", "16A2", "17A2", "19", "43")
}

// ruleOf is how an HDF4 product means its scale_factor and add_offset.
func ruleOf(product string, scale float64) Rule {
	switch {
	case hasCode(product, "02", "03", "04", "05", "06", "07", "08", "35", "ATM"):
		return OffsetFirst
	case hasCode(product, "11", "21"):
		return ScaleFirst
	case hasCode(product, "13") && scale > 1:
		return Divide
	case scale >= 1000: // reflectance in MOD09GA and its kin, whose other data sets multiply
		return Divide
	}
	return OffsetFirst // HDF4's own convention
}
