package sky

import (
	"fmt"
	"slices"
	"strings"

	"github.com/terasweep/terasweep/internal/sky/frames"
	"github.com/terasweep/terasweep/internal/sky/manifest"
)

// keepOnlySky leaves out what only the other inputs show not to be sky: previews, dead chips and masks with no label.
func (c *catalogue) keepOnlySky(wanted request) {
	c.dropPreviews(wanted.options.Images)
	c.dropDeadChips()
	c.dropShadows()
	if len(c.frames) == 0 {
		c.skipped = slices.Concat(c.skipped, c.otherFilter, c.notSky)
		return
	}
	if len(c.otherFilter) > 0 {
		c.notes = append(c.notes, "In other filters: "+counted(len(c.otherFilter), "input")+".")
	}
	names := slices.Clone(wanted.NotSky)
	for _, s := range c.notSky {
		names = append(names, s.Name)
	}
	if len(names) > 0 {
		const shown = 5
		list := strings.Join(names[:min(shown, len(names))], ", ")
		if len(names) > shown {
			list += ", ..."
		}
		c.notes = append(c.notes, "Not sky, but masks, weights, errors, previews or dead chips ("+counted(len(names), "input")+"): "+list)
	}
}

// dropPreviews takes an untagged picture for a preview if it was found in a folder, and other inputs are not pictures.
// One that the user named might be a map, but has no scale in common with them.
func (c *catalogue) dropPreviews(named []string) {
	if !slices.ContainsFunc(c.frames, func(f frame) bool { return !frames.IsPictureName(c.name(f)) && !f.Untagged }) {
		c.skipped = append(c.skipped, c.untagged...)
		return
	}
	c.frames = slices.DeleteFunc(c.frames, func(f frame) bool {
		if f.Untagged {
			c.untagged = append(c.untagged, manifest.Skipped{Name: c.name(f),
				Cause: "has no AVM position tags, so it may be a preview of the other inputs; leave it out, or if it is a map, stitch it by itself"})
		}
		return f.Untagged
	})
	for _, picture := range c.untagged {
		if slices.Contains(named, picture.Name) {
			c.skipped = append(c.skipped, picture)
		} else {
			c.notSky = append(c.notSky, picture)
		}
	}
}

// dropDeadChips leaves out images of one value among images with noise: any such chip of a camera, and files of zeros.
func (c *catalogue) dropDeadChips() {
	noisy := map[int]bool{} // by input
	for _, f := range c.frames {
		if f.Texture.Noisy {
			noisy[f.Input] = true
		}
	}
	c.drop(func(f frame) bool { return f.Texture.Uniform && noisy[f.Input] || f.Texture.Zero && len(noisy) > 0 })
}

// dropShadows leaves out an image that has exactly the grid of another, if only its name suggests a mask
// or the like, or only it has a single value. It would otherwise hide that one.
func (c *catalogue) dropShadows() {
	gridOf := func(f frame) string {
		return fmt.Sprint(f.Footprint.Width, f.Footprint.Height, positionOf(f.Footprint.Bound.Center), f.Outline)
	}
	suspect := func(f frame) bool { return f.Texture.Uniform || frames.NamedNotSky(c.pool.Inputs[f.Input].Name) }
	if !slices.ContainsFunc(c.frames, suspect) {
		return
	}
	ofSky := map[string]bool{}
	for _, f := range c.frames {
		if !suspect(f) {
			ofSky[gridOf(f)] = true
		}
	}
	c.drop(func(f frame) bool { return suspect(f) && ofSky[gridOf(f)] })
}

func (c *catalogue) drop(notSky func(frame) bool) {
	c.frames = slices.DeleteFunc(c.frames, func(f frame) bool {
		if !notSky(f) {
			return false
		}
		c.notSky = append(c.notSky, manifest.Skipped{Name: c.name(f)})
		return true
	})
}
