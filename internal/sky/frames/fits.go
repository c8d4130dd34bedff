package frames

import (
	"errors"
	"fmt"
	"image"
	"math"
	"slices"
	"strings"

	"github.com/terasweep/terasweep/internal/format/dss"
	"github.com/terasweep/terasweep/internal/format/fits"
	"github.com/terasweep/terasweep/internal/format/wcs"
	"github.com/terasweep/terasweep/internal/planes"
	"github.com/terasweep/terasweep/internal/sky/photometry"
	"github.com/terasweep/terasweep/reproject"
	"github.com/terasweep/terasweep/tiles"
)

func (o *Opener) openFITS(spec Spec) (*File, error) {
	var opened []*fits.File
	file := &File{Close: func() {
		for _, f := range opened {
			f.Close()
		}
	}}
	open := func(path string) (*fits.File, error) {
		f, err := fits.Open(path, o.scratch)
		if err == nil {
			opened = append(opened, f)
			file.ScratchBytes += f.ScratchBytes
		}
		return f, err
	}
	var err error
	if file.Images, err = o.readImages(spec, open); err != nil {
		file.Close()
		return nil, err
	}
	return file, nil
}

func (o *Opener) readImages(spec Spec, open func(string) (*fits.File, error)) ([]Image, error) {
	path := spec.Path
	f, err := open(path)
	if err != nil {
		return nil, err
	}
	hdus := listHDUs(f)
	if o.AnyRole && !slices.ContainsFunc(hdus, hdu.maybeSky) {
		for i := range hdus {
			hdus[i].role = Unnamed
		}
	}
	if err := spec.promote(hdus); err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	kinds := kindsOf(hdus)
	var heads []fits.Header
	for _, c := range spec.Companions {
		var beside *fits.File
		if c.Role == Head {
			heads, err = readHead(c.Path)
		} else if beside, err = open(c.Path); err == nil {
			kinds = append(kinds, c.hdus(beside))
		}
		if err != nil {
			return nil, fmt.Errorf("%s: %s beside it cannot be read: %w", path, c.Role, err)
		}
	}
	sky, err := findSky(f, hdus, heads, spec.Selection)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}

	chips := make([]hdu, len(sky))
	for i, p := range sky {
		chips[i] = p.hdu
	}
	for _, kind := range kinds {
		if err := checkShape(kind, chips); err != nil && !o.AnyRole {
			return nil, fmt.Errorf("%s: %w", path, err)
		}
	}
	var images []Image
	for _, p := range sky {
		if !spec.takes(p.hdu) {
			continue
		}
		if err := spec.slice(p.hdu); err != nil {
			return nil, fmt.Errorf("%s: %w", path, err)
		}
		if p.Channels() != 1 && p.Channels() != 3 && !o.AnyRole {
			return nil, fmt.Errorf("%s: HDU %d is a cube of %d planes; choose one with --plane, or save three for colour", path, p.HDU, p.Channels())
		}
		m := newImage(p)
		for _, kind := range kinds {
			if companion, ok := p.partnerAmong(kind, chips); ok && spec.slice(companion) == nil {
				m.screened.add(companion)
				m.weighBy(companion)
				m.Plain = m.Plain && !companion.Compressed
			}
		}
		if len(sky) > 1 {
			m.Part = fmt.Sprintf("[%d]", p.HDU)
		}
		if p.HDU != hdus[0].HDU {
			m.treatment = append(m.treatment, fmt.Sprint("HDU ", p.HDU))
		}
		if len(heads) > 0 || p.projection.Amended || len(wcs.Cards(p.cards)) != len(wcs.Cards(p.Header)) {
			m.treatment = append(m.treatment, "WCS")
		}
		images = append(images, m)
	}
	if len(images) == 0 && spec.Filter != "" {
		return nil, fmt.Errorf("%s: %w %s, but has %s", path, ErrOtherFilter, spec.Filter, photometry.Read(sky[0].cards).Band)
	} else if len(images) == 0 {
		return nil, fmt.Errorf("%s: [%s] has %w; solve it first", path, spec.HDUs[0], wcs.ErrNone)
	}
	return images, nil
}

// kindsOf groups a file's weights, errors and masks by the word that names them.
func kindsOf(hdus []hdu) (kinds [][]hdu) {
	place := map[string]int{}
	for _, u := range hdus {
		if u.role != Weight && u.role != Flags && u.role != Uncertainty {
			continue
		}
		word := strings.TrimRight(u.word, "0123456789")
		if _, known := place[word]; !known {
			place[word], kinds = len(kinds), append(kinds, nil)
		}
		kinds[place[word]] = append(kinds[place[word]], u)
	}
	return kinds
}

