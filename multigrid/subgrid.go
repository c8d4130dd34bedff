package multigrid

import (
	"image"
	"sort"

	"github.com/terasweep/terasweep/mpi"
)

// A grid is shared among only so many ranks that each has leastRows or leastCells. A thinner band
// would be mostly halo. Under gatherBelow cells it goes to rank 0.
const leastRows, leastCells, gatherBelow = 16, 1 << 17, 128 * 128

// subgrid is one rank's part of a stored grid.
type subgrid struct {
	grid     Grid
	op       operator
	steps    []stepWeights
	transfer transfer
	// columnTaps restrict along x, where that is not a halving.
	columnTaps []tap
	coarser    *subgrid
	own        []span // the rows that each rank computes
	// rhs is the residual on the first grid, where u is the solution; above that u is a correction.
	rhs, u field
}

// field is a rank's rows of one array, and the rows of others that it reads.
type field struct {
	patch
	held []span // by rank
}

// Rows returns the band of rows, from lo up to hi, that a rank owns in a solve on g. It may be empty: coarser grids
// gather onto fewer ranks, which are spread evenly so that rows stay near those that they were restricted from.
func (g Grid) Rows(rank, ranks int) (lo, hi int) {
	owners := min(ranks, max(g.Height/leastRows, g.Cells()/leastCells, 1))
	if g.Cells() < gatherBelow {
		owners = 1
	}
	first := func(rank int) int { return (rank*owners + ranks - 1) / ranks * g.Height / owners }
	return first(rank), first(rank + 1)
}

// Owner is the rank whose [Grid.Rows] hold row y.
func (g Grid) Owner(y, ranks int) int {
	return sort.Search(ranks, func(rank int) bool {
		_, hi := g.Rows(rank, ranks)
		return y < hi
	})
}

// planSubgrids lays out the grids of p, from the finest that is stored, and allocates no field.
func planSubgrids(p Problem, ranks int) []*subgrid {
	var grids []*subgrid
	for i := p.Coarsening; i == p.Coarsening || i < p.Grid.Coarsenings(); i++ {
		l := &subgrid{grid: p.Grid.Coarsen(i), op: operatorAt(p.Grid, i, p.Screen), own: make([]span, ranks)}
		l.steps, l.transfer = smoothings[Quick].steps(l.op), transferFrom(l.grid)
		for r := range l.own {
			l.own[r].lo, l.own[r].hi = l.grid.Rows(r, ranks)
		}
		if len(grids) > 0 {
			grids[len(grids)-1].coarser = l
		}
		grids = append(grids, l)
	}
	for i, l := range grids {
		// Rows mirrored at the top or bottom lie no farther in than the rows that are wanted.
		all := span{0, l.grid.Height}
		for r, own := range l.own {
			rhs, u := own.grow(len(l.steps)), own.grow(1)
			if l.coarser != nil {
				rhs = rhs.union(l.transfer.y.over(l.coarser.own[r]))
			}
			if i > 0 {
				finer := grids[i-1]
				u = own.union(finer.transfer.y.under(finer.own[r].grow(len(finer.steps))))
			}
			l.rhs.held = append(l.rhs.held, rhs.intersect(all))
			l.u.held = append(l.u.held, u.intersect(all))
		}
	}
	return grids
}

func (l *subgrid) allocate(rank int, memory *arena) error {
	for _, f := range []*field{&l.rhs, &l.u} {
		rows := f.held[rank]
		values, err := memory.allocate(rows.len() * l.grid.Width)
		if err != nil {
			return err
		}
		f.patch = patchOver(image.Rect(0, rows.lo, l.grid.Width, rows.lo+rows.len()), values)
	}
	if l.coarser != nil && !l.transfer.x.halves() && l.coarser.own[rank].len() > 0 {
		l.columnTaps = make([]tap, l.grid.Width)
		for x := range l.columnTaps {
			l.columnTaps[x] = l.transfer.x.restriction(x)
		}
	}
	return nil
}

// halos lists what a rank trades to bring f's borrowed rows up to date. Its peers are the
// next rank on each side, except where bands are thinner than the halo or a grid is gathered.
func (l *subgrid) halos(f *field, rank int) []mpi.Halo {
	rows := func(s span) []float32 {
		if s.len() == 0 {
			return nil
		}
		return f.run(0, s.lo, s.len()*l.grid.Width)
	}
	var halos []mpi.Halo
	for peer := range l.own {
		send, recv := l.own[rank].intersect(f.held[peer]), l.own[peer].intersect(f.held[rank])
		if peer != rank && send.len()+recv.len() > 0 {
			halos = append(halos, mpi.Halo{Peer: peer, Send: rows(send), Recv: rows(recv)})
		}
	}
	return halos
}

// Cost is what [Solve] needs.
type Cost struct {
	Memory int64 // bytes of arrays on the rank that has most, in memory or in Problem.Scratch
	Halo   int64 // bytes that all ranks together send in one cycle
}

// Cost returns what solving p on the given number of ranks needs. It does not call p.RHS.
func (p Problem) Cost(ranks int) Cost {
	var cost Cost
	grids := planSubgrids(p, ranks)
	for r := range ranks {
		var memory int64
		for _, l := range grids {
			held, rowBytes := l.rhs.held[r].len()+l.u.held[r].len(), 4*int64(l.grid.Width)
			memory += int64(held) * rowBytes
			cost.Halo += int64(held-2*l.own[r].len()) * rowBytes
		}
		cost.Memory = max(cost.Memory, memory)
	}
	return cost
}
