package earth_test

import (
	"fmt"
	"math"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/terasweep/terasweep/internal/format/array"
	"github.com/terasweep/terasweep/internal/testkit"
)

// rain is what falls in the hour that ends at a time: 1 + 2 on the first day, and 4 on the second.
func rain(hour int) float64 { return map[int]float64{0: 8, 5: 1, 24: 2, 30: 4}[hour] }

// runningRain starts anew after each midnight.
func runningRain(hour int) (sum float64) {
	for h := hour - (hour+23)%24; h <= hour; h++ {
		sum += rain(h)
	}
	return sum
}

func amounts(first, last, step int, f func(int) float64) []array.Data {
	return []array.Data{stamps(first, last, step), series("tp", over(first, last, step, f), "GRIB_stepType", "accum")}
}

func TestValuesGoUnderTheDayThatTheFileStates(t *testing.T) {
	scalar := func(name string, value float64, attributes ...string) array.Data {
		return variable(name, array.Float64, nil, []float64{value}, texts(attributes...)...)
	}
	still := variable("tp", array.Float32, plane, []float64{7, 7, 7, 7})
	curvilinear := func(hour, value float64) []array.Data {
		dims := []array.Dim{{Name: "y", Size: 2}, {Name: "x", Size: 2}}
		return []array.Data{
			variable("lat", array.Float32, dims, []float64{44.9, 44.9, 45.1, 45.1}), variable("lon", array.Float32, dims, []float64{7, 7.2, 7, 7.2}),
			scalar("time", hour, "units", "hours since 2016-07-01"), variable("tp", array.Float32, dims, slices.Repeat([]float64{value}, 4)),
		}
	}
	type files = [][]array.Data
	for name, c := range map[string]struct {
		files       files
		global      array.Attributes
		daily, want string
	}{
		"bounds":          {files: files{{hours([]float64{24, 48}, "bounds", "edges"), bounds(0, 24, 24, 48), series("tp", []float64{1, 2})}}, want: "07-01=1 07-02=2"},
		"a month's end":   {files: files{{hours([]float64{744}, "bounds", "edges"), bounds(0, 744), series("tp", []float64{1})}}, want: "07-01=1"},
		"hourly amounts":  {files: files{amounts(0, 53, 1, rain)}, want: "07-01=3 07-02=4"},
		"split, repeated": {files: files{amounts(0, 23, 1, rain), amounts(12, 30, 1, rain), amounts(24, 48, 1, rain)}, want: "07-01=3 07-02=4"},
		"running":         {files: files{amounts(0, 48, 1, runningRain)}, want: "06-30=8 07-01=3 07-02=4"},
		"running, split":  {files: files{amounts(1, 23, 1, runningRain), amounts(24, 48, 1, runningRain)}, want: "07-01=3 07-02=4"},
		"grib_to_netcdf":  {files: files{{stamps(0, 48, 1), series("tp", over(0, 48, 1, rain))}}, global: texts("history", "by grib_to_netcdf-2.25"), want: "07-01=3 07-02=4"},
		"a missing step":  {files: files{{stamps(0, 48, 12), series("tp", []float64{1, nan, 2, 3, 4})}}, daily: "sum", want: "07-01=NaN 07-02=5"},
		"360 days":        {files: files{{hours([]float64{-123 * 24, -122 * 24, -121 * 24, -120 * 24}, "calendar", "360_day"), series("tp", []float64{28, 29, 30, 1})}}, daily: "sum", want: "02-28=28 02-29=29 03-01=1"},
		"a scalar time":   {files: files{{scalar("time", 12, "units", "hours since 2016-07-01"), still}}, global: texts("time_coverage_start", "2016-01-01"), want: "07-01=7"},
		"a forecast": {files: files{{
			scalar("time", 0, "units", "hours since 2016-07-01", "standard_name", "forecast_reference_time"), scalar("step", 54, "units", "hours"), still,
		}}, want: "07-03=7"},
		"a day from 22 h": {files: files{{still}}, global: texts("time_coverage_start", "2016-06-30T22:00:00Z", "time_coverage_end", "2016-07-02T01:00:00Z"), want: "07-01=7"},
		"CDO's absolute time": {files: files{{
			variable("time", array.Float64, []array.Dim{{Name: "time", Size: 3}}, []float64{20160731.25, 20160731.75, 20160801}, texts("units", "day as %Y%m%d.%f")...),
			series("tp", []float64{1, 2, 5}),
		}}, want: "07-31=1.5 08-01=5"},
		"numbers as text": {files: files{{stamps(0, 24, 24), series("tp", []float64{-9999, 4}, "missing_value", "-9999.f", "scale_factor", "0.5")}}, want: "07-01=NaN 07-02=2"},
		"no date":         {files: files{{still}}, want: "undated=7"},
		"curvilinear":     {files: files{curvilinear(0, 2), curvilinear(12, 6)}, want: "07-01=4"},
	} {
		t.Run(name, func(t *testing.T) {
			in := t.TempDir()
			for i, data := range c.files {
				writeGrid(t, filepath.Join(in, fmt.Sprintf("a_2000_%d.nc", i)), c.global, data...)
			}
			if got := byDay(t, in, "tp", "--daily", c.daily); got != c.want {
				t.Errorf("got %s, not %s", got, c.want)
			}
		})
	}
}

