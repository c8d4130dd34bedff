// Package fastpng encodes 8-bit PNG files in strips of rows that can be compressed in parallel.
//
// It always uses the Average filter. On noisy skies, entropy coding alone then beats a search for
// matches in both speed and size, so the only matches are runs of zeros.
package fastpng

import (
	"encoding/binary"
	"hash/crc32"
	"slices"

	"github.com/terasweep/terasweep/internal/format/libdeflate"
	"github.com/terasweep/terasweep/internal/planes"
)

// Shape is the size of a picture. Channels is 1 (grey), 2 (grey, alpha), 3 (RGB) or 4 (RGB, alpha).
type Shape struct{ Width, Height, Channels int }

// Strip is some rows of a picture, compressed.
type Strip struct {
	deflated []byte
	checksum uint32
	length   int
}

// Compressor makes strips. The zero value is ready; it keeps buffers, so use one per goroutine.
type Compressor struct {
	filtered, deflated, tripled []byte
	tokens                      []token
}

const averageFilter = 3

// Compress takes interleaved rows and the row above them, which is nil at the top of the picture.
// The strip is valid until the next call.
func (c *Compressor) Compress(shape Shape, rows, above []byte) Strip {
	c.filter(shape.Channels, shape.Width, rows, above)
	c.deflated = deflate(c.deflated, c.filtered)
	return Strip{c.deflated, libdeflate.Adler32(c.filtered), len(c.filtered)}
}

func (c *Compressor) filter(pixel, width int, rows, above []byte) {
	stride := width * pixel
	if above == nil {
		above = make([]byte, stride)
	}
	c.filtered = slices.Grow(c.filtered[:0], len(rows)+len(rows)/stride)[:len(rows)+len(rows)/stride]
	for out := c.filtered; len(rows) > 0; out, above, rows = out[1+stride:], rows[:stride], rows[stride:] {
		out[0] = averageFilter
		for i := range pixel {
			out[1+i] = rows[i] - above[i]/2
		}
		planes.SubtractMean(out[1+pixel:1+stride], rows[pixel:], rows, above[pixel:])
	}
}

// Stream joins strips into a file. Each method appends the next bytes of the file to dst.
type Stream struct{ checksum uint32 }

// Start begins the file. Extra is whole chunks, such as metadata, or nil.
func (s *Stream) Start(dst []byte, shape Shape, extra []byte) []byte {
	s.checksum = 1
	colourType := [...]byte{1: 0, 2: 4, 3: 2, 4: 6}[shape.Channels]
	header := binary.BigEndian.AppendUint32(nil, uint32(shape.Width))
	header = append(binary.BigEndian.AppendUint32(header, uint32(shape.Height)), 8, colourType, 0, 0, 0)
	dst = appendChunk(append(dst, "\x89PNG\r\n\x1a\n"...), "IHDR", header)
	return appendChunk(append(dst, extra...), "IDAT", []byte{0x78, 0x01})
}

// Add takes the strips from the top down.
func (s *Stream) Add(dst []byte, strip Strip) []byte {
	const modulus = 65521
	a, b := uint64(s.checksum&0xffff), uint64(s.checksum>>16)
	b += uint64(strip.checksum>>16) + uint64(strip.length%modulus)*(a+modulus-1)
	a += uint64(strip.checksum&0xffff) + modulus - 1
	s.checksum = uint32(b%modulus<<16 | a%modulus)
	return appendChunk(dst, "IDAT", strip.deflated)
}

// Finish ends the file.
func (s *Stream) Finish(dst []byte) []byte {
	emptyLastBlock := []byte{0x03, 0x00}
	dst = appendChunk(dst, "IDAT", binary.BigEndian.AppendUint32(emptyLastBlock, s.checksum))
	return appendChunk(dst, "IEND", nil)
}

// Encode appends a whole picture to dst.
func (c *Compressor) Encode(dst []byte, shape Shape, rows []byte) []byte {
	var s Stream
	return s.Finish(s.Add(s.Start(dst, shape, nil), c.Compress(shape, rows, nil)))
}

func appendChunk(dst []byte, kind string, content []byte) []byte {
	dst = binary.BigEndian.AppendUint32(dst, uint32(len(content)))
	start := len(dst)
	dst = append(append(dst, kind...), content...)
	return binary.BigEndian.AppendUint32(dst, crc32.ChecksumIEEE(dst[start:]))
}
