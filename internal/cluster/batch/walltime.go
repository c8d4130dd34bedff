package batch

import (
	"fmt"
	"regexp"
	"strings"
	"time"
)

const maxWalltime = 366 * 24 * time.Hour

// ParseWalltime reads a time limit as people write it (4h, 90m, 1d12h, 2 days)
// or as the schedulers do (04:00:00, 1-12:00:00, 1-12).
func ParseWalltime(text string) (time.Duration, error) {
	s := strings.ToLower(strings.ReplaceAll(text, " ", ""))
	if regexp.MustCompile(`^\d+(:\d+)?$`).MatchString(s) {
		return 0, fmt.Errorf("time %q is ambiguous, as schedulers give it different units; write 4h, 30m or 04:00:00", text)
	}
	if m := regexp.MustCompile(`^(\d+):(\d+):(\d+)$`).FindStringSubmatch(s); m != nil {
		s = m[1] + "h" + m[2] + "m" + m[3] + "s"
	} else if m := regexp.MustCompile(`^(\d+)-(\d+)(?::(\d+))?(?::(\d+))?$`).FindStringSubmatch(s); m != nil {
		s = m[1] + "d" + m[2] + "h0" + m[3] + "m0" + m[4] + "s"
	}
	s = regexp.MustCompile(`(d)ays?|(h)(?:ou)?rs?|(m)in(?:ute)?s?|(s)ec(?:ond)?s?`).ReplaceAllString(s, "$1$2$3$4")

	days, rest, found := strings.Cut(s, "d")
	if !found {
		days, rest = "0", s
	} else if rest == "" {
		rest = "0"
	}
	perDay, dayErr := time.ParseDuration(days + "h")
	limit, restErr := time.ParseDuration(rest)
	if dayErr != nil || restErr != nil || perDay < 0 || limit < 0 {
		return 0, fmt.Errorf("%q is not a time limit; write 4h, 30m, 1d12h or 04:00:00", text)
	}
	limit = min(limit, 2*maxWalltime) + 24*min(perDay, maxWalltime)
	if limit < time.Second || limit > maxWalltime {
		return 0, fmt.Errorf("time %q is not between one second and 366 days", text)
	}
	return limit.Round(time.Second), nil
}

// clock writes d as HH:MM:SS, which all three schedulers read.
func clock(d time.Duration) string {
	s := int64(d / time.Second)
	return fmt.Sprintf("%02d:%02d:%02d", s/3600, s/60%60, s%60)
}
