package libzstd

import "encoding/binary"

// libzstd has two decoders of Huffman codes, and for large blocks picks the one that tries to take two
// symbols at a time. The codes of floats are too long to pair, and the table at the end of a basket then leaves
// three of the four streams to finish one by one, which takes up to twice as long. No option chooses the
// decoder. But a block that repeats the last tree keeps its decoder, and a tiny block gets the plain one.
// So a tree is moved to an empty block of its own. The terms are those of RFC 8878.

const (
	magic                      = 0xfd2fb528
	blockHeader                = 3
	compressedBlock, lastBlock = 0b100, 0b001
	// The first four bits of large literals in four streams, and of few in one.
	newTree, lastTree, newTreeOneStream = 0b1110, 0b1111, 0b0010
	literalsHeader                      = 5
)

// withTreeApart appends to out a frame of the same content. It returns false if that would be no faster, or if
// the frame has several blocks, of which only the last would gain. The library checks all the rest.
func withTreeApart(out, frame []byte) (_ []byte, isChanged bool) {
	at := firstBlock(frame)
	if at+blockHeader >= len(frame) {
		return out, false
	}
	header, block := uint64(binary.LittleEndian.Uint32(frame[at:])), frame[at+blockHeader:]
	tree := slowTree(block)
	if tree == nil || header&7 != compressedBlock|lastBlock {
		return out, false
	}
	out = appendTreeBlock(append(out, frame[:at]...), tree)
	out = appendBits(out, header-uint64(len(tree))<<3, blockHeader)
	out = appendBits(out, binary.LittleEndian.Uint64(block)-uint64(len(tree))<<22|lastTree, literalsHeader)
	return append(out, block[literalsHeader+len(tree):]...), true
}

// firstBlock returns the length of a frame's header, or of the whole if it is no frame.
func firstBlock(frame []byte) int {
	if len(frame) < 5 || binary.LittleEndian.Uint32(frame) != magic {
		return len(frame)
	}
	flags := int(frame[4])
	isOneSegment := flags >> 5 & 1
	window, dictionary, size := 1-isOneSegment, [4]int{0, 1, 2, 4}[flags&3], [4]int{isOneSegment, 2, 4, 8}[flags>>6]
	return 5 + window + dictionary + size
}

// slowTree returns the description of a block's tree if its codes have five bits or more on average, or else nil.
func slowTree(block []byte) []byte {
	const longestTree = 128
	if len(block) < literalsHeader+longestTree || block[0]&0xf != newTree {
		return nil
	}
	sizes := binary.LittleEndian.Uint64(block)
	plain, packed := sizes>>4&(1<<18-1), sizes>>22&(1<<18-1)
	if packed <= longestTree || 8*packed < 5*plain {
		return nil
	}
	length := int(block[literalsHeader])
	if length >= 128 { // it counts weights of four bits
		length = (length - 126) / 2
	}
	return block[literalsHeader:][:1+length]
}

func appendTreeBlock(out, tree []byte) []byte {
	const shortHeader, emptyStream, noSequences = 3, 1, 0
	out = appendBits(out, uint64(shortHeader+len(tree)+2)<<3|compressedBlock, blockHeader)
	out = appendBits(out, uint64(len(tree)+1)<<14|newTreeOneStream, shortHeader)
	return append(append(out, tree...), emptyStream, noSequences)
}

func appendBits(out []byte, bits uint64, bytes int) []byte {
	return binary.LittleEndian.AppendUint64(out, bits)[:len(out)+bytes]
}
