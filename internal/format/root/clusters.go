package root

import "slices"

// A Cluster is a range of entries that can be read apart from the others.
type Cluster struct {
	First, End int64
	Bytes      int64 // of the baskets that start in it
}

// Clusters cuts a tree where all of the given branches start a basket, which is at least at each of
// ROOT's own cluster boundaries. Files written without those may have no such place for long. Then
// it cuts at any basket once there are maxBytes, and the baskets across the cut are read twice.
func Clusters(branches []*Branch, entries, maxBytes int64) []Cluster {
	var baskets []Basket
	for _, b := range branches {
		baskets = append(baskets, b.Baskets...)
	}
	slices.SortFunc(baskets, byFirstEntry)
	clusters := []Cluster{{End: entries}}
	reach := int64(0) // the end of the baskets so far
	for i, basket := range baskets {
		last := &clusters[len(clusters)-1]
		if basket.First >= entries {
			break
		}
		if i > 0 && basket.First > max(baskets[i-1].First, 0) && (reach <= basket.First || last.Bytes >= maxBytes) {
			last.End = basket.First
			clusters = append(clusters, Cluster{First: basket.First, End: entries})
			last = &clusters[len(clusters)-1]
		}
		last.Bytes += int64(basket.Length)
		reach = max(reach, basket.End)
	}
	return clusters
}
