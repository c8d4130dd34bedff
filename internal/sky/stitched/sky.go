package stitched

import (
	"cmp"
	"image"
	"slices"
	"sync"

	"github.com/terasweep/terasweep/internal/files"
	"github.com/terasweep/terasweep/internal/ranks"
	"github.com/terasweep/terasweep/internal/sky/coadd"
	"github.com/terasweep/terasweep/internal/sky/seamless"
	"github.com/terasweep/terasweep/jobs"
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
	coadd    *Drawing // nil unless other grids are drawn straight from the inputs
}

// Open takes a node-local folder, and how many threads will draw at once.
func (r *Record) Open(scratch string, threads int) (*Sky, error) {
	return r.open(mpi.Solo(), files.OpenRandom, scratch, threads)
}

// OpenOn is Open for all the ranks of a run. It is collective.
func (r *Record) OpenOn(run *jobs.Run) (*Sky, error) {
	return r.open(run.World(), run.OpenFile, run.Scratch(), run.Threads())
}

func (r *Record) open(world *mpi.World, open files.Opener, scratch string, threads int) (*Sky, error) {
	solution, err := r.openSolution(open)
	s := &Sky{Record: r, Solution: solution, threads: threads}
	err = ranks.Agree(world, err)
	if needed := !r.HasStore() || r.FullLevel > 0; err == nil && (needed || r.Combine != "") {
		drawing, lost := r.Drawing(world, scratch, threads)
		if r.Combine != "" {
			s.coadd = drawing
		}
		if needed {
			err = lost
		}
	}
	if err != nil && solution != nil {
		solution.Close()
	}
	return s, err
}

// FromInputs reports whether the sky is a co-add whose inputs are still as they were. It is then drawn from
// those, with one interpolation.
func (s *Sky) FromInputs() bool { return s.coadd != nil }

// FromStore reports whether other grids are drawn from the store, and so need no inputs.
func (s *Sky) FromStore() bool { return s.HasStore() && !s.FromInputs() }

// UseStore makes a co-add read its store, as it must where some of its inputs cannot be seen.
func (s *Sky) UseStore() { s.coadd = nil }

// Unsolved is the sky with its seams left in, for timing. It must not be closed.
func (r *Record) Unsolved(threads int) *Sky {
	s := &Sky{Record: r, threads: threads}
	if r.Combine != "" {
		s.coadd, _ = r.Drawing(mpi.Solo(), "", threads) // without its inputs it reads the store
	}
	return s
}

// Meets reports whether the sky may have data in a cap.
func (s *Sky) Meets(c reproject.Cap) bool {
	if !s.FromInputs() {
		return c.MeetsTiles(s.Grid(), s.Cover.Level, s.Cover.Has)
	}
	for i := range s.coadd.Stack.Frames {
		if s.coadd.Stack.Frames[i].Footprint.Meets(c) {
			return true
		}
	}
	return false
}

// Close closes the sky's files.
func (s *Sky) Close() {
	s.Solution.Close()
	if d := s.inputs.drawing; d != nil {
		d.Pool.Close()
	}
}

// Flat draws the sky on grids whose pixels have about the given side, in radians.
func (s *Sky) Flat(pixelAngle float64) *Flat {
	if s.FromInputs() {
		return newFlat(s.coadd.Stack.Mosaic(s.coadd.Pool, pixelAngle, s.threads), s.threads)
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
