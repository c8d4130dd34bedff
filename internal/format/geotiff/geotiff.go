// Package geotiff writes floating-point images on the sinusoidal projection as GeoTIFF.
package geotiff

import (
	"bytes"
	"encoding/binary"
	"errors"
	"io"
	"math"

	"github.com/klauspost/compress/zlib"
)

// A Sample is the type of a pixel.
type Sample interface{ float32 | float64 }

// An Image has square pixels, north up, and NaN for no data.
type Image[T Sample] struct {
	Width, Height int
	Bands         [][]T
	Left, Top     float64 // the outer corner, in metres
	PixelWidth    float64
	SphereRadius  float64
}

// A tag is an entry of the TIFF directory. Its value is text or a slice of numbers.
type tag struct {
	id    uint16
	value any
}

const (
	headerBytes  = 8
	rowsPerStrip = 64
)

var order = binary.LittleEndian

// Write encodes the image with deflate.
func Write[T Sample](w io.Writer, m Image[T]) error {
	file := bytes.NewBuffer(make([]byte, headerBytes))
	var offsets, lengths []uint32
	packer, _ := zlib.NewWriterLevel(nil, zlib.BestSpeed)
	for _, band := range m.Bands {
		for row := 0; row < m.Height; row += rowsPerStrip {
			start := file.Len()
			packer.Reset(file)
			if err := errors.Join(binary.Write(packer, order, band[row*m.Width:min(row+rowsPerStrip, m.Height)*m.Width]), packer.Close()); err != nil {
				return err
			}
			offsets, lengths = append(offsets, uint32(start)), append(lengths, uint32(file.Len()-start))
		}
	}
	directory := appendDirectory(file, m.tags(offsets, lengths))
	if file.Len() > math.MaxUint32 {
		return errors.New("the image is over TIFF's limit of 4 GiB")
	}
	order.PutUint32(file.Bytes()[copy(file.Bytes(), "II*\x00"):], directory)
	_, err := file.WriteTo(w)
	return err
}

// tags are in the order of their numbers, as TIFF requires.
func (m Image[T]) tags(offsets, lengths []uint32) []tag {
	perBand := func(value uint16) []uint16 {
		values := make([]uint16, len(m.Bands))
		for i := range values {
			values[i] = value
		}
		return values
	}
	const userDefined, doubles = 32767, 34736
	tags := []tag{
		{256, []uint32{uint32(m.Width)}},
		{257, []uint32{uint32(m.Height)}},
		{258, perBand(uint16(8 * binary.Size(T(0))))}, // bits per sample
		{259, []uint16{8}},                            // deflate
		{262, []uint16{1}},                            // black is zero
		{273, offsets},
		{277, []uint16{uint16(len(m.Bands))}},
		{278, []uint16{rowsPerStrip}},
		{279, lengths},
		{284, []uint16{2}}, // one band after another
	}
	if len(m.Bands) > 1 {
		tags = append(tags, tag{338, perBand(0)[1:]}) // the further bands are not alpha
	}
	return append(tags,
		tag{339, perBand(3)}, // floating point
		tag{33550, []float64{m.PixelWidth, m.PixelWidth, 0}},
		tag{33922, []float64{0, 0, 0, m.Left, m.Top, 0}},
		tag{34735, []uint16{ // GeoKeys: number, where the value is, count, value or index
			1, 1, 0, 15,
			1024, 0, 1, 1, // projected
			1025, 0, 1, 1, // a pixel is an area
			2048, 0, 1, userDefined, // geographic system
			2050, 0, 1, userDefined, // datum
			2054, 0, 1, 9102, // degrees
			2056, 0, 1, userDefined, // ellipsoid
			2057, doubles, 1, 0, // semi-major axis
			2058, doubles, 1, 0, // semi-minor axis
			3072, 0, 1, userDefined, // projected system
			3074, 0, 1, userDefined, // projection
			3075, 0, 1, 24, // sinusoidal
			3076, 0, 1, 9001, // metres
			3082, doubles, 1, 1, // false easting
			3083, doubles, 1, 1, // false northing
			3088, doubles, 1, 1, // central meridian
		}},
		tag{doubles, []float64{m.SphereRadius, 0}},
		tag{42113, []byte("nan\x00")}, // GDAL's no-data value
	)
}

// appendDirectory writes the values that do not fit in their entries, then the entries,
// and returns where those start.
func appendDirectory(file *bytes.Buffer, tags []tag) uint32 {
	file.Write(make([]byte, file.Len()%2))
	entries := order.AppendUint16(nil, uint16(len(tags)))
	for _, t := range tags {
		kind, size := uint16(2), 1
		switch t.value.(type) {
		case []uint16:
			kind, size = 3, 2
		case []uint32:
			kind, size = 4, 4
		case []float64:
			kind, size = 12, 8
		}
		value, _ := binary.Append(nil, order, t.value)
		entries = order.AppendUint32(order.AppendUint16(order.AppendUint16(entries, t.id), kind), uint32(len(value)/size))
		if len(value) <= 4 {
			entries = append(append(entries, value...), make([]byte, 4-len(value))...)
		} else {
			entries = order.AppendUint32(entries, uint32(file.Len()))
			file.Write(value)
		}
	}
	start := file.Len()
	file.Write(order.AppendUint32(entries, 0))
	return uint32(start)
}
