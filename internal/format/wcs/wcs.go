// Package wcs turns a FITS header into a projection between pixels and ICRS, through WCSLIB.
//
// It covers WCSLIB's projections, DSS plate solutions, SIP, TPV and TNX, and adds lookup tables and the
// conversions from galactic, supergalactic, ecliptic, FK4 and FK5 coordinates.
package wcs

import (
	"errors"
	"math"

	"github.com/terasweep/terasweep/internal/format/fits"
	"github.com/terasweep/terasweep/reproject"
	"github.com/terasweep/terasweep/toast"
)

// ErrNone says that a header does not place two of its axes on the sky.
var ErrNone = errors.New("no celestial WCS")

// WCS is a reproject.Projection. Pixels count from 0, so FITS pixel (1, 1) is Point{0, 0}.
type WCS struct {
	// Amended says that WCSLIB, given the cards as they stand, would place the pixels elsewhere.
	Amended bool

	cylinder  *cylinder
	lookup    *lookup
	transform *transform
	frame     frame
	lon, lat  int // which axis is which
}

// Parse reads the primary WCS of an image of the given size. A DSS plate solution wins over TAN cards.
func Parse(h fits.Header, width, height int) (*WCS, error) {
	plain, amended := normalize(h)
	t, err := newTransform(append(fits.Header{fits.Card("NAXIS", 2)}, plain...), width, height)
	if err != nil {
		return nil, err
	}
	w := &WCS{transform: t, lat: 1, cylinder: newCylinder(t, width, height)}
	w.Amended = amended || w.cylinder != nil
	if t.swapped() {
		w.lon, w.lat = 1, 0
	}
	w.frame, err = frameOf(t.system())
	return w, err
}

// ToSky implements reproject.Projection.
func (w *WCS) ToSky(pixels []reproject.Point, directions []toast.Vec) {
	if len(pixels) == 0 {
		return
	}
	in := make([]float64, 2*len(pixels))
	for i, p := range pixels {
		if w.lookup != nil {
			p = w.lookup.forward(p)
		}
		if w.cylinder != nil {
			p = w.cylinder.near(p, 0)
		}
		in[2*i], in[2*i+1] = p.X+1, p.Y+1
	}
	world, failed := w.transform.convert(in, true)
	for i := range pixels {
		if failed[i] {
			world[2*i], world[2*i+1] = math.NaN(), math.NaN()
		}
		directions[i] = w.frame.toICRS(toast.FromLonLat(world[2*i+w.lon], world[2*i+w.lat]))
	}
}

// ToPixels implements reproject.Projection.
func (w *WCS) ToPixels(directions []toast.Vec, pixels []reproject.Point) {
	if len(directions) == 0 {
		return
	}
	world := make([]float64, 2*len(directions))
	for i, v := range directions {
		world[2*i+w.lon], world[2*i+w.lat] = w.frame.fromICRS(v).LonLat()
	}
	out, failed := w.transform.convert(world, false)
	for i, v := range directions {
		pixels[i] = reproject.Point{X: out[2*i] - 1, Y: out[2*i+1] - 1}
		if failed[i] || math.IsNaN(v.X) {
			pixels[i] = reproject.Point{X: math.NaN(), Y: math.NaN()}
			continue
		}
		if w.cylinder != nil {
			pixels[i] = w.cylinder.near(pixels[i], w.cylinder.middle)
		}
		if w.lookup != nil {
			pixels[i] = w.lookup.backward(pixels[i])
		}
	}
}
