package root

import (
	"slices"
	"sync"

	"github.com/cespare/xxhash/v2"
	"github.com/klauspost/compress/zstd"
	"github.com/pierrec/lz4/v4"

	"github.com/terasweep/terasweep/internal/format/libdeflate"
	"github.com/terasweep/terasweep/internal/format/liblzma"
	"github.com/terasweep/terasweep/internal/format/libzstd"
)

// MaxRecord is the largest basket or tree header, uncompressed. ROOT's own buffers stop there too.
const MaxRecord = 1 << 30

// A compressed record is a run of blocks. Each starts with two letters for the algorithm, a method
// byte, and its packed and plain sizes in three bytes each.
const (
	blockHeader = 9
	maxBlock    = 1<<24 - 1
)

var zstdEncoder = sync.OnceValue(func() *zstd.Encoder {
	e, _ := zstd.NewWriter(nil, zstd.WithEncoderLevel(zstd.SpeedFastest), zstd.WithAllLitEntropyCompression(true))
	return e
})

// expand returns the size bytes that a record's body stands for, in out's memory if they fit.
// It grows out block by block, so that a false size allocates nothing.
func expand(out, body []byte, size int) ([]byte, error) {
	if size < 0 || size > MaxRecord {
		return nil, corruptf("a record claims %d bytes, and the limit is %d", size, MaxRecord)
	}
	out = out[:0]
	if len(body) >= size {
		return append(out, body[:size]...), nil
	}
	for len(out) < size {
		if len(body) <= blockHeader {
			return nil, corruptf("a compressed record ends early")
		}
		packed, plain := uint24(body[3:]), uint24(body[6:])
		if packed == 0 || packed > len(body)-blockHeader || plain == 0 || plain > size-len(out) {
			return nil, corruptf("a compressed block does not fit its record")
		}
		out = slices.Grow(out, plain)
		if err := expandBlock(string(body[:2]), out[len(out):len(out)+plain], body[blockHeader:][:packed]); err != nil {
			return nil, err
		}
		out, body = out[:len(out)+plain], body[blockHeader+packed:]
	}
	return out, nil
}

func uint24(b []byte) int { return int(b[0]) | int(b[1])<<8 | int(b[2])<<16 }

func expandBlock(algorithm string, out, in []byte) error {
	var ok bool
	switch algorithm {
	case "ZL":
		ok = libdeflate.Unzlib(out, in)
	case "XZ":
		ok = liblzma.Unxz(out, in)
	case "ZS":
		ok = libzstd.Unzstd(out, in)
	case "L4":
		if len(in) > 8 && big.Uint64(in) == xxhash.Sum64(in[8:]) {
			n, err := lz4.UncompressBlock(in[8:], out)
			ok = err == nil && n == len(out)
		}
	case "CS":
		return badf("it has the compression of ROOT 3; rewrite it with hadd -f101")
	}
	if !ok {
		return corruptf("a compressed block is damaged")
	}
	return nil
}

// Compression is an algorithm and level, numbered as ROOT does.
type Compression int

// The compressions that Compress offers.
const (
	Zlib Compression = 101
	Zstd Compression = 501
)

// Compress returns the body of a record that holds data. It is data itself if that does not shrink.
func (c Compression) Compress(data []byte) []byte {
	var out []byte
	for block := range slices.Chunk(data, maxBlock) {
		packed, name := make([]byte, len(block)), "ZL\x08"
		if c == Zstd {
			packed, name = zstdEncoder().EncodeAll(block, packed[:0]), "ZS\x01"
		} else {
			packed = libdeflate.Zlib(packed, block)
		}
		n, m := len(packed), len(block)
		if n == 0 || n > maxBlock {
			return data
		}
		out = append(append(out, name...), byte(n), byte(n>>8), byte(n>>16), byte(m), byte(m>>8), byte(m>>16))
		out = append(out, packed...)
	}
	if len(out) >= len(data) {
		return data
	}
	return out
}
