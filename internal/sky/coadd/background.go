package coadd

import (
	"bytes"
	"context"
	"image"
	"math"
	"slices"

	"github.com/terasweep/terasweep/gradient"
	"github.com/terasweep/terasweep/internal/ranks"
	"github.com/terasweep/terasweep/internal/sky/frames"
	"github.com/terasweep/terasweep/jobs"
	"github.com/terasweep/terasweep/mpi"
	"github.com/terasweep/terasweep/multigrid"
	"github.com/terasweep/terasweep/toast"
)

func (s *Stack) matchBackgrounds(ctx context.Context, run *jobs.Run, pool *frames.Pool) error {
	grid := s.comparisonGrid()
	samples, key, err := s.compare(ctx, run, pool, grid)
	if err != nil {
		return err
	}
	result, err := run.Step(ctx, jobs.Step{Name: "match", Key: key}, func(ctx context.Context) ([]byte, error) {
		m := newMatcher(s, grid, samples)
		backgrounds := make([][]Surface, len(s.Frames))
		for channel := 0; channel < s.Channels() && len(m.samples) > 0; channel++ {
			corrections, err := m.solve(ctx, run, channel)
			if err != nil {
				return nil, err
			}
			for frame, own := range m.byFrame {
				if len(own) > 0 {
					backgrounds[frame] = append(backgrounds[frame], m.fitSurface(frame, corrections))
				}
			}
		}
		return ranks.Encode(backgrounds), nil
	})
	if err != nil {
		return err
	}
	backgrounds, err := ranks.Decode[[][]Surface](result)
	for i, surfaces := range backgrounds {
		if len(surfaces) > 0 {
			s.Frames[i].Background = surfaces
		}
	}
	return err
}

// matcher finds what to add to each sample, so that the frames agree in every cell.
type matcher struct {
	stack     *Stack
	grid      multigrid.Grid // of cells
	cellAngle float64
	samples   []sample // of the frames that overlap another
	cells     [][2]int // the range of each one's samples
	cellAt    map[image.Point]int
	byFrame   [][]int
}

func newMatcher(s *Stack, pixels toast.Grid, samples []sample) *matcher {
	width, height := pixels.StripSize()
	m := &matcher{stack: s, cellAngle: cellSide * pixels.PixelAngle(), cellAt: map[image.Point]int{}, byFrame: make([][]int, len(s.Frames)),
		grid: multigrid.Grid{Width: width / cellSide, Height: height / cellSide, Topology: multigrid.Toast}}
	samples = slices.DeleteFunc(samples, func(s sample) bool { return math.IsNaN(float64(s.X + s.Y)) })
	overlaps := make([]bool, len(s.Frames))
	for i := 1; i < len(samples); i++ {
		if samples[i].cell() == samples[i-1].cell() {
			overlaps[samples[i].Frame], overlaps[samples[i-1].Frame] = true, true
		}
	}
	m.samples = slices.DeleteFunc(samples, func(s sample) bool { return !overlaps[s.Frame] })
	for i, s := range m.samples {
		if i == 0 || s.cell() != m.samples[i-1].cell() {
			m.cellAt[s.cell()] = len(m.cells)
			m.cells = append(m.cells, [2]int{i, i})
		}
		m.cells[len(m.cells)-1][1]++
		m.byFrame[s.Frame] = append(m.byFrame[s.Frame], i)
	}
	return m
}

// solve returns one channel's correction for each sample. It is the gradient-domain stitch, for a stack.
// Once each frame has its polynomial, let d be a sample less the mean of its cell. The common background is that mean
// plus u, whose step between two cells is nearest to the mean step of d over the frames that have both:
//
//	4 u(p) - Σ u(q) = Σ mean(d(p) - d(q))    over the four neighbours q
//
// So a nebula stays, as all frames share it, and a frame's own glow is averaged down with no step at its edge.
func (m *matcher) solve(ctx context.Context, run *jobs.Run, channel int) ([]float64, error) {
	departures := m.excesses(channel)
	corrections, pieces := m.fitPolynomials(departures)
	for i := range departures {
		departures[i] += corrections[i]
	}
	m.centre(departures)
	u, err := m.solvePoisson(ctx, run, m.divergence(departures))
	if err != nil {
		return nil, err
	}
	sums, weights := make([]float64, len(pieces)), make([]float64, len(pieces))
	for cell, span := range m.cells {
		for i := span[0]; i < span[1]; i++ {
			corrections[i] += float64(u[cell]) - departures[i]
			piece := pieces[m.samples[i].Frame]
			sums[piece] += float64(m.weight(i) * corrections[i])
			weights[piece] += m.weight(i)
		}
	}
	// Each set of joined frames keeps its mean level.
	for i, s := range m.samples {
		corrections[i] -= sums[pieces[s.Frame]] / weights[pieces[s.Frame]]
	}
	return corrections, nil
}

