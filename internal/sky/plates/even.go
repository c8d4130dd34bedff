package plates

import (
	"math"
	"slices"
)

// A tone is how a plate is brought into line with the others, after its flat:
//
//	v = Gain*pixel + Offset
//	v = min(v + Bend*max(v-Knee, 0), White)
type tone struct {
	Gain, Offset      float32
	Knee, Bend, White float32
	// Damping is the share that is removed of a pixel's difference from its four neighbours, where that
	// difference is clipped to Grain, so that stars keep their shape. Grain is in the plate's own units.
	Damping, Grain float32
}

var infinity = float32(math.Inf(1))

func plainTone() tone { return tone{Gain: 1, White: infinity} }

// setTones sets every plate's tone. Plates of a band are matched where they overlap. Each connected
// patch of green or blue is then scaled so that its typical star is as bright as in the field's
// first band, and every patch is shifted so that the dark sky is one neutral grey.
func setTones(plates []*plate, links []link) {
	var same, across []link
	for _, l := range links {
		if plates[l.A].Band == plates[l.B].Band {
			same = append(same, l)
		} else {
			across = append(across, l)
		}
	}
	setGains(plates, same, across)
	setOffsets(plates, same)
	for b := range bands {
		dampNoise(ofBand(plates, b))
	}
	matchSaturation(plates)
}

// darkSky is the plate's low background after its flat.
func (p *plate) darkSky() float32 { return p.Dark * p.group.inverse.at(p.DarkAt[0], p.DarkAt[1]) }

func ofBand(plates []*plate, b band) []*plate {
	return slices.DeleteFunc(slices.Clone(plates), func(p *plate) bool { return p.Band != b })
}

// gainPriorWeight is one over the variance of a gain's logarithm before any overlap is seen.
const gainPriorWeight = 1 / (0.25 * 0.25)

func setGains(plates []*plate, same, across []link) {
	// Where overlaps say little, a plate gets the gain that gives it the typical noise.
	prior := make([]float64, len(plates))
	for b := range bands {
		members := ofBand(plates, b)
		typical := median(each(members, func(p *plate) float32 { return p.Noise }))
		for _, p := range members {
			if typical > 0 && p.Noise > 0 {
				prior[p.index] = math.Log(float64(typical / p.Noise))
			}
		}
	}
	logGains := fitDifferences(prior, gainPriorWeight, each(same, func(l link) difference {
		return difference{l.A, l.B, -l.LogRatio, l.Weight}
	}))

	for _, patch := range patches(plates, same) {
		inPatch := map[int]bool{}
		for _, p := range patch {
			inPatch[p.index] = true
		}
		var shifts []float32
		for _, l := range across {
			if l.Weight > 0 && inPatch[l.B] {
				shifts = append(shifts, float32(logGains[l.A]+l.LogRatio-logGains[l.B]))
			}
		}
		var shift float64
		if len(shifts) > 0 {
			shift = float64(median(shifts))
		} else {
			shift = shiftByContrast(plates, patch, across, logGains)
		}
		for _, p := range patch {
			logGains[p.index] += shift
			p.Gain = float32(math.Exp(logGains[p.index]))
		}
	}
}

// shiftByContrast serves a patch that shares no stars with its partners, as dust shares none with starlight.
// It gives the patch their contrast, so that its colour shows whatever its unit. Plates that are already
// alike keep their scales.
func shiftByContrast(plates, patch []*plate, across []link, logGains []float64) float64 {
	const alike = 2
	var shifts []float32
	for _, p := range patch {
		if len(p.partners) == 0 || p.partners[0].Band > p.Band {
			continue
		}
		base := p.partners[0]
		ratio := float64(base.Noise / p.Noise)
		if i := slices.IndexFunc(across, func(l link) bool { return plates[l.A] == base && plates[l.B] == p }); i >= 0 {
			ratio = across[i].Spread[0] / across[i].Spread[1]
		}
		if ratio > 0 && !math.IsInf(ratio, 1) {
			shifts = append(shifts, float32(logGains[base.index]+math.Log(ratio)-logGains[p.index]))
		}
	}
	if len(shifts) == 0 || abs(median(shifts)) < float32(math.Log(alike)) {
		return 0
	}
	return float64(median(shifts))
}

