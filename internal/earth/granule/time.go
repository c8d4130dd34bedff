package granule

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/terasweep/terasweep/internal/earth/calendar"
	"github.com/terasweep/terasweep/internal/format/array"
)

// A Step is one time of an image.
type Step struct {
	calendar.Span // the days that it belongs to
	// At is its time stamp, and Seconds how long it stands for, or 0 if the file does not tell.
	At      calendar.Instant
	Seconds int64
	index   int // along the time dimensions, the last varying fastest
}

// StepsOn lists the time steps of a day. An image without a time coordinate serves any day.
func (m *Image) StepsOn(day calendar.Day) (steps []Step) {
	if !m.Timed && m.time == nil {
		return []Step{{}}
	}
	for _, s := range m.Steps {
		if s.Day == day {
			steps = append(steps, s)
		}
	}
	return steps
}

// findSteps goes by the time coordinate, and only without one by what the name or attributes say.
func (m *Image) findSteps() error {
	f := m.file
	if axis := m.timeCoordinate(); axis != nil {
		m.Timed = true
		return m.readSteps(axis)
	}
	if dim := slices.IndexFunc(m.variable.Dims, isDayDimension); dim >= 0 {
		return m.readDayLayers(dim)
	}
	if f.dated {
		m.Steps = []Step{{Span: f.span}}
	}
	return nil
}

func isDayDimension(d array.Dim) bool {
	return strings.HasPrefix(strings.ToLower(safeName(d.Name)), "number_of_days")
}

// readDayLayers dates the layers of MOD14A1, which leaves out the days that had no data.
func (m *Image) readDayLayers(dim int) error {
	dates := strings.Fields(m.file.header.Attributes.Text("Dates"))
	if n := m.variable.Dims[dim].Size; len(dates) != n {
		return fmt.Errorf("%s has %d layers of days, and the attribute Dates names %d; fetch the file again", m.variable.Name, n, len(dates))
	}
	m.time, m.Stated = []int{dim}, true
	for i, text := range dates {
		day, err := calendar.Parse(text)
		if err != nil {
			return fmt.Errorf("the attribute Dates: %w", err)
		}
		m.Steps = append(m.Steps, Step{Span: calendar.OneDay(day), index: i})
	}
	return nil
}

// runsAcross reports whether a coordinate has only dimensions of the image other than its rows and columns.
func (m *Image) runsAcross(c *array.Variable) bool {
	return c.Kind != 0 && !slices.ContainsFunc(c.Dims, func(d array.Dim) bool {
		i := slices.Index(m.variable.Dims, d)
		return i < 0 || i == m.layout.y || i == m.layout.x
	})
}

func isReferenceTime(c *array.Variable) bool {
	return c.Attributes.Text("standard_name") == "forecast_reference_time" || baseName(c.Name) == "reftime"
}

// timeCoordinate prefers the time at which the values hold to that at which a forecast began.
func (m *Image) timeCoordinate() (best *array.Variable) {
	named := strings.Fields(m.variable.Attributes.Text("coordinates"))
	bestRank := 0
	for _, c := range m.file.coordinates(m.variable) {
		if !m.runsAcross(c) || !calendar.IsTimeUnits(c.Attributes.Text("units")) {
			continue
		}
		name := strings.ToLower(baseName(c.Name))
		isTime := c.Attributes.Text("standard_name") == "time" || name == "time" || name == "valid_time"
		if len(c.Dims) == 0 && !isTime && !slices.Contains(named, c.Name) && m.file.dated {
			continue
		}
		rank := 1 + 4*len(c.Dims)
		if !isReferenceTime(c) {
			rank++
			if isTime {
				rank++
			}
		}
		if rank > bestRank {
			best, bestRank = c, rank
		}
	}
	return best
}

// leadTime finds what must be added to a forecast's start, and its unit in seconds.
func (m *Image) leadTime(axis *array.Variable) (lead *array.Variable, unit float64) {
	for _, c := range m.file.coordinates(m.variable) {
		isLead := c.Attributes.Text("standard_name") == "forecast_period" || slices.Contains([]string{"step", "leadtime", "lead_time"}, baseName(c.Name))
		if unit = calendar.Seconds(c.Attributes.Text("units")); isReferenceTime(axis) && isLead && unit > 0 && m.runsAcross(c) {
			return c, unit
		}
	}
	return nil, 0
}

