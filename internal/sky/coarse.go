package sky

import (
	"github.com/terasweep/terasweep/internal/ranks"
)

const (
	// smallStore is the number of pixels up to which the store keeps the full resolution in any case: 64 MiB of grey.
	smallStore = 1 << 24
	// coarseLevels makes the store of a preview 64 times as small.
	coarseLevels = 3
)

// planFor lays the stitch out on rank 0, and decides on its store. It is collective.
func planFor(job Job, c *catalogue, o StitchOptions) (*plan, error) {
	d := job.display
	forHiPSAlone := c.stack != nil && d.hips != nil && d.toast == nil && o.Level == AutoLevel && seenByAll(job.World, c.pool)
	p := &plan{catalogue: c}
	shape, err := ranks.Once(job.World, func() (_ layout, err error) {
		if p, err = newPlan(c, o); err == nil && forHiPSAlone && p.Pixels > smallStore {
			p, err = p.coarsen(o)
		}
		if err != nil {
			return layout{}, err
		}
		return p.layout, nil
	})
	if err != nil {
		return nil, err
	}
	p.layout = shape
	return p, p.chooseStore(job, o.Store)
}

// coarsen is for a large co-add of which only a HiPS is wanted. That is drawn from the inputs,
// so its stitch serves only the preview.
func (p *plan) coarsen(o StitchOptions) (*plan, error) {
	fullLevel := p.Store.Array.Grid.Level
	o.Level = max(p.PreviewLevel, fullLevel-coarseLevels)
	coarse, err := newPlan(p.catalogue, o)
	if err != nil {
		return nil, err
	}
	coarse.FullLevel = fullLevel
	coarse.notes = p.notes
	return coarse, nil
}

// area is about that of the data, in steradians. The chunks of a coarse store are too large to tell it.
func (p *plan) area() float64 {
	side := p.Store.Array.Grid.PixelAngle()
	return p.Pixels * side * side
}
