package planes

import "math"

// A Curve maps 65,536 steps of a range to grey levels.
type Curve struct {
	levels [1 << 16]uint8
	// tree is a heap for a binary search among the levels, which fits in vector registers. A node has the last step below its level.
	tree [256]uint16
}

// NewCurve takes a function that is 0 at step 0, and never falls.
func NewCurve(level func(step int) uint8) *Curve {
	c := new(Curve)
	var lastBelow [256]uint16
	Fill(lastBelow[:], math.MaxUint16)
	for step := 1; step < len(c.levels); step++ {
		c.levels[step] = level(step)
		for passed := c.levels[step]; passed > c.levels[step-1]; passed-- {
			lastBelow[passed] = uint16(step - 1)
		}
	}
	for first := 1; first < len(c.tree); first *= 2 {
		for i := range first {
			c.tree[first+i] = lastBelow[(2*i+1)*128/first]
		}
	}
	return c
}

// LookUp sets dst to the level of step (src - lo) * scale, clipped. NaN gives 0.
func (c *Curve) LookUp(dst []uint8, src []float32, lo, scale float32) {
	dst = dst[:len(src)]
	i := lookUpWide(dst, src, lo, scale, c)
	for i += lookUpVector(dst[i:], src[i:], lo, scale, c); i < len(src); i++ {
		dst[i] = c.levels[Round((src[i]-lo)*scale, 0, math.MaxUint16)]
	}
}
