// Package template is the grid of a flat output: that of a FITS image or a text header, or a north-up one.
package template

import (
	"errors"
	"fmt"
	"image"
	"math"
	"strconv"
	"strings"

	"github.com/terasweep/terasweep/internal/files"
	"github.com/terasweep/terasweep/internal/format/fits"
	"github.com/terasweep/terasweep/internal/format/wcs"
	"github.com/terasweep/terasweep/internal/sky/frames"
	"github.com/terasweep/terasweep/internal/sky/photometry"
	"github.com/terasweep/terasweep/internal/sky/preview"
	"github.com/terasweep/terasweep/internal/user/exit"
	"github.com/terasweep/terasweep/reproject"
)

const (
	// MaxPixels is the longest side of a grid.
	MaxPixels  = fits.MaxSide
	maxDegrees = 150
)

// Options name a grid.
type Options struct {
	Like   string  // a FITS file whose first image gives it, or a text header; or else:
	Center string  // RA,DEC
	Size   float64 // degrees
	Pixels int     // across; 0 keeps the sky's resolution
}

// Sky is what a grid is cut from.
type Sky struct {
	PixelAngle float64
	Planet     bool
	Widest     int // the most pixels across, unless the user asks for more
}

// A Spec is a grid in a form that can be sent to another rank.
type Spec struct {
	Name       string // how the user gave it
	Size       image.Point
	Header     fits.Header
	PixelAngle float64
}

// Grid is the pixels of an output, with rows in FITS order.
type Grid struct {
	Spec
	Projection reproject.Projection
}

// Grid reads the header, which has no lookup tables: an output is drawn by the header that it gets.
func (s Spec) Grid() (Grid, error) {
	projection, err := wcs.Parse(s.Header, s.Size.X, s.Size.Y)
	return Grid{s, projection}, err
}

func (s Spec) String() string { return fmt.Sprintf("%d x %d pixels", s.Size.X, s.Size.Y) }

// PixelArea is in steradians, near the centre.
func (s Spec) PixelArea() float64 { return s.PixelAngle * s.PixelAngle }

// RelativeAreas are the factors that turn a block's values on a scale into fluxes in its own pixels. They are
// nil if the values are no such fluxes, or if the pixels are all alike.
func (g Grid) RelativeAreas(block image.Rectangle, scale photometry.Scale) []float32 {
	radius := math.Hypot(float64(g.Size.X), float64(g.Size.Y)) / 2 * g.PixelAngle
	if !photometry.Wide(radius) || !photometry.PerPixel(scale.Unit) || scale.PixelArea == 0 {
		return nil
	}
	return photometry.RelativeAreas(g.Projection, block, g.PixelArea())
}

// Given reports whether the user asked for a grid.
func (o Options) Given() bool { return o != Options{} }

// Check returns the error that Grid would for any sky.
func (o Options) Check(scratch string) error {
	if !o.Given() {
		return nil
	}
	_, err := o.Grid(Sky{PixelAngle: 1, Widest: 1}, scratch)
	return err
}

// Grid is the one that the options name.
func (o Options) Grid(sky Sky, scratch string) (Grid, error) {
	spec, err := o.spec(sky, scratch)
	if errors.Is(err, files.ErrScratch) {
		return Grid{}, err
	} else if err != nil {
		return Grid{}, exit.With(exit.BadInput, err)
	}
	return spec.Grid()
}

func (o Options) spec(sky Sky, scratch string) (Spec, error) {
	switch {
	case o.Like != "" && (o.Center != "" || o.Size != 0 || o.Pixels != 0):
		return Spec{}, errors.New("give either --like, or --center and --size")
	case o.Like != "":
		return like(o.Like, scratch)
	case o.Center == "" || o.Size == 0:
		return Spec{}, errors.New("say what to cut: --like FRAME.fits, or --center RA,DEC and --size DEGREES")
	case !(o.Size > 0 && o.Size <= maxDegrees):
		return Spec{}, fmt.Errorf("--size %g: give degrees, up to %d; for a wider map use --like", o.Size, maxDegrees)
	case o.Pixels < 0 || o.Pixels > MaxPixels:
		return Spec{}, fmt.Errorf("--pixels %d: give a number up to %d", o.Pixels, MaxPixels)
	}
	lon, lat, err := parsePosition(o.Center, sky.Planet)
	if err != nil {
		return Spec{}, err
	}
	width := 2 * math.Tan(o.Size*math.Pi/360)
	n := o.Pixels
	if n == 0 {
		const rounding = 0.01
		n = int(min(max(math.Ceil(width/sky.PixelAngle-rounding), 1), float64(sky.Widest)))
	}
	s := Spec{Name: fmt.Sprintf("--center %s --size %g", o.Center, o.Size), Size: image.Pt(n, n), PixelAngle: width / float64(n)}
	s.Header = preview.Header(lon, lat, s.PixelAngle, s.Size, sky.Planet)
	return s, nil
}

