package root

import (
	"cmp"
	"fmt"
	"path"
	"strings"
)

// A Schema lays out a tree to be written.
type Schema struct {
	Path        string
	Fields      []Field
	Compression Compression
}

// A Field is a branch to be written: one number or string for each entry, or as many numbers as Counter says.
// A counter is an Int32 field that comes before what it counts.
type Field struct {
	Name    string
	Type    Type
	Counter string
}

func (f Field) variesInSize() bool { return f.Counter != "" || f.Type == Text }

// A Block is a cluster of entries, compressed and ready for any place in a file. Many ranks can pack
// blocks for one to append.
type Block struct {
	Entries int
	Baskets []PackedBasket // one for each field
}

// A PackedBasket is the part of a Block for one field.
type PackedBasket struct {
	Body                    []byte
	DataLength, PlainLength int
	Largest                 int // the most values in an entry of a list or string
}

func (s *Schema) basketLabel(f Field, tail []byte) label {
	return label{class: "TBasket", name: f.Name, title: path.Base(s.Path), tail: tail}
}

const basketTail = 19

// Pack compresses entries, given as one column for each field. Only counted fields and strings need Offsets.
func (s *Schema) Pack(entries int, columns []Column) Block {
	block := Block{Entries: entries}
	for i, f := range s.Fields {
		column := columns[i]
		if f.Type == Text {
			column = withLengths(column)
		}
		plain := append([]byte(nil), column.Raw...)
		basket := PackedBasket{DataLength: len(plain)}
		if f.variesInSize() {
			keyLength, offsets := s.basketLabel(f, nil).keyLength()+basketTail, column.Offsets
			plain = big.AppendUint32(plain, uint32(entries+1))
			for j, offset := range offsets[:entries] {
				plain = big.AppendUint32(plain, uint32(keyLength+int(offset)*f.Type.Size()))
				basket.Largest = max(basket.Largest, int(offsets[j+1]-offset))
			}
			plain = big.AppendUint32(plain, 0)
		}
		basket.Body, basket.PlainLength = s.Compression.Compress(plain), len(plain)
		block.Baskets = append(block.Baskets, basket)
	}
	return block
}

// withLengths puts its length before each string.
func withLengths(texts Column) Column {
	var e encoder
	offsets := []int32{0}
	for i, end := range texts.Offsets[1:] {
		e.text(string(texts.Raw[texts.Offsets[i]:end]))
		offsets = append(offsets, int32(len(e.data)))
	}
	return Column{Raw: e.data, Offsets: offsets}
}

// A TreeWriter adds blocks to a tree.
type TreeWriter struct {
	file     *Writer
	schema   Schema
	starts   []int // of each block, and then the number of entries
	branches []writtenBranch
	largest  map[string]int // by counter, or by the name of a string
}

type writtenBranch struct {
	offsets, lengths []int
	plain, packed    int
}

// Tree starts a tree. It is part of the file once it is closed, even if it has no entries.
func (w *Writer) Tree(schema Schema) *TreeWriter {
	return &TreeWriter{w, schema, []int{0}, make([]writtenBranch, len(schema.Fields)), map[string]int{}}
}

// Entries is the number of entries so far.
func (t *TreeWriter) Entries() int { return t.starts[len(t.starts)-1] }

// Append adds a block that the tree's schema packed.
func (t *TreeWriter) Append(block Block) error {
	if len(block.Baskets) != len(t.branches) {
		return fmt.Errorf("root: a block of %d baskets for a tree of %d fields", len(block.Baskets), len(t.branches))
	}
	if block.Entries == 0 {
		return nil
	}
	folder := t.file.folder(path.Dir(t.schema.Path))
	for i, f := range t.schema.Fields {
		basket, b := block.Baskets[i], &t.branches[i]
		keyLength, entrySize := t.schema.basketLabel(f, nil).keyLength()+basketTail, f.Type.Size()
		if f.variesInSize() {
			entrySize = block.Entries + 1 // here it is the capacity of the offset table
			sized := cmp.Or(f.Counter, f.Name)
			t.largest[sized] = max(t.largest[sized], basket.Largest)
		}
		var tail encoder
		tail.number(Int16, 3)
		tail.number(Int32, keyLength+basket.PlainLength, entrySize, block.Entries, keyLength+basket.DataLength)
		tail.number(Uint8, 0)
		b.offsets, b.lengths = append(b.offsets, t.file.end), append(b.lengths, keyLength+len(basket.Body))
		b.plain, b.packed = b.plain+keyLength+basket.PlainLength, b.packed+keyLength+len(basket.Body)
		t.file.record(t.schema.basketLabel(f, tail.data), folder.offset, basket.Body, basket.PlainLength)
	}
	t.starts = append(t.starts, t.Entries()+block.Entries)
	return t.file.err
}

// Close writes the tree's header.
func (t *TreeWriter) Close() {
	var branches, leaves []*instance
	byName := map[string]*instance{}
	plain, packed := 0, 0
	for i, f := range t.schema.Fields {
		leaf, title := t.leaf(f, byName[f.Counter])
		b := t.branches[i]
		members := values{
			"fName": f.Name, "fTitle": title, "fCompress": int(t.schema.Compression), "fLeaves": []*instance{leaf},
			"fEntries": t.Entries(), "fEntryNumber": t.Entries(), "fTotBytes": b.plain, "fZipBytes": b.packed,
			"fWriteBasket": len(b.offsets), "fMaxBaskets": len(t.starts),
			"fBasketBytes": append(b.lengths, 0), "fBasketEntry": t.starts, "fBasketSeek": append(b.offsets, 0),
		}
		if f.variesInSize() {
			members["fEntryOffsetLen"] = 1000
		}
		branches, leaves, byName[f.Name] = append(branches, &instance{class: "TBranch", values: members}), append(leaves, leaf), leaf
		plain, packed = plain+b.plain, packed+b.packed
	}
	var ends, sizes []int // each block is a cluster
	for i, end := range t.starts[1:] {
		ends, sizes = append(ends, end-1), append(sizes, end-t.starts[i])
	}
	members := values{
		"fEntries": t.Entries(), "fTotBytes": plain, "fZipBytes": packed, "fBranches": branches, "fLeaves": leaves,
		"fNClusterRange": len(ends), "fClusterRangeEnd": ends, "fClusterSize": sizes,
	}
	if len(sizes) > 0 {
		members["fAutoFlush"] = sizes[0]
	}
	t.file.put(t.schema.Path, "TTree", "", members)
}

func (t *TreeWriter) leaf(f Field, counter *instance) (leaf *instance, branchTitle string) {
	code := " OBbSsIiLlFDC"[f.Type : f.Type+1]
	title := f.Name
	if counter != nil {
		title += "[" + f.Counter + "]"
		counter.values["fIsRange"], counter.values["fMaximum"] = 1, t.largest[f.Counter]
	}
	members := values{"fName": f.Name, "fTitle": title, "fLenType": f.Type.Size(), "fLeafCount": counter}
	if f.Type == Text { // ROOT sizes its buffer by these, with a final zero
		room := max(t.largest[f.Name], 1)
		members["fLen"], members["fMaximum"] = room, room
		t.file.hasText = true
	}
	if code != strings.ToUpper(code) {
		members["fIsUnsigned"] = 1
	}
	return &instance{class: "TLeaf" + strings.ToUpper(code), values: members}, title + "/" + code
}
