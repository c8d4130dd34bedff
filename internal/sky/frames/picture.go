package frames

import (
	"errors"
	"fmt"

	"github.com/terasweep/terasweep/internal/format/fits"
	"github.com/terasweep/terasweep/internal/format/picture"
	"github.com/terasweep/terasweep/internal/format/wcs"
	"github.com/terasweep/terasweep/reproject"
	"github.com/terasweep/terasweep/tiles"
	"github.com/terasweep/terasweep/toast"
)

// ErrUntagged says that a picture does not tell where it lies.
var ErrUntagged = errors.New("has no AVM position tags")

func (o *Opener) openPicture(path string) (*File, error) {
	reader, err := picture.Open(path)
	if err != nil {
		return nil, err
	}
	projection, err := o.placePicture(path, reader)
	if err != nil {
		reader.Close()
		return nil, err
	}
	raster := &decodedPicture{reader: reader, opener: o}
	// Only the last row can show that a picture is whole.
	m := Image{Image: reproject.Image{Raster: raster, Projection: projection}, Depth: tiles.Uint8, Unverified: true}
	_, m.Untagged = projection.(reproject.PlateCarree)
	if avm, _ := reader.AVM(); avm.Resized {
		m.treatment = []string{"resized"}
	}
	if reader.Depth == 16 {
		m.Depth = tiles.Uint16
	}
	return &File{Images: []Image{m}, ScratchBytes: int64(reader.RowBytes() * reader.Height), Close: raster.close}, nil
}

func (o *Opener) placePicture(path string, reader *picture.Reader) (reproject.Projection, error) {
	avm, err := reader.AVM()
	if errors.Is(err, picture.ErrNoAVM) {
		if excess := reader.Width - 2*reader.Height; excess < -1 || excess > 1 {
			return nil, fmt.Errorf("%s: %w, and at %d x %d it is not a 2:1 plate carree map; tag it first",
				path, ErrUntagged, reader.Width, reader.Height)
		}
		return reproject.PlateCarree{Width: reader.Width, Height: reader.Height, Planet: o.planet}, nil
	} else if err != nil {
		return nil, err
	}
	projection, err := wcs.Parse(fits.ParseHeader(avm.Cards()), reader.Width, reader.Height)
	if err != nil {
		return nil, fmt.Errorf("%s: AVM tags: %w", path, err)
	}
	return TopDown{projection, reader.Height}, nil
}

// TopDown gives a picture's rows, which run from the top, a FITS projection, whose rows run from the bottom.
type TopDown struct {
	FITS   reproject.Projection
	Height int
}

func (t TopDown) flip(dst, src []reproject.Point) []reproject.Point {
	for i, p := range src {
		dst[i] = reproject.Point{X: p.X, Y: float64(t.Height-1) - p.Y}
	}
	return dst
}

// ToSky implements reproject.Projection.
func (t TopDown) ToSky(pixels []reproject.Point, directions []toast.Vec) {
	t.FITS.ToSky(t.flip(make([]reproject.Point, len(pixels)), pixels), directions)
}

// ToPixels implements reproject.Projection.
func (t TopDown) ToPixels(directions []toast.Vec, pixels []reproject.Point) {
	t.FITS.ToPixels(directions, pixels)
	t.flip(pixels, pixels[:len(directions)])
}
