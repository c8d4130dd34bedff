package dss

import "github.com/terasweep/terasweep/internal/planes"

// Each function here does as much of a row as fills whole AVX2 vectors, and returns how much that
// was. The Go loop that calls it does the rest, and gives the same bits.

func vectors(n int) int {
	if !planes.AVX2 {
		return 0
	}
	return n &^ 7
}

func unpackVector(row []int32, blocks []uint64, half int) int {
	n := vectors(min(len(row), 2*len(blocks)))
	if n > 0 {
		unpackAVX2(&row[0], &blocks[0], n, half)
	}
	return n
}

func (d *decoder) signsVector(row []int32, scale int32) int {
	// The assembly loads four bytes at a time, and must not run off the stream.
	n := vectors(min(len(row), 8*(len(d.in.data)-4)-int(d.in.at)))
	if n <= 0 {
		return 0
	}
	d.in.at = signsAVX2(&row[0], n, &d.in.data[0], d.in.at, &d.ranks, scale)
	return n
}

func invertVector(upper, lower, sums, downs, across, diagonals []int32, unit int32, shift uint) int {
	n := vectors(min(len(across), len(upper)/2, len(lower)/2))
	if n > 0 {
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
func unpackAVX2(row *int32, blocks *uint64, n, half int)

//go:noescape
func signsAVX2(row *int32, n int, data *byte, at uint, ranks *[256][8]uint8, scale int32) (end uint)

//go:noescape
func invertAVX2(upper, lower, sums, downs, across, diagonals *int32, n int, unit int32, shift uint32)

//go:noescape
func packAVX2(packed *uint16, pixels *int32, n int, ceiling int32, e *extent)
