package reproject

import (
	"errors"
	"math"

	"github.com/terasweep/terasweep/toast"
)

// Cap is the part of the sphere within a straight-line distance of a direction. A Chord of 2 is all of it.
type Cap struct {
	Center toast.Vec
	Chord  float64
}

func (c Cap) meets(other Cap) bool {
	gap, reach := c.Center.Sub(other.Center), c.Chord+other.Chord
	return gap.Dot(gap) <= reach*reach
}

func (c *Cap) include(v toast.Vec) { c.Chord = max(c.Chord, c.Center.Sub(v).Norm()) }

func capAround(cell toast.Cell) Cap {
	c := Cap{Center: cell.Center()}
	for _, corner := range [...]toast.Vec{cell.TopLeft, cell.TopRight, cell.BottomLeft, cell.BottomRight} {
		c.include(corner)
	}
	return c
}

// MeetsTiles reports whether c may overlap a tile of a level for which has is true. That must also be true of
// such a tile's ancestors.
func (c Cap) MeetsTiles(grid toast.Grid, level int, has func(toast.Tile) bool) bool {
	var meets func(t toast.Tile, cell toast.Cell) bool
	meets = func(t toast.Tile, cell toast.Cell) bool {
		if !has(t) || !capAround(cell).meets(c) {
			return false
		}
		if t.Level >= level {
			return true
		}
		children := t.Children()
		for i, child := range cell.Children() {
			if meets(children[i], child) {
				return true
			}
		}
		return false
	}
	for _, quarter := range (toast.Tile{}).Children() {
		if meets(quarter, grid.Cell(quarter)) {
			return true
		}
	}
	return false
}

// Footprint says where an image lies, so that work can be planned without opening it.
type Footprint struct {
	Width, Height int
	PixelAngle    float64 // the side of a pixel near the centre, in radians
	Area          float64 // in steradians, roughly
	Bound         Cap     // holds the whole image
	Pieces        []Cap   // hold it more closely
	Wraps         bool    // its left and right edges meet
	OffSky        bool    // some pixels, such as the corners of an Aitoff map, are nowhere on the sphere
}

// Measure finds the footprint of an image.
func Measure(m Image) (Footprint, error) {
	var f Footprint
	f.Width, f.Height = m.Size()
	// Pieces are nearly square, however long the image is.
	long, short := float64(max(f.Width, f.Height)), float64(min(f.Width, f.Height))
	side := max(min(short, math.Sqrt(long*short)/4), long/256)
	if f.cover(m, side); f.OffSky {
		f.cover(m, long/24)
	}
	if f.PixelAngle == 0 {
		return f, errors.New("its WCS puts none of its pixels on the sky")
	}
	for _, piece := range f.Pieces {
		f.Bound.Chord = min(max(f.Bound.Chord, f.Bound.Center.Sub(piece.Center).Norm()+piece.Chord), 2)
	}

	var ends [3]toast.Vec
	y := float64(f.Height-1) / 2
	m.ToSky([]Point{{0, y}, {1, y}, {float64(f.Width - 1), y}}, ends[:])
	f.Wraps = f.Width > 4 && math.Abs(ends[0].Angle(ends[2])/ends[0].Angle(ends[1])-1) < 0.1
	return f, nil
}

// cover cuts the image into pieces of about the given side, and puts a cap around samples of each.
func (f *Footprint) cover(m Image, side float64) {
	const steps = 4
	cols, rows := int(math.Ceil(float64(f.Width)/side)), int(math.Ceil(float64(f.Height)/side))
	dx, dy := float64(f.Width)/float64(cols), float64(f.Height)/float64(rows)
	f.Pieces, f.Area = nil, 0
	nearest := math.Inf(1)
	var points [(steps + 1) * (steps + 1)]Point
	var sky [len(points)]toast.Vec
	for piece := range cols * rows {
		for i := range points {
			x, y := float64(piece%cols)+float64(i%(steps+1))/steps, float64(piece/cols)+float64(i/(steps+1))/steps
			// The very edge of an all-sky map may round to outside its projection.
			points[i] = Point{min(max(x*dx-0.5, -0.499), float64(f.Width)-0.501), min(max(y*dy-0.5, -0.499), float64(f.Height)-0.501)}
		}
		m.ToSky(points[:], sky[:])
		c, onSky := capAroundSamples(sky[:])
		if onSky < len(points) {
			f.OffSky = true
			c.Chord *= 3
		}
		if onSky == 0 {
			continue
		}
		angle := pixelAngleAt(m, points[len(points)/2])
		c.Chord += 2 * angle
		f.Pieces = append(f.Pieces, c)
		f.Area += angle * angle * dx * dy
		for i, p := range points {
			if d := math.Hypot(p.X-float64(f.Width-1)/2, p.Y-float64(f.Height-1)/2); d < nearest && !math.IsNaN(sky[i].X) {
				if angle := pixelAngleAt(m, p); angle > 0 {
					nearest, f.PixelAngle, f.Bound.Center = d, angle, sky[i]
				}
			}
		}
	}
}

func capAroundSamples(sky []toast.Vec) (c Cap, onSky int) {
	for _, v := range sky {
		if !math.IsNaN(v.X) {
			c.Center = c.Center.Add(v)
			onSky++
		}
	}
	c.Center = c.Center.Unit()
	for _, v := range sky {
		if !math.IsNaN(v.X) {
			c.include(v)
		}
	}
	c.Chord *= 1.02 // for the curve between samples
	return c, onSky
}

// pixelAngleAt is 0 off the sky.
func pixelAngleAt(m Projection, p Point) float64 {
	const step = 0.25
	var sky [3]toast.Vec
	m.ToSky([]Point{p, {p.X + step, p.Y}, {p.X, p.Y + step}}, sky[:])
	if angle := math.Sqrt(sky[1].Sub(sky[0]).Cross(sky[2].Sub(sky[0])).Norm()) / step; angle > 0 {
		return angle
	}
	return 0
}

// Touching appends to found those of the candidates, which index sources, that may have pixels in cell.
func Touching(found []int, cell toast.Cell, sources []Source, candidates []int) []int {
	around := capAround(cell)
	for _, i := range candidates {
		if sources[i].Meets(around) {
			found = append(found, i)
		}
	}
	return found
}

// Meets reports whether the image may have pixels in a cap.
func (f *Footprint) Meets(c Cap) bool {
	if f.Bound.meets(c) {
		for _, piece := range f.Pieces {
			if piece.meets(c) {
				return true
			}
		}
	}
	return false
}

// Enclose is a cap that holds all of the given ones, centred on their mean.
func Enclose(caps []Cap) Cap {
	// The tiny bias gives a centre even to caps that balance exactly.
	all := Cap{Center: toast.Vec{X: 1e-9}}
	for _, c := range caps {
		all.Center = all.Center.Add(c.Center)
	}
	all.Center = all.Center.Unit()
	for _, c := range caps {
		all.Chord = min(max(all.Chord, all.Center.Sub(c.Center).Norm()+c.Chord), 2)
	}
	return all
}
