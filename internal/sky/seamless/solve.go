// Package seamless solves for the offsets that remove the seams of a stitched TOAST sky.
//
// Stitching leaves each tile's seam edges with WriteTile. Solve smooths their jumps, fits a
// constant to each source, and solves a coarse level of the rest in lockstep. A Solution then
// refines that to single pixels, where and when they are wanted. All cost follows the covered
// tiles, whatever the level. A rank works on its own run of sectors, and writes its own stretches of the file.
package seamless

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"github.com/terasweep/terasweep/gradient"
	"github.com/terasweep/terasweep/internal/files"
	"github.com/terasweep/terasweep/internal/ranks"
	"github.com/terasweep/terasweep/internal/user/exit"
	"github.com/terasweep/terasweep/mpi"
	"github.com/terasweep/terasweep/multigrid"
)

const (
	// AutoLevel as Problem.StoredLevel chooses it from the tiles' area.
	AutoLevel = -1
	// medianRadius is in pixels.
	medianRadius = 192
	// rankMemory is the most bytes of arrays that a rank holds before they go to scratch files.
	rankMemory = 768 << 20
	// maxStoredCells bounds a stored level that the user chooses.
	maxStoredCells = 1 << 32
)

// Problem is a stitched sky.
type Problem struct {
	Level    int // of the TOAST image
	Channels int // 1 to 3
	Sources  int // all labels are below this
	// MeanGreen tells an estimate that the readers will not refine green.
	MeanGreen bool
	Mode      gradient.Mode
	// StoredLevel is --stored-level: the coarsening (see package multigrid) of the grid that is solved in lockstep and stored.
	StoredLevel int
	Tiles       []Tile // those that have data, in any order
	Key         string // kept in the solution, for the caller to tell whether it is current

	Threads int
	Scratch string
	Open    files.Opener // of the tiles' files and the solution's
	// Progress, if not nil, is told of each step as it ends.
	Progress func(done, total int)
}

// Check refuses a stored level that cannot work.
func (p Problem) Check() error {
	g := shape{Level: p.Level}.grid()
	least := 0
	for g.Coarsen(least).Cells() > maxStoredCells {
		least++
	}
	if p.StoredLevel != AutoLevel && (p.StoredLevel < least || p.StoredLevel >= g.Coarsenings()) {
		return exit.BadInputf("--stored-level %d: at level %d it must be from %d to %d", p.StoredLevel, p.Level, least, g.Coarsenings()-1)
	}
	return nil
}

func (p Problem) storedLevel(covered int) int {
	if p.StoredLevel != AutoLevel {
		return p.StoredLevel
	}
	g := shape{Level: p.Level}.grid()
	coarsening := g.StoredCoarsening(covered)
	// Between dense seams every coarse block needs smoothing, and each rank that refined one would load all its edges.
	for p.hasDenseSeams(covered) && coarsening > 2 && g.Coarsen(coarsening-1).Cells() <= min(covered/16, 1<<22) {
		coarsening--
	}
	return coarsening
}

// hasDenseSeams is true of a large sky whose sources show for under 1,024 pixels each way.
func (p Problem) hasDenseSeams(covered int) bool {
	return covered >= 1<<25 && covered < p.Sources<<20 && p.Mode != gradient.None
}

// solver is one rank's state. Its methods that return an error are collective, and fail on all ranks or none.
type solver struct {
	header
	problem Problem
	ctx     context.Context
	world   *mpi.World
	temp    string
	lo, hi  int             // this rank's sectors
	pairs   []gradient.Pair // on rank 0
}

// Solve writes the solution of p to path, and gives rank 0 its summary. All ranks call it with the same problem, and
// succeed or fail together. The file has the same bytes for any number of ranks and threads.
func Solve(ctx context.Context, world *mpi.World, p Problem, path string) (summary Summary, err error) {
	if err := p.Check(); err != nil {
		return summary, err
	}
	covered := 0
	for _, t := range p.Tiles {
		covered += t.Area.Dx() * t.Area.Dy()
	}
	s := &solver{problem: p, ctx: ctx, world: world, header: header{
		Summary: Summary{Key: p.Key, Mode: p.Mode, StoredLevel: p.storedLevel(covered), MeanSteps: true},
		shape:   shape{p.Level, p.Channels, p.Sources},
		atlas:   newAtlas(p.Tiles, p.hasDenseSeams(covered)),
	}}
	s.temp = ranks.Broadcast(world, files.TempName(path))
	steps := []func() error{s.create, s.countEdges, s.smoothSeams, s.fitConstants}
	for channel := range p.Channels {
		steps = append(steps, func() error { return s.solveChannel(channel) })
	}
	steps = append(steps, s.measure, func() error { return s.finish(path) })
	for i, step := range steps {
		if err := step(); err != nil {
			_ = ranks.Do(world, func() error { return os.Remove(s.temp) }) // the step's error matters more
			return summary, err
		}
		if p.Progress != nil {
			p.Progress(i+1, len(steps))
		}
	}
	return s.Summary, nil
}

