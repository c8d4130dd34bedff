package reproject

import (
	"image"

	"github.com/terasweep/terasweep/internal/planes"
)

// PatchSize is the side of the squares in which views are drawn: small enough to stay in the first
// level of cache, and for one source to win most of them outright.
const PatchSize = 32

const widestPatch = PatchSize + 2*starReach

// surface is where samples of a rectangle go: its top left is element 0 of each slice.
type surface struct {
	pixels        []float32
	claims        []float32 // nil if they are not wanted
	stride, plane int
}

// piece is the part of a rectangle of samples that one leaf maps.
type piece struct {
	leaf *leaf
	part image.Rectangle
	x, y span
}

// cover is how a rectangle of output pixels falls on one layer.
type cover struct {
	source int
	layer  *layer
	pieces []piece
	x, y   span // of all pieces
	whole  bool // the pieces leave none of the rectangle out
}

func (c *cover) find(t *lattice, viewSize int, area image.Rectangle) {
	area = image.Rectangle{area.Min.Mul(c.layer.samples), area.Max.Mul(c.layer.samples)}
	c.pieces = c.pieces[:0]
	missing := area.Dx() * area.Dy()
	t.visit(0, image.Point{}, viewSize*c.layer.samples, area, func(f *leaf, part image.Rectangle) {
		x, y := f.spans(part)
		if len(c.pieces) == 0 {
			c.x, c.y = x, y
		}
		c.x, c.y = c.x.union(x), c.y.union(y)
		c.pieces = append(c.pieces, piece{f, part, x, y})
		missing -= part.Dx() * part.Dy()
	})
	c.whole = missing == 0
}

// claims bounds the layer's claim on any pixel of the rectangle.
func (c *cover) claims() (least, most float32) {
	x0, x1, y0, y1 := float32(c.x.lo)/one, float32(c.x.hi)/one, float32(c.y.lo)/one, float32(c.y.hi)/one
	left, top := c.layer.inset(x0-1, y0-1)
	right, bottom := c.layer.inset(x1+1, y1+1)
	middle := c.layer.bounds.Max.Sub(image.Pt(1, 1))
	dx, dy := c.layer.inset(min(max(float32(middle.X)/2, x0-1), x1+1), min(max(float32(middle.Y)/2, y0-1), y1+1))
	const rounding = 1e-5
	return c.layer.claim(min(left, right), min(top, bottom)) * (1 - rounding), c.layer.claim(dx, dy) * (1 + rounding)
}

func windowAround(x, y span) image.Rectangle {
	const bits = planes.FractionBits
	return image.Rect(int(x.lo>>bits), int(y.lo>>bits), int(x.hi>>bits)+2, int(y.hi>>bits)+2)
}

// sampler draws one layer at a time.
type sampler struct {
	windows    windowReader
	xs, ys     [4 * widestPatch * widestPatch]int32
	blended    [2 * widestPatch]float32
	finePixels [4 * 4 * widestPatch * widestPatch]float32
	fineClaims [4 * widestPatch * widestPatch]float32
}

// draw fills the layer's channels of dst for a rectangle of at most a patch. It reports false only
// if no pixel is no-data.
func (s *sampler) draw(c *cover, area image.Rectangle, dst surface) (holes bool, err error) {
	if c.layer.samples == 1 {
		return s.drawSamples(c, area, dst)
	}
	fine := surface{pixels: s.finePixels[:], stride: 2 * area.Dx(), plane: 4 * area.Dx() * area.Dy()}
	if dst.claims != nil {
		fine.claims = s.fineClaims[:]
	}
	holes, err = s.drawSamples(c, image.Rectangle{area.Min.Mul(2), area.Max.Mul(2)}, fine)
	for channel := range c.layer.Channels {
		halve(dst.pixels[channel*dst.plane:], dst.stride, fine.pixels[channel*fine.plane:], area.Size().Mul(2))
	}
	if dst.claims != nil {
		halve(dst.claims, dst.stride, fine.claims, area.Size().Mul(2))
	}
	return holes, err
}

