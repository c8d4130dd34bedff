package ntuple

import (
	"bytes"
	"encoding/binary"
	"errors"
	"math"
	"slices"
)

// An Encoding is how a column stores its elements.
type Encoding struct {
	Code, Bits int
	Min, Max   float64 // of quantised reals
}

// A Kind is what the elements of a column mean.
type Kind int

// The kinds.
const (
	Unknown Kind = iota
	Bit
	Signed
	Unsigned
	Real
	Index  // where each collection ends, from the start of the cluster
	Switch // which alternative of a variant holds the value
)

const (
	real16      = 0x0B
	firstSplit  = 0x11
	splitReal16 = 0x17
	truncated   = 0x1C
	quantised   = 0x1D
)

var encodings = [truncated]struct {
	kind Kind
	bits int
}{
	{Bit, 1}, {Unsigned, 8}, {Signed, 8}, {Signed, 8}, {Unsigned, 8},
	{Signed, 16}, {Unsigned, 16}, {Signed, 32}, {Unsigned, 32}, {Signed, 64}, {Unsigned, 64},
	{Real, 16}, {Real, 32}, {Real, 64}, {Index, 32}, {Index, 64}, {Switch, 96},
	{Signed, 16}, {Unsigned, 16}, {Signed, 32}, {Unsigned, 32}, {Signed, 64}, {Unsigned, 64},
	{Real, 16}, {Real, 32}, {Real, 64}, {Index, 32}, {Index, 64},
}

// Kind is Unknown for an encoding that the specification lacks.
func (e Encoding) Kind() Kind {
	switch {
	case e.Code < len(encodings) && encodings[e.Code].bits == e.Bits:
		return encodings[e.Code].kind
	case e.Code == truncated && 10 <= e.Bits && e.Bits <= 31, e.Code == quantised && 1 <= e.Bits && e.Bits <= 32:
		return Real
	}
	return Unknown
}

// A split page has the first bytes of all elements, then all second bytes, and so on.
func (e Encoding) isSplit() bool { return firstSplit <= e.Code && e.Code < truncated }

// PageBytes is the size of an expanded page.
func (e Encoding) PageBytes(elements int) int { return (elements*e.Bits + 7) / 8 }

// ValueBytes is the size of what AppendValues makes of an element.
func (e Encoding) ValueBytes() int {
	switch e.Code {
	case real16, splitReal16, truncated:
		return 4
	case quantised:
		return 8
	}
	return (e.Bits + 7) / 8
}

// AppendValues adds n elements of an expanded page, starting at first, as big-endian numbers.
func (e Encoding) AppendValues(out, page []byte, first, n int) []byte {
	big, size := binary.BigEndian, e.ValueBytes()
	out = slices.Grow(out, n*size)
	values := out[len(out):][:n*size]
	switch {
	case e.Kind() == Bit:
		for i := range values {
			values[i] = page[(first+i)/8] >> ((first + i) % 8) & 1
		}
	case e.Bits == 8 && e.Code < truncated:
		copy(values, page[first:])
	case e.Code == truncated:
		for i := range n {
			big.PutUint32(values[4*i:], e.packed(page, first+i)<<(32-e.Bits))
		}
	case e.Code == quantised:
		steps := float64(uint64(1)<<e.Bits - 1)
		for i := range n {
			big.PutUint64(values[8*i:], math.Float64bits(e.Min+float64(e.packed(page, first+i))*(e.Max-e.Min)/steps))
		}
	case e.Code == real16 || e.Code == splitReal16:
		for i := range n {
			big.PutUint32(values[4*i:], math.Float32bits(half(uint16(e.element(page, first+i)))))
		}
	default:
		e.interleave(values, page, first)
	}
	return out[:len(out)+len(values)]
}

func (e Encoding) interleave(values, page []byte, first int) {
	size := e.Bits / 8
	planeStep, step := 1, size
	if e.isSplit() {
		planeStep, step = len(page)/size, 1
	}
	isZigzag := e.isSplit() && e.Kind() == Signed
	if e.isSplit() && size == 4 {
		unsplit32(values, page[first:], planeStep, isZigzag)
		return
	}
	for plane := range size {
		from := first*step + plane*planeStep
		for to := size - 1 - plane; to < len(values); to, from = to+size, from+step {
			values[to] = page[from]
		}
	}
	for ; isZigzag && len(values) > 0; values = values[size:] {
		if big := binary.BigEndian; size == 2 {
			big.PutUint16(values, unzigzag(big.Uint16(values)))
		} else {
			big.PutUint64(values, unzigzag(big.Uint64(values)))
		}
	}
}

