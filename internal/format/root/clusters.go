package root

import (
	"cmp"
	"slices"
)

// A Cluster is a range of entries that can be read apart from the others.
type Cluster struct {
	First, End int64
	Bytes      int64 // of the baskets that start in it
}

// Clusters cuts a tree where all of the given branches start a basket, which is at least at each of
// ROOT's own cluster boundaries. Old files have no such places. They are cut wherever the baskets
// across the cut, which both sides must read, are at most a twentieth of the cluster.
func Clusters(branches []*Branch, entries int64) []Cluster {
	var starting []Basket
	for _, b := range branches {
		starting = append(starting, b.Baskets...)
	}
	ending := slices.Clone(starting)
	slices.SortFunc(starting, func(a, b Basket) int { return cmp.Compare(a.First, b.First) })
	slices.SortFunc(ending, func(a, b Basket) int { return cmp.Compare(a.End, b.End) })
	clusters, across := []Cluster{{End: entries}}, int64(0)
	for i, basket := range starting {
		if basket.First >= entries {
			break
		}
		for ; len(ending) > 0 && ending[0].End <= basket.First; ending = ending[1:] {
			across -= int64(ending[0].Length)
		}
		if last := &clusters[len(clusters)-1]; i > 0 && basket.First > max(starting[i-1].First, 0) && 20*across <= last.Bytes {
			last.End = basket.First
			clusters = append(clusters, Cluster{First: basket.First, End: entries})
		}
		clusters[len(clusters)-1].Bytes += int64(basket.Length)
		across += int64(basket.Length)
	}
	return clusters
}

// Narrow returns copies of branches with only the baskets that a Reader needs for a range of entries.
func Narrow(branches []*Branch, first, end int64) []*Branch {
	within := func(b *Branch, first int64) []Basket {
		from, _ := slices.BinarySearchFunc(b.Baskets, first+1, func(k Basket, entry int64) int { return cmp.Compare(k.End, entry) })
		to, _ := slices.BinarySearchFunc(b.Baskets, end, func(k Basket, entry int64) int { return cmp.Compare(k.First, entry) })
		return b.Baskets[from:max(from, to)]
	}
	earliest := map[string]int64{} // a counter must reach back to the start of what it counts
	for _, b := range branches {
		if baskets := within(b, first); len(baskets) > 0 {
			earliest[b.Counter] = min(earliest[b.Counter], baskets[0].First-first)
		}
	}
	narrowed := make([]*Branch, len(branches))
	for i, b := range branches {
		one := *b
		one.Baskets, narrowed[i] = within(b, first+earliest[b.Name]), &one
	}
	return narrowed
}
