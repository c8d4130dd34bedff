package reproject

import (
	"image"
	"math"

	"github.com/terasweep/terasweep/internal/planes"
	"github.com/terasweep/terasweep/toast"
)

// lattice says where the samples of a view fall in one layer. It is a quadtree whose leaves are
// small enough to be quadratic on each of their two triangles.
type lattice struct {
	nodes []node // the root comes first
}

type node struct {
	children int32 // the index of the first of four, or 0
	leaf     *leaf // nil if it has children, or lies outside the layer
}

// visit calls found for each leaf that overlaps area, under the node with the given square.
func (t *lattice) visit(index int32, corner image.Point, size int, area image.Rectangle, found func(*leaf, image.Rectangle)) {
	part := image.Rect(corner.X, corner.Y, corner.X+size, corner.Y+size).Intersect(area)
	switch n := t.nodes[index]; {
	case part.Empty():
	case n.leaf != nil:
		found(n.leaf, part)
	case n.children != 0:
		for i := range 4 {
			t.visit(n.children+int32(i), corner.Add(image.Pt(i%2, i/2).Mul(size/2)), size/2, area, found)
		}
	}
}

// square is a node that is still to be judged.
type square struct {
	index  int32
	corner image.Point
	size   int
	cell   toast.Cell
	at     [4]Point // where the cell's corners fall, in the order of Tile.Children
	// expected is where its parent's fit puts its midpoints, or NaN.
	expected [5]Point
}

// The nine points of a square, by rows, are its corners and these five.
var (
	midpoints     = [5]int{1, 3, 4, 5, 7}
	childCorners  = [4][4]int{{0, 1, 3, 4}, {1, 2, 4, 5}, {3, 4, 6, 7}, {4, 5, 7, 8}}
	squareCorners = [4]int{0, 2, 6, 8}
)

const (
	// largestSquare bounds distortion that the midpoints happen not to show.
	largestSquare = 128
	// largestSpan, in layer pixels, keeps windows small and fixed-point positions in range.
	largestSpan = 512
	// smallestLost is the size at which a square is given up if none of its points is in the projection.
	smallestLost = 8
)

// latticeBuilder refines breadth first, so that the projections are called on whole batches.
type latticeBuilder struct {
	view       *View
	layer      *layer
	projection Projection
	tree       *lattice
	tolerance  float64 // in layer pixels, at the midpoints of a square
	largest    int     // the size up to which nine points outside the layer rule a square out
	*latticeBuffers
}

type latticeBuffers struct {
	open, judged []square
	sky          []toast.Vec
	cells        [][4]toast.Cell
	points       []Point
}

func buildLattice(v *View, l *layer, buffers *latticeBuffers) (*lattice, error) {
	m, release, err := l.Open()
	if err != nil {
		return nil, err
	}
	defer release()
	// A square is judged by its parent's fit. Its own has half that error at a kink, and an eighth elsewhere.
	b := latticeBuilder{view: v, layer: l, projection: m.Projection, tree: &lattice{make([]node, 1, 32)}, latticeBuffers: buffers,
		tolerance: 0.1 * min(1, l.sampleAngle/l.pixelAngle()), largest: largestSquare}
	if l.Draft {
		b.tolerance *= 10
	} else if l.sharp {
		b.tolerance /= 4
	}
	// A cubic error is 0 at midpoints, and grows with the square's angle.
	for b.largest > 2 && math.Pow(float64(b.largest)*l.sampleAngle, 3) > 0.5*min(l.sampleAngle, l.pixelAngle()) {
		b.largest /= 2
	}

	root := square{size: v.size * l.samples, cell: v.cell}
	root.expected[0].X = math.NaN()
	sky := []toast.Vec{v.cell.TopLeft, v.cell.TopRight, v.cell.BottomLeft, v.cell.BottomRight}
	if v.flat != nil {
		v.flat.ToSky(b.appendFlatPoints(nil, &root, squareCorners[:]), sky)
		root.cell = toast.Cell{TopLeft: sky[0], TopRight: sky[1], BottomLeft: sky[2], BottomRight: sky[3]}
	}
	copy(root.at[:], b.locate(sky))
	for b.open = append(b.open[:0], root); len(b.open) > 0; {
		b.open, b.judged = b.refine(b.judged[:0], b.open), b.open
	}
	return b.tree, nil
}

