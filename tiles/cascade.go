package tiles

import "github.com/terasweep/terasweep/toast"

// Cascade makes the upper pictures of a pyramid from lower ones, in one picture of memory for each level.
// Use one for each goroutine.
type Cascade struct {
	Cover   Cover
	parents [toast.MaxLevel]Picture
}

// Add shrinks the picture of a covered tile into its parent's. Siblings must come together, in Z order.
// After the last of them it returns the parent's picture, which is valid until the next of their level; else nil.
func (c *Cascade) Add(t toast.Tile, picture Picture) (toast.Tile, Picture) {
	parent := t.Ancestor(t.Level - 1)
	if c.parents[parent.Level] == nil {
		c.parents[parent.Level] = NewPicture(picture.Planes())
	}
	whole, own := c.parents[parent.Level], t.Y%2*2+t.X%2
	whole.setQuarter(own, picture)
	siblings := parent.Children()
	for _, later := range siblings[own+1:] {
		if c.Cover.Has(later) {
			return parent, nil
		}
	}
	for quarter, sibling := range siblings {
		if !c.Cover.Has(sibling) {
			whole.clearQuarter(quarter)
		}
	}
	return parent, whole
}
