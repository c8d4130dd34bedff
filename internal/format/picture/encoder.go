package picture

// #include "encoder.h"
import "C"

import (
	"fmt"
	"image"
	"slices"
)

// AppendJPEG appends a baseline JPEG file to dst. The rows are grey or interleaved RGB, from the top,
// and quality is libjpeg's, from 1 to 100.
func AppendJPEG(dst []byte, size image.Point, rows []byte, quality int) ([]byte, error) {
	const headerRoom = 1 << 10
	e := C.encoding{width: C.int(size.X), height: C.int(size.Y), channels: C.int(len(rows) / (size.X * size.Y)), quality: C.int(quality)}
	for room := len(rows)/2 + headerRoom; ; room = 2 * int(e.room) {
		dst = slices.Grow(dst, room)
		free := dst[len(dst):cap(dst)]
		e.room = C.size_t(len(free))
		C.encode_jpeg(&e, (*C.uchar)(&rows[0]), (*C.uchar)(&free[0]))
		if cause := C.GoString(&e.error[0]); cause != "" {
			return dst, fmt.Errorf("cannot encode a JPEG of %d x %d pixels: %s", size.X, size.Y, cause)
		}
		if e.length > 0 {
			return dst[:len(dst)+int(e.length)], nil
		}
	}
}
