package frames

import (
	"encoding/binary"
	"image"
	"os"
	"sync"

	"golang.org/x/sys/unix"

	"github.com/terasweep/terasweep/internal/files"
	"github.com/terasweep/terasweep/internal/format/picture"
	"github.com/terasweep/terasweep/internal/planes"
)

// pictureMemory is how many bytes of an opener's decoded pictures may be in memory.
const pictureMemory = 128 << 20

// decodedPicture gives windows of a picture that decodes only from the top down, by keeping its rows: in
// memory while there is room, and else in a scratch file. The file holds bands of rows cut into panels, so that a window takes few reads.
type decodedPicture struct {
	opener *Opener

	mutex   sync.Mutex
	reader  *picture.Reader
	memory  []byte
	spool   *os.File
	decoded int // rows
	failure error
}

// A panel is as wide as the blocks that package reproject reads.
const bandRows, panelWidth = 32, 528

func (p *decodedPicture) Size() (width, height int) { return p.reader.Width, p.reader.Height }

func (p *decodedPicture) Channels() int { return 1 + (p.reader.Channels-1)/2*2 }

func (p *decodedPicture) pixelBytes() int { return p.reader.Channels * p.reader.Depth / 8 }

// panel is the part of the picture around a pixel that is stored in one piece, and where it starts.
func (p *decodedPicture) panel(x, y int) (area image.Rectangle, offset int64) {
	x, y = x-x%panelWidth, y-y%bandRows
	area = image.Rect(x, y, min(x+panelWidth, p.reader.Width), min(y+bandRows, p.reader.Height))
	return area, int64((y*p.reader.Width + x*area.Dy()) * p.pixelBytes())
}

func (p *decodedPicture) decodeTo(rows int) error {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	if p.decoded >= rows {
		return nil
	}
	if p.decoded == 0 && p.failure == nil {
		p.failure = p.makeRoom()
	}
	if stride := p.reader.RowBytes(); p.memory != nil && p.failure == nil {
		if p.failure = p.reader.ReadRows(p.memory[p.decoded*stride : rows*stride]); p.failure == nil {
			p.decoded = rows
		}
		return p.failure
	}
	buffer := takeBuffer(2 * bandRows * p.reader.RowBytes())
	defer buffers.Put(buffer)
	for p.decoded < rows && p.failure == nil {
		p.failure = p.decodeBand(*buffer)
	}
	return p.failure
}

func (p *decodedPicture) makeRoom() (err error) {
	size := p.reader.RowBytes() * p.reader.Height
	if !p.opener.pictureRoom.TryAcquire(int64(size)) {
		p.spool, err = files.Spool(p.opener.scratch)
		return err
	}
	p.memory, err = planes.MapHuge(size)
	if err != nil {
		p.opener.pictureRoom.Release(int64(size))
	}
	return err
}

func (p *decodedPicture) decodeBand(buffer []byte) error {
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
	if _, err := (files.SpoolWriter{File: p.spool}).WriteAt(panels, offset); err != nil {
		return err
	}
	p.decoded = first.Max.Y
	return nil
}

func (p *decodedPicture) ReadRect(window image.Rectangle, pixels []float32) error {
	if err := p.decodeTo(window.Max.Y); err != nil {
		return err
	}
	size := p.pixelBytes()
	if p.memory != nil {
		for y := range window.Dy() {
			row := p.memory[(window.Min.Y+y)*p.reader.RowBytes():]
			p.convert(pixels[y*window.Dx():], window.Dx()*window.Dy(), row[window.Min.X*size:window.Max.X*size])
		}
		return nil
	}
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
func (p *decodedPicture) convert(pixels []float32, plane int, raw []byte) {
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

func (p *decodedPicture) close() {
	p.reader.Close()
	if p.spool != nil {
		p.spool.Close()
	}
	if p.memory != nil {
		p.opener.pictureRoom.Release(int64(len(p.memory)))
		_ = unix.Munmap(p.memory) // fails only for a bad argument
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
