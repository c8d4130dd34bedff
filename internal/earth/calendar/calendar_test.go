package calendar

import (
	"fmt"
	"strings"
	"testing"

	"github.com/terasweep/terasweep/internal/testkit"
)

func TestTimeAxesAgreeWithCftime(t *testing.T) {
	out := testkit.Python(t, `
import cftime
for units, values in [("hours since 1-1-1 00:00:0.0", [17067072, 17522904]), ("seconds since 1981-01-01 00:00:00", [1217857801, -1]),
                      ("days since 1859-12-01", [0, 52575.5, 400]), ("minutes since 2000-02-28T23:30:00Z", [29, 30, 3000]),
                      ("hours since 2010-03-01 00:00:00 -06:00", [17, 18])]:
    for calendar in "standard", "proleptic_gregorian", "noleap", "360_day", "julian":
        for v in values:
            d = cftime.num2date(v, units, calendar)
            if d.month != 2 or d.day < 29 or calendar != "360_day":
                print(units, calendar, v, d.strftime("%Y-%m-%d"), sep="|")
`)
	for line := range strings.Lines(out) {
		f := strings.Split(strings.TrimSpace(line), "|")
		var v float64
		_, _ = fmt.Sscan(f[2], &v)
		if got, err := Stamps([]float64{v}, f[0], f[1]); err != nil || got[0].At.Day().String() != f[3] {
			t.Errorf("%v: got %v, %v", f, got, err)
		}
	}
}

func TestDatesAndPeriods(t *testing.T) {
	for _, text := range []string{"2016-07-19", "2016/7/19", "2016.07.19", "20160719", "2016-201", " 2016201"} {
		if got, err := Parse(text); err != nil || got != Date(2016, 7, 19) {
			t.Errorf("%q: %v, %v", text, got, err)
		}
	}
	if _, err := Parse("07/08/2016"); err == nil {
		t.Error("an ambiguous date was accepted")
	}
	for period, want := range map[Period]string{
		8: "[2015-12-27 2016-01-01 2016-01-09]", Month: "[2016-01-01]", Year: "[2016-01-01 2016-03-05]",
	} {
		if got := fmt.Sprint(period.Starts(Date(2016, 1, 2), Date(2016, 1, 9))); got != want {
			t.Errorf("period %d: %s", period, got)
		}
	}
}
