// Package mosaic draws a stack of frames into one FITS file, of any size, from any number of ranks.
package mosaic

import (
	"context"
	"fmt"
	"image"
	"math"
	"path/filepath"
	"slices"

	"github.com/terasweep/terasweep/internal/files"
	"github.com/terasweep/terasweep/internal/format/fits"
	"github.com/terasweep/terasweep/internal/ranks"
	"github.com/terasweep/terasweep/internal/sky/coadd"
	"github.com/terasweep/terasweep/internal/sky/frames"
	"github.com/terasweep/terasweep/internal/sky/photometry"
	"github.com/terasweep/terasweep/internal/sky/template"
	"github.com/terasweep/terasweep/internal/user/exit"
	"github.com/terasweep/terasweep/internal/user/say"
	"github.com/terasweep/terasweep/jobs"
)

// A Mosaic is a file to make. It is the same on every rank.
type Mosaic struct {
	Stack  *coadd.Stack
	Pool   *frames.Pool
	Grid   template.Grid
	Output files.Named

	scale  photometry.Scale
	cards  fits.Header
	factor float64 // from the stack's values to the file's
}

// ErrNoZeroPoint says that the inputs cannot be brought to a zero point.
var ErrNoZeroPoint = exit.BadInputf("--zero-point: not every input has a zero point, or stars in common with one that has; " +
	"add MAGZP to their headers, or leave the option out")

// SetScale takes the stack's, and the zero point that is wanted, if any. A source keeps its sum if its
// unit or zero point makes that a flux.
func (m *Mosaic) SetScale(scale photometry.Scale, zeroPoint *float64) error {
	m.scale = scale
	m.cards, m.factor = scale.Resampled(m.Grid.PixelArea())
	have, known := m.cards.Number("MAGZP")
	switch {
	case zeroPoint != nil && !known:
		return ErrNoZeroPoint
	case zeroPoint != nil:
		// The values are no longer those of any exposure.
		m.cards = m.cards.Without(func(keyword string) bool { return keyword == "EXPTIME" })
	case known && scale.Unit == "":
		zeroPoint = &scale.ZeroPoint
	default:
		return nil
	}
	m.factor *= math.Pow(10, 0.4*(*zeroPoint-have))
	m.cards = m.cards.With("MAGZP", *zeroPoint)
	return nil
}

// Bytes is the size of the image and its weights.
func (m *Mosaic) Bytes() int64 {
	words := m.Stack.Channels() + 1
	if m.weightExponent() != 0 {
		words++
	}
	return 4 * int64(m.Grid.Size.X) * int64(m.Grid.Size.Y) * int64(words)
}

// weightExponent is 0 if float32 holds the inverse variances. If not, they are drawn in units of this power of two,
// and written as float64.
func (m *Mosaic) weightExponent() int {
	const farthest = 100
	sigma := m.Stack.Sigma * m.factor
	if sigma == 0 { // the frames are not yet weighed
		return 0
	}
	if exponent := -2 * math.Ilogb(sigma); max(exponent, -exponent) > farthest {
		return exponent
	}
	return 0
}

// CheckRoom refuses an output that its disk cannot hold.
func (m *Mosaic) CheckRoom() error {
	dir := filepath.Dir(m.Output.Path)
	for !files.Exists(dir) && dir != filepath.Dir(dir) {
		dir = filepath.Dir(dir)
	}
	disk, err := files.DiskOf(dir)
	if err == nil && disk.Size > 0 && m.Bytes() > disk.Free+m.draftBytes() {
		return exit.BadInputf("%s: %s would take %s, and its disk has %s free; choose a smaller grid or another disk",
			m.Output.Path, m.Grid, say.Bytes(m.Bytes()), say.Bytes(disk.Free))
	}
	return nil
}

// Untouched is the error for a grid on which no input has data.
func (m *Mosaic) Untouched() error {
	f := m.Stack.Frames[0]
	lon, lat := f.Footprint.Bound.Center.LonLat()
	return exit.BadInputf("%s: no input touches this grid; %s lies at %.4f,%.4f. Choose a grid there, or give none", m.Grid.Name, f.Name, lon, lat)
}

// layout is the file's HDUs, before the table of inputs.
func (m *Mosaic) layout() (values, weights fits.HDU) {
	shape := fits.Shape{Width: m.Grid.Size.X, Height: m.Grid.Size.Y, Planes: m.Stack.Channels(), Bitpix: -32}
	own := fits.Header{fits.Card("NCOMBINE", len(m.Stack.Frames)), fits.Card("COMBINE", string(m.Stack.Combine))}
	values = fits.Primary(shape, slices.Concat(fits.Header{fits.Card("EXTEND", true)}, m.Grid.Header, m.cards, own))
	shape.Planes = 1
	if m.weightExponent() != 0 {
		shape.Bitpix = -64
	}
	return values, values.Next(shape, append(fits.Header{fits.Card("EXTNAME", "WEIGHT")}, m.Grid.Header...))
}

// Write draws the file, unless an earlier run has, and adds to the report. It is collective.
func (m *Mosaic) Write(ctx context.Context, run *jobs.Run) error {
	values, weights := m.layout()
	key := jobs.Key(string(values.Header), string(weights.Header), m.factor, m.Stack.Key(), m.Stack.FrameKeys())
	var found summary
	done, _ := ranks.Once(run.World(), func() (bool, error) {
		found = loadSummary(run.Dir())
		return found.Key == key && found.Stamp == stampOf(m.Output.Path), nil
	})
	if !done {
		var err error
		if found, err = m.newDrawing(run.Threads()).draw(ctx, run, key); err != nil {
			return err
		}
		if err := ranks.Do(run.World(), func() error { return m.publish(run.Dir(), found) }); err != nil {
			return err
		}
	}
	if err := ranks.Do(run.World(), func() error { return m.report(run, found) }); err != nil {
		return err
	}
	share := say.Percent(float64(found.covered()), float64(m.Grid.Size.X*m.Grid.Size.Y))
	run.Conclude(fmt.Sprintf("%s, of %s, %s with data", m.Output.Path, m.Grid, share))
	return nil
}

// DrawSample draws a few squares, and returns their share of the work.
func (m *Mosaic) DrawSample(count int) (share float64, err error) {
	d := m.newDrawing(1)
	side, whole := d.mosaic.BlockSide(), image.Rectangle{Max: m.Grid.Size}
	w, drawn := d.newWorker(), 0
	for i := range count {
		// Steps of the golden ratio spread them evenly.
		_, across := math.Modf(float64(i) * math.Phi)
		corner := image.Pt(int(across*float64(whole.Dx())), (2*i+1)*whole.Dy()/(2*count)).Div(side).Mul(side)
		square := image.Rect(0, 0, side, side).Add(corner).Intersect(whole)
		if err := w.renderer.DrawBlock(m.Grid.Projection, square, &w.block); err != nil {
			return 1, err
		}
		drawn += square.Dx() * square.Dy()
	}
	return float64(drawn) / float64(whole.Dx()*whole.Dy()), nil
}
