package photometry

import (
	"math"
	"testing"

	"github.com/terasweep/terasweep/internal/format/fits"
)

func TestDatesInEverySpelling(t *testing.T) {
	// The dates are astropy's.
	for want, h := range map[float64]fits.Header{
		51872.25: {fits.Card("UT_DATE", "001124"), fits.Card("UT", "06:00:00.00")},
		35454:    {fits.Card("DATE-OBS", "13/12/55")},
		47892.5:  {fits.Card("DATE-OBS", "01/01/90"), fits.Card("TIME-OBS", "12:00:00")},
		58849.75: {fits.Card("DATE-OBS", "2020-01-01T18:00:00")},
	} {
		if got := readDates(h)[0]; math.Abs(got-want) > 1e-6 {
			t.Errorf("%v begins at %f, want %f", h, got, want)
		}
	}
}
