// Package libzstd binds the library of that name, which expands an RNTuple's pages much faster than Go's decoder.
package libzstd

/*
#cgo pkg-config: libzstd
#include <zstd.h>

static int unpack(const void *in, size_t in_size, void *out, size_t out_size) {
	static __thread ZSTD_DCtx *context; // kept, as making one costs as much as a small basket
	if (!context) context = ZSTD_createDCtx();
	return context && ZSTD_decompressDCtx(context, out, out_size, in, in_size) == out_size;
}
*/
import "C"

import (
	"sync"
	"unsafe"
)

var frames = sync.Pool{New: func() any { return new([]byte) }}

// Unzstd reports whether the frames in fill out exactly.
func Unzstd(out, in []byte) bool {
	frame := frames.Get().(*[]byte)
	defer frames.Put(frame)
	var isChanged bool
	*frame, isChanged = withTreeApart((*frame)[:0], in)
	return isChanged && unpack(out, *frame) || unpack(out, in) // only the frame as written can count as damaged
}

func unpack(out, in []byte) bool {
	return C.unpack(unsafe.Pointer(unsafe.SliceData(in)), C.size_t(len(in)), unsafe.Pointer(unsafe.SliceData(out)), C.size_t(len(out))) != 0
}
