package sinusoidal

import (
	"math"
	"slices"
)

// coarsen cuts each cell into k by k parts, gives each part its nearest pixel and
// reduces them. That weights a pixel by the ground that is nearer to it than to any
// other, so the overlapping scans at a swath's edge are not counted twice.
func (s *Strip) coarsen(values Values, out []float64, reduce func([]float64) float64) {
	size, k := s.grid.Size, subdivisions(s.source, s.grid)
	perRow := k * k * size
	if !s.hasFine {
		s.fine.reset(s.rows * perRow)
		s.source.(tileSource).match(Grid{s.grid.Tile, k * size}, k*s.first, &s.fine)
		s.hasFine = true
	}
	s.samples = resized(s.samples, perRow)
	valid := make([]float64, 0, k*k)
	for row := range s.rows {
		values(s.fine.pixel[row*perRow:][:perRow], s.samples)
		onGlobe := s.grid.Row(s.first + row)
		for col := range size {
			valid = valid[:0]
			for part := col * k; part < perRow; part += k * size {
				for _, v := range s.samples[part : part+k] {
					if !math.IsNaN(v) {
						valid = append(valid, v)
					}
				}
			}
			out[row*size+col] = math.NaN()
			if len(valid) > 0 && col >= onGlobe.From && col < onGlobe.To {
				out[row*size+col] = reduce(valid)
			}
		}
	}
}

// subdivisions makes the parts fit a raster's pixels exactly if it can, and
// otherwise half as wide as a pixel.
func subdivisions(source Source, g Grid) int {
	const finestGrid, mostPerRow = 9600, 1 << 22
	most := max(1, min(finestGrid/g.Size, int(math.Sqrt(float64(mostPerRow/g.Size)))))
	pixelsPerCell := g.CellWidth() / source.Spacing()
	if _, isRaster := source.(*Raster); isRaster {
		for k := 1; k <= most; k++ {
			if parts := float64(k) / pixelsPerCell; parts > 0.5 && math.Abs(parts-math.Round(parts)) < 1e-6 {
				return k
			}
		}
	}
	return int(min(max(2, math.Ceil(2*pixelsPerCell)), float64(most)))
}

func mean(values []float64) float64 {
	sum := 0.0
	for _, v := range values {
		sum += v
	}
	return sum / float64(len(values))
}

func mode(values []float64) float64 {
	slices.Sort(values)
	best, longest, start := values[0], 0, 0
	for i, v := range values {
		if v != values[start] {
			start = i
		}
		if i-start > longest {
			best, longest = v, i-start
		}
	}
	return best
}