func setOffsets(plates []*plate, same []link) {
	const darkShare, slack = 0.25, 1e-3
	offsets := fitDifferences(make([]float64, len(plates)), slack, each(same, func(l link) difference {
		return difference{l.A, l.B, float64(plates[l.B].Gain)*l.Sky[1] - float64(plates[l.A].Gain)*l.Sky[0], float64(l.Probes)}
	}))
	dark := func(some []*plate) float32 {
		return quantile(each(some, func(p *plate) float32 { return p.Gain*p.darkSky() + float32(offsets[p.index]) }), darkShare)
	}
	all := patches(plates, same)
	target := dark(ofBand(plates, all[0][0].Band))
	for _, patch := range all {
		shift := target - dark(patch)
		for _, p := range patch {
			p.Offset = float32(offsets[p.index]) + shift
		}
	}
}

// dampNoise takes the plates that are much noisier than the typical one down to its noise.
func dampNoise(plates []*plate) {
	const tolerated, strongest = 1.2, 0.5
	typical := median(each(plates, func(p *plate) float32 { return p.Gain * p.Noise }))
	for _, p := range plates {
		if noise := p.Gain * p.Noise; typical > 0 && noise > tolerated*typical {
			// Damping by k leaves (1-k)^2 + k^2/4 of the variance.
			left := max(float64(typical/noise), strongest)
			p.Damping, p.Grain = float32((1-math.Sqrt(1-1.25*(1-left*left)))/1.25), 3*p.Noise
		}
	}
}

// matchSaturation bends each plate's highlights so that saturated stars are the same white on all,
// and so are not tinted. It does nothing unless saturation is common.
func matchSaturation(plates []*plate) {
	const kneeAt, steepest = 0.7, 3
	saturated := saturatedPlates(plates)
	if saturated == nil {
		return
	}
	corrected := func(p *plate, value float32) float32 { return p.Gain*value + p.Offset }
	white := quantile(each(saturated, func(p *plate) float32 { return corrected(p, p.Saturation) }), 0.49)
	sky := median(each(plates, func(p *plate) float32 { return corrected(p, p.darkSky()) }))
	if white <= sky {
		return
	}
	knee := lerp(sky, white, kneeAt)
	for _, p := range plates {
		p.Knee, p.White = knee, white
		if p.Saturation != 0 {
			p.Bend = (white-knee)/max(corrected(p, p.Saturation)-knee, (white-knee)/steepest) - 1
		}
	}
}

// saturatedPlates are those with saturated stars, or nil if they are under a quarter of all.
func saturatedPlates(plates []*plate) []*plate {
	saturated := slices.DeleteFunc(slices.Clone(plates), func(p *plate) bool { return p.Saturation == 0 })
	if 4*len(saturated) < len(plates) {
		return nil
	}
	return saturated
}

// patches are the sets of plates that links connect, in order of band.
func patches(plates []*plate, links []link) [][]*plate {
	neighbours := make([][]int, len(plates))
	for _, l := range links {
		neighbours[l.A], neighbours[l.B] = append(neighbours[l.A], l.B), append(neighbours[l.B], l.A)
	}
	var all [][]*plate
	seen := make([]bool, len(plates))
	for _, first := range plates {
		if seen[first.index] {
			continue
		}
		seen[first.index] = true
		patch := []*plate{first}
		for i := 0; i < len(patch); i++ {
			for _, next := range neighbours[patch[i].index] {
				if !seen[next] {
					seen[next], patch = true, append(patch, plates[next])
				}
			}
		}
		all = append(all, patch)
	}
	slices.SortStableFunc(all, func(a, b []*plate) int { return int(a[0].Band - b[0].Band) })
	return all
}

// A difference asks that x[a] - x[b] be value.
type difference struct {
	a, b          int
	value, weight float64
}

// fitDifferences is the least-squares x that also stays near prior, by conjugate gradients.
func fitDifferences(prior []float64, priorWeight float64, differences []difference) []float64 {
	n := len(prior)
	x, residual, product := slices.Clone(prior), make([]float64, n), make([]float64, n)
	for _, d := range differences {
		pull := d.weight * (d.value - x[d.a] + x[d.b])
		residual[d.a], residual[d.b] = residual[d.a]+pull, residual[d.b]-pull
	}
	direction, size := slices.Clone(residual), dot(residual, residual)
	for enough, step := 1e-18*size, 0; size > enough && step < 10_000; step++ {
		clear(product)
		addScaled(product, priorWeight, direction)
		for _, d := range differences {
			pull := d.weight * (direction[d.a] - direction[d.b])
			product[d.a], product[d.b] = product[d.a]+pull, product[d.b]-pull
		}
		length := size / dot(direction, product)
		addScaled(x, length, direction)
		addScaled(residual, -length, product)
		before := size
		size = dot(residual, residual)
		for i, r := range residual {
			direction[i] = r + size/before*direction[i]
		}
	}
	return x
}