func (b *latticeBuilder) locate(sky []toast.Vec) []Point {
	points := resize(&b.points, len(sky))
	b.projection.ToPixels(sky, points)
	for i, p := range points {
		points[i] = b.layer.fromSource(p)
	}
	return points
}

// appendFlatPoints gives some of a square's nine points as positions in a flat view's image.
func (b *latticeBuilder) appendFlatPoints(points []Point, s *square, which []int) []Point {
	for _, i := range which {
		x, y := float64(s.corner.X)+float64(i%3*s.size)/2, float64(s.corner.Y)+float64(i/3*s.size)/2
		scale := 1 / float64(b.layer.samples)
		points = append(points, Point{float64(b.view.corner.X) + x*scale - 0.5, float64(b.view.corner.Y) + y*scale - 0.5})
	}
	return points
}

// refine judges squares of one size, and appends those of the next that are still open.
func (b *latticeBuilder) refine(next, squares []square) []square {
	which := midpoints[:]
	if squares[0].size == 1 {
		which = []int{4} // its one sample is at its centre
	}
	sky, cells := resize(&b.sky, len(which)*len(squares)), resize(&b.cells, len(squares))
	if b.view.flat != nil {
		b.points = b.points[:0]
		for i := range squares {
			b.points = b.appendFlatPoints(b.points, &squares[i], which)
		}
		b.view.flat.ToSky(b.points, sky)
		for i := 0; i < len(squares) && len(which) == len(midpoints); i++ {
			cells[i] = quartersOf(squares[i].cell, sky[len(which)*i:])
		}
	}
	for i := 0; i < len(squares) && b.view.flat == nil; i++ {
		cells[i] = squares[i].cell.Children()
		for j, at := range which {
			first, last := &cells[i][0], &cells[i][3]
			sky[len(which)*i+j] = *[9]*toast.Vec{1: &first.TopRight, 3: &first.BottomLeft, 4: &first.BottomRight, 5: &last.TopRight, 7: &last.BottomLeft}[at]
		}
	}
	located := b.locate(sky)

	for i := range squares {
		s := &squares[i]
		var nine [9]Point
		for j, at := range squareCorners {
			nine[at] = s.at[j]
		}
		for j, at := range which {
			nine[at] = located[len(which)*i+j]
		}
		if s.size == 1 {
			planes.Fill(nine[:], nine[4])
		}
		next = b.judge(next, s, &nine, &cells[i])
	}
	return next
}

func (b *latticeBuilder) judge(next []square, s *square, nine *[9]Point, cells *[4]toast.Cell) []square {
	lo, hi, lost := extent(nine[:])
	bend := bendOf(nine, s.cell.Rising)
	// The second test serves the squares beside a cut, whose parent's fit means nothing.
	smooth := lost == 0 && (s.size <= largestSquare && s.miss(nine) <= b.tolerance || s.size <= b.largest && bend <= b.tolerance/2)
	switch {
	case lost == len(nine) && s.size <= smallestLost:
		return next
	case (smooth || lost == 0 && s.size <= b.largest) && b.outside(lo, hi, 4*bend):
		return next
	case smooth && max(hi.X-lo.X, hi.Y-lo.Y) <= largestSpan:
		b.tree.nodes[s.index].leaf = newLeaf(s.corner, s.size, nine, s.cell.Rising)
		return next
	}

	fitX, fitY := fitPoints(nine, s.cell.Rising, 1)
	first := int32(len(b.tree.nodes))
	b.tree.nodes[s.index].children = first
	b.tree.nodes = append(b.tree.nodes, make([]node, 4)...)
	for i, corners := range childCorners {
		// Far from an image, its distortion terms can fold the sky back onto it; the footprint rules that out.
		if b.rulesOut(cells[i], s.size/2) {
			continue
		}
		child := square{index: first + int32(i), corner: s.corner.Add(image.Pt(i%2, i/2).Mul(s.size / 2)), size: s.size / 2, cell: cells[i]}
		for j, at := range corners {
			child.at[j] = nine[at]
		}
		for j, at := range midpoints {
			u, v := float64(2*(i%2)+at%3)/4, float64(i/2*2+at/3)/4
			child.expected[j] = Point{fitX.at(u, v, s.cell.Rising), fitY.at(u, v, s.cell.Rising)}
		}
		next = append(next, child)
	}
	return next
}

