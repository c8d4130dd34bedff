package geotiff

/*
#cgo pkg-config: libtiff-4
#include <stdint.h>
#include <string.h>
#include <tiffio.h>

struct layout {
	uint32_t width, height, unit_width, unit_height;
	uint32_t subfile;
	uint16_t samples, bits, format, planar, photometric;
	int alpha; // the last sample is
};

static TIFF *open_quietly(const char *path) {
	TIFFSetWarningHandler(NULL); // it would warn of each GeoTIFF tag
	return TIFFOpen(path, "rm");
}

static void describe(TIFF *t, struct layout *l) {
	uint16_t compression = 0, extras = 0, *extra = NULL;
	TIFFGetField(t, TIFFTAG_SUBFILETYPE, &l->subfile);
	if (TIFFGetField(t, TIFFTAG_EXTRASAMPLES, &extras, &extra) && extras > 0) l->alpha = extra[extras - 1] != EXTRASAMPLE_UNSPECIFIED;
	TIFFGetField(t, TIFFTAG_IMAGEWIDTH, &l->width);
	TIFFGetField(t, TIFFTAG_IMAGELENGTH, &l->height);
	TIFFGetField(t, TIFFTAG_PHOTOMETRIC, &l->photometric);
	TIFFGetFieldDefaulted(t, TIFFTAG_SAMPLESPERPIXEL, &l->samples);
	TIFFGetFieldDefaulted(t, TIFFTAG_BITSPERSAMPLE, &l->bits);
	TIFFGetFieldDefaulted(t, TIFFTAG_SAMPLEFORMAT, &l->format);
	TIFFGetFieldDefaulted(t, TIFFTAG_PLANARCONFIG, &l->planar);
	TIFFGetFieldDefaulted(t, TIFFTAG_COMPRESSION, &compression);
	if (compression == COMPRESSION_JPEG && l->photometric == PHOTOMETRIC_YCBCR) TIFFSetField(t, TIFFTAG_JPEGCOLORMODE, JPEGCOLORMODE_RGB);
	if (TIFFIsTiled(t)) {
		TIFFGetField(t, TIFFTAG_TILEWIDTH, &l->unit_width);
		TIFFGetField(t, TIFFTAG_TILELENGTH, &l->unit_height);
	} else {
		l->unit_width = l->width;
		TIFFGetFieldDefaulted(t, TIFFTAG_ROWSPERSTRIP, &l->unit_height);
		if (l->unit_height > l->height) l->unit_height = l->height;
	}
}

// values finds a tag of the given type. How libtiff returns its count depends on whether it knows the tag.
static void *values(TIFF *t, uint32_t tag, TIFFDataType type, uint32_t *count) {
	const TIFFField *field = TIFFFindField(t, tag, TIFF_ANY);
	void *data = NULL;
	uint16_t few = 0;
	*count = 0;
	if (!field || TIFFFieldDataType(field) != type) return NULL;
	if (!TIFFFieldPassCount(field)) {
		if (type == TIFF_ASCII && TIFFGetField(t, tag, &data)) *count = strlen(data);
	} else if (TIFFFieldReadCount(field) == TIFF_VARIABLE2) {
		TIFFGetField(t, tag, count, &data);
	} else if (TIFFGetField(t, tag, &few, &data)) {
		*count = few;
	}
	return data;
}

// read_unit returns 0 for a tile or strip that a sparse file leaves out.
static tmsize_t read_unit(TIFF *t, uint32_t x, uint32_t y, uint16_t plane, void *out, tmsize_t size) {
	uint32_t unit = TIFFIsTiled(t) ? TIFFComputeTile(t, x, y, 0, plane) : TIFFComputeStrip(t, y, plane);
	if (TIFFGetStrileByteCount(t, unit) == 0) return 0;
	return TIFFIsTiled(t) ? TIFFReadEncodedTile(t, unit, out, size) : TIFFReadEncodedStrip(t, unit, out, size);
}
*/
import "C"

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"strings"
	"unsafe"

	"github.com/terasweep/terasweep/internal/format/array"
	"github.com/terasweep/terasweep/internal/format/clib"
)

var errDamaged = errors.New("the TIFF library cannot read it; it is truncated or damaged, so fetch it again")

// A raster is one image of a TIFF file.
type raster struct {
	tiff              *C.TIFF
	layout            C.struct_layout
	rows, cols, bands int
	palette, alpha    bool // alpha is the last band
}

func openRaster(path string) (*raster, error) {
	r := &raster{tiff: C.open_quietly((*C.char)(clib.String(path)))}
	if r.tiff == nil {
		return nil, errDamaged
	}
	r.describe()
	return r, nil
}

func (r *raster) describe() {
	l := &r.layout
	*l = C.struct_layout{}
	C.describe(r.tiff, l)
	r.rows, r.cols, r.bands = int(l.height), int(l.width), int(l.samples)
	r.palette, r.alpha = l.photometric == C.PHOTOMETRIC_PALETTE, l.alpha != 0
}

