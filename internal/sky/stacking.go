package sky

import (
	"context"
	"math"
	"slices"
	"time"

	"github.com/terasweep/terasweep/gradient"
	"github.com/terasweep/terasweep/internal/sky/coadd"
	"github.com/terasweep/terasweep/jobs"
	"github.com/terasweep/terasweep/reproject"
	"github.com/terasweep/terasweep/tiles"
)

// combine is the user's rule, or else Deepest if any image is a plate or a picture. Their values are not linear.
func (c *catalogue) combine(o InputOptions) reproject.Combine {
	switch {
	case o.Combine != "":
		return o.Combine
	case slices.ContainsFunc(c.frames, func(f frame) bool { return f.Depth != tiles.Float32 }):
		return reproject.Deepest
	}
	return reproject.Clipped
}

// chooseStack leaves the stack nil if the sky is to be stitched along seams, as every kind of jump but the overlaps' calls for.
func (c *catalogue) chooseStack(o StitchOptions) {
	seamed := o.Combine == "" && (o.Plates.Given() || o.Seams != gradient.Overlap)
	if combine := c.combine(o.InputOptions); !seamed && combine != reproject.Deepest {
		c.stack = coadd.Unmatched(c.coaddFrames(), combine)
	}
}

func (c *catalogue) coaddFrames() []coadd.Frame {
	fluxScalesDiffer := slices.ContainsFunc(c.frames, func(f frame) bool { return f.Scale.FluxScale != c.frames[0].Scale.FluxScale })
	all := make([]coadd.Frame, len(c.frames))
	for i, f := range c.frames {
		all[i] = coadd.Frame{Name: c.name(f), Input: f.Input, Index: f.Index, Footprint: f.Footprint, Channels: f.Channels,
			Fallback: f.Fallback, Solid: f.Solid, Tiled: f.Tiled, MeanGreen: f.MeanGreen, Factor: f.Factor, AreasVary: f.areasVary(),
			Calibrated: f.Scale.Calibrated() || fluxScalesDiffer && f.Scale.FluxScale > 0}
	}
	return all
}

// drawnStack is the co-add's stack, or else the frames as they are seamed.
func (c *catalogue) drawnStack() *coadd.Stack {
	if c.stack != nil {
		return c.stack
	}
	return coadd.Unmatched(c.coaddFrames(), reproject.Deepest)
}

// matchStack measures and matches the frames. If stars tie them all to some that have zero points, the scale has one.
func (c *catalogue) matchStack(ctx context.Context, run *jobs.Run, backgrounds bool) error {
	if err := c.stack.Match(ctx, run, c.pool, backgrounds); err != nil {
		return err
	}
	if c.stack.ByStars > 0 {
		run.Logf("Scaled %s by the stars in the overlaps.", counted(c.stack.ByStars, "image"))
	}
	anchor := slices.IndexFunc(c.frames, func(f frame) bool { return f.Scale.ZeroPoint != 0 })
	uncalibrated := slices.ContainsFunc(c.stack.Frames, func(f coadd.Frame) bool { return !f.Calibrated })
	if uncalibrated && anchor >= 0 && c.stack.Untied == 0 && c.scale.PixelArea > 0 {
		f := c.frames[anchor]
		c.scale.ZeroPoint = f.Scale.ZeroPoint + 2.5*math.Log10(float64(f.Factor)*f.pixelArea()/c.scale.PixelArea)
	}
	return nil
}

// matchCost is the CPU time of matchStack, which a sample cannot show: about 6 ns for each pixel of the inputs.
func (c *catalogue) matchCost() time.Duration { return time.Duration(6 * c.inputPixels()) }
