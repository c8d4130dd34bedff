package root

import (
	"encoding/binary"
	"errors"
	"math"

	"github.com/terasweep/terasweep/internal/format/root/ntuple"
)

const (
	plainBasket = iota
	embeddedBasket
	plainPage
	checkedPage
)

// PackBaskets encodes where the baskets of branches lie, in some ten bytes each.
func PackBaskets(branches []*Branch) (packed []byte) {
	put := func(numbers ...int64) {
		for _, n := range numbers {
			packed = binary.AppendVarint(packed, n)
		}
	}
	for _, b := range branches {
		put(int64(len(b.Baskets)))
		var last Basket
		for _, k := range b.Baskets {
			put(k.First-last.End, k.End-k.First, k.Offset-last.Offset, int64(k.Length))
			last = k
			switch c, p := k.Embedded, k.Page; {
			case c != nil:
				put(embeddedBasket, int64(c.Entries), int64(c.KeyLength), int64(len(c.Data)), int64(len(c.Starts)))
				packed = append(append(packed, c.Data...), c.Starts...)
			case p != nil:
				put(map[bool]int64{false: plainPage, true: checkedPage}[p.HasChecksum], int64(p.Level), int64(p.Elements))
				put(int64(p.Code), int64(p.Bits), int64(math.Float64bits(p.Min)), int64(math.Float64bits(p.Max)))
			default:
				put(plainBasket)
			}
		}
	}
	return packed
}

// UnpackBaskets returns copies of branches with the baskets that PackBaskets encoded for them.
func UnpackBaskets(branches []*Branch, packed []byte) ([]*Branch, error) {
	in := buffer{data: packed}
	get := func() int64 {
		n, size := binary.Varint(in.data[in.at:])
		in.take(max(size, 1))
		return n
	}
	filled := make([]*Branch, len(branches))
	for i, b := range branches {
		one := *b
		one.Baskets, filled[i] = nil, &one
		var k Basket
		for n := get(); n > 0 && in.err == nil; n-- {
			k.First = k.End + get()
			k.End, k.Offset, k.Length = k.First+get(), k.Offset+get(), int(get())
			k.Embedded, k.Page = nil, nil
			switch kind := get(); kind {
			case embeddedBasket:
				entries, keyLength, data, starts := int(get()), int(get()), int(get()), int(get())
				k.Embedded = &Content{entries, keyLength, in.take(data), in.take(starts)}
			case plainPage, checkedPage:
				k.Page = &Page{Level: int(get()), Elements: int(get()), HasChecksum: kind == checkedPage}
				k.Page.Encoding = ntuple.Encoding{Code: int(get()), Bits: int(get())}
				k.Page.Min, k.Page.Max = math.Float64frombits(uint64(get())), math.Float64frombits(uint64(get()))
			}
			one.Baskets = append(one.Baskets, k)
		}
	}
	if in.err != nil || in.at != len(packed) {
		return nil, errors.New("root: the packed baskets are not those of these branches")
	}
	return filled, nil
}
