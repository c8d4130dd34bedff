package granule

import (
	"fmt"
	"math"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/terasweep/terasweep/internal/earth/calendar"
	"github.com/terasweep/terasweep/internal/format/array"
)

const hour = 3600

// The ERA5 parameters that are not instantaneous. Files of grib_to_netcdf say no more than the name.
const (
	era5Amounts = "tp cp lsp sf csf lsf e pev es ro sro ssro smlt ssrd strd ssr str ssrc strc ssrdc strdc tisr tsr ttr tsrc ttrc fdir cdir uvb " +
		"sshf slhf ewss nsss bld gwd lgws mgws lspf vimd evabs evaow evatc evavt"
	era5Statistics = "mx2t mn2t fg10 mxtpr mntpr mtpr mcpr mlspr msr mer mper mror msror mssror msmr msshf mslhf " +
		"msdwswrf msdwlwrf msnswrf msnlwrf msdrswrf mtdwswrf mtnswrf mtnlwrf"
)

// stepType is GRIB's word for what a step holds, such as "accum", or "".
func (m *Image) stepType() string {
	if stated := m.variable.Attributes.Text("GRIB_stepType"); stated != "" {
		return stated
	}
	switch name := baseName(m.variable.Name); {
	case !strings.Contains(m.file.header.Attributes.Text("history"), "grib_to_netcdf"):
	case slices.Contains(strings.Fields(era5Amounts), name):
		return "accum"
	case slices.Contains(strings.Fields(era5Statistics), name):
		return "avg"
	}
	return ""
}

var sumOverTime = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`time:\s+(\w+:\s+)*sum\b`) })

// Summed reports whether each value is an amount over its step or composite, and not a rate or a state.
func (m *Image) Summed() bool {
	if m.Categorical() || m.perDay {
		return false
	}
	methods := m.variable.Attributes.Text("cell_methods")
	if strings.Contains(methods, "time:") {
		return sumOverTime().MatchString(methods) && !strings.Contains(methods, " over ") && !isRate(m.Units())
	}
	return m.stepType() == "accum" || isCompositeSum(m.file.shortName, baseName(m.variable.Name)) || strings.HasSuffix(m.Units(), "/8day")
}

// IsPer reports whether units are per month or per year, and that is how long some days are.
func IsPer(units string, days int) bool {
	endsIn := func(words ...string) bool {
		return slices.ContainsFunc(words, func(w string) bool { return strings.HasSuffix(units, "/"+w) || strings.HasSuffix(units, " "+w+"-1") })
	}
	return days >= 28 && days <= 31 && endsIn("month", "mon") || days >= 365 && days <= 366 && endsIn("year", "yr")
}

// isRate reports whether units are per second, hour or day, whatever else is said of the values.
func isRate(units string) bool {
	units = strings.NewReplacer("*", "", "^", "").Replace(units)
	return slices.ContainsFunc([]string{" s-1", "/s", " h-1", "/h", "/hr", " d-1", " day-1", "/d", "/day"}, func(per string) bool { return strings.HasSuffix(units, per) })
}

// applyGRIBPeriods moves steps without bounds to the periods that GRIB means: those that end at their stamps.
func (m *Image) applyGRIBPeriods() error {
	axis, gap := m.timeCoordinate(), ShortestGap(m.Steps)
	kind := m.stepType()
	overPeriod := slices.Contains([]string{"accum", "avg", "max", "min"}, kind)
	// Daily statistics keep the attributes of the hours that they were made of.
	daily := axis.Attributes.Find("time_shift").Name != "" ||
		strings.HasPrefix(axis.Attributes.Text("units"), "days") && (gap == 0 || gap >= calendar.SecondsPerDay)
	monthly := len(kind) == len("avgad") && strings.HasPrefix(kind, "avg") || overPeriod && gap >= 28*calendar.SecondsPerDay &&
		!slices.ContainsFunc(m.Steps, func(s Step) bool { return s.Day.Time().Day() != 1 })
	if monthly {
		m.Stated, m.perDay = true, true
		for i, s := range m.Steps {
			m.Steps[i].First, m.Steps[i].Last = calendar.Month.Span(s.Day)
		}
	}
	if monthly || daily || !overPeriod {
		return nil
	}
	seconds := m.gribSeconds(gap)
	m.Timing = "each step ends at its time"
	for i, s := range m.Steps {
		m.Steps[i].Span, m.Steps[i].Seconds = calendar.OneDay((s.At - 1).Day()), seconds
	}
	if kind != "accum" {
		return nil
	}
	var err error
	if m.Running, err = m.isRunning(); m.Running {
		m.Timing = "each step holds the amount since 00 UTC"
	} else if gap > seconds && gap < calendar.SecondsPerDay {
		m.sparse = fmt.Errorf("%s holds the amount of only %d h in every %d h, which gives no daily sum; fetch all the hours", m.variable.Name, seconds/hour, gap/hour)
	}
	return err
}

