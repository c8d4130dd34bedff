// Package parquet writes numbers, strings and lists of numbers as Apache Parquet, with zstd.
//
// Pages are compressed apart from any file, so that many ranks can pack them and one only has to
// copy them. General libraries cannot take pages in that form.
package parquet

import (
	"encoding/binary"
	"hash/crc32"
	"slices"
	"sync"

	"github.com/klauspost/compress/zstd"

	"github.com/terasweep/terasweep/internal/format/root"
)

// A Block is some rows, ready for any place in a file.
type Block struct {
	Rows  int
	Pages []Page // one for each field
}

// A Page is a header and a compressed body.
type Page struct {
	Bytes               []byte
	PlainLength, Values int
}

// Numbers of parquet.thrift.
const (
	plainEncoding, runEncoding int32 = 0, 3
	zstdCodec                  int32 = 6
	dataPage                   int32 = 0
)

var (
	little  = binary.LittleEndian
	encoder = sync.OnceValue(func() *zstd.Encoder {
		e, _ := zstd.NewWriter(nil, zstd.WithEncoderLevel(zstd.SpeedFastest), zstd.WithAllLitEntropyCompression(true), zstd.WithZeroFrames(true))
		return e
	})
)

// Pack compresses rows, given as one column for each field. A field with a counter is a list.
func Pack(fields []root.Field, rows int, columns []root.Column) Block {
	block := Block{Rows: rows}
	for i, f := range fields {
		var plain []byte
		values := rows
		if f.Counter != "" {
			plain, values = levels(columns[i].Offsets)
		}
		plain = appendValues(plain, f.Type, columns[i])
		body := encoder().EncodeAll(plain, nil)
		header := message{
			{1, dataPage}, {2, int32(len(plain))}, {3, int32(len(body))}, {4, int32(crc32.ChecksumIEEE(body))},
			{5, message{{1, int32(values)}, {2, plainEncoding}, {3, runEncoding}, {4, runEncoding}}},
		}.appendTo(nil)
		block.Pages = append(block.Pages, Page{append(header, body...), len(header) + len(plain), values})
	}
	return block
}

// levels says of each item whether it continues a list, and whether it is there at all: an empty list takes one place.
func levels(offsets []int32) (encoded []byte, places int) {
	var continues, present []byte
	for i, end := range offsets[1:] {
		length := end - offsets[i]
		continues, present = append(continues, 0), append(present, byte(min(length, 1)))
		for range length - 1 {
			continues, present = append(continues, 1), append(present, 1)
		}
	}
	for _, flags := range [][]byte{continues, present} {
		const bitPacked = 1
		run := appendBits(binary.AppendUvarint(nil, uint64((len(flags)+7)/8)<<1|bitPacked), flags)
		encoded = append(little.AppendUint32(encoded, uint32(len(run))), run...)
	}
	return encoded, len(present)
}

func appendBits(out, flags []byte) []byte {
	for eight := range slices.Chunk(flags, 8) {
		var bits byte
		for i, flag := range eight {
			bits |= min(flag, 1) << i
		}
		out = append(out, bits)
	}
	return out
}

func appendValues(out []byte, t root.Type, c root.Column) []byte {
	switch size := t.Size(); {
	case t == root.Bool:
		return appendBits(out, c.Raw)
	case t == root.Text:
		for i, end := range c.Offsets[1:] {
			out = append(little.AppendUint32(out, uint32(end-c.Offsets[i])), c.Raw[c.Offsets[i]:end]...)
		}
	case size == 8:
		for value := range slices.Chunk(c.Raw, size) {
			out = little.AppendUint64(out, binary.BigEndian.Uint64(value))
		}
	case size == 4:
		for value := range slices.Chunk(c.Raw, size) {
			out = little.AppendUint32(out, binary.BigEndian.Uint32(value))
		}
	default: // stored in 32 bits
		values := make([]float64, len(c.Raw)/size)
		t.Decode(values, c.Raw)
		for _, v := range values {
			out = little.AppendUint32(out, uint32(int32(v)))
		}
	}
	return out
}
