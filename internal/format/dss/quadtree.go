package dss

import (
	"encoding/binary"
	"math/bits"
)

// A treeLevel marks those cells of one level of a quadtree that hold a set bit. The stream lists them from the last
// row and column to the first, so both are counted from the far side of the tree's square here.
type treeLevel struct {
	side, stride int // in cells, and in words
	firstRow     int // the rows before it lie beyond the quadrant
	marks        []uint64
}

// reset makes it the level that has so many cells across, and leaves its marks undefined.
func (l *treeLevel) reset(side int) {
	l.side, l.stride = side, (side+63)/64
	l.marks = resized(l.marks, side*l.stride)
}

// trim unmarks the cells beyond width x height, and counts the others.
func (l *treeLevel) trim(width, height int) (count int) {
	l.firstRow = l.side - max(height, 1)
	word, bit := (l.side-max(width, 1))/64, uint(l.side-max(width, 1))%64
	for at := l.firstRow * l.stride; at < len(l.marks); at += l.stride {
		row := l.marks[at:][:l.stride]
		for i := range word {
			row[i] = 0
		}
		row[word] &= ^uint64(0) << bit
		for _, marks := range row[word:] {
			count += bits.OnesCount64(marks)
		}
	}
	return count
}

// expand marks the children that the cells' nybbles name.
func (l *treeLevel) expand(children *treeLevel, nybbles []uint8) {
	children.reset(2 * l.side)
	next := 0
	for y := l.firstRow; y < l.side; y++ {
		parents := l.marks[y*l.stride:][:l.stride]
		lower, upper := children.marks[2*y*children.stride:][:children.stride], children.marks[(2*y+1)*children.stride:]
		for i := range lower {
			var below, above uint64
			for marks := uint32(parents[i/2] >> (i % 2 * 32)); marks != 0; marks &= marks - 1 {
				nybble, at := uint64(nybbles[next]), 2*bits.TrailingZeros32(marks)&63
				below |= nybble & 3 << at
				above |= nybble >> 2 << at
				next++
			}
			lower[i], upper[i] = below, above
		}
	}
}

// setBlocks gives the marked blocks, which are width to a row, the bits that their nybbles name.
func (l *treeLevel) setBlocks(blocks []uint64, width int, nybbles []uint8, set *[16]uint64) {
	if setBlocksVector(l, blocks, width, nybbles, set) {
		return
	}
	next := 0
	for y := l.firstRow; y < l.side; y++ {
		for i, marks := range l.marks[y*l.stride:][:l.stride] {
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
	cells, children := &d.levels[0], &d.levels[1]
	cells.reset(1)
	cells.marks[0], cells.firstRow = 1, 0
	nybbles := d.readNybbles(1)
	for level := halvings(width, height) - 1; level >= 0; level-- {
		cells.expand(children, nybbles)
		cells, children = children, cells
		columns, rows := halve(width, level), halve(height, level)
		count := cells.trim(columns, rows)
		if count == 0 || columns*rows == 0 {
			return
		}
		nybbles = d.readNybbles(count)
	}
	if len(blocks) > 0 {
		cells.setBlocks(blocks, width, nybbles, set)
	}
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
	for done+3*runsInPeek <= count {
		word, used := d.in.peek(), uint(0)
		for range runsInPeek {
			run := d.runs[word>>(64-runBits)]
			binary.LittleEndian.PutUint32(nybbles[done:done+4], uint32(run>>8))
			word <<= run.length()
			used += run.length()
			done += run.count()
		}
		d.in.at += used
	}
	for ; done < count; done++ {
		nybbles[done] = uint8(d.runs[d.in.peek()>>(64-runBits)]>>8) & 15
		d.in.at += uint(prefixCodes[nybbles[done]].length)
	}
	return nybbles[:count]
}
