package toast

// Cell is the patch of the sphere under a square of pixels: two spherical triangles that share a diagonal.
type Cell struct {
	TopLeft, TopRight, BottomLeft, BottomRight Vec
	// Rising says that the diagonal runs from bottom left to top right.
	Rising bool
}

// Center is the midpoint of the diagonal.
func (c Cell) Center() Vec {
	if c.Rising {
		return midpoint(c.BottomLeft, c.TopRight)
	}
	return midpoint(c.TopLeft, c.BottomRight)
}

// Children are the quarters of c, in the order of Tile.Children.
func (c Cell) Children() [4]Cell {
	top, bottom := midpoint(c.TopLeft, c.TopRight), midpoint(c.BottomLeft, c.BottomRight)
	left, right := midpoint(c.TopLeft, c.BottomLeft), midpoint(c.TopRight, c.BottomRight)
	center := c.Center()
	return [4]Cell{
		{c.TopLeft, top, left, center, c.Rising},
		{top, c.TopRight, center, right, c.Rising},
		{left, center, c.BottomLeft, bottom, c.Rising},
		{center, right, bottom, c.BottomRight, c.Rising},
	}
}

// Turned is c turned by 180 degrees, as the bottom half of the square is in the strip.
func (c Cell) Turned() Cell {
	return Cell{c.BottomRight, c.BottomLeft, c.TopRight, c.TopLeft, c.Rising}
}

// quadrant is one of the four cells of level 1.
func quadrant(x, y int, planet bool) Cell {
	north, south := Vec{Z: 1}, Vec{Z: -1}
	right, top := Vec{X: 1}, Vec{Y: 1}
	if planet {
		right, top = right.Scale(-1), top.Scale(-1)
	}
	left, bottom := right.Scale(-1), top.Scale(-1)
	return [4]Cell{
		{south, top, left, north, true},
		{top, south, north, right, false},
		{left, north, south, bottom, false},
		{north, right, bottom, south, true},
	}[2*y+x]
}
