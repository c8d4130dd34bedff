// Package cutout resamples part of a solved sky onto an ordinary image.
package cutout

import (
	"context"
	"errors"
	"fmt"
	"image"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/terasweep/terasweep/internal/files"
	"github.com/terasweep/terasweep/internal/planes"
	"github.com/terasweep/terasweep/internal/record/status"
	"github.com/terasweep/terasweep/internal/sky/seamless"
	"github.com/terasweep/terasweep/internal/sky/stitched"
	"github.com/terasweep/terasweep/internal/user/exit"
	"github.com/terasweep/terasweep/internal/user/say"
	"github.com/terasweep/terasweep/jobs"
	"github.com/terasweep/terasweep/toast"
)

// Options say what to cut, from where, and to which file.
type Options struct {
	Job    jobs.Options // its Dir is the output
	Dir    string
	Like   string  // a FITS file whose first image gives the grid; or else:
	Center string  // RA,DEC
	Size   float64 // degrees
	Pixels int     // across; 0 keeps the sky's resolution

}

// Run writes the cutout.
func Run(ctx context.Context, o Options) error {
	write := formats[strings.ToLower(filepath.Ext(o.Job.Dir))]
	if write == nil {
		return exit.BadInputf("%s: name the output .fits, .npy or .png", o.Job.Dir)
	}
	output := files.Named{Path: o.Job.Dir, Inputs: append(status.InputsOf(o.Dir), o.Like), Force: o.Job.Force}
	if err := output.Check(); err != nil {
		return err
	}
	record, err := stitched.Load(stitched.Folder(o.Dir))
	if err != nil {
		return err
	}
	solution, err := record.OpenSolution()
	if err != nil {
		return err
	}
	defer solution.Close()
	c := &cut{record: record, solution: solution, threads: o.Job.Threads}
	if c.grid, err = gridOf(o, record.Grid()); errors.Is(err, files.ErrScratch) {
		return err
	} else if err != nil {
		return exit.With(exit.BadInput, err)
	}
	size := c.grid.size
	made := fmt.Sprintf("%s, of %d x %d pixels", output.Path, size.X, size.Y)
	if o.Job.Plan != nil {
		return say.Plan{Makes: made, Disk: "at most " + say.Bytes(int64(4*size.X*size.Y*record.Store.Channels))}.Print(o.Job.Plan)
	}

	if err := output.Write(func(file *os.File) error { return write(ctx, c, file) }); err != nil {
		return err
	}
	if c.covered.Load() == 0 {
		lon, lat := record.Fields[0].Center.LonLat()
		fmt.Fprintf(o.Job.Warnings, "terasweep: %s is empty: the sky has no data there. Its largest field is around %.4f,%.4f.\n", o.Job.Dir, lon, lat)
	}
	percent := math.Floor(100 * float64(c.covered.Load()) / float64(size.X*size.Y))
	say.Closing{Wrote: fmt.Sprintf("%s, %.0f%% with data", made, percent)}.Print(o.Job.Progress)
	return nil
}

// cut is a cutout being made.
type cut struct {
	record   *stitched.Record
	solution *seamless.Solution
	grid     grid
	threads  int

	// out is handed the blocks, in the sky's unit if linear is set.
	out     stitched.BlockWriter
	linear  bool
	covered atomic.Int64
}

func (c *cut) newFlat() *stitched.Flat {
	square := &mendedSquare{record: c.record, solution: c.solution}
	return stitched.NewFlat(c.record.Source(c.record.Grid().Level, square), c.grid.projection, c.grid.pixelAngle, c.threads)
}

// WriteRect counts a block's data, and passes it on.
func (c *cut) WriteRect(block image.Rectangle, pixels []float32) error {
	var covered int64
	for _, value := range pixels[:block.Dx()*block.Dy()] {
		if !planes.IsNaN(value) {
			covered++
		}
	}
	c.covered.Add(covered)
	if c.linear {
		c.toUnit(block, pixels)
	}
	return c.out.WriteRect(block, pixels)
}

// mendedSquare is the seamless TOAST square, to be read a covered tile at a time.
type mendedSquare struct {
	record   *stitched.Record
	solution *seamless.Solution
	readers  sync.Pool
}

func (m *mendedSquare) Size() (width, height int) {
	return m.record.Grid().Size(), m.record.Grid().Size()
}
func (m *mendedSquare) Channels() int { return m.record.Store.Channels }

func (m *mendedSquare) ReadRect(window image.Rectangle, pixels []float32) error {
	reader, ok := m.readers.Get().(*stitched.Reader)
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
