package page

import (
	"math"
	"strconv"
)

// An Axis is one direction of a chart. If Min equals Max, it fits the data.
type Axis struct {
	Label    string
	Log      bool
	Min, Max float64
	Ticks    []float64 // nil means round numbers
}

// scale maps an axis's values onto the picture.
type scale struct {
	Axis
	from, to float64 // where Min and Max are drawn
}

// fit settles the range for values. Those that the axis cannot show are ignored.
func (a Axis) fit(values []float64, pad, from, to float64) scale {
	if a.Min == a.Max {
		a.Min, a.Max = math.Inf(1), math.Inf(-1)
		for _, v := range values {
			if isFinite(v) && (!a.Log || v > 0) {
				a.Min, a.Max = min(a.Min, v), max(a.Max, v)
			}
		}
		a.widen(pad)
	}
	return scale{a, from, to}
}

func (a *Axis) widen(pad float64) {
	if a.Min > a.Max {
		a.Min, a.Max = 1, 1
	}
	switch {
	case a.Log && a.Min == a.Max:
		a.Min, a.Max = a.Min/2, a.Max*2
	case a.Log:
		factor := math.Pow(a.Max/a.Min, pad)
		a.Min, a.Max = a.Min/factor, a.Max*factor
	case a.Min == a.Max:
		a.Max += max(1, math.Abs(a.Max))
	default:
		margin := (a.Max - a.Min) * pad
		a.Max += margin
		if a.Min != 0 {
			a.Min -= margin
		}
	}
}

func isFinite(v float64) bool { return !math.IsNaN(v) && !math.IsInf(v, 0) }

// at is where v is drawn. Values beyond the range lie on its edge.
func (s scale) at(v float64) float64 {
	v = min(max(v, s.Min), s.Max)
	share := (v - s.Min) / (s.Max - s.Min)
	if s.Log {
		share = math.Log(v/s.Min) / math.Log(s.Max/s.Min)
	}
	return s.from + share*(s.to-s.from)
}

func (s scale) ticks() []float64 {
	if s.Ticks != nil {
		return s.Ticks
	}
	const most = 8
	var ticks []float64
	if decades := math.Log10(s.Max / s.Min); s.Log && decades >= 2 {
		for power := math.Ceil(math.Log10(s.Min)); power <= math.Log10(s.Max) && len(ticks) <= most; power += math.Ceil(decades / most) {
			ticks = append(ticks, math.Pow(10, power))
		}
		return ticks
	}
	rough := (s.Max - s.Min) / most
	decade := math.Pow(10, math.Floor(math.Log10(rough)))
	step := 10 * decade
	for _, factor := range []float64{5, 2, 1} {
		if factor*decade >= rough {
			step = factor * decade
		}
	}
	for i := math.Ceil(s.Min / step); i*step <= s.Max+step/1e6 && len(ticks) <= most; i++ {
		ticks = append(ticks, i*step)
	}
	return ticks
}

func tickLabel(v float64) string {
	if v == 0 {
		return "0" // never "-0"
	}
	return strconv.FormatFloat(v, 'g', 6, 64)
}

func (b *builder) xAxis(x scale, top, bottom float64) {
	for _, tick := range x.ticks() {
		b.printf(`<path class="rule" d="M%.1f %.1fV%.1f"/><text x="%.1[1]f" y="%.1[4]f" text-anchor="middle">%s</text>`,
			x.at(tick), top, bottom, bottom+16, tickLabel(tick))
	}
	b.printf(`<text x="%.1f" y="%.1f" text-anchor="middle">%s</text>`, (x.from+x.to)/2, bottom+34, x.Label)
}

func (b *builder) yAxis(y scale, left, right float64) {
	for _, tick := range y.ticks() {
		b.printf(`<path class="rule" d="M%.1f %.1fH%.1f"/><text x="%.1f" y="%.1f" text-anchor="end">%s</text>`,
			left, y.at(tick), right, left-6, y.at(tick)+4, tickLabel(tick))
	}
	b.printf(`<text transform="translate(12 %.1f) rotate(-90)" text-anchor="middle">%s</text>`, (y.from+y.to)/2, y.Label)
}
