package coadd

import (
	"cmp"
	"image"
	"math"
	"slices"
	"sync"

	"github.com/terasweep/terasweep/internal/planes"
	"github.com/terasweep/terasweep/internal/sky/frames"
	"github.com/terasweep/terasweep/reproject"
	"github.com/terasweep/terasweep/toast"
)

// A star is a bright, isolated peak that is wider than a cosmic ray.
type star struct {
	At toast.Vec
	// Flux is the sum in an aperture of 2.5 times its width. Area is (Σ v)² / Σ v², which is 4πσ² for a Gaussian.
	Flux, Area float32
}

const (
	starSigmas                    = 20 // the least height of a star's peak
	leastRadius, largestRadius    = 5, 20
	starMargin                    = largestRadius + ringWidth
	ringWidth                     = 2
	starsInBlock, starsInFrame    = 24, 512
	starBlockWidth, starBlockRows = 2048, 256
)

// starFinder looks at one block of a frame's first channel at a time.
type starFinder struct {
	window         image.Rectangle
	pixels, sample []float32
	peaks          []int
}

var starFinders = sync.Pool{New: func() any { return new(starFinder) }}

// findStars returns the brightest.
func findStars(m *frames.Image, noise float64) ([]star, error) {
	f := starFinders.Get().(*starFinder)
	defer starFinders.Put(f)
	width, height := m.Size()
	whole := image.Rect(0, 0, width, height)
	var stars []star
	var places []reproject.Point
	for y := 0; y < height; y += starBlockRows {
		for x := 0; x < width; x += starBlockWidth {
			block := image.Rect(x, y, x+starBlockWidth, y+starBlockRows)
			f.window = block.Inset(-starMargin).Intersect(whole)
			n := f.window.Dx() * f.window.Dy()
			f.pixels = slices.Grow(f.pixels[:0], n*m.Channels())[:n*m.Channels()]
			if err := m.ReadRect(f.window, f.pixels); err != nil {
				return nil, err
			}
			f.pixels = f.pixels[:n]
			sky, first := f.sky(), len(stars)
			f.findPeaks(block.Intersect(whole.Inset(leastRadius+ringWidth)), sky, float32(starSigmas*noise))
			for _, peak := range f.peaks[:min(len(f.peaks), 4*starsInBlock)] {
				if s, at, ok := f.measure(peak, sky); ok && len(stars)-first < starsInBlock {
					stars, places = append(stars, s), append(places, at)
				}
			}
		}
	}
	directions := make([]toast.Vec, len(places))
	m.ToSky(places, directions)
	for i := range stars {
		stars[i].At = directions[i]
	}
	stars = slices.DeleteFunc(stars, func(s star) bool { return math.IsNaN(s.At.X) })
	slices.SortStableFunc(stars, func(a, b star) int { return cmp.Compare(b.Flux, a.Flux) })
	return stars[:min(len(stars), starsInFrame)], nil
}

func (f *starFinder) sky() float32 {
	f.sample = f.sample[:0]
	for i := 0; i < len(f.pixels); i += len(f.pixels)/500 | 1 {
		if !planes.IsNaN(f.pixels[i]) {
			f.sample = append(f.sample, f.pixels[i])
		}
	}
	if len(f.sample) == 0 {
		return planes.NaN
	}
	return planes.Nth(f.sample, len(f.sample)/2)
}

// findPeaks lists the local maxima that rise by more than height and have shoulders, the highest first.
func (f *starFinder) findPeaks(area image.Rectangle, sky, height float32) {
	const shoulders = 0.15 // of the peak, which a star 1.2 pixels wide has
	f.peaks = f.peaks[:0]
	v, stride := f.pixels, f.window.Dx()
	for y := area.Min.Y; y < area.Max.Y; y++ {
		start := (y-f.window.Min.Y)*stride + area.Min.X - f.window.Min.X
		for i, end := start, start+area.Dx(); i < end; i++ {
			if !(v[i] > sky+height) {
				i += planes.FirstAbove(v[i:end], sky+height) - 1
				continue
			}
			peak := v[i]
			if !(peak > v[i-1] && peak >= v[i+1] && peak > v[i-stride] && peak >= v[i+stride]) {
				continue
			}
			foot := (v[i-leastRadius] + v[i+leastRadius]) / 2
			least := float32(shoulders * (peak - foot))
			if peak-foot > height && (v[i-1]+v[i+1])/2-foot > least && (v[i-stride]+v[i+stride])/2-foot > least {
				f.peaks = append(f.peaks, i)
			}
		}
	}
	slices.SortStableFunc(f.peaks, func(a, b int) int { return cmp.Compare(v[b], v[a]) })
}

// measure does aperture photometry above the median of a ring. It fails near a hole, a neighbour or a trail.
func (f *starFinder) measure(peak int, sky float32) (s star, at reproject.Point, ok bool) {
	v, stride := f.pixels, f.window.Dx()
	centre := image.Pt(peak%stride, peak/stride).Add(f.window.Min)
	half, width := (v[peak]+sky)/2, 0.0
	for _, step := range [...]int{1, -1, stride, -stride} {
		k := 1
		for k < leastRadius && v[peak+k*step] > half {
			k++
		}
		inner, outer := v[peak+(k-1)*step], v[peak+k*step]
		width += (float64(k-1) + float64(min((inner-half)/(inner-outer), 1))) / 2
	}
	if !(width > 0 && 2.5*width <= largestRadius) {
		return s, at, false
	}
	radius := max(int(2.5*width+0.5), leastRadius)
	outer := radius + ringWidth
	if !(image.Rectangle{centre, centre.Add(image.Pt(1, 1))}).Inset(-outer).In(f.window) {
		return s, at, false
	}

	ring := f.sample[:0]
	for dy := -outer; dy <= outer; dy++ {
		for dx := -outer; dx <= outer; dx++ {
			if r := dx*dx + dy*dy; r > radius*radius && r <= outer*outer {
				ring = append(ring, v[peak+dy*stride+dx])
			}
		}
	}
	f.sample = ring
	if planes.FirstNaN(ring) < len(ring) {
		return s, at, false
	}
	sky = planes.Nth(ring, len(ring)/2)
	if planes.FirstAbove(ring, sky+(v[peak]-sky)/4) < len(ring) {
		return s, at, false
	}
	var sum, squares float64
	for dy := -radius; dy <= radius; dy++ {
		for dx := -radius; dx <= radius; dx++ {
			if dx*dx+dy*dy <= radius*radius {
				value := float64(v[peak+dy*stride+dx] - sky)
				sum += value
				squares += float64(value * value)
			}
		}
	}
	// The vertex of the parabola through three pixels.
	vertex := func(step int) float64 {
		before, after := v[peak]-v[peak-step], v[peak]-v[peak+step]
		return float64((before - after) / (before + after) / 2)
	}
	at = reproject.Point{X: float64(centre.X) + vertex(1), Y: float64(centre.Y) + vertex(stride)}
	return star{Flux: float32(sum), Area: float32(sum * sum / squares)}, at, sum > 0
}

// starArea takes the brightest stars, whose areas noise changes least.
func starArea(stars []star) float64 {
	const fewest, brightest = 3, 40
	if len(stars) < fewest {
		return 0
	}
	var areas []float64
	for _, s := range stars[:min(len(stars), brightest)] {
		areas = append(areas, float64(s.Area))
	}
	return median(areas)
}