func TestTheNextDaysFileClosesTheLastDay(t *testing.T) {
	in := t.TempDir()
	for day := range 3 {
		name, first := fmt.Sprintf("2016-07-0%d.nc", day+1), 24*day
		writeGrid(t, in+"/hourly/"+name, nil, amounts(first, first+23, 1, rain)...)
		writeGrid(t, in+"/running/"+name, nil, amounts(first, first+23, 1, runningRain)...)
		writeGrid(t, in+"/bounded/"+name, nil, hours([]float64{float64(first)}, "bounds", "edges"), bounds(float64(first-24), float64(first)), series("tp", []float64{float64(2 + day)}))
		writeGrid(t, in+"/instant/"+name, nil, stamps(first, first+23, 1), series("tp", over(first, first+23, 1, rain)))
	}
	server := httptest.NewServer(http.FileServer(http.Dir(in)))
	defer server.Close()
	product := func(source string) string {
		return fmt.Sprintf("products.era5 = { source = %q, variables = 'tp' }", source)
	}
	for _, source := range []string{"hourly/{date}.nc", "running/{date}.nc", "bounded/{year}-{month}-{day}*", server.URL + "/hourly/{date}.nc", server.URL + "/hourly/{date}*"} {
		if got := fmt.Sprint(atSite(runJob(t, in, "2016-07-01", "2016-07-02", product(source)), "tp")); got != "[3 4]" {
			t.Errorf("%s gives %s", source, got)
		}
	}
	source := server.URL + "/hourly/{date}.nc"
	expectCatalogue(t, runJob(t, in, "2016-07-02", "2016-07-03", product(source)), map[string]int{"era5 done": 1, "era5 missing part of the day": 1})
	only(t, runJob(t, in, "2016-07-01", "2016-07-01", product(server.URL+"/instant/{date}.nc")), "granules/era5/*.nc")

	runJob(t, in, "2016-07-01", "2016-07-02", product(source))
	staged := t.TempDir()
	plan := testkit.Run(t, 0, "earth", in+"/job.toml", "--dry-run", "-o", staged).Expect(t, 0).Stdout
	if !strings.Contains(plan, "era5: 2 granules, 2 to fetch; if its steps end at their stamps, then for 2016-07-03 also 1 granule, 1 to fetch") {
		t.Error(plan)
	}
	testkit.Run(t, 0, "earth", in+"/job.toml", "--stage", "collect", "-o", staged).Expect(t, 0)
	server.Close()
	testkit.Run(t, 0, "earth", in+"/job.toml", "--stage", "reproject,summarise", "-o", staged).Expect(t, 0)
	if got := fmt.Sprint(atSite(staged, "tp")); got != "[3 4]" {
		t.Errorf("in stages, %s", got)
	}
}

func TestAmountsThatGiveNoSumAreRefused(t *testing.T) {
	for phrase, c := range map[string]struct {
		data   []array.Data
		status int
	}{
		"1 h in every 3 h":        {amounts(0, 48, 3, rain), 2},
		"start of a forecast":     {amounts(0, 48, 1, func(hour int) float64 { return float64(hour) }), 2},
		"23 of the day's 24 hour": {amounts(1, 23, 1, rain), 3},
	} {
		path := filepath.Join(t.TempDir(), "a.nc")
		writeGrid(t, path, nil, c.data...)
		_, result := reproject(t, path, "--var", "tp", "--size", "1")
		result.Expect(t, c.status, phrase)
	}
}

func TestDailyHoldsForOverpasses(t *testing.T) {
	in := t.TempDir()
	writeSwath(t, in, "0100", 0.1, []float64{10, 10, -1, -1}, 0)
	writeSwath(t, in, "0105", 0.11, []float64{10, -1, -1, 10}, 0) // the same overpass
	writeSwath(t, in, "0240", 0.05, []float64{20, -1, 20, -1}, 0)
	for daily, want := range map[string]string{"min": "[55 55 60 55]", "mean": "[57.5 55 60 55]", "sum": "[115 55 60 55]"} {
		dir, result := reproject(t, in, "--var", "T", "--size", "4", "--radius", "20000", "--daily", daily)
		result.Expect(t, 0)
		if got := fmt.Sprint(values(only(t, dir, "*/*/*.nc"), "T")[:4]); got != want {
			t.Errorf("%s gives %s, not %s", daily, got, want)
		}
	}
}

