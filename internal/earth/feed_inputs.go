package earth

import (
	"slices"

	"github.com/terasweep/terasweep/internal/earth/calendar"
	"github.com/terasweep/terasweep/internal/earth/derive"
	"github.com/terasweep/terasweep/internal/earth/et"
	"github.com/terasweep/terasweep/internal/earth/granule"
	"github.com/terasweep/terasweep/internal/earth/regrid"
)

// supplyInputs gives the models what they need of variables with several steps a day: tmax is the highest step,
// radiation the sum of its amounts, and wind the mean speed, which is more than that of the mean components.
// It adds those variables to the tiles, and points the inputs at them.
func (f *feed) supplyInputs(sources []*source) {
	inputs := &f.job.Derive.Sources
	for k := range min(len(inputs[et.WindU]), len(inputs[et.WindV])) {
		u, v := &inputs[et.WindU][k], &inputs[et.WindV][k]
		east, _, eastVaries := f.subDaily(sources, *u)
		north, _, northVaries := f.subDaily(sources, *v)
		if eastVaries && northVaries {
			east.With, east.Daily, east.DailyGiven = north.Variable, granule.Mean, false
			*u = derive.Source{Product: f.Name, Variable: f.supply(east, "speed"), Speed: true}
			*v = *u
		}
	}
	for input, list := range inputs {
		for k, s := range list {
			v, found, varies := f.subDaily(sources, s)
			if !varies {
				continue
			}
			needed, chosen := statisticFor(et.Input(input), found.Units), v.DailyGiven
			if needed == "" || needed == found.Daily || chosen && (needed == granule.Max || needed == granule.Min) {
				continue
			}
			v.Daily, v.DailyGiven = needed, true
			list[k].Variable = f.supply(v, string(needed))
		}
	}
}

// statisticFor is what an input must be of a day's steps, or "" if any will do.
func statisticFor(input et.Input, units string) granule.Daily {
	switch input {
	case et.TMax, et.HumidityMax:
		return granule.Max
	case et.TMin, et.HumidityMin:
		return granule.Min
	case et.Shortwave, et.NetRadiation, et.Sunshine:
		if et.IsFlux(units) {
			return granule.Mean
		}
		return granule.Sum
	}
	return ""
}

// subDaily finds a source's variable, and whether it is this product's and has several steps on some day.
func (f *feed) subDaily(sources []*source, s derive.Source) (v regrid.Variable, found regrid.Finding, varies bool) {
	i := slices.Index(f.Names(), s.Variable)
	if s.Product != f.Name || i < 0 {
		return v, found, false
	}
	found, _ = finding(sources, i) // vet reports a variable that no file has
	firsts := map[calendar.Day]calendar.Instant{}
	for _, s := range sources {
		if its := s.survey.Findings[i]; its.Timed {
			other, seen := firsts[its.Start.Day()]
			varies = varies || its.SubDaily || seen && other != its.Start
			firsts[its.Start.Day()] = its.Start
		}
	}
	return f.Variables[i], found, varies
}

// supply adds a variable to the tiles, and returns its name.
func (f *feed) supply(v regrid.Variable, suffix string) string {
	v.As = v.Name() + "_" + suffix
	for slices.Contains(f.tiles.Names(), v.As) {
		v.As += "_"
	}
	f.tiles.Variables = append(slices.Clone(f.tiles.Variables), v)
	return v.As
}
