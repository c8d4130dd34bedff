package sinusoidal

import (
	"math"
	"slices"
)

// Ties says where along one direction of a swath positions are given: tie i
// lies at pixel Offset + i*Step. The zero value means at every pixel.
type Ties struct {
	Count        int
	Offset, Step float64
}

func (t Ties) orEvery(pixels int) Ties {
	if t.Count == 0 {
		return Ties{Count: pixels, Step: 1}
	}
	return t
}

// at is the place of a pixel among the ties.
func (t Ties) at(pixel int) float64 { return (float64(pixel) - t.Offset) / t.Step }

// Geolocation describes a swath of Rows by Cols pixels.
type Geolocation struct {
	Rows, Cols    int
	Along, Across Ties
	// TiesPerScan, if 2 or more, is how many rows of ties one sweep of the mirror
	// makes. Scans overlap towards the edges, so none is interpolated with the next.
	TiesPerScan int
	// Read gives one row of ties. A position off the globe, such as NaN or -999, is ignored.
	Read func(row int, lat, lon []float64)
}

// A Swath is an image whose pixels each have a position of their own.
type Swath struct {
	// Radius is how far a cell's centre may lie from its pixel, in a straight line.
	// It starts just large enough to leave no holes between the largest pixels.
	Radius float64

	cols    int
	ties    []vector // rows of ties, at every column
	rows    []rowBlend
	patches []patch
	spacing float64
}

// A rowBlend places a row of pixels between a row of ties and the next.
type rowBlend struct {
	tie int
	t   float32
}

// NewSwath interpolates and indexes the positions, in 12 bytes for each column of
// each row of ties. Unit vectors are interpolated: along the track by lines within a
// scan, and across it by parabolas, which follow the pixels' growth towards the edge.
func NewSwath(g Geolocation) *Swath {
	along, across := g.Along.orEvery(g.Rows), g.Across.orEvery(g.Cols)
	s := &Swath{cols: g.Cols, ties: make([]vector, along.Count*g.Cols), rows: blendRows(g.Rows, along, g.TiesPerScan)}
	lat, lon, given := make([]float64, across.Count), make([]float64, across.Count), make([]vector, across.Count)
	stencils := columnStencils(g.Cols, across)
	for row := range along.Count {
		g.Read(row, lat, lon)
		out := s.ties[row*g.Cols:][:g.Cols]
		if g.Across.Count == 0 {
			toVectors(lat, lon, out)
			continue
		}
		toVectors(lat, lon, given)
		for col := range stencils {
			out[col] = stencils[col].apply(given)
		}
	}
	s.measurePixels()
	s.cutPatches()
	return s
}

func blendRows(rows int, along Ties, perScan int) []rowBlend {
	blends := make([]rowBlend, rows)
	for row := range blends {
		at, first, last := along.at(row), 0, along.Count-1
		if perScan >= 2 {
			first = min(int(float64(row)/along.Step)/perScan*perScan, last)
			last = min(first+perScan-1, last)
		}
		tie := max(min(int(at), last), first)
		if at == float64(tie) || first == last {
			blends[row].tie = tie
			continue
		}
		tie = min(tie, last-1)
		blends[row] = rowBlend{tie, float32(at - float64(tie))}
	}
	return blends
}

// A stencil is a parabola through three ties, as weights of the steps to either side.
type stencil struct {
	before, middle, after int
	back, forward         float32
}

func columnStencils(cols int, across Ties) []stencil {
	stencils := make([]stencil, cols)
	for col := range stencils {
		at, last := across.at(col), across.Count-1
		i := max(min(int(math.Round(at)), last), 0)
		switch {
		case at == float64(i) || last == 0:
			stencils[col] = stencil{i, i, i, 0, 0}
		case last == 1:
			stencils[col] = stencil{0, 0, 1, 0, float32(at)}
		default:
			i = max(min(i, last-1), 1)
			t := float32(at - float64(i))
			stencils[col] = stencil{i - 1, i, i + 1, t * (t - 1) / 2, t * (t + 1) / 2}
		}
	}
	return stencils
}

func (s *stencil) apply(ties []vector) vector {
	middle := ties[s.middle]
	return middle.plus(ties[s.before].minus(middle).times(s.back).plus(ties[s.after].minus(middle).times(s.forward)))
}

// span returns the positions of some pixels of a row, which it may put in buffer.
func (s *Swath) span(row, from, to int, buffer []vector) []vector {
	blend := s.rows[row]
	first := s.ties[blend.tie*s.cols:][from:to]
	if blend.t == 0 {
		return first
	}
	second, buffer := s.ties[(blend.tie+1)*s.cols:][from:to], buffer[:len(first)]
	for i, a := range first {
		buffer[i] = a.plus(second[i].minus(a).times(blend.t))
	}
	return buffer
}

// Position is where a pixel lies, or NaN.
func (s *Swath) Position(row, col int) (lat, lon float64) {
	return s.span(row, col, col+1, make([]vector, 1))[0].latLon()
}

// PositionOf is Position for a pixel's number.
func (s *Swath) PositionOf(pixel int32) (lat, lon float64) {
	return s.Position(int(pixel)/s.cols, int(pixel)%s.cols)
}

// Spacing is the distance between neighbours in a row, near nadir.
func (s *Swath) Spacing() float64 { return s.spacing }

// measurePixels sets the spacing and radius from a sample of rows. Quantiles keep
// them safe from stray positions, and from the jumps between scans.
func (s *Swath) measurePixels() {
	const fallback = 1000.0
	var widths, reaches []float64
	here, next := make([]vector, s.cols), make([]vector, s.cols)
	for _, stride := range []int{len(s.rows)/32 | 1, 1} {
		if stride%5 == 0 { // do not fall in step with scans of 10 rows
			stride += 2
		}
		for row := 0; row < len(s.rows); row += stride {
			a, b, reach := s.span(row, 0, s.cols, here), s.span(min(row+1, len(s.rows)-1), 0, s.cols, next), 0.0
			for col := s.cols - 1; col > 0; col -= 1 + min(col, s.cols-col)/32 { // densest at the edges
				width, height := a[col].minus(a[col-1]).length(), b[col].minus(a[col]).length()
				if width > 0 && height >= 0 {
					widths, reach = append(widths, width), max(reach, math.Hypot(width, height)/2)
				}
			}
			if reach > 0 {
				reaches = append(reaches, reach)
			}
		}
		if len(reaches) >= 8 {
			break
		}
	}
	if len(reaches) == 0 {
		s.spacing, s.Radius = fallback, fallback
		return
	}
	slices.Sort(widths)
	slices.Sort(reaches)
	s.spacing = max(widths[len(widths)/10]*EarthRadius, 1)
	radius := max(1.1*reaches[len(reaches)/2]*EarthRadius, 1)
	unit := math.Pow(10, math.Floor(math.Log10(radius))-1)
	s.Radius = math.Ceil(radius/unit) * unit
}
