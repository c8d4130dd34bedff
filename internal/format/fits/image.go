package fits

import (
	"fmt"
	"image"
	"io"
	"slices"
	"sync"
)

// Image is one HDU's pixels. It is a reproject.Raster, with a channel for each plane.
type Image struct {
	HDU    int // from 0
	Header Header
	Bitpix int
	Axes   []int // NAXIS1, NAXIS2 and so on
	// Scaled says that BSCALE or BZERO changes the stored numbers.
	Scaled     bool
	Compressed bool

	width, height, planes int
	step                  struct{ x, y, plane int } // between neighbours, in stored numbers
	first                 int                       // the stored number at which the first plane starts
	path                  string
	data                  io.ReaderAt // the pixels as an uncompressed HDU holds them
	coding                coding
	unpacker              *unpacker
}

func newImage(f *File, u unit, fileSize int64) (*Image, error) {
	m := &Image{HDU: f.HDUs, Header: u.header, Bitpix: u.bitpix, Axes: u.axes, Compressed: u.compressed,
		width: u.axes[0], height: u.axes[1], planes: 1, path: f.Path}
	for _, n := range u.axes[2:] {
		m.planes = min(m.planes*min(n, MaxSide+1), MaxSide+1)
	}
	if max(m.width, m.height, m.planes) > MaxSide || m.width*m.height*m.planes > MaxUnpackedBytes {
		return nil, fmt.Errorf("HDU %d claims %v pixels; the limit is %d a side and 2^38 in all", m.HDU, u.axes, MaxSide)
	}
	m.step.x, m.step.y, m.step.plane = 1, m.width, m.width*m.height
	m.coding = codingOf(u.header, u.bitpix)
	if u.bitpix > 0 && !u.compressed && u.header.Text("INHERIT") == "T" && f.Primary.Text("NAXIS") == "0" {
		m.coding = codingOf(slices.Concat(u.header, f.Primary), u.bitpix)
	}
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

func (m *Image) bytes() int64 {
	bytes := int64(m.coding.size())
	for _, n := range m.Axes {
		bytes *= int64(n)
	}
	return bytes
}

func (m *Image) close() {
	if m.unpacker != nil {
		m.unpacker.close()
	}
}

// SetAxes chooses the axes, counted from 0, that run along and across the rows. Call it before any read.
func (m *Image) SetAxes(x, y int) {
	m.planes = 1
	step := 1
	for axis, n := range m.Axes {
		switch {
		case axis == x:
			m.width, m.step.x = n, step
		case axis == y:
			m.height, m.step.y = n, step
		case n > 1 && m.planes == 1:
			m.planes, m.step.plane = n, step
		default:
			m.planes *= n
		}
		step *= n
	}
}

// SetPlane narrows the image to one plane, counted from 0. Call it after SetAxes, and before any read.
func (m *Image) SetPlane(plane int) { m.first, m.planes = plane*m.step.plane, 1 }

// Path is that of the image's file.
func (m *Image) Path() string { return m.path }

// SetFlags makes an integer pixel read as 1 if it has any of the bits, and else as 0. Call it before any read.
func (m *Image) SetFlags(bits uint64) {
	switch {
	case m.Bitpix < 0:
	case m.unpacker != nil:
		m.unpacker.flags = bits
	default:
		m.coding.flags = bits
	}
}

// Size is NAXIS1 and NAXIS2, unless SetAxes chose others.
func (m *Image) Size() (width, height int) { return m.width, m.height }

// Channels is the product of the other axes.
func (m *Image) Channels() int { return m.planes }

const readBytes = 256 << 10

var readBuffers = sync.Pool{New: func() any { return new([readBytes]byte) }}

// ReadRect fills pixels with the physical values in window, plane by plane. Blanks and infinities are NaN.
func (m *Image) ReadRect(window image.Rectangle, pixels []float32) error {
	if m.step.x > 1 {
		return m.readInterleaved(window, pixels)
	}
	buffer := readBuffers.Get().(*[readBytes]byte)
	defer readBuffers.Put(buffer)
	size, width := m.coding.size(), window.Dx()
	stride := m.step.y * size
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
				if _, err := m.data.ReadAt(raw, int64(y*stride+(m.first+plane*m.step.plane+window.Min.X+x)*size)); err != nil {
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

// readInterleaved is ReadRect where the planes' values for a pixel lie side by side.
func (m *Image) readInterleaved(window image.Rectangle, pixels []float32) error {
	size, width := m.coding.size(), window.Dx()
	row := make([]float32, width*m.step.x)
	raw := make([]byte, len(row)*size)
	for y := range window.Dy() {
		first := (window.Min.Y+y)*m.step.y + window.Min.X*m.step.x
		if _, err := m.data.ReadAt(raw, int64(first*size)); err != nil {
			return fmt.Errorf("%s: HDU %d: %w", m.path, m.HDU, err)
		}
		m.coding.decode(row, raw)
		for i, value := range row {
			if plane := i%m.step.x - m.first; plane >= 0 && plane < m.planes {
				pixels[(plane*window.Dy()+y)*width+i/m.step.x] = value
			}
		}
	}
	return nil
}
