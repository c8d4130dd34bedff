package page

import (
	"math"
	"strconv"
	"strings"
	"time"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/vg"
)

// An Axis is one direction of a chart. If Min equals Max, it fits the data.
type Axis struct {
	Label    string
	Log      bool
	Dates    bool // its values are days since 1970-01-01
	Whole    bool // it counts, and has no ticks between whole numbers
	Min, Max float64
	Ticks    []float64 // nil means round numbers
}

// fit settles the range for values, with a share of it to spare. Those that the axis cannot show are ignored.
func (a Axis) fit(values []float64, pad float64) Axis {
	if a.Min < a.Max && a.shows(a.Min) && a.shows(a.Max) {
		return a
	}
	a.Min, a.Max = math.Inf(1), math.Inf(-1)
	for _, v := range values {
		if a.shows(v) {
			a.Min, a.Max = min(a.Min, v), max(a.Max, v)
		}
	}
	a.widen(pad)
	return a
}

// shows leaves out numbers so large that the range would overflow.
func (a Axis) shows(v float64) bool { return math.Abs(v) < 1e150 && (!a.Log || v > 1e-150) }

func (a *Axis) widen(pad float64) {
	const resolution = 1e-9 // values that are closer count as equal
	if a.Min > a.Max {
		a.Min, a.Max = 1, 1
	}
	switch {
	case a.Dates:
		a.Min, a.Max = a.Min-0.5, a.Max+0.5
	case a.Log && a.Max-a.Min <= resolution*a.Max:
		a.Min, a.Max = a.Min/2, a.Max*2
	case a.Log:
		factor := math.Pow(a.Max/a.Min, pad)
		a.Min, a.Max = a.Min/factor, a.Max*factor
	case a.Min == 0 && a.Max == 0:
		a.Max = 1
	case a.Max-a.Min <= resolution*math.Abs(a.Max):
		a.Min, a.Max = a.Min-math.Abs(a.Min)/10, a.Max+math.Abs(a.Max)/10
	default:
		margin := (a.Max - a.Min) * pad
		a.Max += margin
		if a.Min != 0 {
			a.Min -= margin
		}
	}
}

func isFinite(v float64) bool { return !math.IsNaN(v) && !math.IsInf(v, 0) }

// clamp puts values beyond the range on its edge.
func (a Axis) clamp(v float64) float64 { return min(max(v, a.Min), a.Max) }

// apply sets up the library's axis, with room for about so many labels.
func (a Axis) apply(to *plot.Axis, labels int) {
	to.Min, to.Max, to.Padding = a.Min, a.Max, 0
	to.Label.TextStyle.Font, to.Label.Padding = labelFont, 4
	to.Tick.Label.Font, to.Tick.Length = labelFont, 6
	to.Width, to.Tick.Width = hairline, hairline
	to.Tick.Marker = plot.ConstantTicks(a.ticks(labels))
	if a.Log {
		to.Scale = plot.LogScale{}
	}
}

const hairline vg.Length = 0.8

// ticks lie within the range. Those without a label are minor.
func (a Axis) ticks(labels int) (ticks []plot.Tick) {
	var all []plot.Tick
	switch {
	case a.Ticks != nil:
		for _, v := range a.Ticks {
			all = append(all, plot.Tick{Value: v, Label: a.tickLabel(v)})
		}
	case a.Dates:
		all = a.dateTicks(max(2, labels*2/3))
	case a.Log && a.Max >= 20*a.Min:
		all = a.decadeTicks(labels)
	default:
		all = a.roundTicks(labels)
	}
	slack := (a.Max - a.Min) / 1e9
	for _, tick := range all {
		if a.shows(tick.Value) && tick.Value >= a.Min-slack && tick.Value <= a.Max+slack && (!a.Log || tick.Value >= a.Min*0.999) {
			ticks = append(ticks, plot.Tick{Value: a.clamp(tick.Value), Label: tick.Label})
		}
	}
	return ticks
}

