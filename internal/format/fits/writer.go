package fits

import (
	"encoding/binary"
	"fmt"
	"image"
	"math"
	"os"
	"strings"

	"github.com/terasweep/terasweep/internal/planes"
)

// Shape describes an image to write. Bitpix is 8, 16 or -32; with one plane the image is 2-D.
type Shape struct{ Width, Height, Planes, Bitpix int }

// Writer writes a primary HDU window by window, in any order and from any goroutine.
type Writer struct {
	file      *os.File
	shape     Shape
	dataStart int64
}

// NewWriter writes the header, with the extra cards after the mandatory ones, and sizes the file.
func NewWriter(file *os.File, shape Shape, extra Header) (*Writer, error) {
	h := Header{Card("SIMPLE", true), Card("BITPIX", shape.Bitpix), Card("NAXIS", 2),
		Card("NAXIS1", shape.Width), Card("NAXIS2", shape.Height)}
	if shape.Planes > 1 {
		h = append(h, Card("NAXIS3", shape.Planes))
		h[2] = Card("NAXIS", 3)
	}
	text := strings.Join(append(h, extra...), "") + "END"
	text = fmt.Sprintf("%-*s", padded(len(text)), text)
	if _, err := file.WriteAt([]byte(text), 0); err != nil {
		return nil, err
	}
	w := &Writer{file, shape, int64(len(text))}
	return w, file.Truncate(w.dataStart + int64(padded(shape.Width*shape.Height*shape.Planes*w.size())))
}

func padded(bytes int) int { return (bytes + blockSize - 1) / blockSize * blockSize }

func (w *Writer) size() int { return coding{bitpix: w.shape.Bitpix}.size() }

// WriteRect writes a window, laid out as Image.ReadRect gives it. Integers are rounded and clipped.
func (w *Writer) WriteRect(window image.Rectangle, pixels []float32) error {
	rows := 1
	if window.Dx() == w.shape.Width {
		rows = window.Dy()
	}
	count := rows * window.Dx()
	raw := make([]byte, count*w.size())
	for plane := range w.shape.Planes {
		for y := window.Min.Y; y < window.Max.Y; y += rows {
			w.encode(raw, pixels[:count])
			first := (plane*w.shape.Height+y)*w.shape.Width + window.Min.X
			if _, err := w.file.WriteAt(raw, w.dataStart+int64(first*w.size())); err != nil {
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
	default:
		planes.ToBigFloat32(raw, pixels)
	}
}
