package collect

import (
	"errors"
	"fmt"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"github.com/terasweep/terasweep/internal/earth/calendar"
)

// fill replaces the placeholders of a date.
func fill(pattern string, day calendar.Day) string {
	t := day.Time()
	return strings.NewReplacer("{year}", t.Format("2006"), "{month}", t.Format("01"), "{day}", t.Format("02"),
		"{doy}", t.Format("002"), "{date}", day.String()).Replace(pattern)
}

// expand fills a pattern for each date under which the search's granules may be kept, without repeats.
func (s Search) expand(pattern string, period calendar.Period) (places []string) {
	if fill(pattern, 0) == pattern {
		return []string{pattern}
	}
	for _, day := range period.Starts(s.First, s.Last) {
		places = append(places, fill(pattern, day))
	}
	slices.Sort(places)
	return slices.Compact(places)
}

// CheckPattern reports a placeholder that is not one of a date.
func CheckPattern(pattern string) error {
	if unknown := regexp.MustCompile(`\{\w*\}`).FindString(fill(pattern, 0)); unknown != "" {
		return fmt.Errorf("%s is not one of {year}, {month}, {day}, {doy} and {date}", unknown)
	}
	return nil
}

// CheckAddress is CheckPattern for a URL. Its error does not repeat the URL, which may hold a password.
func CheckAddress(pattern string) error {
	if err := CheckPattern(pattern); err != nil {
		return err
	}
	if u, err := url.Parse(fill(pattern, 0)); err != nil || u.Host == "" || !slices.Contains([]string{"http", "https", "ftp"}, u.Scheme) {
		return errors.New("give an address that starts with https://, http:// or ftp://")
	}
	return nil
}
