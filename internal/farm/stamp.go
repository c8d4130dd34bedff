package farm

import (
	"regexp"
	"strings"
	"sync"
	"time"
)

// A time of day must be set off by a T, or have separators or six digits:
// after a bare date, four digits are more often a file's number.
var stampPattern = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?i)^((?:19|20)\d\d)[-_.]?(\d\d)[-_.]?(\d\d)` +
		`(?:(?:T(\d\d)[-:_.]?(\d\d)(?:[-:_.]?(\d\d))?|[-_. ](\d\d)[-:](\d\d)(?:[-:](\d\d))?|[-_. ]?(\d\d)(\d\d)(\d\d))` +
		`(\+\d\d:?\d\d|-\d\d:\d\d)?)?(?:\D|$)`)
})

// A stamp is a time read from a name: an instant, or a whole day.
type stamp struct{ start, end time.Time }

// stampIn returns the latest time in a name, such as 2011-03-14T12:00:00Z,
// 20110314_120000 or 2011-03-14. Without an offset it is UTC.
func stampIn(name string) (latest stamp, found bool) {
	for i := range len(name) {
		if !isDigit(name[i]) || i > 0 && isDigit(name[i-1]) {
			continue
		}
		if s, ok := stampAt(name[i:]); ok && (!found || s.start.After(latest.start)) {
			latest, found = s, true
		}
	}
	return latest, found
}

func stampAt(text string) (stamp, bool) {
	m := stampPattern().FindStringSubmatch(text)
	if m == nil {
		return stamp{}, false
	}
	// At most one of the three spellings of a time of day has matched.
	date, clock, zone := m[1]+m[2]+m[3], strings.Join(m[4:13], ""), strings.ReplaceAll(m[13], ":", "")
	if zone == "" {
		zone = "+0000"
	}
	start, err := time.Parse("20060102150405-0700", date+(clock + "000000")[:6]+zone)
	start = start.UTC()
	if clock == "" {
		return stamp{start, start.Add(24*time.Hour - time.Second)}, err == nil
	}
	return stamp{start, start}, err == nil
}

func isDigit(c byte) bool { return '0' <= c && c <= '9' }
