package reproject

import (
	"image"

	"github.com/terasweep/terasweep/internal/planes"
)

// A Sheet is one source, resampled onto a patch of a view. Its planes are by rows, as wide as the patch.
type Sheet struct {
	Source int
	// Values are by channel, with NaN for no-data. A grey source has the same plane in all.
	Values [3][]float32

	layer   *layer
	weights []float32 // nil if the source has no weight map
	claims  []float32 // nil unless the deepest source is to win
	holes   bool
}

// PatchRows is how high a patch of the view, PatchSize wide, may be. It falls as the sources pile up, so that
// their stack stays small.
func (v *View) PatchRows() int {
	const deep = 1024
	rows := PatchSize
	for rows > PatchSize/4 && rows*len(v.candidates) > deep*PatchSize {
		rows /= 2
	}
	return rows
}

// Stack resamples each source that reaches a patch, in their order. The sheets are valid until the next call.
func (r *Renderer) Stack(v *View, patch image.Rectangle) ([]Sheet, error) {
	defer r.sampler.windows.releaseAll()
	n := patch.Dx() * patch.Dy()
	r.sheets = r.sheets[:0]
	for candidate := range v.candidates {
		c := &r.cover
		if err := r.find(c, v, candidate, patch); err != nil {
			return nil, err
		}
		if len(c.pieces) == 0 || c.misses() {
			continue
		}
		if len(r.sheets) == len(r.sheetMemory) {
			r.sheetMemory = append(r.sheetMemory, nil)
		}
		claimed := r.mosaic.coadd != nil && r.mosaic.coadd.Combine == Deepest
		count := c.layer.Channels
		if claimed {
			count++
		}
		memory := resize(&r.sheetMemory[len(r.sheets)], count*n)
		sheet := Sheet{Source: c.source, layer: c.layer}
		for channel := range sheet.Values {
			sheet.Values[channel] = memory[min(channel, c.layer.colours()-1)*n:][:n]
		}
		if c.layer.Weighted {
			sheet.weights = memory[c.layer.colours()*n:][:n]
		}
		if claimed {
			sheet.claims = memory[c.layer.Channels*n:]
		}
		var err error
		if sheet.holes, err = r.sampler.draw(c, patch, surface{memory, sheet.claims, patch.Dx(), n}); err != nil {
			return nil, err
		}
		r.sheets = append(r.sheets, sheet)
	}
	return r.sheets, nil
}

// misses reports that all the positions lie outside the layer.
func (c *cover) misses() bool {
	near := windowAround(c.x, c.y)
	return !c.layer.Wraps && !near.Overlaps(c.layer.bounds)
}

// sortPlanes sorts each pixel's values across the planes by Batcher's merge exchange (Knuth, The Art of
// Computer Programming 3, algorithm 5.2.2M). Its n log²(n) / 4 comparisons do not depend on the values,
// so whole planes take them together.
func sortPlanes(stack []float32, count, size int) {
	top := 1
	for 2*top < count {
		top *= 2
	}
	for p := top; p > 0; p /= 2 {
		for q, r, d := top, 0, p; d > 0; q, r, d = q/2, p, q-p {
			for i := range count - d {
				if i&p == r {
					planes.Order(stack[i*size:][:size], stack[(i+d)*size:])
				}
			}
		}
	}
}
