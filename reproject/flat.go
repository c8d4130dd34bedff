package reproject

import (
	"image"
	"math"

	"github.com/terasweep/terasweep/toast"
)

// A Block is an area of a flat grid, by rows.
type Block struct {
	Area image.Rectangle
	// Pixels holds one channel after another. No-data is NaN.
	Pixels []float32
	// Weights, Depth and Rejected are those of a Canvas. Only a co-add has them.
	Weights, Depth, Rejected []float32
	// Tally is for callers that count each block by itself; see Renderer.TakeTally.
	Tally Tally
}

const flatSide = 256

// BlockSide is that of the squares in which DrawBlock works. Areas whose sides are multiples of it waste nothing.
func (m *Mosaic) BlockSide() int { return flatSide - 2*m.margin }

// DrawBlock fills b with an area of a grid, and reuses its memory.
func (r *Renderer) DrawBlock(grid Grid, area image.Rectangle, b *Block) error {
	m := r.mosaic
	if r.canvas.Pixels == nil {
		r.canvas = m.NewCanvas(flatSide)
		if m.coadd != nil {
			r.canvas.Labels = nil
		}
		if m.coadd != nil && !r.ValuesOnly {
			r.canvas.Weights = make([]float32, flatSide*flatSide)
			r.canvas.Depth = make([]float32, flatSide*flatSide)
			r.canvas.Rejected = make([]float32, flatSide*flatSide)
		}
	}
	b.Area = area
	from := [...][]float32{r.canvas.Pixels, r.canvas.Weights, r.canvas.Depth, r.canvas.Rejected}
	to := [...]*[]float32{&b.Pixels, &b.Weights, &b.Depth, &b.Rejected}
	for i := range to {
		resize(to[i], len(from[i])/(flatSide*flatSide)*area.Dx()*area.Dy())
	}
	for _, part := range m.squares(area) {
		corner := part.Min.Sub(image.Pt(m.margin, m.margin))
		inView, inBlock := part.Sub(corner), part.Min.Sub(area.Min)
		if err := r.Draw(flatView(grid, corner, m.touchingSquare(grid, part)), inView, r.canvas); err != nil {
			return err
		}
		for i := range to {
			for row := range len(from[i]) / (flatSide * flatSide) * part.Dy() {
				plane, y := row/part.Dy(), row%part.Dy()
				source := from[i][(plane*flatSide+inView.Min.Y+y)*flatSide+inView.Min.X:]
				copy((*to[i])[(plane*area.Dy()+inBlock.Y+y)*area.Dx()+inBlock.X:], source[:part.Dx()])
			}
		}
	}
	return nil
}

func (m *Mosaic) squares(area image.Rectangle) (squares []image.Rectangle) {
	side := m.BlockSide()
	for y := area.Min.Y; y < area.Max.Y; y += side {
		for x := area.Min.X; x < area.Max.X; x += side {
			squares = append(squares, image.Rect(x, y, x+side, y+side).Intersect(area))
		}
	}
	return squares
}

// Touching lists the sources that DrawBlock may read for an area of a grid, in rising order.
func (m *Mosaic) Touching(grid Grid, area image.Rectangle) (sources []int) {
	touches := make([]bool, len(m.layers))
	for _, part := range m.squares(area) {
		for _, source := range m.touchingSquare(grid, part) {
			touches[source] = true
		}
	}
	for source := range touches {
		if touches[source] {
			sources = append(sources, source)
		}
	}
	return sources
}

func (m *Mosaic) touchingSquare(grid Grid, square image.Rectangle) (sources []int) {
	const steps = 4
	square = square.Inset(-m.margin)
	var points [(steps + 1) * (steps + 1)]Point
	var sky [len(points)]toast.Vec
	for i := range points {
		u, v := float64(i%(steps+1))/steps, float64(i/(steps+1))/steps
		points[i] = Point{float64(square.Min.X) + u*float64(square.Dx()) - 0.5, float64(square.Min.Y) + v*float64(square.Dy()) - 0.5}
	}
	grid.ToSky(points[:], sky[:])
	around, onSky := capAroundSamples(sky[:])
	// On the rim of a map, or over much of the sphere, the samples do not bound the square.
	if onSky < len(points) || around.Chord > 1 || math.IsNaN(around.Chord) {
		around = Cap{toast.Vec{Z: 1}, 2}
	}
	for i := range m.layers {
		if l := &m.layers[i]; l.Pieces == nil || l.Meets(around) {
			sources = append(sources, i)
		}
	}
	return sources
}
