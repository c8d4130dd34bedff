// Package ntuple parses the metadata of an RNTuple and decodes its pages, after version 1.0 of ROOT's
// "RNTuple Binary Format Specification". It knows nothing of the file around them.
//
// Fields form a tree. Their values lie in columns, and a column's elements in pages. A cluster holds
// the pages of all columns for a range of entries.
package ntuple

import (
	"encoding/binary"
	"errors"
	"fmt"
	"math"

	"github.com/zeebo/xxh3"
)

// ErrUnknown marks a part of the format that is newer, or older, than this package.
var ErrUnknown = errors.New("this release cannot read")

// A Role is what a field does with those below it.
type Role int

// The roles.
const (
	Plain Role = iota
	Collection
	Record
	Variant
)

// A Field is a node of the schema.
type Field struct {
	Name, Type, Description string
	Role                    Role
	IsArray                 bool
	Repetition              int64 // of an array
	Children                []int
	// Columns has, for each of the field's columns, its representations. A cluster uses one of them.
	Columns [][]int
}

// A Column describes a sequence of elements.
type Column struct {
	Encoding
	Deferred       bool // it was added late, and earlier elements are zeros
	representation int
}

// A Page is a run of a column's elements.
type Page struct {
	Offset      int64
	Length      int // without the checksum that may follow
	Elements    int
	HasChecksum bool
}

// A Cluster has the pages of each column that existed when it was written.
type Cluster struct {
	First, Entries int64
	Pages          [][]Page
	Suppressed     []bool
}

// A Descriptor is all metadata of an RNTuple.
type Descriptor struct {
	Description string
	Entries     int64
	Fields      []Field
	Top         []int // the fields without a parent
	Columns     []Column
	Clusters    []Cluster
}

// A Link locates an envelope.
type Link struct {
	Offset              int64
	Length, PlainLength int
}

// The types of envelope.
const (
	header = 1 + iota
	footer
	pageList
)

// Read parses the metadata behind an anchor. fetch returns the expanded bytes of an envelope.
func Read(anchor []byte, fetch func(Link) ([]byte, error)) (*Descriptor, error) {
	headerLink, footerLink, err := readAnchor(anchor)
	if err != nil {
		return nil, err
	}
	d := &Descriptor{}
	in, headerSum := open(fetch, headerLink, header)
	in.features()
	in.text() // name
	d.Description = in.text()
	in.text() // writer
	d.readSchema(in)
	if *in.err != nil {
		return nil, *in.err
	}
	in, _ = open(fetch, footerLink, footer)
	in.features()
	in.require(in.u64() == headerSum, "the footer belongs to another header")
	d.readSchema(in.record())
	for group := range in.records() {
		group.take(8 + 8 + 4) // its entries and clusters, which the page list repeats
		link := Link{PlainLength: int(group.u64())}
		link.Offset, link.Length = group.locator()
		if *in.err != nil {
			break
		}
		pages, _ := open(fetch, link, pageList)
		pages.require(pages.u64() == headerSum, "a page list belongs to another header")
		d.readClusters(pages)
		if *pages.err != nil {
			return nil, *pages.err
		}
	}
	return d, *in.err
}

func readAnchor(anchor []byte) (headerLink, footerLink Link, err error) {
	const classHeader, fields, checksum = 6, 64, 8
	big := binary.BigEndian
	if len(anchor) < classHeader+fields+checksum {
		return Link{}, Link{}, errors.New("the anchor is too short")
	}
	body, sum := anchor[classHeader:len(anchor)-checksum], anchor[len(anchor)-checksum:]
	if epoch := big.Uint16(body); epoch != 1 {
		return Link{}, Link{}, fmt.Errorf("%w an RNTuple of epoch %d, only of epoch 1 (ROOT 6.34 and later)", ErrUnknown, epoch)
	}
	if xxh3.Hash(body) != big.Uint64(sum) {
		return Link{}, Link{}, errors.New("the anchor fails its checksum")
	}
	link := func(b []byte) Link {
		return Link{int64(big.Uint64(b)), int(big.Uint64(b[8:])), int(big.Uint64(b[16:]))}
	}
	return link(body[8:]), link(body[32:]), nil
}

