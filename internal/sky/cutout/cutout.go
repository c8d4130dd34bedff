// Package cutout resamples part of a solved sky onto an ordinary image.
package cutout

import (
	"context"
	"fmt"
	"image"
	"math"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"

	"github.com/terasweep/terasweep/internal/files"
	"github.com/terasweep/terasweep/internal/planes"
	"github.com/terasweep/terasweep/internal/record/status"
	"github.com/terasweep/terasweep/internal/sky/stitched"
	"github.com/terasweep/terasweep/internal/sky/template"
	"github.com/terasweep/terasweep/internal/user/exit"
	"github.com/terasweep/terasweep/internal/user/say"
	"github.com/terasweep/terasweep/jobs"
)

// Options say what to cut, from where, and to which file.
type Options struct {
	Job  jobs.Options // its Dir is the output
	Dir  string
	Grid template.Options
}

// Run writes the cutout.
func Run(ctx context.Context, o Options) error {
	write := formats[strings.ToLower(filepath.Ext(o.Job.Dir))]
	if write == nil {
		return exit.BadInputf("%s: name the output .fits, .npy or .png", o.Job.Dir)
	}
	output := files.Named{Path: o.Job.Dir, Inputs: append(status.InputsOf(o.Dir), o.Grid.Like), Force: o.Job.Force}
	if err := output.Check(); err != nil {
		return err
	}
	record, err := stitched.Load(stitched.Folder(o.Dir))
	if err != nil {
		return err
	}
	sky, err := record.Open(o.Job.Scratch, o.Job.Threads)
	if err != nil {
		return err
	}
	defer sky.Close()
	c := &cut{sky: sky}
	const widest = 1 << 13
	if c.grid, err = o.Grid.Grid(template.Sky{PixelAngle: record.PixelAngle(), Planet: record.Grid().Planet, Widest: widest}, o.Job.Scratch); err != nil {
		return err
	}
	size := c.grid.Size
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
	origin := "the store"
	if sky.FromInputs() || !sky.HasStore() {
		origin = "the inputs"
	}
	say.Closing{Wrote: fmt.Sprintf("%s, %.0f%% with data, from %s", made, percent, origin)}.Print(o.Job.Progress)
	return nil
}

// cut is a cutout being made.
type cut struct {
	sky  *stitched.Sky
	grid template.Grid

	// out is handed the blocks, in the sky's unit if linear is set.
	out     stitched.BlockWriter
	linear  bool
	covered atomic.Int64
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
