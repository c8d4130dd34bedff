package photometry

import (
	"math"
	"strings"
	"time"

	"github.com/terasweep/terasweep/internal/format/fits"
)

const (
	unixEpoch     = 40587 // as a modified Julian date
	daySeconds    = 86400
	dateLayout    = "2006-01-02T15:04:05"
	oldLayout     = "02/01/06" // FITS's first spelling, which is always of the 1900s
	twoMASSLayout = "060102T15:04:05"
)

// readDates is zero if the header does not say when the exposure began.
func readDates(h fits.Header) [2]float64 {
	began := h.Positive("MJD-OBS", "MJD-BEG", "EXPSTART")
	if began == 0 {
		began = parseDate(h.Text("DATE-OBS")+"T"+h.Text("TIME-OBS"), h.Text("DATE-OBS"), h.Text("DATE-BEG"), h.Text("UT_DATE")+"T"+h.Text("UT"))
	}
	const year2200 = 124593
	if began == 0 || began > year2200 {
		return [2]float64{}
	}
	ended := max(h.Positive("MJD-END", "EXPEND"), parseDate(h.Text("DATE-END")))
	if ended < began {
		ended = began + h.Positive("EXPTIME", "XPOSURE")/daySeconds
	}
	return [2]float64{began, min(ended, year2200)}
}

// parseDate takes the first text that is a date.
func parseDate(texts ...string) float64 {
	for _, text := range texts {
		for _, layout := range []string{dateLayout, time.RFC3339, time.DateOnly, twoMASSLayout, oldLayout + "T" + time.TimeOnly, oldLayout} {
			t, err := time.Parse(layout, text)
			if err != nil {
				continue
			}
			if strings.HasPrefix(layout, oldLayout) && t.Year() >= 2000 {
				t = t.AddDate(-100, 0, 0)
			}
			return unixEpoch + float64(t.UnixMilli())/1000/daySeconds
		}
	}
	return 0
}

// spanOfDates runs from the first of the sources' dates to the last.
func spanOfDates(sources []Source) (span [2]float64) {
	for _, s := range sources {
		if s.Observed[0] != 0 && (span[0] == 0 || s.Observed[0] < span[0]) {
			span[0] = s.Observed[0]
		}
		span[1] = max(span[1], s.Observed[1])
	}
	return span
}

func dateCards(span [2]float64) fits.Header {
	if span[0] == 0 {
		return nil
	}
	text := func(mjd float64) string {
		return time.UnixMilli(int64(math.Round((mjd - unixEpoch) * daySeconds * 1000))).UTC().Format(dateLayout + ".999")
	}
	return fits.Header{fits.Card("DATE-OBS", text(span[0])), fits.Card("MJD-OBS", span[0]), fits.Card("DATE-END", text(span[1])), fits.Card("MJD-END", span[1])}
}
