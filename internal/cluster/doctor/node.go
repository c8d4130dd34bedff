package doctor

import (
	"cmp"
	"fmt"
	"os"
	"slices"

	"golang.org/x/sys/cpu"
	"golang.org/x/sys/unix"

	"github.com/terasweep/terasweep/internal/planes"
	"github.com/terasweep/terasweep/internal/ranks"
	"github.com/terasweep/terasweep/mpi"
)

// rankFacts is what a rank knows of itself.
type rankFacts struct {
	Library       string
	Threads       int
	Cores         unix.CPUSet // where it may run
	LauncherCores unix.CPUSet // where its parent may run: the allocation
	HasAVX2, SIMD bool
	Scratch       scratchFacts // on a node's first rank only
}

type node struct {
	name  string
	ranks []rankFacts
}

func gatherNodes(world *mpi.World, opts Options) []node {
	mine := rankFacts{Library: mpi.Library(), Threads: opts.Threads, HasAVX2: cpu.X86.HasAVX2, SIMD: planes.AVX2}
	// Sets that cannot be read stay empty, which checkBinding reports.
	_ = unix.SchedGetaffinity(0, &mine.Cores)
	_ = unix.SchedGetaffinity(os.Getppid(), &mine.LauncherCores)
	if ranks.LeadsNode(world) {
		mine.Scratch = probeScratch(opts.Scratch)
	}
	all := ranks.Gather(world, mine)
	if world.Rank() != 0 {
		return nil
	}
	nodes := make([]node, len(world.Nodes()))
	for i, n := range world.Nodes() {
		nodes[i].name = n.Name
		for _, rank := range n.Ranks {
			nodes[i].ranks = append(nodes[i].ranks, all[rank])
		}
	}
	return nodes
}

// where names the nodes whose first rank meets a condition.
func where(nodes []node, condition func(rankFacts) bool) []string {
	var names []string
	for _, n := range nodes {
		if condition(n.ranks[0]) {
			names = append(names, n.name)
		}
	}
	return names
}

func checkLibrary(nodes []node) Finding {
	library, ranks := nodes[0].ranks[0].Library, 0
	for _, n := range nodes {
		ranks += len(n.ranks)
	}
	if others := where(nodes, func(r rankFacts) bool { return r.Library != library }); others != nil {
		return Finding{"MPI", Warning, fmt.Sprintf("%s has %s, but another release is on %s", nodes[0].name, library, some(others)),
			"load the same MPI module on every node, and pass LD_LIBRARY_PATH on with mpirun -x"}
	}
	return Finding{"MPI", OK, fmt.Sprintf("%s; %s on %s", library, count(ranks, "rank"), count(len(nodes), "node")), ""}
}

func checkBinding(nodes []node) Finding {
	allThreads, allCores := 0, 0
	for _, n := range nodes {
		var used unix.CPUSet
		threads := 0
		for _, r := range n.ranks {
			threads += r.Threads
			for word := range used {
				used[word] |= r.Cores[word]
			}
		}
		cores, offered := used.Count(), n.ranks[0].LauncherCores.Count()
		share := max(1, max(cores, offered)/len(n.ranks))
		switch {
		case cores == 0:
			return Finding{"binding", Warning, "the cores of " + n.name + " cannot be read", "set --threads yourself"}
		case cores < offered:
			return Finding{"binding", Warning, fmt.Sprintf("on %s, binding holds %s to %d of %d cores", n.name, count(len(n.ranks), "rank"), cores, offered),
				fmt.Sprintf("use mpirun --bind-to none or srun --cpus-per-task=%d, or let terasweep batch write the job", share)}
		case threads > cores:
			return Finding{"binding", Warning, fmt.Sprintf("on %s, %d threads compete for %s", n.name, threads, count(cores, "core")),
				fmt.Sprintf("start at most %s on that node, and leave out --threads", count(cores, "rank"))}
		}
		allThreads, allCores = allThreads+threads, allCores+cores
	}
	return Finding{"binding", OK, count(allThreads, "thread") + " on " + count(allCores, "core"), ""}
}

func checkVectors(nodes []node) Finding {
	if without := where(nodes, func(r rankFacts) bool { return !r.HasAVX2 }); without != nil {
		return Finding{"vectors", Warning, "no AVX2 on " + some(without) + ": results are the same, but come more slowly",
			"ask for newer nodes, as with sbatch --constraint; in a virtual machine, pass the host's CPU model through"}
	}
	if off := where(nodes, func(r rankFacts) bool { return !r.SIMD }); off != nil {
		return Finding{"vectors", Warning, "AVX2 is switched off on " + some(off), "unset TERASWEEP_SIMD"}
	}
	return Finding{"vectors", OK, "AVX2", ""}
}

// least returns the node whose first rank has the smallest measure.
func least[T cmp.Ordered](nodes []node, measure func(rankFacts) T) node {
	return slices.MinFunc(nodes, func(a, b node) int { return cmp.Compare(measure(a.ranks[0]), measure(b.ranks[0])) })
}
