package calendar

import (
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"
	"sync"
)

var timeUnits = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^(\w+?)s?\s+since\s+(\d{1,4})-(\d\d?)(?:-(\d\d?))?(?:[ t]+(\d\d?)(?::(\d\d?)(?::([\d.]+))?)?\s*(?:([+-])(\d\d?):?(\d\d)?)?)?`)
})

// IsTimeUnits reports whether units are such as "hours since 1900-01-01".
func IsTimeUnits(units string) bool { return strings.Contains(strings.ToLower(units), " since ") }

// Days gives the date of each value of a CF time axis. A date that only a model's
// calendar has, such as 30 February, becomes the last day of its month.
func Days(values []float64, units, calendar string) ([]Day, error) {
	match := timeUnits().FindStringSubmatch(strings.ToLower(units))
	if match == nil {
		return nil, fmt.Errorf("the time units %q are not like \"hours since 1900-01-01\"", units)
	}
	part := func(i int) float64 { v, _ := strconv.ParseFloat(match[i], 64); return v }
	year, month, day := int(part(2)), min(max(int(part(3)), 1), 12), max(int(part(4)), 1)
	zone := part(9)*3600 + part(10)*60
	if match[8] == "-" {
		zone = -zone
	}
	clock := part(5)*3600 + part(6)*60 + part(7) - zone
	after, err := dayCounter(strings.ToLower(calendar), year, month, day)
	if err != nil {
		return nil, err
	}
	seconds := map[string]float64{
		"nanosecond": 1e-9, "microsecond": 1e-6, "millisecond": 1e-3, "second": 1, "sec": 1, "s": 1,
		"minute": 60, "min": 60, "hour": 3600, "hr": 3600, "h": 3600, "day": secondsPerDay, "d": secondsPerDay,
	}[match[1]]
	months := map[string]float64{"month": 1, "year": 12}[match[1]]
	days := make([]Day, len(values))
	for i, v := range values {
		elapsed := (v*seconds + clock + 0.01) / secondsPerDay // rounding must not put midnight in the day before
		switch {
		case seconds == 0 && months == 0:
			return nil, fmt.Errorf("the time unit %q is unknown", match[1])
		case !(math.Abs(elapsed+v*months*31) < 4e6):
			return nil, fmt.Errorf("the time %g %s is out of range", v, units)
		case months > 0:
			days[i] = clamped(year, month+int(math.Floor(v*months)), day)
		default:
			days[i] = after(int(math.Floor(elapsed)))
		}
		if days[i] < Date(0, 1, 1) || days[i] > Date(9999, 12, 31) {
			return nil, fmt.Errorf("the time %g %s is out of range", v, units)
		}
	}
	return days, nil
}

func clamped(year, month, day int) Day { return min(Date(year, month, day), Date(year, month+1, 0)) }

// dayCounter returns a function that gives the date some days after an epoch.
func dayCounter(calendar string, year, month, day int) (func(int) Day, error) {
	// like counts in years that are all like the given one.
	like := func(model, length int) func(int) Day {
		start := int(Date(model, month, day) - Date(model, 1, 1))
		return func(n int) Day {
			years := floorDiv(start+n, length)
			_, m, d := (Date(model, 1, 1) + Day(start+n-years*length)).Time().Date()
			return clamped(year+years, int(m), d)
		}
	}
	epoch := Date(year, month, day)
	switch calendar {
	case "noleap", "365_day":
		return like(2001, 365), nil
	case "all_leap", "366_day":
		return like(2000, 366), nil
	case "360_day":
		return func(n int) Day {
			months := floorDiv(day-1+n, 30)
			return clamped(year, month+months, day+n-30*months)
		}, nil
	case "", "standard", "gregorian":
		if epoch < Date(1582, 10, 15) { // a Julian date, as in NCEP's "hours since 1-1-1"
			if month < 3 {
				year--
			}
			epoch += Day(year/100 - year/400 - 2)
		}
	case "proleptic_gregorian":
	default:
		return nil, fmt.Errorf("the calendar %q is not supported", calendar)
	}
	return func(n int) Day { return epoch + Day(n) }, nil
}

func floorDiv(a, b int) int { return int(math.Floor(float64(a) / float64(b))) }
