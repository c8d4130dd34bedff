package template

import (
	"fmt"
	"image"
	"math"
	"strconv"

	"github.com/terasweep/terasweep/internal/format/fits"
	"github.com/terasweep/terasweep/internal/format/wcs"
	"github.com/terasweep/terasweep/reproject"
	"github.com/terasweep/terasweep/toast"
)

// Around is the smallest north-up tangent plane that holds some outlines, which lie in a cap. If there are
// none, or the cap is too wide for that, it is the whole sphere in plate carree.
func Around(field reproject.Cap, outlines []toast.Vec, pixelAngle float64) (Grid, error) {
	const widest = 1 // the chord of 60 degrees
	degrees := roundScale(pixelAngle) * 180 / math.Pi
	lon, lat := field.Center.LonLat()
	var header fits.Header
	var width, height float64
	if len(outlines) == 0 || field.Chord > widest {
		height = math.Ceil(180 / degrees)
		width, degrees = 2*height, 180/height
		header = wcs.Tangent(180, 0, degrees, int(width), int(height)).With("CTYPE1", "RA---CAR").With("CTYPE2", "DEC--CAR").With("LONPOLE", 0.0)
	} else {
		header = wcs.Tangent(lon, lat, degrees, 0, 0)
		plane, err := wcs.Parse(header, 1, 1)
		if err != nil {
			return Grid{}, err
		}
		points := make([]reproject.Point, len(outlines))
		plane.ToPixels(outlines, points)
		lo, hi := points[0], points[0]
		for _, p := range points {
			lo = reproject.Point{X: min(lo.X, p.X), Y: min(lo.Y, p.Y)}
			hi = reproject.Point{X: max(hi.X, p.X), Y: max(hi.Y, p.Y)}
		}
		// With the box's middle in the grid's, a lone north-up frame keeps its own pixels.
		const slack = 0.02
		width, height = math.Ceil(hi.X-lo.X-slack), math.Ceil(hi.Y-lo.Y-slack)
		header = header.With("CRPIX1", (width-lo.X-hi.X)/2).With("CRPIX2", (height-lo.Y-hi.Y)/2)
	}
	if max(width, height) > fits.MaxSide {
		return Grid{}, fmt.Errorf("a grid that holds all inputs would have %.0f x %.0f pixels, and the limit is %d a side; give --like, or --center and --size",
			width, height, fits.MaxSide)
	}
	return Spec{"the grid around the inputs", image.Pt(int(width), int(height)), header, degrees * math.Pi / 180}.Grid()
}

// roundScale keeps five digits of a pixel's side in arcseconds, and so drops the error of measuring it.
func roundScale(radians float64) float64 {
	const arcsecond = math.Pi / 180 / 3600
	rounded, _ := strconv.ParseFloat(strconv.FormatFloat(radians/arcsecond, 'g', 5, 64), 64) // it is a number
	return rounded * arcsecond
}
