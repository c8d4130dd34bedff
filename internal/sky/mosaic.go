package sky

import (
	"cmp"
	"context"
	"fmt"
	"image"
	"math"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/terasweep/terasweep/internal/files"
	"github.com/terasweep/terasweep/internal/ranks"
	"github.com/terasweep/terasweep/internal/sky/coadd"
	"github.com/terasweep/terasweep/internal/sky/frames"
	"github.com/terasweep/terasweep/internal/sky/mosaic"
	"github.com/terasweep/terasweep/internal/sky/plates"
	"github.com/terasweep/terasweep/internal/sky/skyreport"
	"github.com/terasweep/terasweep/internal/sky/template"
	"github.com/terasweep/terasweep/internal/user/exit"
	"github.com/terasweep/terasweep/jobs"
	"github.com/terasweep/terasweep/reproject"
	"github.com/terasweep/terasweep/toast"
)

// MosaicOptions say what to co-add, and on which grid. The job's Dir is the file to write.
type MosaicOptions struct {
	InputOptions
	Grid template.Options
	// ZeroPoint is nil to choose one from the inputs.
	ZeroPoint      *float64
	KeepBackground bool
	Report         string // the run's folder; empty for one beside the output
}

func (o MosaicOptions) check(output string) error {
	switch {
	case len(o.Images) == 0:
		return exit.BadInputf("name some images")
	case !slices.Contains([]string{".fits", ".fit", ".fts"}, strings.ToLower(filepath.Ext(output))):
		return exit.BadInputf("%s: name the output .fits", output)
	case o.ZeroPoint != nil && !(math.Abs(*o.ZeroPoint) <= 60):
		return exit.BadInputf("--zero-point %g: give a magnitude, such as 25", *o.ZeroPoint)
	}
	return o.InputOptions.check()
}

// Mosaic co-adds the inputs into one FITS file.
func Mosaic(ctx context.Context, job Job, o MosaicOptions) (err error) {
	output := files.Named{Path: job.Dir, Force: job.Force}
	if err := o.check(output.Path); err != nil {
		return exit.Shared(err)
	}
	// An earlier result may lie among the inputs, in their folder.
	isInput := func(path string) bool {
		return frames.IsImageName(path) && (!files.SameFile(path, output.Path) || !output.IsOurs())
	}
	wanted, err := findImages(job, o.InputOptions, isInput)
	if err != nil {
		return err
	}
	job.Inputs = wanted.files()
	if o.Grid.Like != "" {
		job.Inputs = append(job.Inputs, o.Grid.Like)
	}
	output.Inputs = job.Inputs
	if err := ranks.Do(job.World, func() error { return cmp.Or(output.Check(), o.Grid.Check(job.Scratch)) }); err != nil {
		return err
	}
	if job.Plan != nil {
		return dryRun(job, func(r *estimate) error { return r.predictMosaic(ctx, job, wanted, o, output) })
	}
	job.Dir = cmp.Or(o.Report, strings.TrimSuffix(output.Path, filepath.Ext(output.Path))+".report")
	job.Kind, job.Outputs = "mosaic", []string{skyreport.OffsetsName}
	run, err := jobs.Open(job.World, job.Options)
	if err != nil {
		return err
	}
	defer func() { err = run.Close(err) }()
	return coaddInto(ctx, run, wanted, o, output)
}

func coaddInto(ctx context.Context, run *jobs.Run, wanted request, o MosaicOptions, output files.Named) error {
	pool := wanted.recipe(plates.Colours{}).Pool(frames.NewOpener(run.Scratch(), false, run.Threads()))
	defer pool.Close()
	c, err := inspect(ctx, run, wanted, pool, StitchOptions{InputOptions: o.InputOptions}, packedPixels)
	if err != nil {
		return err
	}
	m, err := c.layOutMosaic(run, o, output)
	if err != nil {
		return err
	}
	for _, note := range c.notes {
		run.Logf("%s", note)
	}
	run.Logf("Co-adding %s (%s) on %s.", counted(len(c.frames), "image"), m.Stack.Combine, m.Grid)
	if err := c.matchStack(ctx, run, !o.KeepBackground); err != nil {
		return err
	}
	if err := m.SetScale(c.scale, o.zeroPoint(c)); err != nil {
		return exit.Shared(err)
	}
	if err := m.Write(ctx, run); err != nil {
		return err
	}
	return skippedError(c.skipped)
}

