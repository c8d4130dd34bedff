package wcs

import (
	"fmt"
	"math"
	"strings"

	"github.com/terasweep/terasweep/toast"
)

const (
	degree    = math.Pi / 180
	arcsecond = degree / 3600
)

// rotation has as rows the axes of a new frame, seen from the old one.
type rotation [3]toast.Vec

var identity = rotation{{X: 1}, {Y: 1}, {Z: 1}}

func (r rotation) apply(v toast.Vec) toast.Vec {
	return toast.Vec{X: r[0].Dot(v), Y: r[1].Dot(v), Z: r[2].Dot(v)}
}

func (r rotation) undo(v toast.Vec) toast.Vec {
	return r[0].Scale(v.X).Add(r[1].Scale(v.Y)).Add(r[2].Scale(v.Z))
}

// then is r followed by next.
func (r rotation) then(next rotation) rotation {
	return rotation{r.undo(next[0]), r.undo(next[1]), r.undo(next[2])}
}

// about is r followed by a turn of the frame about its axis 0, 1 or 2.
func (r rotation) about(axis int, angle float64) rotation {
	sin, cos := math.Sincos(angle)
	i, j := (axis+1)%3, (axis+2)%3
	r[i], r[j] = r[i].Scale(cos).Add(r[j].Scale(sin)), r[j].Scale(cos).Sub(r[i].Scale(sin))
	return r
}

// withPole is r followed by the frame whose pole lies at lon, lat and sees the old pole at oldPoleLon.
func (r rotation) withPole(lon, lat, oldPoleLon float64) rotation {
	return r.about(2, lon*degree).about(1, (90-lat)*degree).about(2, (180-oldPoleLon)*degree)
}

// precess is r followed by precession through the three equatorial angles, in arcseconds.
func (r rotation) precess(zeta, theta, z float64) rotation {
	return r.about(2, -zeta*arcsecond).about(1, theta*arcsecond).about(2, -z*arcsecond)
}

// fk5 leads from ICRS to FK5: the frame bias, then IAU 1976 precession.
func fk5(equinox float64) rotation {
	t := (equinox - 2000) / 100
	return identity.about(2, -0.0229*arcsecond).about(1, 0.0091*arcsecond).about(0, 0.0199*arcsecond).precess(
		t*(2306.2181+t*(0.30188+t*0.017998)), t*(2004.3109-t*(0.42665+t*0.041833)), t*(2306.2181+t*(1.09468+t*0.018203)))
}

// fk4 leads from ICRS to FK4 at epoch B1950 (Murray 1989), then through Newcomb's precession.
func fk4(equinox float64) rotation {
	t := (equinox - 1950) / 100
	return fk5(2000).then(rotation{
		{X: 0.9999256794956877, Y: 0.0111814832391717, Z: 0.0048590037723143},
		{X: -0.0111814832204662, Y: 0.9999374848933135, Z: -0.0000271702937440},
		{X: -0.0048590038153592, Y: -0.0000271625947142, Z: 0.9999881946023742},
	}).precess(t*(2304.952+t*(0.3022+t*0.018)), t*(2004.257-t*(0.4268+t*0.0418)), t*(2304.952+t*(1.0951+t*0.0183)))
}

// eTerms is the part of the annual aberration that FK4 positions include.
var eTerms = toast.Vec{X: -1.62557e-6, Y: -0.31919e-6, Z: -0.13843e-6}

// frame relates a header's coordinates to ICRS.
type frame struct {
	rotation   rotation
	aberration toast.Vec
}

func (f frame) toICRS(v toast.Vec) toast.Vec { return f.rotation.undo(v.Sub(f.aberration).Unit()) }

// fromICRS gives a vector of nearly unit length.
func (f frame) fromICRS(v toast.Vec) toast.Vec { return f.rotation.apply(v).Add(f.aberration) }

func frameOf(longitude, radesys string, equinox float64) (frame, error) {
	radesys = strings.ToUpper(radesys)
	if equinox < 1000 || equinox > 3000 {
		equinox = 2000
		if strings.HasPrefix(radesys, "FK4") {
			equinox = 1950
		}
	}
	galactic := fk5(2000).withPole(192.8594812065348, 27.12825118085622, 122.9319185680026)
	switch {
	case longitude == "GLON":
		return frame{rotation: galactic}, nil
	case longitude == "SLON":
		return frame{rotation: galactic.withPole(47.37, 6.32, 90)}, nil
	case longitude == "ELON":
		return frame{rotation: fk5(equinox).about(0, (84381.448-0.46815*(equinox-2000))*arcsecond)}, nil
	case longitude == "HPLN" || longitude == "HLON":
		return frame{}, fmt.Errorf("%s coordinates move with the Sun, and have no fixed place on the sky", longitude)
	case longitude != "RA" || radesys == "ICRS":
		// Any other pair is a body's own longitude and latitude.
		return frame{rotation: identity}, nil
	case radesys == "FK4":
		return frame{fk4(equinox), eTerms}, nil
	case radesys == "FK4-NO-E":
		return frame{rotation: fk4(equinox)}, nil
	case radesys == "FK5" || radesys == "J2000" || radesys == "":
		return frame{rotation: fk5(equinox)}, nil
	}
	return frame{}, fmt.Errorf("RADESYS is %q; convert the header to ICRS, FK5 or FK4", radesys)
}