// open returns the payload of an envelope, and its checksum.
func open(fetch func(Link) ([]byte, error), link Link, kind uint64) (*frame, uint64) {
	data, err := fetch(link)
	in := &frame{data: data, err: &err}
	name := [...]string{header: "the header", footer: "the footer", pageList: "a page list"}[kind]
	if !in.require(len(data) >= 16 && in.u64() == kind|uint64(len(data))<<16, name+" is not where it should be") {
		return in, 0
	}
	sum := little.Uint64(data[len(data)-8:])
	in.data = data[8 : len(data)-8]
	in.require(xxh3.Hash(data[:len(data)-8]) == sum, name+" fails its checksum")
	return in, sum
}

func (d *Descriptor) readSchema(in *frame) {
	if len(in.data) == 0 { // a footer without an extension
		return
	}
	known := len(d.Fields)
	var parents []int
	for f := range in.records() {
		parents = append(parents, d.readField(f))
	}
	for i, parent := range parents {
		switch id := known + i; {
		case parent == id:
			d.Top = append(d.Top, id)
		case in.require(parent < len(d.Fields), "a field has no parent"):
			d.Fields[parent].Children = append(d.Fields[parent].Children, id)
		}
	}
	taken := map[[2]int]int{} // columns so far, by field and representation
	attach := func(column, field int) {
		if !in.require(column < len(d.Columns) && field < len(d.Fields), "a column has no field") {
			return
		}
		f, key := &d.Fields[field], [2]int{field, d.Columns[column].representation}
		if taken[key] == len(f.Columns) {
			f.Columns = append(f.Columns, nil)
		}
		f.Columns[taken[key]] = append(f.Columns[taken[key]], column)
		taken[key]++
	}
	for c := range in.records() {
		field := d.readColumn(c)
		attach(len(d.Columns)-1, field)
	}
	for alias := range in.records() {
		attach(alias.u32(), alias.u32())
	}
}

func (d *Descriptor) readField(in *frame) (parent int) {
	const repetitive = 1
	in.take(8) // versions
	parent = in.u32()
	f := Field{Role: Role(in.u16())}
	f.IsArray = in.u16()&repetitive != 0
	f.Name, f.Type = in.text(), in.text()
	in.text() // alias of the type
	f.Description = in.text()
	if f.IsArray {
		f.Repetition = int64(in.u64())
	}
	d.Fields = append(d.Fields, f)
	return parent
}

func (d *Descriptor) readColumn(in *frame) (field int) {
	const deferred, hasRange = 1, 2
	c := Column{Encoding: Encoding{Code: in.u16(), Bits: in.u16()}}
	field = in.u32()
	flags := in.u16()
	c.representation = in.u16()
	if flags&deferred != 0 {
		c.Deferred = int64(in.u64()) > 0 // a negative start is that of a late representation, which has no zeros
	}
	if flags&hasRange != 0 {
		c.Min, c.Max = math.Float64frombits(in.u64()), math.Float64frombits(in.u64())
	}
	d.Columns = append(d.Columns, c)
	return field
}

func (d *Descriptor) readClusters(in *frame) {
	const sharded, maxEntries = 1 << 56, 1 << 48
	summaries := in.records()
	locations, _ := in.list()
	for summary := range summaries {
		first, entries := summary.u64(), summary.u64()
		if entries&sharded != 0 {
			in.fail(fmt.Errorf("%w an RNTuple with sharded clusters", ErrUnknown))
		}
		c := Cluster{First: int64(first), Entries: int64(entries % sharded)}
		d.Entries += c.Entries
		in.require(c.First == d.Entries-c.Entries && d.Entries <= maxEntries, "the clusters do not follow each other")
		columns, n := locations.list()
		for ; n > 0 && *in.err == nil; n-- {
			pages, isSuppressed := columns.pages()
			c.Pages, c.Suppressed = append(c.Pages, pages), append(c.Suppressed, isSuppressed)
		}
		d.Clusters = append(d.Clusters, c)
	}
}

func (f *frame) pages() (pages []Page, isSuppressed bool) {
	in, n := f.list()
	for ; n > 0 && *in.err == nil; n-- {
		elements := int(int32(in.u32()))
		p := Page{Elements: max(elements, -elements), HasChecksum: elements < 0}
		p.Offset, p.Length = in.locator()
		pages = append(pages, p)
	}
	return pages, int64(in.u64()) < 0
}

// Verify reports whether a page's stored bytes match the checksum that ends them.
func Verify(stored []byte) bool {
	end := len(stored) - ChecksumBytes
	return end >= 0 && xxh3.Hash(stored[:end]) == little.Uint64(stored[end:])
}

// ChecksumBytes is the size of a page's checksum.
const ChecksumBytes = 8