// indexIn gives the place in a coordinate of a step's value.
func (m *Image) indexIn(c *array.Variable, step int) (index int) {
	start := m.startOf(step)
	for _, d := range c.Dims {
		index = index*d.Size + start[slices.Index(m.variable.Dims, d)]
	}
	return index
}

// startOf gives a step's index along every dimension.
func (m *Image) startOf(step int) []int {
	start := make([]int, len(m.variable.Dims))
	for _, i := range slices.Backward(m.time) {
		start[i] = step % m.variable.Dims[i].Size
		step /= m.variable.Dims[i].Size
	}
	return start
}

func (m *Image) readSteps(axis *array.Variable) error {
	const mostSteps = 1 << 24
	lead, unit := m.leadTime(axis)
	count := 1
	for i, d := range m.variable.Dims {
		if slices.Contains(axis.Dims, d) || lead != nil && slices.Contains(lead.Dims, d) {
			m.time = append(m.time, i)
			if count *= d.Size; count > mostSteps {
				return fmt.Errorf("%s has over %d time steps", m.variable.Name, mostSteps)
			}
		}
	}
	times, err := m.file.readTimes(axis, axis)
	if err != nil {
		return err
	}
	var leads []float64
	var bounds []calendar.Stamp
	if lead != nil {
		leads, err = m.file.readAll(lead)
	} else if b := m.file.boundsOf(axis); b != nil {
		bounds, err = m.file.readTimes(b, axis)
	}
	if err != nil {
		return err
	}
	// Bounds of no length, as some converters write, state nothing.
	m.Stated = len(bounds) > 0 && bounds[0].Elapsed != bounds[1].Elapsed
	for index := range count {
		i := m.indexIn(axis, index)
		s, exists := Step{At: times[i].At, index: index}, !times[i].Absent
		if lead != nil {
			s.At += calendar.Instant(leads[m.indexIn(lead, index)] * unit)
		}
		s.Span = calendar.OneDay(s.At.Day())
		if m.Stated {
			s.Span, s.Seconds, exists = calendar.Between(bounds[2*i], bounds[2*i+1], s.At)
		}
		if exists {
			m.Steps = append(m.Steps, s)
		} else {
			m.Timing = "dates that only the model's calendar has are left out"
		}
	}
	if m.Stated {
		return nil
	}
	gap := ShortestGap(m.Steps)
	for i := 0; gap < calendar.SecondsPerDay && i < len(m.Steps); i++ {
		m.Steps[i].Seconds = gap
	}
	return nil
}

func (f *File) readTimes(v, axis *array.Variable) ([]calendar.Stamp, error) {
	values, err := f.readAll(v)
	if err != nil {
		return nil, err
	}
	units := axis.Attributes.Text("units")
	if own := v.Attributes.Text("units"); calendar.IsTimeUnits(own) {
		units = own
	}
	return calendar.Stamps(values, units, axis.Attributes.Text("calendar"))
}

// boundsOf finds the intervals of a time coordinate (CF 7.1).
func (f *File) boundsOf(axis *array.Variable) *array.Variable {
	b := f.find(cmp.Or(axis.Attributes.Text("bounds"), baseName(axis.Name)+"_bnds"))
	if b == nil || b.Kind == 0 || !slices.Equal(b.Shape(), append(axis.Shape(), 2)) {
		return nil
	}
	return b
}

// ShortestGap is the least number of seconds between different stamps, or 0 if there is only one.
func ShortestGap(steps []Step) (gap int64) {
	sorted := slices.SortedFunc(slices.Values(steps), func(a, b Step) int { return cmp.Compare(a.At, b.At) })
	for i := 1; i < len(sorted); i++ {
		if d := int64(sorted[i].At - sorted[i-1].At); d > 0 && (gap == 0 || d < gap) {
			gap = d
		}
	}
	return gap
}
