package coadd

import (
	"crypto/sha256"
	"encoding/hex"
	"image"
	"math"

	"github.com/terasweep/terasweep/internal/planes"
	"github.com/terasweep/terasweep/mpi"
)

// A Surface is bilinear between nodes that lie Step pixels apart, from a frame's first pixel to past its last.
type Surface struct {
	Columns, Step int
	Nodes         []float32
	Mean          float64
}

func (s *Surface) digest() string {
	sum := sha256.Sum256(mpi.Bytes(s.Nodes))
	return hex.EncodeToString(sum[:12])
}

// addTo multiplies a window's pixels by a factor, and adds the surface.
func (s *Surface) addTo(pixels []float32, window image.Rectangle, factor float32) {
	width := window.Dx()
	rows := make([]float32, 2*width)
	lower, upper := rows[:width], rows[width:]
	s.expand(upper, window.Min.Y/s.Step, window.Min.X)
	for y := window.Min.Y; y < window.Max.Y; y++ {
		if y == window.Min.Y || y%s.Step == 0 {
			lower, upper = upper, lower
			s.expand(upper, y/s.Step+1, window.Min.X)
		}
		planes.ScaleAndShift(pixels[(y-window.Min.Y)*width:][:width], lower, upper, factor, float32(y%s.Step)/float32(s.Step))
	}
}

// expand interpolates a row of nodes at each pixel from the given one on.
func (s *Surface) expand(dst []float32, row, x int) {
	nodes, phase := s.Nodes[row*s.Columns+x/s.Step:], x%s.Step
	for ; len(dst) > 0; nodes, phase = nodes[1:], 0 {
		start, slope := nodes[0], (nodes[1]-nodes[0])/float32(s.Step)
		n := min(s.Step-phase, len(dst))
		for i := range dst[:n] {
			dst[i] = start + float32(float32(phase+i)*slope)
		}
		dst = dst[n:]
	}
}

// fitSurface smooths a frame's corrections: a plane, and the rest by normalised convolution (Knutsson and
// Westin 1993) with a Gaussian whose sigma is 1.5 cells. Far from any sample only the plane is left.
func (m *matcher) fitSurface(frame int, corrections []float64) Surface {
	footprint := &m.stack.Frames[frame].Footprint
	s := Surface{Step: max(int(m.cellAngle/footprint.PixelAngle), 8)}
	s.Columns = (footprint.Width-1)/s.Step + 2
	rows := (footprint.Height-1)/s.Step + 2
	plane, mean := m.fitPlane(m.byFrame[frame], corrections)
	s.Mean = mean

	sums, weights := make([]float64, s.Columns*rows), make([]float64, s.Columns*rows)
	for _, i := range m.byFrame[frame] {
		x := min(max(float64(m.samples[i].X)/float64(s.Step), 0), float64(s.Columns)-1.001)
		y := min(max(float64(m.samples[i].Y)/float64(s.Step), 0), float64(rows)-1.001)
		b := m.basis(i)
		rest := corrections[i] - (plane[0] + float64(plane[1]*b[1]) + float64(plane[2]*b[2]))
		fx, fy := x-math.Floor(x), y-math.Floor(y)
		for k, share := range [...]float64{(1 - fx) * (1 - fy), fx * (1 - fy), (1 - fx) * fy, fx * fy} {
			node := (int(y)+k/2)*s.Columns + int(x) + k%2
			sums[node] += float64(share * m.weight(i) * rest)
			weights[node] += float64(share * m.weight(i))
		}
	}
	const passes = 4
	for range passes {
		blur(sums, s.Columns)
		blur(weights, s.Columns)
	}
	s.Nodes = make([]float32, len(sums))
	for node := range s.Nodes {
		const planeWeight = 1e-3
		x := 2*float64(node%s.Columns*s.Step)/float64(footprint.Width) - 1
		y := 2*float64(node/s.Columns*s.Step)/float64(footprint.Height) - 1
		s.Nodes[node] = float32(plane[0] + float64(plane[1]*x) + float64(plane[2]*y) + sums[node]/(weights[node]+planeWeight))
	}
	return s
}

// fitPlane is the weighted least-squares plane through some samples' values. It stays level along a
// direction in which they do not spread.
func (m *matcher) fitPlane(samples []int, values []float64) (plane [3]float64, mean float64) {
	var total, mx, my float64
	for _, i := range samples {
		b, w := m.basis(i), m.weight(i)
		total += w
		mx += float64(w * b[1])
		my += float64(w * b[2])
		mean += float64(w * values[i])
	}
	mx, my, mean = mx/total, my/total, mean/total
	ridge := float64(1e-4 * total)
	xx, xy, yy, xv, yv := ridge, 0.0, ridge, 0.0, 0.0
	for _, i := range samples {
		b, w := m.basis(i), m.weight(i)
		x, y, v := b[1]-mx, b[2]-my, values[i]-mean
		xx += float64(w * x * x)
		xy += float64(w * x * y)
		yy += float64(w * y * y)
		xv += float64(w * x * v)
		yv += float64(w * y * v)
	}
	determinant := float64(xx*yy) - float64(xy*xy)
	plane[1] = (float64(xv*yy) - float64(yv*xy)) / determinant
	plane[2] = (float64(yv*xx) - float64(xv*xy)) / determinant
	plane[0] = mean - float64(plane[1]*mx) - float64(plane[2]*my)
	return plane, mean
}

// blur applies (1, 2, 1) / 4 along both axes, with zeros beyond the sides.
func blur(values []float64, columns int) {
	line := func(start, step, n int) {
		before := 0.0
		for k := range n {
			own, after := values[start+k*step], 0.0
			if k+1 < n {
				after = values[start+(k+1)*step]
			}
			values[start+k*step] = (before + after + (own + own)) / 4
			before = own
		}
	}
	rows := len(values) / columns
	for y := range rows {
		line(y*columns, 1, columns)
	}
	for x := range columns {
		line(x, columns, rows)
	}
}
