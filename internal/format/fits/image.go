package fits

import (
	"fmt"
	"image"
	"io"
	"sync"
)

// Image is one HDU's pixels. It is a reproject.Raster, with a channel for each plane.
type Image struct {
	HDU    int // from 0
	Header Header
	Bitpix int
	// Scaled says that BSCALE or BZERO changes the stored numbers.
	Scaled     bool
	Compressed bool

	width, height, planes int
	path                  string
	data                  io.ReaderAt // the pixels as an uncompressed HDU holds them
	coding                coding
	unpacker              *unpacker
}

func newImage(f *File, u unit, fileSize int64) (*Image, error) {
	m := &Image{HDU: f.HDUs, Header: u.header, Bitpix: u.bitpix, Compressed: u.compressed,
		width: u.axes[0], height: u.axes[1], planes: 1, path: f.Path}
	for _, n := range u.axes[2:] {
		m.planes = min(m.planes*min(n, MaxSide+1), MaxSide+1)
	}
	if max(m.width, m.height, m.planes) > MaxSide || m.width*m.height*m.planes > MaxUnpackedBytes {
		return nil, fmt.Errorf("HDU %d claims %v pixels; the limit is %d a side and 2^38 in all", m.HDU, u.axes, MaxSide)
	}
	m.coding = codingOf(u.header, u.bitpix)
	m.Scaled = m.coding.scale != 1 || m.coding.zero != 0
	if u.compressed {
		m.unpacker = newUnpacker(f, m)
		m.data, m.coding = m.unpacker, coding{bitpix: -32, scale: 1}
		f.ScratchBytes += m.bytes()
		return m, nil
	}
	if needed := u.dataStart + m.bytes(); fileSize < needed {
		return nil, truncated(m.HDU, fileSize, needed)
	}
	m.data = io.NewSectionReader(f.data, u.dataStart, m.bytes())
	return m, nil
}

func (m *Image) bytes() int64 { return int64(m.width * m.height * m.planes * m.coding.size()) }

func (m *Image) close() {
	if m.unpacker != nil {
		m.unpacker.close()
	}
}

// Size is NAXIS1 and NAXIS2.
func (m *Image) Size() (width, height int) { return m.width, m.height }

// Channels is the product of the other axes.
func (m *Image) Channels() int { return m.planes }

const readBytes = 256 << 10

var readBuffers = sync.Pool{New: func() any { return new([readBytes]byte) }}

// ReadRect fills pixels with the physical values in window, plane by plane. Blanks and infinities are NaN.
func (m *Image) ReadRect(window image.Rectangle, pixels []float32) error {
	buffer := readBuffers.Get().(*[readBytes]byte)
	defer readBuffers.Put(buffer)
	size, width := m.coding.size(), window.Dx()
	stride := m.width * size
	// Reading through a short gap is cheaper than a call per row.
	rowsPerRead := 1
	if stride-width*size <= 2048 {
		rowsPerRead = max(readBytes/stride, 1)
	}
	for plane := range m.planes {
		for y := window.Min.Y; y < window.Max.Y; y += rowsPerRead {
			rows := min(rowsPerRead, window.Max.Y-y)
			for x := 0; x < width; x += readBytes / size {
				n := min(width-x, readBytes/size)
				raw := buffer[:(rows-1)*stride+n*size]
				if _, err := m.data.ReadAt(raw, int64((plane*m.height+y)*stride+(window.Min.X+x)*size)); err != nil {
					return fmt.Errorf("%s: HDU %d: %w", m.path, m.HDU, err)
				}
				for row := range rows {
					m.coding.decode(pixels[row*width+x:][:n], raw[row*stride:])
				}
			}
			pixels = pixels[rows*width:]
		}
	}
	return nil
}
