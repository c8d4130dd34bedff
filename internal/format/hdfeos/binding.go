// Package hdfeos reads HDF-EOS2 swaths and grids: the data sets through the HDF4
// library, which it loads on first use, and their structure from the metadata text.
// Errors give the cause, and leave it to the caller to name the file.
package hdfeos

/*
#cgo CFLAGS: -I/usr/include/hdf -Werror=incompatible-pointer-types
#include <hdf.h>
#include "binding.h"
*/
import "C"

import (
	"bytes"
	"unsafe"

	"github.com/terasweep/terasweep/internal/format/array"
	"github.com/terasweep/terasweep/internal/format/clib"
)

var library = clib.Library{
	Name:     "HDF4",
	Packages: "libhdf4-0-alt (Debian) or hdf4 (conda-forge)",
	Files:    []string{"libmfhdfalt.so.0", "libmfhdf.so", "libmfhdf.so.0", "libmfhdf.so.4", "libmfhdf.so.10"},
	Needs:    []string{"libdfalt.so.0", "libdf.so.0"},
	Bind:     func(handle unsafe.Pointer) string { return C.GoString(C.bind_hdf(handle)) },
}

const failed = C.FAIL

var types = [...]C.int{
	array.Int8: C.DFNT_INT8, array.Uint8: C.DFNT_UINT8, array.Int16: C.DFNT_INT16, array.Uint16: C.DFNT_UINT16,
	array.Int32: C.DFNT_INT32, array.Uint32: C.DFNT_UINT32, array.Float32: C.DFNT_FLOAT32, array.Float64: C.DFNT_FLOAT64,
}

func kindOf(t C.int) array.Kind {
	if t &^= C.DFNT_LITEND; t == C.DFNT_UCHAR8 {
		return array.Uint8
	}
	for kind, candidate := range types {
		if candidate == t {
			return array.Kind(kind)
		}
	}
	return 0
}

// Recognize reports whether a file that starts with head is HDF4.
func Recognize(head []byte) bool { return bytes.HasPrefix(head, []byte("\x0e\x03\x13\x01")) }

func cString(s string) *C.char { return (*C.char)(clib.String(s)) }

func ints(values []int) *C.int {
	out := make([]C.int, len(values)+1)
	for i, v := range values {
		out[i] = C.int(v)
	}
	return &out[0]
}