// zeroPoint is the user's. Else, if the frames' differ, it is the whole magnitude nearest to their median.
func (o MosaicOptions) zeroPoint(c *catalogue) *float64 {
	var points []float64
	scaled := false
	for _, f := range c.frames {
		points, scaled = append(points, f.Scale.ZeroPoint), scaled || f.Factor != 1
	}
	slices.Sort(points)
	if o.ZeroPoint != nil || !scaled || c.scale.ZeroPoint == 0 || points[0] == 0 || points[0] == points[len(points)-1] {
		return o.ZeroPoint
	}
	return new(math.Round(points[len(points)/2]))
}

// layOutMosaic chooses the grid, and keeps only the frames that may reach it.
func (c *catalogue) layOutMosaic(run *jobs.Run, o MosaicOptions, output files.Named) (*mosaic.Mosaic, error) {
	m := &mosaic.Mosaic{Pool: c.pool, Output: output}
	spec, err := ranks.Once(run.World(), func() (template.Spec, error) {
		grid, err := c.chooseGrid(o.Grid, run.Scratch())
		return grid.Spec, err
	})
	if err != nil {
		return nil, err
	}
	if m.Grid, err = spec.Grid(); err != nil {
		return nil, err
	}
	combine := c.combine(o.InputOptions)
	m.Stack = coadd.Unmatched(c.coaddFrames(), combine)
	if err := ranks.Do(run.World(), m.CheckRoom); err != nil {
		return nil, err
	}
	var reaching []frame
	for _, source := range m.Stack.Mosaic(c.pool, m.Grid.PixelAngle, 1).Touching(m.Grid.Projection, image.Rectangle{Max: m.Grid.Size}) {
		reaching = append(reaching, c.frames[source])
	}
	if len(reaching) == 0 {
		return nil, exit.Shared(m.Untouched())
	}
	if len(reaching) < len(c.frames) {
		c.notes = append(c.notes, "Off the grid: "+counted(len(c.frames)-len(reaching), "image")+".")
	}
	c.frames = reaching
	if o.ZeroPoint != nil && !slices.ContainsFunc(c.frames, func(f frame) bool { return f.Scale.ZeroPoint != 0 }) {
		return nil, exit.Shared(mosaic.ErrNoZeroPoint)
	}
	c.stack = coadd.Unmatched(c.coaddFrames(), combine)
	m.Stack = c.stack
	return m, nil
}

func (c *catalogue) chooseGrid(o template.Options, scratch string) (template.Grid, error) {
	finest, bounded := math.Inf(1), true
	var pieces []reproject.Cap
	var outlines []toast.Vec
	for _, f := range c.frames {
		finest, bounded = min(finest, f.Footprint.PixelAngle), bounded && len(f.Outline) > 0
		pieces = append(pieces, f.Footprint.Pieces...)
		for _, p := range f.Outline {
			outlines = append(outlines, toast.FromLonLat(p[0], p[1]))
		}
	}
	if o.Given() {
		return o.Grid(template.Sky{PixelAngle: finest, Widest: template.MaxPixels}, scratch)
	}
	if !bounded {
		outlines = nil
	}
	grid, err := template.Around(reproject.Enclose(pieces), outlines, finest)
	return grid, exit.With(exit.BadInput, err)
}

// predictMosaic times a few blocks, and the reading of the frames under them.
func (r *estimate) predictMosaic(ctx context.Context, job Job, wanted request, o MosaicOptions, output files.Named) error {
	run, err := r.openRun(job)
	if err != nil {
		return err
	}
	defer func() { _ = run.Close(nil) }() // nothing of this run is kept
	pool := wanted.recipe(plates.Colours{}).Pool(frames.NewOpener(run.Scratch(), false, r.threads))
	defer pool.Close()
	watch := startWatch()
	c, err := inspect(ctx, run, wanted, pool, StitchOptions{InputOptions: o.InputOptions}, headersOnly)
	if err != nil {
		return err
	}
	headers := watch()
	m, err := c.layOutMosaic(run, o, output)
	if err != nil {
		return err
	}
	r.makes, r.reads, r.notes = fmt.Sprintf("%s, of %s", output.Path, m.Grid), counted(len(c.frames), "image"), c.notes
	decoding, err := c.timeVerifying(spread(c.everySource()))
	if err != nil {
		return err
	}
	r.addInspection(c, headers+decoding)
	watch = startWatch()
	share, err := m.DrawSample(mostSamples)
	writing := time.Duration(m.Bytes()) // about a nanosecond a byte
	r.add(stage{name: "draw", cpu: scaled(watch(), 1/share) + writing, disk: m.Bytes(), tasks: mostSamples / share})
	return err
}
