// Package libdeflate binds the library of that name, which is several times as fast as a streaming
// codec on data that fit in memory.
package libdeflate

/*
#cgo pkg-config: libdeflate
#include <libdeflate.h>

static int unpack(int gzip, const void *in, size_t in_size, void *out, size_t out_size) {
	struct libdeflate_decompressor *d = libdeflate_alloc_decompressor();
	size_t used = 0;
	int ok = d && (gzip
		? libdeflate_gzip_decompress_ex(d, in, in_size, out, out_size, &used, NULL) == LIBDEFLATE_SUCCESS && used == in_size
		: libdeflate_zlib_decompress(d, in, in_size, out, out_size, NULL) == LIBDEFLATE_SUCCESS);
	libdeflate_free_decompressor(d);
	return ok;
}

static size_t zlib(const void *in, size_t in_size, void *out, size_t out_size) {
	struct libdeflate_compressor *c = libdeflate_alloc_compressor(1);
	size_t size = c ? libdeflate_zlib_compress(c, in, in_size, out, out_size) : 0;
	libdeflate_free_compressor(c);
	return size;
}
*/
import "C"

import "unsafe"

func start(data []byte) unsafe.Pointer { return unsafe.Pointer(unsafe.SliceData(data)) }

// Unzlib reports whether the zlib stream in fills out exactly.
func Unzlib(out, in []byte) bool {
	return C.unpack(0, start(in), C.size_t(len(in)), start(out), C.size_t(len(out))) != 0
}

// Gunzip reports whether in is one gzip member that fills out exactly.
func Gunzip(out, in []byte) bool {
	return C.unpack(1, start(in), C.size_t(len(in)), start(out), C.size_t(len(out))) != 0
}

// Zlib compresses in to the start of out, and returns that part. It is empty if out is too short.
func Zlib(out, in []byte) []byte {
	return out[:C.zlib(start(in), C.size_t(len(in)), start(out), C.size_t(len(out)))]
}

// Adler32 is the checksum of zlib.
func Adler32(data []byte) uint32 {
	return uint32(C.libdeflate_adler32(1, start(data), C.size_t(len(data))))
}
