package root

import "strings"

// The records below keep what a reader needs of ROOT's classes, and pass over the rest.

func newObject(class string) streamed {
	switch {
	case class == "TBasket":
		return new(basketRecord)
	case class == "TStreamerInfo":
		return new(classRecord)
	case class == "TObjArray":
		return new(memberList)
	case strings.HasPrefix(class, "TStreamer"):
		return new(memberRecord)
	case strings.HasPrefix(class, "TBranch"):
		return new(branchRecord)
	case strings.HasPrefix(class, "TLeaf"):
		return new(leafRecord)
	}
	return nil
}

func (b *buffer) requireVersion(class string, version, oldest, newest int) {
	if b.err == nil && (version < oldest || version > newest) {
		b.fail(badf("it has %s version %d, and this release reads %d to %d; rewrite it with the hadd of ROOT 6", class, version, oldest, newest))
	}
}

// Geant4 still writes these versions of ROOT 3, with counts as doubles and offsets of 32 bits.
const geantTree, geantBranch, geantElement = 5, 8, 1

type treeRecord struct {
	title    string
	entries  int64
	branches []*branchRecord
}

func (t *treeRecord) stream(b *buffer, class string) {
	if class != "TTree" {
		b.begin()
	}
	version, _ := b.begin()
	if version != geantTree {
		b.requireVersion("TTree", version, 16, 20)
	}
	_, t.title = b.named()
	for range 3 { // line, fill and marker
		b.skipObject()
	}
	if version == geantTree {
		t.entries = int64(b.f64())
		b.take(3*8 + 7*4) // byte totals and settings
		t.branches = objArray[branchRecord](b)
		return
	}
	t.entries = b.i64()
	b.take(3*8 + 8 + 3*4) // byte totals, weight, timer and scan settings
	if version >= 18 {
		b.take(8) // flushed bytes
	}
	if version >= 17 {
		b.take(4) // default length of offset tables
	}
	ranges := 0
	if version >= 19 {
		ranges = b.i32()
	}
	b.take(5 * 8) // limits, auto-save and estimate
	if version >= 18 {
		b.take(8) // auto-flush
	}
	if version >= 19 { // the clusters as planned; the baskets say where they really are
		b.array(ranges, 8)
		b.array(ranges, 8)
	}
	if version >= 20 {
		b.skipObject()
	}
	t.branches = objArray[branchRecord](b)
}

type branchRecord struct {
	class, name, title string
	entries            int64
	sizesForOffsets    bool
	elsewhere          bool // its baskets are in another file
	children           []*branchRecord
	leaves             []*leafRecord
	baskets            []Basket

	// Of a TBranchElement:
	owner        string // the class that it, or its member, belongs to
	member       int    // -1 for a whole object
	role         int
	streamerType int
	counter      *branchRecord
}

func (r *branchRecord) stream(b *buffer, class string) {
	r.class = class
	version := 0
	if class != "TBranch" {
		version, _ = b.begin()
	}
	if class == "TBranchClones" { // does not start with a TBranch
		r.name, r.title = b.named()
		return
	}
	r.streamBase(b)
	switch class {
	case "TBranchElement":
		r.streamElement(b, version)
	case "TBranchObject":
		r.owner = b.text()
	}
}

func (r *branchRecord) streamBase(b *buffer) {
	version, end := b.begin()
	if version != geantBranch {
		b.requireVersion("TBranch", version, 10, 13)
	}
	r.name, r.title = b.named()
	b.skipObject()
	b.take(3 * 4) // compression, basket size and length of offset tables
	written := b.i32()
	b.seek(version != geantBranch) // entry number
	if version >= 13 {
		_, end := b.begin()
		features := b.take(end - b.at)
		r.sizesForOffsets = len(features) > 0 && features[len(features)-1]&1 != 0
	}
	b.take(4)
	slots := b.i32()
	b.take(4)
	if version == geantBranch {
		r.entries = int64(b.f64())
	} else {
		r.entries = b.i64()
	}
	if version >= 11 {
		b.take(8) // first entry
	}
	b.take(2 * 8)
	r.children, r.leaves = objArray[branchRecord](b), objArray[leafRecord](b)
	embedded := objArray[basketRecord](b)
	var sizes, starts, seeks []byte
	if version == geantBranch {
		sizes, starts = b.array(slots, 4), widened(b.array(slots, 4))
		if isWide := b.u8() == 2; isWide {
			seeks = b.take(8 * slots)
		} else {
			seeks = widened(b.take(4 * slots))
		}
	} else {
		sizes, starts, seeks = b.array(slots, 4), b.array(slots, 8), b.array(slots, 8)
	}
	r.elsewhere = b.text() != ""
	b.finish(end)
	if written < 0 || written > min(len(sizes)/4, len(starts)/8, len(seeks)/8) {
		b.fail(corruptf("branch %s claims %d baskets", r.name, written))
		return
	}
	start := func(i int) int64 {
		if i >= len(starts)/8 || i > written {
			return r.entries
		}
		return int64(big.Uint64(starts[8*i:]))
	}
	for i := 0; i <= written; i++ {
		basket := Basket{First: start(i), End: min(start(i+1), r.entries)}
		if i < written {
			basket.Offset, basket.Length = int64(big.Uint64(seeks[8*i:])), int(int32(big.Uint32(sizes[4*i:])))
		}
		if basket.Offset == 0 && i < len(embedded) && embedded[i] != nil {
			basket.Embedded = &embedded[i].Content
		}
		if basket.End > basket.First && (i < written || basket.Embedded != nil) {
			r.baskets = append(r.baskets, basket)
		}
	}
}

