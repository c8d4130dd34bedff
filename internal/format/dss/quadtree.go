package dss

import (
	"encoding/binary"
	"math/bits"
)

// A treeLevel marks those cells of one level of a quadtree that hold a set bit. The stream lists them from the last
// row and column to the first, so both are counted from the far side of the tree's square here.
type treeLevel struct {
	side, stride int   // in cells, and in words
	rows         []int // only those with marks, since most planes are nearly empty
	marks        []uint64
}

// reset makes it a level with so many cells across, and room for so many rows.
func (l *treeLevel) reset(side, rows int) {
	l.side, l.stride = side, (side+63)/64
	l.rows, l.marks = resized(l.rows, rows), resized(l.marks, rows*l.stride)
}

// expand marks the children that the cells' nybbles name, within width x height, and counts them.
func (l *treeLevel) expand(children *treeLevel, nybbles []uint8, width, height int) (count int) {
	children.reset(2*l.side, 2*len(l.rows))
	firstColumn, firstRow := children.side-width, children.side-height
	if count, done := expandVector(l, children, nybbles, firstColumn, firstRow); done {
		return count
	}
	stride, marks, kept := children.stride, children.marks, 0
	for k, y := range l.rows {
		var inLower, inUpper int
		lower := kept * stride
		for i := range stride {
			var below, above uint64
			below, above, nybbles = childMarks(uint32(l.marks[k*l.stride+i/2]>>(i&1*32)), nybbles)
			if beyond := firstColumn - 64*i; beyond > 0 {
				below, above = below>>beyond<<beyond, above>>beyond<<beyond
			}
			marks[lower+i], marks[lower+stride+i] = below, above
			inLower, inUpper = inLower+bits.OnesCount64(below), inUpper+bits.OnesCount64(above)
		}
		if inLower > 0 && 2*y >= firstRow {
			children.rows[kept] = 2 * y
			kept, count = kept+1, count+inLower
		} else {
			for i := range stride {
				marks[lower+i] = marks[lower+stride+i]
			}
		}
		children.rows[kept] = 2*y + 1
		kept, count = kept+min(inUpper, 1), count+inUpper
	}
	children.rows = children.rows[:kept]
	return count
}

// childMarks takes a nybble for each of some cells' marks, and returns those of the two rows of their children.
func childMarks(marks uint32, nybbles []uint8) (lower, upper uint64, rest []uint8) {
	next := 0
	for ; marks != 0; marks &= marks - 1 {
		first, nybble := uint64(marks&-marks), uint64(nybbles[next])
		first *= first // the mark of its first child
		lower |= nybble & 3 * first
		upper |= nybble >> 2 * first
		next++
	}
	return lower, upper, nybbles[next:]
}

// setBlocks gives the marked blocks, which are width to a row, the bits that their nybbles name.
func (l *treeLevel) setBlocks(blocks []uint64, width int, nybbles []uint8, set *[16]uint64) {
	if setBlocksVector(l, blocks, width, nybbles, set) {
		return
	}
	next := 0
	for k, y := range l.rows {
		for i, marks := range l.marks[k*l.stride:][:l.stride] {
			last := (l.side-1-y)*width + l.side - 1 - 64*i
			for ; marks != 0; marks &= marks - 1 {
				blocks[last-bits.TrailingZeros64(marks)] |= set[nybbles[next]&15]
				next++
			}
		}
	}
}

// readQuadtree reads a bit plane of width x height blocks.
func (d *decoder) readQuadtree(blocks []uint64, width, height int, set *[16]uint64) {
	nybbles := d.readNybbles(1)
	if len(blocks) == 0 {
		return
	}
	cells, children := &d.levels[0], &d.levels[1]
	cells.reset(1, 1)
	cells.rows[0], cells.marks[0] = 0, 1
	for level := halvings(width, height) - 1; level >= 0; level-- {
		count := cells.expand(children, nybbles, halve(width, level), halve(height, level))
		if count == 0 {
			return
		}
		cells, children = children, cells
		nybbles = d.readNybbles(count)
	}
	cells.setBlocks(blocks, width, nybbles, set)
}

// A codeRun is what the next runBits bits start with: its low byte has their length and, times 16, their number,
// and the other bytes have up to three nybbles.
type codeRun uint32

const runBits = 10

func (r codeRun) length() uint { return uint(r & 15) }
func (r codeRun) count() int   { return int(r >> 4 & 3) }

func newCodeRuns() (runs [1 << runBits]codeRun) {
	var first [1 << longestCode]uint8
	for nybble, code := range prefixCodes {
		free := longestCode - code.length
		for suffix := range uint8(1) << free {
			first[code.bits<<free|suffix] = uint8(nybble)
		}
	}
	for start := range runs {
		run := &runs[start]
		for {
			nybble := first[uint(start)<<run.length()>>(runBits-longestCode)%uint(len(first))]
			length := prefixCodes[nybble].length
			if run.length()+uint(length) > runBits {
				break
			}
			*run += codeRun(nybble)<<(8+8*run.count()) | 16 | codeRun(length)
		}
	}
	return runs
}

// readNybbles decodes so many prefix codes. The result is valid until the next call, and has a vector of spare capacity.
func (d *decoder) readNybbles(count int) []uint8 {
	const runsInPeek, spare = peekBits / runBits, 64
	d.nybbles = resized(d.nybbles, count+spare)
	nybbles, done := d.nybbles, 0
	for done < count {
		word, used := d.in.peek(), uint(0)
		for left := runsInPeek; left > 0 && done < count; left-- {
			run := d.runs[word>>(64-runBits)]
			binary.LittleEndian.PutUint32(nybbles[done:done+4:done+4], uint32(run>>8))
			word <<= run.length()
			used += run.length()
			done += run.count()
		}
		d.in.at += used
	}
	for _, surplus := range nybbles[count:done] {
		d.in.at -= uint(prefixCodes[surplus&15].length)
	}
	return nybbles[:count]
}
