package reproject

import (
	"cmp"
	"image"
	"math"
	"slices"

	"github.com/terasweep/terasweep/internal/planes"
)

// Renderer draws views of a mosaic. It holds buffers, so use one for each goroutine.
type Renderer struct {
	// ValuesOnly, if set before the first block, saves DrawBlock a co-add's weights and counts.
	ValuesOnly bool

	mosaic  *Mosaic
	sampler sampler
	lattice latticeBuffers
	rivals  []rival
	best    [PatchSize * PatchSize]float32 // the winning claim so far, or -1
	pixels  [3 * PatchSize * PatchSize]float32
	claims  [PatchSize * PatchSize]float32
	canvas  Canvas // for DrawBlock

	cover       cover
	sheets      []Sheet
	sheetMemory [][]float32
	combiner    combiner
	tally       Tally
}

// rival is a source that has pieces in the patch being drawn.
type rival struct {
	cover
	least, most float32
}

// NewRenderer returns a renderer of the mosaic.
func (m *Mosaic) NewRenderer() *Renderer {
	r := &Renderer{mosaic: m}
	r.sampler.windows.cache = m.cache
	return r
}

// Draw fills an area of the view on the canvas, and leaves the rest as it is. Unless the mosaic is a
// co-add, each pixel comes from the source in which it lies deepest, with an advantage for finer ones; ties go to the first.
func (r *Renderer) Draw(v *View, area image.Rectangle, canvas Canvas) error {
	if r.mosaic.coadd != nil {
		return r.drawCoadd(v, area, canvas)
	}
	defer r.sampler.windows.releaseAll()
	for y := area.Min.Y; y < area.Max.Y; y += PatchSize {
		for x := area.Min.X; x < area.Max.X; x += PatchSize {
			patch := image.Rect(x, y, x+PatchSize, y+PatchSize).Intersect(area)
			rivals, err := r.findRivals(v, patch)
			if err == nil {
				err = r.drawRivals(rivals, v, patch, canvas)
			}
			if err != nil {
				return err
			}
		}
	}
	return nil
}

// Probe is a question about one source at one pixel of a view, whether or not it wins there.
type Probe struct {
	Source int
	At     image.Point
	Value  [3]float32 // the answer, in every channel; NaN if the source has no data there
}