func (s *solver) create() error {
	return ranks.Do(s.world, func() error {
		if err := os.MkdirAll(filepath.Dir(s.temp), 0o777); err != nil {
			return err
		}
		return os.WriteFile(s.temp, preamble(solvedMagic), 0o666)
	})
}

// withFile opens the unfinished file for one step. Closing it makes the writes visible on other nodes.
func (s *solver) withFile(use func(files.Random) error) error {
	f, err := s.problem.Open(s.temp, os.O_RDWR)
	if err == nil {
		err = errors.Join(use(f), f.Close())
	}
	return ranks.Agree(s.world, err)
}

func (s *solver) fitConstants() (err error) {
	s.Constants, err = ranks.Once(s.world, func() (constants [][]float32, _ error) {
		pairs := s.pairs
		if !s.Smooth {
			pairs = nil
		}
		for channel := range s.Channels {
			constants = append(constants, gradient.Constants(s.Sources, pairs, channel))
		}
		return constants, nil
	})
	return err
}

func (s *solver) solveChannel(channel int) error {
	if !s.Smooth {
		return nil
	}
	parts, err := s.restrict(channel)
	if err != nil {
		return err
	}
	band, err := gradient.Solve(s.ctx, s.world, multigrid.Problem{
		Grid: s.grid(), Coarsening: s.StoredLevel, Threads: s.problem.Threads, Memory: rankMemory, Scratch: s.problem.Scratch,
	}, parts...)
	if errors.Is(err, multigrid.ErrNotConverged) {
		return exit.Shared(fmt.Errorf("channel %d: %w; mask the extreme pixels on the seams, or use --seams none", channel, err))
	} else if err != nil {
		return err
	}
	defer band.Close()
	s.Convergence = append(s.Convergence, band.Convergence)
	return s.withFile(func(f files.Random) error {
		out := bufio.NewWriterSize(io.NewOffsetWriter(f, s.storedAt(channel, band.Lo)), 1<<20)
		for y := band.Lo; y < band.Hi; y++ {
			_, _ = out.Write(mpi.Bytes(band.Row(y))) // Flush returns the error
		}
		return out.Flush()
	})
}

// restrict brings this rank's sectors down to the stored grid, and sends the points to the owners of their rows.
// It returns those for its own rows, in the order of their sectors.
func (s *solver) restrict(channel int) ([][]multigrid.Point, error) {
	parts := make([][]multigrid.Point, s.hi-s.lo)
	err := s.withFile(func(f files.Random) error {
		solution := Solution{header: s.header, file: f}
		return ranks.Each(s.ctx, s.problem.Threads, len(parts), func(i int) error {
			if s.Sectors[s.lo+i].Edges == 0 {
				return nil
			}
			part, err := solution.loadPart(partKey{s.lo + i, channel})
			if err == nil {
				parts[i] = part.Points(s.StoredLevel)
			}
			return err
		})
	})
	stored, parcels := s.grid().Coarsen(s.StoredLevel), map[int][]multigrid.Point{}
	var owner, lo, hi int
	for _, points := range parts {
		for _, p := range points {
			if y := int(p.Y); y < lo || y >= hi {
				owner = stored.Owner(y, s.world.Size())
				lo, hi = stored.Rows(owner, s.world.Size())
			}
			parcels[owner] = append(parcels[owner], p)
		}
	}
	return ranks.Deliver(s.world, parcels, err)
}

// finish appends the header, and gives the file its name.
func (s *solver) finish(path string) error {
	return ranks.Do(s.world, func() error {
		text, err := json.Marshal(s.header)
		if err != nil {
			return err
		}
		f, err := os.OpenFile(s.temp, os.O_WRONLY, 0)
		if err != nil {
			return err
		}
		_, err = f.WriteAt(le.AppendUint32(text, uint32(len(text))), s.storedAt(s.Channels, 0))
		if err := errors.Join(err, f.Close()); err != nil {
			return err
		}
		return os.Rename(s.temp, path)
	})
}
