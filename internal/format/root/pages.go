package root

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/terasweep/terasweep/internal/format/root/ntuple"
	"github.com/terasweep/terasweep/internal/format/root/storage"
)

// A pageReader reads branches of an RNTuple. Pages do not say which entries they hold, so each column
// is a stream of elements from the start of a cluster, and a window takes a like share of every stream.
type pageReader struct {
	fetcher
	fields    []*pagedField // counters come before what they count
	streams   []*stream
	next, end int64 // of the batch in hand
}

type pagedField struct {
	*Branch
	out     *Column
	counter *Column
	streams []*stream // by level, and then the values
	offsets [][]int32
}

// A stream walks through the pages of one column.
type stream struct {
	pending []fetched
	loaded  int // how many of them have their records
	share   int // of a window, in bytes

	current  Basket
	position int
	end      uint64 // of the last collection so far, within its cluster
	expanded expansion
	values   []byte
	numbers  []float64
}

func newPageReader(ctx context.Context, source storage.File, branches []*Branch, columns []*Column, first, end int64) (*pageReader, error) {
	r := &pageReader{fetcher: fetcher{source: source}, next: first}
	counters, total := map[string]*Column{}, 1
	for i, b := range branches {
		f := &pagedField{Branch: b, out: columns[i], offsets: make([][]int32, len(b.Levels)+1)}
		for range len(b.Levels) + 2 {
			f.streams = append(f.streams, &stream{})
		}
		for _, page := range b.Baskets {
			if page.End <= first || page.First >= end {
				continue
			}
			if page.Length != 0 && !(span{page.Offset, page.Length}).within(source.Info().Size) {
				return nil, corruptf("a page of field %s lies outside the file", b.Name)
			}
			s := f.streams[page.Page.Level]
			s.pending, s.share = append(s.pending, fetched{Basket: page}), s.share+page.Length
			r.next, total = min(r.next, page.First), total+page.Length
		}
		if b.Counts {
			counters[b.Name] = f.out
		}
		r.fields, r.streams = append(r.fields, f), append(r.streams, f.streams...)
	}
	for _, s := range r.streams {
		s.share = int(float64(s.share) / float64(total) * windowBytes)
	}
	slices.SortStableFunc(r.fields, func(a, b *pagedField) int { return cmp.Compare(a.Counter, b.Counter) })
	for _, f := range r.fields {
		if f.counter = counters[f.Counter]; f.Counter != "" && f.counter == nil {
			return nil, badf("field %s has no usable counter %q", f.Name, f.Counter)
		}
	}
	for r.next < first {
		if err := r.read(ctx, int(min(first-r.next, 1<<10))); err != nil {
			return nil, err
		}
	}
	return r, nil
}

func (r *pageReader) close() {
	for _, s := range r.streams {
		s.expanded.release()
	}
}

func (r *pageReader) available(_ context.Context, limit int) (int, error) { return limit, nil }

func (r *pageReader) read(ctx context.Context, n int) error {
	r.end = r.next + int64(n)
	for _, f := range r.fields {
		if err := r.readField(ctx, f, n); err != nil {
			return fmt.Errorf("field %s, near entry %d: %w", f.Name, r.next, err)
		}
	}
	r.next = r.end
	return nil
}

func (r *pageReader) readField(ctx context.Context, f *pagedField, n int) (err error) {
	levels := len(f.Levels)
	if f.Type == Text || f.Lengths {
		levels++
	}
	for i := range levels {
		var level Level
		if i < len(f.Levels) {
			level = f.Levels[i]
		}
		switch {
		case i == 0 && f.counter != nil:
			f.offsets[0] = f.counter.Offsets
		case level.Size > 0:
			f.offsets[i], err = multiples(f.offsets[i], n, level.Size)
		default:
			f.offsets[i], err = r.offsets(ctx, f.streams[i], f.offsets[i], n, level.Tag)
		}
		if err != nil {
			return err
		}
		if n = int(f.offsets[i][n]); n > maxValues {
			return errTooManyValues
		}
	}
	f.out.setLevels(f.offsets[:levels])
	if !f.Lengths {
		f.out.Raw, err = r.values(ctx, f.streams[levels], f.out.Raw[:0], f.Type, n)
		return err
	}
	offsets := f.offsets[levels-1]
	f.out.Raw = slices.Grow(f.out.Raw[:0], 4*len(offsets))[:4*len(offsets)-4]
	for i, end := range offsets[1:] {
		big.PutUint32(f.out.Raw[4*i:], uint32(end-offsets[i]))
	}
	return nil
}

