package plates

import (
	"context"
	"image"
	"math"
	"slices"
	"sync/atomic"

	"github.com/terasweep/terasweep/internal/planes"
	"github.com/terasweep/terasweep/internal/sky/frames"
	"github.com/terasweep/terasweep/reproject"
)

// levels are a plate's headline figures, in its own units.
type levels struct {
	Sky        float32    // the median background of the centre
	Dark       float32    // the background where it is low,
	DarkAt     [2]float32 // and that place, from 0 to 1
	Noise      float32
	Top        float32 // the brightest pixel in any probe
	Saturation float32 // where stars stop getting brighter, or 0 if too few do
	Solid      bool    // no pixel is blank
}

const (
	maxGridSide = 64
	minSide     = 8 // pixels, for a plate
)

// measureWindow suits the raw tiles and the rows of a FITS file alike.
var measureWindow = image.Pt(1536, 384)

// A sampler takes a lattice of pixels: perCell x perCell of them in each cell of the background.
type sampler struct {
	side, perCell int
	xs, ys        []int
	values        []float32
	differences   []float32 // from a pixel nearby, in the centre of the plate; NaN elsewhere
}

func newSampler(width, height int) *sampler {
	s := &sampler{side: min(max(min(width, height)/8, 4), maxGridSide)}
	// Every other pixel, or more where the cells are too few for smoothing to average their noise away.
	s.perCell = min(max(min(width, height)/s.side/2-1, 112/s.side, 3), 9) | 1
	n := s.side * s.perCell
	for i := range n {
		s.xs, s.ys = append(s.xs, (2*i+1)*width/(2*n)), append(s.ys, (2*i+1)*height/(2*n))
	}
	s.values, s.differences = make([]float32, n*n), slices.Repeat([]float32{nan}, n*n)
	return s
}

// within is the range of the sorted positions that lie from one value up to another.
func within(positions []int, from, to int) (first, end int) {
	first, _ = slices.BinarySearch(positions, from)
	end, _ = slices.BinarySearch(positions, to)
	return first, end
}

func (s *sampler) read(window image.Rectangle, pixels []float32) {
	const gap = 3 // pixels, past the grain that scanning and compression smear
	n := len(s.xs)
	left, right := within(s.xs, window.Min.X, window.Max.X)
	for j, end := within(s.ys, window.Min.Y, window.Max.Y); j < end; j++ {
		row := pixels[(s.ys[j]-window.Min.Y)*window.Dx():][:window.Dx()]
		for i := left; i < right; i++ {
			x := s.xs[i] - window.Min.X
			s.values[j*n+i] = row[x]
			if 4*min(i, j) >= n && 4*max(i, j) < 3*n && x+gap < len(row) {
				s.differences[j*n+i] = abs(row[x] - row[x+gap])
			}
		}
	}
}

func (s *sampler) background() grid {
	g, n := newGrid(s.side), len(s.xs)
	cell := make([]float32, s.perCell*s.perCell)
	for i := range g.Cells {
		corner := s.values[(i/s.side*n+i%s.side)*s.perCell:]
		for row := range s.perCell {
			copy(cell[row*s.perCell:][:s.perCell], corner[row*n:])
		}
		g.Cells[i] = median(cell)
	}
	return g
}

// noise is the standard deviation of normal noise with the same median difference.
func (s *sampler) noise() float32 { return median(s.differences) / (0.6745 * math.Sqrt2) }

// readSparsely fills only those pixels of a window that are looked at: the samples' rows and the boxes of probes.
// With the window's last row, that touches every tile.
func (s *sampler) readSparsely(m reproject.Raster, window image.Rectangle, boxes []image.Rectangle, pixels []float32) error {
	first, end := within(s.ys, window.Min.Y, window.Max.Y)
	for _, y := range append(slices.Clone(s.ys[first:end]), window.Max.Y-1) {
		row := image.Rect(window.Min.X, y, window.Max.X, y+1)
		if err := m.ReadRect(row, pixels[(y-window.Min.Y)*window.Dx():]); err != nil {
			return err
		}
	}
	var part []float32
	for _, box := range boxes {
		part = slices.Grow(part[:0], box.Dx()*box.Dy())[:box.Dx()*box.Dy()]
		if err := m.ReadRect(box, part); err != nil {
			return err
		}
		copyRect(window, pixels, box, part)
	}
	return nil
}

// measure decodes all of a plate once, which also proves that it can be read.
func measure(ctx context.Context, m frames.Image, o *Outline, net probeNet, threads int) (levels, measurement, error) {
	samples, probes := newSampler(o.Width, o.Height), net.place(o, m)
	size := measureWindow
	if o.Width*o.Height <= 2*size.X*size.Y {
		size = image.Pt(o.Width, o.Height)
	}
	inWindow := map[image.Point][]int{}
	for i, p := range probes {
		corner := image.Pt(int(p.X)/size.X*size.X, int(p.Y)/size.Y*size.Y)
		inWindow[corner] = append(inWindow[corner], i)
	}
	radius, isStar := float32(net.Radius/o.Pixel), make([]bool, len(probes))
	var holes atomic.Bool
	err := inParallel(ctx, threads, cut(image.Rect(0, 0, o.Width, o.Height), size), func(window image.Rectangle) error {
		pixels, release := borrow(window.Dx() * window.Dy())
		defer release()
		reader := newProbeReader(window, pixels, radius)
		var err error
		if m.Tiled {
			boxes := each(inWindow[window.Min], func(i int) image.Rectangle { return reader.box(&probes[i]).Intersect(window) })
			err = samples.readSparsely(m, window, boxes, pixels)
		} else {
			err = m.ReadRect(window, pixels)
		}
		if err != nil {
			return err
		}
		if !m.Tiled && planes.FirstNaN(pixels) < len(pixels) {
			holes.Store(true)
		}
		samples.read(window, pixels)
		for _, i := range inWindow[window.Min] {
			isStar[i] = reader.read(&probes[i])
		}
		return nil
	})
	if err != nil {
		return levels{}, measurement{}, err
	}

	result := measurement{Background: samples.background()}
	l := levels{Sky: median(result.Background.centre()), Noise: samples.noise(), Solid: !holes.Load()}
	cells, side := result.Background.Cells, result.Background.Side
	if l.Dark = quantile(slices.Clone(cells), 0.25); planes.IsNaN(l.Dark) {
		return l, result, frames.ErrBlank
	}
	at := slices.Index(cells, l.Dark)
	l.DarkAt, l.Top = [2]float32{(float32(at%side) + 0.5) / float32(side), (float32(at/side) + 0.5) / float32(side)}, l.Dark
	var starPeaks []float32
	for i, p := range probes {
		if !planes.IsNaN(p.Light) {
			result.Probes, l.Top = append(result.Probes, p), max(l.Top, p.Peak)
		}
		if isStar[i] {
			starPeaks = append(starPeaks, p.Peak)
		}
	}
	l.Saturation = l.saturation(starPeaks)
	return l, result, nil
}

// saturation looks for a pile of stars at the top. Bright stars are so rare that, where nothing
// saturates, the brightest stands alone.
func (l levels) saturation(starPeaks []float32) float32 {
	const pile, depth, aboveNoise = 3, 0.1, 30
	span := l.Top - l.Dark
	starPeaks = slices.DeleteFunc(starPeaks, func(peak float32) bool { return peak < l.Top-depth*span })
	if len(starPeaks) < pile || span <= aboveNoise*l.Noise {
		return 0
	}
	return median(starPeaks)
}
