package stitched

import (
	"image"
	"slices"
	"sync"

	"github.com/terasweep/terasweep/internal/sky/seamless"
	"github.com/terasweep/terasweep/toast"
)

// Sky is a solved stitch, from which any grid can be drawn. Values are on the record's scale: one that is a
// flux in a pixel is that in a pixel of its PixelArea, whatever the grid.
type Sky struct {
	*Record
	Solution *seamless.Solution
	threads  int
}

// Open takes a node-local folder, and how many threads will draw at once.
func (r *Record) Open(scratch string, threads int) (*Sky, error) {
	solution, err := r.OpenSolution()
	return &Sky{Record: r, Solution: solution, threads: threads}, err
}

// Unsolved is the sky with its seams left in, for timing. It need not be closed.
func (r *Record) Unsolved(threads int) *Sky { return &Sky{Record: r, threads: threads} }

// Close closes the sky's files.
func (s *Sky) Close() { s.Solution.Close() }

// Flat draws the sky on grids whose pixels have about the given side, in radians.
func (s *Sky) Flat(pixelAngle float64) *Flat {
	square := &mendedSquare{record: s.Record, solution: s.Solution}
	return NewFlat(s.Source(s.Grid().Level, square), pixelAngle, s.threads)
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
