package root

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"math"
)

// ErrBadFile marks a fault of the file itself, which another try would not mend.
var ErrBadFile = errors.New("bad ROOT file")

type badFile string

func (e badFile) Error() string      { return string(e) }
func (badFile) Is(target error) bool { return target == ErrBadFile }

func badf(format string, args ...any) error { return badFile(fmt.Sprintf(format, args...)) }

func corruptf(format string, args ...any) error {
	return badf("corrupt: %s; copy the file again", fmt.Sprintf(format, args...))
}

var big = binary.BigEndian

const (
	hasByteCount = 0x40000000
	isClassTag   = 0x80000000
	newClassTag  = 0xFFFFFFFF
	tagOffset    = 2 // tags are positions plus this, so that 0 can mean null
	maxNesting   = 200
	isReferenced = 1 << 4 // in a TObject's bits
)

// A buffer reads serialised objects. After its first error it returns zeros.
type buffer struct {
	data   []byte
	at     int
	err    error
	origin int         // the length of the record's key, which positions in the record include
	tagged map[int]any // objects and class names seen so far, by tag
	depth  int
}

func (b *buffer) fail(err error) {
	if b.err == nil {
		b.err = err
	}
	b.at = len(b.data)
}

func (b *buffer) take(n int) []byte {
	if n < 0 || n > len(b.data)-b.at {
		b.fail(corruptf("a length of %d runs past the end of its record", n))
		return nil
	}
	b.at += n
	return b.data[b.at-n : b.at]
}

func (b *buffer) unsigned(size int) (value uint64) {
	for _, c := range b.take(size) {
		value = value<<8 | uint64(c)
	}
	return value
}

func (b *buffer) u8() int    { return int(b.unsigned(1)) }
func (b *buffer) u16() int   { return int(b.unsigned(2)) }
func (b *buffer) u32() int   { return int(b.unsigned(4)) }
func (b *buffer) i32() int   { return int(int32(b.unsigned(4))) }
func (b *buffer) i64() int64 { return int64(b.unsigned(8)) }

func (b *buffer) f64() float64 { return math.Float64frombits(b.unsigned(8)) }

// seek reads a file offset, which is wide in files over 2 GB.
func (b *buffer) seek(wide bool) int64 {
	if wide {
		return b.i64()
	}
	return int64(b.u32())
}

func (b *buffer) text() string { return string(b.textBytes()) }

func (b *buffer) textBytes() []byte {
	n := b.u8()
	if n == 255 {
		n = b.i32()
	}
	return b.take(n)
}

// array reads a member that points to n items, and may be null.
func (b *buffer) array(n, size int) []byte {
	if b.u8() == 0 {
		return nil
	}
	return b.take(n * size)
}

// begin reads the header of an object, and returns its class version and where it ends.
func (b *buffer) begin() (version, end int) {
	count := b.u32()
	if count&hasByteCount == 0 {
		b.fail(corruptf("an object lacks its byte count"))
	}
	end = b.at + count&^hasByteCount
	return b.u16(), end
}

// finish passes over the rest of an object.
func (b *buffer) finish(end int) { b.take(end - b.at) }

func (b *buffer) skipObject() {
	_, end := b.begin()
	b.finish(end)
}

func (b *buffer) skipTObject() {
	b.take(6)
	if b.u32()&isReferenced != 0 {
		b.take(2)
	}
}

func (b *buffer) named() (name, title string) {
	_, end := b.begin()
	b.skipTObject()
	name, title = b.text(), b.text()
	b.finish(end)
	return name, title
}

// A streamed object fills itself from a buffer.
type streamed interface{ stream(b *buffer, class string) }

// pointer reads a pointer: null, a reference to an earlier object, or an object with its class.
// Objects of classes that newObject does not know are passed over, and give nil.
func (b *buffer) pointer() any {
	start := b.at
	count := b.u32()
	if count&hasByteCount == 0 || count == newClassTag {
		return b.tagged[count]
	}
	end := b.at + count&^hasByteCount
	tag := b.u32()
	class, _ := b.tagged[tag&^isClassTag].(string)
	if tag == newClassTag {
		class = string(b.take(bytes.IndexByte(b.data[b.at:], 0)))
		b.take(1)
		b.tagged[b.origin+start+4+tagOffset] = class
	}
	if b.depth++; b.depth > maxNesting {
		b.fail(badf("objects are nested more than %d deep", maxNesting))
	}
	object := newObject(class)
	if object != nil && b.err == nil {
		b.tagged[b.origin+start+tagOffset] = object
		object.stream(b, class)
	}
	b.depth--
	b.finish(end)
	return object
}

// objArray reads a TObjArray. Slots that hold anything but a T are nil.
func objArray[T any](b *buffer) []*T {
	_, end := b.begin()
	b.skipTObject()
	b.text()
	n := b.i32()
	b.i32()
	var items []*T
	for i := 0; i < n && b.err == nil; i++ {
		item, _ := b.pointer().(*T)
		items = append(items, item)
	}
	b.finish(end)
	return items
}