// seekMask moves on to the file's mask of full size, and reports whether it has one.
func (r *raster) seekMask() bool {
	for C.TIFFReadDirectory(r.tiff) != 0 {
		if r.describe(); r.layout.subfile == C.FILETYPE_MASK {
			return true
		}
	}
	return false
}

func (r *raster) close() { C.TIFFClose(r.tiff) }

// kind holds any of the samples.
func (r *raster) kind() (array.Kind, error) {
	l := r.layout
	kinds := map[C.uint16_t]map[C.uint16_t]array.Kind{
		C.SAMPLEFORMAT_UINT:   {8: array.Uint8, 16: array.Uint16, 32: array.Uint32, 64: array.Uint64},
		C.SAMPLEFORMAT_INT:    {8: array.Int8, 16: array.Int16, 32: array.Int32, 64: array.Int64},
		C.SAMPLEFORMAT_IEEEFP: {32: array.Float32, 64: array.Float64},
	}
	kind := kinds[l.format][l.bits]
	if l.format == C.SAMPLEFORMAT_UINT && l.bits < 16 {
		kind = kinds[l.format][(l.bits+7)&^7]
	}
	if kind == 0 || l.samples == 0 || l.unit_width == 0 || l.unit_height == 0 {
		return 0, fmt.Errorf("its samples of %d bits are not plain integers or floats; convert it with gdal_translate -ot", l.bits)
	}
	return kind, nil
}

func tagValues[T any](r *raster, id int, kind C.TIFFDataType) []T {
	var count C.uint32_t
	if data := C.values(r.tiff, C.uint32_t(id), kind, &count); data != nil {
		return slices.Clone(unsafe.Slice((*T)(data), count))
	}
	return nil
}

func (r *raster) shorts(id int) []uint16   { return tagValues[uint16](r, id, C.TIFF_SHORT) }
func (r *raster) doubles(id int) []float64 { return tagValues[float64](r, id, C.TIFF_DOUBLE) }

func (r *raster) text(id int) string {
	return strings.TrimRight(string(tagValues[byte](r, id, C.TIFF_ASCII)), "\x00")
}

// read returns a rectangle of a band, with fill where a sparse file has nothing.
func (r *raster) read(band int, start, count []int, fill float64) (values array.Array, err error) {
	l, v := r.layout, array.Variable{Name: "the image"}
	if v.Kind, err = r.kind(); err != nil {
		return values, err
	}
	size, width, height, samples, plane := v.Kind.Size(), int(l.unit_width), int(l.unit_height), r.bands, 0
	if l.planar == C.PLANARCONFIG_SEPARATE {
		samples, band, plane = 1, 0, band
	}
	if values, err = v.Allocate(count); err != nil {
		return values, err
	}
	unit, err := v.Allocate([]int{height, width, samples})
	if err != nil {
		return values, err
	}
	for top := start[0] / height * height; top < start[0]+count[0]; top += height {
		for left := start[1] / width * width; left < start[1]+count[1]; left += width {
			switch n := C.read_unit(r.tiff, C.uint32_t(left), C.uint32_t(top), C.uint16_t(plane), unit.Pointer(), C.tmsize_t(len(unit.Bytes))); {
			case n < 0:
				return values, errDamaged
			case n == 0:
				copy(unit.Bytes, bytes.Repeat(array.From(v.Kind, fill).Bytes, unit.Len()))
			case l.bits%8 != 0:
				spreadBits(unit, int(l.bits), width*samples)
			}
			from, to := max(left, start[1]), min(left+width, start[1]+count[1])
			for row := max(top, start[0]); row < min(top+height, start[0]+count[0]); row++ {
				in := unit.Bytes[(((row-top)*width+from-left)*samples+band)*size:]
				out := values.Bytes[((row-start[0])*count[1]+from-start[1])*size:][:(to-from)*size]
				if samples == 1 {
					copy(out, in)
					continue
				}
				for i := range to - from {
					copy(out[i*size:][:size], in[i*samples*size:])
				}
			}
		}
	}
	return values, nil
}

// spreadBits gives each packed sample a word of its own, in place. A packed row starts on a byte, and a sample with its highest bit.
func spreadBits(unit array.Array, bits, perRow int) {
	samples, rowBytes := make([]float64, perRow), (perRow*bits+7)/8
	for row := unit.Len()/perRow - 1; row >= 0; row-- {
		packed, held, heldBits := unit.Bytes[row*rowBytes:], 0, 0
		for i := range samples {
			for ; heldBits < bits; heldBits += 8 {
				held, packed = held<<8|int(packed[0]), packed[1:]
			}
			heldBits -= bits
			samples[i] = float64(held >> heldBits & (1<<bits - 1))
		}
		unit.Set(row*perRow, samples)
	}
}
