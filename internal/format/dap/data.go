package dap

import (
	"bufio"
	"encoding/binary"
	"fmt"
	"io"
	"math"
	"slices"

	"github.com/terasweep/terasweep/internal/format/array"
)

const (
	// blockValues is how much of a variable is converted and sent at once. It stays in the processor's cache.
	blockValues = 1 << 17
	// mostBoxBytes limits a read that is larger, so as not to unpack the same chunks again for each block.
	mostBoxBytes = 48 << 20
)

// data is the DDS and then each slab in XDR: an array's length, twice for numbers, and its values.
func (d *Dataset) data(slabs []slab) (Answer, error) {
	head := d.dds(slabs) + "Data:\n"
	length := len(head)
	for _, s := range slabs {
		if s.size() > math.MaxInt32 {
			return Answer{}, fmt.Errorf("%s: DAP2 carries at most %d values of a variable at once; ask for a slice", s.name, math.MaxInt32)
		}
		if err := d.checkExact(s); err != nil {
			return Answer{}, err
		}
		length += len(s.prefix()) + s.encodedBytes()
	}
	write := func(w io.Writer) error {
		// It keeps the first error, and passes whole blocks straight on.
		out := bufio.NewWriter(w)
		_, _ = out.WriteString(head)
		for _, s := range slabs {
			_, _ = out.Write(s.prefix())
			if s.kind == 0 {
				writeTexts(out, s)
			} else if err := d.writeNumbers(out, s); err != nil {
				return err
			}
		}
		return out.Flush()
	}
	return Answer{int64(length), write}, nil
}

func (s slab) prefix() []byte {
	length := binary.BigEndian.AppendUint32(nil, uint32(s.size()))
	switch {
	case len(s.dims) == 0:
		return nil
	case s.kind == 0:
		return length
	}
	return slices.Concat(length, length)
}

func padding(text string) int { return -len(text) & 3 }

func (s slab) encodedBytes() (n int) {
	if s.kind != 0 {
		return s.size() * max(4, sentAs[s.kind].Size())
	}
	for _, text := range s.chosenTexts() {
		n += 4 + len(text) + padding(text)
	}
	return n
}

func (s slab) chosenTexts() []string {
	shape := make([]int, len(s.dims))
	for axis, dim := range s.dims {
		shape[axis] = dim.Size
	}
	return pick(nil, s.texts, shape, s.spans, 1)
}

func writeTexts(out *bufio.Writer, s slab) {
	for _, text := range s.chosenTexts() {
		_, _ = out.Write(binary.BigEndian.AppendUint32(nil, uint32(len(text))))
		_, _ = out.WriteString(text + "\x00\x00\x00"[:padding(text)])
	}
}

// pick appends to out the spans of a box of the given shape, in which a value is width items.
func pick[T any](out, box []T, shape []int, spans []span, width int) []T {
	if len(spans) == 0 {
		return append(out, box[:width]...)
	}
	step := width
	for _, size := range shape[1:] {
		step *= size
	}
	for i := range spans[0].count {
		out = pick(out, box[(spans[0].start+i*spans[0].stride)*step:], shape[1:], spans[1:], width)
	}
	return out
}

func (d *Dataset) writeNumbers(out io.Writer, s slab) error {
	sent := sentAs[s.kind]
	if sent == s.kind && sent.Size() >= 4 {
		return s.read(d.bigEndian, func(block array.Array) error {
			_, err := out.Write(block.Bytes)
			return err
		})
	}
	var floats []float64
	var widened []byte
	return s.read(d.file, func(block array.Array) error {
		floats = slices.Grow(floats[:0], block.Len())[:block.Len()]
		block.Get(0, floats)
		widened = appendWide(widened[:0], floats, sent)
		_, err := out.Write(widened)
		return err
	})
}

// appendWide encodes values in XDR, which has no integer shorter than 4 bytes.
func appendWide(out []byte, values []float64, kind array.Kind) []byte {
	for _, value := range values {
		if kind == array.Float64 {
			out = binary.BigEndian.AppendUint64(out, math.Float64bits(value))
		} else {
			out = binary.BigEndian.AppendUint32(out, uint32(int32(value)))
		}
	}
	return out
}

type boxReader interface {
	ReadInto(values array.Array, v *array.Variable, start, count []int) error
}

// boxValues is enough to take in whole chunks along the slowest dimension in which they have depth.
func (s slab) boxValues() int {
	deep := slices.IndexFunc(s.chunk, func(side int) bool { return side > 1 })
	if deep < 0 {
		return blockValues
	}
	most := mostBoxBytes / s.kind.Size()
	values := min(s.chunk[deep], most)
	for _, span := range s.spans[deep+1:] {
		values = min(values*span.extent(), most)
	}
	return max(values, blockValues)
}

// read visits a slab's values in order, a block at a time. The library's own strided read goes value by
// value, so each block is picked from the box around it.
func (s slab) read(from boxReader, visit func(array.Array) error) error {
	// A box has one index of the slow dimensions, several of the next, and all of the fast ones.
	rank := len(s.spans)
	steps, boxValues := make([]int, rank), 1
	for axis, room := rank-1, s.boxValues(); axis >= 0; axis-- {
		part := s.spans[axis]
		part.count = min(part.count, (room-1)/part.stride+1)
		steps[axis] = part.count
		boxValues *= part.extent()
		room /= part.extent()
		if part.count < s.spans[axis].count {
			room = 1
		}
	}
	box, width := array.New(s.kind, boxValues), s.kind.Size()
	var picked []byte
	done, start, shape, inBox := make([]int, rank), make([]int, rank), make([]int, rank), make([]span, rank)
	for {
		values, dense := 1, true
		for axis, all := range s.spans {
			part := span{0, all.stride, min(steps[axis], all.count-done[axis])}
			start[axis], shape[axis], inBox[axis] = all.start+done[axis]*all.stride, part.extent(), part
			values *= part.count
			dense = dense && part.extent() == part.count
		}
		if err := from.ReadInto(box, s.stored, start, shape); err != nil {
			return err
		}
		wanted := box.Bytes[:values*width]
		if !dense {
			picked = pick(picked[:0], box.Bytes, shape, inBox, width)
			wanted = picked
		}
		for block := range slices.Chunk(wanted, blockValues*width) {
			if err := visit(array.Array{Kind: s.kind, Bytes: block}); err != nil {
				return err
			}
		}
		if !advance(done, steps, s.spans) {
			return nil
		}
	}
}

// advance moves to the next box, and reports whether there is one.
func advance(done, steps []int, spans []span) bool {
	for axis := len(done) - 1; axis >= 0; axis-- {
		done[axis] += steps[axis]
		if done[axis] < spans[axis].count {
			return true
		}
		done[axis] = 0
	}
	return false
}
