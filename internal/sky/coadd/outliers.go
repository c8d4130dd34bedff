package coadd

import (
	"image"

	"github.com/terasweep/terasweep/internal/planes"
)

// excesses returns one channel's, through Hampel's filter: one that lies over three sigmas from the median of the
// same two frames' difference in the cells around is replaced by that. A bright star or a ghost would otherwise
// bleed into the background.
func (m *matcher) excesses(channel int) []float64 {
	const radius, fewest, limit = 2, 5, 3 * 1.4826
	values := make([]float64, len(m.samples))
	var around [][]float32                     // by sample of the cell
	inCell := make([]int, len(m.stack.Frames)) // each frame's latest sample, plus 1
	for _, span := range m.cells {
		own := m.samples[span[0]:span[1]]
		for k := range own {
			if k == len(around) {
				around = append(around, nil)
			}
			around[k], inCell[own[k].Frame] = around[k][:0], span[0]+k+1
		}
		const side = 2*radius + 1
		for i := 0; i < side*side && len(own) > 1; i++ {
			cell, covered := m.cellAt[m.grid.Fold(own[0].cell().Add(image.Pt(i%side-radius, i/side-radius)))]
			if !covered {
				continue
			}
			others := m.samples[m.cells[cell][0]:m.cells[cell][1]]
			reference := 0
			for reference < len(others) && others[reference].Frame != own[0].Frame {
				reference++
			}
			for j := 0; j < len(others) && reference < len(others); j++ {
				if k := inCell[others[j].Frame] - 1 - span[0]; k > 0 {
					around[k] = append(around[k], others[j].Excess[channel]-others[reference].Excess[channel])
				}
			}
		}
		for k := range own {
			excess := own[k].Excess[channel] - own[0].Excess[channel]
			if near := around[k]; len(near) >= fewest {
				middle := planes.Nth(near, len(near)/2)
				// It is an outlier if most of the others lie much nearer to the median.
				reach, nearer := max(excess-middle, middle-excess)/limit, 0
				for _, value := range near {
					if value > middle-reach && value < middle+reach {
						nearer++
					}
				}
				if nearer > len(near)/2 {
					excess = middle
				}
			}
			values[span[0]+k] = float64(excess)
		}
	}
	return values
}
