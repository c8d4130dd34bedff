package toast

import "math"

// Grid is a TOAST image of 256 * 2^Level pixels square. The zero value is a sky of one tile.
type Grid struct {
	Level  int
	Planet bool
}

// Size is the side of the square in pixels.
func (g Grid) Size() int { return TileSize << g.Level }

// PixelAngle is the side, in radians, of a square with a pixel's mean area.
func (g Grid) PixelAngle() float64 { return math.Sqrt(4*math.Pi) / float64(g.Size()) }

// Cell is the patch under t, whose level must be at least 1 and may be finer than the grid's.
func (g Grid) Cell(t Tile) Cell {
	top := t.Ancestor(1)
	c := quadrant(top.X, top.Y, g.Planet)
	for shift := t.Level - 2; shift >= 0; shift-- {
		c = c.Children()[2*(t.Y>>shift&1)+t.X>>shift&1]
	}
	return c
}

// Center is the direction of the centre of pixel (x, y) of the square.
func (g Grid) Center(x, y int) Vec { return g.Cell(Tile{g.Level + tileDepth, x, y}).Center() }

// flatDepth is where triangles are flat to a ten-thousandth of a pixel. The error falls with the cube of their side.
func (g Grid) flatDepth() int { return (g.Level+tileDepth)/3 + 4 }

// Locate is the inverse of Center: the position of v in the square, with pixel centres at whole numbers.
func (g Grid) Locate(v Vec) (x, y float64) {
	if g.Planet {
		v.X, v.Y = -v.X, -v.Y
	}
	t := octant(v)
	for range g.flatDepth() {
		t.narrow(v)
	}
	a, b, c := t[0], t[1], t[2]
	wa, wb, wc := turn(b.Vec, c.Vec, v), turn(c.Vec, a.Vec, v), turn(a.Vec, b.Vec, v)
	scale := float64(g.Size()) / (wa + wb + wc)
	return (wa*a.x+wb*b.x+wc*c.x)*scale - 0.5, (wa*a.y+wb*b.y+wc*c.y)*scale - 0.5
}

// vertex is a direction with its position in a square of side 1.
type vertex struct {
	Vec
	x, y float64
}

// triangle runs anticlockwise, seen from outside the sphere.
type triangle [3]vertex

func octant(v Vec) triangle {
	sx, sy := math.Copysign(1, v.X), math.Copysign(1, v.Y)
	a, b := vertex{Vec{X: sx}, (1 + sx) / 2, 0.5}, vertex{Vec{Y: sy}, 0.5, (1 - sy) / 2}
	pole := vertex{Vec{Z: 1}, 0.5, 0.5}
	if v.Z < 0 {
		pole = vertex{Vec{Z: -1}, a.x, b.y}
	}
	if sx*sy*pole.Z < 0 {
		a, b = b, a
	}
	return triangle{a, b, pole}
}

// narrow makes t the quarter of itself that holds v.
func (t *triangle) narrow(v Vec) {
	var sides triangle // their midpoints, each opposite its vertex
	for i := range sides {
		p, q := &t[(i+1)%3], &t[(i+2)%3]
		sides[i].Vec, sides[i].x, sides[i].y = midpoint(p.Vec, q.Vec), (p.x+q.x)/2, (p.y+q.y)/2
	}
	bc, ca, ab := &sides[0], &sides[1], &sides[2]
	switch {
	case turn(ab.Vec, ca.Vec, v) > 0:
		t[1], t[2] = *ab, *ca
	case turn(bc.Vec, ab.Vec, v) > 0:
		t[0], t[2] = *ab, *bc
	case turn(ca.Vec, bc.Vec, v) > 0:
		t[0], t[1] = *ca, *bc
	default:
		*t = sides
	}
}

// turn is positive if a, b, c run anticlockwise. Differences keep it accurate for tiny triangles.
func turn(a, b, c Vec) float64 { return a.Dot(b.Sub(a).Cross(c.Sub(a))) }
