package tiles

import "github.com/terasweep/terasweep/toast"

// Cascade builds the pictures of a part of a pyramid, depth first, in one picture of memory for
// each level. It keeps those for its next use, so use one for each goroutine.
type Cascade struct {
	Cover  Cover
	Planes int
	// Bottom is the level whose pictures Leaf draws, in full. Those above are made by halving.
	Bottom int
	Leaf   func(toast.Tile, Picture) error
	// Done, if not nil, gets every picture, children first.
	Done func(toast.Tile, Picture) error

	stack []Picture
}

// Build makes top and every covered tile under it. The picture is valid until the next call.
func (c *Cascade) Build(top toast.Tile) (Picture, error) {
	for len(c.stack) <= c.Bottom-top.Level {
		c.stack = append(c.stack, NewPicture(c.Planes))
	}
	picture := c.stack[c.Bottom-top.Level]
	if err := c.draw(top, picture); err != nil || c.Done == nil {
		return picture, err
	}
	return picture, c.Done(top, picture)
}

func (c *Cascade) draw(t toast.Tile, picture Picture) error {
	if t.Level == c.Bottom {
		return c.Leaf(t, picture)
	}
	for quarter, child := range t.Children() {
		if !c.Cover.Has(child) {
			picture.clearQuarter(quarter)
			continue
		}
		finer, err := c.Build(child)
		if err != nil {
			return err
		}
		picture.setQuarter(quarter, finer)
	}
	return nil
}
