package sky

import (
	"slices"

	"github.com/terasweep/terasweep/internal/files"
	"github.com/terasweep/terasweep/internal/ranks"
	"github.com/terasweep/terasweep/mpi"
)

const (
	// smallStore is the number of pixels up to which the store keeps the full resolution in any case: 64 MiB of grey.
	smallStore = 1 << 24
	// coarseLevels makes the store of a preview 64 times as small.
	coarseLevels = 3
)

// planFor is newPlan, except for a large co-add of which only a HiPS is wanted. That is drawn from the inputs,
// so its store serves only the preview, and is coarse. It is collective.
func planFor(world *mpi.World, c *catalogue, o StitchOptions, d display) (*plan, error) {
	full, err := newPlan(c, o)
	if err != nil || c.stack == nil || d.hips == nil || d.toast != nil || o.Level != AutoLevel || full.pixels <= smallStore {
		return full, err
	}
	unseen := false
	for _, input := range c.pool.Inputs {
		unseen = unseen || slices.ContainsFunc(input.Files, func(path string) bool { return !files.Exists(path) })
	}
	if slices.Contains(ranks.Allgather(world, unseen), true) {
		return full, nil
	}
	fullLevel := full.store.Array.Grid.Level
	o.Level = max(full.previewLevel, fullLevel-coarseLevels)
	coarse, err := newPlan(c, o)
	if err != nil {
		return nil, err
	}
	coarse.fullLevel = fullLevel
	coarse.notes = full.notes
	return coarse, nil
}

// area is about that of the data, in steradians. The chunks of a coarse store are too large to tell it.
func (p *plan) area() float64 {
	side := p.store.Array.Grid.PixelAngle()
	return p.pixels * side * side
}
