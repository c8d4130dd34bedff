package gradient

import (
	"cmp"
	"slices"
)

// Pair sums up the seam between two sources.
type Pair struct {
	A, B  uint32               // the labels, with A < B
	Edges int                  // the seam's length
	Sum   [MaxChannels]float64 // of the jumps from A to B
	Worst Edge                 // the first edge with the largest jump
}

// Tally sums up edges by pair of labels, in ascending order of the labels.
func Tally(edges []Edge) []Pair {
	var pairs []Pair
	index := map[uint64]int{}
	last, at := uint64(0), 0 // no pair has the key 0
	for _, e := range edges {
		key, sign := pairOf(&e)
		if key != last {
			var known bool
			if at, known = index[key]; !known {
				at, index[key] = len(pairs), len(pairs)
				pairs = append(pairs, Pair{A: uint32(key >> 32), B: uint32(key), Worst: e})
			}
			last = key
		}
		pairs[at].add(1, [MaxChannels]float64{float64(sign * e.Jump[0]), float64(sign * e.Jump[1]), float64(sign * e.Jump[2])}, &e)
	}
	return Merge(pairs)
}

// Merge sorts the tallies of several parts of an image in place, and joins those of the same
// labels. The sums are made in the order given.
func Merge(pairs []Pair) []Pair {
	slices.SortStableFunc(pairs, func(p, q Pair) int { return cmp.Or(cmp.Compare(p.A, q.A), cmp.Compare(p.B, q.B)) })
	merged := pairs[:0]
	for _, p := range pairs {
		if n := len(merged) - 1; n >= 0 && merged[n].A == p.A && merged[n].B == p.B {
			merged[n].add(p.Edges, p.Sum, &p.Worst)
		} else {
			merged = append(merged, p)
		}
	}
	return merged
}

func (p *Pair) add(edges int, sum [MaxChannels]float64, worst *Edge) {
	p.Edges += edges
	for c := range sum {
		p.Sum[c] += sum[c]
	}
	if worst.Step() > p.Worst.Step() {
		p.Worst = *worst
	}
}

// Step is the size of the edge's largest jump.
func (e Edge) Step() float32 {
	var step float32
	for _, j := range e.Jump {
		if j < 0 {
			j = -j
		}
		if j > step {
			step = j
		}
	}
	return step
}

// maxIterations bounds the work on graphs of millions of tiny sources. Constants that
// have not converged only leave more for the multigrid solve.
const maxIterations = 2000

// Constants returns the constant to add to each source that best undoes one channel's jumps,
// by least squares. Each piece (see [Pieces]) is left to shift as a whole. The normal equations are
//
//	Σ Edges (c[A] - c[B]) = Σ Sum    for each source A, over its pairs
//
// Conjugate gradients, preconditioned by the diagonal, solve them at O(sources + pairs) a step.
func Constants(sources int, pairs []Pair, channel int) []float32 {
	vector := func() []float64 { return make([]float64, sources) }
	x, r, z, direction, product, degree := vector(), vector(), vector(), vector(), vector(), vector()
	for _, p := range pairs {
		r[p.A], r[p.B] = r[p.A]+p.Sum[channel], r[p.B]-p.Sum[channel]
		degree[p.A], degree[p.B] = degree[p.A]+float64(p.Edges), degree[p.B]+float64(p.Edges)
	}
	var enough, previous float64
	for i := range maxIterations {
		for j := range z {
			z[j] = r[j] / max(degree[j], 1)
		}
		norm, carry := dot(r, z), 0.0
		if i == 0 {
			// Jumps that cancel leave only rounding in r, which must not be chased.
			for _, p := range pairs {
				enough += 1e-16 * p.Sum[channel] * p.Sum[channel] / float64(p.Edges)
			}
		} else {
			carry = norm / previous
		}
		if norm <= enough {
			break
		}
		previous = norm
		for j := range direction {
			direction[j], product[j] = z[j]+float64(carry*direction[j]), 0
		}
		for k := range pairs {
			p := &pairs[k]
			flow := float64(float64(p.Edges) * (direction[p.A] - direction[p.B]))
			product[p.A], product[p.B] = product[p.A]+flow, product[p.B]-flow
		}
		length := norm / dot(direction, product)
		for j := range x {
			x[j], r[j] = x[j]+float64(length*direction[j]), r[j]-float64(length*product[j])
		}
	}
	constants := make([]float32, sources)
	for j, v := range x {
		constants[j] = float32(v)
	}
	return constants
}

// dot adds in a fixed order, so that every machine gets the same bits.
func dot(a, b []float64) float64 {
	sum := 0.0
	for i := range a {
		sum += float64(a[i] * b[i])
	}
	return sum
}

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

// KeepMeans shifts the constants c of each piece together, which changes no jump, so that the piece keeps its mean.
// Pieces names each source's piece by one of its sources.
//
//	c -= Σ (Sum + Pixels c[Source]) / Σ Pixels    over the piece's regions, in the order given
func KeepMeans(constants []float32, pieces []uint32, regions []Region) {
	totals := make([]Region, len(pieces))
	for _, r := range regions {
		total := &totals[pieces[r.Source]]
		total.Sum += r.Sum + float64(r.Pixels*float64(constants[r.Source]))
		total.Pixels += r.Pixels
	}
	for source, piece := range pieces {
		constants[source] -= float32(totals[piece].Sum / max(totals[piece].Pixels, 1))
	}
}
