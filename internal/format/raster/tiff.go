package raster

// #cgo pkg-config: libtiff-4
// #include <stdlib.h>
// #include "tiff_glue.h"
import "C"

import (
	"errors"
	"fmt"
	"io"
	"runtime"
	"unsafe"
)

// maxTIFFBuffer bounds a row of tiles, or a whole picture that must be converted to RGB.
const maxTIFFBuffer = 2 << 30

type tiffFile struct {
	handle *C.TIFF
	info   C.struct_raster_info
}

func tiffError() error { return fmt.Errorf("TIFF: %s", C.GoString(C.raster_error())) }

// tiffWriteError adds the system's cause, such as a full disk, which libtiff's message leaves out.
func tiffWriteError(errno error) error {
	if errno == nil {
		return tiffError()
	}
	return fmt.Errorf("%w: %w", tiffError(), errno)
}

func withTIFF(path, mode string, use func(*C.TIFF) error) error {
	runtime.LockOSThread() // errors are kept by thread
	defer runtime.UnlockOSThread()
	cPath, cMode := C.CString(path), C.CString(mode)
	defer C.free(unsafe.Pointer(cPath))
	defer C.free(unsafe.Pointer(cMode))
	handle, errno := C.raster_open(cPath, cMode)
	if handle == nil && mode[0] == 'w' {
		return tiffWriteError(errno)
	} else if handle == nil {
		return tiffError()
	}
	defer C.TIFFClose(handle)
	return use(handle)
}

// unpackTIFF unpacks a file's first image.
func unpackTIFF(path, spool string) (l Layout, err error) {
	err = withTIFF(path, "rm", func(handle *C.TIFF) (err error) {
		var info C.struct_raster_info
		C.raster_describe(handle, &info)
		t := tiffFile{handle, info}
		s, reader := t.shape()
		l, err = unpack(s, spool, func(w io.Writer) error {
			fill, err := reader(s)
			if err != nil {
				return err
			}
			return copyRows(w, s, fill)
		})
		return err
	})
	return l, err
}

func (t tiffFile) shape() (Shape, func(Shape) (RowFunc, error)) {
	code := map[C.uint16_t]string{C.SAMPLEFORMAT_UINT: "u", C.SAMPLEFORMAT_INT: "i", C.SAMPLEFORMAT_IEEEFP: "f"}[t.info.format]
	s := Shape{int(t.info.width), int(t.info.height), int(t.info.samples), t.info.alpha != 0 && t.info.samples > 1, Kind(fmt.Sprint(code, t.info.bits/8))}
	switch {
	case !s.Kind.valid() || t.info.bits%8 != 0 || t.info.photometric != C.PHOTOMETRIC_MINISBLACK && t.info.photometric != C.PHOTOMETRIC_RGB:
		s.Kind, s.Channels = Uint8, 3
		if s.Alpha {
			s.Channels = 4
		} else if t.info.photometric <= C.PHOTOMETRIC_MINISBLACK {
			s.Channels = 1
		}
		return s, t.converted
	case C.TIFFIsTiled(t.handle) != 0 || t.info.planar == C.PLANARCONFIG_SEPARATE:
		return s, t.units
	}
	return s, t.scanlines
}

func (t tiffFile) scanlines(s Shape) (RowFunc, error) {
	if int(C.TIFFScanlineSize(t.handle)) != s.RowBytes() {
		return nil, errors.New("its TIFF tags disagree about the length of a row")
	}
	return func(y int, row []byte) error {
		if C.TIFFReadScanline(t.handle, unsafe.Pointer(&row[0]), C.uint32_t(y), 0) < 0 {
			return tiffError()
		}
		return nil
	}, nil
}

