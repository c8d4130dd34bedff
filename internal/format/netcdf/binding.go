// Package netcdf reads and writes netCDF files through the C library, which it
// loads on first use. Errors give the cause, and leave it to the caller to name the file.
package netcdf

/*
#cgo CFLAGS: -Werror=incompatible-pointer-types
#include "binding.h"
*/
import "C"

import (
	"bytes"
	"errors"
	"path/filepath"
	"syscall"
	"unsafe"

	"github.com/terasweep/terasweep/internal/format/array"
	"github.com/terasweep/terasweep/internal/format/clib"
)

var library = clib.Library{
	Name:     "netCDF",
	Packages: "libnetcdf-dev (Debian) or libnetcdf (conda-forge)",
	Files:    []string{"libnetcdf.so", "libnetcdf.so.22", "libnetcdf.so.19", "libnetcdf.so.18", "libnetcdf.so.15"},
	Bind:     func(handle unsafe.Pointer) string { return C.GoString(C.bind_netcdf(handle)) },
}

var types = [...]C.nc_type{
	array.Int8: C.NC_BYTE, array.Uint8: C.NC_UBYTE, array.Int16: C.NC_SHORT, array.Uint16: C.NC_USHORT,
	array.Int32: C.NC_INT, array.Uint32: C.NC_UINT, array.Int64: C.NC_INT64, array.Uint64: C.NC_UINT64,
	array.Float32: C.NC_FLOAT, array.Float64: C.NC_DOUBLE,
}

func kindOf(t C.nc_type) array.Kind {
	for kind, candidate := range types {
		if candidate == t {
			return array.Kind(kind)
		}
	}
	return 0
}

// DefaultFill is what the library leaves in the unwritten parts of a variable
// without _FillValue. For bytes, the conventions say to assume none.
func DefaultFill(kind array.Kind) (value float64, ok bool) {
	value = [...]float64{
		array.Int16: -32767, array.Uint16: 65535, array.Int32: -2147483647, array.Uint32: 4294967295,
		array.Float32: 0x1.ep122, array.Float64: 0x1.ep122,
	}[kind]
	return value, value != 0
}

// Recognize reports whether a file that starts with head is netCDF, or HDF5, which may be.
func Recognize(head []byte) bool {
	return bytes.HasPrefix(head, []byte("CDF")) || bytes.HasPrefix(head, []byte("\x89HDF"))
}

func check(status C.int) error {
	switch {
	case status == C.NC_NOERR:
		return nil
	case status > 0:
		return syscall.Errno(status)
	}
	return errors.New(C.GoString(C.dl_nc_strerror(status)))
}

func cString(s string) *C.char { return (*C.char)(clib.String(s)) }

// cPath is absolute, so that the library cannot take it for a URL.
func cPath(path string) *C.char {
	absolute, _ := filepath.Abs(path)
	return cString(absolute)
}

// sizes has a spare element, so that it has an address even for a scalar.
func sizes(values []int) *C.size_t {
	out := make([]C.size_t, len(values)+1)
	for i, v := range values {
		out[i] = C.size_t(v)
	}
	return &out[0]
}
