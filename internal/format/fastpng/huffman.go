package fastpng

import (
	"math/bits"
	"slices"
)

const (
	endOfBlock = 256
	symbols    = 286 // literals, the end of a block, and lengths
	// longestCode lets four codes and seven pending bits share a word.
	longestCode = 14
)

// A code has its bits, in the order of writing, above its length in the low byte.
type code uint32

// A codeBook is the codes of a block.
type codeBook struct {
	codes [symbols]code
	// The literals' codes once more, a byte at a time, which is how vectors look them up.
	lengths, lows, highs [256]uint8
}

func newCodeBook(counts []uint32) (book codeBook) {
	book.codes = huffmanCodes(counts)
	for literal, c := range book.codes[:256] {
		book.lengths[literal], book.lows[literal], book.highs[literal] = uint8(c), uint8(c>>8), uint8(c>>16)
	}
	return book
}

// huffmanCodes gives every symbol a code, whether or not it was counted. There may be fewer than symbols.
func huffmanCodes(counts []uint32) (codes [symbols]code) {
	var total uint32
	for _, count := range counts {
		total += count
	}
	// Raising the rarest counts shortens the longest codes.
	var lengths [symbols]uint8
	for least := total>>longestCode + 1; ; least *= 2 {
		if lengths = codeLengths(counts, least); slices.Max(lengths[:]) <= longestCode {
			break
		}
	}
	var next [longestCode + 2]uint16
	for _, length := range lengths[:len(counts)] {
		next[length+1]++
	}
	for length := 2; length < len(next); length++ {
		next[length] = (next[length] + next[length-1]) << 1
	}
	for symbol, length := range lengths[:len(counts)] {
		codes[symbol] = code(bits.Reverse16(next[length])>>(16-length))<<8 | code(length)
		next[length]++
	}
	return codes
}

// codeLengths builds a Huffman tree by merging two queues: the sorted leaves, and the nodes made so far.
func codeLengths(counts []uint32, least uint32) (lengths [symbols]uint8) {
	const mostNodes, symbolBits = 2*symbols - 1, 9
	leaves, nodes := new([symbols]uint64)[:len(counts)], 2*len(counts)-1
	for symbol, count := range counts {
		leaves[symbol] = uint64(max(count, least))<<symbolBits | uint64(symbol)
	}
	slices.Sort(leaves)
	var weight [mostNodes]uint64
	var parent [mostNodes]uint16
	for i, leaf := range leaves {
		weight[i] = leaf >> symbolBits
	}
	leaf, inner := 0, len(leaves)
	for made := len(leaves); made < nodes; made++ {
		for range 2 {
			lightest := &inner
			if leaf < len(leaves) && (inner == made || weight[leaf] <= weight[inner]) {
				lightest = &leaf
			}
			weight[made], parent[*lightest] = weight[made]+weight[*lightest], uint16(made)
			*lightest++
		}
	}
	var depth [mostNodes]uint8
	for node := nodes - 2; node >= 0; node-- {
		depth[node] = depth[parent[node]] + 1
	}
	for i, leaf := range leaves {
		lengths[leaf&(1<<symbolBits-1)] = depth[i]
	}
	return lengths
}
