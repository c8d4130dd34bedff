package dss

import "errors"

// A decoder turns streams into pixels and keeps its buffers between them. It
// serves one goroutine.
type decoder struct {
	stream []byte
	in     bitReader
	runs   [1 << runBits]codeRun

	// Each word of low holds bits 0 to 15 of one 2 x 2 block's magnitudes in
	// four lanes, so that a nybble of a bit plane costs a single OR. high holds
	// the other bits, and is empty in a quadrant that has none.
	low, high [4][]uint64

	levels       [2]treeLevel
	nybbles      []uint8
	coefficients []int32 // of the upper quadrants
	rows         []int32
	transform    inverse
}

// lanes spreads a nybble's bits over the four lanes, upper left lowest.
var lanes = [16]uint64{
	0x0000_0000_0000_0000, 0x0001_0000_0000_0000, 0x0000_0001_0000_0000, 0x0001_0001_0000_0000,
	0x0000_0000_0001_0000, 0x0001_0000_0001_0000, 0x0000_0001_0001_0000, 0x0001_0001_0001_0000,
	0x0000_0000_0000_0001, 0x0001_0000_0000_0001, 0x0000_0001_0000_0001, 0x0001_0001_0000_0001,
	0x0000_0000_0001_0001, 0x0001_0000_0001_0001, 0x0000_0001_0001_0001, 0x0001_0001_0001_0001,
}

func newDecoder() *decoder { return &decoder{runs: newCodeRuns()} }

// decode hands the stream's rows to emit, from the first. Each is valid only during its call.
//
// The last level of the transform is three quarters of the work. It is done a row at a time, as the lower
// quadrants' signs are read, so that neither they nor the pixels pass through memory at full width.
func (d *decoder) decode(h streamHeader, stream []byte, emit func(y int, row []int32)) error {
	d.in = bitReader{data: stream[headerSize:]}
	parts := quadrants(h.width, h.height)
	for i, q := range parts {
		if err := d.readMagnitudes(i, q, int(h.planes[q.class])); err != nil {
			return err
		}
	}
	if d.in.nybble() != 0 {
		return errors.New("the bit planes do not end where they should")
	}
	d.in.alignToByte()

	left, top := parts[0].width, parts[0].height
	d.coefficients, d.rows = resized(d.coefficients, top*h.width), resized(d.rows, 3*h.width)
	for y := range top {
		d.readRow(d.coefficients[y*h.width:][:h.width], 0, y, h.scale)
	}
	d.coefficients[0] = h.sum * h.scale
	sums := d.transform.sums(d.coefficients, h.width, h.height)
	below, upper, lower := d.rows[:h.width], d.rows[h.width:2*h.width], d.rows[2*h.width:]
	for y := range top {
		if 2*y+1 < h.height {
			d.readRow(below, 2, y, h.scale)
		} else {
			clear(below)
		}
		if h.width*h.height == 1 {
			upper = d.coefficients
		} else {
			invertRow(upper, lower, sums[y*left:], d.coefficients[y*h.width:], below, 0)
		}
		if emit(2*y, upper); 2*y+1 < h.height {
			emit(2*y+1, lower)
		}
	}
	if d.in.overrun() {
		return errTruncated
	}
	return nil
}

// readRow fills row y of a quadrant and of the one to its right.
func (d *decoder) readRow(row []int32, quadrant, y int, scale int32) {
	left := halve(len(row), 1)
	d.readQuadrantRow(row[:left], quadrant, y, scale)
	d.readQuadrantRow(row[left:], quadrant+1, y, scale)
}

func (d *decoder) readQuadrantRow(row []int32, quadrant, y int, scale int32) {
	width := halve(len(row), 1)
	low, high := d.low[quadrant][y/2*width:][:width], d.high[quadrant]
	if len(high) > 0 {
		high = high[y/2*width:][:width]
	} else {
		done := d.readRowVector(row, low, y&1, scale)
		if done == len(row) {
			return
		}
		row, low = row[done:], low[done/2:]
	}
	unpackRow(row, low, high, y&1)
	d.readSigns(row, scale)
}

func (d *decoder) readMagnitudes(i int, q quadrant, planes int) error {
	width, height := q.blocks()
	d.low[i], d.high[i] = resized(d.low[i], width*height), d.high[i][:0]
	if planes > 16 {
		d.high[i] = resized(d.high[i], width*height)
	}
	clear(d.low[i])
	clear(d.high[i])

	for plane := planes - 1; plane >= 0; plane-- {
		blocks := d.low[i]
		if plane >= 16 {
			blocks = d.high[i]
		}
		var set [16]uint64
		for nybble := range set {
			set[nybble] = lanes[nybble] << (plane & 15)
		}
		switch d.in.nybble() {
		case directPlane:
			d.readDirect(blocks, &set)
		case quadtreePlane:
			d.readQuadtree(blocks, width, height, &set)
		default:
			return errors.New("a bit plane has an unknown coding")
		}
		if d.in.overrun() {
			return errTruncated
		}
	}
	return nil
}

func (d *decoder) readDirect(blocks []uint64, set *[16]uint64) {
	for blocks = blocks[d.directVector(blocks, set):]; len(blocks) >= 8; blocks = blocks[8:] {
		word := d.in.peek()
		d.in.at += 32
		blocks[0] |= set[word>>60]
		blocks[1] |= set[word>>56&15]
		blocks[2] |= set[word>>52&15]
		blocks[3] |= set[word>>48&15]
		blocks[4] |= set[word>>44&15]
		blocks[5] |= set[word>>40&15]
		blocks[6] |= set[word>>36&15]
		blocks[7] |= set[word>>32&15]
	}
	for i := range blocks {
		blocks[i] |= set[d.in.nybble()]
	}
}

// unpackRow copies the magnitudes of the blocks' upper or lower half out of their lanes.
func unpackRow(row []int32, blocks, high []uint64, half int) {
	shift := uint(half&1) * 32
	for x := range len(row) / 2 {
		pair, block := row[2*x:2*x+2:2*x+2], blocks[x]>>shift
		pair[0], pair[1] = int32(uint16(block)), int32(uint32(block)>>16)
	}
	if len(row)%2 == 1 {
		row[len(row)-1] = int32(uint16(blocks[len(blocks)-1] >> shift))
	}
	for x, block := range high {
		if block >>= shift; uint32(block) != 0 {
			row[2*x] |= int32(block << 16)
			if 2*x+1 < len(row) {
				row[2*x+1] |= int32(block &^ 0xffff)
			}
		}
	}
}

// readSigns gives each magnitude but zero its sign, and undoes the scaling.
// It does not branch, because the signs of noise cannot be predicted.
func (d *decoder) readSigns(row []int32, scale int32) {
	for len(row) > 0 {
		word, used := int64(d.in.peek()), uint32(0)
		batch := row[:min(len(row), peekBits)]
		for i, magnitude := range batch {
			negative := int32(word << (used & 63) >> 63)
			batch[i] = (magnitude ^ negative - negative) * scale
			used += uint32(-magnitude) >> 31
		}
		d.in.at += uint(used)
		row = row[len(batch):]
	}
}
