package reproject

import (
	"image"
	"slices"

	"github.com/terasweep/terasweep/internal/planes"
)

// Undrawn is the patches of a view, 256 pixels wide at most, whose labels are on a canvas, but not their pixels.
type Undrawn uint64

const allUndrawn = ^Undrawn(0)

func undrawnAt(p image.Point) Undrawn { return 1 << (p.Y/PatchSize*8 + p.X/PatchSize) }

// Label is Draw for one who wants the labels, and few of the pixels. The area is the whole view, or one of its rows
// or columns. It reads nothing for a patch that one source wins outright with a part that is Solid. A co-add is drawn only
// until a patch has data, and the patches after that are labelled as having none until they are revealed.
func (r *Renderer) Label(v *View, area image.Rectangle, canvas Canvas) (undrawn Undrawn, err error) {
	if r.mosaic.coadd != nil {
		return r.findData(v, area, canvas)
	}
	defer r.sampler.windows.releaseAll()
	rivals, err := r.findRivals(v, area)
	if err != nil {
		return 0, err
	}
	if winsOutright(rivals) && rivals[0].isSolid() {
		planes.FillRect(canvas.Labels[area.Min.Y*v.size+area.Min.X:], v.size, area.Size(), uint32(rivals[0].source+1))
		return allUndrawn, nil
	}
	for y := area.Min.Y; y < area.Max.Y; y += PatchSize {
		for x := area.Min.X; x < area.Max.X; x += PatchSize {
			patch := image.Rect(x, y, x+PatchSize, y+PatchSize).Intersect(area)
			rivals, err := r.findRivals(v, patch)
			if err != nil {
				return undrawn, err
			}
			if winsOutright(rivals) && rivals[0].isSolid() {
				planes.FillRect(canvas.Labels[y*v.size+x:], v.size, patch.Size(), uint32(rivals[0].source+1))
				undrawn |= undrawnAt(patch.Min)
			} else if err := r.drawRivals(rivals, v, patch, canvas); err != nil {
				return undrawn, err
			}
		}
	}
	return undrawn, nil
}

func (r *Renderer) findData(v *View, area image.Rectangle, canvas Canvas) (Undrawn, error) {
	clear(canvas.Labels)
	undrawn := allUndrawn
	for y := area.Min.Y; y < area.Max.Y; y += PatchSize {
		for x := area.Min.X; x < area.Max.X; x += PatchSize {
			if err := r.Reveal(v, area, canvas, &undrawn, image.Pt(x, y)); err != nil {
				return undrawn, err
			}
			for row := y; row < y+PatchSize; row++ {
				if slices.Max(canvas.Labels[row*v.size+x:][:PatchSize]) != 0 {
					return undrawn, nil
				}
			}
		}
	}
	return undrawn, nil
}

// Reveal draws the patch of a labelled area that holds a pixel, unless that has been done.
func (r *Renderer) Reveal(v *View, area image.Rectangle, canvas Canvas, undrawn *Undrawn, p image.Point) error {
	if *undrawn&undrawnAt(p) == 0 {
		return nil
	}
	*undrawn &^= undrawnAt(p)
	return r.Draw(v, image.Rect(0, 0, PatchSize, PatchSize).Add(p.Div(PatchSize).Mul(PatchSize)).Intersect(area), canvas)
}

// isSolid reports that every sample has data.
func (c *cover) isSolid() bool {
	window := windowAround(c.x, c.y)
	window.Min, window.Max = window.Min.Mul(1<<c.layer.halvings), window.Max.Mul(1<<c.layer.halvings)
	return c.whole && window.In(c.layer.Solid)
}