// Sample answers the probes.
func (r *Renderer) Sample(v *View, probes []Probe) error {
	defer r.sampler.windows.releaseAll()
	var c cover
	for i := range probes {
		p := &probes[i]
		p.Value = [3]float32{planes.NaN, planes.NaN, planes.NaN}
		candidate, known := slices.BinarySearch(v.candidates, p.Source)
		if !known {
			continue
		}
		pixel := image.Rectangle{p.At, p.At.Add(image.Pt(1, 1))}
		err := r.find(&c, v, candidate, pixel)
		if err == nil && len(c.pieces) > 0 {
			_, err = r.drawLayer(&c, pixel, surface{pixels: p.Value[:], stride: 1, plane: 1})
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (r *Renderer) find(c *cover, v *View, candidate int, area image.Rectangle) (err error) {
	c.source = v.candidates[candidate]
	c.layer = &r.mosaic.layers[c.source]
	if v.lattices[candidate] == nil {
		if v.lattices[candidate], err = buildLattice(v, c.layer, &r.lattice); err != nil {
			return err
		}
	}
	c.find(v.lattices[candidate], v.size, area)
	return nil
}

// findRivals lists the sources in a patch, the strongest first.
func (r *Renderer) findRivals(v *View, area image.Rectangle) ([]rival, error) {
	n := 0
	for candidate := range v.candidates {
		if n == len(r.rivals) {
			r.rivals = append(r.rivals, rival{})
		}
		next := &r.rivals[n]
		if err := r.find(&next.cover, v, candidate, area); err != nil {
			return nil, err
		}
		if len(next.pieces) > 0 {
			next.least, next.most = next.claims()
			n++
		}
	}
	slices.SortFunc(r.rivals[:n], func(a, b rival) int { return cmp.Compare(b.most, a.most) })
	return r.rivals[:n], nil
}

// drawLayer is sampler.draw, with the channels of a colour mosaic that the layer lacks.
func (r *Renderer) drawLayer(c *cover, area image.Rectangle, dst surface) (holes bool, err error) {
	rows := planes.Rect{Width: area.Dx(), Rows: area.Dy(), DstStride: dst.stride, SrcStride: dst.stride}
	if c.layer.Channels == 2 {
		holes, err = r.sampler.draw(c, area, surface{dst.pixels, dst.claims, dst.stride, 2 * dst.plane})
		rows.Mean(dst.pixels[dst.plane:], dst.pixels, dst.pixels[2*dst.plane:])
		return holes, err
	}
	holes, err = r.sampler.draw(c, area, dst)
	for channel := c.layer.Channels; channel < r.mosaic.channels; channel++ {
		planes.CopyRect(rows, dst.pixels[channel*dst.plane:], dst.pixels)
	}
	return holes, err
}

// winsOutright reports that the first rival has the strongest claim on every pixel.
func winsOutright(rivals []rival) bool {
	return len(rivals) == 1 || len(rivals) > 1 && rivals[1].most < rivals[0].least
}

// drawRivals draws a patch.
func (r *Renderer) drawRivals(rivals []rival, v *View, area image.Rectangle, canvas Canvas) error {
	size, corner := area.Size(), (area.Min.Y-canvas.Top)*v.size+area.Min.X
	out, labels := surface{pixels: canvas.Pixels[corner:], stride: v.size, plane: len(canvas.Labels)}, canvas.Labels[corner:]
	if len(rivals) == 0 {
		r.clearPatch(out, labels, size)
		return nil
	}

	best := r.best[:size.X*size.Y]
	if first := &rivals[0]; winsOutright(rivals) {
		holes, err := r.drawLayer(&first.cover, area, out)
		planes.FillRect(labels, v.size, size, uint32(first.source+1))
		if err != nil || !holes {
			return err
		}
		markHoles(out, labels, size, best)
		rivals = rivals[1:]
	} else {
		r.clearPatch(out, labels, size)
		planes.Fill(best, -1)
	}

	challenger := surface{r.pixels[:], r.claims[:], size.X, len(best)}
	for i := range rivals {
		if weakest, _ := planes.Extremes(best); rivals[i].most < weakest {
			break
		}
		if _, err := r.drawLayer(&rivals[i].cover, area, challenger); err != nil {
			return err
		}
		r.takeWon(out, labels, size, challenger, uint32(rivals[i].source+1))
	}
	return nil
}

func (r *Renderer) clearPatch(out surface, labels []uint32, size image.Point) {
	planes.FillRect(labels, out.stride, size, 0)
	for channel := range r.mosaic.channels {
		planes.FillRect(out.pixels[channel*out.plane:], out.stride, size, planes.NaN)
	}
}

// markHoles opens the no-data pixels of an outright winner to its rivals.
func markHoles(out surface, labels []uint32, size image.Point, best []float32) {
	planes.Fill(best, math.MaxFloat32)
	for y := range size.Y {
		row := out.pixels[y*out.stride:][:size.X]
		for x := planes.FirstNaN(row); x < size.X; x++ {
			if planes.IsNaN(row[x]) {
				labels[y*out.stride+x], best[y*size.X+x] = 0, -1
			}
		}
	}
}

func (r *Renderer) takeWon(out surface, labels []uint32, size image.Point, challenger surface, label uint32) {
	for y := range size.Y {
		from, to := y*size.X, y*out.stride
		claims, values := challenger.claims[from:][:size.X], challenger.pixels[from:][:size.X]
		best, owners := r.best[from:][:size.X], labels[to:][:size.X]
		for x := 0; x < len(claims); x++ {
			start := x
			for x < len(claims) && !(claims[x] < best[x] || claims[x] == best[x] && label > owners[x] || planes.IsNaN(values[x])) {
				best[x], owners[x] = claims[x], label
				x++
			}
			for channel := 0; x > start && channel < r.mosaic.channels; channel++ {
				copy(out.pixels[channel*out.plane+to+start:][:x-start], challenger.pixels[channel*challenger.plane+from+start:])
			}
		}
	}
}
