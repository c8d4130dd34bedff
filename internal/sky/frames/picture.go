package frames

import (
	"encoding/binary"
	"errors"
	"fmt"
	"image"
	"os"
	"sync"

	"github.com/terasweep/terasweep/internal/format/fits"
	"github.com/terasweep/terasweep/internal/format/picture"
	"github.com/terasweep/terasweep/internal/format/wcs"
	"github.com/terasweep/terasweep/internal/planes"
	"github.com/terasweep/terasweep/internal/spool"
	"github.com/terasweep/terasweep/reproject"
	"github.com/terasweep/terasweep/tiles"
	"github.com/terasweep/terasweep/toast"
)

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
	raster := &spooledPicture{reader: reader, scratch: o.scratch}
	// Only the last row can show that a picture is whole.
	m := Image{Image: reproject.Image{Raster: raster, Projection: projection}, Depth: tiles.Uint8, Unverified: true}
	if reader.Depth == 16 {
		m.Depth = tiles.Uint16
	}
	return &File{[]Image{m}, int64(reader.RowBytes() * reader.Height), raster.close}, nil
}

func (o *Opener) placePicture(path string, reader *picture.Reader) (reproject.Projection, error) {
	avm, err := reader.AVM()
	if errors.Is(err, picture.ErrNoAVM) {
		if excess := reader.Width - 2*reader.Height; excess < -1 || excess > 1 {
			return nil, fmt.Errorf("%s: has no AVM position tags, and at %d x %d it is not a 2:1 plate carree map; tag it first",
				path, reader.Width, reader.Height)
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

// spooledPicture gives windows of a picture that decodes only from the top down, by keeping its rows in
// scratch space. The file holds bands of rows cut into panels, so that a window takes few reads.
type spooledPicture struct {
	scratch string

	mutex   sync.Mutex
	reader  *picture.Reader
	spool   *os.File
	decoded int // rows
	failure error
}

const bandRows, panelWidth = 32, 528

func (p *spooledPicture) Size() (width, height int) { return p.reader.Width, p.reader.Height }

func (p *spooledPicture) Channels() int { return 1 + (p.reader.Channels-1)/2*2 }

func (p *spooledPicture) pixelBytes() int { return p.reader.Channels * p.reader.Depth / 8 }

// panel is the part of the picture around a pixel that is stored in one piece, and where it starts.
func (p *spooledPicture) panel(x, y int) (area image.Rectangle, offset int64) {
	x, y = x-x%panelWidth, y-y%bandRows
	area = image.Rect(x, y, min(x+panelWidth, p.reader.Width), min(y+bandRows, p.reader.Height))
	return area, int64((y*p.reader.Width + x*area.Dy()) * p.pixelBytes())
}

func (p *spooledPicture) decodeTo(rows int) error {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	if p.decoded >= rows {
		return nil
	}
	if p.spool == nil && p.failure == nil {
		p.spool, p.failure = spool.Create(p.scratch)
	}
	buffer := takeBuffer(2 * bandRows * p.reader.RowBytes())
	defer buffers.Put(buffer)
	for p.decoded < rows && p.failure == nil {
		p.failure = p.decodeBand(*buffer)
	}
	return p.failure
}

func (p *spooledPicture) decodeBand(buffer []byte) error {
	first, offset := p.panel(0, p.decoded)
	stride, size := p.reader.RowBytes(), p.pixelBytes()
	band := buffer[:first.Dy()*stride]
	if err := p.reader.ReadRows(band); err != nil {
		return err
	}
	panels := buffer[len(band):len(band)]
	for x := 0; x < stride; x += panelWidth * size {
		for y := range first.Dy() {
			panels = append(panels, band[y*stride:][x:min(x+panelWidth*size, stride)]...)
		}
	}
	if _, err := p.spool.WriteAt(panels, offset); err != nil {
		return err
	}
	p.decoded = first.Max.Y
	return nil
}

func (p *spooledPicture) ReadRect(window image.Rectangle, pixels []float32) error {
	if err := p.decodeTo(window.Max.Y); err != nil {
		return err
	}
	size := p.pixelBytes()
	buffer := takeBuffer(bandRows * panelWidth * size)
	defer buffers.Put(buffer)
	for y := window.Min.Y; y < window.Max.Y; y += bandRows - y%bandRows {
		for x := window.Min.X; x < window.Max.X; x += panelWidth - x%panelWidth {
			area, offset := p.panel(x, y)
			part, stride := area.Intersect(window), area.Dx()*size
			raw := (*buffer)[:part.Dy()*stride]
			if _, err := p.spool.ReadAt(raw, offset+int64((y-area.Min.Y)*stride)); err != nil {
				return err
			}
			for row := range part.Dy() {
				at := (y+row-window.Min.Y)*window.Dx() + x - window.Min.X
				p.convert(pixels[at:], window.Dx()*window.Dy(), raw[row*stride+(x-area.Min.X)*size:][:part.Dx()*size])
			}
		}
	}
	return nil
}

// convert spreads interleaved samples over the planes of pixels. Alpha 0 is no-data.
func (p *spooledPicture) convert(pixels []float32, plane int, raw []byte) {
	size, channels := p.pixelBytes(), p.Channels()
	n := len(raw) / size
	switch size {
	case 1:
		planes.FromUint8(pixels[:n], raw)
		return
	case 3:
		planes.FromRGB(pixels[:n], pixels[plane:], pixels[2*plane:], raw)
		return
	}
	sample := func(i int) float32 {
		if p.reader.Depth == 16 {
			return float32(binary.NativeEndian.Uint16(raw[2*i:]))
		}
		return float32(raw[i])
	}
	for i := range n {
		first := i * p.reader.Channels
		hidden := p.reader.Channels > channels && sample(first+channels) == 0
		for c := range channels {
			if pixels[c*plane+i] = sample(first + c); hidden {
				pixels[c*plane+i] = planes.NaN
			}
		}
	}
}

func (p *spooledPicture) close() {
	p.reader.Close()
	if p.spool != nil {
		p.spool.Close()
	}
}

var buffers = sync.Pool{New: func() any { return new([]byte) }}

func takeBuffer(size int) *[]byte {
	buffer := buffers.Get().(*[]byte)
	if len(*buffer) < size {
		*buffer = make([]byte, size)
	}
	return buffer
}
