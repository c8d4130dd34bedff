package root

import (
	"cmp"
	"context"
	"math/bits"
	"slices"
	"sync"

	"github.com/terasweep/terasweep/internal/format/root/storage"
)

const (
	// windowBytes is how much is fetched at a time, unless one basket of each branch is more.
	windowBytes = 8 << 20
	// From a disk, only one part in diskShare of that is, so that the same warm memory serves again.
	diskShare = 16
	// A request runs on across a gap while gaps are at most one part in gapShare of it.
	gapShare = 10
)

// The pools keep memory from one Reader for the next, since a run makes one for each split. In a
// single pool, the buffer of every branch would in time grow to the size of the largest.
var (
	windows = sync.Pool{New: func() any { return new(window) }}
	buffers [bits.UintSize + 1]sync.Pool // by the bits of their first size
)

// An expansion holds the latest basket or page of a branch.
type expansion struct {
	data *[]byte
	pool *sync.Pool
}

func (e *expansion) expand(body []byte, size int) (_ []byte, err error) {
	if e.data == nil {
		e.pool = &buffers[bits.Len(uint(size))]
		if e.data, _ = e.pool.Get().(*[]byte); e.data == nil {
			e.data = new([]byte)
		}
	}
	*e.data, err = expand(*e.data, body, size)
	return *e.data, err
}

func (e *expansion) release() {
	if e.data != nil {
		e.pool.Put(e.data)
	}
}

// A window holds the records that were fetched together.
type window struct {
	data []byte
	held int // the records that are still needed
}

// release says that one record is no longer needed.
func (w *window) release() {
	if w.held--; w.held == 0 {
		windows.Put(w)
	}
}

// A fetched basket has its record in a window, once one reaches it.
type fetched struct {
	Basket
	record []byte
	window *window
}

type fetcher struct {
	source storage.File
	bytes  int64 // so far
}

func (f *fetcher) fetchedBytes() int64 { return f.bytes }

// fetch gives baskets their records, in few requests.
func (f *fetcher) fetch(ctx context.Context, wanted []*fetched) (*window, error) {
	slices.SortFunc(wanted, func(a, b *fetched) int { return cmp.Compare(a.Offset, b.Offset) })
	runs := coalesce(wanted)
	total := 0
	for _, run := range runs {
		total += run.length
	}
	w := windows.Get().(*window)
	w.data, w.held = slices.Grow(w.data[:0], total)[:total], len(wanted)
	ranges, memory := make([]storage.Range, len(runs)), w.data
	for i, run := range runs {
		ranges[i], memory = storage.Range{Offset: run.offset, Into: memory[:run.length]}, memory[run.length:]
		for _, basket := range run.baskets {
			basket.record, basket.window = ranges[i].Into[basket.Offset-run.offset:][:basket.Length], w
		}
	}
	f.bytes += int64(total)
	return w, f.source.Read(ctx, ranges...)
}

// A run is one request, for baskets that lie close together.
type run struct {
	span
	gaps    int
	baskets []*fetched
}

func coalesce(sorted []*fetched) (runs []run) {
	for _, basket := range sorted {
		if len(runs) > 0 {
			last := &runs[len(runs)-1]
			gap := max(int(basket.Offset-last.offset)-last.length, 0)
			length := max(int(basket.Offset-last.offset)+basket.Length, last.length)
			if last.gaps+gap <= length/gapShare {
				last.length, last.gaps, last.baskets = length, last.gaps+gap, append(last.baskets, basket)
				continue
			}
		}
		runs = append(runs, run{span: span{basket.Offset, basket.Length}, baskets: []*fetched{basket}})
	}
	return runs
}
