package root

import (
	"context"
	"fmt"
)

// A Tree lists the branches of a TTree or an RNTuple. Those within others, and the leaves of a branch that has
// several, are listed like the rest, as "parent.child".
type Tree struct {
	Path, Title string
	Entries     int64
	Branches    []*Branch
	IsRNTuple   bool
}

// A Layout is how the values of an entry lie in a basket.
type Layout uint8

// The layouts.
const (
	Fixed     Layout = iota // Width values in each entry
	Counted                 // Width values for each that another branch counts
	Delimited               // a table in the basket says where each entry starts
	Streamed                // as Delimited, and each entry is an object of some Form
	Paged                   // the field of an RNTuple
)

// A Branch is a column of a tree: a number or a string in each entry, within any levels of lists.
type Branch struct {
	Name, Title string
	Type        Type
	Class       string  // the C++ type, if it is unsupported
	Levels      []Level // the outermost first
	Counter     string  // the branch that has the lengths of the first level, if any
	Counts      bool    // it is the counter of some branch
	Friend      int     // 0, or the number of the friend tree that holds it

	Layout     Layout
	Packing    Packing `json:",omitzero"`
	Width      int     // values in each entry, or for each count
	Skip       int     // bytes in each entry before the values
	Stride     int     // bytes in each entry of a Fixed branch
	TableSizes bool    // the table in a basket holds sizes, not positions
	Form       *Form   // of a Streamed branch
	Members    []int   // the way to the branch's values: a member of each record within the Form
	Lengths    bool    // the values of a Paged branch are the lengths of a collection
	Baskets    []Basket
}

// A Level is a kind of list.
type Level struct {
	Size     int  // 0 if it varies
	Optional bool // it has one item, or none for a missing value
	Tag      int  // if it is an alternative of a variant: which, from 1
}

// A Basket holds the entries from First up to End.
type Basket struct {
	First, End int64
	Offset     int64
	Length     int
	Embedded   *Content // if it is part of the tree's record, and so has no Offset
	Page       *Page
}

// Content is an expanded basket.
type Content struct {
	Entries   int
	KeyLength int
	Data      []byte
	Starts    []byte // big-endian int32 positions, which count the key too
}

// Depth is the number of lists around a value.
func (b *Branch) Depth() (depth int) {
	for _, level := range b.Levels {
		if !level.Optional {
			depth++
		}
	}
	return depth
}

// IsList reports whether an entry holds a list.
func (b *Branch) IsList() bool { return b.Depth() > 0 }

// TypeName is the type for people to read, such as float32[nJet]. A question mark means that values may be missing.
func (b *Branch) TypeName() string {
	if b.Type == Unsupported {
		return b.Class
	}
	name := b.Type.String()
	for i, level := range b.Levels {
		switch {
		case level.Optional:
			name += "?"
		case level.Size > 0:
			name += fmt.Sprintf("[%d]", level.Size)
		case i == 0:
			name += "[" + b.Counter + "]"
		default:
			name += "[]"
		}
	}
	return name
}

// Tree reads the header of a tree.
func (f *File) Tree(ctx context.Context, o Object) (*Tree, error) {
	b, err := f.record(ctx, o.where)
	if err != nil {
		return nil, err
	}
	if o.isRNTuple() {
		return f.ntuple(ctx, o, b.data)
	}
	var record treeRecord
	if record.stream(b, o.Class); b.err != nil {
		return nil, b.err
	}
	if record.entries < 0 {
		return nil, corruptf("tree %s claims %d entries", o.Path, record.entries)
	}
	d := describer{entries: record.entries, names: map[any]string{}, uses: map[string]int{}}
	d.name(record.branches, "")
	if d.needsClasses {
		if b, err = f.record(ctx, f.streamers); err != nil {
			return nil, err
		}
		if d.classes = b.classes(); b.err != nil {
			return nil, b.err
		}
	}
	tree := &Tree{Path: o.Path, Title: record.title, Entries: record.entries}
	for _, r := range d.records {
		tree.Branches = append(tree.Branches, d.describe(r)...)
	}
	counters, reached := map[string]bool{}, int64(0)
	for _, b := range tree.Branches {
		if counters[b.Counter] = true; len(b.Baskets) > 0 {
			reached = max(reached, b.Baskets[len(b.Baskets)-1].End)
		}
	}
	if reached < tree.Entries {
		return nil, corruptf("tree %s claims %d entries, and its baskets hold %d", o.Path, tree.Entries, reached)
	}
	for _, b := range tree.Branches {
		b.Counts = counters[b.Name] && b.Type.IsInteger() && b.Layout == Fixed && !b.IsList()
	}
	return tree, nil
}
