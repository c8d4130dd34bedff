package ntuple

import (
	"encoding/binary"
	"errors"
	"fmt"
	"iter"
)

var little = binary.LittleEndian

// A frame reads a part of an envelope. After the envelope's first error it returns zeros.
type frame struct {
	data []byte
	err  *error
}

func (f *frame) fail(err error) {
	if *f.err == nil {
		*f.err = err
	}
}

func (f *frame) require(holds bool, otherwise string) bool {
	if !holds {
		f.fail(errors.New(otherwise))
	}
	return *f.err == nil
}

func (f *frame) take(n int) []byte {
	if !f.require(0 <= n && n <= len(f.data), "a length runs past the end of its frame") {
		return nil
	}
	taken := f.data[:n]
	f.data = f.data[n:]
	return taken
}

func (f *frame) unsigned(size int) uint64 {
	var word [8]byte
	copy(word[:], f.take(size))
	return little.Uint64(word[:])
}

func (f *frame) u16() int     { return int(f.unsigned(2)) }
func (f *frame) u32() int     { return int(f.unsigned(4)) }
func (f *frame) u64() uint64  { return f.unsigned(8) }
func (f *frame) text() string { return string(f.take(f.u32())) }

func (f *frame) features() {
	if flags := f.u64(); flags != 0 {
		f.fail(fmt.Errorf("%w an RNTuple with the feature flags %#x", ErrUnknown, flags))
	}
}

// A frame starts with its size, which is negative for a list.
func (f *frame) record() *frame { return &frame{f.take(int(f.u64()) - 8), f.err} }

func (f *frame) list() (items *frame, n int) {
	items = &frame{f.take(-int(f.u64()) - 8), f.err}
	return items, items.u32()
}

// records reads a list of record frames.
func (f *frame) records() iter.Seq[*frame] {
	items, n := f.list()
	return func(yield func(*frame) bool) {
		for range n {
			if *f.err != nil || !yield(items.record()) {
				return
			}
		}
	}
}

func (f *frame) locator() (offset int64, length int) {
	const large = 1
	length = int(int32(f.u32()))
	if length < 0 {
		if kind := -length >> 24; kind != large {
			f.fail(fmt.Errorf("%w an RNTuple with locators of type %d", ErrUnknown, kind))
		}
		length = int(f.u64())
	}
	return int64(f.u64()), length
}
