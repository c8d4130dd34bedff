package fastpng

import (
	"math/bits"
	"slices"

	"github.com/terasweep/terasweep/internal/format/libdeflate"
	"github.com/terasweep/terasweep/internal/planes"
)

// EncodeAsRGB appends a grey picture to dst as a file with three equal channels, for readers that take no other.
// A pixel is coded as a copy of the latest that had the same residual, which takes about half the bits of three literals.
func (c *Compressor) EncodeAsRGB(dst []byte, width int, rows []byte) []byte {
	height := len(rows) / width
	c.filter(1, width, rows, nil)
	c.tripled = slices.Grow(c.tripled[:0], 3*len(c.filtered))[:0]
	for row := range slices.Chunk(c.filtered, 1+width) {
		at := len(c.tripled)
		c.tripled = c.tripled[:at+1+3*width]
		c.tripled[at] = averageFilter
		planes.ToRGB(c.tripled[at+1:], row[1:], row[1:], row[1:])
	}
	c.findCopies(width)
	c.deflated = c.deflateCopies(c.deflated)
	var s Stream
	dst = s.Start(dst, Shape{width, height, 3}, nil)
	return s.Finish(s.Add(dst, Strip{c.deflated, libdeflate.Adler32(c.tripled), len(c.tripled)}))
}

// A token is a literal byte in its low half or, if its high half is not 0, a match of that distance and this length.
type token uint32

const window = 1 << 15

func (c *Compressor) findCopies(width int) {
	var latest [256]int32 // where each residual was, plus a window
	tokens, at := c.tokens[:0], int32(window+1)
	for row := range slices.Chunk(c.filtered, 1+width) {
		tokens = append(tokens, averageFilter)
		at++
		for x := 1; x < len(row); {
			residual, pixels := row[x], 1
			distance := at - latest[residual]
			for distance == 3 && x+pixels < len(row) && row[x+pixels] == residual && pixels < longestMatch/3 {
				pixels++
			}
			if distance <= window {
				tokens = append(tokens, token(distance)<<16|token(3*pixels))
			} else {
				tokens = append(tokens, token(residual), token(residual), token(residual))
			}
			x, at = x+pixels, at+int32(3*pixels)
			latest[residual] = at - 3
		}
	}
	c.tokens = tokens
}

// distanceSymbol is that of a match from 3 or more bytes back, and its extra bits as a code.
func distanceSymbol(distance uint32) (symbol uint32, extra code) {
	over := distance - 1
	count := uint32(bits.Len32(over)-2) & 15
	return 2*count + over>>count, code(over&(1<<count-1))<<8 | code(count)
}

func (c *Compressor) deflateCopies(dst []byte) []byte {
	const sampleStep = 7
	var counts [symbols]uint32
	var distanceCounts [30]uint32
	for i := 0; i < len(c.tokens); i += sampleStep {
		symbol := int(c.tokens[i] & 0xffff)
		if distance := uint32(c.tokens[i] >> 16); distance != 0 {
			symbol, _ = lengthSymbol(symbol)
			far, _ := distanceSymbol(distance)
			distanceCounts[far]++
		}
		counts[symbol]++
	}
	codes, distances := huffmanCodes(counts[:]), huffmanCodes(distanceCounts[:])
	w := newBitWriter(dst, len(c.tripled))
	w.putHeader(&codes, distances[:len(distanceCounts)])
	for _, t := range c.tokens {
		if t>>16 == 0 {
			w.putCode(codes[t])
			continue
		}
		symbol, longer := endOfBlock+1, code(0)
		if length := int(t & 0xffff); length != shortestMatch {
			symbol, longer = lengthSymbol(length)
		}
		far, farther := distanceSymbol(uint32(t >> 16))
		w.putFour(codes[symbol], longer, distances[far], farther)
	}
	return w.finish(&codes)
}
