// Package cutout resamples part of a solved sky onto an ordinary image.
package cutout

import (
	"context"
	"errors"
	"fmt"
	"image"
	"io"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/terasweep/terasweep/internal/files"
	"github.com/terasweep/terasweep/internal/planes"
	"github.com/terasweep/terasweep/internal/record/status"
	"github.com/terasweep/terasweep/internal/sky/seamless"
	"github.com/terasweep/terasweep/internal/sky/stitched"
	"github.com/terasweep/terasweep/internal/user/exit"
	"github.com/terasweep/terasweep/toast"
)

// Options say what to cut, from where, and to which file.
type Options struct {
	Dir, Output string
	Like        string  // a FITS file whose first image gives the grid; or else:
	Center      string  // RA,DEC
	Size        float64 // degrees
	Pixels      int     // across; 0 keeps the sky's resolution

	Threads     int
	Scratch     string
	DryRun      bool
	Force       bool
	Log, Stdout io.Writer
	Warnings    io.Writer
}

// Run writes the cutout.
func Run(ctx context.Context, o Options) error {
	write := formats[strings.ToLower(filepath.Ext(o.Output))]
	if write == nil {
		return exit.BadInputf("%s: name the output .fits, .npy or .png", o.Output)
	}
	output := files.Named{Path: o.Output, Inputs: append(status.InputsOf(o.Dir), o.Like), Force: o.Force}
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
	c := &cut{record: record, solution: solution, threads: o.Threads}
	if c.grid, err = gridOf(o, record.Grid()); errors.Is(err, files.ErrScratch) {
		return err
	} else if err != nil {
		return exit.With(exit.BadInput, err)
	}
	size := c.grid.size
	if o.DryRun {
		_, err := fmt.Fprintf(o.Stdout, "Would write %s: %d x %d pixels, at most %.1f MiB.\n", o.Output, size.X, size.Y,
			float64(4*size.X*size.Y*record.Store.Channels)/(1<<20))
		return err
	}

	if err := output.Write(func(file *os.File) error { return write(ctx, c, file) }); err != nil {
		return err
	}
	if c.covered == 0 {
		lon, lat := record.Fields[0].Center.LonLat()
		fmt.Fprintf(o.Warnings, "terasweep: %s is empty: the sky has no data there. Its largest field is around %.4f,%.4f.\n", o.Output, lon, lat)
	}
	fmt.Fprintf(o.Log, "Wrote %s: %d x %d pixels, %.0f%% with data.\n", o.Output, size.X, size.Y,
		math.Floor(100*float64(c.covered)/float64(size.X*size.Y)))
	return nil
}

// cut is a cutout being made.
type cut struct {
	record   *stitched.Record
	solution *seamless.Solution
	grid     grid
	threads  int

	mutex   sync.Mutex
	covered int
}

// draw passes the squares of an area of the cutout to visit, on several goroutines.
func (c *cut) draw(ctx context.Context, areas []image.Rectangle, visit func(image.Rectangle, []float32) error, done func(image.Rectangle) error) error {
	square := &mendedSquare{record: c.record, solution: c.solution}
	flat := stitched.NewFlat(c.record.Source(c.record.Grid().Level, square), c.grid.projection, c.grid.pixelAngle, c.threads)
	for _, area := range areas {
		err := flat.Draw(ctx, area, func(part image.Rectangle, pixels []float32) error {
			covered := 0
			for _, value := range pixels[:part.Dx()*part.Dy()] {
				if !planes.IsNaN(value) {
					covered++
				}
			}
			c.mutex.Lock()
			c.covered += covered
			c.mutex.Unlock()
			return visit(part, pixels)
		})
		if err == nil && done != nil {
			err = done(area)
		}
		if err != nil {
			return err
		}
	}
	return nil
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
