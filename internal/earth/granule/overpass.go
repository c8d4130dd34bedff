package granule

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/terasweep/terasweep/internal/earth/calendar"
	"github.com/terasweep/terasweep/reproject/sinusoidal"
)

// An Overpass says which of a day's sightings of a place to take. The zero value takes any.
type Overpass struct {
	Day, Night bool `json:",omitempty"` // the sun is above the horizon, or below it
	Nadir      bool `json:",omitempty"` // the least view angle
	Timed      bool `json:",omitempty"` // the nearest to Minute
	Minute     int  `json:",omitempty"` // of the day, in local mean solar time
}

// ParseOverpass reads day or night, nadir or a time such as 13:30, or one of each, as in "day,nadir".
func ParseOverpass(text string) (o Overpass, err error) {
	for _, word := range strings.FieldsFunc(strings.ToLower(text), func(r rune) bool { return r == ',' || r == ' ' }) {
		clock, clockErr := time.Parse("15:04:05", word)
		if clockErr != nil {
			clock, clockErr = time.Parse("15:04", word)
		}
		switch {
		case word == "day" && !o.Night:
			o.Day = true
		case word == "night" && !o.Day:
			o.Night = true
		case word == "nadir" && !o.Ranks():
			o.Nadir = true
		case clockErr == nil && !o.Ranks():
			o.Timed, o.Minute = true, 60*clock.Hour()+clock.Minute()
		default:
			return o, fmt.Errorf("%q is not day or night, nadir or a local time such as 13:30, or one of each as in day,nadir", text)
		}
	}
	return o, nil
}

// Ranks reports whether it prefers some sightings, and does not only rule some out.
func (o Overpass) Ranks() bool { return o.Nadir || o.Timed }

func (o Overpass) String() string {
	var words []string
	for word, given := range map[string]bool{"day": o.Day, "night": o.Night, "nadir": o.Nadir, fmt.Sprintf("%02d:%02d", o.Minute/60, o.Minute%60): o.Timed} {
		if given {
			words = append(words, word)
		}
	}
	slices.Sort(words)
	return strings.Join(words, ",")
}

var viewAngles = []string{"Sensor_Zenith", "SensorZenith", "sensor_zenith_angle", "satellite_zenith_angle", "senz", "View_angle"}

// CheckOverpass reports what keeps the image's pixels from being judged.
func (m *Image) CheckOverpass(o Overpass) error {
	if o == (Overpass{}) {
		return nil
	}
	source, err := m.Source()
	if err != nil {
		return err
	} else if _, isSwath := source.(*sinusoidal.Swath); !isSwath {
		return fmt.Errorf("%s is a grid, and only swaths have overpasses to choose from", m.variable.Name)
	} else if m.file.start.IsZero() {
		return errors.New("neither its name nor time_coverage_start gives the time of day, which the choice of overpass needs")
	} else if o.Nadir {
		_, err = m.viewAngle()
	}
	return err
}

func (m *Image) viewAngle() (Filter, error) {
	i := slices.IndexFunc(viewAngles, m.file.Has)
	if i < 0 {
		return Filter{}, fmt.Errorf("nadir needs the view angle, as one of %s, in the file or its geolocation file", strings.Join(viewAngles, ", "))
	}
	filter := Filter{Variable: Selector(viewAngles[i])}
	return filter, m.Check(filter)
}

// Times gives when each pixel was seen, in whole seconds from 1970. The rows follow each other evenly.
func (m *Image) Times() sinusoidal.Values {
	start, seconds := float64(m.file.start.Unix()), m.file.end.Sub(m.file.start).Seconds()
	return func(pixels []int32, out []float64) {
		for i, p := range pixels {
			if out[i] = math.NaN(); p >= 0 {
				out[i] = math.Round(start + seconds*(float64(int(p)/m.Cols)+0.5)/float64(m.Rows))
			}
		}
	}
}

// Costs ranks the pixels of a swath: by minutes from the wanted time or by degrees from nadir, or all as 0. One that is ruled out has NaN.
func (m *Image) Costs(o Overpass, step Step) (sinusoidal.Values, error) {
	const degree = math.Pi / 180
	source, err := m.Source()
	if err != nil {
		return nil, err
	}
	var angles sinusoidal.Values
	if o.Nadir {
		filter, _ := m.viewAngle() // CheckOverpass has
		t, err := m.tested(filter, step)
		if err != nil {
			return nil, err
		}
		angles = t.values
	}
	swath, times := source.(*sinusoidal.Swath), m.Times()
	declination, ahead := sunOn(m.file.start)
	sinSun, cosSun := math.Sincos(declination)
	var seconds []float64
	return func(pixels []int32, out []float64) {
		seconds = slices.Grow(seconds[:0], len(pixels))[:len(pixels)]
		times(pixels, seconds)
		clear(out)
		if angles != nil {
			angles(pixels, out)
		}
		for i, p := range pixels {
			if out[i] = math.Abs(out[i]); p < 0 {
				out[i] = math.NaN()
			}
			if p < 0 || !o.Day && !o.Night && !o.Timed {
				continue
			}
			lat, lon := swath.PositionOf(p)
			minute := float64(int64(seconds[i])%calendar.SecondsPerDay)/60 + 4*lon
			if o.Timed {
				out[i] = math.Abs(math.Remainder(minute-float64(o.Minute), 24*60))
			}
			sinLat, cosLat := math.Sincos(lat * degree)
			if lit := sinLat*sinSun+cosLat*cosSun*math.Cos((minute+ahead-12*60)/4*degree) > 0; o.Day && !lit || o.Night && lit {
				out[i] = math.NaN()
			}
		}
	}, nil
}

// sunOn gives the sun's declination in radians, and the minutes by which it is ahead of the mean sun, by the
// Astronomical Almanac's formulas of low precision (0.01 degrees).
func sunOn(t time.Time) (declination, ahead float64) {
	const degree, j2000 = math.Pi / 180, 946728000
	days := float64(t.Unix()-j2000) / calendar.SecondsPerDay
	mean, anomaly := 280.460+0.9856474*days, (357.528+0.9856003*days)*degree
	sin, cos := math.Sincos((mean + 1.915*math.Sin(anomaly) + 0.020*math.Sin(2*anomaly)) * degree)
	sinTilt, cosTilt := math.Sincos(23.437 * degree)
	return math.Asin(sinTilt * sin), 4 * math.Remainder(mean-math.Atan2(cosTilt*sin, cos)/degree, 360)
}

// clockIn reads a date and time in any punctuation, such as 2021-07-04T12:30:01.000Z or 20210704T123001Z. Otherwise it is zero.
func clockIn(text string) time.Time {
	const layout = "20060102150405"
	digits := strings.Map(func(r rune) rune {
		if r < '0' || r > '9' {
			return -1
		}
		return r
	}, text)
	if len(digits) < len(layout)-2 {
		return time.Time{}
	}
	t, _ := time.Parse(layout, (digits + "00")[:len(layout)])
	return t
}
