package dss

import (
	"math/bits"
	"sync"

	"github.com/terasweep/terasweep/internal/planes"
)

// Each function here does as much of a row as fills whole AVX2 vectors, and returns how much that
// was. The Go loop that calls it does the rest, and gives the same bits. With AVX-512's masks there is no rest.

func vectors(n int) int {
	if !planes.AVX2 {
		return 0
	}
	return n &^ 7
}

// byMask stands in for the expanding loads that AVX2 lacks. Its tables have an entry for each mask of eight bits.
type byMask struct {
	ranks   [256][8]uint8  // for each bit, how many lower bits are set
	spreads [256][16]uint8 // the shuffle that takes the marked cells' nybbles to their children's two columns
}

var maskTables = sync.OnceValue(func() *byMask {
	const none = 0x80
	t := new(byMask)
	for mask := range t.ranks {
		for bit := range t.ranks[mask] {
			from := uint8(bits.OnesCount(uint(mask & (1<<bit - 1))))
			t.ranks[mask][bit] = from
			if mask>>bit&1 == 0 {
				from = none
			}
			t.spreads[mask][2*bit], t.spreads[mask][2*bit+1] = from, from
		}
	}
	return t
})

// canLoad reports that the assembly, which loads a word at a time, stays on the stream while it reads so many bits.
func (r *bitReader) canLoad(bits int) bool { return int(r.at)+bits <= 8*(len(r.data)-8) }

// readRowVector is unpackRow and readSigns in one, for magnitudes of 16 bits.
func (d *decoder) readRowVector(row []int32, blocks []uint64, half int, scale int32) int {
	if len(row) == 0 || !d.in.canLoad(len(row)) {
		return 0
	}
	if planes.AVX512 {
		d.in.at = readRowAVX512(&row[0], &blocks[0], len(row), half, &d.in.data[0], d.in.at, scale)
		return len(row)
	}
	n := vectors(len(row))
	if n > 0 {
		d.in.at = readRowAVX2(&row[0], &blocks[0], n, half, &d.in.data[0], d.in.at, &maskTables().ranks, scale)
	}
	return n
}

// planeBit is a plane's bit in a lane.
func planeBit(set *[16]uint64) uint16 { return uint16(set[15]) }

func (d *decoder) directVector(blocks []uint64, set *[16]uint64) int {
	n := vectors(len(blocks))
	if n == 0 || !d.in.canLoad(4*n) {
		return 0
	}
	directAVX2(&blocks[0], n, &d.in.data[d.in.at/8], d.in.at%8, planeBit(set))
	d.in.at += 4 * uint(n)
	return n
}

func expandVector(l, children *treeLevel, nybbles []uint8, firstColumn, firstRow int) (count int, done bool) {
	var rows int
	switch {
	case planes.AVX512:
		count, rows = expandAVX512(l, children, &nybbles[0], firstColumn, firstRow)
	case planes.AVX2:
		count, rows = expandAVX2(l, children, &nybbles[0], firstColumn, firstRow, &maskTables().spreads)
	default:
		return 0, false
	}
	children.rows = children.rows[:rows]
	return count, true
}

func setBlocksVector(l *treeLevel, blocks []uint64, width int, nybbles []uint8, set *[16]uint64) bool {
	if !planes.AVX512 {
		return false
	}
	setBlocksAVX512(&blocks[0], width, l, &nybbles[0], planeBit(set))
	return true
}

func invertVector(upper, lower, sums, downs, across, diagonals []int32, unit int32, shift uint) int {
	n := min(len(across), len(upper)/2, len(lower)/2)
	if planes.AVX512 && n > 0 {
		invertAVX512(&upper[0], &lower[0], &sums[0], &downs[0], &across[0], &diagonals[0], n, unit, uint32(shift))
		return n
	}
	if n = vectors(n); n > 0 {
		invertAVX2(&upper[0], &lower[0], &sums[0], &downs[0], &across[0], &diagonals[0], n, unit, uint32(shift))
	}
	return n
}

func packVector(packed []uint16, pixels []int32, ceiling int32, e *extent) int {
	n := vectors(len(packed)) &^ 15
	if n > 0 {
		packAVX2(&packed[0], &pixels[0], n, ceiling, e)
	}
	return n
}

//go:noescape
func readRowAVX2(row *int32, blocks *uint64, n, half int, data *byte, at uint, ranks *[256][8]uint8, scale int32) (end uint)

//go:noescape
func invertAVX2(upper, lower, sums, downs, across, diagonals *int32, n int, unit int32, shift uint32)

//go:noescape
func packAVX2(packed *uint16, pixels *int32, n int, ceiling int32, e *extent)

//go:noescape
func directAVX2(blocks *uint64, n int, data *byte, skip uint, bit uint16)

//go:noescape
func expandAVX2(l, children *treeLevel, nybbles *uint8, firstColumn, firstRow int, spreads *[256][16]uint8) (count, rows int)

//go:noescape
func readRowAVX512(row *int32, blocks *uint64, n, half int, data *byte, at uint, scale int32) (end uint)

//go:noescape
func setBlocksAVX512(blocks *uint64, width int, l *treeLevel, nybbles *uint8, bit uint16)

//go:noescape
func invertAVX512(upper, lower, sums, downs, across, diagonals *int32, n int, unit int32, shift uint32)

//go:noescape
func expandAVX512(l, children *treeLevel, nybbles *uint8, firstColumn, firstRow int) (count, rows int)
