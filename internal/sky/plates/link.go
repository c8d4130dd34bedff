package plates

import (
	"cmp"
	"math"
	"slices"
)

// A link is what two plates' shared probes say about them, after their flats.
type link struct {
	A, B     int        // indexes of plates
	LogRatio float64    // of A's contrast to B's
	Weight   float64    // one over the variance of LogRatio; 0 if the overlap shows only noise
	Sky      [2]float64 // the same patch of background on each
	Probes   int
	At       [2][2]float64 // the probes' mean X and Y on each, from 0 to 1
	// Spread is the range of each plate's light there, less the extremes.
	Spread [2]float64
}

// A sample is one probe on two plates.
type sample struct {
	x, y     float64 // on the first plate, from 0 to 1
	light    [2]float64
	contrast [2]float64 // light less the plane that best fits it
}

const (
	minSharedProbes = 8
	linkVersion     = 3 // changes with what a link holds
)

// A flattening is what it takes to make a plate's probes comparable.
type flattening struct {
	Limit         float32 // the brightest peak that cannot be saturated
	Width, Height int
	Flat          int
}

func (p *plate) flattening(flat int) flattening {
	limit := p.Dark + 0.8*(p.Top-p.Dark)
	if !(p.Top-p.Dark > 30*p.Noise) {
		limit = p.Top // nothing on the plate is bright
	}
	return flattening{limit, p.Width, p.Height, flat}
}

// apply divides the probes by the plate's flat, and drops those that may be saturated.
func (f flattening) apply(probes []probe, inverse grid) []probe {
	probes = slices.DeleteFunc(probes, func(q probe) bool { return q.Peak > f.Limit })
	for i := range probes {
		q := &probes[i]
		q.X, q.Y = (q.X+0.5)/float32(f.Width), (q.Y+0.5)/float32(f.Height)
		q.Light *= inverse.at(q.X, q.Y)
	}
	return probes
}

// compare links two plates by their flattened probes, if they share enough.
func compare(a, b []probe) (link, bool) {
	var samples []sample
	var sums [2][2]float64
	for len(a) > 0 && len(b) > 0 {
		switch {
		case a[0].ID < b[0].ID:
			a = a[1:]
		case a[0].ID > b[0].ID:
			b = b[1:]
		default:
			samples = append(samples, sample{x: float64(a[0].X), y: float64(a[0].Y), light: [2]float64{float64(a[0].Light), float64(b[0].Light)}})
			for side, q := range [2]probe{a[0], b[0]} {
				sums[side][0] += float64(q.X)
				sums[side][1] += float64(q.Y)
			}
			a, b = a[1:], b[1:]
		}
	}
	if len(samples) < minSharedProbes {
		return link{}, false
	}
	l := link{Probes: len(samples), Sky: commonSky(samples)}
	for side := range l.Spread {
		l.At[side] = [2]float64{sums[side][0] / float64(l.Probes), sums[side][1] / float64(l.Probes)}
		light := each(samples, func(s sample) float32 { return float32(s.light[side]) })
		l.Spread[side] = float64(quantile(light, 0.95) - quantile(light, 0.05))
	}

	// Each night's sky glow has its own level and slope, so only what stands out from a plane is
	// compared. Gross outliers go first, or they would tilt the plane.
	for i, s := range samples {
		samples[i].contrast = [2]float64{s.light[0] - l.Sky[0], s.light[1] - l.Sky[1]}
	}
	for range 2 {
		ratio := roughRatio(samples)
		if samples = withoutOutliers(samples, ratio); ratio == 0 || len(samples) < minSharedProbes {
			return l, true
		}
		removePlanes(samples)
	}
	var aa, bb, ab float64
	for _, s := range samples {
		aa, bb, ab = aa+s.contrast[0]*s.contrast[0], bb+s.contrast[1]*s.contrast[1], ab+s.contrast[0]*s.contrast[1]
	}
	if correlation := ab / math.Sqrt(aa*bb); correlation > 0.6 {
		// The ratio of the spreads treats both plates alike, which a regression of one on the other would not.
		// Noise pulls it towards the ratio of the noises, by a share that falls as the correlation rises.
		const floor = 0.005
		noise := 1/(correlation*correlation) - 1
		l.LogRatio, l.Weight = math.Log(aa/bb)/2, 1/(noise/float64(len(samples))+0.04*noise*noise+floor*floor)
	}
	return l, true
}

// commonSky averages the darker half of the probes, less the very darkest.
func commonSky(samples []sample) (sky [2]float64) {
	sums := each(samples, func(s sample) float32 { return float32(s.light[0] + s.light[1]) })
	lo, hi := quantile(sums, 0.1), quantile(sums, 0.6)
	count := 0.0
	for _, s := range samples {
		if sum := float32(s.light[0] + s.light[1]); sum >= lo && sum <= hi {
			sky[0], sky[1], count = sky[0]+s.light[0], sky[1]+s.light[1], count+1
		}
	}
	return [2]float64{sky[0] / count, sky[1] / count}
}

// removePlanes sets the contrasts, by Gram-Schmidt against 1, x and y.
func removePlanes(samples []sample) {
	columns := [][]float64{
		each(samples, func(sample) float64 { return 1 }),
		each(samples, func(s sample) float64 { return s.x }),
		each(samples, func(s sample) float64 { return s.y }),
		each(samples, func(s sample) float64 { return s.light[0] }),
		each(samples, func(s sample) float64 { return s.light[1] }),
	}
	for i, axis := range columns[:3] {
		if norm := dot(axis, axis); norm > 1e-12 {
			for _, column := range columns[i+1:] {
				addScaled(column, -dot(column, axis)/norm, axis)
			}
		}
	}
	for i := range samples {
		samples[i].contrast = [2]float64{columns[3][i], columns[4][i]}
	}
}

// roughRatio is the median ratio of the contrasts, weighted by the smaller, so that a satellite
// or a scratch on one plate has no say. It is 0 if no contrasts agree in sign.
func roughRatio(samples []sample) float64 {
	type vote struct{ ratio, weight float64 }
	var votes []vote
	total := 0.0
	for _, s := range samples {
		if a, b := s.contrast[0], s.contrast[1]; a*b > 0 {
			votes = append(votes, vote{a / b, min(a*a, b*b)})
			total += min(a*a, b*b)
		}
	}
	least := total / float64(4*len(votes)) // together these hold under a quarter of the weight
	votes = slices.DeleteFunc(votes, func(v vote) bool { return v.weight < least })
	slices.SortFunc(votes, func(a, b vote) int { return cmp.Compare(a.ratio, b.ratio) })
	total = 0
	for _, v := range votes {
		total += v.weight
	}
	below := 0.0
	for _, v := range votes {
		if below += v.weight; below >= total/2 {
			return v.ratio
		}
	}
	return 0
}

func withoutOutliers(samples []sample, ratio float64) []sample {
	misfit := func(s sample) float64 { return math.Abs(s.contrast[0] - ratio*s.contrast[1]) }
	noise := float64(median(each(samples, func(s sample) float32 { return float32(misfit(s)) }))) / 0.6745
	return slices.DeleteFunc(samples, func(s sample) bool {
		return misfit(s) > 4*noise+0.15*math.Abs(s.contrast[0]+ratio*s.contrast[1])
	})
}

func dot(a, b []float64) (sum float64) {
	for i, v := range a {
		sum += v * b[i]
	}
	return sum
}

func addScaled(to []float64, scale float64, from []float64) {
	for i, v := range from {
		to[i] += scale * v
	}
}