func TestCompositesServeTheirDays(t *testing.T) {
	in := t.TempDir()
	// The last composite of a leap year has six days.
	for date, sum := range map[string]float64{"2016353": 24, "2016361": 12} {
		writeTile(t, in+"/et/MOD16A2.A"+date+".h18v04.061.2021001000000.hdf", nil, "ET_500m", array.Int16, []float64{sum}, array.Text("units", "kg/m^2/8day"))
	}
	dir := runJob(t, in, "2016-12-18", "2016-12-31", `products.MOD16A2 = { source = "et", variables = "ET_500m" }`)
	if row := rows(dir + "/summary/periods.csv")[0]; row["total"] != "36" || row["total_units"] != "kg/m^2" || fmt.Sprint(atSite(dir, "ET_500m")[7:9]) != "[3 2]" {
		t.Errorf("got %v and %v", row, atSite(dir, "ET_500m"))
	}

	writeTile(t, in+"/fire/MOD14A1.A2016185.h18v04.061.2021001000000.hdf", texts("Dates", "2016-07-03 2016-07-04 2016-07-06"), "MaxFRP", array.Int16, []float64{3, 4, 6})
	writeGrid(t, in+"/month/a.nc", nil, hours([]float64{744}, "bounds", "edges"), bounds(0, 744), series("pr", []float64{62}, "cell_methods", "time: sum"))
	writeGrid(t, in+"/gauges/a.nc", nil, hours([]float64{360}), series("pre", []float64{93}, "units", "mm/month"))
	writeGrid(t, in+"/viirs/VNP13A1.A2016177.002.2021001000000.nc", nil, variable("ndvi", array.Float32, plane, []float64{1, 1, 1, 1}))
	dir = runJob(t, in, "2016-07-04", "2016-07-06", `products.MOD14A1 = { source = "fire", variables = "MaxFRP" }
products.month = { source = "month", variables = "pr" }
products.gauges = { source = "gauges", variables = "pre", period = "month" }
products.VNP13A1 = { source = "viirs", variables = "ndvi" }`)
	if got := fmt.Sprint(atSite(dir, "MaxFRP"), atSite(dir, "pr"), atSite(dir, "pre"), atSite(dir, "ndvi")); got != "[4  6] [2 2 2] [3 3 3] [1 1 1]" {
		t.Errorf("got %s", got)
	}
}

// The models must get from hourly files what they get from the day's own numbers.
func TestModelsTakeWhatTheyNeedOfHourlySteps(t *testing.T) {
	in := t.TempDir()
	turning := func(speed float64) func(int) float64 {
		return func(hour int) float64 { return speed * float64(1-hour/12%2*2) }
	}
	warmth := func(hour int) float64 { return 20 - 7*math.Cos(float64(hour)*math.Pi/12) }
	sun := func(hour int) float64 { return map[bool]float64{true: 2.5e6}[hour%24 > 7 && hour%24 <= 17] }
	writeGrid(t, in+"/era5/a.nc", nil, stamps(0, 47, 1), series("t", over(0, 47, 1, warmth), "units", "degC"),
		series("u", over(0, 47, 1, turning(3)), "units", "m/s"), series("ssrd", over(0, 47, 1, sun), "units", "J m**-2", "GRIB_stepType", "accum"))
	writeGrid(t, in+"/era5/b.nc", nil, stamps(0, 47, 1), series("v", over(0, 47, 1, turning(4)), "units", "m/s"))
	const job = `products.era5 = { source = "era5", variables = ["t", "u", "v", "ssrd"] }
derive = { models = "fao56", inputs = { dew_point = 11, pressure = 98, %s } }`
	hourly := runJob(t, in, "2016-07-01", "2016-07-02", fmt.Sprintf(job, `tmax = "era5/t", tmin = "era5/t", wind_u = "era5/u", wind_v = "era5/v", shortwave = "era5/ssrd"`))
	daily := runJob(t, in, "2016-07-01", "2016-07-01", fmt.Sprintf(job, `tmax = 27, tmin = 13, wind = 5, shortwave = 25`))
	if got, want := atSite(hourly, "et_reference")[0], values(only(t, daily, "derived/*/*.nc"), "et_reference")[0]; !near(got, want, 1e-4) {
		t.Errorf("got %s, not %v", got, want)
	}
	expectCatalogue(t, hourly, map[string]int{"era5 done": 2, "derived done": 1, "derived missing part of the day": 1})
}
