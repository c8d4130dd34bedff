package root

import (
	"math"
	"slices"
)

// A cursor walks through the baskets of one branch.
type cursor struct {
	*Branch
	out     *Column
	counter *cursor
	lead    int // the counts in the first basket that come before the first entry

	pending  []fetched
	current  Basket
	content  Content
	position int // in content.Data, of a Counted branch
	expanded expansion
	joined   []byte
	unpacked []byte
	offsets  [][]int32 // by level
	size     int       // of a stored value
	objects  walker
}

func newCursor(b *Branch, out *Column, first, end, fileSize int64) (*cursor, error) {
	c := &cursor{Branch: b, out: out, size: b.Packing.size(b.Type)}
	c.offsets, c.objects.members = make([][]int32, len(b.Levels)), b.Members
	if b.Type == Text || b.Counts {
		c.offsets = append(c.offsets, nil)
	}
	reached := first
	for _, basket := range b.Baskets {
		if basket.End <= first || reached >= end {
			continue
		}
		if basket.First < 0 || basket.First > reached || len(c.pending) > 0 && basket.First != reached {
			break
		}
		if basket.Embedded == nil && !(span{basket.Offset, basket.Length}).within(fileSize) {
			return nil, corruptf("a basket of branch %s lies outside the file", b.Name)
		}
		c.pending, reached = append(c.pending, fetched{Basket: basket}), basket.End
	}
	if reached < end {
		return nil, badf("branch %s has no data for entry %d: it is shorter than its tree, or the file is corrupt", b.Name, reached)
	}
	return c, nil
}

// read fills the column with n entries from first.
func (c *cursor) read(first int64, n int) error {
	c.joined = c.joined[:0]
	switch c.Layout {
	case Delimited:
		c.offsets[0] = append(c.offsets[0][:0], 0)
	case Streamed:
		c.objects.reset(len(c.offsets))
	}
	for done := 0; done < n; {
		entry := first + int64(done)
		if entry >= c.current.End {
			if err := c.advance(); err != nil {
				return err
			}
		}
		from, count := int(entry-c.current.First), int(min(int64(n-done), c.current.End-entry))
		var packed []byte
		var err error
		switch c.Layout {
		case Fixed:
			packed = c.fixed(from, count)
		case Counted:
			offsets := c.counter.out.Offsets
			packed, err = c.counted(int(offsets[done+count]-offsets[done]), from+count == c.content.Entries)
		case Delimited:
			err = c.eachEntry(from, count, c.delimited)
		case Streamed:
			err = c.eachEntry(from, count, func(entry []byte) error { return c.objects.entry(c.Form, entry) })
			c.joined = c.objects.values
		}
		if err != nil {
			return err
		}
		if count == n && packed != nil {
			c.out.Raw = packed
		} else {
			c.joined = append(c.joined, packed...)
			c.out.Raw = c.joined
		}
		if len(c.out.Raw) > MaxRecord {
			return badf("%d entries hold more than %d bytes", n, MaxRecord)
		}
		done += count
	}
	if c.Packing.Bits > 0 {
		c.unpacked = c.Packing.unpack(c.unpacked[:0], c.out.Raw, c.Type)
		c.out.Raw = c.unpacked
	}
	return c.setOffsets(n)
}

func (c *cursor) fixed(from, count int) []byte {
	data, size := c.content.Data[from*c.Stride:][:count*c.Stride], c.Width*c.size
	if size == c.Stride {
		return data
	}
	for ; len(data) > 0; data = data[c.Stride:] {
		c.joined = append(c.joined, data[c.Skip:][:size]...)
	}
	return nil
}

func (c *cursor) counted(counts int, toTheEnd bool) ([]byte, error) {
	size, data := c.Width*c.size, c.content.Data
	if c.lead+counts > (len(data)-c.position)/size {
		return nil, corruptf("%s counts more values than the basket holds", c.Counter)
	}
	start := c.position + c.lead*size
	c.position, c.lead = start+counts*size, 0
	if toTheEnd && c.position != len(data) {
		return nil, corruptf("%s counts fewer values than the basket holds", c.Counter)
	}
	return data[start:c.position], nil
}

func (c *cursor) eachEntry(from, count int, read func(entry []byte) error) error {
	data, starts := c.content.Data, c.content.Starts
	for i := from; i < from+count; i++ {
		start, end := int(big.Uint32(starts[4*i:]))-c.content.KeyLength, len(data)
		if i+1 < c.content.Entries {
			end = int(big.Uint32(starts[4*i+4:])) - c.content.KeyLength
		}
		if start < 0 || start+c.Skip > end || end > len(data) {
			return corruptf("an entry lies outside its basket")
		}
		if err := read(data[start:end]); err != nil {
			return err
		}
	}
	return nil
}

