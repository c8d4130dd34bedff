package frames

import (
	"errors"
	"fmt"
	"image"
	"slices"

	"github.com/terasweep/terasweep/internal/format/dss"
	"github.com/terasweep/terasweep/internal/format/fits"
	"github.com/terasweep/terasweep/internal/format/wcs"
	"github.com/terasweep/terasweep/internal/planes"
	"github.com/terasweep/terasweep/reproject"
	"github.com/terasweep/terasweep/tiles"
	"github.com/terasweep/terasweep/toast"
)

func (o *Opener) openFITS(path string) (*File, error) {
	f, err := fits.Open(path, o.scratch)
	if err != nil {
		return nil, err
	}
	images, err := skyImages(f)
	if err != nil {
		f.Close()
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return &File{images, f.ScratchBytes, f.Close}, nil
}

// skyImages leaves out images with no WCS, and errors, masks and the like, which repeat a grid.
func skyImages(f *fits.File) ([]Image, error) {
	var images []Image
	var grids []grid
	for _, m := range f.Images {
		width, height := m.Size()
		header := m.Header
		projection, err := wcs.Parse(header, width, height)
		if errors.Is(err, wcs.ErrNone) && len(images) == 0 && f.Images[0].HDU > 0 {
			// The WCS of a file's only grid may stand in an empty primary HDU.
			header = slices.Concat(header, wcs.Cards(f.Primary))
			projection, err = wcs.Parse(header, width, height)
		}
		if errors.Is(err, wcs.ErrNone) {
			continue
		} else if err != nil {
			return nil, fmt.Errorf("HDU %d: %w", m.HDU, err)
		}
		g := gridOf(projection, width, height)
		if slices.ContainsFunc(grids, g.equals) {
			continue
		}
		var raster reproject.Raster = m
		switch m.Channels() {
		case 1:
		case 3:
			raster = colourCube{m}
		default:
			return nil, fmt.Errorf("HDU %d is a cube of %d planes; save one plane, or three for colour", m.HDU, m.Channels())
		}
		grids = append(grids, g)
		images = append(images, Image{Image: reproject.Image{Raster: raster, Projection: projection},
			Part: fmt.Sprintf("[%d]", m.HDU), Depth: depthOf(m), Header: header, Unverified: m.Compressed})
	}
	switch {
	case len(f.Images) == 0:
		return nil, fmt.Errorf("no image in any of %d HDUs", f.HDUs)
	case len(images) == 0:
		return nil, fmt.Errorf("%w in any of %d HDUs; solve the plate first", wcs.ErrNone, f.HDUs)
	case len(images) == 1:
		images[0].Part = ""
	}
	return images, nil
}

// depthOf keeps integers only where noise dwarfs the rounding: in pictures and photographic plates.
func depthOf(m *fits.Image) tiles.Depth {
	switch {
	case m.Bitpix == 8 && !m.Scaled:
		return tiles.Uint8
	case m.Bitpix == 16 && !m.Scaled && wcs.IsPlate(m.Header):
		return tiles.Int16
	}
	return tiles.Float32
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

// colourCube makes a pixel no-data in all three planes if it is in any.
type colourCube struct{ *fits.Image }

func (c colourCube) ReadRect(window image.Rectangle, pixels []float32) error {
	if err := c.Image.ReadRect(window, pixels); err != nil {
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
		Depth: tiles.Int16, Header: plate.Cards, Unverified: true}
	return &File{Images: []Image{m}, Close: func() {}}, nil
}

type rawPlate struct{ *dss.Plate }

func (p rawPlate) Size() (width, height int) { return p.Width, p.Height }
func (p rawPlate) Channels() int             { return 1 }

func (p rawPlate) ReadRect(window image.Rectangle, pixels []float32) error {
	return p.Read(window, pixels[:window.Dx()*window.Dy()])
}
