package reproject

import (
	"image"

	"github.com/terasweep/terasweep/internal/planes"
)

// window is some pixels of a layer, with NaN past its edges.
type window struct {
	area   image.Rectangle
	pixels []float32 // one channel after another
	holes  bool
}

// windowReader gets windows from the cache. It holds on to its latest blocks, and so seldom locks it.
type windowReader struct {
	cache  *blockCache
	held   [8]*block
	oldest int
	buffer []float32
}

func (r *windowReader) blockAt(l *layer, p image.Point) (*block, error) {
	for _, b := range r.held {
		if b != nil && b.key.layer == l && p.In(b.area) {
			return b, nil
		}
	}
	b := r.cache.acquire(l, l.blockAround(p))
	if b.err != nil {
		defer r.cache.release(b)
		return nil, b.err
	}
	if old := r.held[r.oldest]; old != nil {
		r.cache.release(old)
	}
	r.held[r.oldest], r.oldest = b, (r.oldest+1)%len(r.held)
	return b, nil
}

func (r *windowReader) releaseAll() {
	for i, b := range r.held {
		if b != nil {
			r.cache.release(b)
			r.held[i] = nil
		}
	}
}

// read returns a window that holds at least area, and is valid until the next call.
func (r *windowReader) read(l *layer, area image.Rectangle) (window, error) {
	w := window{area: area, holes: !area.In(l.bounds)}
	if !w.holes {
		b, err := r.blockAt(l, area.Min)
		if err != nil {
			return w, err
		}
		if area.In(b.area) {
			b.prefetch(area, l.Channels)
			return window{b.area, b.pixels, b.holes}, nil
		}
	}
	w.pixels = resize(&r.buffer, area.Dx()*area.Dy()*l.Channels)
	if w.holes {
		planes.Fill(w.pixels, planes.NaN)
	}
	err := r.gather(l, &w, 0)
	for _, turn := range [...]int{-l.bounds.Dx(), l.bounds.Dx()} {
		if err == nil && l.Wraps {
			err = r.gather(l, &w, turn)
		}
	}
	return w, err
}

// gather copies into w what it shows of the layer, moved right by shift.
func (r *windowReader) gather(l *layer, w *window, shift int) error {
	area := w.area.Sub(image.Pt(shift, 0))
	wanted := area.Intersect(l.bounds)
	for p := wanted.Min; p.In(wanted); {
		b, err := r.blockAt(l, p)
		if err != nil {
			return err
		}
		part := b.area.Intersect(wanted)
		w.holes = w.holes || b.holes
		for c := range l.Channels {
			to := w.pixels[(c*area.Dy()+part.Min.Y-area.Min.Y)*area.Dx()+part.Min.X-area.Min.X:]
			from := b.pixels[(c*b.area.Dy()+part.Min.Y-b.area.Min.Y)*b.area.Dx()+part.Min.X-b.area.Min.X:]
			planes.CopyRect(planes.Rect{Width: part.Dx(), Rows: part.Dy(), DstStride: area.Dx(), SrcStride: b.area.Dx()}, to, from)
		}
		if p.X = part.Max.X; p.X == wanted.Max.X {
			p = image.Pt(wanted.Min.X, part.Max.Y)
		}
	}
	return nil
}

// reach is how far a pixel's data extend from its centre: a little over a half, so that images that
// only just meet leave no gap, nor do all-sky maps whose rim just overhangs their array.
const reach = 0.65

// blendNearHole interpolates one channel where some of the four pixels are no-data.
func (w *window) blendNearHole(plane []float32, x, y int32) float32 {
	at := int(y>>planes.FractionBits)*w.area.Dx() + int(x>>planes.FractionBits)
	upper, lower := plane[at:at+2], plane[at+w.area.Dx():][:2]
	if planes.IsNaN(upper[0]) && planes.IsNaN(upper[1]) && planes.IsNaN(lower[0]) && planes.IsNaN(lower[1]) {
		return planes.NaN
	}
	fx, fy := planes.Fraction(x), planes.Fraction(y)
	var sum, total float32
	covered := false
	for j, wy := range [2]float32{1 - fy, fy} {
		for i, wx := range [2]float32{1 - fx, fx} {
			if value := plane[at+j*w.area.Dx()+i]; !planes.IsNaN(value) {
				weight := float32(wx * wy)
				sum, total = sum+float32(weight*value), total+weight
				covered = covered || wx >= 1-reach && wy >= 1-reach
			}
		}
	}
	if !covered {
		return planes.NaN
	}
	return sum / total
}
