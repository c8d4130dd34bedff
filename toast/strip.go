package toast

import "image"

// StripSize is the width and height of the strip.
func (g Grid) StripSize() (w, h int) { return 2 * g.Size(), g.Size() / 2 }

// ToStrip is the place in the strip of a pixel of the square.
func (g Grid) ToStrip(p image.Point) image.Point {
	if p.Y < g.Size()/2 {
		return p
	}
	return g.turn(p)
}

// ToSquare is the place in the square of a pixel of the strip.
func (g Grid) ToSquare(p image.Point) image.Point {
	if p.X < g.Size() {
		return p
	}
	return g.turn(p)
}

func (g Grid) turn(p image.Point) image.Point {
	return image.Pt(2*g.Size()-1-p.X, g.Size()-1-p.Y)
}

// Fold brings a position that is beside the strip, or up to its height above or below it,
// to the pixel of the strip that lies there on the sphere.
func (g Grid) Fold(p image.Point) image.Point {
	w, h := g.StripSize()
	switch {
	case p.Y < 0:
		p = image.Pt(w/2-1-p.X, -1-p.Y)
	case p.Y >= h:
		p = image.Pt(w-1-p.X, 2*h-1-p.Y)
	}
	p.X &= w - 1
	return p
}

// StripRect is the part of the strip under t, whose level must be at least 1.
// If turned is true, the strip holds the tile turned by 180 degrees.
func (g Grid) StripRect(t Tile) (r image.Rectangle, turned bool) {
	side := g.Size() >> t.Level
	corner := image.Pt(t.X*side, t.Y*side)
	if turned = corner.Y >= g.Size()/2; turned {
		corner = g.turn(corner.Add(image.Pt(side-1, side-1)))
	}
	return image.Rect(0, 0, side, side).Add(corner), turned
}

// TileAt is the tile of the given level that holds a pixel of the strip.
func (g Grid) TileAt(level int, p image.Point) Tile {
	p = g.ToSquare(p)
	return Tile{g.Level + tileDepth, p.X, p.Y}.Ancestor(level)
}
