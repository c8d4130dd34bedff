package geotiff

/*
#cgo pkg-config: libtiff-4
#include <stdint.h>
#include <string.h>
#include <tiffio.h>

struct layout {
	uint32_t width, height, unit_width, unit_height;
	uint16_t samples, bits, format, planar, photometric;
};

static TIFF *open_quietly(const char *path) {
	TIFFSetWarningHandler(NULL); // it would warn of each GeoTIFF tag
	return TIFFOpen(path, "rm");
}

static void describe(TIFF *t, struct layout *l) {
	uint16_t compression = 0;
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
	"encoding/xml"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unsafe"

	"github.com/terasweep/terasweep/internal/format/array"
	"github.com/terasweep/terasweep/internal/format/clib"
	"github.com/terasweep/terasweep/internal/format/proj"
)

// A File is open for reading. Each band is a variable, named by its description or else as Band1, with
// GDAL's no-data value, scale, offset and unit under CF's names. Errors leave it to the caller to name the file.
type File struct {
	array.Header
	Keys proj.GeoKeys
	// The outer corner of a pixel is at Origin + col*Across + row*Down.
	Origin, Across, Down [2]float64

	tiff   *C.TIFF
	layout C.struct_layout
	corner [2]int // the row and column at which a cropped file starts
	bands  map[*array.Variable]int
}

// Recognize reports whether a file that starts with head is TIFF or BigTIFF.
func Recognize(head []byte) bool {
	return slices.ContainsFunc([]string{"II*\x00", "MM\x00*", "II+\x00", "MM\x00+"}, func(magic string) bool { return bytes.HasPrefix(head, []byte(magic)) })
}

var errDamaged = errors.New("the TIFF library cannot read it; it is truncated or damaged, so fetch it again")

// Open reads a file's header.
func Open(path string) (*File, error) {
	f := &File{tiff: C.open_quietly((*C.char)(clib.String(path))), bands: map[*array.Variable]int{}}
	if f.tiff == nil {
		return nil, errDamaged
	}
	C.describe(f.tiff, &f.layout)
	f.Keys = parseKeys(tagValues[uint16](f, keysTag, C.TIFF_SHORT), tagValues[float64](f, doublesTag, C.TIFF_DOUBLE), f.text(textsTag))
	err := f.place()
	if err == nil {
		err = f.listBands()
	}
	if err != nil {
		f.Close()
		return nil, err
	}
	return f, nil
}

func tagValues[T any](f *File, id C.uint32_t, kind C.TIFFDataType) []T {
	var count C.uint32_t
	if data := C.values(f.tiff, id, kind, &count); data != nil {
		return slices.Clone(unsafe.Slice((*T)(data), count))
	}
	return nil
}

func (f *File) text(id C.uint32_t) string {
	return strings.TrimRight(string(tagValues[byte](f, id, C.TIFF_ASCII)), "\x00")
}

func (f *File) place() error {
	scale, tie := tagValues[float64](f, pixelScaleTag, C.TIFF_DOUBLE), tagValues[float64](f, tiePointTag, C.TIFF_DOUBLE)
	switch m := tagValues[float64](f, transformationTag, C.TIFF_DOUBLE); {
	case len(scale) >= 2 && len(tie) >= 6:
		f.Across, f.Down = [2]float64{scale[0], 0}, [2]float64{0, -scale[1]}
		f.Origin = [2]float64{tie[3] - tie[0]*scale[0], tie[4] + tie[1]*scale[1]}
	case len(m) == 16:
		f.Origin, f.Across, f.Down = [2]float64{m[3], m[7]}, [2]float64{m[0], m[4]}, [2]float64{m[1], m[5]}
	default:
		return errors.New("this TIFF does not say where its grid lies; make a GeoTIFF of it with gdal_translate")
	}
	if f.Keys[proj.RasterType] == pixelIsPoint {
		for i := range f.Origin {
			f.Origin[i] -= (f.Across[i] + f.Down[i]) / 2
		}
	}
	return nil
}

func (f *File) listBands() error {
	l := f.layout
	kinds := map[C.uint16_t]map[C.uint16_t]array.Kind{
		C.SAMPLEFORMAT_UINT:   {8: array.Uint8, 16: array.Uint16, 32: array.Uint32, 64: array.Uint64},
		C.SAMPLEFORMAT_INT:    {8: array.Int8, 16: array.Int16, 32: array.Int32, 64: array.Int64},
		C.SAMPLEFORMAT_IEEEFP: {32: array.Float32, 64: array.Float64},
	}
	kind := kinds[l.format][l.bits]
	if kind == 0 || l.samples == 0 || l.unit_width == 0 || l.unit_height == 0 {
		return fmt.Errorf("its samples of %d bits are not plain integers or floats; convert it with gdal_translate -ot", l.bits)
	}
	var about metadata
	_ = xml.Unmarshal([]byte(f.text(metadataTag)), &about) // most files have none
	for band := range int(l.samples) {
		v := &array.Variable{Name: fmt.Sprint("Band", band+1), Kind: kind, Dims: []array.Dim{{Name: "y", Size: int(l.height)}, {Name: "x", Size: int(l.width)}}}
		number := func(name, text string) {
			if value, err := strconv.ParseFloat(strings.TrimSpace(text), 64); err == nil {
				v.Attributes = append(v.Attributes, array.Numbers(name, array.Float64, value))
			}
		}
		number("_FillValue", f.text(noDataTag))
		for _, i := range about.Items {
			switch {
			case i.Sample == nil || *i.Sample != band || i.Value == "":
			case i.Role == "description" && f.Variable(i.Value) == nil:
				v.Name = i.Value
			case i.Role == "scale":
				number("scale_factor", i.Value)
			case i.Role == "offset":
				number("add_offset", i.Value)
			case i.Role == "unittype" || strings.EqualFold(i.Name, "units"):
				v.Attributes = append(v.Attributes, array.Text("units", i.Value))
			}
		}
		if l.photometric == C.PHOTOMETRIC_PALETTE {
			v.Attributes = append(v.Attributes, array.Text("units", "class"))
		}
		f.Variables, f.bands[v] = append(f.Variables, v), band
	}
	return nil
}

// Band finds a variable by a name such as Band1 or band_1, whatever its description.
func (f *File) Band(name string) *array.Variable {
	n, err := strconv.Atoi(strings.TrimLeft(strings.TrimPrefix(strings.ToLower(name), "band"), "_ "))
	if err != nil || n < 1 || n > len(f.Variables) {
		return nil
	}
	return f.Variables[n-1]
}

// Crop narrows the file to the square of up to side pixels that starts at a row and column.
func (f *File) Crop(row, col, side int) {
	f.corner = [2]int{row, col}
	for i := range f.Origin {
		f.Origin[i] += float64(col)*f.Across[i] + float64(row)*f.Down[i]
	}
	for _, v := range f.Variables {
		for i, first := range f.corner {
			v.Dims[i].Size = min(side, v.Dims[i].Size-first)
		}
	}
}

// Read returns the stored values of a rectangle of a band.
func (f *File) Read(v *array.Variable, start, count []int) (array.Array, error) {
	l, size := f.layout, v.Kind.Size()
	start = []int{f.corner[0] + start[0], f.corner[1] + start[1]}
	width, height, samples, sample, plane := int(l.unit_width), int(l.unit_height), int(l.samples), f.bands[v], 0
	if l.planar == C.PLANARCONFIG_SEPARATE {
		samples, sample, plane = 1, 0, sample
	}
	values, err := v.Allocate(count)
	if err != nil {
		return values, err
	}
	unit, err := v.Allocate([]int{height, width, samples})
	if err != nil {
		return values, err
	}
	for top := start[0] / height * height; top < start[0]+count[0]; top += height {
		for left := start[1] / width * width; left < start[1]+count[1]; left += width {
			switch n := C.read_unit(f.tiff, C.uint32_t(left), C.uint32_t(top), C.uint16_t(plane), unit.Pointer(), C.tmsize_t(len(unit.Bytes))); {
			case n < 0:
				return values, fmt.Errorf("%s: %w", v.Name, errDamaged)
			case n == 0:
				copy(unit.Bytes, bytes.Repeat(array.From(v.Kind, v.Attributes.Number("_FillValue", 0)).Bytes, unit.Len()))
			}
			from, to := max(left, start[1]), min(left+width, start[1]+count[1])
			for row := max(top, start[0]); row < min(top+height, start[0]+count[0]); row++ {
				in := unit.Bytes[(((row-top)*width+from-left)*samples+sample)*size:]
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

// Close releases the file.
func (f *File) Close() error {
	C.TIFFClose(f.tiff)
	return nil
}
