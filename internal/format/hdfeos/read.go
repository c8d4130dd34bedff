package hdfeos

// #include <hdf.h>
// #include "binding.h"
import "C"

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"unsafe"

	"github.com/terasweep/terasweep/internal/format/array"
)

// A File is open for reading.
type File struct {
	array.Header
	Structure
	path    string
	id      C.int
	indexes map[*array.Variable]C.int
}

var errDamaged = errors.New("the HDF4 library cannot read it; it is truncated or damaged, so fetch it again")

// A nameBuffer holds the longest name that the format's 16-bit lengths allow.
type nameBuffer [1 << 16]C.char

func (b *nameBuffer) String() string { return C.GoString(&b[0]) }

// Open reads a file's header. A plain HDF4 file has no swaths and no grids.
func Open(path string) (*File, error) {
	f := &File{path: path, indexes: map[*array.Variable]C.int{}}
	err := library.Do(func() error {
		if f.id = C.dl_SDstart(cString(path), C.DFACC_READ); f.id == failed {
			return errDamaged
		}
		err := f.readHeader()
		if err != nil {
			C.dl_SDend(f.id)
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	if f.Structure, err = ParseStructure(f.Metadata("StructMetadata")); err != nil {
		f.Close()
		return nil, fmt.Errorf("StructMetadata.0: %w", err)
	}
	return f, nil
}

// Metadata joins the parts NAME.0, NAME.1 and so on of a text such as "CoreMetadata".
func (f *File) Metadata(name string) string {
	var text strings.Builder
	for i := 0; ; i++ {
		part := f.Attributes.Find(fmt.Sprintf("%s.%d", name, i)).Text
		if part == "" {
			return text.String()
		}
		text.WriteString(strings.TrimRight(part, "\x00"))
	}
}

func (f *File) readHeader() (err error) {
	var sets, attributes C.int
	if C.dl_SDfileinfo(f.id, &sets, &attributes) == failed {
		return errDamaged
	}
	name := new(nameBuffer)
	f.Attributes, err = readAttributes(f.id, attributes, name)
	for i := C.int(0); i < sets && err == nil; i++ {
		set := C.dl_SDselect(f.id, i)
		var v *array.Variable
		v, err = readVariable(set, name)
		C.dl_SDendaccess(set)
		f.Variables, f.indexes[v] = append(f.Variables, v), i
	}
	return err
}

func readVariable(set C.int, name *nameBuffer) (v *array.Variable, err error) {
	var rank, kind, attributes, unused C.int
	var sizes [C.H4_MAX_VAR_DIMS]C.int
	if C.dl_SDgetinfo(set, &name[0], &rank, &sizes[0], &kind, &attributes) == failed || int(rank) > len(sizes) {
		return nil, errDamaged
	}
	v = &array.Variable{Name: name.String(), Kind: kindOf(kind)}
	for i := range rank {
		if C.dl_SDdiminfo(C.dl_SDgetdimid(set, i), &name[0], &unused, &unused, &unused) == failed {
			return nil, errDamaged
		}
		v.Dims = append(v.Dims, array.Dim{Name: name.String(), Size: int(sizes[i])})
	}
	v.Attributes, err = readAttributes(set, attributes, name)
	return v, err
}

func readAttributes(id, count C.int, name *nameBuffer) (list array.Attributes, err error) {
	for i := range count {
		var kind, n C.int
		if C.dl_SDattrinfo(id, i, &name[0], &kind, &n) == failed || n < 0 {
			return nil, errDamaged
		}
		if n > array.MaxAttributeBytes {
			return nil, fmt.Errorf("the attribute %s is over the limit of %d MiB", name, array.MaxAttributeBytes>>20)
		}
		if n == 0 || kind != C.DFNT_CHAR8 && kindOf(kind) == 0 {
			continue
		}
		a := array.Attribute{Name: name.String(), Values: array.New(kindOf(kind), int(n))}
		if C.dl_SDreadattr(id, i, a.Values.Pointer()) == failed {
			return nil, errDamaged
		}
		if kind == C.DFNT_CHAR8 {
			a.Text, a.Values = unsafe.String(&a.Values.Bytes[0], n), array.Array{}
		}
		list = append(list, a)
	}
	return list, nil
}

// Read returns the stored values of a block of one of the file's variables.
func (f *File) Read(v *array.Variable, start, count []int) (array.Array, error) {
	values, err := v.Allocate(count)
	if err != nil || values.Len() == 0 {
		return values, err
	}
	return values, library.Do(func() error {
		set := C.dl_SDselect(f.id, f.indexes[v])
		defer C.dl_SDendaccess(set)
		if len(count) == 2 && slices.Equal(count, v.Shape()) && f.inflate(set, count[0], count[1], values) {
			fromBigEndian(values)
			return nil
		}
		if C.dl_SDreaddata(set, ints(start), nil, ints(count), values.Pointer()) == failed {
			return fmt.Errorf("%s: %w", v.Name, errDamaged)
		}
		return nil
	})
}

// Close releases the file.
func (f *File) Close() error {
	return library.Do(func() error {
		if C.dl_SDend(f.id) == failed {
			return errDamaged
		}
		return nil
	})
}
