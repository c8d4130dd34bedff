package root

import (
	"cmp"
	"context"
	"fmt"
	"strings"
)

// A Tree lists the branches of a TTree. Those within others, and the leaves of a branch that has
// several, are listed like the rest, as "parent.child".
type Tree struct {
	Path, Title string
	Entries     int64
	Branches    []*Branch
}

// A Layout is how the values of an entry lie in a basket.
type Layout uint8

// The layouts.
const (
	Fixed     Layout = iota // Width values in each entry
	Counted                 // Width values for each that another branch counts
	Delimited               // a table in the basket says where each entry starts
)

// A Branch is a column of a tree.
type Branch struct {
	Name, Title string
	Type        Type
	Class       string // the C++ type, if it is unsupported
	Layout      Layout
	Width       int
	Dimensions  string // such as "[2][3]", if there are several; Width counts across them
	Counter     string // of a Counted branch
	Counts      bool   // it is the counter of some branch
	Skip        int    // bytes in each entry before the values
	Stride      int    // bytes in each entry of a Fixed branch
	TableSizes  bool   // the table of a Delimited branch holds sizes, not positions
	Baskets     []Basket
}

// A Basket holds the entries from First up to End.
type Basket struct {
	First, End int64
	Offset     int64
	Length     int
	Embedded   *Content // if it is part of the tree's record, and so has no Offset
}

// Content is an expanded basket.
type Content struct {
	Entries   int
	KeyLength int
	Data      []byte
	Starts    []byte // big-endian int32 positions, which count the key too
}

// IsList reports whether an entry holds anything but one number or one string.
func (b *Branch) IsList() bool { return b.Type != Text && (b.Layout != Fixed || b.Width != 1) }

// TypeName is the type for people to read, such as float32[nJet].
func (b *Branch) TypeName() string {
	if b.Type == Unsupported {
		return b.Class
	}
	name := b.Type.String()
	if b.Dimensions != "" {
		return name + b.Dimensions
	}
	if b.Layout != Fixed && b.Type != Text {
		name += "[" + b.Counter + "]"
	}
	if b.Width > 1 {
		name += fmt.Sprintf("[%d]", b.Width)
	}
	return name
}

// Tree reads the header of a tree.
func (f *File) Tree(ctx context.Context, o Object) (*Tree, error) {
	b, err := f.record(ctx, o.where)
	if err != nil {
		return nil, err
	}
	var record treeRecord
	if record.stream(b, o.Class); b.err != nil {
		return nil, b.err
	}
	if record.entries < 0 {
		return nil, corruptf("tree %s claims %d entries", o.Path, record.entries)
	}
	d := describer{names: map[any]string{}, uses: map[string]int{}}
	d.name(record.branches, "")
	if d.hasMembers {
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
		b.Counts = counters[b.Name] && b.Type.IsInteger() && !b.IsList()
	}
	return tree, nil
}

// The roles of a TBranchElement.
const (
	roleValue        = 0
	roleClones       = 3
	roleCollection   = 4
	roleClonesMember = 31
	roleMember       = 41
)

// A describer turns ROOT's many kinds of branch into the three layouts.
type describer struct {
	records    []*branchRecord
	names      map[any]string // of branch and leaf records
	uses       map[string]int
	hasMembers bool
	classes    map[string]memberList
}

func (d *describer) name(records []*branchRecord, parent string) {
	for _, r := range records {
		if r == nil || d.names[r] != "" || r.name == "" {
			continue
		}
		name, _, _ := strings.Cut(strings.TrimSuffix(r.name, "."), "[")
		if parent != "" && !strings.Contains(name, ".") { // ROOT prefixes only if the parent's name ends in a dot
			name = parent + "." + name
		}
		if d.uses[name]++; d.uses[name] > 1 { // ROOT finds only the first by name
			name += fmt.Sprintf("#%d", d.uses[name])
		}
		d.names[r] = cmp.Or(name, r.name)
		d.records = append(d.records, r)
		d.hasMembers = d.hasMembers || r.class == "TBranchElement" && r.member >= 0
		for _, leaf := range r.leaves {
			if d.names[leaf] = name; leaf != nil && len(r.leaves) > 1 {
				d.names[leaf] += "." + leaf.name
			}
		}
		d.name(r.children, cmp.Or(parent, name))
	}
}