// hdus are those of the companion's file, in the role that its name gives them.
func (c Companion) hdus(f *fits.File) []hdu {
	hdus := listHDUs(f)
	for i, u := range hdus {
		if u.role != c.Role || conventions[c.Word] != 0 {
			hdus[i].role, hdus[i].word = c.Role, c.Word
		}
		if c.Word == "wt" && u.cards.Text("FPA.FILTER") != "" {
			hdus[i].role = Uncertainty // Pan-STARRS's weights are variances
		}
	}
	return hdus
}

func newImage(p placed) Image {
	m := Image{Header: p.cards, Scale: photometry.Read(p.cards), Depth: depthOf(p.hdu), Unverified: true, Plain: !p.Compressed}
	var raster reproject.Raster = p.Image
	if softening := p.cards.Positive("BSOFTEN"); softening > 0 {
		offset, _ := p.cards.Number("BOFFSET")
		raster, m.treatment = asinhScaled{raster, softening, offset}, []string{"asinh"}
	}
	if own, _ := p.Header.Number("BZERO"); p.Scaled && own == 0 && p.Header.Text("BSCALE") == "" {
		m.treatment = append(m.treatment, "inherited scaling")
	}
	m.screened = newScreened(raster, p.cards)
	raster = m.screened
	if m.Depth != tiles.Uint8 {
		m.unfilled = newUnfilled(raster, m.Scale.Unit)
		raster = m.unfilled
	}
	if p.Channels() == 3 {
		raster = colourCube{raster}
	}
	m.Image = reproject.Image{Raster: raster, Projection: p.projection}
	return m
}

// depthOf keeps integers only where noise dwarfs the rounding: in pictures and photographic plates.
func depthOf(u hdu) tiles.Depth {
	switch {
	case u.Bitpix == 8 && !u.Scaled && u.Channels() == 3 && u.cards.Text("BUNIT") == "":
		return tiles.Uint8
	case u.Bitpix == 16 && !u.Scaled && wcs.IsPlate(u.cards):
		return tiles.Int16
	}
	return tiles.Float32
}

// asinhScaled gives the fluxes of a Pan-STARRS stack, which is stored as asinh magnitudes.
type asinhScaled struct {
	reproject.Raster
	softening, offset float64
}

func (a asinhScaled) ReadRect(window image.Rectangle, pixels []float32) error {
	err := a.Raster.ReadRect(window, pixels)
	for i, value := range pixels[:window.Dx()*window.Dy()*a.Channels()] {
		pixels[i] = float32(a.offset + 2*a.softening*math.Sinh(0.4*math.Ln10*float64(value)))
	}
	return err
}

// colourCube makes a pixel no-data in all three planes if it is in any.
type colourCube struct{ reproject.Raster }

func (c colourCube) ReadRect(window image.Rectangle, pixels []float32) error {
	if err := c.Raster.ReadRect(window, pixels); err != nil {
		return err
	}
	n := window.Dx() * window.Dy()
	for i := planes.FirstNaN(pixels[:3*n]); i < 3*n; i += 1 + planes.FirstNaN(pixels[i+1:3*n]) {
		pixels[i%n], pixels[n+i%n], pixels[2*n+i%n] = planes.NaN, planes.NaN, planes.NaN
	}
	return nil
}

func (o *Opener) openPlate(path string) (*File, error) {
	plate, err := dss.Open(path, o.plates)
	if err != nil {
		return nil, err
	}
	projection, err := wcs.Parse(plate.Cards, plate.Width, plate.Height)
	if errors.Is(err, wcs.ErrNone) {
		return nil, fmt.Errorf("%s: no plate solution or other celestial WCS; solve the plate first", path)
	} else if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	m := Image{Image: reproject.Image{Raster: rawPlate{plate}, Projection: projection},
		Depth: tiles.Int16, Header: plate.Cards, Unverified: true, Tiled: true}
	return &File{Images: []Image{m}, Close: func() {}, checkTiles: plate.CheckTiles}, nil
}

type rawPlate struct{ *dss.Plate }

func (p rawPlate) Size() (width, height int) { return p.Width, p.Height }
func (p rawPlate) Channels() int             { return 1 }

func (p rawPlate) ReadRect(window image.Rectangle, pixels []float32) error {
	return p.Read(window, pixels[:window.Dx()*window.Dy()])
}
