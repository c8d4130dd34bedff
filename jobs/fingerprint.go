package jobs

import (
	"cmp"
	"path/filepath"
	"slices"
	"strconv"

	"github.com/terasweep/terasweep/internal/ranks"
	"github.com/terasweep/terasweep/mpi"
)

// Fingerprints gives rank 0 a digest of the sizes and times of each set of files, or "" for a set that no node has.
// Set i is heads[i] and the files that rest lists, on the first node that has that head. The ranks share the
// looking, so this suits more files than tasks could declare. It is collective.
func Fingerprints(world *mpi.World, heads []string, rest func(i int) []string) []string {
	prints := make([]string, len(heads))
	// look has the given ranks share out the sets that have no print yet.
	look := func(wanted []int, among []int) {
		found := map[int]string{}
		if turn := slices.Index(among, world.Rank()); turn >= 0 {
			for ; turn < len(wanted); turn += len(among) {
				i := wanted[turn]
				if head := stampOf(heads[i]); head.Exists {
					found[i] = strconv.FormatUint(digest(append(stampsOf(rest(i)), head)), 16)
				}
			}
		}
		all := ranks.Gather(world, found)
		for _, node := range world.Nodes()[:min(len(all), len(world.Nodes()))] {
			for _, rank := range node.Ranks {
				for i, print := range all[rank] {
					prints[i] = cmp.Or(prints[i], print)
				}
			}
		}
	}
	lacking := func() []int {
		var wanted []int
		for i, print := range prints {
			if print == "" {
				wanted = append(wanted, i)
			}
		}
		return ranks.Broadcast(world, wanted)
	}
	first := world.Nodes()[0].Ranks
	if len(heads) > 0 && ranks.Broadcast(world, isNetworked(filepath.Dir(heads[0]))) {
		first = nil
		for rank := range world.Size() {
			first = append(first, rank)
		}
	}
	look(lacking(), first)
	if len(world.Nodes()) > 1 {
		look(lacking(), world.Nodes()[world.NodeOf(world.Rank())].Ranks)
	}
	return prints
}
