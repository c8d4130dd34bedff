package gradient

import (
	"iter"
	"slices"
)

// Pieces gives each of n items the lowest item that links connect it to, by union-find with path halving.
func Pieces(n int, links func(link func(a, b uint32))) []uint32 {
	piece := make([]uint32, n)
	for i := range piece {
		piece[i] = uint32(i)
	}
	root := func(i uint32) uint32 {
		for piece[i] != i {
			piece[i] = piece[piece[i]]
			i = piece[i]
		}
		return i
	}
	links(func(a, b uint32) {
		a, b = root(a), root(b)
		piece[max(a, b)] = min(a, b)
	})
	for i := range piece {
		piece[i] = piece[piece[i]]
	}
	return piece
}

// Region is some pixels of one source, and the sum of one channel's smooth offset over them.
type Region struct {
	Source      uint32
	Pixels, Sum float64
}

// KeepMeans shifts the constants c of each piece together, which changes no jump, so that the piece keeps its mean:
//
//	c -= Σ (Sum + Pixels c[Source]) / Σ Pixels    over the piece's regions, in the order given
func KeepMeans(constants []float32, pieces []uint32, regions iter.Seq[Region]) {
	if len(pieces) == 0 {
		return
	}
	totals := make([]Region, slices.Max(pieces)+1)
	for r := range regions {
		total := &totals[pieces[r.Source]]
		total.Sum += r.Sum + float64(r.Pixels*float64(constants[r.Source]))
		total.Pixels += r.Pixels
	}
	for source, piece := range pieces {
		constants[source] -= float32(totals[piece].Sum / max(totals[piece].Pixels, 1))
	}
}
