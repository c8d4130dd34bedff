// Package calendar holds days, the periods of composite products, and CF time axes.
package calendar

import (
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"
)

// A Day is a date in UTC, counted from 1970-01-01.
type Day int32

// SecondsPerDay ignores leap seconds, as CF does.
const SecondsPerDay = 24 * 60 * 60

// Undated stands for the date of a file that has none, such as a map of elevation.
const Undated Day = math.MinInt32 / 2

const undatedText = "undated"

// Date is the Day of a year, month and day, which may overflow as in time.Date.
func Date(year, month, day int) Day {
	return Day(time.Date(year, time.Month(month), day, 0, 0, 0, 0, time.UTC).Unix() / SecondsPerDay)
}

// Parse reads a date that starts with its year: 2016-07-19, 2016/7/19, 2016.07.19,
// 20160719, or with the day of the year, 2016-201 and 2016201.
func Parse(text string) (Day, error) {
	plain := strings.NewReplacer("/", "-", ".", "-").Replace(strings.TrimSpace(text))
	for _, layout := range []string{"2006-1-2", "2006-002", "2006002", "20060102"} {
		if t, err := time.Parse(layout, plain); err == nil {
			return Day(t.Unix() / SecondsPerDay), nil
		}
	}
	return 0, fmt.Errorf("%q is not a date that starts with its year, such as 2016-07-19", text)
}

// Time is the day's first instant.
func (d Day) Time() time.Time { return time.Unix(int64(d)*SecondsPerDay, 0).UTC() }

func (d Day) String() string {
	if d == Undated {
		return undatedText
	}
	return d.Time().Format(time.DateOnly)
}

// MarshalText writes the date as in 2016-07-19.
func (d Day) MarshalText() ([]byte, error) { return []byte(d.String()), nil }

// UnmarshalText reads what MarshalText writes.
func (d *Day) UnmarshalText(text []byte) (err error) {
	if *d = Undated; string(text) != undatedText {
		*d, err = Parse(string(text))
	}
	return err
}

// A Period is how long a product's granule lasts: a number of days, Month or Year.
type Period int

// The periods that follow the calendar.
const (
	Month Period = -1
	Year  Period = -2
)

// ParsePeriod reads "day", "month", "year" or a number of days, as in "8" or "8 days".
func ParsePeriod(text string) (Period, error) {
	text = strings.ToLower(strings.TrimSpace(text))
	if p, ok := map[string]Period{"day": 1, "daily": 1, "month": Month, "monthly": Month, "year": Year, "yearly": Year}[text]; ok {
		return p, nil
	}
	if n, err := strconv.Atoi(strings.TrimRight(text, " -days")); err == nil && n >= 1 && n <= 366 {
		return Period(n), nil
	}
	return 0, fmt.Errorf(`%q is not "day", "month", "year" or a number of days up to 366`, text)
}

// Span is the first and last day that a granule of the given date serves.
func (p Period) Span(d Day) (first, last Day) {
	year, month, _ := d.Time().Date()
	switch p {
	case Month:
		return Date(year, int(month), 1), Date(year, int(month)+1, 0)
	case Year:
		return Date(year, 1, 1), Date(year, 12, 31)
	}
	return d, d + Day(p) - 1
}

// Starts lists the dates under which an archive may keep the granules that serve first to last.
func (p Period) Starts(first, last Day) (days []Day) {
	for d := first - 366; d <= last+366; d++ {
		from, to := p.Span(d)
		mayStart, ordinal := d == from, d.Time().YearDay()
		switch p {
		case 4, 8, 16: // these start anew each year, and Aqua's 16 days are 8 behind Terra's
			mayStart = (ordinal-1)%min(int(p), 8) == 0
		case Year: // MOD44B starts in March
			mayStart = ordinal == 1 || ordinal == 65
		}
		if mayStart && from <= last && to >= first {
			days = append(days, d)
		}
	}
	return days
}
