package sky

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/terasweep/terasweep/internal/sky/photometry"
)

// calibrate sets the frames' factors and the scale that they then share. Images that cannot share a
// scale may still be in one sky if they lie apart; it then has no unit.
func (c *catalogue) calibrate() (err error) {
	if c.scale, err = c.match(c.everySource()); err != nil {
		c.scale = photometry.Scale{}
		for _, group := range c.touchingGroups() {
			if _, err := c.match(group); err != nil {
				return err
			}
		}
		c.notes = append(c.notes, "Separate fields differ in band or unit, so each keeps its own scale.")
	}
	byFactor := func(a, b frame) int { return cmp.Compare(a.Factor, b.Factor) }
	if least, most := slices.MinFunc(c.frames, byFactor).Factor, slices.MaxFunc(c.frames, byFactor).Factor; least != most {
		c.notes = append(c.notes, fmt.Sprintf("Scaling the images by %.4g to %.4g, as their headers call for.", least, most))
	}
	return nil
}

func (c *catalogue) match(group []int) (photometry.Scale, error) {
	sources := make([]photometry.Source, len(group))
	for k, i := range group {
		f := c.frames[i]
		sources[k] = photometry.Source{Name: c.name(f), Scale: f.Scale}
		sources[k].PixelArea = f.pixelArea()
	}
	factors, common, err := photometry.Match(sources)
	for k, factor := range factors {
		c.frames[group[k]].Factor = float32(factor)
	}
	return common, err
}

// touchingGroups are the sets of frames whose bounds join.
func (c *catalogue) touchingGroups() (groups [][]int) {
	for rest := c.everySource(); len(rest) > 0; {
		group := []int{rest[0]}
		rest = rest[1:]
		for k := 0; k < len(group); k++ {
			bound := c.frames[group[k]].Footprint.Bound
			rest = slices.DeleteFunc(rest, func(i int) bool {
				other := c.frames[i].Footprint.Bound
				touches := bound.Center.Sub(other.Center).Norm() <= bound.Chord+other.Chord
				if touches {
					group = append(group, i)
				}
				return touches
			})
		}
		slices.Sort(group)
		groups = append(groups, group)
	}
	return groups
}

func (f frame) pixelArea() float64 { return f.Footprint.PixelAngle * f.Footprint.PixelAngle }

// areasVary says that the frame holds fluxes in pixels whose size changes across it.
func (f frame) areasVary() bool {
	return photometry.Wide(f.Footprint.Bound.Chord) && photometry.PerPixel(f.Scale.Unit)
}

// treatment is all that is done to a frame's pixels beyond reading them as they are stored. It is empty for most.
func (f frame) treatment() []string {
	steps := slices.Clone(f.Treatment)
	if f.Factor != 1 || f.areasVary() {
		steps = append(steps, fmt.Sprint("factor ", f.Factor, f.areasVary()))
	}
	if f.MeanGreen {
		steps = append(steps, "green after resampling") // which rounds differently
	}
	return steps
}
