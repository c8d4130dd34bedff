package stitched

import (
	"cmp"
	"image"
	"slices"
	"sync"

	"github.com/terasweep/terasweep/internal/ranks"
	"github.com/terasweep/terasweep/internal/sky/coadd"
	"github.com/terasweep/terasweep/internal/sky/frames"
	"github.com/terasweep/terasweep/internal/sky/seamless"
	"github.com/terasweep/terasweep/internal/user/exit"
	"github.com/terasweep/terasweep/mpi"
	"github.com/terasweep/terasweep/reproject"
	"github.com/terasweep/terasweep/toast"
)

// Sky is a solved stitch, from which any grid can be drawn. Values are on the record's scale: one that is a
// flux in a pixel is that in a pixel of its PixelArea, whatever the grid.
type Sky struct {
	*Record
	Solution *seamless.Solution
	threads  int
	stack    *coadd.Stack // nil if the store is to be read
	pool     *frames.Pool
}

// Open takes a node-local folder, and how many threads will draw at once.
func (r *Record) Open(scratch string, threads int) (*Sky, error) {
	solution, err := r.OpenSolution()
	s := &Sky{Record: r, Solution: solution, threads: threads}
	if r.Combine != "" {
		s.stack, s.pool = coadd.Load(r.Folder.RecipePath(), r.Plan, frames.NewOpener(scratch, r.Grid().Planet, threads))
	}
	if err == nil && r.FullLevel > 0 && !s.FromInputs() {
		s.Close()
		err = exit.BadInputf("%s: is drawn from its inputs, and some are gone or changed; run terasweep sky again", r.Folder)
	}
	return s, err
}

// FromInputs reports whether the sky is a co-add whose inputs are still as they were. It is then drawn from
// those, with one interpolation.
func (s *Sky) FromInputs() bool { return s.stack != nil }

// Unsolved is the sky with its seams left in, for timing. The stack is nil to read the store. It must not be closed.
func (r *Record) Unsolved(stack *coadd.Stack, pool *frames.Pool, threads int) *Sky {
	return &Sky{Record: r, threads: threads, stack: stack, pool: pool}
}

// Meets reports whether the sky may have data in a cap.
func (s *Sky) Meets(c reproject.Cap) bool {
	if !s.FromInputs() {
		return c.MeetsTiles(s.Grid(), s.Cover.Level, s.Cover.Has)
	}
	for i := range s.stack.Frames {
		if s.stack.Frames[i].Footprint.Meets(c) {
			return true
		}
	}
	return false
}

// Agree makes all ranks read the store, unless all see the inputs. It is collective.
func (s *Sky) Agree(world *mpi.World) {
	if slices.Contains(ranks.Allgather(world, s.FromInputs()), false) {
		s.stack = nil
	}
}

// Close closes the sky's files.
func (s *Sky) Close() {
	s.Solution.Close()
	if s.pool != nil {
		s.pool.Close()
	}
}

// Flat draws the sky on grids whose pixels have about the given side, in radians.
func (s *Sky) Flat(pixelAngle float64) *Flat {
	if s.FromInputs() {
		return newFlat(s.stack.Mosaic(s.pool, pixelAngle, s.threads), s.threads)
	}
	square := &mendedSquare{record: s.Record, solution: s.Solution}
	return NewFlat(s.Source(s.Grid().Level, square), pixelAngle, s.threads)
}

// Rows describes the sources of a result whose values were multiplied by a last factor.
func (s *Sky) Rows(factor float64) []coadd.Row {
	rows := make([]coadd.Row, len(s.Sources))
	for i, source := range s.Sources {
		rows[i] = coadd.Row{Name: source.Name, Scale: cmp.Or(source.Scale, 1) * factor, Weight: source.Weight / (factor * factor)}
		for channel, constants := range s.Solution.Constants {
			offset := float64(constants[i+1])
			if channel < len(source.Offset) {
				offset += source.Offset[channel]
			}
			rows[i].Offset = append(rows[i].Offset, offset*factor)
		}
	}
	return rows
}

// mendedSquare is the seamless TOAST square, to be read a covered tile at a time.
type mendedSquare struct {
	record   *Record
	solution *seamless.Solution
	readers  sync.Pool
}

func (m *mendedSquare) Size() (width, height int) {
	return m.record.Grid().Size(), m.record.Grid().Size()
}
func (m *mendedSquare) Channels() int { return m.record.Store.Channels }

func (m *mendedSquare) ReadRect(window image.Rectangle, pixels []float32) error {
	reader, ok := m.readers.Get().(*Reader)
	if !ok {
		reader = m.record.NewReader(m.solution)
	}
	defer m.readers.Put(reader)
	defer reader.Close()
	at := window.Min.Div(toast.TileSize)
	tile, err := reader.Read(toast.Tile{Level: m.record.Grid().Level, X: at.X, Y: at.Y})
	if err != nil {
		return err
	}
	copy(pixels, tile.Mended)
	for plane := range slices.Chunk(pixels, len(tile.Labels)) {
		if tile.Turned {
			slices.Reverse(plane)
		}
	}
	return nil
}
