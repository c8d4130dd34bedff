package poisson

import (
	"image"
	"slices"

	"github.com/terasweep/terasweep/gradient"
	"github.com/terasweep/terasweep/multigrid"
)

// addGradients adds, to row y of the grid's right-hand side, the terms that change the gradients within sources.
func (j *job) addGradients(channel, y int, b []float64) error {
	return j.read(func(r *reader) error {
		width := j.shape.Width
		j.addImageRow(r, channel, y, b[:width])
		if j.grid.Topology == multigrid.Toast {
			slices.Reverse(b[width:])
			j.addImageRow(r, channel, j.shape.Height-1-y, b[width:])
			slices.Reverse(b[width:])
		}
		return nil
	})
}

// excess is how far the difference from one pixel to the next is above its target. Targets holds the
// given ones of a row; where it has none, or NaN, the target is the scaled difference itself.
func (j *job) excess(difference float64, targets []float64, x int) float64 {
	if x < len(targets) && finite(targets[x]) {
		return difference - float64(j.GradientScale*targets[x])
	}
	return difference - float64(j.GradientScale*difference)
}

func (r *reader) targets(input, y, channel int) []float64 {
	if r.rows[input] == nil || y >= r.rows[input].Height {
		return nil
	}
	return r.channel(input, y, channel, 2)
}

func (j *job) addImageRow(r *reader, channel, y int, b []float64) {
	row, gx := r.channel(pixelsInput, y, channel, 0), r.targets(gxInput, y, channel)
	for _, run := range j.cover.row(y) {
		for x := int(run.lo); run.source != noData && x+1 < int(run.hi); x++ {
			excess := j.excess(row[x+1]-row[x], gx, x)
			b[x] += excess
			b[x+1] -= excess
		}
	}
	j.cover.joins(y, func(p, q image.Point, _ gradient.Direction) {
		if source := j.cover.at(p).source; source == noData || source != j.cover.at(q).source {
			return
		}
		if difference := r.pixel(q.X, q.Y, channel) - row[p.X]; j.grid.Topology == multigrid.Toast {
			b[p.X] += j.excess(difference, nil, 0) // a fold has no forward direction, so no given target
		} else {
			b[p.X] += j.excess(difference, gx, p.X)
			b[q.X] -= j.excess(difference, gx, p.X)
		}
	})
	for _, other := range [2]int{y - 1, y + 1} {
		if other < 0 || other == j.shape.Height {
			continue
		}
		top, sign := min(y, other), float64(other-y)
		next, gy := r.channel(pixelsInput, other, channel, 1), r.targets(gyInput, top, channel)
		j.cover.overlaps(top, func(upper, lower *run, lo, hi int) {
			for x := lo; upper.source != noData && upper.source == lower.source && x < hi; x++ {
				b[x] += sign * j.excess(sign*(next[x]-row[x]), gy, x)
			}
		})
	}
}
