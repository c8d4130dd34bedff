package calendar

import (
	"fmt"
	"math"
)

// absoluteUnits are those of cdo -a and of ECHAM, with the factor that turns a value's whole part into YYYYMMDD.
var absoluteUnits = map[string]int{"day as %Y%m%d.%f": 1, "month as %Y%m.%f": 100, "year as %Y.%f": 10000}

// absoluteStamps reads values such as 20160719.5. A month or a year is stamped at its start.
func absoluteStamps(values []float64, units string) ([]Stamp, error) {
	factor := absoluteUnits[units]
	stamps := make([]Stamp, len(values))
	for i, v := range values {
		whole, fraction := math.Modf(v)
		digits := int(whole) * factor
		year, month, day := digits/10000, max(digits/100%100, 1), max(digits%100, 1)
		if !(v >= 0 && v*float64(factor) < 1e8) || month > 12 || day > 31 {
			return nil, fmt.Errorf("the time %.10g is not a %s", v, units)
		}
		date, exists := realDate(year, month, day)
		at := date.Start()
		if exists && factor == 1 {
			at += Instant(math.Round(fraction * SecondsPerDay))
		}
		stamps[i] = Stamp{At: at, Absent: !exists, Elapsed: int64(at)}
	}
	return stamps, nil
}
