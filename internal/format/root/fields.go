package root

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/terasweep/terasweep/internal/format/root/ntuple"
)

// MaxDepth is how deep the fields of an RNTuple, and the members of an object, may be nested.
const MaxDepth = 64

// A Page is what makes a Basket a page of an RNTuple. The basket's entries are those of its cluster.
// One of no Length stands for the zeros of a field that was added late.
type Page struct {
	ntuple.Encoding
	Level       int // of the lists whose lengths it holds, or the number of levels for the values
	Elements    int
	HasChecksum bool
}

// ntuple lists each field of numbers or strings as a branch, with the lists around it as its levels.
func (f *File) ntuple(ctx context.Context, o Object, anchor []byte) (*Tree, error) {
	var fetchErr error
	d, err := ntuple.Read(anchor, func(link ntuple.Link) (plain []byte, _ error) {
		var b *buffer
		if b, fetchErr = f.read(ctx, span{link.Offset, link.Length}); fetchErr == nil {
			plain, fetchErr = expand(nil, b.data, link.PlainLength)
		}
		return plain, fetchErr
	})
	switch {
	case fetchErr != nil:
		return nil, fmt.Errorf("the metadata of %s: %w", o.Path, fetchErr)
	case errors.Is(err, ntuple.ErrUnknown):
		return nil, badf("%s: %v", o.Path, err)
	case err != nil:
		return nil, corruptf("%s: %v", o.Path, err)
	}
	l := fieldLister{Descriptor: d, counters: map[int]*Branch{}}
	for _, id := range d.Top {
		l.visit(id, fieldPath{name: d.Fields[id].Name})
	}
	tree := &Tree{Path: o.Path, Title: d.Description, Entries: d.Entries, IsRNTuple: true}
	uses := map[string]int{}
	for _, leaf := range l.leaves {
		if uses[leaf.Name]++; uses[leaf.Name] > 1 {
			leaf.Name += fmt.Sprintf("#%d", uses[leaf.Name])
		}
		tree.Branches = append(tree.Branches, leaf.Branch)
	}
	for _, leaf := range l.leaves {
		l.locate(leaf)
	}
	return tree, nil
}

// A fieldPath is the way from the top of the schema to a field.
type fieldPath struct {
	name, title string
	base        string // the class that the field is inherited from, where its name alone is ambiguous
	inherited   map[string]int
	levels      []Level
	columns     [][]int // for each level, the representations of its column; nil for an array
	depth       int
}

func (p fieldPath) within(level Level, column []int) fieldPath {
	p.levels, p.columns = append(slices.Clip(p.levels), level), append(slices.Clip(p.columns), column)
	return p
}

type fieldLeaf struct {
	*Branch
	columns [][]int // of the levels, and then of the values
}

type fieldLister struct {
	*ntuple.Descriptor
	leaves   []fieldLeaf
	counters map[int]*Branch // by index column
}

var fieldTypes = map[string]Type{
	"bool": Bool, "char": Int8, "std::byte": Uint8, "std::int8_t": Int8, "std::uint8_t": Uint8, "std::int16_t": Int16,
	"std::uint16_t": Uint16, "std::int32_t": Int32, "std::uint32_t": Uint32, "std::int64_t": Int64, "std::uint64_t": Uint64,
	"float": Float32, "double": Float64,
}

func (l *fieldLister) add(p fieldPath, t Type, class string, columns ...[]int) *Branch {
	b := &Branch{Name: p.name, Title: p.title, Type: t, Class: class, Layout: Paged}
	if t != Unsupported {
		b.Levels = p.levels
	}
	l.leaves = append(l.leaves, fieldLeaf{b, slices.Concat(p.columns, columns)})
	return b
}

// holds reports whether a field has just so many columns, each in representations of the given kinds.
func (l *fieldLister) holds(f ntuple.Field, kinds ...[]ntuple.Kind) bool {
	return slices.EqualFunc(f.Columns, kinds, func(representations []int, kinds []ntuple.Kind) bool {
		return !slices.ContainsFunc(representations, func(id int) bool { return !slices.Contains(kinds, l.Columns[id].Kind()) })
	})
}

