package hdfeos

// #include "binding.h"
import "C"

import (
	"os"
	"slices"

	"github.com/terasweep/terasweep/internal/format/array"
	"github.com/terasweep/terasweep/internal/format/libdeflate"
)

// inflate reads the big-endian bytes of a whole deflated image with libdeflate, in less than half of the library's time. It
// reports false for a data set that is stored otherwise, or damaged, and leaves that to the library.
func (f *File) inflate(set C.int, rows, cols int, values array.Array) bool {
	const mostChunks = 256 // the library searches its table anew for each
	var chunk [2]C.int
	if C.is_deflated(set, &chunk[0]) == 0 {
		return false
	}
	file, err := os.Open(f.path)
	if err != nil {
		return false
	}
	defer file.Close()
	size, height, width := values.Kind.Size(), int(chunk[0]), int(chunk[1])
	if height == 0 {
		return inflateChunk(file, set, nil, values.Bytes)
	}
	down, across := (rows+height-1)/height, (cols+max(width, 1)-1)/max(width, 1)
	if height < 0 || width <= 0 || height > rows || width > cols || down*across > mostChunks {
		return false
	}
	buffer := make([]byte, height*width*size)
	for i := range down * across {
		place := [2]C.int{C.int(i / across), C.int(i % across)}
		if !inflateChunk(file, set, &place[0], buffer) {
			return false
		}
		top, left := i/across*height, i%across*width
		for row := range min(height, rows-top) {
			copy(values.Bytes[((top+row)*cols+left)*size:], buffer[row*width*size:][:min(width, cols-left)*size])
		}
	}
	return true
}

// inflateChunk joins the blocks of the file that hold a chunk, or the whole set if place is nil.
func inflateChunk(file *os.File, set C.int, place *C.int, out []byte) bool {
	n := C.data_blocks(set, place, 0, nil, nil)
	if n <= 0 {
		return false
	}
	offsets, lengths := make([]C.int, n), make([]C.int, n)
	if C.data_blocks(set, place, n, &offsets[0], &lengths[0]) != n {
		return false
	}
	var packed []byte
	for i, length := range lengths {
		start := len(packed)
		if length < 0 || start+int(length) > 2*len(out)+4096 {
			return false
		}
		packed = slices.Grow(packed, int(length))[:start+int(length)]
		if _, err := file.ReadAt(packed[start:], int64(offsets[i])); err != nil {
			return false
		}
	}
	return libdeflate.Unzlib(out, packed)
}

func fromBigEndian(values array.Array) {
	switch size, b := values.Kind.Size(), values.Bytes; size {
	case 1:
	case 2:
		for i := 0; i+1 < len(b); i += 2 {
			b[i], b[i+1] = b[i+1], b[i]
		}
	default:
		for word := range slices.Chunk(b, size) {
			slices.Reverse(word)
		}
	}
}
