package tiles

import (
	"encoding/binary"
	"errors"
	"hash/crc32"
	"math"
	"sync"
	"unsafe"

	"github.com/klauspost/compress/zstd"

	"github.com/terasweep/terasweep/internal/planes"
)

var castagnoli = sync.OnceValue(func() *crc32.Table { return crc32.MakeTable(crc32.Castagnoli) })

var errChecksum = errors.New("a checksum does not match")

func appendChecksum(data []byte) []byte {
	return binary.LittleEndian.AppendUint32(data, crc32.Checksum(data, castagnoli()))
}

func cutChecksum(data []byte) ([]byte, error) {
	end := len(data) - crc32.Size
	if end < 0 || binary.LittleEndian.Uint32(data[end:]) != crc32.Checksum(data[:end], castagnoli()) {
		return nil, errChecksum
	}
	return data[:end], nil
}

// The options below are all valid, so these constructors cannot fail.
var (
	// Noise has no matches, and coding its entropy would save a tenth of the space at several times the cost.
	encoders = sync.Pool{New: func() any {
		e, _ := zstd.NewWriter(nil, zstd.WithEncoderLevel(zstd.SpeedFastest), zstd.WithEncoderConcurrency(1),
			zstd.WithEncoderCRC(false), zstd.WithNoEntropyCompression(true), zstd.WithWindowSize(1<<17), zstd.WithSingleSegment(true))
		return e
	}}
	decoders = sync.Pool{New: func() any {
		d, _ := zstd.NewReader(nil, zstd.WithDecoderConcurrency(1), zstd.WithDecodeAllCapLimit(true))
		return d
	}}
)

// pack compresses and checksums raw, reusing dst.
func pack(dst, raw []byte) []byte {
	e := encoders.Get().(*zstd.Encoder)
	defer encoders.Put(e)
	return appendChecksum(e.EncodeAll(raw, dst[:0]))
}

// unpack undoes pack into raw, which must have the original's length.
func unpack(raw, packed []byte) error {
	packed, err := cutChecksum(packed)
	if err != nil {
		return err
	}
	d := decoders.Get().(*zstd.Decoder)
	defer decoders.Put(d)
	out, err := d.DecodeAll(packed, raw[:0:len(raw)])
	if err == nil && len(out) != len(raw) {
		return errors.New("a chunk has the wrong size")
	}
	copy(raw, out)
	return err
}

// as views memory as another type of number. Stored numbers are little-endian, as the machine must be.
func as[To, From uint8 | uint16 | uint32 | float32](values []From) []To {
	size := len(values) * int(unsafe.Sizeof(From(0))) / int(unsafe.Sizeof(To(0)))
	return unsafe.Slice((*To)(unsafe.Pointer(unsafe.SliceData(values))), size)
}

func (d Depth) least() int32 {
	if d == Int16 {
		return math.MinInt16
	}
	return 0
}

// narrow gives pixels as stored, in buffer unless they are floats.
func (d Depth) narrow(buffer []byte, pixels []float32) []byte {
	switch d {
	case Float32:
		return as[byte](pixels)
	case Uint8:
		planes.ToUint8(buffer, pixels)
	default:
		planes.ToUint16(as[uint16](buffer), pixels, d.least())
	}
	return buffer[:len(pixels)*d.Bytes()]
}

// widen unpacks stored pixels, through buffer unless they are floats.
func (d Depth) widen(pixels []float32, buffer, packed []byte) error {
	if d == Float32 {
		return unpack(as[byte](pixels), packed)
	}
	err := unpack(buffer[:len(pixels)*d.Bytes()], packed)
	if d == Uint8 {
		planes.FromUint8(pixels, buffer)
	} else {
		planes.Row(len(pixels)).FromUint16(pixels, as[uint16](buffer), d.least())
	}
	return err
}
