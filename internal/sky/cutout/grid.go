package cutout

import (
	"errors"
	"fmt"
	"image"
	"math"
	"strconv"
	"strings"

	"github.com/terasweep/terasweep/internal/format/fits"
	"github.com/terasweep/terasweep/internal/format/wcs"
	"github.com/terasweep/terasweep/internal/sky/frames"
	"github.com/terasweep/terasweep/internal/sky/preview"
	"github.com/terasweep/terasweep/reproject"
	"github.com/terasweep/terasweep/toast"
)

const (
	maxPixels     = 1 << 16 // across
	defaultPixels = 1 << 13 // at most, unless the user asks for more
	maxDegrees    = 150
)

// grid is the pixels of a cutout, with rows in FITS order.
type grid struct {
	size       image.Point
	header     fits.Header
	projection reproject.Projection
	pixelAngle float64
}

func (g grid) pixelArea() float64 { return g.pixelAngle * g.pixelAngle }

func gridOf(o Options, sky toast.Grid) (grid, error) {
	switch {
	case o.Like != "" && (o.Center != "" || o.Size != 0 || o.Pixels != 0):
		return grid{}, errors.New("give either --like, or --center and --size")
	case o.Like != "":
		return gridLike(o.Like, o.Job.Scratch)
	case o.Center == "" || o.Size == 0:
		return grid{}, errors.New("say what to cut: --like FRAME.fits, or --center RA,DEC and --size DEGREES")
	case !(o.Size > 0 && o.Size <= maxDegrees):
		return grid{}, fmt.Errorf("--size %g: give degrees, up to %d; for a wider map use --like", o.Size, maxDegrees)
	case o.Pixels < 0 || o.Pixels > maxPixels:
		return grid{}, fmt.Errorf("--pixels %d: give a number up to %d", o.Pixels, maxPixels)
	}
	lon, lat, err := parsePosition(o.Center, sky.Planet)
	if err != nil {
		return grid{}, err
	}
	width := 2 * math.Tan(o.Size*math.Pi/360)
	n := o.Pixels
	if n == 0 {
		n = int(min(math.Ceil(width/sky.PixelAngle()), defaultPixels))
	}
	g := grid{size: image.Pt(n, n), pixelAngle: width / float64(n)}
	g.header = preview.Header(lon, lat, g.pixelAngle, g.size, sky.Planet)
	g.projection, err = wcs.Parse(g.header, n, n)
	return g, err
}

func gridLike(path, scratch string) (grid, error) {
	opener := frames.NewOpener(scratch, false, 1)
	opener.AnyRole = true
	file, err := opener.Open(path)
	if err != nil {
		return grid{}, err
	}
	defer file.Close()
	m := file.Images[0]
	if m.Header == nil {
		return grid{}, fmt.Errorf("%s: --like needs a FITS file, not a picture", path)
	}
	footprint, err := reproject.Measure(m.Image)
	if err != nil {
		return grid{}, fmt.Errorf("%s: %w", path, err)
	}
	// The cutout is drawn by the header that it gets, which has no lookup tables.
	g := grid{size: image.Pt(footprint.Width, footprint.Height), header: wcs.Plain(m.Header), pixelAngle: footprint.PixelAngle}
	g.projection, err = wcs.Parse(g.header, footprint.Width, footprint.Height)
	return g, err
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
