package plates

import (
	"image"
	"math"
	"slices"

	"github.com/terasweep/terasweep/internal/planes"
	"github.com/terasweep/terasweep/reproject"
	"github.com/terasweep/terasweep/toast"
)

// A probe is a small soft-edged aperture at a fixed place on the sky. Every plate measures the
// probes that fall on it, so plates can be compared on exactly the same light without their pixels
// ever meeting.
type probe struct {
	ID    uint64  // ascending on each plate
	X, Y  float32 // in pixels
	Light float32 // the weighted mean
	Peak  float32 // the brightest pixel
}

// A probeNet sets probesAcross^2 probes in each cell of a TOAST level.
type probeNet struct {
	Level  int
	Radius float64 // radians
}

const probesAcross = 4

// netFor spaces probes so that the largest plate has a few thousand, and the coarsest resolves them.
// The result changes in steps, so that adding a plate seldom has the others measured again.
func netFor(plates []*plate) probeNet {
	var pixel, side float64
	for _, p := range plates {
		pixel, side = max(pixel, p.Pixel), max(side, p.Pixel*math.Sqrt(float64(p.Width)*float64(p.Height)))
	}
	pixel = math.Exp2(math.Round(4*math.Log2(pixel)) / 4)
	net := probeNet{Level: min(max(int(math.Log2(sphereSide/(probesAcross*max(6*pixel, side/90)))), 2), 28)}
	net.Radius = min(max(0.6*net.cellSide()/probesAcross, 4*pixel), 10*pixel)
	return net
}

// sphereSide is the side of a square with the sphere's area.
const sphereSide = 2 * math.SqrtPi

func (n probeNet) cellSide() float64 { return math.Ldexp(sphereSide, -n.Level) }

// place lists the probes on a plate. Only the corners of cells go through its solution.
func (n probeNet) place(o *Outline, projection reproject.Projection) []probe {
	type leaf struct {
		id      uint64
		corners [4]int
	}
	var leaves []leaf
	var corners []toast.Vec
	known := map[toast.Vec]int{}
	var visit func(cell toast.Cell, level int, id uint64)
	visit = func(cell toast.Cell, level int, id uint64) {
		around := [4]toast.Vec{cell.TopLeft, cell.TopRight, cell.BottomLeft, cell.BottomRight}
		if o.Radius < math.Pi && o.excludes(around, 0) {
			return
		}
		if level < n.Level {
			for i, child := range cell.Children() {
				visit(child, level+1, 4*id+uint64(i))
			}
			return
		}
		l := leaf{id: id}
		for i, corner := range around {
			at, ok := known[corner]
			if !ok {
				at, known[corner], corners = len(corners), len(corners), append(corners, corner)
			}
			l.corners[i] = at
		}
		leaves = append(leaves, l)
	}
	for i, quarter := range (toast.Tile{}).Children() {
		visit(toast.Grid{}.Cell(quarter), 1, uint64(i))
	}

	pixels := make([]reproject.Point, len(corners))
	projection.ToPixels(corners, pixels)
	probes := make([]probe, 0, len(leaves)*probesAcross*probesAcross)
	for _, l := range leaves {
		a, b, c, d := pixels[l.corners[0]], pixels[l.corners[1]], pixels[l.corners[2]], pixels[l.corners[3]]
		if !(distance(a, d)+distance(b, c) < 8*n.cellSide()/o.Pixel) {
			continue // the cell is off the map, or across its edge
		}
		for i := range probesAcross * probesAcross {
			u, v := (float64(i%probesAcross)+0.5)/probesAcross, (float64(i/probesAcross)+0.5)/probesAcross
			p := between(between(a, b, u), between(c, d, u), v)
			if p.X > 0 && p.Y > 0 && p.X < float64(o.Width-1) && p.Y < float64(o.Height-1) {
				probes = append(probes, probe{ID: l.id*probesAcross*probesAcross + uint64(i), X: float32(p.X), Y: float32(p.Y), Light: nan})
			}
		}
	}
	return probes
}

func distance(a, b reproject.Point) float64 { return math.Hypot(a.X-b.X, a.Y-b.Y) }

func between(a, b reproject.Point, t float64) reproject.Point {
	return reproject.Point{X: a.X + float64(t*(b.X-a.X)), Y: a.Y + float64(t*(b.Y-a.Y))}
}

// A probeReader measures the probes of one window.
type probeReader struct {
	window            image.Rectangle
	pixels            []float32
	radius            float32
	down, sums, peaks []float32
}

func newProbeReader(window image.Rectangle, pixels []float32, radius float32) *probeReader {
	side := min(int(2*radius)+2, max(window.Dx(), window.Dy())) + lanes
	return &probeReader{window, pixels, radius, make([]float32, side), make([]float32, side), make([]float32, side)}
}

func (r *probeReader) weight(distance float32) float32 {
	w := 1 - float32(distance*distance)/float32(r.radius*r.radius)
	return w * w
}

func (r *probeReader) box(p *probe) image.Rectangle {
	return image.Rect(int(p.X-r.radius+1), int(p.Y-r.radius+1), int(p.X+r.radius)+1, int(p.Y+r.radius)+1)
}

// read measures the probe if all of it is in the window. It reports whether the peak is that of a
// star whose centre is in the middle of the probe, and so in no other probe's.
func (r *probeReader) read(p *probe) (star bool) {
	box := r.box(p)
	if min(p.X, p.Y) < r.radius || !box.In(r.window) {
		return false
	}
	var sum, rowWeight, columnWeight float32
	down, sums, peaks := r.down[:box.Dy()], r.sums[:box.Dx()], r.peaks[:box.Dx()]
	for i := range down {
		down[i] = r.weight(float32(box.Min.Y+i) - p.Y)
		columnWeight += down[i]
	}
	corner, stride := box.Min.Sub(r.window.Min), r.window.Dx()
	pixels := r.pixels[corner.Y*stride+corner.X:]
	weighColumns(sums, peaks, pixels, stride, down)
	for i := range sums {
		w := r.weight(float32(box.Min.X+i) - p.X)
		sum, rowWeight = sum+float32(w*sums[i]), rowWeight+w
	}
	if p.Light = sum / (rowWeight * columnWeight); planes.IsNaN(sum) {
		return false
	}
	p.Peak = slices.Max(peaks)
	at := image.Pt(slices.Index(peaks, p.Peak), 0)
	for pixels[at.Y*stride+at.X] != p.Peak {
		at.Y++
	}
	at = at.Add(box.Min)
	return max(abs(float32(at.X)-p.X), abs(float32(at.Y)-p.Y)) < 0.6*r.radius
}
