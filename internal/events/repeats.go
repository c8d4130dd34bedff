package events

import (
	"bytes"
	"cmp"
	"context"
	"encoding/binary"
	"os"
	"slices"

	"github.com/cespare/xxhash/v2"

	"github.com/terasweep/terasweep/internal/events/compile"
	"github.com/terasweep/terasweep/internal/files"
	"github.com/terasweep/terasweep/internal/format/root"
	"github.com/terasweep/terasweep/internal/ranks"
	"github.com/terasweep/terasweep/internal/user/exit"
	"github.com/terasweep/terasweep/jobs"
)

// An event that two data streams hold counts once, in the first input that has it. A sweep reads the
// keys. Rank 0 deals them by their hashes into heaps on disk, and searches one heap at a time.

const (
	heapEvents = 1 << 18
	// pieceBytes of a heap are written at a time.
	pieceBytes = 8 << 10
)

type eventKey [compile.MaxKey]int64

// findRepeats marks, in each range that has a key, the events that an earlier one repeats.
func (j *job) findRepeats(ctx context.Context) error {
	if !j.plan.HasKeys {
		return nil
	}
	var keyed []*entryRange
	heaps := keyHeaps{}
	defer heaps.close()
	_, err := j.run.Sweep(ctx, jobs.Phase{
		Name: "keys", Key: jobs.Key(resultVersion), FailFast: !j.SkipBad,
		List: func(_ context.Context, q *jobs.Queue) error {
			var events int64
			err := j.eachRange(func(r *entryRange, p *compile.Program, branches []*root.Branch) {
				if p.Key != nil {
					keyed, events = append(keyed, r), events+r.End-r.First
					q.Add(jobs.Task{Name: r.name(), Data: marshal(r.split(keyBranches(p, branches))), Inputs: r.file.taskInputs(1), Pure: true})
				}
			})
			return cmp.Or(err, heaps.open(j.Scratch, events))
		},
		Run: func(ctx context.Context, w *jobs.Work) ([]byte, error) {
			keys, err := j.readKeys(ctx, w)
			return keys, j.classify(naming(w, err), exit.Failed)
		},
		Merge: func(r jobs.Result) error {
			if r.Err != nil {
				j.leaveOut(keyed[r.Index].file, r.Err)
				return nil
			}
			return heaps.deal(r.Index, r.Data)
		},
	})
	if err != nil {
		return err
	}
	return ranks.Do(j.run.World(), func() error { return cmp.Or(j.requireFiles(exit.Failed), heaps.search(keyed)) })
}

func keyBranches(p *compile.Program, branches []*root.Branch) (key []*root.Branch) {
	for _, name := range p.Key {
		key = append(key, branches[slices.IndexFunc(branches, func(b *root.Branch) bool { return b.Name == name })])
	}
	return key
}

// readKeys returns the number of branches, and then each value as its difference from that of the event before.
func (j *job) readKeys(ctx context.Context, w *jobs.Work) ([]byte, error) {
	s, err := j.openSplit(ctx, w)
	if err != nil {
		return nil, err
	}
	defer s.sources.close()
	branches, err := root.UnpackBaskets(keyBranches(s.program, s.program.Branches), s.Baskets)
	if err != nil {
		return nil, err
	}
	reader, err := root.NewReader(ctx, s.sources[0], branches, s.First, s.End, s.sources[1:]...)
	if err != nil {
		return nil, err
	}
	defer reader.Close()
	keys := []byte{byte(len(branches))}
	var last eventKey
	for {
		n, columns, err := reader.Next(ctx, 1<<12)
		if n == 0 {
			return keys, err
		}
		for row := range n {
			for i := range columns {
				value := columns[i].Type.Whole(columns[i].Raw, row)
				keys, last[i] = binary.AppendVarint(keys, value-last[i]), value
			}
		}
	}
}

// keyHeaps hold records of a length, a key, a range and an entry within that, in the order of the inputs.
type keyHeaps struct {
	spool   *os.File
	written int64
	heaps   []keyHeap
}

type keyHeap struct {
	pieces [][2]int64 // the offset and length of each in the spool
	tail   []byte
}

func (h *keyHeaps) open(scratch string, events int64) (err error) {
	h.heaps = make([]keyHeap, events/heapEvents+1)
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
	var last eventKey
	var key []byte
	width, keys := keys[0], keys[1:]
	for entry := uint64(0); len(keys) > 0; entry++ {
		key = key[:0]
		for i := range width {
			difference, size := binary.Varint(keys)
			last[i], keys = last[i]+difference, keys[size:]
			key = binary.AppendVarint(key, last[i])
		}
		heap := &h.heaps[xxhash.Sum64(key)%uint64(len(h.heaps))]
		heap.tail = append(append(heap.tail, byte(len(key))), key...)
		heap.tail = binary.AppendUvarint(binary.AppendUvarint(heap.tail, uint64(index)), entry)
		if len(heap.tail) < pieceBytes {
			continue
		}
		if _, err := h.spool.Write(heap.tail); err != nil {
			return err
		}
		heap.pieces = append(heap.pieces, [2]int64{h.written, int64(len(heap.tail))})
		h.written, heap.tail = h.written+int64(len(heap.tail)), heap.tail[:0]
	}
	return nil
}

func (h *keyHeaps) search(ranges []*entryRange) error {
	var records []byte
	seen := make([]int32, 4*heapEvents) // an open table of where keys start in records, or 0
	for _, heap := range h.heaps {
		records = records[:0]
		for _, piece := range heap.pieces {
			start := len(records)
			records = slices.Grow(records, int(piece[1]))[:start+int(piece[1])]
			if _, err := h.spool.ReadAt(records[start:], piece[0]); err != nil {
				return err
			}
		}
		records = append(records, heap.tail...)
		clear(seen)
		markRepeats(records, seen, ranges)
	}
	return nil
}

// markRepeats searches one heap. That has at most about heapEvents distinct keys, so the table never fills.
func markRepeats(records []byte, seen []int32, ranges []*entryRange) {
	for at := 0; at < len(records); {
		start, end := at+1, at+1+int(records[at])
		key := records[start:end]
		index, indexSize := binary.Uvarint(records[end:])
		entry, entrySize := binary.Uvarint(records[end+indexSize:])
		at = end + indexSize + entrySize
		r := ranges[index]
		if r.file.cause != "" {
			continue
		}
		slot := xxhash.Sum64(key) >> 32 % uint64(len(seen))
		for seen[slot] != 0 && !bytes.HasPrefix(records[seen[slot]:], key) {
			slot = (slot + 1) % uint64(len(seen))
		}
		if seen[slot] == 0 {
			seen[slot], r.file.hasKeys = int32(start), true
			continue
		}
		if r.repeats == nil {
			r.repeats = make([]byte, (r.End-r.First+7)/8)
		}
		r.repeats[entry/8] |= 1 << (entry % 8)
	}
}

// requireFirsts refuses to leave out a file after other files' events have been dropped as repeats of its own.
func (j *job) requireFirsts() error {
	for _, f := range j.files {
		if f.hasKeys && f.cause != "" {
			return exit.BadInputf("%s: %s; other files may repeat its events, so leave it out of the command", f.path, f.cause)
		}
	}
	return nil
}