func unzigzag[T uint16 | uint32 | uint64](v T) T { return v>>1 ^ -(v & 1) }

// unsplit32 serves floats, which are most of an analysis's bytes.
func unsplit32(values, planes []byte, planeStep int, isZigzag bool) {
	for i := unsplit32Vector(values, planes, planeStep, isZigzag); i < len(values)/4; i++ {
		v := uint32(planes[i]) | uint32(planes[planeStep+i])<<8 | uint32(planes[2*planeStep+i])<<16 | uint32(planes[3*planeStep+i])<<24
		if isZigzag {
			v = unzigzag(v)
		}
		binary.BigEndian.PutUint32(values[4*i:], v)
	}
}

// element returns the bytes of one element of up to 64 bits.
func (e Encoding) element(page []byte, i int) (v uint64) {
	size := e.Bits / 8
	at, step := i*size, 1
	if e.isSplit() {
		at, step = i, len(page)/size
	}
	for plane := range size {
		v |= uint64(page[at+plane*step]) << (8 * plane)
	}
	return v
}

// packed returns one element of a page of bit fields, which start at the low bits.
func (e Encoding) packed(page []byte, i int) uint32 {
	var word [8]byte
	copy(word[:], page[i*e.Bits/8:])
	return uint32(little.Uint64(word[:]) >> (i * e.Bits % 8) & (1<<e.Bits - 1))
}

// half converts a float of 16 bits.
func half(bits uint16) float32 {
	sign, rest := uint32(bits>>15)<<31, uint32(bits&0x7fff)<<13
	if bits&0x7c00 == 0x7c00 { // infinite or NaN
		return math.Float32frombits(sign | 0x7f800000 | rest)
	}
	return math.Float32frombits(sign|rest) * 0x1p112
}

var errLength = errors.New("the length of a collection is negative or too large")

// AppendOffsets continues offsets by n collections from a page of an Index or a Switch, starting at first.
// A variant counts as a collection of one item where it holds the alternative tag. end is where the collection
// before them ends within the cluster, and is moved on.
func (e Encoding) AppendOffsets(offsets []int32, page []byte, first, n, tag int, end *uint64) ([]int32, error) {
	total := uint64(offsets[len(offsets)-1])
	offsets = slices.Grow(offsets, n)
	out := offsets[len(offsets):][:n]
	for i := 0; i < n; i++ {
		if at := first + i; at > 0 && i <= 1 && e.hasShortDeltas(page, at, n-i) {
			before := total
			for j, delta := range page[at:][:n-i] {
				total += uint64(delta)
				out[i+j] = int32(total)
			}
			*end += total - before
			break
		}
		length, err := e.length(page, first+i, tag, *end)
		if err != nil {
			return nil, err
		}
		*end += length
		total += length
		out[i] = int32(total)
	}
	if total > math.MaxInt32 {
		return nil, errLength
	}
	return offsets[:len(offsets)+n], nil
}

// hasShortDeltas reports whether n elements are differences that fit their first bytes, as they do for jets and leptons.
func (e Encoding) hasShortDeltas(page []byte, first, n int) bool {
	size := e.Bits / 8
	for plane := 1; plane < size; plane++ {
		if !e.isSplit() || bytes.Count(page[plane*(len(page)/size)+first:][:n], []byte{0}) != n {
			return false
		}
	}
	return true
}

func (e Encoding) length(page []byte, i, tag int, end uint64) (uint64, error) {
	if e.Kind() == Switch {
		index, held := little.Uint64(page[12*i:]), int(little.Uint32(page[12*i+8:]))
		if held != tag {
			return 0, nil
		}
		if index != end {
			return 0, errors.New("the values of a variant are out of order")
		}
		return 1, nil
	}
	length := e.element(page, i)
	if !e.isSplit() || i == 0 { // the others are differences already
		length -= end
	}
	if length > math.MaxInt32 {
		return 0, errLength
	}
	return length, nil
}
