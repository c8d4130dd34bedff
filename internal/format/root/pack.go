package root

import (
	"encoding/binary"
	"errors"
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
			if last = k; k.Embedded == nil {
				put(0)
				continue
			}
			c := k.Embedded
			put(1, int64(c.Entries), int64(c.KeyLength), int64(len(c.Data)), int64(len(c.Starts)))
			packed = append(append(packed, c.Data...), c.Starts...)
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
			k.End, k.Offset, k.Length, k.Embedded = k.First+get(), k.Offset+get(), int(get()), nil
			if get() != 0 {
				entries, keyLength, data, starts := int(get()), int(get()), int(get()), int(get())
				k.Embedded = &Content{entries, keyLength, in.take(data), in.take(starts)}
			}
			one.Baskets = append(one.Baskets, k)
		}
	}
	if in.err != nil || in.at != len(packed) {
		return nil, errors.New("root: the packed baskets are not those of these branches")
	}
	return filled, nil
}
