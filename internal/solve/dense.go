package solve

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
			j.addImageRow(r, channel, j.turnedRow(y), b[width:])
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
	return float64((1 - j.GradientScale) * difference)
}

func (r *reader) targets(input, y, channel int) []float64 {
	if r.rows[input] == nil || y >= r.rows[input].Height {
		return nil
	}
	return r.channel(&r.wide, input, y, channel)
}

func (j *job) addImageRow(r *reader, channel, y int, b []float64) {
	row, gx := r.pixelRow(y, channel), r.targets(gxInput, y, channel)
	r.excess = sized(r.excess, len(row))
	for _, run := range j.cover.row(y) {
		if lo, hi := int(run.lo), int(run.hi); run.source != noData {
			excess := j.excesses(r.excess, row, row[1:], gx, lo, hi-1)
			addTimes(b[lo:], excess, 1)
			addTimes(b[lo+1:], excess, -1)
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
	for top := max(y-1, 0); top <= y && top+1 < j.shape.Height; top++ {
		above, below, gy := r.pixelRow(top, channel), r.pixelRow(top+1, channel), r.targets(gyInput, top, channel)
		j.cover.overlaps(top, func(upper, lower *run, lo, hi int) {
			if upper.source != noData && upper.source == lower.source {
				addTimes(b[lo:], j.excesses(r.excess, above, below, gy, lo, hi), float64(2*(top-y)+1))
			}
		})
	}
}

// excesses is excess for the pixels from lo up to hi.
func (j *job) excesses(dst, from, to, targets []float64, lo, hi int) []float64 {
	dst = dst[:hi-lo]
	from, to = from[lo:][:len(dst)], to[lo:][:len(dst)]
	if kept := 1 - j.GradientScale; targets == nil {
		for i := range dst {
			dst[i] = kept * (to[i] - from[i])
		}
		return dst
	}
	for i := range dst {
		dst[i] = j.excess(to[i]-from[i], targets, lo+i)
	}
	return dst
}

func addTimes(dst, src []float64, sign float64) {
	dst = dst[:len(src)]
	for i, v := range src {
		dst[i] += float64(sign * v)
	}
}
