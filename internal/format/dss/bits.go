package dss

import "encoding/binary"

// A bitReader reads most significant bits first. Past the end it yields zeros,
// so that inner loops need no check: callers ask overrun afterwards.
type bitReader struct {
	data []byte
	at   uint // in bits
}

// peekBits is how many of the bits that peek returns are valid.
const peekBits = 57

func (r *bitReader) peek() uint64 {
	i := r.at >> 3
	if i+8 <= uint(len(r.data)) {
		return binary.BigEndian.Uint64(r.data[i:]) << (r.at & 7)
	}
	var tail [8]byte
	copy(tail[:], r.data[min(i, uint(len(r.data))):])
	return binary.BigEndian.Uint64(tail[:]) << (r.at & 7)
}

func (r *bitReader) nybble() uint64 {
	n := r.peek() >> 60
	r.at += 4
	return n
}

func (r *bitReader) alignToByte()  { r.at = (r.at + 7) &^ 7 }
func (r *bitReader) overrun() bool { return r.at > 8*uint(len(r.data)) }

// A bitWriter is the reverse of a bitReader.
type bitWriter struct {
	data    []byte
	pending uint64
	count   uint
}

// write appends the low n bits of value, whose other bits are zero; n <= 32.
func (w *bitWriter) write(value uint64, n uint) {
	w.pending = w.pending<<(n&63) | value
	w.count += n
	if w.count >= 32 {
		w.count -= 32
		w.data = binary.BigEndian.AppendUint32(w.data, uint32(w.pending>>(w.count&63)))
	}
}

// alignToByte pads with zeros and moves every pending bit into data.
func (w *bitWriter) alignToByte() {
	w.write(0, -w.count&7)
	for ; w.count > 0; w.count -= 8 {
		w.data = append(w.data, byte(w.pending>>(w.count-8)))
	}
}
