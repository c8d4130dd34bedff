package netcdf

import (
	"bufio"
	"encoding/binary"
	"fmt"
	"io"
	"math/bits"
	"os"
	"slices"
	"unsafe"

	"github.com/terasweep/terasweep/internal/format/array"
)

// leastRunBytes is the length from which a read of its own beats the library's buffer.
const leastRunBytes = 4096

// A BigEndian reads words of 4 or 8 bytes in network order. The classic formats store them so, and reading those
// straight from the file takes a third of the time of the library's conversion and another back.
type BigEndian struct {
	file        *File
	raw         *os.File
	begins      map[*array.Variable]int64 // only in a classic file
	recordBytes int64
}

// BigEndian takes the path that f was opened with.
func (f *File) BigEndian(path string) (*BigEndian, error) {
	raw, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	b := &BigEndian{file: f, raw: raw}
	if err := b.readLayout(); err != nil {
		raw.Close()
		return nil, err
	}
	return b, nil
}

// Close leaves the File open.
func (b *BigEndian) Close() error { return b.raw.Close() }

// ReadInto is [File.ReadInto] in network order.
func (b *BigEndian) ReadInto(values array.Array, v *array.Variable, start, count []int) error {
	// steps are the bytes between neighbours in the file. The dimensions from inner on make one run.
	steps, inner := make([]int64, len(count)), len(count)
	step, run, total := int64(v.Kind.Size()), int64(v.Kind.Size()), v.Kind.Size()
	for axis, dim := range slices.Backward(v.Dims) {
		steps[axis] = step
		if dim.Unlimited {
			steps[axis] = b.recordBytes
		}
		if inner == axis+1 && steps[axis] == run {
			inner = axis
			run *= int64(count[axis])
		}
		step *= int64(dim.Size)
		total *= count[axis]
	}
	values.Bytes = values.Bytes[:total]
	if b.begins == nil || run < leastRunBytes {
		err := b.file.ReadInto(values, v, start, count)
		swap(values)
		return err
	}
	for i := range total / int(run) {
		at, rest := b.begins[v], i
		for axis, index := range slices.Backward(start) {
			if axis < inner {
				index += rest % count[axis]
				rest /= count[axis]
			}
			at += int64(index) * steps[axis]
		}
		if _, err := b.raw.ReadAt(values.Bytes[i*int(run):][:run], at); err != nil {
			return fmt.Errorf("cannot read %s (%w); the file is damaged, so fetch it again", v.Name, err)
		}
	}
	return nil
}

// swap turns little-endian words of 4 or 8 bytes into big-endian ones.
func swap(block array.Array) {
	pairs := unsafe.Slice((*uint64)(block.Pointer()), len(block.Bytes)/8)
	turn := 8 * block.Kind.Size() % 64
	for i, pair := range pairs {
		pairs[i] = bits.RotateLeft64(bits.ReverseBytes64(pair), turn)
	}
	slices.Reverse(block.Bytes[8*len(pairs):])
}

// readLayout finds where the variables of a classic file begin, which the library does not tell.
func (b *BigEndian) readLayout() error {
	h := header{in: bufio.NewReader(b.raw), countBytes: 4}
	magic := h.number(4)
	if magic>>8 != 'C'<<16|'D'<<8|'F' {
		return h.err
	}
	offsetBytes := 8
	switch version := byte(magic); version {
	case 1:
		offsetBytes = 4
	case 5:
		h.countBytes = 8
	}
	h.count() // of records
	for range h.list() {
		h.skip(h.count()) // a dimension's name
		h.count()
	}
	h.skipAttributes()
	h.list()
	b.begins = map[*array.Variable]int64{}
	for _, v := range b.file.Variables {
		h.skip(h.count()) // the name
		h.skip(h.count() * int64(h.countBytes))
		h.skipAttributes()
		h.skip(int64(4 + h.countBytes)) // the type, and a size that may have overflowed
		b.begins[v] = h.number(offsetBytes)
		if len(v.Dims) > 0 && v.Dims[0].Unlimited {
			size := int64(v.Kind.Size())
			for _, dim := range v.Dims[1:] {
				size *= int64(dim.Size)
			}
			b.recordBytes += padded(size)
		}
	}
	return h.err
}

func padded[T int | int64](bytes T) T { return (bytes + 3) &^ 3 }

// A header is that of a classic file which the library has accepted. After an error, it reads as zeros.
type header struct {
	in         *bufio.Reader
	countBytes int
	err        error
}

func (h *header) number(bytes int) int64 {
	var word [8]byte
	if h.err == nil {
		_, h.err = io.ReadFull(h.in, word[8-bytes:])
	}
	return int64(binary.BigEndian.Uint64(word[:]))
}

func (h *header) count() int64 { return h.number(h.countBytes) }

// list returns the length that follows a list's tag.
func (h *header) list() int64 {
	h.number(4)
	return h.count()
}

func (h *header) skip(bytes int64) {
	if h.err == nil {
		_, h.err = h.in.Discard(int(padded(bytes)))
	}
}

// typeBytes is the size of each nc_type.
var typeBytes = map[int64]int64{1: 1, 2: 1, 3: 2, 4: 4, 5: 4, 6: 8, 7: 1, 8: 2, 9: 4, 10: 8, 11: 8}

func (h *header) skipAttributes() {
	for range h.list() {
		h.skip(h.count()) // the name
		size := typeBytes[h.number(4)]
		h.skip(size * h.count())
	}
}
