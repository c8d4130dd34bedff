package netcdf

// #include "binding.h"
import "C"

import (
	"cmp"
	"fmt"
	"os"
	"slices"
	"strings"
	"unsafe"

	"github.com/terasweep/terasweep/internal/format/array"
)

// A File is open for reading. A variable in a group is named "group/name".
type File struct {
	unlimited []C.int // dimensions, of the groups read so far
	array.Header
	id     C.int
	places map[*array.Variable]place
}

type place struct {
	group, variable C.int
	kind            C.nc_type
}

type nameBuffer [C.NC_MAX_NAME + 1]C.char

func (b *nameBuffer) String() string { return C.GoString(&b[0]) }

// Open reads a file's header.
func Open(path string) (*File, error) {
	f := &File{places: map[*array.Variable]place{}}
	err := library.Do(func() (err error) {
		var id C.int
		if err := check(C.dl_nc_open(cPath(path), C.NC_NOWRITE, &id)); err != nil {
			return fmt.Errorf("the netCDF library cannot open it (%w); it may be truncated, so fetch it again", err)
		}
		f.id = id
		f.Attributes, err = readAttributes(id, C.NC_GLOBAL)
		if err = cmp.Or(err, f.readGroup(id, ""), f.checkLength(path)); err != nil {
			C.dl_nc_close(id)
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	return f, nil
}

func (f *File) readGroup(group C.int, prefix string) error {
	const deepest = 16
	var variables, groups C.int
	if err := cmp.Or(check(C.dl_nc_inq_nvars(group, &variables)), check(C.dl_nc_inq_grps(group, &groups, nil))); err != nil {
		return err
	}
	var count C.int
	var unlimited [C.NC_MAX_DIMS]C.int
	if check(C.dl_nc_inq_unlimdims(group, &count, nil)) == nil && int(count) <= len(unlimited) {
		C.dl_nc_inq_unlimdims(group, &count, &unlimited[0])
		f.unlimited = append(f.unlimited, unlimited[:count]...)
	}
	for i := range variables {
		if err := f.readVariable(place{group: group, variable: i}, prefix); err != nil {
			return err
		}
	}
	if groups == 0 || strings.Count(prefix, "/") >= deepest {
		return nil
	}
	children := make([]C.int, groups)
	err := check(C.dl_nc_inq_grps(group, nil, &children[0]))
	for _, child := range children {
		var name nameBuffer
		if err = cmp.Or(err, check(C.dl_nc_inq_grpname(child, &name[0]))); err == nil {
			err = f.readGroup(child, prefix+name.String()+"/")
		}
	}
	return err
}

func (f *File) readVariable(at place, prefix string) (err error) {
	var (
		name nameBuffer
		kind C.nc_type
		rank C.int
		dims [C.NC_MAX_VAR_DIMS]C.int
	)
	if err := check(C.dl_nc_inq_var(at.group, at.variable, &name[0], &kind, &rank, &dims[0], nil)); err != nil {
		return err
	}
	at.kind = kind
	v := &array.Variable{Name: prefix + name.String(), Kind: kindOf(kind)}
	for _, dim := range dims[:rank] {
		var size C.size_t
		if err := check(C.dl_nc_inq_dim(at.group, dim, &name[0], &size)); err != nil {
			return err
		}
		v.Dims = append(v.Dims, array.Dim{Name: name.String(), Size: int(size), Unlimited: slices.Contains(f.unlimited, dim)})
	}
	v.Attributes, err = readAttributes(at.group, at.variable)
	f.Variables, f.places[v] = append(f.Variables, v), at
	return err
}

func readAttributes(group, variable C.int) (list array.Attributes, err error) {
	var count C.int
	err = check(C.dl_nc_inq_varnatts(group, variable, &count))
	for i := C.int(0); i < count && err == nil; i++ {
		var name nameBuffer
		if err = check(C.dl_nc_inq_attname(group, variable, i, &name[0])); err == nil {
			var a array.Attribute
			a, err = readAttribute(group, variable, name.String())
			list = append(list, a)
		}
	}
	return list, err
}

func readAttribute(group, variable C.int, name string) (a array.Attribute, err error) {
	var kind C.nc_type
	var n C.size_t
	a.Name = name
	if err := check(C.dl_nc_inq_att(group, variable, cString(name), &kind, &n)); err != nil || n == 0 {
		return a, err
	}
	get := func(out unsafe.Pointer) error { return check(C.dl_nc_get_att(group, variable, cString(name), out)) }
	switch {
	case n > array.MaxAttributeBytes:
		err = fmt.Errorf("the attribute %s is over the limit of %d MiB", name, array.MaxAttributeBytes>>20)
	case kind == C.NC_CHAR:
		text := make([]byte, n)
		err = get(unsafe.Pointer(&text[0]))
		a.Text = string(text)
	case kind == C.NC_STRING:
		texts := make([]*C.char, n)
		if err = get(unsafe.Pointer(&texts[0])); err == nil {
			a.Text = strings.Join(takeStrings(texts), "\n")
		}
	case kindOf(kind) != 0:
		a.Values = array.New(kindOf(kind), int(n))
		err = get(a.Values.Pointer())
	}
	return a, err
}

// checkLength catches a truncated classic file, whose missing end the library reads as zeros.
// It counts the least that the header and data can take.
func (f *File) checkLength(path string) error {
	var format C.int
	C.dl_nc_inq_format(f.id, &format)
	info, err := os.Stat(path)
	if err != nil || format == C.NC_FORMAT_NETCDF4 || format == C.NC_FORMAT_NETCDF4_CLASSIC {
		return err
	}
	attributeBytes := func(list array.Attributes) (n int) {
		for _, a := range list {
			n += 12 + padded(len(a.Name)) + padded(len(a.Text)+len(a.Values.Bytes))
		}
		return n
	}
	least := float64(32 + attributeBytes(f.Attributes))
	for _, v := range f.Variables {
		bytes := float64(v.Kind.Size())
		for _, d := range v.Dims {
			bytes *= float64(d.Size)
		}
		least += bytes + float64(28+padded(len(v.Name))+4*len(v.Dims)+attributeBytes(v.Attributes))
	}
	if float64(info.Size()) < least {
		return fmt.Errorf("truncated: it has %d bytes, and its header describes at least %.0f; fetch it again", info.Size(), least)
	}
	return nil
}

// Read returns the stored values of a block of one of the file's variables.
func (f *File) Read(v *array.Variable, start, count []int) (array.Array, error) {
	values, err := v.Allocate(count)
	if err != nil || values.Len() == 0 {
		return values, err
	}
	return values, f.ReadInto(values, v, start, count)
}

// Chunk is the shape of the pieces in which a variable is stored, or nil. Reading any part of one may cost as much as all of it.
func (f *File) Chunk(v *array.Variable) (shape []int) {
	at, own := f.places[v]
	_ = library.Do(func() error { // the library has been loaded
		var storage C.int
		sides := make([]C.size_t, len(v.Dims)+1)
		if own && check(C.dl_nc_inq_var_chunking(at.group, at.variable, &storage, &sides[0])) == nil && storage == C.NC_CHUNKED {
			for _, side := range sides[:len(v.Dims)] {
				shape = append(shape, int(side))
			}
		}
		return nil
	})
	return shape
}

// DropChunks frees the unpacked chunks that the library keeps of a variable, up to 64 MiB for each until the file is closed.
func (f *File) DropChunks(v *array.Variable) {
	at, own := f.places[v]
	_ = library.Do(func() error { // the library has been loaded
		var bytes, slots C.size_t
		var preemption C.float
		if own && check(C.dl_nc_get_var_chunk_cache(at.group, at.variable, &bytes, &slots, &preemption)) == nil {
			C.dl_nc_set_var_chunk_cache(at.group, at.variable, bytes, slots, preemption) // this opens the variable anew
		}
		return nil
	})
}

// ReadInto is Read into the start of an array of the variable's kind, which must have room.
func (f *File) ReadInto(values array.Array, v *array.Variable, start, count []int) error {
	return f.get(v, start, count, values.Pointer())
}

func (f *File) get(v *array.Variable, start, count []int, out unsafe.Pointer) error {
	return library.Do(func() error {
		at := f.places[v]
		if err := check(C.dl_nc_get_vara(at.group, at.variable, sizes(start), sizes(count), out)); err != nil {
			return fmt.Errorf("cannot read %s (%w); the file is damaged, so fetch it again", v.Name, err)
		}
		return nil
	})
}

// Close releases the file.
func (f *File) Close() error {
	return library.Do(func() error { return check(C.dl_nc_close(f.id)) })
}
