package frames

import (
	"errors"
	"fmt"
	"slices"

	"github.com/terasweep/terasweep/internal/format/fits"
	"github.com/terasweep/terasweep/internal/format/wcs"
	"github.com/terasweep/terasweep/internal/sky/photometry"
	"github.com/terasweep/terasweep/reproject"
	"github.com/terasweep/terasweep/toast"
)

// ErrNotSky says that a file's headers call all its images something else, such as masks.
var ErrNotSky = errors.New("is not an image of the sky")

// listHDUs gives each image the cards of the primary header that apply to it, and its role.
func listHDUs(f *fits.File) []hdu {
	hdus := make([]hdu, len(f.Images))
	for i, m := range f.Images {
		u := hdu{Image: m, cards: m.Header}
		switch inherit := m.Header.Text("INHERIT"); {
		case m.HDU == 0:
		case inherit == "T":
			u.cards = wcs.Inherit(m.Header, f.Primary)
		case f.Images[0].HDU == 0:
			// The primary header describes its own image, but the observation is the same.
			u.cards = m.Header.Inheriting(f.Primary.Without(func(keyword string) bool { return !slices.Contains(observation, keyword) }))
		case m.Header.Text("CTYPE1") == "" && (i == 0 || m.Header.Text("CRPIX1") != "" && inherit == ""):
			// An empty primary HDU may hold what the chips' WCS lack, or all of that of the file's only grid.
			u.cards = wcs.Inherit(m.Header, f.Primary)
		default:
			u.cards = m.Header.Inheriting(f.Primary.Without(wcs.IsCard))
		}
		u.role, u.word = roleOf(u.cards)
		m.SetAxes(wcs.SkyAxes(u.cards))
		hdus[i] = u
	}
	return hdus
}

var observation = []string{"TELESCOP", "INSTRUME", "DETECTOR", "FILTER", "EXPTIME"}

// A placed HDU is one of the sky.
type placed struct {
	hdu
	projection *wcs.WCS
	grid       grid
}

// findSky leaves out the HDUs that have another role, and unnamed ones that have no WCS or repeat a grid.
// Heads, if there are any, go with the HDUs that could be sky, in order.
func findSky(f *fits.File, hdus []hdu, heads []fits.Header, selection Selection) ([]placed, error) {
	candidates := slices.DeleteFunc(slices.Clone(hdus), func(u hdu) bool { return !u.maybeSky() })
	switch {
	case len(hdus) == 0:
		return nil, fmt.Errorf("no image in any of %d HDUs", f.HDUs)
	case len(candidates) == 0:
		return nil, fmt.Errorf("%w: its header calls it %s (%s); name the science image, or delete that card", ErrNotSky, hdus[0].role, hdus[0].word)
	case len(heads) > 0 && len(heads) != len(candidates):
		return nil, fmt.Errorf("has %d images, and its %s file %d headers; run SCAMP again, or remove that file", len(candidates), headSuffix, len(heads))
	}
	for i, head := range heads {
		candidates[i].cards = withHead(candidates[i].cards, head)
	}
	slices.SortStableFunc(candidates, func(a, b hdu) int { return int(b.role - a.role) })

	var sky []placed
	var unsolved []hdu
	for _, u := range candidates {
		p, err := place(u, f)
		switch {
		case errors.Is(err, wcs.ErrNone):
			unsolved = append(unsolved, u)
		case err != nil:
			return nil, fmt.Errorf("HDU %d: %w", u.HDU, err)
		case selection.names(u) || !slices.ContainsFunc(sky, p.repeats):
			sky = append(sky, p)
		}
	}
	if len(sky) == 0 {
		return nil, fmt.Errorf("%w in any of %d HDUs; solve the plate first", wcs.ErrNone, f.HDUs)
	}
	for _, u := range unsolved {
		if u.role == Science && u.word == sky[0].word && selection.takes(u) {
			return nil, fmt.Errorf("HDU %d has %w, though HDU %d has; solve it, or save the other chips without it", u.HDU, wcs.ErrNone, sky[0].HDU)
		}
	}
	slices.SortFunc(sky, func(a, b placed) int { return a.HDU - b.HDU })
	return sky, nil
}

func place(u hdu, f *fits.File) (placed, error) {
	width, height := u.Size()
	projection, err := wcs.Parse(u.cards, width, height)
	if err != nil {
		return placed{}, err
	}
	return placed{u, projection, gridOf(projection, width, height)}, projection.ReadTables(u.cards, f.Images)
}

// repeats is true of another view of the same pixels, but not of another band. A companion's WCS may lack the distortion.
func (p placed) repeats(other placed) bool {
	sameCards := p.sameSize(other.hdu) && p.cards.Text("CRPIX1") != ""
	for _, keyword := range []string{"CRVAL1", "CRVAL2", "CRPIX1", "CRPIX2", "CD1_1", "CD1_2", "PC1_1", "PC1_2", "CDELT1", "CROTA2"} {
		sameCards = sameCards && p.cards.Text(keyword) == other.cards.Text(keyword)
	}
	return (sameCards || p.grid.equals(other.grid)) && photometry.Read(p.cards).Band.Filter == photometry.Read(other.cards).Band.Filter
}

// grid identifies a pixel grid by where some of its pixels lie.
type grid struct {
	width, height int
	probes        [3]toast.Vec
}

func gridOf(p reproject.Projection, width, height int) grid {
	g := grid{width: width, height: height}
	x, y := float64(width)/2, float64(height)/2
	p.ToSky([]reproject.Point{{X: x, Y: y}, {X: x * 1.5, Y: y}, {X: x, Y: y * 1.5}}, g.probes[:])
	return g
}

func (g grid) equals(other grid) bool {
	pixel := g.probes[0].Angle(g.probes[1]) * 4 / float64(g.width)
	for i, probe := range g.probes {
		if probe.Angle(other.probes[i]) > pixel/10 {
			return false
		}
	}
	return g.width == other.width && g.height == other.height
}
