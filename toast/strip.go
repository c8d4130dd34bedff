package toast

import "image"

// Strip is the strip of a square with an even side N. Its folds are half turns about two pivots:
//
//	above the top:     (x, -1)  = (N-1-x, 0)
//	below the bottom:  (x, N/2) = (2N-1-x, N/2-1)
//
// and x has period 2N. The square's bottom half is what lies below the strip's left half.
type Strip struct{ Side int }

// Size is the strip's width and height.
func (s Strip) Size() (w, h int) { return 2 * s.Side, s.Side / 2 }

// Pivots are the pixel corners about which the top and the bottom fold.
func (s Strip) Pivots() (top, bottom image.Point) {
	return image.Pt(s.Side/2, 0), image.Pt(s.Side, s.Side/2)
}

func halfTurn(p, pivot image.Point) image.Point {
	return image.Pt(2*pivot.X-1-p.X, 2*pivot.Y-1-p.Y)
}

// Fold brings any position in the plane, such as a pixel of the square, to the pixel of the strip
// that lies there on the sphere. Turned says that directions there are reversed.
func (s Strip) Fold(p image.Point) (pixel image.Point, turned bool) {
	w, h := s.Size()
	top, bottom := s.Pivots()
	for p.Y < 0 || p.Y >= h {
		if p.Y < 0 {
			p = halfTurn(p, top)
		} else {
			p = halfTurn(p, bottom)
		}
		turned = !turned
	}
	if p.X < 0 || p.X >= w {
		p.X = (p.X%w + w) % w
	}
	return p, turned
}

// ToSquare is the place in the square of a pixel of the strip.
func (s Strip) ToSquare(p image.Point) image.Point {
	if p.X < s.Side {
		return p
	}
	_, bottom := s.Pivots()
	return halfTurn(p, bottom)
}

// StripSize is [Strip.Size] for the grid's pixels.
func (g Grid) StripSize() (w, h int) { return Strip{g.Size()}.Size() }

// ToSquare is [Strip.ToSquare] for the grid's pixels.
func (g Grid) ToSquare(p image.Point) image.Point { return Strip{g.Size()}.ToSquare(p) }

// Fold is [Strip.Fold] for the grid's pixels.
func (g Grid) Fold(p image.Point) image.Point {
	pixel, _ := Strip{g.Size()}.Fold(p)
	return pixel
}

// StripRect is the part of the strip under t, whose level must be at least 1.
// If turned is true, the strip holds the tile turned by 180 degrees.
func (g Grid) StripRect(t Tile) (r image.Rectangle, turned bool) {
	side := g.Size() >> t.Level
	corner, turned := Strip{g.Size()}.Fold(image.Pt(t.X*side, t.Y*side))
	if turned {
		corner = corner.Sub(image.Pt(side-1, side-1))
	}
	return image.Rect(0, 0, side, side).Add(corner), turned
}

// TileAt is the tile of the given level that holds a pixel of the strip.
func (g Grid) TileAt(level int, p image.Point) Tile {
	p = g.ToSquare(p)
	return Tile{g.Level + tileDepth, p.X, p.Y}.Ancestor(level)
}
