package sinusoidal

import (
	"iter"
	"math"
	"slices"
)

// A Source is where the pixels of an image lie: a [Swath], a [Raster], a
// [LatLon] or a [Projected]. Pixels are numbered by rows, from 0.
type Source interface {
	// Tiles lists every tile that the source may reach, in the order of their names.
	Tiles() []Tile
	// Spacing is the distance between pixels, where they are smallest.
	Spacing() float64

	lattice(n int) (lons, lats []float64)
}

// A tileSource has a way of its own onto the tiles, along their parallels.
type tileSource interface {
	Source
	// match fills m for the rows of g from first on.
	match(g Grid, first int, m *matches)
}

// matches holds, for each cell, its pixel or -1, and the squared distance to it.
type matches struct {
	pixel    []int32
	distance []float32
	search   blockSearch // buffers that outlive a strip
}

func (m *matches) reset(cells int) {
	m.pixel, m.distance = resized(m.pixel, cells), resized(m.distance, cells)
	for i := range m.pixel {
		m.pixel[i] = -1
	}
}

// resized returns a slice of length n with any content, reusing s if it can.
func resized[T any](s []T, n int) []T { return slices.Grow(s[:0], n)[:n] }

// A Method says how pixels become a cell's value.
type Method string

// The methods. None fills a gap: where the pixels that count have no value, nor has the cell.
const (
	Nearest  Method = "nearest"  // the nearest pixel of a swath, or the containing one of a grid
	Mean     Method = "mean"     // the mean of the valid pixels, each weighted by its area in the cell
	Mode     Method = "mode"     // the valid value that covers most of the cell; the least, in a tie
	Bilinear Method = "bilinear" // between the valid of four pixels; Nearest, for a swath
)

// Values looks up a variable: it sets out[i] to the value of pixels[i], or to
// NaN if that pixel has none or is -1.
type Values func(pixels []int32, out []float64)

// A Strip is some whole rows of a tile, matched to a source's pixels.
type Strip struct {
	Start int     // the place of its first cell in the tile, counted by rows
	Pixel []int32 // each cell's nearest pixel, or -1
	// Cover is set by Mean and Mode on a window: in proportion to how much of each cell gave its value.
	Cover []float64

	run         *cellRun // set if it is of a window
	source      Source
	grid        Grid
	first, rows int
	near, fine  matches
	corners     corners
	hasFine     bool
	samples     []float64
}

// Strips goes through a tile from north to south, leaving out the rows that the
// source does not reach. Each strip is valid until the next. Memory does not
// depend on the size of the source.
func Strips(source Source, g Grid) iter.Seq[*Strip] {
	direct, ok := source.(tileSource)
	if !ok {
		return g.Window().Strips(source, true)
	}
	// About this many source rows keep a search in the cache, and its margins small.
	const sourceRows, mostCells = 100, 1 << 17
	rows := max(1, int(min(sourceRows*source.Spacing()/g.CellWidth(), float64(mostCells/g.Size))))
	return func(yield func(*Strip) bool) {
		s := &Strip{source: source, grid: g}
		for s.first = 0; s.first < g.Size; s.first += rows {
			s.rows = min(rows, g.Size-s.first)
			s.near.reset(s.rows * g.Size)
			direct.match(g, s.first, &s.near)
			s.Start, s.Pixel = s.first*g.Size, s.near.pixel
			s.hasFine, s.corners.ready = false, false
			if slices.ContainsFunc(s.Pixel, func(p int32) bool { return p >= 0 }) && !yield(s) {
				return
			}
		}
	}
}

// Distance is the straight line from a cell's centre to Pixel[cell]. It is 0 for a regular grid.
func (s *Strip) Distance(cell int) float64 {
	if s.Regular() {
		return 0
	}
	return math.Sqrt(float64(s.near.distance[cell]))
}

// Regular reports whether the source is a grid, and not a swath.
func (s *Strip) Regular() bool {
	_, isSwath := s.source.(*Swath)
	return !isSwath
}

// Sample resamples one variable into out, which is as long as Pixel.
func (s *Strip) Sample(method Method, values Values, out []float64) {
	grid, isRegular := s.source.(regular)
	switch {
	case s.run != nil:
		s.sampleRun(method, values, out)
	case method == Mean:
		s.coarsen(values, out, mean)
	case method == Mode:
		s.coarsen(values, out, mode)
	case method == Bilinear && isRegular:
		s.interpolate(grid, values, out)
	default:
		values(s.Pixel, out)
	}
}
