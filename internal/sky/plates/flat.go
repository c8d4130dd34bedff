package plates

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
)

const (
	// minFlatFields is how many different fields a flat needs: with fewer, no vote can tell a galaxy
	// from the optics.
	minFlatFields = 3
	// maxFlatPlates bounds the memory of one flat; more would not improve it.
	maxFlatPlates = 2000
	// A flat's values are kept within these bounds, whatever a plate's rim holds.
	minFlat, maxFlat = 0.2, 5
)

// A flat is the share of the light that reaches each part of a group's plates.
type flat struct {
	Light  grid    // empty if the group has no flat
	Plates int     // how many were combined
	Error  float32 // typical
	Note   string  // why there is no flat
}

// flatDonors picks the plates that can make a group's flat, or says why there are too few.
func flatDonors(group []*plate) (donors []*plate, note string) {
	donors = slices.DeleteFunc(slices.Clone(group), func(p *plate) bool { return !(p.Sky > p.Noise) })
	var fields []*plate
	for _, p := range donors {
		repeats := func(other *plate) bool { return p.Centre.Angle(other.Centre) < p.side()/4 }
		if len(fields) < minFlatFields && !slices.ContainsFunc(fields, repeats) {
			fields = append(fields, p)
		}
	}
	switch {
	case len(donors) < minFlatFields && len(group) >= minFlatFields:
		return nil, "the sky has been subtracted from its plates"
	case len(fields) < minFlatFields:
		return nil, fmt.Sprintf("too small for a flat, which needs plates of %d different fields", minFlatFields)
	}
	picked := make([]*plate, min(len(donors), maxFlatPlates))
	for i := range picked {
		picked[i] = donors[i*len(donors)/len(picked)]
	}
	return inDarkestSky(picked), ""
}

// inDarkestSky keeps the darkest part of a large group. Elsewhere the Milky Way slopes across the plates, and
// its mean slope would pass for a tilt of the flat. One plate's level is mostly its gain and its
// night's glow, so the sky is judged by those around it.
func inDarkestSky(plates []*plate) []*plate {
	const keepAll, reach = 50, 1.75 // plates, and their sides
	levels, around := each(plates, func(p *plate) float64 { return math.Log(float64(p.Sky)) }), map[*plate]float64{}
	for _, p := range plates {
		nearby, sum, count := math.Cos(min(reach*p.side(), math.Pi)), 0.0, 0.0
		for i, other := range plates {
			if other == p || p.Centre.Dot(other.Centre) >= nearby {
				sum, count = sum+levels[i], count+1
			}
		}
		around[p] = sum / count
	}
	slices.SortStableFunc(plates, func(a, b *plate) int { return cmp.Compare(around[a], around[b]) })
	return plates[:max(len(plates)*3/10, min(len(plates), keepAll))]
}

// combine makes a flat as the Terapixel project did: each plate is divided by the median of its
// centre, the plates are averaged cell by cell, and the maximum of the centre is scaled to 1.
// Here the average is robust, and is smoothed as far as its noise calls for.
func combine(backgrounds []grid, skies []float32) flat {
	side := slices.MaxFunc(backgrounds, func(a, b grid) int { return a.Side - b.Side }).Side
	maps := make([]grid, len(backgrounds))
	for i, background := range backgrounds {
		maps[i] = grid{side, each(background.resized(side).Cells, func(v float32) float32 { return v / skies[i] })}
	}
	maps = plainest(maps)
	f := flat{Plates: len(maps)}
	f.Light, f.Error = smoothedMean(maps)
	top := slices.Max(f.Light.centre())
	for i, v := range f.Light.Cells {
		f.Light.Cells[i] = min(max(v/top, minFlat), maxFlat)
	}
	ones := grid{side, slices.Repeat([]float32{median(slices.Clone(f.Light.Cells))}, side*side)}
	if !(top > 0 && typicalDifference(f.Light, ones) > 2*f.Error) {
		return flat{Note: "its plates show no vignetting that can be told from the sky's own structure"}
	}
	return f
}

