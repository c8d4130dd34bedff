package hdfeos

// #include <hdf.h>
// #include "binding.h"
import "C"

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/terasweep/terasweep/internal/files"
	"github.com/terasweep/terasweep/internal/format/array"
	"github.com/terasweep/terasweep/internal/format/clib"
)

// Write makes a file of compressed data sets and structural metadata, for synthetic
// granules. It leaves out the Vgroups that the HDF-EOS library itself would look for.
func Write(path string, structure Structure, attributes array.Attributes, sets []array.Data) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return err
	}
	temp := files.TempName(path)
	defer os.Remove(temp)
	attributes = append(slices.Clone(attributes), array.Text("StructMetadata.0", structure.String()))
	err := library.Do(func() error {
		id := C.dl_SDstart(cString(temp), C.DFACC_CREATE)
		ok := id != failed && writeAttributes(id, attributes)
		for i := range sets {
			ok = ok && writeSet(id, &sets[i])
		}
		if C.dl_SDend(id) == failed || !ok {
			return errors.New("the HDF4 library cannot write it")
		}
		return nil
	})
	if err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	return os.Rename(temp, path)
}

func writeSet(id C.int, v *array.Data) bool {
	const level = 4 // as in the MODIS products
	set := C.dl_SDcreate(id, cString(v.Name), types[v.Kind], C.int(len(v.Dims)), ints(v.Shape()))
	ok := set != failed
	for i, d := range v.Dims {
		ok = ok && C.dl_SDsetdimname(C.dl_SDgetdimid(set, C.int(i)), cString(d.Name)) != failed
	}
	ok = ok && writeAttributes(set, v.Attributes) && C.deflate_set(set, level) != failed &&
		C.dl_SDwritedata(set, ints(make([]int, len(v.Dims))), nil, ints(v.Shape()), v.Values.Pointer()) != failed
	return C.dl_SDendaccess(set) != failed && ok
}

func writeAttributes(id C.int, attributes array.Attributes) bool {
	for _, a := range attributes {
		kind, n, values := types[a.Values.Kind], a.Values.Len(), a.Values.Pointer()
		if a.Values.Kind == 0 {
			kind, n, values = C.DFNT_CHAR8, len(a.Text), clib.String(a.Text)
		}
		if C.dl_SDsetattr(id, cString(a.Name), kind, C.int(n), values) == failed {
			return false
		}
	}
	return true
}
