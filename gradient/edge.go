package gradient

import (
	"fmt"
	"image"
	"slices"
	"strings"

	"github.com/terasweep/terasweep/multigrid"
)

// MaxChannels is the most channels that an Edge holds.
const MaxChannels = 3

// Direction leads from a pixel to a neighbour.
type Direction uint8

// The four directions. A step over a side of the grid wraps or folds.
const (
	Right Direction = iota
	Down
	Left
	Up
)

var steps = [...]image.Point{Right: {1, 0}, Down: {0, 1}, Left: {-1, 0}, Up: {0, -1}}

// Step is the move in x and y.
func (d Direction) Step() image.Point { return steps[d] }

// Opposite is the direction back.
func (d Direction) Opposite() Direction { return d ^ 2 }

// Edge joins two neighbouring pixels, p and q, that have data from different sources.
// Each pair must be listed once, from either end; across a fold, both ends have the same Dir.
type Edge struct {
	X, Y     int32  // p
	From, To uint32 // the labels of p and q
	// Jump is I(q) - I(p), or, if Overlap is set, source To less source From at one place.
	Jump    [MaxChannels]float32
	Dir     Direction
	Overlap bool
}

// Ends returns the pixels p and q.
func (e Edge) Ends(g multigrid.Grid) (p, q image.Point) {
	p = image.Pt(int(e.X), int(e.Y))
	return p, g.Fold(p.Add(steps[e.Dir]))
}

// pairOf is the edge's labels in ascending order, and the sign that turns its jump that way.
func pairOf(e *Edge) (key uint64, sign float32) {
	if e.From > e.To {
		return uint64(e.To)<<32 | uint64(e.From), -1
	}
	return uint64(e.From)<<32 | uint64(e.To), 1
}

// Points returns the right-hand side for the jumps of one channel that the sources' constants leave.
func Points(g multigrid.Grid, edges []Edge, channel int, constants []float32) []multigrid.Point {
	points := make([]multigrid.Point, 2*len(edges))
	for i := range edges {
		e := &edges[i]
		left := e.Jump[channel] - (constants[e.From] - constants[e.To])
		q := image.Pt(int(e.X), int(e.Y)).Add(steps[e.Dir])
		if !q.In(g.Bounds()) {
			q = g.Fold(q)
		}
		points[2*i], points[2*i+1] = multigrid.Point{X: e.X, Y: e.Y, Value: left}, multigrid.Point{X: int32(q.X), Y: int32(q.Y), Value: -left}
	}
	return points
}

// Mode says what the jump across a seam is taken to be. It can serve as a command-line flag.
type Mode int

const (
	// Overlap is the median of the sources' difference where both have data, and else as SlidingMedian.
	Overlap Mode = iota
	// SlidingMedian is the median, along the seam, of the step between the pixels.
	SlidingMedian
	// Zero is the whole step between the pixels, so that the gradient across the seam becomes zero.
	Zero
	// None leaves the seams as they are.
	None
)

var modeNames = []string{Overlap: "overlap", SlidingMedian: "median", Zero: "zero", None: "none"}

func (m Mode) String() string { return modeNames[m] }

// Set chooses a mode by its name.
func (m *Mode) Set(name string) error {
	i := slices.Index(modeNames, strings.ToLower(name))
	if i < 0 {
		return fmt.Errorf("the seam modes are %s", strings.Join(modeNames, ", "))
	}
	*m = Mode(i)
	return nil
}

// Type names a flag's value in help texts.
func (*Mode) Type() string { return "mode" }
