package calendar

import (
	"cmp"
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

// IsTimeUnits reports whether units are such as "hours since 1900-01-01", or those of CDO's absolute time axis.
func IsTimeUnits(units string) bool {
	return strings.Contains(strings.ToLower(units), " since ") || absoluteUnits[units] != 0
}

// Seconds is the length of a unit such as "hours", or 0.
func Seconds(unit string) float64 {
	return map[string]float64{
		"nanosecond": 1e-9, "microsecond": 1e-6, "millisecond": 1e-3, "second": 1, "sec": 1, "s": 1,
		"minute": 60, "min": 60, "hour": 3600, "hr": 3600, "h": 3600, "day": SecondsPerDay, "d": SecondsPerDay,
	}[cmp.Or(strings.TrimSuffix(strings.ToLower(unit), "s"), unit)]
}

// A Stamp is a value of a CF time axis.
type Stamp struct {
	At Instant
	// Absent marks a date that only a model's calendar has, such as 30 February. At is then the next month's start.
	Absent  bool
	Elapsed int64 // seconds on the axis's own calendar, for lengths
}

// Stamps reads the values of a CF time axis.
func Stamps(values []float64, units, calendar string) ([]Stamp, error) {
	if absoluteUnits[units] != 0 {
		return absoluteStamps(values, units)
	}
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
	seconds := Seconds(match[1])
	months := map[string]float64{"month": 1, "year": 12}[match[1]]
	stamps := make([]Stamp, len(values))
	for i, v := range values {
		elapsed := math.Round(v*seconds + clock) // so that a midnight in floating point stays in its day
		s := &stamps[i]
		switch {
		case seconds == 0 && months == 0:
			return nil, fmt.Errorf("the time unit %q is unknown", match[1])
		case !(math.Abs(elapsed/SecondsPerDay+v*months*31) < 4e6):
			return nil, fmt.Errorf("the time %g %s is out of range", v, units)
		case months > 0:
			later := month + int(math.Floor(v*months))
			s.At = min(Date(year, later, day), Date(year, later+1, 0)).Start()
			s.Elapsed = int64(s.At)
		default:
			days := floorDiv(int(elapsed), SecondsPerDay)
			date, exists := after(days)
			*s = Stamp{At: date.Start(), Absent: !exists, Elapsed: int64(elapsed)}
			if exists {
				s.At += Instant(int(elapsed) - days*SecondsPerDay)
			}
		}
		if s.At.Day() < Date(0, 1, 1) || s.At.Day() > Date(9999, 12, 31) {
			return nil, fmt.Errorf("the time %g %s is out of range", v, units)
		}
	}
	return stamps, nil
}

// realDate gives a date if it exists, and otherwise the first of the next month.
func realDate(year, month, day int) (date Day, exists bool) {
	date, next := Date(year, month, day), Date(year, month+1, 1)
	return min(date, next), date < next
}

// dayCounter returns a function that gives the realDate some days after an epoch.
func dayCounter(calendar string, year, month, day int) (func(int) (Day, bool), error) {
	// like counts in years that are all like the given one.
	like := func(model, length int) func(int) (Day, bool) {
		start := int(Date(model, month, day) - Date(model, 1, 1))
		return func(n int) (Day, bool) {
			years := floorDiv(start+n, length)
			_, m, d := (Date(model, 1, 1) + Day(start+n-years*length)).Time().Date()
			return realDate(year+years, int(m), d)
		}
	}
	epoch := Date(year, month, day)
	switch calendar {
	case "noleap", "365_day":
		return like(2001, 365), nil
	case "all_leap", "366_day":
		return like(2000, 366), nil
	case "360_day":
		return func(n int) (Day, bool) {
			months := floorDiv(day-1+n, 30)
			return realDate(year, month+months, day+n-30*months)
		}, nil
	case "", "standard", "gregorian":
		if epoch < Date(1582, 10, 15) { // a Julian date, as in NCEP's "hours since 1-1-1"
			if month < 3 {
				year--
			}
			epoch += Day(year/100 - year/400 - 2)
		}
	case "julian": // its dates keep their names, as a model's do
		const cycle = 4*365 + 1
		model := 2000 + year%4
		start := int(Date(model, month, day) - Date(2000, 1, 1))
		return func(n int) (Day, bool) {
			cycles := floorDiv(start+n, cycle)
			y, m, d := (Date(2000, 1, 1) + Day(start+n-cycles*cycle)).Time().Date()
			return realDate(year+y-model+4*cycles, int(m), d)
		}, nil
	case "proleptic_gregorian":
	default:
		return nil, fmt.Errorf("the calendar %q is not supported", calendar)
	}
	return func(n int) (Day, bool) { return epoch + Day(n), true }, nil
}

func floorDiv(a, b int) int { return int(math.Floor(float64(a) / float64(b))) }
