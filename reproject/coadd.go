package reproject

import (
	"fmt"
	"image"
	"math"
	"slices"

	"github.com/terasweep/terasweep/internal/planes"
)

// Combine is how a pixel's value follows from those of its sources. It can serve as a command-line flag.
type Combine string

// The ways to combine.
const (
	// Clipped is Mean without the values that lie far from the median.
	Clipped Combine = "clipped"
	// Mean is weighted by inverse variance.
	Mean   Combine = "mean"
	Median Combine = "median"
	// Deepest takes the source in which the pixel lies farthest from an edge.
	Deepest Combine = "deepest"
)

// Set chooses a way by its name.
func (c *Combine) Set(name string) error {
	if !slices.Contains([]Combine{Clipped, Mean, Median, Deepest}, Combine(name)) {
		return fmt.Errorf("choose %s, %s, %s or %s", Clipped, Mean, Median, Deepest)
	}
	*c = Combine(name)
	return nil
}

func (c Combine) String() string { return string(c) }

// Type names a flag's value in help texts.
func (*Combine) Type() string { return "rule" }

// Coadd says how sources are combined.
type Coadd struct {
	Combine Combine
	// SeeingSpread is the area of the widest source's stars over that of the narrowest's, less 1. Near stars,
	// clipping allows a source up to that much more.
	SeeingSpread float32
}

// NewCoadd is NewMosaic for sources that are interpolated sharply, and combined.
func NewCoadd(sources []Source, pixelAngle float64, cacheBytes int, how Coadd) *Mosaic {
	m := NewMosaic(sources, pixelAngle, cacheBytes)
	m.coadd = &how
	if how.Combine == Clipped && how.SeeingSpread > 0 {
		m.margin = starReach
	}
	for i := range m.layers {
		l := &m.layers[i]
		l.sharp = true
		// An output pixel holds this many of the source's. Its noise falls with more of them, but does not rise with fewer.
		share := pixelAngle * pixelAngle / (l.PixelAngle * l.PixelAngle)
		l.inverseVariance = l.Weight * float32(share)
		l.strictness = float32(math.Sqrt(max(share, 1)/share)) / (clipSigmas * l.Noise)
		if l.Fallback {
			l.inverseVariance *= 1e-6
		}
	}
	return m
}

// A Tally counts what went into the pixels of a co-add.
type Tally struct {
	// Depths holds the number of pixels that 0, 1, 2 and more sources cover.
	Depths []int64 `json:"depths,omitempty"`
	// Rejected holds, by source, the number of its values that were clipped.
	Rejected map[int]int64 `json:"rejected,omitempty"`
}

// Add counts another tally in.
func (t *Tally) Add(other Tally) {
	t.deepen(len(other.Depths) - 1)
	for depth, pixels := range other.Depths {
		t.Depths[depth] += pixels
	}
	for source, values := range other.Rejected {
		t.reject(source, values)
	}
}

func (t *Tally) deepen(depth int) {
	for len(t.Depths) <= depth {
		t.Depths = append(t.Depths, 0)
	}
}

func (t *Tally) reject(source int, values int64) {
	if t.Rejected == nil {
		t.Rejected = map[int]int64{}
	}
	t.Rejected[source] += values
}

// TakeTally returns the tally of what was drawn since the last call.
func (r *Renderer) TakeTally() Tally {
	t := r.tally
	r.tally = Tally{}
	return t
}

// drawCoadd keeps its patches aligned with the view, and so with the leaves of its lattices.
func (r *Renderer) drawCoadd(v *View, area image.Rectangle, canvas Canvas) error {
	rows := v.PatchRows()
	for y := area.Min.Y - area.Min.Y%rows; y < area.Max.Y; y += rows {
		for x := area.Min.X - area.Min.X%PatchSize; x < area.Max.X; x += PatchSize {
			patch := image.Rect(x, y, x+PatchSize, y+rows).Intersect(area)
			wider := patch
			if len(v.candidates) >= fewestToClip {
				wider = patch.Inset(-r.mosaic.margin).Intersect(image.Rect(0, 0, v.size, v.size))
			}
			sheets, err := r.Stack(v, wider)
			if err != nil {
				return err
			}
			r.combiner.start(sheets, wider.Size(), patch.Sub(wider.Min), &r.tally)
			r.combinePatch(canvas, v.size, patch.Min.Y*v.size+patch.Min.X)
		}
	}
	return nil
}

// combinePatch puts the combiner's stack on the canvas. All but the values are those of the first channel.
func (r *Renderer) combinePatch(canvas Canvas, stride, corner int) {
	c := &r.combiner
	for channel := r.mosaic.channels - 1; channel >= 0; channel-- {
		values := c.combine(*r.mosaic.coadd, channel)
		paste(canvas.Pixels[channel*stride*stride+corner:], stride, values, c.size.X, c.patch)
	}
	if canvas.Weights != nil {
		paste(canvas.Weights[corner:], stride, c.sums.Weight, c.size.X, c.patch)
		paste(canvas.Depth[corner:], stride, c.depth, c.size.X, c.patch)
		paste(canvas.Rejected[corner:], stride, c.sums.Rejected, c.size.X, c.patch)
	} else if canvas.Labels != nil {
		paste(canvas.Labels[corner:], stride, c.label(), c.size.X, c.patch)
	}
	c.countDepths()
}

// paste copies a part of a plane.
func paste[T any](dst []T, stride int, src []T, width int, part image.Rectangle) {
	for y := range part.Dy() {
		copy(dst[y*stride:], src[(part.Min.Y+y)*width+part.Min.X:][:part.Dx()])
	}
}

// label gives each pixel the first source that has data there.
func (c *combiner) label() []uint32 {
	labels := resize(&c.labels, len(c.depth))
	clear(labels)
	for _, s := range slices.Backward(c.sheets) {
		if !s.holes {
			planes.Fill(labels, uint32(s.Source+1))
			continue
		}
		for i, value := range s.Values[0] {
			if !planes.IsNaN(value) {
				labels[i] = uint32(s.Source + 1)
			}
		}
	}
	return labels
}

func (c *combiner) countDepths() {
	c.tally.deepen(len(c.sheets))
	if !c.holes {
		c.tally.Depths[len(c.sheets)] += int64(c.patch.Dx() * c.patch.Dy())
		return
	}
	for y := c.patch.Min.Y; y < c.patch.Max.Y; y++ {
		row := c.depth[y*c.size.X+c.patch.Min.X:][:c.patch.Dx()]
		start := 0
		for x, depth := range row {
			if depth != row[start] {
				c.tally.Depths[int(row[start])] += int64(x - start)
				start = x
			}
		}
		c.tally.Depths[int(row[start])] += int64(len(row) - start)
	}
}