func (c *cursor) delimited(entry []byte) error {
	values := entry[c.Skip:]
	if c.Type == Text && len(values) > 0 {
		const longText = 255 // a length of four bytes follows
		if values[0] == longText && len(values) >= 5 {
			values = values[4:]
		}
		values = values[1:]
	}
	n := len(values) / c.size
	if n*c.size != len(values) || c.Skip >= 4 && int(big.Uint32(entry[c.Skip-4:])) != n {
		return corruptf("a vector's length does not match its bytes")
	}
	c.joined = append(c.joined, values...)
	c.offsets[0] = append(c.offsets[0], c.offsets[0][len(c.offsets[0])-1]+int32(n))
	return nil
}

func (c *cursor) setOffsets(n int) (err error) {
	switch {
	case c.Layout == Streamed:
		c.out.setLevels(c.objects.offsets)
		return nil
	case c.Layout == Counted:
		c.offsets[0] = c.counter.out.Offsets
	case c.Counts:
		c.offsets[0] = slices.Grow(c.offsets[0][:0], n+1)[:n+1]
		if !runningSum(c.offsets[0][1:], c.out.Raw, c.size) {
			return corruptf("a count is negative or too large")
		}
	}
	for i, level := range c.Levels {
		if level.Size > 0 {
			if c.offsets[i], err = multiples(c.offsets[i], n, level.Size); err != nil {
				return err
			}
		}
		n = int(c.offsets[i][n])
	}
	c.out.setLevels(c.offsets)
	return nil
}

func runningSum(sums []int32, raw []byte, size int) bool {
	var total uint64
	if size == 4 {
		for ; len(sums) >= 4 && len(raw) >= 16; sums, raw = sums[4:], raw[16:] {
			a := total + uint64(big.Uint32(raw))
			b := a + uint64(big.Uint32(raw[4:]))
			c := b + uint64(big.Uint32(raw[8:]))
			total = c + uint64(big.Uint32(raw[12:]))
			sums[0], sums[1], sums[2], sums[3] = int32(a), int32(b), int32(c), int32(total)
		}
	}
	b := buffer{data: raw}
	for i := range sums {
		total += min(b.unsigned(size), math.MaxUint32)
		sums[i] = int32(total)
	}
	return total <= math.MaxInt32
}

func (c *cursor) hasTable() bool { return c.Layout == Delimited || c.Layout == Streamed }

// advance expands the next basket, and checks that it holds what the tree says.
func (c *cursor) advance() error {
	next := c.pending[0]
	c.pending, c.current, c.position = c.pending[1:], next.Basket, 0
	if next.Embedded != nil {
		c.content = *next.Embedded
	} else if err := c.expand(next); err != nil {
		return err
	}
	switch entries := c.content.Entries; {
	case int64(entries) < next.End-next.First,
		c.Layout == Fixed && (len(c.content.Data)%c.Stride != 0 || len(c.content.Data)/c.Stride != entries),
		c.hasTable() && len(c.content.Starts) < 4*entries:
		return corruptf("a basket does not hold the %d entries that the tree gives it", next.End-next.First)
	}
	return nil
}

func (c *cursor) expand(basket fetched) error {
	b := buffer{data: basket.record}
	h := b.basketHeader()
	if b.finish(h.keyLength); b.err != nil || h.class != "TBasket" || h.length != basket.Length {
		return corruptf("there is no basket at byte %d", basket.Offset)
	}
	plain, err := c.expanded.expand(b.data[b.at:], h.plainLength)
	if err != nil {
		return err
	}
	b = buffer{data: plain}
	c.content = Content{Entries: h.entries, KeyLength: h.keyLength, Data: b.take(h.last - h.keyLength)}
	if !c.hasTable() {
		return b.err
	}
	if c.Layout == Delimited && c.Type == Text && b.at == len(plain) { // some writers leave the table out
		for texts := (buffer{data: c.content.Data}); texts.at < len(texts.data); texts.textBytes() {
			c.content.Starts = big.AppendUint32(c.content.Starts, uint32(h.keyLength+texts.at))
		}
		return b.err
	}
	c.content.Starts = b.take(4 * b.i32())
	if starts := c.content.Starts; c.TableSizes && len(starts) > 0 && big.Uint32(starts) == 0 {
		at := uint32(h.keyLength)
		for ; len(starts) > 0; starts = starts[4:] {
			at += big.Uint32(starts)
			big.PutUint32(starts, at)
		}
	}
	return b.err
}
