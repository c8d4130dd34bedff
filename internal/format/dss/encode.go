package dss

import "math/bits"

// An encoder is the reverse of a decoder. It serves one goroutine.
type encoder struct {
	out          bitWriter
	coefficients []int32
	blocks       [][4]uint32
	tree         [][]uint8 // one bit plane's nybbles, from the leaves up
}

// encode compresses pixels, which it overwrites. A scale of 1 loses nothing; a
// larger one divides the coefficients. The stream is valid until the next call.
func (e *encoder) encode(pixels []int32, width, height int, scale int32) []byte {
	e.coefficients = resized(e.coefficients, width*height)
	coefficients := e.coefficients
	forward(coefficients, pixels, width, height)
	if scale > 1 {
		for i, c := range coefficients {
			coefficients[i] = towardZero(c, -(scale-1)/2) / scale
		}
	}
	h := streamHeader{width: width, height: height, scale: scale, sum: coefficients[0]}
	coefficients[0] = 0

	parts := quadrants(width, height)
	for _, q := range parts {
		var all uint32
		for y := range q.height {
			for _, c := range coefficients[(q.y+y)*width+q.x:][:q.width] {
				all |= uint32(max(c, -c))
			}
		}
		h.planes[q.class] = max(h.planes[q.class], uint8(bits.Len32(all)))
	}
	e.out = bitWriter{data: h.append(e.out.data[:0])}
	for _, q := range parts {
		e.gatherBlocks(q, width)
		for plane := int(h.planes[q.class]) - 1; plane >= 0; plane-- {
			e.writePlane(q, uint(plane))
		}
	}
	e.out.write(0, 4)
	e.out.alignToByte()
	for _, c := range coefficients {
		e.out.write(uint64(uint32(c)>>31), uint(uint32(c|-c)>>31))
	}
	e.out.alignToByte()
	return e.out.data
}

func (e *encoder) gatherBlocks(q quadrant, stride int) {
	width, height := q.blocks()
	e.blocks = resized(e.blocks, width*height)
	clear(e.blocks)
	for y := range q.height {
		blocks := e.blocks[y/2*width:]
		for x, c := range e.coefficients[(q.y+y)*stride+q.x:][:q.width] {
			blocks[x>>1][y&1<<1|x&1] = uint32(max(c, -c))
		}
	}
}

// writePlane writes one bit plane as a quadtree or directly, whichever is shorter.
func (e *encoder) writePlane(q quadrant, plane uint) {
	width, height := q.blocks()
	depth := halvings(width, height)
	for len(e.tree) <= depth {
		e.tree = append(e.tree, nil)
	}
	leaves := resized(e.tree[0], len(e.blocks))
	e.tree[0] = leaves
	plane &= 31
	for i := range e.blocks {
		b := &e.blocks[i]
		leaves[i] = uint8(b[0]>>plane&1<<3 | b[1]>>plane&1<<2 | b[2]>>plane&1<<1 | b[3]>>plane&1)
	}

	var lengths [16]int // empty nodes are not written
	for nybble := 1; nybble < 16; nybble++ {
		lengths[nybble] = int(prefixCodes[nybble].length)
	}
	direct, coded := 4*len(leaves), 0
	for level := 0; level <= depth && coded < direct; level++ {
		if level > 0 {
			e.tree[level] = parents(e.tree[level], e.tree[level-1], halve(width, level-1), halve(height, level-1))
		}
		for _, nybble := range e.tree[level] {
			coded += lengths[nybble&15]
		}
	}
	if coded >= direct {
		e.out.write(directPlane, 4)
		for _, nybble := range leaves {
			e.out.write(uint64(nybble), 4)
		}
		return
	}

	e.out.write(quadtreePlane, 4)
	for level := depth; level >= 0; level-- {
		nybbles := e.tree[level]
		for i := len(nybbles) - 1; i >= 0; i-- {
			if nybble := nybbles[i] & 15; nybble != 0 || level == depth {
				e.out.write(uint64(prefixCodes[nybble].bits), uint(prefixCodes[nybble].length))
			}
		}
	}
}

// parents returns the quadtree level above width x height children.
func parents(buffer, children []uint8, width, height int) []uint8 {
	stride := halve(width, 1)
	nybbles := resized(buffer, stride*halve(height, 1))
	clear(nybbles)
	for y := range height {
		row := nybbles[y/2*stride:][:stride]
		for x, child := range children[y*width:][:width] {
			row[x>>1] |= (child + 15) >> 4 << (3 - (y&1<<1 | x&1))
		}
	}
	return nybbles
}
