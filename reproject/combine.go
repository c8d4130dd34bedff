package reproject

import (
	"image"
	"math"
	"slices"

	"github.com/terasweep/terasweep/internal/planes"
)

const (
	// A value is clipped if it lies farther from the median than clipSigmas of its noise plus clipFraction of the signal.
	clipSigmas, clipFraction = 4, 0.1
	// fewestToClip is the depth from which the median shows which value is wrong.
	fewestToClip = 3
	// starReach is how many pixels away a star still widens the limit, when the seeing differs.
	starReach = 4
)

var infinity = float32(math.Inf(1))

// combiner reduces the sheets of a patch to one plane.
type combiner struct {
	sheets []Sheet
	holes  bool
	size   image.Point     // of the sheets
	patch  image.Rectangle // the part of them that is wanted
	tally  *Tally

	sums                   planes.Sums
	depth, weights, sorted []float32
	base, glare            []float32 // the parts of the slack
	areas                  []float64
	labels                 []uint32
}

func (c *combiner) start(sheets []Sheet, size image.Point, patch image.Rectangle, tally *Tally) {
	c.sheets, c.size, c.patch, c.tally = sheets, size, patch, tally
	c.holes = slices.ContainsFunc(sheets, func(s Sheet) bool { return s.holes })
	s := &c.sums
	for _, plane := range [...]*[]float32{&s.Centre, &s.Slack, &s.Moment, &s.Weight, &s.Rejected, &c.depth, &c.weights} {
		resize(plane, size.X*size.Y)
	}
}

// combine returns one channel, and leaves its weights in c.sums.
func (c *combiner) combine(how Coadd, channel int) []float32 {
	s := &c.sums
	clear(s.Rejected)
	if len(c.sheets) == 1 && !c.holes {
		planes.Fill(c.depth, 1)
		copy(s.Weight, c.weightsOf(&c.sheets[0]))
		return c.sheets[0].Values[channel]
	}
	clear(s.Moment)
	clear(s.Weight)
	c.takeCensus(channel)
	if how.Combine == Deepest || len(c.sheets) == 0 {
		return c.deepest(channel)
	}

	planes.Fill(s.Slack, infinity)
	clips := how.Combine == Clipped && len(c.sheets) >= fewestToClip
	if clips || how.Combine == Median {
		c.findMedians()
	} else {
		clear(s.Centre)
	}
	spares := clips && how.SeeingSpread > 0
	if clips {
		c.findSlack(spares)
	}
	for i := range c.sheets {
		sheet := &c.sheets[i]
		if spares {
			copy(s.Slack, c.glare)
			planes.ScaleAndShift(s.Slack, c.base, c.base, c.seeingMismatch(sheet, how.SeeingSpread), 0)
		}
		if rejected := s.Add(sheet.Values[channel], c.weightsOf(sheet), sheet.layer.strictness); rejected > 0 && channel == 0 {
			c.tally.reject(sheet.Source, int64(rejected))
		}
	}
	if how.Combine == Median {
		return c.medians()
	}
	return c.means()
}

func (c *combiner) weightsOf(s *Sheet) []float32 {
	if s.weights == nil {
		planes.Fill(c.weights, s.layer.inverseVariance)
		return c.weights
	}
	for i, weight := range s.weights {
		c.weights[i] = weight * s.layer.inverseVariance
	}
	return c.weights
}

func (c *combiner) takeCensus(channel int) {
	n := len(c.depth)
	clear(c.depth)
	resize(&c.sorted, len(c.sheets)*n)
	for i := range c.sheets {
		planes.Census(c.sorted[i*n:][:n], c.depth, c.sheets[i].Values[channel])
	}
}

func (c *combiner) findMedians() {
	n := len(c.depth)
	sortPlanes(c.sorted, len(c.sheets), n)
	for i, depth := range c.depth {
		count := int(depth)
		if count == 0 {
			c.sums.Centre[i] = planes.NaN
		} else {
			c.sums.Centre[i] = (c.sorted[(count-1)>>1*n+i] + c.sorted[count>>1*n+i]) / 2
		}
	}
}

// findSlack allows for the errors that grow with the signal: of scale, of position and of photon noise.
// The signal is the median image above the patch's sky.
func (c *combiner) findSlack(sparesStars bool) {
	s, sky := &c.sums, c.sky()
	for i, median := range s.Centre {
		signal := math.Float32frombits(math.Float32bits(median-sky) &^ (1 << 31))
		s.Slack[i] = clipFraction * signal
		if c.depth[i] < fewestToClip {
			s.Slack[i] = infinity
		}
	}
	if sparesStars {
		c.findGlare(sky)
	}
}

