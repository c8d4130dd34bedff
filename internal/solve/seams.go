package solve

import (
	"image"

	"github.com/terasweep/terasweep/gradient"
	"github.com/terasweep/terasweep/internal/ranks"
	"github.com/terasweep/terasweep/internal/user/exit"
	"github.com/terasweep/terasweep/multigrid"
)

// medianRadius is in pixels.
const medianRadius = 96

// findEdges lists the seams' edges, in the image's coordinates and with no jumps.
func (j *job) findEdges() ([]gradient.Edge, error) {
	each := func(visit func(y int, k contact)) {
		for y := 0; y < j.shape.Height && j.Seams != gradient.None; y++ {
			j.cover.contacts(y, func(k contact) {
				if k.from.source != k.to.source {
					visit(y, k)
				}
			})
		}
	}
	count := 0
	each(func(_ int, k contact) { count += k.hi - k.lo })
	if count > maxSeamPixels {
		return nil, exit.Shared(j.tooRagged())
	}
	edges := make([]gradient.Edge, 0, count)
	each(func(y int, k contact) {
		for x := k.lo; x < k.hi; x++ {
			edges = append(edges, gradient.Edge{X: int32(x), Y: int32(y), From: uint32(k.from.source), To: uint32(k.to.source), Dir: k.dir})
		}
	})
	return edges, nil
}

// readJumps returns the step across each edge, with the channels interleaved. Each rank reads a share.
func (j *job) readJumps(edges []gradient.Edge) ([]float32, error) {
	const step = 8192
	rankCount, channels := j.world.Size(), j.shape.Colours()
	edges = edges[j.world.Rank()*len(edges)/rankCount : (j.world.Rank()+1)*len(edges)/rankCount]
	jumps := make([]float32, len(edges)*channels)
	err := ranks.Each(j.ctx, j.Job.Threads, (len(edges)+step-1)/step, func(part int) error {
		return j.read(func(r *reader) error {
			for i := part * step; i < min((part+1)*step, len(edges)); i++ {
				p := image.Pt(int(edges[i].X), int(edges[i].Y))
				q := j.cover.neighbour(p, edges[i].Dir)
				for c := range channels {
					jumps[i*channels+c] = float32(r.pixel(q.X, q.Y, c) - r.pixel(p.X, p.Y, c))
				}
			}
			return nil
		})
	})
	return ranks.Concat(j.world, jumps, err)
}

// toGrid moves an edge in the bottom half of the TOAST square to the strip, where that half is turned.
func (j *job) toGrid(e *gradient.Edge) {
	if j.grid.Topology != multigrid.Toast {
		return
	}
	if p, turned := j.grid.Strip().Fold(image.Pt(int(e.X), int(e.Y))); turned {
		e.X, e.Y = int32(p.X), int32(p.Y)
		e.Dir = e.Dir.Opposite()
	}
}

// matchSeams gives each channel its constants, and the right-hand side of the jumps that they leave.
func (j *job) matchSeams() error {
	edges, err := j.findEdges()
	if err != nil {
		return err
	}
	jumps, err := j.readJumps(edges)
	if err != nil {
		return err
	}
	j.edgesByRow = make([]int, j.grid.Height)
	for i := range edges {
		j.toGrid(&edges[i])
		j.edgesByRow[edges[i].Y]++
	}
	j.channels = make([]channel, j.shape.Colours())
	for c := range j.channels {
		for i := range edges {
			edges[i].Jump[0] = jumps[i*len(j.channels)+c]
		}
		pairs := j.Seams.Jumps(j.grid, edges, len(edges), 1, medianRadius)
		// Screening pulls every offset to zero, which leaves no place for constants.
		constants := make([]float32, len(j.cover.pieces))
		if j.Screen == 0 {
			constants = gradient.Constants(len(constants), pairs, 0)
		}
		j.channels[c] = channel{constants: constants, points: gradient.Points(j.grid, edges, 0, constants)}
	}
	return nil
}
