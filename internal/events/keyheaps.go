package events

import (
	"encoding/binary"
	"os"
	"slices"

	"github.com/zeebo/xxh3"

	"github.com/terasweep/terasweep/internal/files"
)

const (
	heapEvents = 1 << 17
	tableSlots = 4 * heapEvents
	// A record is the hash of a key, a range, and an entry within that. The hash has 128 bits, and stands for
	// the key: among 10^12 events, the chance that two differ and share it is below 10^-14.
	hashBytes   = 16
	recordBytes = hashBytes + 4 + 4
	// The heaps keep heldRecords in memory together, or leastPiece each, and write those as one piece.
	heldRecords, leastPiece = 1 << 20, 256
)

var little = binary.LittleEndian

// keyHeaps hold records in the order of the inputs.
type keyHeaps struct {
	spool      *os.File
	written    int64
	pieceBytes int
	heaps      []keyHeap
}

type keyHeap struct {
	pieces []int64 // their offsets in the spool
	tail   []byte
}

func (h *keyHeaps) open(scratch string, events int64) (err error) {
	h.heaps = make([]keyHeap, events/heapEvents+1)
	h.pieceBytes = recordBytes * max(heldRecords/len(h.heaps), leastPiece)
	for i := range h.heaps {
		h.heaps[i].tail = make([]byte, 0, h.pieceBytes)
	}
	h.spool, err = files.Spool(scratch)
	return err
}

func (h *keyHeaps) close() {
	if h.spool != nil {
		h.spool.Close()
	}
}

// deal adds what readKeys gave for a range.
func (h *keyHeaps) deal(index int, keys []byte) error {
	key, keys := make([]byte, 8*keys[0]), keys[1:]
	for entry := uint32(0); len(keys) > 0; entry++ {
		for i := 0; i < len(key); i += 8 {
			difference, size := binary.Varint(keys)
			little.PutUint64(key[i:], little.Uint64(key[i:])+uint64(difference))
			keys = keys[size:]
		}
		hash := xxh3.Hash128(key)
		heap := &h.heaps[hash.Hi>>32*uint64(len(h.heaps))>>32]
		record := little.AppendUint64(little.AppendUint64(heap.tail, hash.Lo), hash.Hi)
		if heap.tail = little.AppendUint32(little.AppendUint32(record, uint32(index)), entry); len(heap.tail) < h.pieceBytes {
			continue
		}
		if _, err := h.spool.Write(heap.tail); err != nil {
			return err
		}
		heap.pieces, heap.tail = append(heap.pieces, h.written), heap.tail[:0]
		h.written += int64(h.pieceBytes)
	}
	return nil
}

func (h *keyHeaps) search(ranges []*entryRange) error {
	var records []byte
	seen := new([tableSlots]int32)
	for _, heap := range h.heaps {
		records = slices.Grow(records[:0], len(heap.pieces)*h.pieceBytes+len(heap.tail))[:len(heap.pieces)*h.pieceBytes]
		for i, offset := range heap.pieces {
			if _, err := h.spool.ReadAt(records[i*h.pieceBytes:][:h.pieceBytes], offset); err != nil {
				return err
			}
		}
		clear(seen[:])
		markRepeats(append(records, heap.tail...), seen, ranges)
	}
	return nil
}

// markRepeats searches one heap. seen is an open table of records, counted from 1. A heap has at most about
// heapEvents distinct keys, so that never fills.
func markRepeats(records []byte, seen *[tableSlots]int32, ranges []*entryRange) {
	hashOf := func(number int32) *[hashBytes]byte { return (*[hashBytes]byte)(records[int(number-1)*recordBytes:]) }
	for number, rest := int32(1), records; len(rest) > 0; number, rest = number+1, rest[recordBytes:] {
		r, entry := ranges[little.Uint32(rest[hashBytes:])], little.Uint32(rest[hashBytes+4:])
		if r.file.cause != "" {
			continue
		}
		slot := little.Uint64(rest) % tableSlots
		for seen[slot] != 0 && *hashOf(seen[slot]) != *hashOf(number) {
			slot = (slot + 1) % tableSlots
		}
		if seen[slot] == 0 {
			seen[slot], r.file.hasKeys = number, true
			continue
		}
		if r.repeats == nil {
			r.repeats = make([]byte, (r.End-r.First+7)/8)
		}
		r.repeats[entry/8] |= 1 << (entry % 8)
	}
}