// gribSeconds is how long a step lasts: an hour in ERA5 and three in its ensemble, whichever steps were fetched.
func (m *Image) gribSeconds(gap int64) int64 {
	a := m.variable.Attributes
	ensemble := slices.Contains([]string{"em", "es"}, a.Text("GRIB_dataType")) || a.Number("GRIB_totalNumber", 0) > 0 ||
		slices.ContainsFunc(m.variable.Dims, func(d array.Dim) bool { return d.Name == "number" && d.Size > 1 })
	switch centre := m.file.header.Attributes.Text("GRIB_centre"); {
	case centre != "" && centre != "ecmf":
		return gap
	case ensemble && gap != hour:
		return 3 * hour
	}
	return hour
}

// isRunning tells ERA5-Land's amounts, which run up from 00 UTC, from ERA5's, which start anew at each step.
// Their attributes are the same, so it goes by the values: running amounts fall only after midnight.
// Where too little falls to tell, it goes by ERA5-Land's grid of 0.1 degrees.
func (m *Image) isRunning() (bool, error) {
	const enough, least = 48, 6 // pairs of steps
	var inDay, overMidnight changes
	var before []float64
	for i := 0; i < len(m.Steps) && inDay.pairs < enough; i++ {
		now, err := m.sample(m.Steps[i])
		if err != nil {
			return false, err
		}
		switch {
		case i == 0 || m.Steps[i].At <= m.Steps[i-1].At:
		case m.Steps[i].Day == m.Steps[i-1].Day:
			inDay.add(before, now)
		case m.Steps[i].Seconds < calendar.SecondsPerDay && m.Steps[i].At-m.Steps[i-1].At < calendar.SecondsPerDay:
			overMidnight.add(before, now)
		}
		if !inDay.signed && inDay.fall > inDay.held/20 {
			return false, nil
		}
		before = now
	}
	if inDay.pairs < least {
		return m.hasTenthDegreeGrid(), nil
	}
	mayFall := 0.01 // by the rounding of packed values
	if inDay.signed {
		mayFall = 0.4 // a flux of heat turns round at night
	}
	running := inDay.fall < mayFall*inDay.rise
	if running && overMidnight.pairs > 0 && overMidnight.fall < 0.01*overMidnight.held {
		return false, fmt.Errorf("%s runs up from the start of a forecast, and never starts anew; subtract each step from the next first, and give the steps time bounds", m.variable.Name)
	}
	return running, nil
}

// changes adds up how magnitudes differ from one step to the next.
type changes struct {
	held, rise, fall float64
	pairs            int // in which there was something to lose
	signed           bool
}

func (c *changes) add(before, now []float64) {
	var held, negative float64
	for i, a := range before {
		if change := math.Abs(now[i]) - math.Abs(a); !math.IsNaN(change) {
			held += math.Abs(a)
			negative += max(-a, 0)
			c.rise += max(change, 0)
			c.fall += max(-change, 0)
		}
	}
	if c.held += held; held > 0 {
		c.pairs++
		c.signed = c.signed || negative > held/20
	}
}

// sample reads evenly spread pixels of a step's first layer.
func (m *Image) sample(s Step) ([]float64, error) {
	const most = 1 << 14
	p := m.file.packingOf(m.variable, "")
	stored, err := m.readStep(s.index, p.kind)
	if err != nil {
		return nil, err
	}
	var pixels []int32
	for i := 0; i < m.Rows*m.Cols; i += m.Rows*m.Cols/most + 1 {
		pixels = append(pixels, int32(i))
	}
	values := make([]float64, len(pixels))
	stored.lookups(m.Cols)[0](pixels, values)
	p.unpack(values)
	for i, v := range values {
		if m.variable.Kind.IsInteger() && math.Abs(v) < p.scale { // a packed zero
			values[i] = 0
		}
	}
	return values, nil
}

func (m *Image) hasTenthDegreeGrid() bool {
	lon, _ := m.file.axis(m.variable, isLongitude)
	if lon == nil {
		return false
	}
	lons, err := m.file.readAll(lon)
	return err == nil && len(lons) > 1 && math.Abs(math.Abs(lons[1]-lons[0])-0.1) < 1e-3
}

// CheckDaily reports whether the steps of a day can give a statistic.
func (m *Image) CheckDaily(d Daily) error {
	if m.Running && d != Sum {
		return fmt.Errorf("%s runs up from 00 UTC, so it gives only a day's sum; leave daily out", m.variable.Name)
	} else if d == Sum {
		return m.sparse
	}
	return nil
}
