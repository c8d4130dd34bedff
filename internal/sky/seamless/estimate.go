package seamless

import (
	"bytes"
	"image"
	"math"
	"math/rand/v2"
	"time"

	"github.com/terasweep/terasweep/gradient"
	"github.com/terasweep/terasweep/internal/ranks/rusage"
	"github.com/terasweep/terasweep/multigrid"
)

// Cost is what a solve is expected to need, over all ranks.
type Cost struct {
	Solve   time.Duration // CPU time of Solve
	Refine  time.Duration // CPU time of Offset over all the covered pixels
	Disk    int64         // bytes of the tiles' files and the solution
	Sectors float64       // the pieces that ranks share out
}

// RankCost is what depends on the number of ranks.
type RankCost struct {
	Memory int64 // bytes on the rank that has most
	Halo   int64 // bytes sent between all ranks
}

// The work of the other steps beside those that are timed, from profiles of this package.
const (
	plainPerSmoothed  = 0.2 // a cell that is only interpolated, for one that is smoothed too
	storedPerSmoothed = 4   // a cell of the stored level
	filesPerMedian    = 4   // reading, writing and tallying an edge, for its median
	tilePerMedian     = 600 // opening a tile's file three times
	buildsPerPart     = 4   // of a sector's right-hand side, where the cache cannot hold all
	coarseShare       = 0.1 // of a whole part's memory
	maxTiles          = 256 * 64
	// bytesPerCachedEdge includes the garbage collector's slack.
	bytesPerCachedEdge = 140
)

// likelyEdges takes the sources to be compact and of equal size.
func (p Problem) likelyEdges(covered int64) float64 {
	if p.Mode == gradient.None {
		return 0
	}
	return 2.7 * math.Sqrt(float64(covered)) * max(math.Sqrt(float64(p.Sources-1))-1, 0) // label 0 is no source
}

// refined is how many channels' offsets are read.
func (p Problem) refined() int {
	if p.MeanGreen {
		return p.Channels - 1
	}
	return p.Channels
}

// cachedWhole is how many edges' right-hand sides, of any channel, the cache holds.
func (p Problem) cachedWhole(covered int64) float64 {
	side := float64(sectorSide(p.hasDenseSeams(int(covered))))
	perSector := p.likelyEdges(covered) * min(1, max(side*side/float64(covered), 1.0/maxTiles))
	return max(cachedEdges, perSector*float64(cachedParts(p.Channels)))
}

// EstimateRanks is like Estimate.
func EstimateRanks(p Problem, covered int64, ranks int) RankCost {
	if p.likelyEdges(covered) == 0 {
		return RankCost{}
	}
	g, storedLevel := shape{Level: p.Level}.grid(), p.storedLevel(int(covered))
	lockstep := multigrid.Problem{Grid: g, Coarsening: storedLevel}.Cost(ranks)
	blocks := multigrid.Refinement{Grid: g, Coarsening: storedLevel}.Memory(int(covered)) * int64(p.refined())
	// A rank loads the edges of its own part of the sky, and those around it.
	loaded := p.likelyEdges(covered) * float64(p.refined()) * min(1, 2/float64(ranks))
	room := p.cachedWhole(covered)
	cached := min(loaded, room) + min(loaded, coarsePerWhole*room)*coarseShare
	return RankCost{Memory: max(min(lockstep.Memory, rankMemory), int64(cached*bytesPerCachedEdge)+blocks*5/4),
		Halo: lockstep.Halo * multigrid.UsualCycles * int64(p.Channels)}
}

// Estimate predicts the cost of p, whose Tiles are not needed, from the number of pixels with data.
// It times this machine for a tenth of a second.
func Estimate(p Problem, covered int64) Cost {
	pixels, channels, edges := float64(covered), float64(p.Channels), p.likelyEdges(covered)
	cost := Cost{Sectors: min(pixels/(minSectorSide*minSectorSide), maxTiles)}
	cost.Disk = int64(2*edges)*int64(edgeSize(p.Channels)) + covered>>16*coverageSize
	if edges == 0 {
		return cost
	}
	storedLevel, room := p.storedLevel(int(covered)), p.cachedWhole(covered)
	stored := shape{Level: p.Level}.grid().Coarsen(storedLevel).Cells()
	cost.Disk += 4 * int64(stored*p.Channels)

	unit := timeUnits(storedLevel, p.Mode)
	refining := edges * unit.restriction
	if edges*float64(p.refined()) > room {
		refining *= buildsPerPart
	}
	for k := range storedLevel {
		// A seam makes a band of cells rough, and bands overlap where seams are close.
		const band = multigrid.BlockSize * 0.8
		area := math.Ldexp(pixels, -2*k)
		rough := -area * math.Expm1(-math.Ldexp(edges, -k)*band/area)
		refining += (rough + (area-rough)*plainPerSmoothed) * unit.smoothing
	}
	// Checking the worst seams restricts the sectors around them again.
	again := min(1, maxSeams*usualSectorSide*usualSectorSide/pixels)
	perEdge := unit.median*(channels+filesPerMedian) + unit.restriction*channels*(1+again)
	opening := min(pixels/(1<<16), maxTiles) * tilePerMedian * unit.median
	cost.Solve = time.Duration(opening + edges*perEdge + float64(stored)*storedPerSmoothed*unit.smoothing*channels)
	cost.Refine = time.Duration(refining * float64(p.refined()))
	return cost
}

// units are this machine's nanoseconds, in one channel, for a cell's smoothing and an edge's median and restriction.
type units struct{ smoothing, median, restriction float64 }

// timeUnits rehearses the solve on one sector with a few slanted seams.
func timeUnits(storedLevel int, mode gradient.Mode) (u units) {
	const seams = 16
	g := multigrid.Grid{Width: usualSectorSide, Height: usualSectorSide}
	var edges []gradient.Edge
	rng := rand.New(rand.NewPCG(1, 1))
	for y := range int32(usualSectorSide - 1) {
		for seam := range int32(seams) {
			e := gradient.Edge{X: seam*64 + y/2, Y: y, From: uint32(seam), To: uint32(seam + 1)}
			e.Jump[0] = rng.Float32()
			edges = append(edges, e)
		}
	}
	u.median = timeOf(func() { gradient.Median(g, edges, len(edges), 1, medianRadius) }) / float64(len(edges))
	var parts [1]*multigrid.Sparse
	u.restriction = timeOf(func() {
		parts[0] = multigrid.NewSparse(g, min(max(storedLevel, 1), g.Coarsenings()-1), gradient.Points(g, edges, 0, make([]float32, seams+1)))
	}) / float64(len(edges))
	refiner := multigrid.NewRefiner(multigrid.Refinement{
		Grid: g, Coarsening: 1, Smoothing: smoothingFor(mode),
		Stored: bytes.NewReader(make([]byte, 4*g.Coarsen(1).Cells())),
		Parts:  func(int, image.Rectangle) ([]*multigrid.Sparse, error) { return parts[:], nil },
	})
	rough := image.Rect(256, 0, 1024, 512)
	offsets := make([]float32, rough.Dx()*rough.Dy())
	u.smoothing = timeOf(func() { _ = refiner.Read(0, rough, offsets) }) / float64(len(offsets)) // nothing in memory fails
	return u
}

// timeOf is the mean CPU time of work, in nanoseconds.
func timeOf(work func()) float64 {
	const runs = 4
	work()
	return float64(rusage.TimeOf(func() {
		for range runs {
			work()
		}
	})) / runs
}
