package dss

import (
	"encoding/binary"
	"errors"
	"fmt"
	"math/bits"
)

const (
	magic      = 0xDD99
	headerSize = 21

	// maxTileSide bounds what a stream's header can make the decoder allocate.
	maxTileSide = 2048

	// A bit plane starts with one of these nybbles.
	directPlane   = 0x0
	quadtreePlane = 0xF
)

var errTruncated = errors.New("the stream ends early")

type streamHeader struct {
	width, height int
	scale, sum    int32
	planes        [3]uint8
}

func parseStreamHeader(stream []byte) (streamHeader, error) {
	if len(stream) < headerSize {
		return streamHeader{}, errTruncated
	}
	if binary.BigEndian.Uint16(stream) != magic {
		return streamHeader{}, errors.New("it does not start with the H-compress mark DD 99")
	}
	field := func(i int) int32 { return int32(binary.BigEndian.Uint32(stream[2+4*i:])) }
	h := streamHeader{
		height: int(field(0)), width: int(field(1)),
		scale: max(field(2), 1), sum: field(3),
		planes: [3]uint8(stream[18:]),
	}
	if min(h.width, h.height) < 1 || max(h.width, h.height) > maxTileSide {
		return h, fmt.Errorf("it claims %d x %d pixels, and the limit is %d a side", h.width, h.height, maxTileSide)
	}
	if planes := max(h.planes[0], h.planes[1], h.planes[2]); planes > 31 {
		return h, fmt.Errorf("it claims %d bit planes", planes)
	}
	return h, nil
}

func (h streamHeader) append(stream []byte) []byte {
	stream = binary.BigEndian.AppendUint16(stream, magic)
	for _, field := range []int32{int32(h.height), int32(h.width), h.scale, h.sum} {
		stream = binary.BigEndian.AppendUint32(stream, uint32(field))
	}
	return append(stream, h.planes[:]...)
}

// A quadrant is a quarter of the coefficient array, coded on its own.
type quadrant struct {
	x, y, width, height int
	class               int // index into streamHeader.planes
}

func quadrants(width, height int) [4]quadrant {
	left, top := halve(width, 1), halve(height, 1)
	return [4]quadrant{
		{0, 0, left, top, 0},
		{left, 0, width - left, top, 1},
		{0, top, left, height - top, 1},
		{left, top, width - left, height - top, 2},
	}
}

// blocks is the quadrant's size in blocks of 2 x 2, the leaves of its quadtree.
func (q quadrant) blocks() (width, height int) {
	return halve(q.width, 1), halve(q.height, 1)
}

// halve divides n by 2^times, rounding up.
func halve(n, times int) int { return (n + 1<<times - 1) >> times }

// halvings counts the steps that take a rectangle down to one cell.
func halvings(width, height int) int { return bits.Len(uint(max(width, height, 1) - 1)) }

// A quadtree node is a nybble that marks which of its four children hold a set
// bit: 8 upper left, 4 upper right, 2 lower left, 1 lower right. The format
// fixes a prefix code for the sixteen nybbles.
var prefixCodes = [16]struct{ bits, length uint8 }{
	{0x3e, 6}, {0x00, 3}, {0x01, 3}, {0x08, 4}, {0x02, 3}, {0x09, 4}, {0x1a, 5}, {0x1b, 5},
	{0x03, 3}, {0x1c, 5}, {0x0a, 4}, {0x1d, 5}, {0x0b, 4}, {0x1e, 5}, {0x3f, 6}, {0x0c, 4},
}

const longestCode = 6

// resized returns n elements of undefined value, in s's memory if they fit.
func resized[T any](s []T, n int) []T {
	if cap(s) < n {
		return make([]T, n)
	}
	return s[:n]
}
