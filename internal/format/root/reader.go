package root

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"sort"
	"sync"

	"github.com/terasweep/terasweep/internal/format/root/storage"
)

const (
	// windowBytes is how much is fetched at a time, unless one basket of each branch is more.
	windowBytes = 8 << 20
	// A request runs on across a gap while gaps are at most one part in gapShare of it.
	gapShare = 10
)

// A Column holds the values of one branch for a batch of entries.
type Column struct {
	Type    Type
	Raw     []byte  // as stored; see Type.Decode
	Offsets []int32 // of a list or text: entry i has the values from Offsets[i] up to Offsets[i+1]
}

// A Reader reads some branches over a range of entries. It fetches each basket once, a window of
// entries at a time, and holds one window and one expanded basket for each branch.
type Reader struct {
	Fetched int64 // bytes so far

	source    storage.File
	columns   []Column
	cursors   []*cursor // counters come before what they count
	next, end int64
	window    *[]byte
	windowEnd int64
}

// The pools keep memory from one Reader for the next, since a run makes one for each split. In a
// single pool, the buffer of every branch would in time grow to the size of a window.
var (
	windows = sync.Pool{New: func() any { return new([]byte) }}
	buffers = sync.Pool{New: func() any { return new([]byte) }}
)

// NewReader prepares to read the entries from first up to end. The branches must include the
// counters of those that have one. The column of a counter has the Offsets of what it counts.
func NewReader(ctx context.Context, source storage.File, branches []*Branch, first, end int64) (*Reader, error) {
	r := &Reader{source: source, columns: make([]Column, len(branches)), next: first, end: end, windowEnd: first}
	byName := map[string]*cursor{}
	for i, b := range branches {
		c, err := newCursor(b, &r.columns[i], first, end, source.Info().Size)
		if err != nil {
			return nil, err
		}
		r.cursors, byName[b.Name] = append(r.cursors, c), c
	}
	slices.SortStableFunc(r.cursors, func(a, b *cursor) int { return cmp.Compare(a.Layout, b.Layout) })
	for _, c := range r.cursors {
		if c.Layout != Counted {
			continue
		}
		if c.counter = byName[c.Counter]; c.counter == nil || !c.counter.Counts {
			return nil, badf("branch %s has no usable counter %q", c.Name, c.Counter)
		}
		if len(c.pending) > 0 && c.pending[0].First < first {
			var err error
			if c.lead, err = r.sum(ctx, c.counter.Branch, c.pending[0].First, first); err != nil {
				return nil, err
			}
		}
	}
	r.window = windows.Get().(*[]byte)
	return r, nil
}

// sum adds up a counter over a range of entries.
func (r *Reader) sum(ctx context.Context, counter *Branch, first, end int64) (total int, err error) {
	counts, err := NewReader(ctx, r.source, []*Branch{counter}, first, end)
	if err != nil {
		return 0, err
	}
	defer counts.Close()
	for {
		n, columns, err := counts.Next(ctx, 1<<12)
		if n == 0 {
			r.Fetched += counts.Fetched
			return total, err
		}
		total += int(columns[0].Offsets[n])
	}
}

// Close gives up the memory behind the columns. It leaves the source open.
func (r *Reader) Close() {
	windows.Put(r.window)
	for _, c := range r.cursors {
		buffers.Put(c.expanded)
	}
}

// Next reads up to limit entries, and returns how many: 0 at the end or on an error. The columns are
// in the order of the branches, and last until the next call.
func (r *Reader) Next(ctx context.Context, limit int) (int, []Column, error) {
	if r.next >= r.end {
		return 0, nil, nil
	}
	if r.next == r.windowEnd {
		if err := r.fetch(ctx); err != nil {
			return 0, nil, err
		}
	}
	n := int(min(int64(limit), r.windowEnd-r.next))
	for _, c := range r.cursors {
		if err := c.read(r.next, n); err != nil {
			return 0, nil, fmt.Errorf("branch %s, near entry %d: %w", c.Name, r.next, err)
		}
	}
	r.next += int64(n)
	return n, r.columns, nil
}

// fetch reads the baskets that start in the next window. Every earlier one has been expanded by now.
func (r *Reader) fetch(ctx context.Context) error {
	r.windowEnd = r.chooseWindow()
	var wanted []*fetched
	for _, c := range r.cursors {
		for i := 0; i < len(c.pending) && c.pending[i].First < r.windowEnd; i++ {
			if c.pending[i].Embedded == nil {
				wanted = append(wanted, &c.pending[i])
			}
		}
	}
	slices.SortFunc(wanted, func(a, b *fetched) int { return cmp.Compare(a.Offset, b.Offset) })
	runs := coalesce(wanted)
	total := 0
	for _, run := range runs {
		total += run.length
	}
	memory := slices.Grow((*r.window)[:0], total)[:total]
	*r.window = memory
	ranges := make([]storage.Range, len(runs))
	for i, run := range runs {
		ranges[i], memory = storage.Range{Offset: run.offset, Into: memory[:run.length]}, memory[run.length:]
		for _, basket := range run.baskets {
			basket.record = ranges[i].Into[basket.Offset-run.offset:][:basket.Length]
		}
	}
	r.Fetched += int64(total)
	return r.source.Read(ctx, ranges...)
}

// chooseWindow returns the last entry at which the baskets that start before it still fit a window.
func (r *Reader) chooseWindow() int64 {
	over := sort.Search(int(r.end-r.next), func(n int) bool {
		bytes := 0
		for _, c := range r.cursors {
			for i := 0; i < len(c.pending) && c.pending[i].First <= r.next+int64(n); i++ {
				if bytes += c.pending[i].Length; bytes > windowBytes && c.pending[i].First > r.next {
					return true
				}
			}
		}
		return false
	})
	return r.next + int64(over)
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
