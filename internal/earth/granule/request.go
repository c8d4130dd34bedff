package granule

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
)

// A Selector names a variable, or with "NAME[2]" one layer of it, counted from 0.
type Selector string

// Split gives the variable's name, and the layer or -1.
func (s Selector) Split() (name string, layer int) {
	text := strings.TrimSpace(string(s))
	if open := strings.LastIndexByte(text, '['); open > 0 && strings.HasSuffix(text, "]") {
		if n, err := strconv.Atoi(text[open+1 : len(text)-1]); err == nil && n >= 0 {
			return text[:open], n
		}
	}
	return text, -1
}

// Name is the variable's name without the layer.
func (s Selector) Name() string { name, _ := s.Split(); return name }

// OutputName is the name that the selection has in a tile.
func (s Selector) OutputName() string {
	name, layer := s.Split()
	if name = safeName(baseName(name)); layer >= 0 {
		return fmt.Sprint(name, "_", layer)
	}
	return name
}

// A Daily statistic makes one value of the time steps in a day.
type Daily string

// The statistics.
const (
	Mean Daily = "mean"
	Min  Daily = "min"
	Max  Daily = "max"
	Sum  Daily = "sum"
)

// Dailies lists those that a user may ask for.
var Dailies = []Daily{Mean, Min, Max, Sum}

// Combine joins a statistic of some steps with that of more.
func (d Daily) Combine(a, aSteps, b, bSteps float64) float64 {
	switch d {
	case Min:
		return min(a, b)
	case Max:
		return max(a, b)
	case Sum:
		return a + b
	}
	return (a*aSteps + b*bSteps) / (aSteps + bSteps)
}

// A Request says what to read.
type Request struct {
	Variable   Selector
	Unpack     Rule     `json:",omitempty"`
	Daily      Daily    `json:",omitempty"`
	DailyGiven bool     `json:",omitempty"` // the user chose Daily; otherwise see [Image.Daily]
	With       Selector `json:",omitempty"` // the other component of a vector, whose speed is wanted
	Keep       []Filter `json:",omitempty"` // a pixel that fails any of them is a gap
}

// A Filter tests another variable at each pixel.
type Filter struct {
	Variable       Selector
	FirstBit, Bits int // if Bits is 0, the physical value is tested
	Relation       string
	Values         []float64
}

var filterPattern = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?i)^\s*(\S.*?)(?:\s+bits?\s+(\d\d?)(?:\s*-\s*(\d\d?))?)?\s*(==?|!=|<=?|>=?)([^=<>]+)$`)
})

// ParseFilter reads a test such as "QC_Day bits 0-1 = 0,1" or "Sensor_Zenith < 40".
func ParseFilter(text string) (Filter, error) {
	m := filterPattern().FindStringSubmatch(text)
	if m == nil {
		return Filter{}, fmt.Errorf(`%q is not a test such as "QC_Day bits 0-1 = 0,1" or "Sensor_Zenith < 40"`, text)
	}
	f := Filter{Variable: Selector(m[1]), Relation: strings.Replace(m[4], "==", "=", 1)}
	if m[2] != "" {
		first, _ := strconv.Atoi(m[2])
		last, err := strconv.Atoi(m[3])
		if err != nil {
			last = first
		}
		f.FirstBit, f.Bits = min(first, last), max(first, last)-min(first, last)+1
	}
	for word := range strings.SplitSeq(m[5], ",") {
		v, err := strconv.ParseFloat(strings.TrimSpace(word), 64)
		if err != nil || v-v != 0 {
			return f, fmt.Errorf("%q: %q is not a number", text, strings.TrimSpace(word))
		}
		if f.Bits > 0 && v >= float64(int64(1)<<min(f.Bits, 40)) && f.takesList() {
			return f, fmt.Errorf("%q: %g does not fit in %d bits; write values in decimal", text, v, f.Bits)
		}
		f.Values = append(f.Values, v)
	}
	if len(f.Values) > 1 && !f.takesList() {
		return f, errors.New(strconv.Quote(text) + ": only = and != take a list; write decimals with a point")
	}
	return f, nil
}

func (f *Filter) takesList() bool { return f.Relation == "=" || f.Relation == "!=" }

// passes is false for NaN.
func (f *Filter) passes(v float64) bool {
	if v != v {
		return false
	}
	if f.Bits > 0 {
		v = float64(int64(v) >> f.FirstBit & (1<<f.Bits - 1))
	}
	switch limit := f.Values[0]; f.Relation {
	case "<":
		return v < limit
	case "<=":
		return v <= limit
	case ">":
		return v > limit
	case ">=":
		return v >= limit
	}
	return slices.Contains(f.Values, v) == (f.Relation == "=")
}