// quartersOf cuts a square of a flat view at its five midpoints.
func quartersOf(c toast.Cell, middles []toast.Vec) (quarters [4]toast.Cell) {
	nine := [9]toast.Vec{c.TopLeft, middles[0], c.TopRight, middles[1], middles[2], middles[3], c.BottomLeft, middles[4], c.BottomRight}
	for i, at := range childCorners {
		quarters[i] = toast.Cell{TopLeft: nine[at[0]], TopRight: nine[at[1]], BottomLeft: nine[at[2]], BottomRight: nine[at[3]]}
	}
	return quarters
}

// rulesOut reports that the layer's footprint misses a square. That of a flat view may bulge past its
// corners, so it must be small, and on the sphere.
func (b *latticeBuilder) rulesOut(cell toast.Cell, size int) bool {
	around := b.widened(capAround(cell))
	if b.view.flat != nil {
		const small = 0.2
		if b.layer.Pieces == nil || !(around.Chord < small) || float64(size)*b.layer.sampleAngle > small {
			return false
		}
		around.Chord *= 1.25
	}
	return !b.layer.Meets(around)
}

// miss is how far the square's midpoints lie from where they were expected. It may be NaN.
func (s *square) miss(nine *[9]Point) float64 {
	worst := 0.0
	for i, at := range midpoints {
		dx, dy := nine[at].X-s.expected[i].X, nine[at].Y-s.expected[i].Y
		worst = max(worst, dx*dx+dy*dy)
	}
	return math.Sqrt(worst)
}

// widened allows for the pixels of a halved layer, which reach past the edge of its source.
func (b *latticeBuilder) widened(c Cap) Cap {
	c.Chord += b.layer.pixelAngle()
	return c
}

func (b *latticeBuilder) outside(lo, hi Point, margin float64) bool {
	size := b.layer.bounds.Max
	return hi.X+margin < -1 || hi.Y+margin < -1 || lo.X-margin > float64(size.X) || lo.Y-margin > float64(size.Y)
}

// extent bounds the points, and counts those that are not in the projection.
func extent(points []Point) (lo, hi Point, lost int) {
	lo, hi = points[0], points[0]
	for _, p := range points {
		if !(math.Abs(p.X)+math.Abs(p.Y) < 1e12) {
			lost++
		}
		lo, hi = Point{min(lo.X, p.X), min(lo.Y, p.Y)}, Point{max(hi.X, p.X), max(hi.Y, p.Y)}
	}
	return lo, hi, lost
}

// bendOf is how far the five midpoints lie from the middles of their sides and of the diagonal.
func bendOf(nine *[9]Point, rising bool) float64 {
	lines := [5][3]int{{0, 1, 2}, {0, 3, 6}, {2, 5, 8}, {6, 7, 8}, {0, 4, 8}}
	if rising {
		lines[4] = [3]int{6, 4, 2}
	}
	worst := 0.0
	for _, line := range lines {
		a, mid, b := nine[line[0]], nine[line[1]], nine[line[2]]
		dx, dy := (a.X+b.X)/2-mid.X, (a.Y+b.Y)/2-mid.Y
		worst = max(worst, dx*dx+dy*dy)
	}
	return math.Sqrt(worst)
}