func (s *sampler) drawSamples(c *cover, area image.Rectangle, dst surface) (holes bool, err error) {
	if holes = !c.whole; holes {
		for channel := range c.layer.Channels {
			planes.FillRect(dst.pixels[channel*dst.plane:], dst.stride, area.Size(), planes.NaN)
		}
		if dst.claims != nil {
			planes.FillRect(dst.claims, dst.stride, area.Size(), planes.NaN)
		}
	}
	// Most pieces lie in one block, which is then their window. A window for all would more often be a copy.
	var w window
	for _, p := range c.pieces {
		needed := windowAround(p.x, p.y)
		if c.layer.sharp {
			needed.Min = needed.Min.Sub(image.Pt(planes.LanczosBefore, planes.LanczosBefore))
			needed.Max = needed.Max.Add(image.Pt(planes.LanczosAfter-1, planes.LanczosAfter-3))
		}
		if !needed.In(w.area) {
			if w, err = s.windows.read(c.layer, needed); err != nil {
				return false, err
			}
		}
		corner := p.part.Min.Sub(area.Min)
		holes = s.drawPiece(c.layer, p, &w, dst, corner.Y*dst.stride+corner.X) || holes
	}
	return holes, nil
}

func (s *sampler) drawPiece(l *layer, p piece, w *window, dst surface, at int) (holes bool) {
	n, stride, plane := p.part.Dx(), w.area.Dx(), w.area.Dx()*w.area.Dy()
	allXs, allYs := s.xs[:n*p.part.Dy()], s.ys[:n*p.part.Dy()]
	p.leaf.trace(allXs, allYs, p.part, w.area.Min)
	sharpChannels := 0
	if l.sharp {
		sharpChannels = l.colours()
	}
	if sharpChannels < l.Channels {
		warp := planes.Warp{Width: n, Rows: p.part.Dy(), Channels: l.Channels - sharpChannels,
			SrcStride: stride, SrcPlane: plane, DstStride: dst.stride, DstPlane: dst.plane}
		warp.Blend(dst.pixels[sharpChannels*dst.plane+at:], w.pixels[sharpChannels*plane:], allXs, allYs)
	}
	if !l.sharp && !w.holes && dst.claims == nil {
		return false
	}
	for y := 0; y < p.part.Dy(); y, at = y+1, at+dst.stride {
		xs, ys := allXs[y*n:][:n], allYs[y*n:][:n]
		for channel := range l.Channels {
			row, from := dst.pixels[channel*dst.plane+at:][:n], w.pixels[channel*plane:]
			sharp := channel < sharpChannels
			switch {
			case sharp && l.halvings == 0:
				planes.Lanczos(row, from, stride, xs, ys)
			case sharp: // halving has left its stars too narrow for a kernel with negative lobes
				planes.BSpline(row, from, stride, xs, ys)
			}
			if w.holes {
				holes = s.fillNearHoles(row, xs, ys, l, w, from, sharp) || holes
			}
		}
		if dst.claims != nil {
			l.claims(dst.claims[at:][:n], xs, ys, w.area.Min)
		}
	}
	return holes
}

// fillNearHoles gives the samples whose kernel met no-data a narrower one. It reports false only if all then have data.
func (s *sampler) fillNearHoles(row []float32, xs, ys []int32, l *layer, w *window, plane []float32, sharp bool) (holes bool) {
	first := planes.FirstNaN(row)
	if first == len(row) {
		return false
	}
	// Most holes are the positions beyond the layer's sides.
	near := l.bounds.Inset(-1).Intersect(w.area).Sub(w.area.Min)
	if l.Wraps {
		near = w.area.Sub(w.area.Min)
	}
	blended := row
	if sharp {
		blended = s.blended[:len(row)]
		planes.Blend(blended, plane, w.area.Dx(), xs, ys)
	}
	for i := first; i < len(row); i++ {
		switch {
		case !planes.IsNaN(row[i]):
		case !planes.IsNaN(blended[i]):
			row[i] = blended[i]
		case uint(int(xs[i]>>planes.FractionBits)-near.Min.X) >= uint(near.Dx()), uint(int(ys[i]>>planes.FractionBits)-near.Min.Y) >= uint(near.Dy()):
			row[i], holes = planes.NaN, true
		default:
			row[i], holes = w.blendNearHole(plane, xs[i], ys[i]), true
		}
	}
	return holes
}