// widened turns numbers of four bytes into numbers of eight.
func widened(narrow []byte) (wide []byte) {
	for ; len(narrow) >= 4; narrow = narrow[4:] {
		wide = big.AppendUint64(wide, uint64(big.Uint32(narrow)))
	}
	return wide
}

func (r *branchRecord) streamElement(b *buffer, version int) {
	r.owner = b.text()
	if version == geantElement {
		b.take(4) // class version
		r.member, r.role, r.streamerType = b.i32(), b.i32(), b.i32()
		return
	}
	b.text()
	b.text()
	b.take(4) // checksum
	// The class version shrank from four bytes to two in version 10.
	if version >= 10 {
		b.take(2)
	} else {
		b.take(4)
	}
	r.member, r.role, r.streamerType = b.i32(), b.i32(), b.i32()
	b.take(4)
	r.counter, _ = b.pointer().(*branchRecord)
}

type leafRecord struct {
	class, name, title string
	length             int // values in an entry, or for each count
	unsigned           bool
	namesClass         bool // a TLeafObject has the name of its class in each entry
	counter            *leafRecord
}

func (r *leafRecord) stream(b *buffer, class string) {
	r.class = class
	b.begin()
	b.begin()
	r.name, r.title = b.named()
	r.length = b.i32()
	b.take(2*4 + 1)
	r.unsigned = b.u8() != 0
	r.counter, _ = b.pointer().(*leafRecord)
	r.namesClass = class == "TLeafObject" && b.u8() != 0
}

// A basketRecord is a basket that was still in memory when its tree was saved.
type basketRecord struct{ Content }

func (r *basketRecord) stream(b *buffer, _ string) {
	h := b.basketHeader()
	r.KeyLength, r.Entries = h.keyLength, h.entries
	flag := b.u8()
	if flag >= 80 { // the offsets are left to the counter
		flag -= 80
	} else if flag != 0 && flag%10 != 2 {
		if h.entries > 0 {
			r.Starts = b.take(4 * b.i32())
		}
		if flag > 40 {
			b.take(4 * b.i32()) // displacements
		}
	}
	if flag == 1 || flag > 10 {
		b.take(h.keyLength)
		r.Data = b.take(h.last - h.keyLength)
	}
}

type basketHeader struct {
	key
	entries, last int
}

func (b *buffer) basketHeader() (h basketHeader) {
	h.key = b.key()
	b.take(2 + 4) // version and capacity
	if b.i32() < 0 {
		b.take(1) // feature bits
	}
	h.entries, h.last = b.i32(), b.i32()
	return h
}

// A classRecord is a TStreamerInfo: the members of a class, as the file's writer knew them.
type classRecord struct {
	name    string
	version int
	members memberList
}

func (r *classRecord) stream(b *buffer, _ string) {
	b.begin()
	r.name, _ = b.named()
	b.take(4) // checksum
	r.version = b.i32()
	if members, ok := b.pointer().(*memberList); ok {
		r.members = *members
	}
}

type memberList []*memberRecord

func (l *memberList) stream(b *buffer, _ string) { *l = objArray[memberRecord](b) }

type memberRecord struct {
	name, comment, typeName string
	code                    int
	dimensions              []int
	isBase                  bool
	counter                 string // the member that counts this one
}

func (r *memberRecord) stream(b *buffer, class string) {
	b.begin()
	if class == "TStreamerSTLstring" {
		b.begin()
	}
	_, end := b.begin()
	r.name, r.comment = b.named()
	r.code = b.i32()
	b.take(2 * 4) // size and length
	dimensions := b.i32()
	for i := range 5 {
		if size := b.i32(); i < dimensions && size > 0 {
			r.dimensions = append(r.dimensions, size)
		}
	}
	r.typeName = b.text()
	r.isBase = r.typeName == "BASE" || r.typeName == r.name && class == "TStreamerSTL"
	if b.finish(end); class == "TStreamerBasicPointer" {
		b.take(4)
		r.counter = b.text()
	}
}

// classes reads a file's list of streamer records.
func (b *buffer) classes() map[string]*classRecord {
	classes := map[string]*classRecord{}
	b.begin()
	b.skipTObject()
	b.text()
	for n := b.i32(); n > 0 && b.err == nil; n-- {
		if class, ok := b.pointer().(*classRecord); ok {
			classes[class.name] = class
		}
		b.text()
	}
	return classes
}