func (l *fieldLister) visit(id int, p fieldPath) {
	f := l.Fields[id]
	p.title = cmp.Or(f.Description, p.title)
	p.depth++
	index, number := []ntuple.Kind{ntuple.Index}, []ntuple.Kind{ntuple.Bit, ntuple.Signed, ntuple.Unsigned, ntuple.Real}
	isArray := f.IsArray && 0 < f.Repetition && f.Repetition <= maxValues
	switch {
	case p.depth > MaxDepth:
		l.add(p, Unsupported, fmt.Sprintf("a field nested over %d deep", MaxDepth))
	case isArray && len(f.Children) == 1:
		l.visit(f.Children[0], p.within(Level{Size: int(f.Repetition)}, nil))
	case isArray && l.holds(f, number): // a bitset
		l.add(p.within(Level{Size: int(f.Repetition)}, nil), Bool, "", f.Columns[0])
	case f.Role == ntuple.Record:
		l.visitRecord(f, p)
	case f.Role == ntuple.Collection && len(f.Children) == 1 && l.holds(f, index):
		isOptional := strings.HasPrefix(f.Type, "std::optional<") || strings.HasPrefix(f.Type, "std::unique_ptr<")
		if !isOptional && len(p.levels) == 0 && l.Fields[f.Children[0]].Role == ntuple.Record {
			l.addLengths(p, f.Columns[0])
		}
		l.visit(f.Children[0], p.within(Level{Optional: isOptional}, f.Columns[0]))
	case f.Role == ntuple.Variant && l.holds(f, []ntuple.Kind{ntuple.Switch}):
		for i, child := range f.Children {
			alternative := p.within(Level{Optional: true, Tag: i + 1}, f.Columns[0])
			alternative.name += fmt.Sprint(".", i)
			l.visit(child, alternative)
		}
	case f.Role != ntuple.Plain || f.IsArray:
		l.add(p, Unsupported, f.Type)
	case len(f.Children) == 1: // an enum or an atomic
		l.visit(f.Children[0], p)
	case f.Type == "std::string" && l.holds(f, index, number):
		l.add(p, Text, "", f.Columns...)
	case l.holds(f, index):
		l.addLengths(p, f.Columns[0])
	case fieldTypes[f.Type] != Unsupported && l.holds(f, number):
		l.add(p, fieldTypes[f.Type], "", f.Columns[0])
	default:
		l.add(p, Unsupported, f.Type)
	}
}

// addLengths adds the lengths of a collection. At the top they are the counter of its fields.
func (l *fieldLister) addLengths(p fieldPath, column []int) {
	b := l.add(p, Uint32, "", column)
	b.Lengths = true
	if len(p.levels) > 0 {
		return
	}
	b.Counts = true
	if earlier := l.counters[column[0]]; earlier == nil || strings.HasPrefix(earlier.Name, "_") { // nJet, not _collection3
		l.counters[column[0]] = b
	}
}

func isBase(f ntuple.Field) bool { return strings.HasPrefix(f.Name, ":_") }

// visitRecord names members as uproot does. Those of base classes stand beside the others.
func (l *fieldLister) visitRecord(f ntuple.Field, p fieldPath) {
	if !isBase(f) {
		p.base, p.inherited = "", map[string]int{}
		l.countMembers(f, p.inherited, p.depth)
	}
	for _, id := range f.Children {
		child, inner := l.Fields[id], p
		switch {
		case isBase(child):
			inner.base = cmp.Or(p.base, child.Type)
		case strings.HasPrefix(f.Type, "std::pair<") || strings.HasPrefix(f.Type, "std::tuple<"):
			inner.name += "." + strings.TrimPrefix(child.Name, "_")
		case p.base != "" && p.inherited[child.Name] > 1:
			inner.name += "." + p.base + "::" + child.Name
		default:
			inner.name += "." + child.Name
		}
		l.visit(id, inner)
	}
}

func (l *fieldLister) countMembers(f ntuple.Field, counts map[string]int, depth int) {
	for _, id := range f.Children {
		child := l.Fields[id]
		if counts[child.Name]++; isBase(child) && depth < MaxDepth {
			l.countMembers(child, counts, depth+1)
		}
	}
}

// locate gives a branch its counter, and the pages of its other columns.
func (l *fieldLister) locate(leaf fieldLeaf) {
	if leaf.Type == Unsupported {
		return
	}
	if len(leaf.Levels) > 0 && leaf.Levels[0] == (Level{}) && l.counters[leaf.columns[0][0]] != nil {
		leaf.Counter = l.counters[leaf.columns[0][0]].Name
	}
	for _, cluster := range l.Clusters {
		elements := int(cluster.Entries) // that the next column must have, or 0 within a collection
		for level, representations := range leaf.columns {
			if representations == nil {
				elements = min(elements, (1<<62)/leaf.Levels[level].Size) * leaf.Levels[level].Size
				continue
			}
			if level > 0 || leaf.Counter == "" {
				leaf.Baskets = append(leaf.Baskets, l.pages(cluster, representations, level, elements)...)
			}
			elements = 0
		}
	}
}

// pages lists a column's pages in a cluster, after the zeros that a late column lacks of the given elements.
func (l *fieldLister) pages(cluster ntuple.Cluster, representations []int, level, elements int) (baskets []Basket) {
	basket := Basket{First: cluster.First, End: cluster.First + cluster.Entries}
	active := slices.IndexFunc(representations, func(id int) bool { return id < len(cluster.Pages) && !cluster.Suppressed[id] })
	if active >= 0 {
		id := representations[active]
		for _, p := range cluster.Pages[id] {
			basket.Offset, basket.Length = p.Offset, p.Length
			basket.Page = &Page{l.Columns[id].Encoding, level, p.Elements, p.HasChecksum}
			if p.HasChecksum {
				basket.Length += ntuple.ChecksumBytes
			}
			if elements -= p.Elements; p.Elements > 0 && p.Length > 0 {
				baskets = append(baskets, basket)
			}
		}
	}
	if elements > 0 && slices.ContainsFunc(representations, func(id int) bool { return l.Columns[id].Deferred }) {
		basket.Offset, basket.Length, basket.Page = 0, 0, &Page{Level: level, Elements: elements}
		baskets = slices.Insert(baskets, 0, basket)
	}
	return baskets
}
