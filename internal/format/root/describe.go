package root

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// The roles of a TBranchElement.
const (
	roleValue        = 0
	roleClones       = 3
	roleCollection   = 4
	roleClonesMember = 31
	roleMember       = 41
)

// A describer turns ROOT's many kinds of branch into a few layouts.
type describer struct {
	entries      int64 // of the tree
	records      []*branchRecord
	names        map[any]string // of branch and leaf records
	uses         map[string]int
	needsClasses bool
	classes      map[string]*classRecord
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
		d.needsClasses = d.needsClasses || r.owner != "" && (r.member >= 0 || itemType(r.owner) == Unsupported)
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
	case r.entries == 0 && d.entries > 0:
		b.Class = "a branch that was never filled"
	case r.class == "TBranchElement":
		return d.describeElement(b, r)
	case r.class == "TBranchObject" && len(r.children) == 0 && len(r.leaves) == 1:
		b.Class = r.owner
		form := (&formMaker{classes: d.classes}).item(r.owner, true)
		if r.leaves[0].namesClass {
			form = around(formClassName, form)
		}
		return b.streamed(form)
	case r.class == "TBranch" && len(r.leaves) > 0:
		return d.describeLeaves(b, r.leaves)
	}
	return []*Branch{&b}
}

var dimensionPattern = regexp.MustCompile(`\[(\d+)\]`)

// noteLevels gives a branch of numbers its lists. A title such as "adc[n][2][3]" has the dimensions within its Width.
func (b *Branch) noteLevels(title string) {
	if b.Type == Text || b.Type == Unsupported {
		return
	}
	if b.Layout != Fixed {
		b.Levels = []Level{{}}
	}
	var arrays []Level
	values := 1
	for _, match := range dimensionPattern.FindAllStringSubmatch(title, MaxDepth) {
		size, _ := strconv.Atoi(match[1])
		arrays, values = append(arrays, Level{Size: size}), min(values*min(size, MaxRecord), MaxRecord)
	}
	switch {
	case b.Width == 1 && len(arrays) < 2:
	case values == b.Width:
		b.Levels = append(b.Levels, arrays...)
	case b.Width > 1:
		b.Levels = append(b.Levels, Level{Size: b.Width})
	}
}

func (d *describer) describeLeaves(whole Branch, leaves []*leafRecord) (branches []*Branch) {
	stride, regular := 0, true
	for _, leaf := range leaves {
		b := whole
		b.Name, b.Class, b.Width, b.Skip = d.names[leaf], leaf.class, max(leaf.length, 1), stride
		b.Type, b.Packing = leafType(leaf)
		if b.Type == Text {
			b.Layout, b.Width = Delimited, 1
		} else if counter := d.counterOf(leaf); counter != "" {
			b.Layout, b.Counter = Counted, counter
		}
		b.noteLevels(leaf.title)
		stride += b.Width * b.Packing.size(b.Type)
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

var counterPattern = regexp.MustCompile(`^[^\[/]*\[([A-Za-z_]\w*)\]`)

// counterOf goes by a leaf's title where its writer has left no usable link to the counter.
func (d *describer) counterOf(leaf *leafRecord) string {
	if leaf.counter != nil && d.names[leaf.counter] != "" {
		return d.names[leaf.counter]
	}
	if match := counterPattern.FindStringSubmatch(leaf.title); match != nil && (d.uses[match[1]] > 0 || leaf.counter != nil) {
		return match[1]
	}
	return ""
}

// itemType is the type of the numbers in a vector, if typeName is one of numbers.
func itemType(typeName string) Type {
	if name, args := template(typeName); (name == "vector" || name == "ROOT::VecOps::RVec") && len(args) > 0 {
		return typeNamed(args[0])
	}
	return Unsupported
}

func (d *describer) describeElement(b Branch, r *branchRecord) []*Branch {
	const vectorHeader = 10 // byte count, version and length
	b.Class = r.owner
	member, title := &memberRecord{}, ""
	if class := d.classes[r.owner]; class != nil && r.member >= 0 && r.member < len(class.members) && class.members[r.member] != nil {
		member = class.members[r.member]
		b.Class = member.typeName
	} else if name, args := template(r.owner); name == "pair" && len(args) == 2 && (r.member == 0 || r.member == 1) {
		member = &memberRecord{name: r.name, typeName: args[r.member]} // files often lack the description of a pair
		b.Class = member.typeName
	}
	basic := Unsupported
	if r.member >= 0 && len(r.leaves) == 1 {
		basic, b.Packing = numberType(r.streamerType, member.comment)
		b.Width, title = max(r.leaves[0].length, 1), r.leaves[0].title
	}
	inCollection := r.role == roleClonesMember || r.role == roleMember
	switch {
	case r.role == roleClones || r.role == roleCollection:
		b.Type, b.Width, b.Stride = Int32, 1, 4
		return []*Branch{&b}
	case r.role > roleValue && !inCollection || len(r.children) > 0:
	case basic != Unsupported && r.streamerType < codeCounted && inCollection:
		if r.counter != nil {
			b.Type, b.Layout, b.Counter = basic, Counted, d.names[r.counter]
		}
	case basic != Unsupported && r.streamerType < codeCounted:
		b.Type, b.Stride = basic, b.Width*b.Packing.size(basic)
	case basic != Unsupported && inCollection:
	case basic != Unsupported:
		b.Type, b.Layout, b.Width, b.Skip = basic, Delimited, 1, 1
	case !inCollection && (r.member < 0 && b.Class == "string" || b.Class == "TString" && member.dimensions == nil):
		b.Type, b.Layout = Text, Delimited
	case !inCollection && itemType(b.Class) != Unsupported && member.dimensions == nil:
		b.Type, b.Layout, b.Skip = itemType(b.Class), Delimited, vectorHeader
	case r.member < 0 || member.name != "":
		return b.streamed(d.formOf(r, member, inCollection))
	}
	b.noteLevels(title)
	return []*Branch{&b}
}

// formOf returns the form of an entry that holds a whole object, a member, or that member of each item of a collection.
func (d *describer) formOf(r *branchRecord, member *memberRecord, inCollection bool) *Form {
	maker := formMaker{classes: d.classes}
	if r.member < 0 {
		form := maker.item(r.owner, true)
		if form.Kind == formObject && r.role == roleValue { // only a class that streams itself gets a header here
			return form.Items[0]
		}
		return form
	}
	switch form := maker.member(member); {
	case !inCollection:
		return form
	case form.Kind == formContainer:
		return around(formContainer, around(formRest, form.Items[0]))
	default:
		return around(formRest, form)
	}
}

// streamed lists the branches within a form. If they have names of their own, the whole comes first, and cannot be read.
func (b Branch) streamed(form *Form) []*Branch {
	part := b
	part.Layout, part.Form, part.Width = Streamed, form, 1
	parts := form.branches(part)
	if len(parts) == 1 && parts[0].Name == b.Name && parts[0].Type != Unsupported {
		return parts
	}
	return append([]*Branch{&b}, slices.DeleteFunc(parts, func(part *Branch) bool { return part.Name == b.Name })...)
}
