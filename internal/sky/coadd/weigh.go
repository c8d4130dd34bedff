package coadd

import (
	"cmp"
	"math"
	"slices"

	"github.com/terasweep/terasweep/internal/sky/frames"
)

var unclipped = float32(math.Inf(1))

// weigh sets each frame's weight from its map or, failing that, from its measured noise.
func (s *Stack) weigh(measured []measurement) {
	weightFactor, trusted := calibrateWeights(measured)
	noises := make([]float64, len(measured))
	for i, m := range measured {
		noises[i] = m.Noise
		switch stated := statedNoise(m.typicalMap(), m.MapKind); {
		case m.MapKind > frames.Weights:
			noises[i] = stated
		case m.MapKind == frames.Weights && trusted:
			noises[i] = stated * weightFactor
		case m.MapKind != frames.NoMap && m.Noise == 0:
			noises[i] = stated
		}
		noises[i] *= float64(s.Frames[i].Factor)
	}
	typical := cmp.Or(median(slices.DeleteFunc(slices.Clone(noises), func(noise float64) bool { return noise == 0 })), 1)
	// A power of two seldom changes with one frame, and so leaves the work on the others standing.
	s.Sigma = math.Exp2(math.Round(math.Log2(typical)))
	for i, m := range measured {
		const widest = 1e6 // keeps products of weights within float32
		f, noise := &s.Frames[i], cmp.Or(noises[i], typical)
		ratio := min(max(s.Sigma/noise, 1/widest), widest)
		f.Weight, f.TypicalMap = float32(ratio*ratio), m.TypicalMap
		// A map that understates the noise must not make good pixels look wrong.
		f.Noise = float32(ratio * max(noise, m.Noise*float64(f.Factor)))
		if m.MapKind == frames.Weights && m.Noise > 0 {
			f.Noise = float32(ratio * m.Noise * float64(f.Factor))
		}
		if m.Sparse {
			f.Noise = unclipped
		}
	}
}

// calibrateWeights finds the one factor that turns the noise which weight maps state into that which is
// measured. Maps that are all alike, as flat fields are, are not trusted to tell frames apart.
func calibrateWeights(measured []measurement) (factor float64, trusted bool) {
	const alike = 1.2
	var ratios []float64
	least, most := math.MaxFloat64, 0.0
	for _, m := range measured {
		if m.MapKind != frames.Weights {
			continue
		}
		least, most = min(least, m.typicalMap()), max(most, m.typicalMap())
		if m.Noise > 0 {
			ratios = append(ratios, m.Noise/statedNoise(m.typicalMap(), m.MapKind))
		}
	}
	right := func(ratio float64) bool { return ratio > 1/alike && ratio < alike }
	factor = cmp.Or(median(ratios), 1)
	trusted = most > alike*least || !slices.ContainsFunc(ratios, func(ratio float64) bool { return !right(ratio) })
	if right(factor) {
		factor = 1
	}
	return factor, trusted
}

// compareSeeing sets the frames' star areas, and returns their spread in steps of a quarter. Without stars, it is that of the pixels.
func (s *Stack) compareSeeing(measured []measurement) float32 {
	const same, largest = 0.15, 3
	var areas, pixels []float64
	for i, m := range measured {
		f := &s.Frames[i]
		pixel := f.Footprint.PixelAngle * f.Footprint.PixelAngle
		pixels = append(pixels, pixel)
		if m.StarArea > 0 {
			f.StarArea = m.StarArea * pixel
			areas = append(areas, f.StarArea)
		}
	}
	if len(areas) < 2 {
		areas = pixels
	}
	spread := slices.Max(areas)/slices.Min(areas) - 1
	if spread < same {
		return 0
	}
	return float32(min(math.Ceil(4*spread)/4, largest))
}
