package seamless

import (
	"image"
	"math"
	"time"

	"github.com/terasweep/terasweep/gradient"
	"github.com/terasweep/terasweep/multigrid"
)

// Cost is what a solve is expected to need.
type Cost struct {
	StoredLevel int
	Solve       time.Duration // CPU time of Solve, over all ranks
	Refine      time.Duration // CPU time of Offset over all the covered pixels
	Memory      int64         // bytes on the rank that has most
	Disk        int64         // bytes of the tiles' files and the solution
	Halo        int64         // bytes sent between ranks
}

// Work in units of one cell of one smoothed block, from profiles of this package.
const (
	workPerPlainCell  = 0.12
	workPerStoredCell = 5
	workPerEdge       = 250
	usualCycles       = 3
)

// Estimate predicts the cost of p, whose Tiles are not needed, from the number of pixels with data.
// It takes the sources to be compact and of equal size, and times this machine for a few milliseconds.
func Estimate(p Problem, covered int64, ranks int) Cost {
	g, pixels, channels := shape{Level: p.Level}.grid(), float64(covered), float64(p.Channels)
	cost := Cost{StoredLevel: p.storedLevel(int(covered))}
	edges := 2.5 * math.Sqrt(pixels) * max(math.Sqrt(float64(p.Sources))-1, 0)
	cost.Disk = int64(2*edges)*int64(edgeSize(p.Channels)) + covered>>16*coverageSize
	if p.Mode == gradient.None || edges == 0 {
		return cost
	}
	stored := cells(g.Coarsen(cost.StoredLevel))
	lockstep := multigrid.Problem{Grid: g, Level: cost.StoredLevel}.Cost(ranks)
	cost.Memory = min(lockstep.Memory, rankMemory) + int64(p.Channels)*24<<20
	cost.Disk += 4 * int64(stored*p.Channels)
	cost.Halo = lockstep.Halo * usualCycles * int64(p.Channels)

	refine := edges * workPerEdge / 3
	for level := range cost.StoredLevel {
		area := math.Ldexp(pixels, -2*level)
		seamed := -area * math.Expm1(-math.Ldexp(edges, -level)*multigrid.BlockSize*1.2/area)
		refine += seamed + (area-seamed)*workPerPlainCell
	}
	unit := smoothingTime() * channels
	cost.Solve = time.Duration(unit * (edges*workPerEdge + float64(stored)*workPerStoredCell))
	cost.Refine = time.Duration(unit * refine)
	return cost
}

// smoothingTime is the nanoseconds that this machine takes to refine a cell near a seam.
func smoothingTime() float64 {
	g := multigrid.Grid{Width: multigrid.BlockSize, Height: multigrid.BlockSize}
	part := multigrid.NewSparse(g, 0, []multigrid.Point{{Value: 1}})
	refiner := multigrid.NewRefiner(multigrid.Refinement{
		Grid: g, Level: 1,
		Stored: func(image.Rectangle, []float32) error { return nil },
		Parts:  func(int, image.Rectangle) ([]*multigrid.Sparse, error) { return []*multigrid.Sparse{part}, nil },
	})
	block, best := make([]float32, cells(g)), time.Hour
	for range 40 {
		start := time.Now()
		_ = refiner.Read(0, g.Bounds(), block) // neither callback fails
		best = min(best, time.Since(start))
	}
	return float64(best) / float64(len(block))
}
