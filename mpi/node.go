package mpi

import (
	"encoding/binary"
	"os"
	"runtime"

	"golang.org/x/sys/unix"
)

// Node is one host of the job.
type Node struct {
	Name  string
	Ranks []int // ascending
}

// Nodes returns the job's hosts in order of their first ranks. The caller must not change it.
func (w *World) Nodes() []Node { return w.nodes }

// NodeOf returns the index in [World.Nodes] of a rank's host.
func (w *World) NodeOf(rank int) int { return w.nodeOf[rank] }

// Cores returns this rank's share of its node: the cores that it may run on, each divided among
// the ranks that may run on it too, within the container's CPU limit. It is at least 1.
func (w *World) Cores() int { return w.cores }

func hostName() string {
	name, err := os.Hostname()
	if err != nil {
		return "localhost"
	}
	return name
}

// survey learns every rank's host and cores.
func (w *World) survey(host string) {
	cores := allowedCores()
	report := append(binary.LittleEndian.AppendUint16(nil, uint16(len(host))), host...)
	index := map[string]int{}
	ranksOnCore := map[uint16]int{}
	for rank, report := range w.Allgather(append(report, Bytes(cores)...)) {
		end := 2 + binary.LittleEndian.Uint16(report)
		name := string(report[2:end])
		node, known := index[name]
		if !known {
			node = len(w.nodes)
			index[name] = node
			w.nodes = append(w.nodes, Node{Name: name})
		}
		w.nodes[node].Ranks = append(w.nodes[node].Ranks, rank)
		w.nodeOf = append(w.nodeOf, node)
		if name == host {
			for _, core := range Values[uint16](report[end:]) {
				ranksOnCore[core]++
			}
		}
	}
	share := 0.0
	for _, core := range cores {
		share += 1 / float64(ranksOnCore[core])
	}
	// The runtime has already lowered GOMAXPROCS to the container's limit.
	share *= min(1, float64(runtime.GOMAXPROCS(0))/float64(max(1, len(cores))))
	w.cores = max(1, int(share+1e-6))
}

func allowedCores() []uint16 {
	var set unix.CPUSet
	var cores []uint16
	known := unix.SchedGetaffinity(0, &set) == nil
	for core := 0; len(cores) < runtime.NumCPU() && core < 1<<16; core++ {
		if !known || set.IsSet(core) {
			cores = append(cores, uint16(core))
		}
	}
	return cores
}