// weight is the share of its cell that a sample stands for.
func (m *matcher) weight(sample int) float64 {
	return float64(m.samples[sample].Pixels) / (cellSide * cellSide)
}

// centre takes from each sample's value the mean of its cell.
func (m *matcher) centre(values []float64) {
	for _, span := range m.cells {
		var sum, total float64
		for i := span[0]; i < span[1]; i++ {
			sum += float64(m.weight(i) * values[i])
			total += m.weight(i)
		}
		for i := span[0]; i < span[1]; i++ {
			values[i] -= sum / total
		}
	}
}

// divergence is the right-hand side. A side with no frame on both its cells adds nothing.
func (m *matcher) divergence(departures []float64) (points []multigrid.Point) {
	inCell := make([]int, len(m.stack.Frames)) // each frame's latest sample, plus 1
	for _, span := range m.cells {
		for i := span[0]; i < span[1]; i++ {
			inCell[m.samples[i].Frame] = i + 1
		}
		p, b := m.samples[span[0]].cell(), 0.0
		for _, step := range [...]image.Point{{1, 0}, {0, 1}, {-1, 0}, {0, -1}} {
			neighbour, covered := m.cellAt[m.grid.Fold(p.Add(step))]
			var sum, total float64
			for j := m.cells[neighbour][0]; covered && j < m.cells[neighbour][1]; j++ {
				if i := inCell[m.samples[j].Frame] - 1; i >= span[0] {
					weight := min(m.weight(i), m.weight(j))
					sum += float64(weight * (departures[i] - departures[j]))
					total += weight
				}
			}
			if total > 0 {
				b += sum / total
			}
		}
		if b != 0 {
			points = append(points, multigrid.Point{X: int32(p.X), Y: int32(p.Y), Value: float32(b)})
		}
	}
	return points
}

// solvePoisson returns u by cell. A coarse sphere is solved in lockstep, and refined where there are cells.
func (m *matcher) solvePoisson(ctx context.Context, run *jobs.Run, points []multigrid.Point) ([]float32, error) {
	coarsening := 0
	for m.grid.Coarsen(coarsening).Cells() > max(len(m.cells), 1<<14) {
		coarsening++
	}
	sparse := multigrid.NewSparse(m.grid, coarsening, points)
	problem := multigrid.Problem{Grid: m.grid, Coarsening: coarsening, Threads: run.Threads()}
	band, err := gradient.Solve(ctx, run.World(), problem, sparse.Points(coarsening))
	if err != nil {
		return nil, err
	}
	defer band.Close()
	var stored []float32
	for y := band.Lo; y < band.Hi; y++ {
		stored = append(stored, band.Row(y)...)
	}
	if stored, err = ranks.Concat(run.World(), stored, nil); err != nil {
		return nil, err
	}
	refiner := multigrid.NewRefiner(multigrid.Refinement{
		Grid: m.grid, Coarsening: coarsening, Stored: bytes.NewReader(mpi.Bytes(stored)), Smoothing: multigrid.Precise,
		Parts: func(int, image.Rectangle) ([]*multigrid.Sparse, error) { return []*multigrid.Sparse{sparse}, nil },
	})
	// The cells come in Z order, so each block is refined once.
	const side = multigrid.BlockSize
	u, values := make([]float32, len(m.cells)), make([]float32, side*side)
	var block image.Rectangle
	for cell, span := range m.cells {
		p := m.samples[span[0]].cell()
		if !p.In(block) {
			block = image.Rect(0, 0, side, side).Add(p.Div(side).Mul(side)).Intersect(m.grid.Bounds())
			if err := refiner.Read(0, block, values[:block.Dx()*block.Dy()]); err != nil {
				return nil, err
			}
		}
		u[cell] = values[(p.Y-block.Min.Y)*block.Dx()+p.X-block.Min.X]
	}
	return u, nil
}
