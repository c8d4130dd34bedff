package fastpng

import (
	"encoding/binary"
	"math/bits"
	"slices"
)

// bitWriter fills a buffer that has a vector of 64 bytes to spare.
type bitWriter struct {
	out     []byte
	at      int
	pending uint64
	count   uint
}

func (w *bitWriter) put(value uint64, length uint) {
	w.pending |= value << (w.count & 63)
	w.count += length
	binary.LittleEndian.PutUint64(w.out[w.at:], w.pending)
	w.at, w.pending, w.count = w.at+int(w.count>>3), w.pending>>(w.count&56), w.count&7
}

func (w *bitWriter) putCode(c code) { w.put(uint64(c>>8), uint(c&63)) }

func (w *bitWriter) putFour(a, b, c, d code) {
	w.put(uint64(a>>8|b>>8<<(a&31))|uint64(c>>8|d>>8<<(c&31))<<((a+b)&63), uint(a+b+c+d)&63)
}

// deflate codes data as one block that is not the last and ends on a byte. It reuses dst.
// Its only matches are runs of zeros.
func deflate(dst, data []byte) []byte {
	book := newCodeBook(sampleCounts(data)[:])
	codes := &book.codes
	w := newBitWriter(dst, len(data))
	w.putHeader(codes, []code{1, 1})
	for len(data) > 0 {
		data = w.putLiterals(&book, data)
		if run := zeroRun(data); run > 0 {
			w.putZeros(codes, run)
			data = data[run:]
		}
	}
	return w.finish(codes)
}

// newBitWriter makes room for a block of so many bytes, at any codes.
func newBitWriter(dst []byte, length int) bitWriter {
	const header, spare = 256, 64
	dst = slices.Grow(dst[:0], 2*length+header+spare)
	return bitWriter{out: dst[:cap(dst)]}
}

func (w *bitWriter) finish(codes *[symbols]code) []byte {
	w.putCode(codes[endOfBlock])
	w.put(0, 3+(5-w.count)&7) // an empty stored block pads to a byte
	w.put(0xffff0000, 32)
	return w.out[:w.at]
}

// sampleCounts estimates how often each symbol is used.
func sampleCounts(data []byte) *[symbols]uint32 {
	const step = 8 * 7
	var counts [symbols]uint32
	var zeroWords uint32
	for ; len(data) >= 8; data = data[min(step, len(data)):] {
		if binary.LittleEndian.Uint64(data) == 0 {
			zeroWords++
			continue
		}
		for _, b := range data[:8] {
			counts[b]++
		}
	}
	counts[symbols-1] = zeroWords / 32
	for symbol := endOfBlock + 1; symbol < symbols-1; symbol++ {
		counts[symbol] = zeroWords / 128
	}
	return &counts
}

// putHeader lists the code lengths in four bits each.
func (w *bitWriter) putHeader(codes *[symbols]code, distances []code) {
	const dynamicBlock, lengthCodes, repeatCodes = 2 << 1, 19, 3
	w.put(dynamicBlock|(symbols-257)<<3|uint64(len(distances)-1)<<8|(lengthCodes-4)<<13, 17)
	w.put(0, 3*repeatCodes)
	for range lengthCodes - repeatCodes {
		w.put(4, 3)
	}
	for _, c := range slices.Concat(codes[:], distances) {
		w.put(uint64(bits.Reverse8(uint8(c))>>4), 4)
	}
}

// putLiterals stops at a word of zeros, and returns the rest.
func (w *bitWriter) putLiterals(book *codeBook, data []byte) []byte {
	codes := &book.codes
	done := putWords(w, book, data)
	for data = data[done:]; len(data) >= 8 && binary.LittleEndian.Uint64(data) != 0; data = data[8:] {
		w.putFour(codes[data[0]], codes[data[1]], codes[data[2]], codes[data[3]])
		w.putFour(codes[data[4]], codes[data[5]], codes[data[6]], codes[data[7]])
	}
	if len(data) >= 8 {
		return data
	}
	for _, b := range data {
		w.putCode(codes[b])
	}
	return nil
}

// zeroRun counts whole words.
func zeroRun(data []byte) (n int) {
	for n+8 <= len(data) && binary.LittleEndian.Uint64(data[n:]) == 0 {
		n += 8
	}
	return n
}

const shortestMatch, longestMatch = 3, 258

// lengthSymbol is that of a match, and its extra bits as a code.
func lengthSymbol(length int) (symbol int, extra code) {
	if length >= longestMatch {
		return symbols - 1, 0
	}
	over := uint(length - shortestMatch)
	count := max(bits.Len(over)-3, 0)
	return endOfBlock + 1 + 4*count + int(over>>count), code(over&(1<<count-1))<<8 | code(count)
}

// putZeros writes one, and copies it.
func (w *bitWriter) putZeros(codes *[symbols]code, run int) {
	w.putCode(codes[0])
	for run--; run >= shortestMatch; run -= min(run, longestMatch) {
		symbol, extra := lengthSymbol(run)
		w.putCode(codes[symbol])
		w.putCode(extra + 1) // the last bit is distance 1
	}
	for range run {
		w.putCode(codes[0])
	}
}
