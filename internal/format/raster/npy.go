package raster

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"

	"github.com/kshedden/gonpy"
)

const maxNPYHeader = 1 << 16

func readNPYHeader(f *os.File, head []byte) (r *gonpy.NpyReader, err error) {
	errDamaged := errors.New("its .npy header is damaged, or describes records and not plain numbers")
	if head[6] != 1 && binary.LittleEndian.Uint32(head[8:]) > maxNPYHeader {
		return nil, errDamaged
	}
	// gonpy panics on a shape that is not numbers.
	defer func() {
		if recover() != nil || err != nil {
			err = errDamaged
		}
	}()
	return gonpy.NewReader(f)
}

func locateNPY(f *os.File, head []byte, spool string) (Layout, error) {
	r, err := readNPYHeader(f, head)
	if err != nil {
		return Layout{}, err
	}
	l := Layout{Shape: Shape{Height: 1, Channels: 1, Kind: Kind(r.Dtype)}, Axes: len(r.Shape), Path: f.Name()}
	switch {
	case !l.Kind.valid():
		return l, fmt.Errorf("its values are of type %q; save integers or floats", r.Dtype)
	case l.Axes == 1:
		l.Width = r.Shape[0]
	case l.Axes == 2:
		l.Height, l.Width = r.Shape[0], r.Shape[1]
	case l.Axes == 3:
		l.Height, l.Width, l.Channels = r.Shape[0], r.Shape[1], r.Shape[2]
	default:
		return l, fmt.Errorf("an array of shape %v; save it as (H, W) or (H, W, C)", r.Shape)
	}
	if err := l.check(); err != nil {
		return l, err
	}
	if l.Offset, err = f.Seek(0, io.SeekCurrent); err != nil {
		return l, err
	}
	size, err := f.Seek(0, io.SeekEnd)
	if want := l.Offset + int64(l.Height*l.RowBytes()); err != nil || size < want {
		return l, errors.Join(err, fmt.Errorf("cut short: %d bytes of %d; copy or save it again", size, want))
	}
	swap := r.Endian == binary.BigEndian && l.Kind.Size() > 1
	if !swap && !r.ColumnMajor {
		return l, nil
	}
	plain, err := unpack(l.Shape, spool, func(w io.Writer) error {
		fill := rowMajor(f, l)
		if r.ColumnMajor {
			fill = columnMajor(f, l)
		}
		return copyRows(w, l.Shape, func(y int, row []byte) error {
			err := fill(y, row)
			if swap {
				for value := range slices.Chunk(row, l.Kind.Size()) {
					slices.Reverse(value)
				}
			}
			return err
		})
	})
	plain.Axes = l.Axes
	return plain, err
}

func rowMajor(f *os.File, l Layout) RowFunc {
	return func(y int, row []byte) error {
		_, err := f.ReadAt(row, l.Offset+int64(y*len(row)))
		return err
	}
}

// columnMajor transposes an array in Fortran order, a band of rows at a time.
func columnMajor(f *os.File, l Layout) RowFunc {
	const bandBytes = 32 << 20
	size, rows := l.Kind.Size(), min(max(bandBytes/max(l.RowBytes(), 1), 1), l.Height)
	band, column := make([]byte, rows*l.RowBytes()), make([]byte, rows*size)
	return func(y int, row []byte) error {
		for i := 0; y%rows == 0 && i < l.Width*l.Channels; i++ {
			part := column[:min(rows, l.Height-y)*size]
			if _, err := f.ReadAt(part, l.Offset+int64((i*l.Height+y)*size)); err != nil {
				return err
			}
			scatter(band[(i%l.Width*l.Channels+i/l.Width)*size:], part, size, len(row))
		}
		copy(row, band[y%rows*len(row):])
		return nil
	}
}

// scatter copies the values of src, each size bytes long, to every stride bytes of dst.
func scatter(dst, src []byte, size, stride int) {
	if size == stride {
		copy(dst, src)
		return
	}
	for i := range len(src) / size {
		copy(dst[i*stride:], src[i*size:][:size])
	}
}

type bufferCloser struct{ bytes.Buffer }

func (*bufferCloser) Close() error { return nil }

// NPYHeader is what comes before the rows in a .npy file with the given number of axes.
// The kind must be Uint8, Uint16 or Float32.
func NPYHeader(s Shape, axes int) ([]byte, error) {
	var header bufferCloser
	w, err := gonpy.NewWriter(&header)
	if err != nil {
		return nil, err
	}
	w.Shape = [][]int{{s.Width}, {s.Height, s.Width}, {s.Height, s.Width, s.Channels}}[axes-1]
	switch s.Kind {
	case Uint8:
		err = w.WriteUint8(nil)
	case Uint16:
		err = w.WriteUint16(nil)
	default:
		err = w.WriteFloat32(nil)
	}
	if err != nil {
		return nil, err
	}
	// The format ends its padding with a newline, which gonpy leaves out.
	data := header.Bytes()
	data[len(data)-1] = '\n'
	return data, nil
}
