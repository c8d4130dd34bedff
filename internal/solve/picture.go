package solve

import (
	"cmp"
	"math"

	"github.com/terasweep/terasweep/internal/format/raster"
	"github.com/terasweep/terasweep/internal/planes"
	"github.com/terasweep/terasweep/mpi"
)

// pictureShape keeps 8 and 16 bits. Other kinds become 8 bits of the range in a PNG, and floats in a TIFF.
func (j *job) pictureShape(gaps bool) raster.Shape {
	s := j.shape
	if s.Kind != raster.Uint8 && s.Kind != raster.Uint16 {
		if s.Kind = raster.Float32; j.format() == ".png" {
			s.Kind = raster.Uint8
		}
	}
	s.Alpha, s.Channels = s.Kind != raster.Float32 && (s.Alpha || gaps), j.shape.Colours()
	if s.Alpha {
		s.Channels++
	}
	return s
}

// quantiser turns rows of the result into rows of a picture.
type quantiser struct {
	*job
	picture        raster.Shape
	result, input  *raster.Rows
	colours, alpha []float32
	pixels         []float32 // with alpha
	deep           []uint16
}

// export writes the result as a PNG or a TIFF.
func (j *job) export(result raster.Layout) error {
	floats, err := result.Open()
	if err != nil {
		return err
	}
	defer floats.Close()
	p := &quantiser{job: j, picture: j.pictureShape(j.cover.gaps), result: floats.Rows(), input: j.images[pixelsInput].Rows()}
	p.colours, p.alpha = make([]float32, result.Width*result.Channels), make([]float32, result.Width)
	p.pixels, p.deep = make([]float32, result.Width*p.picture.Channels), make([]uint16, result.Width*p.picture.Channels)
	write, temp := raster.WriteTIFF, j.workFile("picture")
	if j.format() == ".png" {
		write = raster.WritePNG
	}
	if err := write(temp, p.picture, p.fill); err != nil {
		return err
	}
	return j.output().Adopt(temp)
}

func (p *quantiser) fill(y int, dst []byte) error {
	p.run.Advance(y, p.picture.Height)
	switch p.picture.Kind {
	case raster.Uint8:
		planes.ToUint8(dst, p.greys(y))
	case raster.Uint16:
		planes.ToUint16(p.deep, p.greys(y), 0)
		copy(dst, mpi.Bytes(p.deep))
	default:
		copy(dst, p.result.Row(y))
	}
	return cmp.Or(p.result.Err, p.input.Err, p.ctx.Err())
}

// greys is a row of the picture, not yet rounded or clipped.
func (p *quantiser) greys(y int) []float32 {
	copy(mpi.Bytes(p.colours), p.result.Row(y))
	if p.picture.Kind != p.shape.Kind {
		black, scale := float32(p.Range[0]), float32(1/p.greyLevel())
		for i, v := range p.colours {
			p.colours[i] = (v - black) * scale
		}
	}
	if !p.picture.Alpha {
		return p.colours
	}
	if planes.Fill(p.alpha, math.MaxUint16); p.shape.Alpha && p.shape.Kind == p.picture.Kind {
		raster.Decode(p.alpha, p.input.Row(y), p.shape.Kind, p.shape.Channels-1, p.shape.Channels)
	}
	n := p.picture.Colours()
	for x, alpha := range p.alpha {
		pixel := p.pixels[x*(n+1):]
		if copy(pixel, p.colours[x*n:][:n]); planes.IsNaN(pixel[0]) {
			alpha = 0
		}
		pixel[n] = alpha
	}
	return p.pixels
}
