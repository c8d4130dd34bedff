package dss

// The H-transform replaces each 2 x 2 block by its sum and three differences
// (down, across and diagonal), then repeats on the sums. Each level keeps the
// sums in the upper left of its rectangle and the differences in the other
// quarters. The four values share their low bits, so the forward transform
// drops the repeats and the inverse puts them back.

// An inverse holds the buffers of the inverse transform.
type inverse struct {
	levels [2][]int32 // the even and the odd levels of sums
	spare  []int32    // takes the row below an odd height
	zeros  []int32    // the differences that an odd height lacks
}

// sums undoes every level but the last of width x height coefficients, and needs only their upper half.
func (t *inverse) sums(coefficients []int32, width, height int) []int32 {
	depth := halvings(width, height)
	t.spare, t.zeros = resized(t.spare, width), resized(t.zeros, width)
	sums := []int32{roundTo(coefficients[0], 2<<depth)}
	for level := depth - 1; level > 0; level-- {
		w, h := halve(width, level), halve(height, level)
		left, top := halve(w, 1), halve(h, 1)
		out := resized(t.levels[level&1], w*h)
		t.levels[level&1] = out
		for y := range top {
			lower, below := t.spare[:w], t.zeros
			if 2*y+1 < h {
				lower, below = out[(2*y+1)*w:][:w], coefficients[(top+y)*width:]
			}
			invertRow(out[2*y*w:][:w], lower, sums[y*left:], coefficients[y*width:], below, level)
		}
		sums = out
	}
	return sums
}

// invertRow makes two rows from their sums, and from their rows of the upper and the lower coefficients.
func invertRow(upper, lower, sums, above, below []int32, level int) {
	width, left := len(upper), halve(len(upper), 1)
	shift := uint(2 - min(level, 1))
	invertSums(upper, lower, sums, below, above[left:width], below[left:width], 1<<level, shift)
	if width%2 == 1 {
		var a, b, none [2]int32
		invertSums(a[:], b[:], sums[left-1:], below[left-1:], none[:1], none[:], 1<<level, shift)
		upper[width-1], lower[width-1] = a[0], b[0]
	}
}

// roundTo rounds v to a multiple of unit, a power of two above 1, halves away
// from zero.
func roundTo(v, unit int32) int32 { return (v + unit>>1 + v>>31) & -unit }

// towardZero moves v by step toward zero, and from zero downward.
func towardZero(v, step int32) int32 {
	negative := v >> 31
	return v - (step ^ negative - negative)
}

// invertSums expands len(across) blocks into two rows. unit is the lowest bit
// that this level's diagonal differences hold.
func invertSums(upper, lower, sums, downs, across, diagonals []int32, unit int32, shift uint) {
	sums, downs, diagonals = sums[:len(across)], downs[:len(across)], diagonals[:len(across)]
	shift &= 31
	for x := invertVector(upper, lower, sums, downs, across, diagonals, unit, shift); x < len(across); x++ {
		sum, diagonal := sums[x], diagonals[x]
		if unit > 1 {
			diagonal = roundTo(diagonal, unit)
		}
		first := diagonal & unit
		down := towardZero(roundTo(downs[x], 2*unit), first)
		side := towardZero(roundTo(across[x], 2*unit), first)
		second := (diagonal ^ down ^ side) & (2 * unit)
		if sum < 0 && first == 0 {
			second = -second
		}
		sum += first - second
		a, b := upper[2*x:2*x+2:2*x+2], lower[2*x:2*x+2:2*x+2]
		a[0], a[1] = (sum-down-side+diagonal)>>shift, (sum-down+side-diagonal)>>shift
		b[0], b[1] = (sum+down-side-diagonal)>>shift, (sum+down+side+diagonal)>>shift
	}
}

// forward writes the transform of pixels, which it overwrites, to coefficients.
// An odd last row or column is paired with itself.
func forward(coefficients, pixels []int32, width, height int) {
	for level := range halvings(width, height) {
		w, h := halve(width, level), halve(height, level)
		left, top := halve(w, 1), halve(h, 1)
		unit, shift := int32(1)<<level, uint(min(level, 1))
		dropLowBit := func(v int32) int32 { return (v + unit&^(v>>31)) & (-2 * unit) }
		for y := range top {
			upper, lower := pixels[2*y*w:][:w], pixels[min(2*y+1, h-1)*w:][:w]
			for x := range left {
				next := min(2*x+1, w-1)
				a, b, c, d := upper[2*x], upper[next], lower[2*x], lower[next]
				pixels[y*left+x] = roundTo((a+b+c+d)>>shift, 4*unit)
				if 2*x+1 < w {
					coefficients[y*width+left+x] = dropLowBit((b + d - a - c) >> shift)
				}
				if 2*y+1 < h {
					below := coefficients[(top+y)*width:]
					below[x] = dropLowBit((c + d - a - b) >> shift)
					if 2*x+1 < w {
						below[left+x] = (a + d - b - c) >> shift
					}
				}
			}
		}
	}
	coefficients[0] = pixels[0]
}
