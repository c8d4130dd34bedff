package coadd

import (
	"math"

	"github.com/terasweep/terasweep/gradient"
	"github.com/terasweep/terasweep/toast"
)

// matchScales corrects the factors of the frames that are not calibrated. With m the median, over the stars that
// two frames share, of the logarithm of their fluxes' ratio, the logarithms c of the corrections minimise
//
//	Σ stars (c[A] - c[B] - m)²    over the pairs of frames
//
// A set of frames that stars join keeps the scale of its calibrated frames, or else of its first.
func (s *Stack) matchScales(measured []measurement) {
	const negligible = 0.005
	pairs := s.compareStars(measured)
	n := len(s.Frames)
	logs := gradient.Constants(n, pairs, 0)
	pieces := piecesOf(n, pairs)
	anchors := make([][]float64, n)
	for i, f := range s.Frames {
		if f.Calibrated {
			anchors[pieces[i]] = append(anchors[pieces[i]], float64(logs[i]))
		}
	}
	changes, matters := make([]float64, n), make([]bool, n)
	for i, piece := range pieces {
		level := float64(logs[piece])
		if anchors[piece] != nil {
			level = median(anchors[piece])
		} else {
			s.Untied++
		}
		if !s.Frames[i].Calibrated {
			changes[i] = float64(logs[i]) - level
			matters[piece] = matters[piece] || math.Abs(changes[i]) > negligible
		}
	}
	for i, change := range changes {
		if matters[pieces[i]] && change != 0 {
			s.Frames[i].Factor *= float32(math.Exp(change))
			s.ByStars++
		}
	}
}

func piecesOf(frames int, pairs []gradient.Pair) []uint32 {
	return gradient.Pieces(frames, func(link func(a, b uint32)) {
		for _, p := range pairs {
			link(p.A, p.B)
		}
	})
}

type sighting struct {
	frame   uint32
	at      toast.Vec
	logFlux float64
}

// compareStars finds each star among its earlier sightings, in a hash of cubes. It takes the latest few,
// so that the cost does not grow with the square of the depth.
func (s *Stack) compareStars(measured []measurement) (pairs []gradient.Pair) {
	const fewestStars, matchPixels, latest = 3, 2, 6
	side := 0.0
	for _, f := range s.Frames {
		side = max(side, 2*matchPixels*f.Footprint.PixelAngle)
	}
	cubeOf := func(v toast.Vec) [3]int32 {
		return [3]int32{int32(math.Floor(v.X / side)), int32(math.Floor(v.Y / side)), int32(math.Floor(v.Z / side))}
	}
	seen := map[[3]int32][]sighting{}
	for i, m := range measured {
		f := &s.Frames[i]
		pixel := f.Footprint.PixelAngle
		ratios := map[uint32][]float64{}
		for _, star := range m.Stars {
			own := sighting{uint32(i), star.At, math.Log(float64(star.Flux) * float64(f.Factor) * pixel * pixel)}
			low := cubeOf(star.At.Sub(toast.Vec{X: side / 2, Y: side / 2, Z: side / 2}))
			for corner := range int32(8) {
				earlier := seen[[3]int32{low[0] + corner&1, low[1] + corner>>1&1, low[2] + corner>>2}]
				for _, other := range earlier[max(len(earlier)-latest, 0):] {
					reach := matchPixels * max(pixel, s.Frames[other.frame].Footprint.PixelAngle)
					if other.frame != own.frame && other.at.Sub(own.at).Norm() < reach {
						ratios[other.frame] = append(ratios[other.frame], own.logFlux-other.logFlux)
					}
				}
			}
			seen[cubeOf(star.At)] = append(seen[cubeOf(star.At)], own)
		}
		for other, logs := range ratios {
			if len(logs) >= fewestStars {
				pairs = append(pairs, gradient.Pair{A: other, B: uint32(i), Edges: len(logs), Sum: [3]float64{median(logs) * float64(len(logs))}})
			}
		}
	}
	return gradient.Merge(pairs)
}
