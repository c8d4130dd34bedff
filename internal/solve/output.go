package solve

import (
	"cmp"
	"fmt"
	"os"
	"slices"
	"time"

	"github.com/terasweep/terasweep/internal/files"
	"github.com/terasweep/terasweep/internal/format/raster"
	"github.com/terasweep/terasweep/internal/planes"
	"github.com/terasweep/terasweep/internal/ranks"
	"github.com/terasweep/terasweep/internal/user/exit"
	"github.com/terasweep/terasweep/mpi"
)

// writeValues is how many values are written at once: few enough to stay in cache.
const writeValues = 64 << 10

// write has every rank put its rows into one float32 array, which is then renamed or turned into a picture.
func (j *job) write() error {
	if err := j.writeResult(); err != nil {
		return fmt.Errorf("%s was not written: %w", j.Output, err)
	}
	return nil
}

func (j *job) writeResult() error {
	shape := raster.Shape{Width: j.shape.Width, Height: j.shape.Height, Channels: len(j.channels), Kind: raster.Float32}
	header, err := raster.NPYHeader(shape, j.images[pixelsInput].Axes)
	if err != nil {
		return exit.Shared(err)
	}
	result := raster.Layout{Path: j.workFile("result"), Shape: shape, Offset: int64(len(header))}
	if err := ranks.Do(j.world, func() error { return os.WriteFile(result.Path, header, 0o666) }); err != nil {
		return err
	}
	err = j.writeRows(result)
	if err == nil && j.format() == ".npy" {
		err = files.Sync(result.Path) // each node holds its own rows
	}
	if err := ranks.Agree(j.world, err); err != nil {
		return err
	}
	return ranks.Do(j.world, func() error {
		if j.format() == ".npy" {
			return j.output().Adopt(result.Path)
		}
		return j.export(result)
	})
}

func (j *job) writeRows(result raster.Layout) error {
	f, err := os.OpenFile(result.Path, os.O_WRONLY, 0)
	if err != nil {
		return err
	}
	size := result.Width * result.Channels
	return cmp.Or(j.eachRow(func(r *reader) (rowVisitor, func() error) {
		pending, first := r.narrow[0][:0], 0
		flush := func() error {
			start := time.Now()
			_, err := f.WriteAt(mpi.Bytes(pending), result.Offset+int64(first*result.RowBytes()))
			j.run.AddIO(time.Since(start))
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
		planes.AddAndShift(row, row, offset, 0)
		for x := 0; len(offsets) > 1 && x < len(row); x++ {
			dst[x*len(offsets)+c] = row[x]
		}
	}
}
