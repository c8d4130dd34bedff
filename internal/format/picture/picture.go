// Package picture decodes JPEG and PNG files row by row, and reads and writes
// the AVM tags that give a picture's place on the sky.
package picture

/*
#cgo pkg-config: libjpeg libpng
#include <stdlib.h>
#include "decoder.h"
*/
import "C"

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"unsafe"

	"github.com/terasweep/terasweep/internal/user/exit"
	"github.com/terasweep/terasweep/internal/user/inputs"
)

const (
	jpegMagic = "\xff\xd8\xff"
	pngMagic  = "\x89PNG\r\n\x1a\n"
)

// Recognize reports whether a file that starts with head, at least 8 bytes, is a JPEG or a PNG.
func Recognize(head []byte) bool {
	return bytes.HasPrefix(head, []byte(jpegMagic)) || bytes.HasPrefix(head, []byte(pngMagic))
}

// A Reader decodes one picture from the top row down. It holds a few rows in
// memory, except that progressive JPEG and interlaced PNG need the whole
// picture, up to 4 GiB. It is not safe for concurrent use.
type Reader struct {
	Width, Height int
	Channels      int // interleaved: 1 grey, 2 grey and alpha, 3 RGB, 4 RGB and alpha
	Depth         int // 8 or 16 bits; 16-bit samples are in the machine's byte order

	path    string
	isPNG   bool
	decoder *C.decoder
	next    int
}

// Open reads a picture's header; no pixel is decoded until ReadRows. Palettes,
// depths under 8 bits and CMYK are expanded.
func Open(path string) (*Reader, error) {
	f, err := os.Open(path)
	if err != nil {
		return nil, inputs.Unreadable(path, err)
	}
	defer f.Close()
	head := make([]byte, len(pngMagic))
	if _, err := io.ReadFull(f, head); err != nil || !Recognize(head) {
		return nil, exit.BadInputf("%s: not a JPEG or PNG picture; convert it to one", path)
	}
	info, err := f.Stat()
	if err != nil {
		return nil, inputs.Unreadable(path, err)
	}

	r := &Reader{path: path, isPNG: string(head) == pngMagic}
	name := C.CString(path)
	defer C.free(unsafe.Pointer(name))
	if r.decoder, err = C.decoder_open(name, C.bool(r.isPNG)); r.decoder == nil {
		return nil, inputs.Unreadable(path, err)
	}
	d := r.decoder
	r.Width, r.Height, r.Channels, r.Depth = int(d.width), int(d.height), int(d.channels), int(d.depth)
	err = r.failure()
	// Deflate packs at most 1032 bytes of 1-bit pixels into a byte, and JPEG's Huffman codes far less.
	if err == nil && int64(r.Width)*int64(r.Height) > 8*1032*info.Size() {
		err = exit.BadInputf("%s: the header claims %d x %d pixels, more than %d bytes can hold; fetch the file again", path, r.Width, r.Height, info.Size())
	}
	if err != nil {
		r.Close()
		return nil, err
	}
	return r, nil
}

// RowBytes is the size of one decoded row.
func (r *Reader) RowBytes() int { return r.Width * r.Channels * r.Depth / 8 }

// ReadRows decodes the next len(dst)/RowBytes rows into dst.
func (r *Reader) ReadRows(dst []byte) error {
	rows := len(dst) / r.RowBytes()
	if rows == 0 || len(dst)%r.RowBytes() != 0 || r.next+rows > r.Height {
		return fmt.Errorf("%s: cannot read %d bytes as whole rows from row %d of %d", r.path, len(dst), r.next, r.Height)
	}
	if r.decoder == nil {
		return os.ErrClosed
	}
	C.decoder_read(r.decoder, (*C.uchar)(&dst[0]), C.int(rows))
	r.next += rows
	return r.failure()
}

func (r *Reader) failure() error {
	cause := C.GoString(&r.decoder.error[0])
	switch {
	case cause == "":
		return nil
	case bool(r.decoder.too_large):
		return exit.BadInputf("%s: a progressive or interlaced picture of %d x %d pixels needs over 4 GiB; save it as a baseline JPEG or a plain PNG", r.path, r.Width, r.Height)
	}
	return exit.BadInputf("%s: cannot decode the picture (%s); fetch or save it again", r.path, cause)
}

// Close frees the decoder.
func (r *Reader) Close() {
	if r.decoder != nil {
		C.decoder_close(r.decoder)
		r.decoder = nil
	}
}

// ErrNoAVM says that a picture has no tags that place it on the sky.
var ErrNoAVM = errors.New("no AVM position tags")

// AVM returns the picture's position, scaled to its real size. The error
// wraps ErrNoAVM if the picture has none.
func (r *Reader) AVM() (AVM, error) {
	f, err := os.Open(r.path)
	if err != nil {
		return AVM{}, inputs.Unreadable(r.path, err)
	}
	defer f.Close()
	find := jpegXMP
	if r.isPNG {
		find = pngXMP
	}
	var a AVM
	packet, err := find(f)
	if err == nil {
		a, err = parseAVM(packet, r.Width, r.Height)
	}
	if err != nil {
		return AVM{}, exit.BadInputf("%s: %w", r.path, err)
	}
	return a, nil
}
