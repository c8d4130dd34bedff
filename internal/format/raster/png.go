package raster

import (
	"errors"
	"image"
	"image/color"
	"image/png"
	"io"
	"os"

	"github.com/terasweep/terasweep/internal/format/fastpng"
)

// WritePNG writes a grey or RGB picture of 8 or 16 bits, with or without alpha.
func WritePNG(path string, s Shape, fill RowFunc) error {
	f, err := os.Create(path)
	if err != nil {
		return err
	}
	return errors.Join(encodePNG(f, s, fill), f.Close())
}

func encodePNG(w io.Writer, s Shape, fill RowFunc) error {
	if s.Kind == Uint16 {
		deep := &deepPicture{shape: s, fill: fill, row: make([]byte, s.RowBytes()), y: -1}
		err := (&png.Encoder{CompressionLevel: png.BestSpeed}).Encode(w, deep)
		return errors.Join(deep.err, err)
	}
	shape, size := fastpng.Shape{Width: s.Width, Height: s.Height, Channels: s.Channels}, s.RowBytes()
	var stream fastpng.Stream
	var compressor fastpng.Compressor
	var above []byte
	step := max(slabBytes/size, 1)
	rows, out := make([]byte, step*size), stream.Start(nil, shape, nil)
	for y := 0; y < s.Height; y += step {
		strip := rows[:min(step, s.Height-y)*size]
		for i := range len(strip) / size {
			if err := fill(y+i, strip[i*size:][:size]); err != nil {
				return err
			}
		}
		out = stream.Add(out, compressor.Compress(shape, strip, above))
		if _, err := w.Write(out); err != nil {
			return err
		}
		out, above = out[:0], append(above[:0], strip[len(strip)-size:]...)
	}
	_, err := w.Write(stream.Finish(out))
	return err
}

// deepPicture shows 16-bit rows to package png, which reads them in order.
type deepPicture struct {
	shape Shape
	fill  RowFunc
	row   []byte
	y     int
	err   error
}

func (p *deepPicture) Bounds() image.Rectangle {
	return image.Rect(0, 0, p.shape.Width, p.shape.Height)
}

func (p *deepPicture) Opaque() bool { return !p.shape.Alpha }

func (p *deepPicture) ColorModel() color.Model {
	if p.shape.Channels == 1 {
		return color.Gray16Model
	}
	return color.NRGBA64Model
}

func (p *deepPicture) At(x, y int) color.Color {
	if y != p.y && p.err == nil {
		p.y, p.err = y, p.fill(y, p.row)
	}
	v := view[uint16](p.row)[x*p.shape.Channels:][:p.shape.Channels]
	c := color.NRGBA64{R: v[0], G: v[0], B: v[0], A: 0xffff}
	if p.shape.Colours() == 3 {
		c.G, c.B = v[1], v[2]
	}
	if p.shape.Alpha {
		c.A = v[len(v)-1]
	}
	return c
}
