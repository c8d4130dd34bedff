package root

import "bytes"

const memberwise = 0x4000 // in a container's version: all first members of its items come first, and so on

// A walker takes the values of one branch out of the objects in its entries.
type walker struct {
	buffer
	members []int // see Branch.Members
	values  []byte
	offsets [][]int32
	counts  map[string]int // the latest value of each whole member, which may count a later one
}

// A place says where the walk is within the branch's form.
type place struct {
	wanted        bool // the branch's values lie within
	record, level int
	memberwise    bool
}

func (w *walker) reset(levels int) {
	if w.offsets == nil {
		w.offsets, w.counts = make([][]int32, levels), map[string]int{}
	}
	for i := range w.offsets {
		w.offsets[i] = append(w.offsets[i][:0], 0)
	}
	w.values = w.values[:0]
}

func (w *walker) entry(form *Form, data []byte) error {
	w.buffer = buffer{data: data}
	if w.walk(form, place{wanted: true}); w.at != len(data) {
		w.mismatch()
	}
	return w.err
}

func (w *walker) mismatch() {
	w.fail(badf("an object is not laid out as the file describes it: it is damaged, or its class streams itself"))
}

// endList notes a list of n items.
func (w *walker) endList(p place, n int) {
	if !p.wanted {
		return
	}
	offsets := w.offsets[p.level]
	end := int(offsets[len(offsets)-1]) + n
	if end > maxValues {
		w.fail(errTooManyValues)
	}
	w.offsets[p.level] = append(offsets, int32(end))
}

func (w *walker) keep(p place, values []byte) {
	if p.wanted {
		w.values = append(w.values, values...)
	}
}

func (w *walker) walk(f *Form, p place) {
	switch f.Kind {
	case formNumber:
		value := w.take(f.Size)
		if w.keep(p, value); f.Name != "" && len(value) == 4 {
			w.counts[f.Name] = int(int32(big.Uint32(value)))
		}
	case formString:
		text := w.textBytes()
		w.keep(p, text)
		w.endList(p, len(text))
	case formBits:
		bits := w.take(4)
		if w.keep(p, bits); len(bits) == 4 && big.Uint32(bits)&isReferenced != 0 {
			w.take(2)
		}
	case formTObject:
		w.skipTObject()
	case formOpaque:
		if count := w.u32(); count != 0 { // or a null pointer
			w.at -= min(4, w.at)
			w.skipObject()
		}
	case formObject, formContainer:
		w.framed(f, p, 1)
	case formClassName:
		w.take(w.u8() + 1)
		w.walk(f.Items[0], p)
	case formRecord:
		for i, member := range f.Items {
			if f.Size == bareMembers && member.Kind == formContainer {
				member = member.Items[0]
			}
			w.walk(member, w.member(p, i))
		}
	default:
		w.list(f, p)
	}
}

func (w *walker) member(p place, i int) place {
	return place{wanted: p.wanted && w.members[p.record] == i, record: p.record + 1, level: p.level}
}

// framed reads a header, and the n values that it spans.
func (w *walker) framed(f *Form, p place, n int) {
	if f.Items[0].Kind == formRest && w.at == len(w.data) { // an empty collection writes nothing of its members
		w.endList(p, 0)
		return
	}
	version, end := w.begin()
	if !p.wanted {
		w.finish(end)
		return
	}
	p.memberwise = f.Kind == formContainer && version&memberwise != 0
	if p.memberwise {
		version = w.u16() // that of the items
	}
	switch {
	case version == 0 && (p.memberwise || f.Kind == formObject):
		w.take(4) // a checksum in its place
	case f.Kind == formObject && f.Size > 0 && version != f.Size:
		w.fail(badf("an object is of version %d, and the file describes version %d of its class", version, f.Size))
	}
	w.repeat(f.Items[0], p, n)
	if w.at != end {
		w.mismatch()
	}
}

func (w *walker) list(f *Form, p place) {
	item, inner, n := f.Items[0], p, f.Size
	inner.level++
	switch f.Kind {
	case formVector:
		n, inner.memberwise = w.i32(), false
	case formCounted:
		n = min(w.u8(), 1) * w.counts[f.Counter]
	case formPointer:
		n = w.pointee()
	case formRest:
		for before := -1; before < w.at && w.at < len(w.data); n++ {
			before = w.at
			w.walk(item, inner)
		}
		w.endList(p, n)
		return
	}
	if n < 0 || n > len(w.data)-w.at {
		w.mismatch()
		return
	}
	w.endList(p, n)
	if f.Kind == formVector && p.memberwise && n > 0 {
		w.byMember(item, inner, n)
	} else {
		w.repeat(item, inner, n)
	}
}

// pointee reads up to the object behind a pointer, and returns how many there are.
func (w *walker) pointee() int {
	count := w.u32()
	if count == 0 {
		return 0
	}
	if count&hasByteCount == 0 {
		w.fail(badf("two pointers share an object, which cannot be read"))
	}
	if w.u32() == newClassTag {
		w.take(bytes.IndexByte(w.data[w.at:], 0) + 1)
	}
	return 1
}

func (w *walker) repeat(f *Form, p place, n int) {
	if f.Kind == formNumber {
		w.keep(p, w.take(n*f.Size))
		return
	}
	for ; n > 0 && w.err == nil; n-- {
		w.walk(f, p)
	}
}

// byMember reads n objects that are stored member by member.
func (w *walker) byMember(f *Form, p place, n int) {
	if f.Kind == formObject {
		f = f.Items[0]
	}
	if f.Kind != formRecord {
		w.mismatch()
		return
	}
	for i, member := range f.Items {
		switch at := w.member(p, i); {
		case member.Kind == formObject && member.Name == "":
			w.byMember(member, at, n)
		case member.Kind == formContainer:
			w.framed(member, at, n)
		case member.Kind == formCounted:
			w.fail(badf("counted arrays within an unsplit collection cannot be read"))
		default:
			w.repeat(member, at, n)
		}
	}
}
