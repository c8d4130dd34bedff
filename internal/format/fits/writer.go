package fits

import (
	"cmp"
	"encoding/binary"
	"image"
	"math"
	"os"
	"slices"
	"strings"

	"github.com/terasweep/terasweep/internal/planes"
)

// Shape describes an image to write. Bitpix is 8, 16, -32 or -64; with one plane the image is 2-D.
type Shape struct{ Width, Height, Planes, Bitpix int }

// An HDU is the place of an image in a file that is being written.
type HDU struct {
	Header []byte // in whole blocks
	shape  Shape
	start  int64
}

// Primary is a file's first HDU. The extra cards follow the mandatory ones.
func Primary(shape Shape, extra Header) HDU {
	return HDU{slices.Concat(Header{Card("SIMPLE", true)}, shape.cards(), extra).Blocks(), shape, 0}
}

// Next is the image extension that follows u.
func (u HDU) Next(shape Shape, extra Header) HDU {
	h := slices.Concat(Header{Card("XTENSION", "IMAGE")}, shape.cards(), Header{Card("PCOUNT", 0), Card("GCOUNT", 1)}, extra)
	return HDU{h.Blocks(), shape, u.End()}
}

func (s Shape) cards() Header {
	h := Header{Card("BITPIX", s.Bitpix), Card("NAXIS", 2), Card("NAXIS1", s.Width), Card("NAXIS2", s.Height)}
	if s.Planes > 1 {
		h = append(h, Card("NAXIS3", s.Planes))
		h[1] = Card("NAXIS", 3)
	}
	return h
}

// Blocks is the header as a file holds it.
func (h Header) Blocks() []byte {
	text := strings.Join(h, "") + "END"
	return []byte(text + padding(text, padded(len(text))))
}

// Pad fills the last block of a file's data with zeros.
func Pad(file []byte) []byte { return append(file, make([]byte, padded(len(file))-len(file))...) }

func (u HDU) dataStart() int64 { return u.start + int64(len(u.Header)) }

// End is the offset of what follows the HDU.
func (u HDU) End() int64 {
	return u.dataStart() + int64(padded(u.shape.Width*u.shape.Height*u.shape.Planes*u.size()))
}

// Writer writes an HDU window by window, in any order and from any goroutine or process.
type Writer struct {
	HDU
	// Exponent is the power of two that multiplies the pixels of a float64 image.
	Exponent int
	file     *os.File
}

// In returns the writer of u in a file.
func (u HDU) In(file *os.File) *Writer { return &Writer{HDU: u, file: file} }

// NewWriter writes the header of a Primary, and sizes the file.
func NewWriter(file *os.File, shape Shape, extra Header) (*Writer, error) {
	w := Primary(shape, extra).In(file)
	return w, cmp.Or(w.WriteHeader(), file.Truncate(w.End()))
}

// WriteHeader writes the HDU's header.
func (w *Writer) WriteHeader() error {
	_, err := w.file.WriteAt(w.Header, w.start)
	return err
}

func padded(bytes int) int { return (bytes + blockSize - 1) / blockSize * blockSize }

func (u HDU) size() int { return coding{bitpix: u.shape.Bitpix}.size() }

// WriteRect writes a window, laid out as Image.ReadRect gives it. Integers are rounded and clipped.
func (w *Writer) WriteRect(window image.Rectangle, pixels []float32) error {
	const writeBytes = 128 << 10
	rows := 1
	if window.Dx() == w.shape.Width {
		rows = min(max(writeBytes/(window.Dx()*w.size()), 1), window.Dy())
	}
	buffer := make([]byte, rows*window.Dx()*w.size())
	for plane := range w.shape.Planes {
		for y := window.Min.Y; y < window.Max.Y; y += rows {
			count := min(rows, window.Max.Y-y) * window.Dx()
			raw := buffer[:count*w.size()]
			w.encode(raw, pixels[:count])
			first := (plane*w.shape.Height+y)*w.shape.Width + window.Min.X
			if _, err := w.file.WriteAt(raw, w.dataStart()+int64(first*w.size())); err != nil {
				return err
			}
			pixels = pixels[count:]
		}
	}
	return nil
}

func (w *Writer) encode(raw []byte, pixels []float32) {
	switch w.shape.Bitpix {
	case 8:
		planes.ToUint8(raw, pixels)
	case 16:
		for i, value := range pixels {
			binary.BigEndian.PutUint16(raw[2*i:], uint16(planes.Round(value, math.MinInt16, math.MaxInt16)))
		}
	case -64:
		for i, value := range pixels {
			binary.BigEndian.PutUint64(raw[8*i:], math.Float64bits(math.Ldexp(float64(value), w.Exponent)))
		}
	default:
		planes.ToBigFloat32(raw, pixels)
	}
}