func like(name, scratch string) (Spec, error) {
	s := Spec{Name: name}
	var err error
	if s.Header = readText(name); s.Header != nil {
		s.Size = image.Pt(int(min(s.Header.Positive("NAXIS1"), 1<<40)), int(min(s.Header.Positive("NAXIS2"), 1<<40)))
	} else if s.Header, s.Size, err = readFITS(name, scratch); err != nil {
		return s, err
	}
	s.Header = wcs.Plain(s.Header)
	g, err := s.Grid()
	switch {
	case err != nil:
		return s, fmt.Errorf("%s: %w; a template needs the CTYPE, CRVAL, CRPIX and CD or CDELT cards of both axes", name, err)
	case min(s.Size.X, s.Size.Y) < 1 || max(s.Size.X, s.Size.Y) > MaxPixels:
		return s, fmt.Errorf("%s: has %s; give NAXIS1 and NAXIS2, from 1 to %d", name, s, MaxPixels)
	}
	footprint, err := reproject.Measure(reproject.Image{Raster: extent{size: s.Size}, Projection: g.Projection})
	if err != nil {
		return s, fmt.Errorf("%s: %w", name, err)
	}
	s.PixelAngle = footprint.PixelAngle
	return s, nil
}

// extent is a raster that has only a size.
type extent struct {
	reproject.Raster
	size image.Point
}

func (e extent) Size() (width, height int) { return e.size.X, e.size.Y }

func readFITS(name, scratch string) (fits.Header, image.Point, error) {
	opener := frames.NewOpener(scratch, false, 1)
	opener.AnyRole = true
	path, hdu := frames.CutHDU(name)
	spec := frames.Spec{Path: path}
	if hdu != "" {
		spec.HDUs = []string{hdu}
	}
	file, err := opener.Input(spec).Open([]string{path})
	if err != nil {
		return nil, image.Point{}, err
	}
	defer file.Close()
	m := file.Images[0]
	if m.Header == nil {
		return nil, image.Point{}, fmt.Errorf("%s: --like needs a FITS file or a text header, not a picture", name)
	}
	return m.Header, image.Pt(m.Size()), nil
}

// parsePosition takes degrees, or sexagesimal with the first in hours unless it is on a planet.
func parsePosition(text string, planet bool) (lon, lat float64, err error) {
	parts := strings.FieldsFunc(strings.ReplaceAll(text, "\u2212", "-"), func(r rune) bool { return r == ',' || r == ' ' })
	invalid := fmt.Errorf("--center %s: give RA,DEC as in 83.82,-5.39 or 05:35:17,-05:23:28", text)
	if len(parts) != 2 {
		return 0, 0, invalid
	}
	var angles [2]float64
	for i, part := range parts {
		unit := 1.0
		if i == 0 && !planet && strings.Contains(part, ":") {
			unit = 15
		}
		if strings.HasPrefix(part, "-") {
			unit = -unit
		}
		for field := range strings.SplitSeq(part, ":") {
			value, err := strconv.ParseFloat(field, 64)
			if err != nil {
				return 0, 0, invalid
			}
			angles[i], unit = angles[i]+math.Abs(value)*unit, unit/60
		}
	}
	if !(math.Abs(angles[0]) <= 360 && math.Abs(angles[1]) <= 90) {
		return 0, 0, invalid
	}
	return math.Mod(angles[0]+360, 360), angles[1], nil
}