func (r *pageReader) offsets(ctx context.Context, s *stream, out []int32, n, tag int) ([]int32, error) {
	out = append(out[:0], 0)
	err := r.consume(ctx, s, n, func(page []byte, first, n int) (err error) {
		if page == nil {
			out = append(out, slices.Repeat(out[len(out)-1:], n)...)
		} else if out, err = s.current.Page.AppendOffsets(out, page, first, n, tag, &s.end); err != nil {
			return corruptf("%v", err)
		}
		return nil
	})
	return out, err
}

func (r *pageReader) values(ctx context.Context, s *stream, out []byte, t Type, n int) ([]byte, error) {
	err := r.consume(ctx, s, n, func(page []byte, first, n int) error {
		encoding := s.current.Page.Encoding
		switch stored := typeOf(encoding); {
		case page == nil:
			out = append(out, make([]byte, n*t.Size())...)
		case stored == t || stored.Size() == 1 && t.Size() == 1:
			out = encoding.AppendValues(out, page, first, n)
		default: // such as a double that is stored as a float
			s.values, s.numbers = encoding.AppendValues(s.values[:0], page, first, n), slices.Grow(s.numbers[:0], n)[:n]
			stored.Decode(s.numbers, s.values)
			out = t.Append(out, s.numbers...)
		}
		return nil
	})
	return out, err
}

// typeOf is the type of the values that an encoding gives.
func typeOf(e ntuple.Encoding) Type {
	switch size := e.ValueBytes(); e.Kind() {
	case ntuple.Real:
		return [9]Type{4: Float32, 8: Float64}[size]
	case ntuple.Signed:
		return [9]Type{1: Int8, 2: Int16, 4: Int32, 8: Int64}[size]
	case ntuple.Unsigned:
		return [9]Type{1: Uint8, 2: Uint16, 4: Uint32, 8: Uint64}[size]
	}
	return Bool
}

// consume hands the next n elements of a stream to use, page by page. A nil page is zeros.
func (r *pageReader) consume(ctx context.Context, s *stream, n int, use func(page []byte, first, n int) error) error {
	for n > 0 {
		if s.current.Page == nil || s.position == s.current.Page.Elements {
			if err := r.advance(ctx, s); err != nil {
				return err
			}
		}
		if s.current.End <= r.next || s.current.First >= r.end {
			return corruptf("a cluster's pages do not match its entries")
		}
		var page []byte
		if s.current.Length > 0 {
			page = *s.expanded.data
		}
		count := min(n, s.current.Page.Elements-s.position)
		if err := use(page, s.position, count); err != nil {
			return err
		}
		s.position, n = s.position+count, n-count
	}
	return nil
}

// advance checks and expands the next page.
func (r *pageReader) advance(ctx context.Context, s *stream) error {
	if len(s.pending) == 0 {
		return corruptf("its pages end early")
	}
	if s.loaded == 0 {
		if err := r.load(ctx, s); err != nil {
			return err
		}
	}
	next := s.pending[0]
	if next.First != s.current.First {
		s.end = 0
	}
	s.pending[0] = fetched{} // which lets go of its window
	s.pending, s.loaded, s.current, s.position = s.pending[1:], s.loaded-1, next.Basket, 0
	if next.Length == 0 {
		return nil
	}
	defer next.window.release()
	body := next.record
	if next.Page.HasChecksum {
		if !ntuple.Verify(body) {
			return corruptf("the page at byte %d fails its checksum", next.Offset)
		}
		body = body[:len(body)-ntuple.ChecksumBytes]
	}
	_, err := s.expanded.expand(body, next.Page.PageBytes(next.Page.Elements))
	return err
}

// load fetches pages until each stream has its share of a window, and one page at least.
// From a disk, only the stream in need reads.
func (r *pageReader) load(ctx context.Context, inNeed *stream) error {
	streams, part := r.streams, 1
	if !r.source.Info().OnServer {
		streams, part = []*stream{inNeed}, diskShare
	}
	var wanted []*fetched
	for _, s := range streams {
		for i, bytes := 0, 0; i < len(s.pending) && bytes <= s.share/part; i++ {
			page := &s.pending[i]
			if i >= s.loaded && page.Length > 0 {
				wanted = append(wanted, page)
			}
			s.loaded, bytes = max(s.loaded, i+1), bytes+page.Length
		}
	}
	_, err := r.fetch(ctx, wanted)
	return err
}