func (d *describer) describe(r *branchRecord) []*Branch {
	b := Branch{Name: d.names[r], Title: r.title, Class: r.class, Width: 1, TableSizes: r.sizesForOffsets, Baskets: r.baskets}
	for _, leaf := range r.leaves {
		if leaf == nil || leaf.length < 0 || leaf.length > MaxRecord/8 {
			return []*Branch{&b}
		}
	}
	switch {
	case r.elsewhere:
		b.Class = "a branch stored in another file"
	case r.class == "TBranchElement":
		d.describeElement(&b, r)
		if len(r.leaves) == 1 {
			b.noteDimensions(r.leaves[0])
		}
	case r.class == "TBranch" && len(r.leaves) > 0:
		return d.describeLeaves(b, r.leaves)
	}
	return []*Branch{&b}
}

func (b *Branch) noteDimensions(leaf *leafRecord) {
	switch {
	case b.Type == Text:
	case b.Layout == Counted && b.Width > 1:
		b.Dimensions = fmt.Sprintf("[%s][%d]", b.Counter, b.Width)
	case b.Width > 1 && strings.Contains(leaf.title, "]["):
		b.Dimensions = leaf.title[strings.Index(leaf.title, "[") : strings.LastIndex(leaf.title, "]")+1]
	}
}

func (d *describer) describeLeaves(whole Branch, leaves []*leafRecord) (branches []*Branch) {
	stride, regular := 0, true
	for _, leaf := range leaves {
		b := whole
		b.Name, b.Type, b.Class, b.Width, b.Skip = d.names[leaf], leafType(leaf), leaf.class, max(leaf.length, 1), stride
		if b.Type == Text {
			b.Layout, b.Width = Delimited, 1
		} else if leaf.counter != nil {
			b.Layout, b.Counter = Counted, d.names[leaf.counter]
		}
		b.noteDimensions(leaf)
		stride += b.Width * b.Type.Size()
		regular = regular && b.Layout == Fixed && b.Type != Unsupported
		branches = append(branches, &b)
	}
	for _, b := range branches {
		if b.Stride = stride; !regular && len(leaves) > 1 {
			b.Type, b.Class = Unsupported, "a leaf list of varying size"
		}
	}
	return branches
}

func (d *describer) describeElement(b *Branch, r *branchRecord) {
	const vectorHeader = 10 // byte count, version and length
	b.Class = r.owner
	member := &memberRecord{}
	if members := d.classes[r.owner]; r.member >= 0 && r.member < len(members) && members[r.member] != nil {
		member = members[r.member]
		b.Class = member.typeName
	}
	// Codes go up by 20 for an array of fixed length, and by 40 for a counted one.
	const double32 = 9
	basic, shape := Unsupported, r.streamerType/20
	if r.member >= 0 && r.streamerType > 0 && shape < 3 && len(r.leaves) == 1 {
		basic, b.Width = memberTypes[r.streamerType%20], max(r.leaves[0].length, 1)
		if r.streamerType%20 == double32 && !strings.Contains(member.comment, ",") { // no packing range
			basic = Float32
		}
	}
	switch {
	case r.role == roleClones || r.role == roleCollection:
		b.Type, b.Width, b.Stride = Int32, 1, 4
	case r.role == roleClonesMember || r.role == roleMember:
		if shape < 2 && r.counter != nil {
			b.Type, b.Layout, b.Counter = basic, Counted, d.names[r.counter]
		}
	case r.role > roleValue || len(r.children) > 0:
	case basic != Unsupported && shape < 2:
		b.Type, b.Stride = basic, b.Width*basic.Size()
	case basic != Unsupported:
		b.Type, b.Layout, b.Width, b.Skip = basic, Delimited, 1, 1
	case r.member < 0 && b.Class == "string" || b.Class == "TString":
		b.Type, b.Layout = Text, Delimited
	default:
		for _, container := range []string{"vector<", "ROOT::VecOps::RVec<"} {
			if item, ok := strings.CutPrefix(b.Class, container); ok {
				b.Type, b.Layout, b.Skip = typeNamed(strings.TrimSuffix(item, ">")), Delimited, vectorHeader
			}
		}
	}
}
