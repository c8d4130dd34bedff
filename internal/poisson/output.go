package poisson

import (
	"cmp"
	"encoding/binary"
	"fmt"
	"math"
	"os"
	"slices"

	"github.com/terasweep/terasweep/internal/atomicfile"
	"github.com/terasweep/terasweep/internal/format/raster"
	"github.com/terasweep/terasweep/internal/planes"
	"github.com/terasweep/terasweep/internal/together"
	"github.com/terasweep/terasweep/mpi"
)

// writeValues is how many values are written at once: few enough to stay in cache.
const writeValues = 64 << 10

// write has every rank put its rows into one float32 array, which rank 0 renames or turns into a picture.
func (j *job) write() error {
	result := raster.Layout{Path: j.temp, Shape: raster.Shape{Width: j.shape.Width, Height: j.shape.Height, Channels: len(j.channels), Kind: raster.Float32}}
	header, err := raster.NPYHeader(result.Shape, j.images[pixelsInput].Axes)
	if result.Offset = int64(len(header)); err == nil {
		err = j.writeRows(result, header)
	}
	if err = together.Agree(j.world, j.blameOutput(err)); err != nil {
		return err
	}
	if j.world.Rank() == 0 {
		if j.format() == ".npy" {
			err = os.Rename(j.temp, j.Output)
		} else {
			err = j.export(result)
		}
	}
	return together.Agree(j.world, j.blameOutput(err))
}

func (j *job) blameOutput(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("%s was not written: %w", j.Output, err)
}

func (j *job) writeRows(result raster.Layout, header []byte) error {
	f, err := os.OpenFile(result.Path, os.O_WRONLY, 0)
	if err != nil {
		return err
	}
	if j.world.Rank() == 0 {
		_, err = f.Write(header)
	}
	size := result.Width * result.Channels
	return cmp.Or(err, j.eachRow(func(r *reader) (rowVisitor, func() error) {
		pending, first := r.narrow[0][:0], 0
		flush := func() error {
			_, err := f.WriteAt(mpi.Bytes(pending), result.Offset+int64(first*result.RowBytes()))
			r.narrow[0], pending = pending, pending[:0]
			return err
		}
		return func(y int, offsets [][]float32) error {
			if len(pending) >= writeValues || y != first+len(pending)/size {
				if err := flush(); err != nil {
					return err
				}
				first = y
			}
			pending = slices.Grow(pending, size)[:len(pending)+size]
			j.compose(pending[len(pending)-size:], r, y, offsets)
			return nil
		}, flush
	}), f.Close())
}

// compose sets a row of the result, with its channels interleaved.
func (j *job) compose(dst []float32, r *reader, y int, offsets [][]float32) {
	raw, row := r.rows[pixelsInput].Row(y), dst
	if len(offsets) > 1 {
		r.narrow[1] = sized(r.narrow[1], j.shape.Width)
		row = r.narrow[1]
	}
	for c, offset := range offsets {
		raster.Decode(row, raw, j.shape.Kind, c, j.shape.Channels)
		for _, run := range j.cover.row(y) {
			if part := offset[run.lo:run.hi]; run.source == noData {
				planes.Fill(part, planes.NaN)
				clear(row[run.lo:run.hi]) // so that every NaN has the same bits
			} else {
				planes.Shift(part, part, j.channels[c].constants[run.source])
			}
		}
		planes.Add(row, row, offset)
		for x := 0; len(offsets) > 1 && x < len(row); x++ {
			dst[x*len(offsets)+c] = row[x]
		}
	}
}

// pictureShape keeps 8 and 16 bits. Other kinds become 8 bits of the range in a PNG, and floats in a TIFF.
func (j *job) pictureShape() (s raster.Shape, lo, scale float32) {
	s, scale = j.shape, 1
	if s.Kind != raster.Uint8 && s.Kind != raster.Uint16 {
		if s.Kind = raster.Float32; j.format() == ".png" {
			s.Kind, lo, scale = raster.Uint8, float32(j.Range[0]), float32(1/j.greyLevel())
		}
	}
	s.Alpha, s.Channels = s.Kind != raster.Float32 && (s.Alpha || j.cover.gaps), len(j.channels)
	if s.Alpha {
		s.Channels++
	}
	return s, lo, scale
}

func (j *job) export(result raster.Layout) error {
	floats, err := result.Open()
	if err != nil {
		return err
	}
	defer floats.Close()
	shape, lo, scale := j.pictureShape()
	rows, inputs, values := floats.Rows(), j.images[pixelsInput].Rows(), make([]float32, result.Width*result.Channels)
	white := float32(int(1)<<(8*shape.Kind.Size()) - 1)
	fill := func(y int, dst []byte) error {
		if shape.Kind == raster.Float32 {
			copy(dst, rows.Row(y))
			return rows.Err
		}
		put := func(v float32) {
			if level := planes.Round(v, 0, white); shape.Kind == raster.Uint8 {
				dst[0], dst = byte(level), dst[1:]
			} else {
				binary.LittleEndian.PutUint16(dst, uint16(level))
				dst = dst[2:]
			}
		}
		raster.Decode(values, rows.Row(y), raster.Float32, 0, 1)
		for x := range shape.Width {
			pixel := values[x*result.Channels:][:result.Channels]
			for _, v := range pixel {
				put((v - lo) * scale)
			}
			switch {
			case !shape.Alpha:
			case math.IsNaN(float64(pixel[0])):
				put(0)
			case j.shape.Alpha && j.shape.Kind == shape.Kind:
				put(float32(shape.Kind.Value(inputs.Row(y), (x+1)*shape.Channels-1)))
			default:
				put(white)
			}
		}
		return cmp.Or(rows.Err, inputs.Err, j.ctx.Err())
	}
	if j.format() == ".png" {
		return atomicfile.Write(j.Output, func(f *os.File) error { return raster.WritePNG(f, shape, fill) })
	}
	temp := j.spool()
	if err := raster.WriteTIFF(temp, shape, fill); err != nil {
		return err
	}
	return os.Rename(temp, j.Output)
}