// units reads tiles, or strips that hold one channel each.
func (t tiffFile) units(s Shape) (RowFunc, error) {
	width, height, layers, size := int(t.info.unit_width), int(t.info.unit_height), 1, s.PixelBytes()
	if t.info.planar == C.PLANARCONFIG_SEPARATE {
		layers, size = s.Channels, s.Kind.Size()
	}
	if min(width, height) < 1 || max(width, height) > MaxSide || max(width, s.Width)*height*s.PixelBytes() > maxTIFFBuffer {
		return nil, fmt.Errorf("a row of its %d x %d tiles is over 2 GiB; save it with smaller tiles or strips", width, height)
	}
	band, unit := make([]byte, height*s.RowBytes()), make([]byte, width*height*size)
	return func(y int, row []byte) error {
		for layer := 0; y%height == 0 && layer < layers; layer++ {
			for x := 0; x < s.Width; x += width {
				if err := t.readUnit(unit, x, y, layer); err != nil {
					return err
				}
				for i := range height {
					scatter(band[i*len(row)+x*s.PixelBytes()+layer*size:], unit[i*width*size:][:min(width, s.Width-x)*size], size, s.PixelBytes())
				}
			}
		}
		copy(row, band[y%height*len(row):])
		return nil
	}, nil
}

func (t tiffFile) readUnit(dst []byte, x, y, layer int) error {
	buffer, n := unsafe.Pointer(&dst[0]), C.tmsize_t(len(dst))
	if C.TIFFIsTiled(t.handle) != 0 {
		n = C.TIFFReadEncodedTile(t.handle, C.TIFFComputeTile(t.handle, C.uint32_t(x), C.uint32_t(y), 0, C.uint16_t(layer)), buffer, n)
	} else {
		n = C.TIFFReadEncodedStrip(t.handle, C.TIFFComputeStrip(t.handle, C.uint32_t(y), C.uint16_t(layer)), buffer, n)
	}
	if n < 0 {
		return tiffError()
	}
	return nil
}

// converted has libtiff turn palettes, CMYK and depths under 8 bits into RGB.
func (t tiffFile) converted(s Shape) (RowFunc, error) {
	if 4*s.Width*s.Height > maxTIFFBuffer {
		return nil, errors.New("a palette, CMYK or low-depth TIFF may have 512 Mi pixels; save it as grey or RGB")
	}
	rgba := make([]byte, 4*s.Width*s.Height+4)
	if C.TIFFReadRGBAImageOriented(t.handle, t.info.width, t.info.height, (*C.uint32_t)(unsafe.Pointer(&rgba[0])), C.ORIENTATION_TOPLEFT, 1) == 0 {
		return nil, tiffError()
	}
	return func(y int, row []byte) error {
		for x := range s.Width {
			copy(row[x*s.Channels:][:s.Channels], rgba[4*(y*s.Width+x):])
		}
		return nil
	}, nil
}

// WriteTIFF writes an uncompressed image of unsigned integers or floats; as BigTIFF, if it needs that.
func WriteTIFF(path string, s Shape, fill RowFunc) error {
	info := C.struct_raster_info{
		width: C.uint32_t(s.Width), height: C.uint32_t(s.Height), unit_height: C.uint32_t(max(slabBytes/s.RowBytes(), 1)),
		samples: C.uint16_t(s.Channels), bits: C.uint16_t(8 * s.Kind.Size()), format: C.SAMPLEFORMAT_UINT, photometric: C.PHOTOMETRIC_MINISBLACK,
	}
	if s.Kind.Float() {
		info.format = C.SAMPLEFORMAT_IEEEFP
	}
	if s.Colours() == 3 {
		info.photometric = C.PHOTOMETRIC_RGB
	}
	if s.Alpha {
		info.alpha = 1
	}
	mode := "w"
	if s.RowBytes()*s.Height > 4e9 {
		mode = "w8"
	}
	return withTIFF(path, mode, func(handle *C.TIFF) error {
		C.raster_declare(handle, &info)
		row := make([]byte, s.RowBytes())
		for y := range s.Height {
			if err := fill(y, row); err != nil {
				return err
			}
			if status, errno := C.TIFFWriteScanline(handle, unsafe.Pointer(&row[0]), C.uint32_t(y), 0); status < 0 {
				return tiffWriteError(errno)
			}
		}
		if status, errno := C.TIFFFlush(handle); status == 0 {
			return tiffWriteError(errno)
		}
		return nil
	})
}
