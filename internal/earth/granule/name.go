package granule

import (
	"cmp"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/terasweep/terasweep/internal/earth/calendar"
	"github.com/terasweep/terasweep/internal/user/inputs"
)

// HasDataSuffix reports whether a file's name ends as those of HDF, netCDF, GeoTIFF and zip files do.
var HasDataSuffix = inputs.HasSuffix(".hdf", ".he2", ".h4", ".hdf4", ".nc", ".nc4", ".cdf", ".h5", ".he5", ".hdf5", ".tif", ".tiff", ".zip")

// A Name is what a MODIS file name says: PRODUCT.AYYYYDDD.SLOT.CCC.PRODUCTION.hdf.
type Name struct {
	Product    string
	Day        calendar.Day
	Slot       string // HHMM, hHHvVV, or "" for a global grid
	Collection string
	Production string // YYYYDDDHHMMSS; "" for a near-real-time file
}

var namePattern = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?i)^([a-z][\w-]*)\.A(\d{7})(?:\.(\d{4}|h\d\dv\d\d))?\.(\d{3})\.(?:(\d{13})\.)?`)
})

// ParseName reads the name of a file.
func ParseName(path string) (Name, bool) {
	m := namePattern().FindStringSubmatch(filepath.Base(path))
	if m == nil {
		return Name{}, false
	}
	day, err := calendar.Parse(m[2])
	return Name{strings.ToUpper(m[1]), day, strings.ToLower(m[3]), m[4], m[5]}, err == nil
}

// Newest drops each item that another production of the same granule supersedes: one of a later
// collection, or made later. Files of the same production, such as one per variable, all stay.
func Newest[T any](items []T, path func(T) string) []T {
	identity := func(n Name) Name { return Name{Product: n.Product, Day: n.Day, Slot: n.Slot} }
	age := func(n Name) string { return n.Collection + n.Production }
	latest := map[Name]string{}
	for _, item := range items {
		if n, ok := ParseName(path(item)); ok {
			latest[identity(n)] = max(latest[identity(n)], age(n))
		}
	}
	return slices.DeleteFunc(slices.Clone(items), func(item T) bool {
		n, ok := ParseName(path(item))
		return ok && age(n) != latest[identity(n)]
	})
}

var datePattern = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?:^|\D)((?:19|20)\d\d)[-_.]?(\d\d)[-_.]?(\d\d)`)
})

// dateIn finds a date such as 2019-08-05 or 20190805 in a name or a time stamp.
func dateIn(text string) (calendar.Day, bool) {
	m := datePattern().FindStringSubmatch(text)
	if m == nil {
		return 0, false
	}
	day, err := calendar.Parse(m[1] + m[2] + m[3])
	return day, err == nil
}

var ordinalPattern = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(?:\.A|doy)((?:19|20)\d{5})(?:\D|$)`) })

// coverage gives the days from the stamps of a file's start and end, or failing that the date in its name.
// What lasts less than about a day, such as a swath, goes under the day on which it starts.
func coverage(start, end, name string) (calendar.Span, bool) {
	day, ok := dateIn(start)
	if !ok {
		day, ok = dateIn(name)
	}
	if m := ordinalPattern().FindStringSubmatch(name); !ok && m != nil {
		var err error
		day, err = calendar.Parse(m[1])
		ok = err == nil
	}
	from, hasStart := stampIn(start, 0)
	to, hasEnd := stampIn(end, 1)
	if hasStart && hasEnd && to.At-from.At >= 20*hour {
		span, _, _ := calendar.Between(from, to, from.At)
		return span, true
	}
	return calendar.OneDay(day), ok
}

// stampIn reads an ISO 8601 time. A bare date means the midnight some days later.
func stampIn(text string, days calendar.Day) (calendar.Stamp, bool) {
	day, ok := dateIn(text)
	at := (day + days).Start()
	if _, clock, timed := strings.Cut(strings.Replace(text, " ", "T", 1), "T"); timed && len(clock) >= 2 {
		hours, _ := strconv.Atoi(clock[:2])
		at = day.Start() + calendar.Instant(hours*hour)
	}
	return calendar.Stamp{At: at, Elapsed: int64(at)}, ok
}

var trailingDate = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`[-_.](doy)?(19|20)\d\d.*`) })

// productIn names a product after its file, without the dates that differ from file to file.
func productIn(path string) string {
	stem := strings.TrimSuffix(filepath.Base(path), filepath.Ext(path))
	return cmp.Or(trailingDate().ReplaceAllString(stem, ""), stem)
}

var (
	bareOrdinal = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(?:^|[-_.])((?:19|20)\d\d[-_.]?\d{3})$`) })
	bareMonth   = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(?:^|[-_.])((?:19|20)\d\d)[-_.]?(0[1-9]|1[0-2])$`) })
	bareYear    = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`[-_.](19|20)\d\d$`) })
)

// identifyByEnding reads a GeoTIFF's name that ends in a day of the year, a month or a year, since it has no other date.
// A year stays in the product's name, so that such a file still serves every day of a job.
func (f *File) identifyByEnding(name string) {
	stem := strings.TrimSuffix(filepath.Base(name), filepath.Ext(name))
	if m := bareOrdinal().FindStringSubmatch(stem); m != nil {
		day, err := calendar.Parse(strings.ReplaceAll(m[1], "_", "-"))
		f.span, f.dated = calendar.OneDay(day), err == nil
	} else if m := bareMonth().FindStringSubmatch(stem); m != nil {
		day, _ := calendar.Parse(m[1] + m[2] + "01") // the pattern has checked it
		first, last := calendar.Month.Span(day)
		f.span, f.dated = calendar.Span{Day: first, First: first, Last: last}, true
	} else {
		f.Product += bareYear().FindString(stem)
	}
}
