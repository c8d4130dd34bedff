package doctor

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/terasweep/terasweep/mpi"
)

const (
	pingTag   = 1
	pings     = 100
	bulkBytes = 8 << 20
	bulkSends = 4
	mostLinks = 64
	// A gigabit link carries about 118 MB/s, and anything faster several times that.
	slowLink = 200e6
)

// A link is the way from rank 0 to another rank, as terasweep's own messages find it.
type link struct {
	node           string
	sameNode       bool
	latency        time.Duration // one way; the median
	bytesPerSecond float64       // the best
}

// measureLinks times one link at a time: to a neighbour on rank 0's node, and
// to an even sample of the other nodes. It is collective.
func measureLinks(world *mpi.World) []link {
	nodes := world.Nodes()
	peers := slices.Clone(nodes[0].Ranks[1:min(2, len(nodes[0].Ranks))])
	for i := 1; i < len(nodes); i += (len(nodes)-2)/mostLinks + 1 {
		peers = append(peers, nodes[i].Ranks[0])
	}
	var links []link
	for _, peer := range peers {
		switch world.Rank() {
		case 0:
			short, long := roundTrips(world, peer, 8, pings), roundTrips(world, peer, bulkBytes, bulkSends)
			links = append(links, link{nodes[world.NodeOf(peer)].Name, world.NodeOf(peer) == 0, short[pings/2] / 2, bulkBytes / long[0].Seconds()})
		case peer:
			for range pings + bulkSends {
				world.Recv(0, pingTag)
				world.Send(0, pingTag, nil)
			}
		}
	}
	return links
}

// roundTrips returns the times from a message to its empty answer, shortest first.
func roundTrips(world *mpi.World, peer, bytes, repeats int) []time.Duration {
	message, times := make([]byte, bytes), make([]time.Duration, repeats)
	for i := range times {
		start := time.Now()
		world.Send(peer, pingTag, message)
		world.Recv(peer, pingTag)
		times[i] = time.Since(start)
	}
	slices.Sort(times)
	return times
}

func (l link) String() string {
	return fmt.Sprintf("latency %.0f µs, bandwidth %.0f MB/s", l.latency.Seconds()*1e6, l.bytesPerSecond/1e6)
}

func checkLinks(links []link) []Finding {
	var findings []Finding
	if len(links) > 0 && links[0].sameNode {
		findings = append(findings, Finding{"network", OK, "within a node: " + links[0].String(), ""})
		links = links[1:]
	}
	if len(links) == 0 {
		return findings
	}
	slices.SortFunc(links, func(a, b link) int { return cmp.Compare(a.bytesPerSecond, b.bytesPerSecond) })
	worst, typical := links[0], links[len(links)/2]
	between := Finding{"network", OK, "between nodes: " + typical.String(), ""}
	switch {
	case typical.bytesPerSecond < slowLink:
		between.Level = Warning
		between.Remedy = "if the cluster has a faster network, build against the site's MPI, or name the interface with mpirun --mca btl_tcp_if_include ib0"
	case worst.bytesPerSecond < typical.bytesPerSecond/3:
		between.Level = Warning
		between.Detail += fmt.Sprintf("; but to %s: %s", worst.node, worst)
		between.Remedy = "if it stays so, leave that node out (sbatch --exclude) and tell the site's staff"
	}
	return append(findings, between)
}
