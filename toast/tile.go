package toast

// TileSize is the side of a pyramid tile in pixels.
const TileSize = 1 << tileDepth

const tileDepth = 8

// MaxLevel is the deepest level of a Grid, where a pixel is 2.7 milliarcseconds.
const MaxLevel = 20

// Tile addresses one of the 4^Level squares of a level, from the top left.
type Tile struct{ Level, X, Y int }

// Ancestor is the tile of a coarser level that holds t.
func (t Tile) Ancestor(level int) Tile {
	return Tile{level, t.X >> (t.Level - level), t.Y >> (t.Level - level)}
}

// Children are the quarters of t: top left, top right, bottom left, bottom right.
func (t Tile) Children() [4]Tile {
	l, x, y := t.Level+1, 2*t.X, 2*t.Y
	return [4]Tile{{l, x, y}, {l, x + 1, y}, {l, x, y + 1}, {l, x + 1, y + 1}}
}