// smoothedMean smooths the maps' average as far as best predicts maps that were held out of it.
// How much holding them out moves the result gives its typical error, by the jackknife.
func smoothedMean(maps []grid) (mean grid, typicalError float32) {
	const few, mostFolds = 40, 8 // few maps may fix no more than how the light falls with the radius
	side, folds := maps[0].Side, min(len(maps), mostFolds)
	smoothers := each([]int{0, side / 16, side / 8, side / 4, side/2 - 1}, func(radius int) func(grid) grid { return localCubic(side, radius) })
	whole := midMean(maps)
	if len(maps) <= few {
		// Neighbouring plates share the sky's slope, so holding some out cannot expose it. Optics are not so lopsided.
		const lopsided = 0.01
		if typicalDifference(whole.offAxis(), whole.centred()) > lopsided {
			smoothers = nil
		} else {
			smoothers = append(smoothers, grid.offAxis)
		}
		smoothers = append(smoothers, grid.centred)
	}
	misfits, partial := make([]float64, len(smoothers)), make([]grid, folds)
	for fold := range folds {
		var kept, heldOut []grid
		for i, m := range maps {
			if i%folds == fold {
				heldOut = append(heldOut, m)
			} else {
				kept = append(kept, m)
			}
		}
		partial[fold] = midMean(kept)
		target := midMean(heldOut)
		for i, smooth := range smoothers {
			misfits[i] += smooth(partial[fold]).distance(target)
		}
	}
	smooth, variance := smoothers[floats.MinIdx(misfits)], 0.0
	mean = smooth(whole)
	for _, part := range partial {
		variance += math.Pow(float64(typicalDifference(smooth(part), mean)), 2) * float64(folds-1) / float64(folds)
	}
	return mean, float32(math.Sqrt(variance))
}

// plainest leaves out the maps that are much less like the average than the best are: those of nebulae.
func plainest(maps []grid) []grid {
	const keepAll, tolerated = 8, 2.5
	type ranked struct {
		grid
		misfit float64
	}
	average := midMean(maps)
	order := each(maps, func(m grid) ranked { return ranked{m, m.distance(average)} })
	slices.SortStableFunc(order, func(a, b ranked) int { return cmp.Compare(a.misfit, b.misfit) })
	keep := min(len(order), keepAll)
	for keep < len(order) && order[keep].misfit <= tolerated*order[len(order)/4].misfit {
		keep++
	}
	return each(order[:keep], func(r ranked) grid { return r.grid })
}

// midMean averages the middle half of the maps' values in each cell. A cell with no data is 1.
func midMean(maps []grid) grid {
	mean, column := newGrid(maps[0].Side), make([]float32, len(maps))
	for i := range mean.Cells {
		for k, m := range maps {
			column[k] = m.Cells[i]
		}
		values := numbers(column)
		if len(values) == 0 {
			mean.Cells[i] = 1
			continue
		}
		slices.Sort(values)
		trim, sum := (len(values)+1)/4, 0.0
		for _, v := range values[trim : len(values)-trim] {
			sum += float64(v)
		}
		mean.Cells[i] = float32(sum / float64(len(values)-2*trim))
	}
	return mean
}

// typicalDifference is the standard deviation of normal errors with the same median size.
func typicalDifference(a, b grid) float32 {
	differences := make([]float32, len(a.Cells))
	for i := range differences {
		differences[i] = abs(a.Cells[i] - b.Cells[i])
	}
	return median(differences) / 0.6745
}

// inverse is what undoes the flat, by multiplication.
func (f flat) inverse() grid {
	if f.Light.Side == 0 {
		return grid{2, []float32{1, 1, 1, 1}}
	}
	return grid{f.Light.Side, each(f.Light.Cells, func(v float32) float32 { return 1 / v })}
}
