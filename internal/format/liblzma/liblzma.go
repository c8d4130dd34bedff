// Package liblzma binds the library of that name, which is many times as fast as Go's decoders.
package liblzma

/*
#cgo pkg-config: liblzma
#include <lzma.h>

static int unxz(const void *in, size_t in_size, void *out, size_t out_size) {
	uint64_t memory_limit = 128 << 20;
	size_t read = 0, written = 0;
	return lzma_stream_buffer_decode(&memory_limit, 0, NULL, in, &read, in_size, out, &written, out_size) == LZMA_OK &&
		written == out_size;
}
*/
import "C"

import "unsafe"

// Unxz reports whether the xz stream in fills out exactly.
func Unxz(out, in []byte) bool {
	return C.unxz(unsafe.Pointer(unsafe.SliceData(in)), C.size_t(len(in)), unsafe.Pointer(unsafe.SliceData(out)), C.size_t(len(out))) != 0
}
