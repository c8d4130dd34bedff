package survey

import (
	"fmt"
	"math"

	"github.com/terasweep/terasweep/internal/format/fits"
	"github.com/terasweep/terasweep/toast"
)

const (
	degree    = math.Pi / 180
	arcsecond = degree / 3600

	// A Schmidt plate as the Digitized Sky Survey scanned it.
	plateMillimetres = 345.6
	plateScale       = 67.2    // arcseconds per millimetre
	plateDistortion  = 2.35e-6 // arcseconds per cubic millimetre
	plateAngle       = plateMillimetres * plateScale * arcsecond
)

// A Solution places a plate's pixels on the sky by the Digitized Sky Survey's
// polynomial. Pixel centres are at whole numbers, from 0 at the bottom left.
type Solution struct {
	Width, Height int

	ra, dec             float64 // degrees
	centre, east, north toast.Vec
	cos, sin            float64 // of the plate's rotation, times plateScale
	pixel               float64 // millimetres
}

// NewSolution covers a plate with width pixels a side, turned by an angle in degrees.
func NewSolution(centre toast.Vec, width int, rotation float64) Solution {
	s := Solution{Width: width, Height: width, centre: centre, pixel: plateMillimetres / float64(width)}
	if width == 14000 {
		s.Height = 13999 // as the first scans were
	}
	s.ra, s.dec = centre.LonLat()
	s.east = toast.FromLonLat(s.ra+90, 0)
	s.north = centre.Cross(s.east)
	s.cos, s.sin = plateScale*math.Cos(rotation*degree), plateScale*math.Sin(rotation*degree)
	return s
}

// Direction is where a pixel looks.
func (s *Solution) Direction(x, y float64) toast.Vec {
	u, v := plateMillimetres/2-(x+0.5)*s.pixel, (y+0.5)*s.pixel-plateMillimetres/2
	radial := plateDistortion * (u*u + v*v)
	xi, eta := (s.cos+radial)*u-s.sin*v, (s.cos+radial)*v+s.sin*u
	return s.centre.Add(s.east.Scale(xi * arcsecond)).Add(s.north.Scale(eta * arcsecond)).Unit()
}

// Pixel is the inverse of Direction, on and near the plate.
func (s *Solution) Pixel(d toast.Vec) (x, y float64) {
	scale := 1 / (d.Dot(s.centre) * arcsecond)
	xi, eta := d.Dot(s.east)*scale, d.Dot(s.north)*scale
	var u, v float64
	for range 4 { // each round gains two digits
		cos := s.cos + plateDistortion*(u*u+v*v)
		inverse := 1 / (cos*cos + s.sin*s.sin)
		u, v = (cos*xi+s.sin*eta)*inverse, (cos*eta-s.sin*xi)*inverse
	}
	return (plateMillimetres/2-u)/s.pixel - 0.5, (v+plateMillimetres/2)/s.pixel - 0.5
}

// cards are the header cards of the solution.
func (s *Solution) cards() []string {
	var cards []string
	number := func(key string, value float64) { cards = append(cards, fits.Card(key, value)) }
	whole := func(key string, value float64) { cards = append(cards, fits.Card(key, int(value))) }
	sexagesimal := func(units, minutes, seconds string, value float64) {
		total := math.Floor(value * 60)
		whole(units, math.Floor(total/60))
		whole(minutes, math.Mod(total, 60))
		number(seconds, (value*60-total)*60)
	}
	sexagesimal("PLTRAH", "PLTRAM", "PLTRAS", s.ra/15)
	sign := "+"
	if s.dec < 0 {
		sign = "-"
	}
	cards = append(cards, fits.Card("PLTDECSN", sign))
	sexagesimal("PLTDECD", "PLTDECM", "PLTDECS", math.Abs(s.dec))
	number("EQUINOX", 2000)
	cards = append(cards, fits.Card("RADESYS", "ICRS"))
	number("PLTSCALE", plateScale)
	whole("CNPIX1", 0)
	whole("CNPIX2", 0)
	number("XPIXELSZ", 1000*s.pixel)
	number("YPIXELSZ", 1000*s.pixel)
	for i, value := range [6]float64{2: 500 * plateMillimetres, 5: 500 * plateMillimetres} {
		number(fmt.Sprint("PPO", i+1), value)
	}
	for _, axis := range []struct {
		prefix string
		cross  float64
	}{{"AMDX", -s.sin}, {"AMDY", s.sin}} {
		for i, value := range [20]float64{0: s.cos, 1: axis.cross, 7: plateDistortion, 9: plateDistortion} {
			number(fmt.Sprint(axis.prefix, i+1), value)
		}
	}
	return cards
}
