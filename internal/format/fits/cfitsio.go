package fits

/*
#cgo pkg-config: cfitsio
#include <stdlib.h>
#include <fitsio.h>

static int open_disk_file(fitsfile **file, const char *path) {
	int status = 0;
	return fits_open_diskfile(file, path, READONLY, &status);
}
*/
import "C"

import (
	"errors"
	"io"
	"math"
	"sync"
	"unsafe"
)

// library serialises CFITSIO: its HCOMPRESS decoder keeps global state, and a build need not be reentrant.
var library sync.Mutex

type handle struct{ file *C.fitsfile }

func statusError(status C.int) error {
	switch status {
	case 0:
		return nil
	case C.END_OF_FILE:
		return io.EOF
	}
	var text [C.FLEN_STATUS]C.char
	C.ffgerr(status, &text[0])
	C.ffcmsg()
	return errors.New(C.GoString(&text[0]))
}

// openHandle opens path as it is spelled, without CFITSIO's extended file name syntax.
func openHandle(path string) (handle, error) {
	library.Lock()
	defer library.Unlock()
	name := C.CString(path)
	defer C.free(unsafe.Pointer(name))
	var h handle
	err := statusError(C.open_disk_file(&h.file, name))
	return h, err
}

func (h handle) close() {
	library.Lock()
	defer library.Unlock()
	var status C.int
	C.ffclos(h.file, &status)
}

// unit describes one HDU; a compressed image appears as the image that it holds.
type unit struct {
	header     Header
	bitpix     int
	axes       []int // empty unless it is an image
	compressed bool
	dataStart  int64
	dataEnd    int64 // padding included
}

// describe returns io.EOF past the last HDU.
func (h handle) describe(index int) (unit, error) {
	library.Lock()
	defer library.Unlock()
	var status, kind, cards C.int
	var headStart, dataStart, dataEnd C.LONGLONG
	C.ffmahd(h.file, C.int(index+1), &kind, &status)
	C.ffghadll(h.file, &headStart, &dataStart, &dataEnd, &status)
	u := unit{dataStart: int64(dataStart), dataEnd: int64(dataEnd)}
	if status != 0 || kind != C.IMAGE_HDU {
		return u, statusError(status)
	}

	var bitpix, dimensions C.int
	var axes [9]C.LONGLONG
	var text *C.char
	C.ffgiprll(h.file, C.int(len(axes)), &bitpix, &dimensions, &axes[0], &status)
	u.compressed = C.fits_is_compressed_image(h.file, &status) != 0
	C.ffhdr2str(h.file, 1, nil, 0, &text, &cards, &status)
	if status != 0 {
		return u, statusError(status)
	}
	defer C.free(unsafe.Pointer(text))
	u.header, u.bitpix = ParseHeader(C.GoString(text)), int(bitpix)
	for _, n := range axes[:min(int(dimensions), len(axes))] {
		u.axes = append(u.axes, int(n))
	}
	return u, nil
}

// A section is a box of an HDU's pixels. Its ends count from 1, and are included.
type section struct {
	hdu               int
	first, last, step []C.long
}

// rowsOf is count pixels from the given one on, which must be whole rows of one plane.
func rowsOf(hdu int, axes []int, first int64, count int) section {
	s := section{hdu: hdu}
	last := first + int64(count) - 1
	for _, length := range axes {
		n := int64(length)
		s.first, s.last, s.step = append(s.first, C.long(first%n+1)), append(s.last, C.long(last%n+1)), append(s.step, 1)
		first, last = first/n, last/n
	}
	return s
}

// read decodes a section, scaled, with NaN for blanks. CFITSIO refuses runs of compressed pixels in over three axes, but not sections.
func (h handle) read(s section, pixels []float32) error {
	blank := C.float(math.NaN())
	return h.readAs(C.TFLOAT, s, unsafe.Pointer(&blank), unsafe.Pointer(&pixels[0]))
}

// readIntegers is read for bit fields, whose low bits a float would lose.
func (h handle) readIntegers(s section, words []int64) error {
	values := make([]float64, len(words)) // CFITSIO does not decompress to 64-bit integers
	err := h.readAs(C.TDOUBLE, s, nil, unsafe.Pointer(&values[0]))
	for i, value := range values {
		words[i] = int64(value)
	}
	return err
}

func (h handle) readAs(kind C.int, s section, blank, values unsafe.Pointer) error {
	library.Lock()
	defer library.Unlock()
	var status, anyBlank C.int
	C.ffmahd(h.file, C.int(s.hdu+1), nil, &status)
	C.ffgsv(h.file, kind, &s.first[0], &s.last[0], &s.step[0], blank, values, &anyBlank, &status)
	return statusError(status)
}
