package root

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"sort"

	"github.com/terasweep/terasweep/internal/format/root/storage"
)

// A basketReader reads branches of a TTree. It fetches each basket once, a window of entries at a
// time, and holds one window and one expanded basket for each branch.
type basketReader struct {
	fetcher
	cursors   []*cursor // counters come before what they count
	next, end int64
	window    *window
	windowEnd int64
}

func newBasketReader(ctx context.Context, source storage.File, branches []*Branch, columns []*Column, first, end int64) (*basketReader, error) {
	r := &basketReader{fetcher: fetcher{source: source}, next: first, end: end, windowEnd: first}
	byName := map[string]*cursor{}
	for i, b := range branches {
		c, err := newCursor(b, columns[i], first, end, source.Info().Size)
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
	return r, nil
}

// sum adds up a counter over a range of entries.
func (r *basketReader) sum(ctx context.Context, counter *Branch, first, end int64) (total int, err error) {
	counts, err := NewReader(ctx, r.source, []*Branch{counter}, first, end)
	if err != nil {
		return 0, err
	}
	defer counts.Close()
	for {
		n, columns, err := counts.Next(ctx, 1<<12)
		if n == 0 {
			r.bytes += counts.Fetched()
			return total, err
		}
		total += int(columns[0].Offsets[n])
	}
}

func (r *basketReader) close() {
	r.dropWindow()
	for _, c := range r.cursors {
		c.expanded.release()
	}
}

func (r *basketReader) dropWindow() {
	if r.window != nil {
		windows.Put(r.window)
	}
	r.window = nil
}

func (r *basketReader) available(ctx context.Context, limit int) (n int, err error) {
	if r.next == r.windowEnd {
		err = r.load(ctx)
	}
	end := r.windowEnd
	if first, last := r.longestBasket(); last-first >= int64(limit) { // a batch within one basket needs no copying
		end = min(end, last)
	}
	return int(min(int64(limit), end-r.next)), err
}

// longestBasket returns the entries of the basket that reaches furthest, of those that have the next entry.
func (r *basketReader) longestBasket() (first, end int64) {
	for _, c := range r.cursors {
		basket := c.current
		if basket.End <= r.next {
			basket = c.pending[0].Basket
		}
		if basket.End > end {
			first, end = basket.First, basket.End
		}
	}
	return first, end
}

func (r *basketReader) read(_ context.Context, n int) error {
	for _, c := range r.cursors {
		if err := c.read(r.next, n); err != nil {
			return fmt.Errorf("branch %s, near entry %d: %w", c.Name, r.next, err)
		}
	}
	r.next += int64(n)
	return nil
}

// load fetches the baskets that start in the next window. Every earlier one has been expanded by now.
func (r *basketReader) load(ctx context.Context) (err error) {
	r.windowEnd = r.chooseWindow()
	var wanted []*fetched
	for _, c := range r.cursors {
		for i := 0; i < len(c.pending) && c.pending[i].First < r.windowEnd; i++ {
			if c.pending[i].Embedded == nil {
				wanted = append(wanted, &c.pending[i])
			}
		}
	}
	r.dropWindow()
	r.window, err = r.fetch(ctx, wanted)
	return err
}

// chooseWindow returns the last entry at which the baskets that start before it still fit a window.
func (r *basketReader) chooseWindow() int64 {
	size := windowBytes
	if !r.source.Info().OnServer {
		size /= diskShare
	}
	over := sort.Search(int(r.end-r.next), func(n int) bool {
		bytes := 0
		for _, c := range r.cursors {
			for i := 0; i < len(c.pending) && c.pending[i].First <= r.next+int64(n); i++ {
				if bytes += c.pending[i].Length; bytes > size && c.pending[i].First > r.next {
					return true
				}
			}
		}
		return false
	})
	return r.next + int64(over)
}
