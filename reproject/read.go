package reproject

import (
	"image"
	"math"
	"sync"

	"github.com/terasweep/terasweep/internal/planes"
	"github.com/terasweep/terasweep/toast"
)

// At a power of two, a block's rows would compete for the same lines of cache.
var (
	// rowBlock is wide because most files are stored by rows.
	rowBlock = image.Pt(528, 64)
	// tileBlock is nearly square, so that a view reads little beyond its own outline.
	tileBlock = image.Pt(208, 160)
)

// blockAround is the area of the block that holds a pixel of the layer.
func (l *layer) blockAround(p image.Point) image.Rectangle {
	size := rowBlock
	switch {
	case l.ChunkSize > 0:
		size = image.Pt(l.ChunkSize, l.ChunkSize)
	case l.Tiled:
		size = tileBlock
	}
	corner := image.Pt(p.X-p.X%size.X, p.Y-p.Y%size.Y)
	return image.Rectangle{corner, corner.Add(size)}.Intersect(l.bounds)
}

// read fills pixels with a block of the layer, and reports whether any is no-data.
func (l *layer) read(area image.Rectangle, pixels []float32) (holes bool, err error) {
	m, release, err := l.Open()
	if err != nil {
		return false, err
	}
	defer release()
	err = l.readHalved(m, l.halvings, area, pixels)
	plane := pixels[:area.Dx()*area.Dy()]
	return planes.FirstNaN(plane) < len(plane), err
}

var quarters = sync.Pool{New: func() any { return new([]float32) }}

// readHalved makes a block from the four blocks of the next finer level, depth first, so that it
// takes one block of memory for each halving.
func (l *layer) readHalved(m Image, halvings int, area image.Rectangle, pixels []float32) error {
	whole := image.Rect(0, 0, l.Width, l.Height)
	if l.Blank != nil && l.Blank(image.Rectangle{area.Min.Mul(1 << halvings), area.Max.Mul(1 << halvings)}.Intersect(whole)) {
		planes.Fill(pixels, planes.NaN)
		return nil
	}
	if halvings == 0 {
		err := m.ReadRect(area, pixels)
		if err == nil && l.OffSky {
			trimToSky(m, area, pixels)
		}
		return err
	}

	step := 1 << (halvings - 1)
	finer := layer{Source: l.Source, bounds: image.Rect(0, 0, (l.Width+step-1)/step, (l.Height+step-1)/step)}
	under := image.Rectangle{area.Min.Mul(2), area.Max.Mul(2)}.Intersect(finer.bounds)
	size := finer.blockAround(under.Min).Size()
	buffer := quarters.Get().(*[]float32)
	defer quarters.Put(buffer)
	for y := under.Min.Y; y < under.Max.Y; y += size.Y {
		for x := under.Min.X; x < under.Max.X; x += size.X {
			part := finer.blockAround(image.Pt(x, y))
			quarter := resize(buffer, part.Dx()*part.Dy()*l.Channels)
			if err := l.readHalved(m, halvings-1, part, quarter); err != nil {
				return err
			}
			for c := range l.Channels {
				at := (c*area.Dy()+y/2-area.Min.Y)*area.Dx() + x/2 - area.Min.X
				halve(pixels[at:], area.Dx(), quarter[c*part.Dx()*part.Dy():], part.Size())
			}
		}
	}
	return nil
}

// halve averages a dense plane into dst. An odd last row or column stands alone.
func halve(dst []float32, stride int, src []float32, size image.Point) {
	for y := 0; y < size.Y; y += 2 {
		upper, lower, out := src[y*size.X:], src[min(y+1, size.Y-1)*size.X:], dst[y/2*stride:]
		planes.Halve(out[:size.X/2], upper, lower)
		if last := size.X - 1; last%2 == 0 {
			planes.Halve(out[last/2:][:1], []float32{upper[last], upper[last]}, []float32{lower[last], lower[last]})
		}
	}
}

func resize[T any](buffer *[]T, n int) []T {
	if cap(*buffer) < n {
		*buffer = make([]T, n)
	}
	*buffer = (*buffer)[:n]
	return *buffer
}

// trimToSky replaces the pixels that are off the sky, which all-sky maps fill with zeros or NaN. Those
// near the rim copy their neighbour on it, so that no dark or empty line runs along the map's cut.
func trimToSky(m Image, area image.Rectangle, pixels []float32) {
	width, height := area.Dx(), area.Dy()
	off := offSky(m, area)
	for i, isOff := range off {
		if !isOff {
			continue
		}
		const reach = 2
		from, nearest := -1, math.MaxInt
		x, y := i%width, i/width
		for v := max(y-reach, 0); v <= min(y+reach, height-1); v++ {
			for u := max(x-reach, 0); u <= min(x+reach, width-1); u++ {
				if d := (u-x)*(u-x) + (v-y)*(v-y); d < nearest && !off[v*width+u] {
					from, nearest = v*width+u, d
				}
			}
		}
		for plane := 0; plane < len(pixels); plane += len(off) {
			if pixels[plane+i] = planes.NaN; from >= 0 {
				pixels[plane+i] = pixels[plane+from]
			}
		}
	}
}

// offSky tests every pixel, except in short runs whose ends are both on the sky.
func offSky(m Projection, area image.Rectangle) []bool {
	const run = 32
	off := make([]bool, 0, area.Dx()*area.Dy())
	var points [run]Point
	var sky [run]toast.Vec
	for y := area.Min.Y; y < area.Max.Y; y++ {
		for x := area.Min.X; x < area.Max.X; x += run {
			n := min(run, area.Max.X-x)
			for i := range n {
				points[i] = Point{float64(x + i), float64(y)}
			}
			m.ToSky([]Point{points[0], points[n-1]}, sky[:2])
			if math.IsNaN(sky[0].X + sky[1].X) {
				m.ToSky(points[:n], sky[:n])
			} else {
				clear(sky[:])
			}
			for _, v := range sky[:n] {
				off = append(off, math.IsNaN(v.X))
			}
		}
	}
	return off
}