// roundTicks label multiples of 1, 2 or 5 times a power of ten.
func (a Axis) roundTicks(labels int) (ticks []plot.Tick) {
	rough := (a.Max - a.Min) / float64(labels)
	if a.Whole {
		rough = max(rough, 1)
	}
	decade := math.Pow(10, math.Floor(math.Log10(rough)))
	step, parts := 10*decade, 5
	for _, choice := range [][2]int{{5, 5}, {2, 4}, {1, 5}} {
		if size := float64(choice[0]) * decade; size >= rough {
			step, parts = size, choice[1]
		}
	}
	if a.Whole && step < 5 {
		parts = 1
	}
	first := math.Floor(a.Min / step)
	for i := range (labels + 2) * parts {
		tick := plot.Tick{Value: (first + float64(i)/float64(parts)) * step}
		if i%parts == 0 {
			tick.Label = a.tickLabel(tick.Value)
		}
		ticks = append(ticks, tick)
	}
	return ticks
}

func (a Axis) decadeTicks(labels int) (ticks []plot.Tick) {
	first, last := int(math.Floor(math.Log10(a.Min))), int(math.Log10(a.Max))
	every := (last-first)/(labels+1) + 1
	for power := first; power <= last; power++ {
		tick := plot.Tick{Value: math.Pow10(power)}
		if power%every == 0 {
			tick.Label = a.tickLabel(tick.Value)
		}
		ticks = append(ticks, tick)
		for factor := 2.0; factor < 10 && every == 1; factor++ {
			ticks = append(ticks, plot.Tick{Value: factor * tick.Value})
		}
	}
	return ticks
}

// dateTicks label days, or the starts of months or years.
func (a Axis) dateTicks(labels int) (ticks []plot.Tick) {
	rough := (a.Max - a.Min) / float64(labels)
	if rough <= 20 {
		for day := math.Ceil(a.Min); day <= a.Max; day++ {
			tick := plot.Tick{Value: day}
			if len(ticks)%int(math.Ceil(rough)) == 0 {
				tick.Label = a.text(day)
			}
			ticks = append(ticks, tick)
		}
		return ticks
	}
	months, layout := 12*int(math.Ceil(rough/365)), "2006"
	for _, fewer := range []int{6, 3, 2, 1} {
		if float64(31*fewer) >= rough {
			months, layout = fewer, "2006-01"
		}
	}
	for t := time.Date(dateOf(a.Min).Year(), 1, 1, 0, 0, 0, 0, time.UTC); !t.After(dateOf(a.Max)); t = t.AddDate(0, months, 0) {
		ticks = append(ticks, plot.Tick{Value: float64(t.Unix() / secondsPerDay), Label: t.Format(layout)})
	}
	return ticks
}

const secondsPerDay = 86400

func dateOf(day float64) time.Time { return time.Unix(int64(day*secondsPerDay), 0).UTC() }

// text is a value as a table of numbers has it.
func (a Axis) text(v float64) string {
	if a.Dates {
		return dateOf(v).Format(time.DateOnly)
	}
	return cell(v)
}

func cell(v float64) string {
	if math.IsNaN(v) {
		return ""
	}
	if v != math.Trunc(v) && float64(float32(v)) == v { // the digits past single precision would be noise
		return strconv.FormatFloat(v, 'g', -1, 32)
	}
	return strconv.FormatFloat(v, 'g', 10, 64)
}

var plainExponent = strings.NewReplacer("e+0", "e", "e+", "e", "e-0", "e-")

// tickLabel gives all of an axis's labels an exponent, or none.
func (a Axis) tickLabel(v float64) string {
	switch size := max(-a.Min, a.Max); {
	case v == 0:
		return "0" // never "-0"
	case size >= 1e6 || size < 1e-3 || a.Log && a.Min < 1e-4:
		rounded, _ := strconv.ParseFloat(cell(v), 64)
		return plainExponent.Replace(strconv.FormatFloat(rounded, 'e', -1, 64))
	}
	return plainExponent.Replace(cell(v))
}