// sky is the lower quartile of a sample of the medians.
func (c *combiner) sky() float32 {
	const step = 37
	sample := c.weights[:0]
	for i := 0; i < len(c.depth); i += step {
		if c.depth[i] > 0 {
			sample = append(sample, c.sums.Centre[i])
		}
	}
	if len(sample) == 0 {
		return 0
	}
	return planes.Nth(sample, len(sample)/4)
}

// wings is how a star's allowance falls off along an axis: more slowly than a star twice as wide as is well sampled.
var wings = [2*starReach + 1]float32{0.04, 0.12, 0.35, 0.7, 1, 0.7, 0.35, 0.12, 0.04}

// findGlare spreads the bright pixels of the median image. A sharper frame departs from that in a star's core,
// and a softer one in its wings, where the median itself shows nothing.
func (c *combiner) findGlare(sky float32) {
	const unlimited = 1e37 // and yet a number, for sums
	s := &c.sums
	glare, base := resize(&c.glare, len(c.depth)), resize(&c.base, len(c.depth))
	clear(glare)
	// The margin is another patch's to clip, and to count.
	planes.Fill(base, unlimited)
	for y := c.patch.Min.Y; y < c.patch.Max.Y; y++ {
		for i := y*c.size.X + c.patch.Min.X; i < y*c.size.X+c.patch.Max.X; i++ {
			if s.Slack[i] < unlimited {
				base[i] = s.Slack[i]
			}
		}
	}
	limit := infinity
	c.areas = c.areas[:0]
	for _, sheet := range c.sheets {
		limit = min(limit, 1/(sheet.layer.strictness*float32(math.Sqrt(float64(sheet.layer.inverseVariance)))))
		if sheet.layer.StarArea > 0 {
			c.areas = append(c.areas, sheet.layer.StarArea)
		}
	}
	slices.Sort(c.areas)
	for i := planes.FirstAbove(s.Centre, sky+limit); i < len(s.Centre); i += 1 + planes.FirstAbove(s.Centre[i+1:], sky+limit) {
		if c.depth[i] < fewestToClip {
			continue
		}
		x0, y0 := i%c.size.X-starReach, i/c.size.X-starReach
		for y := max(y0, 0); y < min(y0+len(wings), c.size.Y); y++ {
			row, along := glare[y*c.size.X:], (s.Centre[i]-sky)*wings[y-y0]
			for x := max(x0, 0); x < min(x0+len(wings), c.size.X); x++ {
				if light := along * wings[x-x0]; light > row[x] {
					row[x] = light
				}
			}
		}
	}
}

// seeingMismatch is the share of the glare that a sheet is allowed: as much as the area of its stars differs
// from that of the middle sheets, and a little for a median that the others have moved.
func (c *combiner) seeingMismatch(s *Sheet, spread float32) float32 {
	own, n := s.layer.StarArea, len(c.areas)
	if own == 0 {
		return spread
	}
	ratio := max(own/c.areas[(n-1)/2], c.areas[n/2]/own)
	return min(float32(ratio-1)+spread/16, spread)
}

// means divides the sums. Where the values fell into two camps, both far from the median, that stands.
func (c *combiner) means() []float32 {
	s := &c.sums
	for i, weight := range s.Weight {
		switch {
		case weight > 0:
			s.Centre[i] += s.Moment[i] / weight
		case c.depth[i] == 0:
			s.Centre[i] = planes.NaN
		default:
			s.Weight[i] = c.leastWeight(i)
		}
	}
	return s.Centre
}

func (c *combiner) leastWeight(pixel int) float32 {
	least := infinity
	for _, s := range c.sheets {
		switch {
		case planes.IsNaN(s.Values[0][pixel]):
		case s.weights != nil:
			least = min(least, s.weights[pixel]*s.layer.inverseVariance)
		default:
			least = min(least, s.layer.inverseVariance)
		}
	}
	return least
}

// medians gives each the weight of a median of n normal values. Its variance is at most pi/2 times that of
// their mean, and about 1 + (pi/2 - 1)(n - 2)/(n - 1) times for small n.
func (c *combiner) medians() []float32 {
	for i, n := range c.depth {
		if n > 2 {
			c.sums.Weight[i] /= 1 + float32((math.Pi/2-1)*(n-2))/(n-1)
		}
	}
	return c.sums.Centre
}

func (c *combiner) deepest(channel int) []float32 {
	values, best := c.sums.Centre, c.sums.Slack
	planes.Fill(values, planes.NaN)
	planes.Fill(best, -1)
	for i := range c.sheets {
		s := &c.sheets[i]
		weights := c.weightsOf(s)
		for at, value := range s.Values[channel] {
			if s.claims[at] > best[at] && !planes.IsNaN(value) {
				values[at], best[at], c.sums.Weight[at] = value, s.claims[at], weights[at]
			}
		}
	}
	return values
}
