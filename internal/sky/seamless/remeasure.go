package seamless

import (
	"slices"

	"github.com/terasweep/terasweep/gradient"
)

// RemeasureSeams gives a solution of release 0.1.0, whose Seams were single jumps, those that Solve would give it now.
func (s *Solution) RemeasureSeams() error {
	if s.MeanSteps {
		return nil
	}
	var pairs []gradient.Pair
	var b partBuffer
	for _, sector := range s.Sectors {
		if err := s.readEdges(sector, &b); err != nil {
			return err
		}
		pairs = append(pairs, gradient.Tally(b.edges)...)
	}
	pairs = gradient.Merge(pairs)

	// Solve measures before it shifts the constants to keep the means, and the shift would change the last bits.
	unshifted := s.header
	unshifted.Constants = slices.Clone(s.Constants)
	if s.Smooth {
		for channel := range s.Channels {
			unshifted.Constants[channel] = gradient.Constants(s.Sources, pairs, channel)
		}
	}
	solution := newSolution(unshifted, s.file)

	var seams []Seam
	for _, pair := range worstOf(pairs) {
		seam, err := solution.describe(pair)
		if err != nil {
			return err
		}
		seams = append(seams, seam)
	}
	slices.SortFunc(seams, plainestFirst)
	s.Seams, s.MeanSteps = seams, true
	return nil
}
